//! The variables of a formula, read from a file.

use std::borrow::Cow;
use std::collections::HashMap;

use mle_core::text::{self, Number};
use mle_core::{Error, Result};

use super::terms::{Source, Variable};
use crate::table::{Column, Factor, Kind, Select, Table};

/// The columns to read, each once.
#[derive(Default)]
pub(super) struct Wanted {
    pub(super) selects: Vec<Select>,
    positions: HashMap<Select, usize>,
    pub(super) keeps_missing: bool,
}

impl Wanted {
    pub(super) fn column(&mut self, select: Select) -> usize {
        let select = if self.keeps_missing { select.keep_missing() } else { select };
        *self.positions.entry(select).or_insert_with_key(|select| {
            self.selects.push(select.clone());
            self.selects.len() - 1
        })
    }

    /// Asks for a variable's columns. `kind` replaces a guess.
    pub(super) fn variable<'a>(&mut self, variable: &'a Variable, kind: Kind) -> Bound<'a> {
        let kind = match variable.source {
            Source::Column(_, Kind::Guess) => kind,
            Source::Column(_, stated) => stated,
            Source::Arithmetic(_) => Kind::Numbers,
        };
        let columns = variable.columns().iter().map(|name| self.column(Select::new(name, kind)));
        Bound { variable, columns: columns.collect() }
    }
}

/// A variable, and the positions of its columns in the table.
pub(super) struct Bound<'a> {
    pub(super) variable: &'a Variable,
    pub(super) columns: Vec<usize>,
}

/// A variable's value in each row.
pub(super) enum Values<'a> {
    Numbers(Cow<'a, [f64]>),
    Factor(Cow<'a, Factor>),
}

impl Bound<'_> {
    pub(super) fn values<'t>(&self, table: &'t Table) -> Result<Values<'t>> {
        match self.variable.source {
            Source::Column(..) => Ok(match table.column(self.columns[0]) {
                Column::Numbers(numbers) => Values::Numbers(numbers.into()),
                Column::Factor(factor) => Values::Factor(Cow::Borrowed(factor)),
            }),
            Source::Arithmetic(_) => Ok(Values::Numbers(self.compute(table)?.into())),
        }
    }

    /// The value of arithmetic in each row: NaN where a column is missing, and otherwise finite.
    pub(super) fn compute(&self, table: &Table) -> Result<Vec<f64>> {
        let columns: Vec<&[f64]> =
            self.columns.iter().filter_map(|&i| table.column(i).numbers()).collect();
        let mut values = crate::zeros(table.rows().count())?;
        if let Source::Arithmetic(expression) = &self.variable.source {
            expression.evaluate_rows(&columns, &mut values);
        }
        for (row, value) in values.iter_mut().enumerate() {
            if columns.iter().any(|column| column[row].is_nan()) {
                *value = f64::NAN;
            } else if !value.is_finite() {
                let inputs = self.variable.columns().iter().zip(&columns);
                let inputs = inputs
                    .take(10)
                    .map(|(name, column)| format!("`{name}` is {}", Number(column[row])));
                let inputs = text::sentence(inputs.collect());
                let place = if inputs.is_empty() { inputs } else { format!(" where {inputs}") };
                let error = Error::invalid_data(format!(
                    "`{}` is not a finite number{place}",
                    self.variable.label
                ));
                let error =
                    error.with_remedy("change the term, or leave such rows out").at_row(row);
                return Err(table.rows().locate(error, None));
            }
        }
        Ok(values)
    }
}
