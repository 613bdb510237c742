//! A formula applied to a file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use mle_core::{Error, Result};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Formula;
use super::coding::Coding;
use super::frame::{Bound, Values, Wanted};
use super::terms::{Product, Source, Terms};
use crate::names::{NameIndex, excerpt};
use crate::table::{Factor, Kind, Rows, Select, Table, TableFile};
use crate::unknown_name;

/// The right side of a formula as numbers.
#[derive(Clone, Debug)]
pub struct Predictors {
    /// A row for each row kept, and a column for each coefficient but the intercept.
    pub x: DMatrix<f64>,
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
    levels: BTreeMap<String, Vec<String>>,
}

/// A formula's variables, with the columns that they read.
struct Frame<'a> {
    terms: &'a Terms,
    /// `None` for a variable that no term uses.
    variables: Vec<Option<Bound<'a>>>,
    offsets: Vec<Bound<'a>>,
}

impl<'a> Frame<'a> {
    fn new(terms: &'a Terms, wanted: &mut Wanted, kind: impl Fn(&str) -> Kind) -> Self {
        let mut variables: Vec<_> = terms.variables.iter().map(|_| None).collect();
        // In the order of the terms, so that plain columns are parsed into the design's own memory.
        for &index in terms.products.iter().flatten() {
            let variable = &terms.variables[index];
            variables[index]
                .get_or_insert_with(|| wanted.variable(variable, kind(&variable.label)));
        }
        let offsets =
            terms.offsets.iter().map(|offset| wanted.variable(offset, Kind::Numbers)).collect();
        Self { terms, variables, offsets }
    }

    fn values<'t>(&self, table: &'t Table) -> Result<Vec<Option<Values<'t>>>> {
        self.variables
            .iter()
            .map(|bound| bound.as_ref().map(|bound| bound.values(table)).transpose())
            .collect()
    }

    /// The design's cells, unless they are the table's first columns as they stand.
    fn cells(
        &self,
        values: &[Option<Values>],
        table: &Table,
    ) -> Result<(Coding, Option<Vec<f64>>)> {
        let levels: Vec<_> = values.iter().map(levels_of).collect();
        let (coding, rows) = (Coding::new(self.terms, &levels)?, table.rows().count());
        let is_in_place = |(index, product): (usize, &Product)| {
            let is_plain = |bound: &Bound| {
                matches!(bound.variable.source, Source::Column(..)) && bound.columns == [index]
            };
            let variable = product[0];
            product.len() == 1
                && levels[variable].is_none()
                && self.variables[variable].as_ref().is_some_and(is_plain)
        };
        if self.terms.products.iter().enumerate().all(is_in_place) {
            return Ok((coding, None));
        }
        let mut cells = coding.allocate(self.terms, &levels, rows)?;
        coding.fill(values, rows, &mut cells);
        if let Some(at) = cells.iter().position(|x| x.is_infinite()) {
            let error =
                Error::invalid_data(format!("the product `{}` overflows", coding.names[at / rows]));
            return Err(table
                .rows()
                .locate(error.with_remedy("rescale its columns").at_row(at % rows), None));
        }
        Ok((coding, Some(cells)))
    }

    fn predictors(
        &self,
        (coding, cells): (Coding, Option<Vec<f64>>),
        table: Table,
    ) -> Result<Predictors> {
        let mut offset: Option<Vec<f64>> = None;
        for term in &self.offsets {
            let term = term.compute(&table)?;
            match &mut offset {
                Some(sum) => sum.iter_mut().zip(term).for_each(|(sum, x)| *sum += x),
                None => offset = Some(term),
            }
        }
        let Coding { names, terms, .. } = coding;
        let (x, rows) = table.into_matrix(if cells.is_some() { 0 } else { names.len() });
        let x = cells.map_or(x, |cells| DMatrix::from_vec(rows.count(), names.len(), cells));
        Ok(Predictors { x, intercept: self.terms.intercept, names, terms, offset, rows })
    }
}

fn levels_of<'a>(values: &'a Option<Values>) -> Option<&'a [String]> {
    match values {
        Some(Values::Factor(factor)) => Some(&factor.levels),
        _ => None,
    }
}

