//! Terms as columns of a design: which levels get one, what it is called, and what it holds.

use std::ops::Range;

use mle_core::{Error, Result, chunks};
use mle_models::regression::Predictors;
use nalgebra::DMatrix;

use super::Term;
use super::frame::{KnownLevels, Values};
use super::terms::{Product, Terms};
use crate::table::{Factor, Rows};

/// The most columns of a design.
const MAX_COLUMNS: usize = 5_000;

/// The most cells that are computed from the columns and stored: 8 GB of them.
const MAX_CELLS: usize = 1_000_000_000;

/// The columns of a design, without the intercept's.
pub(super) struct Coding<'a> {
    terms: &'a Terms,
    levels: &'a KnownLevels,
    pub(super) names: Vec<String>,
    pub(super) spans: Vec<Term>,
    /// What each column multiplies: variables, and for a factor the level that it indicates.
    columns: Vec<Vec<(usize, u32)>>,
}

impl<'a> Coding<'a> {
    pub(super) fn new(terms: &'a Terms, levels: &'a KnownLevels) -> Result<Self> {
        let (names, spans, columns) = Default::default();
        let mut coding = Self { terms, levels, names, spans, columns };
        coding.check_width(terms.products.len())?;
        // Whether the columns so far can sum to a constant. Without an intercept, the first factor's do.
        let mut has_constant = terms.intercept;
        for (index, product) in terms.products.iter().enumerate() {
            let (mut coded_levels, mut is_all_cells) = (Vec::new(), has_constant);
            for &variable in product {
                let Some(levels) = coding.levels_of(variable) else {
                    coded_levels.push(0..1);
                    is_all_cells = false;
                    continue;
                };
                let has_base =
                    has_constant && has_margin(product, variable, &terms.products[..index]);
                if has_base && levels.len() == 1 {
                    return Err(one_level(&terms.variables[variable].label));
                }
                coded_levels.push(usize::from(has_base)..levels.len());
                (has_constant, is_all_cells) = (true, is_all_cells && !has_base);
            }
            let count = coded_levels.iter().map(Range::len).fold(1, usize::saturating_mul);
            let start = coding.columns.len();
            coding.check_width(start.saturating_add(count))?;
            // The cells of `a:b` alone sum to the constant, so the first of them is the base.
            (usize::from(is_all_cells)..count)
                .for_each(|cell| coding.push(product, &coded_levels, cell));
            coding
                .spans
                .push(Term { name: terms.label(product), columns: start..coding.columns.len() });
        }
        Ok(coding)
    }

