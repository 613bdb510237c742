//! A formula applied to a file.

use std::ops::Range;

use mle_core::{Error, Result};
use mle_models::regression;
use serde::{Deserialize, Serialize};

use super::Formula;
use super::coding::Coding;
use super::frame::{Frame, KnownLevels, Values};
use super::terms::{Source, Terms};
use crate::names::NameIndex;
use crate::table::{Factor, Kind, Rows, Select, TableFile};

/// The right side of a formula as numbers.
#[derive(Clone, Debug)]
pub struct Predictors {
    /// A row for each row kept, and a column for each coefficient but the intercept.
    pub x: regression::Predictors<'static>,
    /// Whether the model has an intercept.
    pub intercept: bool,
    /// The name of each column of `x`, such as `a`, `g[LEVEL]` or `a:g[LEVEL]`.
    pub names: Vec<String>,
    /// The terms, in the order of their columns.
    pub terms: Vec<Term>,
    /// The sum of the `offset(…)` terms, if there are any.
    pub offset: Option<Vec<f64>>,
    /// The line of each row, how many were dropped, and notes for the user.
    pub rows: Rows,
}

/// A term, such as a factor, with all its columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// Such as `g` or `a:g`.
    pub name: String,
    /// Its columns in [`Predictors::x`].
    pub columns: Range<usize>,
}

/// The left side of a formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// Numbers, all of them finite.
    Numbers(Vec<f64>),
    /// Labels, none of them missing.
    Factor(Factor),
}

/// Everything that a regression is fitted to.
#[derive(Clone, Debug)]
pub struct Design {
    /// The right side.
    pub predictors: Predictors,
    /// The left side.
    pub response: Response,
    /// The further columns that were asked for, such as weights, in that order.
    pub extras: Vec<Vec<f64>>,
    /// How to make the same predictors from new data.
    pub recipe: Recipe,
}

/// A formula with what it learnt from the data: the columns that `.` meant, and factors' levels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    formula: String,
    /// What `.` meant. Without a `.`, the columns that the formula spells in another letter case.
    dot: Vec<String>,
    levels: KnownLevels,
}

impl Formula {
    /// Reads the response as `kind`, the predictors, and `extras`: further columns of numbers, such
    /// as weights, which `.` leaves out. A row with a missing value in any of them is dropped.
    ///
    /// # Errors
    /// Those of [`TableFile::read`]. `InvalidData` where a term is not finite, and past
    /// 5,000 columns or 10⁹ stored cells. `NotIdentified` for a factor with one level, or with as
    /// many as there are rows.
    pub fn design(&self, file: &TableFile, kind: Kind, extras: &[Select]) -> Result<Design> {
        let (terms, dot) = self.terms(file, extras)?;
        let mut left = self.response.clone();
        left.read_as(kind);
        let others = left.selects().chain(extras.iter().cloned());
        let frame = Frame::read(&terms, others, |selects| file.read(&selects))?;
        let not_numbers = |name: &str| Error::invalid_argument(format!("`{name}` must be numbers"));

        let response = match (frame.values(&left)?, kind) {
            (Values::Numbers(y), Kind::Labels) => Response::Factor(Factor::of_numbers(&y)),
            (Values::Numbers(y), _) => Response::Numbers(y.into_owned()),
            (Values::Factor(_), Kind::Numbers) => {
                return Err(not_numbers(&left.label).preceded_by("the response"));
            }
            (Values::Factor(factor), _) => Response::Factor(factor.into_owned()),
        };
        let extra = |select: &Select| {
            frame.column(select).numbers().map(Vec::from).ok_or_else(|| not_numbers(select.name()))
        };
        let extras = extras.iter().map(extra).collect::<Result<_>>()?;
        let (predictors, levels) = frame.predictors(&KnownLevels::new())?;
        let dot = dot.names().map(str::to_owned).collect();
        Ok(Design {
            predictors,
            response,
            extras,
            recipe: Recipe { formula: self.text.clone(), dot, levels },
        })
    }
}

impl Recipe {
    /// The formula, as it was written.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    /// Its terms, with each column read as the kind that it was in the fit.
    fn terms(&self) -> Result<Terms> {
        let right = Formula::parse(&self.formula)?.right;
        let mut terms = Terms::expand(&right, &NameIndex::new(&self.dot))?;
        for index in terms.used() {
            let variable = &mut terms.variables[index];
            let levels = self.levels.get(&variable.label);
            variable.read_as(if levels.is_some() { Kind::Labels } else { Kind::Numbers });
            let is_factor = matches!(variable.source, Source::Column(_, Kind::Labels));
            if is_factor != levels.is_some() || levels.is_some_and(Vec::is_empty) {
                let cause = format!("the levels of `{}` do not fit the formula", variable.label);
                return Err(Error::invalid_data(cause));
            }
        }
        Ok(terms)
    }

    /// The names of the columns that it makes, without the intercept.
    ///
    /// # Errors
    /// If it was loaded from a damaged file.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(Coding::new(&self.terms()?, &self.levels)?.names)
    }

    /// The predictors of every row of new data, whose columns are found by name. No response is
    /// needed. A missing value gives NaN in the columns, or the offset, that use it.
    ///
    /// # Errors
    /// `InvalidData` for a column that is absent, a level that the fit never saw, or a bad cell.
    pub fn predictors(&self, file: &TableFile) -> Result<Predictors> {
        let terms = self.terms()?;
        let frame = Frame::read(&terms, [], |selects| file.read_for_model(selects))?;
        Ok(frame.predictors(&self.levels)?.0)
    }
}