pub(super) fn design(
    formula: &Formula,
    file: &TableFile,
    kind: Kind,
    extras: &[Select],
) -> Result<Design> {
    let (terms, dot) = formula.terms(file, extras)?;
    let mut wanted = Wanted::default();
    let frame = Frame::new(&terms, &mut wanted, |_| Kind::Guess);
    let response = wanted.variable(&formula.response, kind);
    let extras: Vec<usize> = extras.iter().map(|select| wanted.column(select.clone())).collect();
    let table = file.read(&wanted.selects)?;

    let response = match response.values(&table)? {
        Values::Numbers(numbers) if kind == Kind::Labels => {
            Response::Factor(Factor::of_numbers(&numbers))
        }
        Values::Numbers(numbers) => Response::Numbers(numbers.into_owned()),
        Values::Factor(_) if kind == Kind::Numbers => {
            return Err(Error::invalid_argument(format!(
                "the response `{}` must be numbers",
                formula.response()
            )));
        }
        Values::Factor(factor) => Response::Factor(factor.into_owned()),
    };
    let extra = |index: usize| table.numbers(&table.names()[index]).map(<[f64]>::to_vec);
    let extras = extras.into_iter().map(extra).collect::<Result<_>>()?;
    let values = frame.values(&table)?;
    let cells = frame.cells(&values, &table)?;
    let levels = (terms.variables.iter().zip(&values))
        .filter_map(|(variable, values)| {
            Some((variable.label.clone(), levels_of(values)?.to_vec()))
        })
        .collect();
    let dot = dot.names().map(str::to_owned).collect();
    let recipe = Recipe { formula: formula.text.clone(), dot, levels };
    Ok(Design { predictors: frame.predictors(cells, table)?, response, extras, recipe })
}

impl Recipe {
    /// The formula, as it was written.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    fn terms(&self) -> Result<Terms> {
        let terms =
            Terms::expand(&Formula::parse(&self.formula)?.right, &NameIndex::new(&self.dot))?;
        for variable in terms.used().into_iter().map(|index| &terms.variables[index]) {
            let is_sound = match (&variable.source, self.levels.get(&variable.label)) {
                (Source::Column(..), Some(levels)) => !levels.is_empty(),
                (Source::Column(_, Kind::Labels), None) | (Source::Arithmetic(_), Some(_)) => false,
                (_, None) => true,
            };
            if !is_sound {
                return Err(Error::invalid_data(format!(
                    "the levels of `{}` do not fit the formula",
                    variable.label
                )));
            }
        }
        Ok(terms)
    }

    /// The names of the columns that it makes, without the intercept.
    ///
    /// # Errors
    /// If it was loaded from a damaged file.
    pub fn names(&self) -> Result<Vec<String>> {
        let terms = self.terms()?;
        let levels = terms
            .variables
            .iter()
            .map(|variable| self.levels.get(&variable.label).map(Vec::as_slice));
        Ok(Coding::new(&terms, &levels.collect::<Vec<_>>())?.names)
    }

    /// The predictors of every row of new data, whose columns are found by name. No response is
    /// needed. A missing value gives NaN in the columns, or the offset, that use it.
    ///
    /// # Errors
    /// Those of [`TableFile::read`], and `InvalidData` for a level that the fit never saw.
    pub fn predictors(&self, file: &TableFile) -> Result<Predictors> {
        let terms = self.terms()?;
        let mut wanted = Wanted::default();
        wanted.keeps_missing = true;
        let kind = |label: &str| {
            if self.levels.contains_key(label) { Kind::Labels } else { Kind::Numbers }
        };
        let frame = Frame::new(&terms, &mut wanted, kind);
        let table = file.read(&wanted.selects)?;
        let mut values = frame.values(&table)?;
        for (variable, values) in terms.variables.iter().zip(&mut values) {
            if let (Some(Values::Factor(factor)), Some(known)) =
                (values, self.levels.get(&variable.label))
            {
                let locate = |error| table.rows().locate(error, Some(&variable.columns()[0]));
                *factor = Cow::Owned(in_known_levels(factor, known).map_err(locate)?);
            }
        }
        let cells = frame.cells(&values, &table)?;
        frame.predictors(cells, table)
    }
}

fn in_known_levels(factor: &Factor, known: &[String]) -> Result<Factor> {
    let factor = factor.with_levels(known);
    let is_unseen = |code: &u32| (known.len()..factor.levels.len()).contains(&(*code as usize));
    let Some(row) = factor.codes.iter().position(is_unseen) else { return Ok(factor) };
    let label = factor.label(row).unwrap_or_default();
    Err(Error::invalid_data(format!("the model never saw the level `{}`", excerpt(label)))
        .with_remedy(unknown_name("level", label, known).remedy().unwrap_or_default())
        .at_row(row))
}
