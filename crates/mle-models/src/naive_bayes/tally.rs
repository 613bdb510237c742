//! The pass over the rows: sums for each feature in each class.

use std::ops::Range;

use mle_core::{Error, Moments, Result, chunks};

use super::features::{Column, Features, infinite_cell};

/// Rows whose cells stay in the cache while they are sorted by class.
const BLOCK_ROWS: usize = 4096;
/// Cells that are worth a thread.
const CHUNK_CELLS: usize = 1 << 17;
/// The most parameters that a classifier may have.
const MAX_PARAMETERS: usize = 1 << 27;
/// The most levels that a categorical feature may have.
const MAX_LEVELS: usize = 100_000;

/// The sufficient statistics of some rows.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tally {
    pub(super) class_counts: Vec<f64>,
    pub(super) features: Vec<Sums>,
}

/// One feature's statistics.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(super) enum Sums {
    Gaussian(Vec<Moments>),
    /// For each level or word, its count in each class.
    Table(Vec<f64>),
}

/// Each row's class and frequency.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) classes: usize,
    pub(super) codes: &'a [u32],
    pub(super) frequencies: Option<&'a [f64]>,
}

impl Rows<'_> {
    /// A row's frequency, which is 0 if its class is missing.
    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        let frequency = self.frequencies.map_or(1.0, |frequencies| frequencies[row]);
        if (self.codes[row] as usize) < self.classes { frequency } else { 0.0 }
    }
}

impl Tally {
    pub(super) fn of(features: &Features, rows: Rows) -> Result<Self> {
        let parameters = parameter_count(features, rows.classes)?;
        // Each chunk clears and merges a whole model, so it must have far more cells than that.
        let cells = rows.codes.len().saturating_mul(features.cells_per_row());
        let pieces = 1 << (cells / CHUNK_CELLS.max(8 * parameters)).max(1).ilog2();
        chunks::reduce(
            rows.codes.len(),
            rows.codes.len().div_ceil(pieces),
            |chunk| Self::of_chunk(features, rows, chunk),
            |left, right| {
                let mut left = left?;
                left.add(&right?)?;
                Ok(left)
            },
        )
    }

    fn of_chunk(features: &Features, rows: Rows, chunk: Range<usize>) -> Result<Self> {
        let empty = |column: &Column| match column {
            Column::Gaussian(_) => Sums::Gaussian(vec![Moments::default(); rows.classes]),
            _ => Sums::Table(vec![0.0; column.width() * rows.classes]),
        };
        let mut tally = Self {
            class_counts: vec![0.0; rows.classes],
            features: features.columns.iter().map(empty).collect(),
        };
        let (mut block, size) = (Block::default(), BLOCK_ROWS.max(64 * rows.classes));
        for start in chunk.clone().step_by(size) {
            block.load(rows, start..chunk.end.min(start + size), &mut tally.class_counts);
            for (index, sums) in tally.features.iter_mut().enumerate() {
                block.count(&features.names[index], &features.columns[index], sums)?;
            }
        }
        Ok(tally)
    }

    /// Adds a tally that has the same classes and levels.
    pub(super) fn add(&mut self, other: &Self) -> Result<()> {
        let add = |sums: &mut [f64], more: &[f64]| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        };
        add(&mut self.class_counts, &other.class_counts);
        for pair in self.features.iter_mut().zip(&other.features) {
            match pair {
                (Sums::Gaussian(moments), Sums::Gaussian(more)) => {
                    moments.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.merged(*more));
                }
                (Sums::Table(counts), Sums::Table(more)) if counts.len() == more.len() => {
                    add(counts, more);
                }
                _ => return Err(different_features()),
            }
        }
        Ok(())
    }
}

pub(super) fn different_features() -> Error {
    Error::invalid_argument("the statistics are of different features")
        .with_remedy("give every batch the same features, of the same kinds and in the same order")
}

fn parameter_count(features: &Features, classes: usize) -> Result<usize> {
    let mut parameters = 0_usize;
    for (name, column) in features.names.iter().zip(&features.columns) {
        let width = column.width();
        parameters = parameters.saturating_add(width.saturating_mul(classes));
        let cause = if matches!(column, Column::Categorical(_)) && width > MAX_LEVELS {
            format!("`{name}` has {width} levels, and the limit is {MAX_LEVELS}")
        } else if parameters > MAX_PARAMETERS {
            format!(
                "`{name}`, with {width} values in each of {classes} classes, takes the model past \
                 its limit of {MAX_PARAMETERS} parameters"
            )
        } else {
            continue;
        };
        return Err(Error::invalid_data(cause).with_remedy("if it is an ID, leave it out"));
    }
    Ok(parameters)
}

