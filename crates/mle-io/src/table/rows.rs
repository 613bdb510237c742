//! Where the rows of a table came from.

use mle_core::Error;

/// The file line of every row that was kept, and what was noticed on the way.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// The row and line at which each run of consecutive lines begins.
    runs: Vec<(usize, usize)>,
    count: usize,
    pub(super) dropped: usize,
    pub(crate) notes: Vec<String>,
}

impl Rows {
    /// How many rows were kept.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many rows were left out for a missing value.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// What the user should know, such as labels that differ only in letter case.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The line of the file on which a kept row begins. The first line is 1.
    pub fn line(&self, row: usize) -> usize {
        let run = self.runs.partition_point(|&(first, _)| first <= row).checked_sub(1);
        run.map_or(0, |run| self.runs[run].1 + (row - self.runs[run].0))
    }

    /// Places an error that names a row at "line 23, column `x`". Any other is returned as it is.
    pub fn locate(&self, error: Error, column: Option<&str>) -> Error {
        match error.row().filter(|&row| row < self.count).map(|row| self.line(row)) {
            Some(line) => error.at(place(line, column)),
            None => error,
        }
    }

    /// Adds `count` rows on consecutive lines.
    pub(super) fn push(&mut self, line: usize, count: usize) {
        if self.runs.last().is_none_or(|&(row, first)| first + (self.count - row) != line) {
            self.runs.push((self.count, line));
        }
        self.count += count;
    }

    pub(super) fn append(&mut self, other: &Self) {
        let ends = other.runs.iter().skip(1).map(|run| run.0).chain([other.count]);
        for (&(row, line), end) in other.runs.iter().zip(ends) {
            self.push(line, end - row);
        }
    }
}

pub(super) fn place(line: usize, column: Option<&str>) -> String {
    match column {
        Some(column) => format!("line {line}, column `{}`", crate::names::excerpt(column)),
        None => format!("line {line}"),
    }
}
