//! Terms as columns of a design: which levels get one, what it is called, and what it holds.

use std::ops::Range;

use mle_core::{Error, Result, chunks};

use super::frame::Values;
use super::terms::{Product, Terms};
use super::{MAX_CELLS, MAX_COLUMNS, Term};
use crate::names::counted;
use crate::table::Factor;

/// For each variable, its levels if it is a factor.
pub(super) type Levels<'a> = [Option<&'a [String]>];

/// The columns of a design, without the intercept's.
pub(super) struct Coding {
    pub(super) names: Vec<String>,
    pub(super) terms: Vec<Term>,
    /// What each column multiplies: variables, and for a factor the level that it indicates.
    columns: Vec<Vec<(usize, u32)>>,
}

impl Coding {
    pub(super) fn new(terms: &Terms, levels: &Levels) -> Result<Self> {
        check_width(terms.products.len(), terms, levels)?;
        let mut coding = Self { names: Vec::new(), terms: Vec::new(), columns: Vec::new() };
        let mut spans_constant = terms.intercept;
        for (index, product) in terms.products.iter().enumerate() {
            let (earlier, had_constant) = (&terms.products[..index], spans_constant);
            let mut ranges: Vec<Range<usize>> = Vec::new();
            for &variable in product {
                ranges.push(match levels[variable] {
                    None => 0..1,
                    // Without an intercept, the first factor stands in for one.
                    Some(levels) if !std::mem::replace(&mut spans_constant, true) => {
                        0..levels.len()
                    }
                    Some(levels) => {
                        usize::from(has_margin(product, variable, earlier))..levels.len()
                    }
                });
                if ranges.last().is_some_and(Range::is_empty) {
                    return Err(one_level(&terms.variables[variable].label));
                }
            }
            let count =
                ranges.iter().fold(1, |count: usize, range| count.saturating_mul(range.len()));
            let start = coding.columns.len();
            check_width(start.saturating_add(count), terms, levels)?;
            // The cells of `a:b` alone sum to the constant, so the first of them is the base.
            let is_all_cells = product
                .iter()
                .zip(&ranges)
                .all(|(&v, range)| levels[v].is_some() && range.start == 0);
            for cell in usize::from(is_all_cells && had_constant)..count {
                coding.push(terms, levels, product, &ranges, cell);
            }
            coding
                .terms
                .push(Term { name: terms.label(product), columns: start..coding.columns.len() });
        }
        Ok(coding)
    }

    /// Adds one combination of levels. The first variable's level changes fastest.
    fn push(
        &mut self,
        terms: &Terms,
        levels: &Levels,
        product: &Product,
        ranges: &[Range<usize>],
        mut cell: usize,
    ) {
        let (mut parts, mut names) = (Vec::new(), Vec::new());
        for (&variable, range) in product.iter().zip(ranges) {
            let (level, label) =
                (range.start + cell % range.len(), &terms.variables[variable].label);
            cell /= range.len();
            parts.push((variable, level as u32));
            names.push(
                levels[variable]
                    .map_or(label.clone(), |levels| format!("{label}[{}]", levels[level])),
            );
        }
        self.columns.push(parts);
        self.names.push(names.join(":"));
    }

    /// Fills `cells` with the columns, end to end. A missing value gives NaN.
    pub(super) fn fill(&self, values: &[Option<Values>], rows: usize, cells: &mut [f64]) {
        chunks::map(cells.chunks_mut(rows).zip(&self.columns), |(out, parts)| {
            out.fill(1.0);
            for &(variable, level) in parts {
                match &values[variable] {
                    Some(Values::Numbers(numbers)) => {
                        out.iter_mut().zip(&**numbers).for_each(|(out, x)| *out *= x)
                    }
                    Some(Values::Factor(factor)) => {
                        for (out, &code) in out.iter_mut().zip(&factor.codes) {
                            *out *= if code == Factor::MISSING {
                                f64::NAN
                            } else {
                                f64::from(code == level)
                            };
                        }
                    }
                    None => {}
                }
            }
        });
    }

    /// Room for the cells, unless they are too many, or an ID column makes more columns than rows.
    pub(super) fn allocate(&self, terms: &Terms, levels: &Levels, rows: usize) -> Result<Vec<f64>> {
        let columns = self.columns.len() + usize::from(terms.intercept);
        if let Some((label, count)) = widest_factor(terms, levels)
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
            let cause = format!(
                "the design has {rows} rows and {columns} columns, past the limit of {MAX_CELLS} cells"
            );
            return Err(too_large(cause, terms, levels));
        }
        crate::zeros(rows * self.columns.len())
            .map_err(|error| too_large(error.cause().to_owned(), terms, levels))
    }
}

/// Whether the term without this variable is the constant, or lies within an earlier term.
fn has_margin(product: &Product, variable: usize, earlier: &[Product]) -> bool {
    let within =
        |term: &Product| product.iter().all(|v| *v == variable || term.binary_search(v).is_ok());
    product.len() == 1 || earlier.iter().any(within)
}

fn one_level(label: &str) -> Error {
    Error::not_identified(format!(
        "`{label}` has only one level in the rows used, so it has no effect to estimate"
    ))
    .with_remedy(leave_out(label))
}

fn leave_out(label: &str) -> String {
    format!("leave `{label}` out of the formula")
}

fn widest_factor<'a>(terms: &'a Terms, levels: &Levels) -> Option<(&'a str, usize)> {
    let factors = terms.variables.iter().zip(levels);
    factors
        .filter_map(|(variable, levels)| Some((variable.label.as_str(), (*levels)?.len())))
        .max_by_key(|factor| factor.1)
}

fn check_width(columns: usize, terms: &Terms, levels: &Levels) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(too_large(
        format!("the design has more than the limit of {MAX_COLUMNS} columns"),
        terms,
        levels,
    ))
}

fn too_large(cause: String, terms: &Terms, levels: &Levels) -> Error {
    match widest_factor(terms, levels).filter(|factor| factor.1 > 50) {
        Some((label, count)) => Error::invalid_data(format!(
            "{cause}, because `{label}` is a factor with {}",
            counted(count, "level")
        ))
        .with_remedy(format!("if it is an ID column, {}", leave_out(label))),
        None => Error::invalid_data(cause).with_remedy("use fewer terms"),
    }
}