/// The rows of one block that count, in two orders.
#[derive(Default)]
struct Block {
    classes: usize,
    range: Range<usize>,
    /// For every row in its own order, its class and weight. A row that does not count weighs 0.
    class_of: Vec<u32>,
    weight_of: Vec<f64>,
    /// The rows that count, class by class, and where each class ends.
    order: Vec<u32>,
    ends: Vec<usize>,
    /// Their frequencies, if there are any.
    weights: Vec<f64>,
    /// One feature's cells in that order.
    values: Vec<f64>,
}

impl Block {
    fn load(&mut self, rows: Rows, range: Range<usize>, class_counts: &mut [f64]) {
        (self.classes, self.range) = (rows.classes, range.clone());
        let last = rows.classes as u32 - 1;
        self.class_of.clear();
        self.class_of.extend(rows.codes[range.clone()].iter().map(|&code| code.min(last)));
        self.weight_of.clear();
        self.weight_of.extend(range.map(|row| rows.weight(row)));

        self.ends.clear();
        self.ends.resize(rows.classes, 0);
        for (&class, &weight) in self.class_of.iter().zip(&self.weight_of) {
            self.ends[class as usize] += usize::from(weight > 0.0);
            class_counts[class as usize] += weight;
        }
        // Each class's entry becomes its start, and filling moves that on to its end.
        let total = self.ends.iter_mut().fold(0, |at, size| at + std::mem::replace(size, at));
        self.order.resize(total, 0);
        for (row, (&class, &weight)) in self.class_of.iter().zip(&self.weight_of).enumerate() {
            if weight > 0.0 {
                self.order[self.ends[class as usize]] = row as u32;
                self.ends[class as usize] += 1;
            }
        }
        self.weights.clear();
        if rows.frequencies.is_some() {
            self.weights.extend(self.order.iter().map(|&row| self.weight_of[row as usize]));
        }
    }

    fn count(&mut self, name: &str, column: &Column, sums: &mut Sums) -> Result<()> {
        let rows = self.class_of.iter().map(|&class| class as usize).zip(&self.weight_of);
        match (column, sums) {
            (Column::Categorical(labels), Sums::Table(counts)) => {
                for (&level, (class, weight)) in labels.codes[self.range.clone()].iter().zip(rows) {
                    // A missing cell's code leads past the end of the table.
                    let cell = (level as usize).saturating_mul(self.classes).saturating_add(class);
                    if let Some(count) = counts.get_mut(cell) {
                        *count += weight;
                    }
                }
            }
            (Column::Counts(block), Sums::Table(counts)) => {
                for (row, (class, &weight)) in self.range.clone().zip(rows) {
                    for (word, count) in block.row(row) {
                        counts[word * self.classes + class] += weight * count;
                    }
                }
            }
            (Column::Gaussian(values), Sums::Gaussian(moments)) => {
                self.gather(values);
                for (class, moments) in moments.iter_mut().enumerate() {
                    *moments = moments.merged(self.moments(name, class)?);
                }
            }
            _ => return Err(different_features()),
        }
        Ok(())
    }

    fn gather(&mut self, column: &[f64]) {
        let cells = &column[self.range.clone()];
        self.values.clear();
        self.values.extend(self.order.iter().map(|&row| cells[row as usize]));
    }

    /// Where a class's rows lie in `order`.
    fn span(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[class]
    }

    /// The moments of one class's gathered cells, without the missing ones.
    fn moments(&self, name: &str, class: usize) -> Result<Moments> {
        let span = self.span(class);
        let moments = Moments::of(&self.values[span.clone()], self.weights.get(span.clone()));
        if moments.mean.is_finite() {
            return Ok(moments);
        }
        if let Some(at) = span.clone().find(|&at| self.values[at].is_infinite()) {
            let row = self.range.start + self.order[at] as usize;
            return Err(infinite_cell(name, self.values[at], row));
        }
        Ok(Moments::of(&self.values[span], Some(&self.present_weights(class))))
    }

    /// The frequencies of one class's gathered cells, with 0 for a missing cell.
    fn present_weights(&self, class: usize) -> Vec<f64> {
        let weight = |at: usize| self.weights.get(at).copied().unwrap_or(1.0);
        self.span(class).map(|at| if self.values[at].is_nan() { 0.0 } else { weight(at) }).collect()
    }
}