    fn levels_of(&self, variable: usize) -> Option<&'a Vec<String>> {
        self.levels.get(&self.terms.variables[variable].label)
    }

    /// Adds one combination of levels. The first variable's level changes fastest.
    fn push(&mut self, product: &Product, coded_levels: &[Range<usize>], mut cell: usize) {
        let (mut parts, mut names) = (Vec::new(), Vec::new());
        for (&variable, range) in product.iter().zip(coded_levels) {
            let (level, label) =
                (range.start + cell % range.len(), &self.terms.variables[variable].label);
            cell /= range.len();
            parts.push((variable, level as u32));
            let name = self.levels_of(variable).map(|levels| format!("{label}[{}]", levels[level]));
            names.push(name.unwrap_or_else(|| label.clone()));
        }
        self.columns.push(parts);
        self.names.push(names.join(":"));
    }

    /// The columns, given each variable's values. A missing value gives NaN.
    pub(super) fn predictors(
        &self,
        values: &[Option<Values>],
        rows: &Rows,
    ) -> Result<Predictors<'static>> {
        // A factor that is a term by itself keeps its codes, however many levels it has.
        let factor_of = |term: &Term| match *self.columns[term.columns.clone()].first()?.as_slice()
        {
            [(variable, first)] => match &values[variable] {
                Some(Values::Factor(factor)) => Some((factor, first..factor.levels.len() as u32)),
                _ => None,
            },
            _ => None,
        };
        let others = self.spans.iter().filter(|term| factor_of(term).is_none());
        let stored = Vec::from_iter(others.flat_map(|term| term.columns.clone()));
        self.check_size(rows.count(), stored.len())?;
        let mut stored =
            chunks::map(stored, |column| self.column(column, values, rows)).into_iter();

        let mut x = Predictors::from(DMatrix::zeros(rows.count(), 0));
        for term in &self.spans {
            if let Some((factor, levels)) = factor_of(term) {
                let number =
                    |&code: &u32| if code == Factor::MISSING { f64::NAN } else { code.into() };
                x = x.with_factor(Vec::from_iter(factor.codes.iter().map(number)), levels);
            } else {
                for column in stored.by_ref().take(term.columns.len()) {
                    x = x.with_column(column?);
                }
            }
        }
        Ok(x)
    }

    /// One column's product of numbers and indicators.
    fn column(&self, column: usize, values: &[Option<Values>], rows: &Rows) -> Result<Vec<f64>> {
        let mut cells = vec![1.0; rows.count()];
        for &(variable, level) in &self.columns[column] {
            let indicator =
                |code| if code == Factor::MISSING { f64::NAN } else { f64::from(code == level) };
            match &values[variable] {
                Some(Values::Numbers(numbers)) => {
                    cells.iter_mut().zip(&**numbers).for_each(|(cell, x)| *cell *= x)
                }
                Some(Values::Factor(factor)) => cells
                    .iter_mut()
                    .zip(&factor.codes)
                    .for_each(|(cell, &code)| *cell *= indicator(code)),
                None => {}
            }
        }
        let Some(row) = cells.iter().position(|x| x.is_infinite()) else { return Ok(cells) };
        let error = Error::invalid_data(format!("the product `{}` overflows", self.names[column]));
        Err(rows.at(row, None, error.with_remedy("rescale its columns")))
    }

    /// Fails if the `stored` columns have too many cells, or an ID column makes more columns than rows.
    fn check_size(&self, rows: usize, stored: usize) -> Result<()> {
        let columns = self.columns.len() + usize::from(self.terms.intercept);
        if let Some((label, count)) = self.widest_factor()
            && count == rows
            && columns > rows
            && rows > 5
        {
            let cause = format!(
                "`{label}` has another label in each of the {rows} rows, as an ID column does, so there are more coefficients than rows"
            );
            return Err(Error::not_identified(cause).with_remedy(leave_out(label)));
        }
        if rows.saturating_mul(stored) > MAX_CELLS {
            let size = format!("{rows} rows and {stored} columns to store");
            return Err(self.too_large(&format!(
                "the design has {size}, past the limit of {MAX_CELLS} cells"
            )));
        }
        crate::check_room(rows * stored).map_err(|error| self.too_large(error.cause()))
    }

    fn widest_factor(&self) -> Option<(&str, usize)> {
        self.levels
            .iter()
            .map(|(label, levels)| (label.as_str(), levels.len()))
            .max_by_key(|factor| factor.1)
    }

    fn check_width(&self, columns: usize) -> Result<()> {
        if columns <= MAX_COLUMNS {
            return Ok(());
        }
        Err(self.too_large(&format!("the design has more than the limit of {MAX_COLUMNS} columns")))
    }

    fn too_large(&self, cause: &str) -> Error {
        match self.widest_factor() {
            Some((label, count @ 51..)) => Error::invalid_data(format!(
                "{cause}, because `{label}` is a factor with {count} levels"
            ))
            .with_remedy(format!("if it is an ID column, {}", leave_out(label))),
            _ => Error::invalid_data(cause).with_remedy("use fewer terms"),
        }
    }
}

/// Whether the term without this variable is the constant, or lies within an earlier term.
fn has_margin(product: &Product, variable: usize, earlier: &[Product]) -> bool {
    let within =
        |term: &Product| product.iter().all(|v| *v == variable || term.binary_search(v).is_ok());
    product.len() == 1 || earlier.iter().any(within)
}

fn one_level(label: &str) -> Error {
    let cause =
        format!("`{label}` has only one level in the rows used, so it has no effect to estimate");
    Error::not_identified(cause).with_remedy(leave_out(label))
}

fn leave_out(label: &str) -> String {
    format!("leave `{label}` out of the formula")
}
