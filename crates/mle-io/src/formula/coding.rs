//! Terms as columns of a design: which levels get one, what it is called, and what it holds.

use std::ops::Range;

use mle_core::{Error, Result, chunks};

use super::Term;
use super::frame::{KnownLevels, Values};
use super::terms::{Product, Terms};
use crate::table::{Factor, Rows};

/// The most columns of a design.
const MAX_COLUMNS: usize = 5_000;

/// The most cells of a design that is computed from the columns: 8 GB of them.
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

    /// The columns, end to end, given each variable's values. A missing value gives NaN.
    pub(super) fn cells(&self, values: &[Option<Values>], rows: &Rows) -> Result<Vec<f64>> {
        let count = rows.count();
        let mut cells = self.allocate(count)?;
        chunks::map(cells.chunks_mut(count).zip(&self.columns), |(out, parts)| {
            out.fill(1.0);
            for &(variable, level) in parts {
                let indicator = |code| {
                    if code == Factor::MISSING { f64::NAN } else { f64::from(code == level) }
                };
                match &values[variable] {
                    Some(Values::Numbers(numbers)) => {
                        out.iter_mut().zip(&**numbers).for_each(|(out, x)| *out *= x)
                    }
                    Some(Values::Factor(factor)) => out
                        .iter_mut()
                        .zip(&factor.codes)
                        .for_each(|(out, &code)| *out *= indicator(code)),
                    None => {}
                }
            }
        });
        let Some(at) = cells.iter().position(|x| x.is_infinite()) else { return Ok(cells) };
        let error =
            Error::invalid_data(format!("the product `{}` overflows", self.names[at / count]));
        Err(rows.at(at % count, None, error.with_remedy("rescale its columns")))
    }

    /// Room for the cells, unless they are too many, or an ID column makes more columns than rows.
    fn allocate(&self, rows: usize) -> Result<Vec<f64>> {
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
        if rows.saturating_mul(self.columns.len()) > MAX_CELLS {
            let size = format!("{rows} rows and {columns} columns");
            return Err(self.too_large(&format!(
                "the design has {size}, past the limit of {MAX_CELLS} cells"
            )));
        }
        crate::zeros(rows * self.columns.len()).map_err(|error| self.too_large(error.cause()))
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
