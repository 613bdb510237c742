//! Columns in memory.

use mle_core::{Error, Result};
use nalgebra::DMatrix;

use super::{Factor, Rows};
use crate::unknown_name;

/// The columns that were selected from a file, in that order. It has at least one row.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) names: Vec<String>,
    pub(super) slots: Vec<Slot>,
    /// The columns of numbers, end to end, so that they become a matrix without a copy.
    pub(super) numbers: Vec<f64>,
    pub(crate) factors: Vec<Factor>,
    pub(super) rows: Rows,
}

/// A column's position among those of its kind.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    Numbers(usize),
    Factor(usize),
}

/// One column of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column<'a> {
    /// Numbers, with NaN for a missing one.
    Numbers(&'a [f64]),
    /// Labels.
    Factor(&'a Factor),
}

impl<'a> Column<'a> {
    /// The numbers, unless it holds labels.
    pub fn numbers(self) -> Option<&'a [f64]> {
        match self {
            Self::Numbers(numbers) => Some(numbers),
            Self::Factor(_) => None,
        }
    }

    /// The labels, unless it holds numbers.
    pub fn factor(self) -> Option<&'a Factor> {
        match self {
            Self::Factor(factor) => Some(factor),
            Self::Numbers(_) => None,
        }
    }

    /// Whether this row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.get(row).is_none_or(|x| x.is_nan()),
            Self::Factor(factor) => factor.label(row).is_none(),
        }
    }
}

impl Table {
    /// The names of the columns, as they were selected.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows, their lines, and what was left out.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The column that was selected at this position.
    ///
    /// # Panics
    /// If fewer columns were selected.
    pub fn column(&self, index: usize) -> Column<'_> {
        let rows = self.rows.count();
        match self.slots[index] {
            Slot::Numbers(column) => Column::Numbers(&self.numbers[column * rows..][..rows]),
            Slot::Factor(column) => Column::Factor(&self.factors[column]),
        }
    }

    /// Every column with its name.
    pub fn columns(&self) -> impl Iterator<Item = (&str, Column<'_>)> {
        self.names.iter().enumerate().map(|(index, name)| (name.as_str(), self.column(index)))
    }

    /// The numbers that were selected by this name.
    ///
    /// # Errors
    /// If no such column was selected, or it holds labels.
    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        self.find(name, "labels, not numbers", Column::numbers)
    }

    /// The labels that were selected by this name.
    ///
    /// # Errors
    /// If no such column was selected, or it holds numbers.
    pub fn factor(&self, name: &str) -> Result<&Factor> {
        self.find(name, "numbers, not labels", Column::factor)
    }

    fn find<'a, T>(
        &'a self,
        name: &str,
        other: &str,
        pick: fn(Column<'a>) -> Option<T>,
    ) -> Result<T> {
        let named = || self.columns().filter(|column| column.0 == name).map(|column| column.1);
        named().find_map(pick).ok_or_else(|| match named().next() {
            Some(_) => Error::invalid_data(format!("the column `{name}` holds {other}")),
            None => unknown_name("selected column", name, &self.names),
        })
    }

    /// The first `count` columns of numbers as a matrix, without a copy, and the rows.
    pub(crate) fn into_matrix(mut self, count: usize) -> (DMatrix<f64>, Rows) {
        let rows = self.rows.count();
        let count = count.min(self.numbers.len() / rows);
        self.numbers.truncate(rows * count);
        self.numbers.shrink_to_fit();
        (DMatrix::from_vec(rows, count, self.numbers), self.rows)
    }
}
