//! From a table and a formula to a regression.
//!
//! ```
//! use mle_io::regression::{Columns, TableFit};
//! use mle_io::{formula::Formula, table::{ReadOptions, TableFile}};
//! use mle_models::Logistic;
//!
//! let text = "cured,site,patients\nyes,a,3\nno,a,1\nyes,b,1\nno,b,2\n";
//! let file = TableFile::from_reader(text.as_bytes(), &ReadOptions::default())?;
//! let columns = Columns { frequency: Some("patients".into()), ..Columns::default() };
//! let fit = TableFit::new(&file, &Formula::parse("cured ~ .")?, Logistic::new(), &columns)?;
//! assert!((fit.ratio("site[b]", 0.95)?.estimate - 1.0 / 6.0).abs() < 1e-12);
//! # Ok::<(), mle_core::Error>(())
//! ```

mod response;
mod saved;

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use mle_core::{Error, Result};
use mle_models::regression::{ColumnsTest, Family, Regression, RegressionFit};
use mle_optim::Fitted;

use crate::formula::{Design, Formula, Predictors, Recipe, Term};
use crate::table::{Kind, Rows, Select, TableFile};
use crate::unknown_name;
pub use saved::SavedRegression;

/// Fits a formula to a file. `regression` gives the family and any options.
///
/// # Errors
/// Those of [`TableFile::open`], [`Formula::parse`] and [`TableFit::new`].
pub fn regress(
    path: impl AsRef<Path>,
    formula: &str,
    regression: Regression<'static>,
) -> Result<TableFit> {
    let (file, formula) = (TableFile::open(path)?, Formula::parse(formula)?);
    TableFit::new(&file, &formula, regression, &Columns::default())
}

/// The columns that a fit reads beside those of its formula, and how it reads the response.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// How often each row occurred.
    pub frequency: Option<String>,
    /// For least squares, each row's precision.
    pub precision: Option<String>,
    /// For a binomial response that counts successes, each row's trials.
    pub trials: Option<String>,
    /// For a binomial response of two levels, the success. Otherwise it is the later one.
    pub success: Option<String>,
}

/// A [`RegressionFit`], to which it dereferences, with the formula and the lines that it came from.
#[derive(Clone, Debug)]
pub struct TableFit {
    fit: RegressionFit<'static>,
    response: String,
    recipe: Recipe,
    terms: Vec<Term>,
    names: Vec<String>,
    rows: Rows,
}

impl TableFit {
    /// Reads the columns and fits them. The formula decides the names, the intercept and the offset.
    ///
    /// # Errors
    /// Those of [`Formula::design`] and [`Regression::fit`], placed at their line.
    pub fn new(
        file: &TableFile,
        formula: &Formula,
        regression: Regression<'static>,
        columns: &Columns,
    ) -> Result<Self> {
        let family = regression.family();
        let has_labels = family.has_classes() && columns.trials.is_none();
        if columns.success.is_some() && !(has_labels && family != Family::Multinomial) {
            return Err(Error::invalid_argument(
                "only a binomial response without trials has a level that is the success",
            ));
        }
        type Setter = fn(Regression<'static>, Vec<f64>) -> Regression<'static>;
        let extras: [(Option<Select>, Setter); 3] = [
            (columns.frequency.as_ref().map(Select::frequency), Regression::frequencies),
            (columns.precision.as_ref().map(Select::numbers), Regression::precisions),
            (columns.trials.as_ref().map(Select::numbers), Regression::trials),
        ];
        let (selects, setters): (Vec<_>, Vec<_>) =
            extras.into_iter().filter_map(|(select, set)| Some((select?, set))).unzip();
        let kind = if has_labels { Kind::Labels } else { Kind::Numbers };
        let Design { predictors, response, extras, recipe } = formula
            .design(file, kind, &selects)
            .map_err(|error| response::with_other_families(error, formula.response(), family))?;
        let Predictors { x, intercept, names, terms, offset, rows } = predictors;

        let mut regression = regression.names(&names).intercept(intercept);
        for (set, column) in setters.into_iter().zip(extras) {
            regression = set(regression, column);
        }
        if let Some(offset) = offset {
            regression = regression.offset(offset);
        }
        let fit =
            response::code(response, formula.response(), regression, columns.success.as_deref())
                .and_then(|(regression, y)| regression.fit(x, y))
                .map_err(|error| rows.locate(error, None))?;
        Ok(Self { fit, response: formula.response().to_owned(), recipe, terms, names, rows })
    }

    /// Each row's line, and how many rows were left out.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Tests the model against the one without these terms, such as a factor `g` or `a:g`.
    ///
    /// # Errors
    /// `InvalidArgument` for an unknown term, and those of [`RegressionFit::test_columns`].
    pub fn test_terms(&self, terms: &[impl AsRef<str>]) -> Result<ColumnsTest> {
        let mut columns = Vec::new();
        for name in terms.iter().map(AsRef::as_ref) {
            let known = self.terms.iter().map(|term| &term.name);
            let term = self.terms.iter().find(|term| squeezed(&term.name).eq(squeezed(name)));
            let term = term.ok_or_else(|| unknown_name("term", name, known))?;
            columns.extend(&self.names[term.columns.clone()]);
        }
        self.fit.test_columns(columns)
    }

    /// The terms that lie within no interaction, so that a test of one does not depend on the base
    /// levels or the origins of the others.
    pub fn outer_terms(&self) -> impl Iterator<Item = &str> {
        let is_within = |term: &Term, other: &Term| {
            term != other
                && term.name.split(':').all(|part| other.name.split(':').any(|same| same == part))
        };
        let is_outer = move |term: &&Term| !self.terms.iter().any(|other| is_within(term, other));
        self.terms.iter().filter(is_outer).map(|term| term.name.as_str())
    }

    /// The formula, as it was written.
    pub fn formula(&self) -> &str {
        self.recipe.formula()
    }

    /// The model without its data, which predicts from tables and can be saved.
    pub fn saved(&self) -> SavedRegression {
        SavedRegression {
            response: self.response.clone(),
            counts_successes: self.fit.trials().is_some(),
            recipe: self.recipe.clone(),
            model: self.fit.model().clone(),
            summary: self.fit.summary().clone(),
        }
    }
}

fn squeezed(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, ' ' | '`'))
}

impl Deref for TableFit {
    type Target = RegressionFit<'static>;

    fn deref(&self) -> &Self::Target {
        &self.fit
    }
}

impl fmt::Display for TableFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fit.fmt(f)?;
        match self.rows.dropped() {
            0 => Ok(()),
            rows => {
                write!(f, "\nLeft out for a missing value: {}.", crate::names::counted(rows, "row"))
            }
        }
    }
}
