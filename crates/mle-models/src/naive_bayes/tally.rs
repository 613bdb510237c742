//! The pass over the rows: sums for each feature in each class.

use std::ops::Range;

use mle_core::vector::prefetch;
use mle_core::{Distribution, Error, Estimator, Moments, Result, Sample, chunks};

use super::features::{Column, Features, infinite_cell};

/// Rows whose cells stay in the cache while they are sorted by class.
const BLOCK_ROWS: usize = 2048;
/// Cells that are worth a thread.
const CHUNK_CELLS: usize = 1 << 17;
/// The most parameters that a classifier may have.
const MAX_PARAMETERS: usize = 1 << 27;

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
    /// For each class, an estimator once it has had rows.
    Family(Vec<Option<Estimator>>),
}

/// Each row's class and frequency.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) classes: usize,
    pub(super) codes: &'a [u32],
    pub(super) frequencies: Option<&'a [f64]>,
}

impl Rows<'_> {
    fn block_size(&self) -> usize {
        BLOCK_ROWS.max(64 * self.classes)
    }

    /// The log-likelihood of a column, given the distribution of each class that has rows.
    pub(super) fn log_likelihood(
        self,
        values: &[f64],
        of_class: &[Option<&Distribution>],
    ) -> Result<f64> {
        let of_block = |range| {
            let mut block = Block::default();
            block.load(self, range, &mut []);
            gather(&values[block.range.clone()], &block.order, &[], &mut block.values);
            let both = |(class, distribution): (usize, &Option<&Distribution>)| {
                Some(distribution.as_ref()?.log_likelihood(block.present(class)?))
            };
            of_class.iter().enumerate().filter_map(both).sum::<Result<f64>>()
        };
        chunks::reduce(values.len(), 4 * self.block_size(), of_block, |a, b| Ok(a? + b?))
    }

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
        let pieces = 1 << (cells / CHUNK_CELLS.max(16 * parameters)).max(1).ilog2();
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
            Column::Family { .. } => Sums::Family(vec![None; rows.classes]),
            _ => Sums::Table(vec![0.0; column.width() * rows.classes]),
        };
        let mut tally = Self {
            class_counts: vec![0.0; rows.classes],
            features: features.columns.iter().map(empty).collect(),
        };
        let (mut block, size) = (Block::default(), rows.block_size());
        for start in chunk.clone().step_by(size) {
            block.load(rows, start..chunk.end.min(start + size), &mut tally.class_counts);
            for (index, sums) in tally.features.iter_mut().enumerate() {
                let ahead = match features.columns.get(index + 1) {
                    Some(Column::Gaussian(values)) => &values[block.range.clone()],
                    _ => &[],
                };
                block.count(&features.names[index], &features.columns[index], ahead, sums)?;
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
                (Sums::Family(estimators), Sums::Family(more)) => {
                    for pair in estimators.iter_mut().zip(more) {
                        match pair {
                            (Some(estimator), Some(more)) => estimator.merge(more)?,
                            (empty @ None, more) => empty.clone_from(more),
                            (Some(_), None) => {}
                        }
                    }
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
        let cause = if matches!(column, Column::Categorical(_)) && width > Features::MAX_LEVELS {
            format!("`{name}` has {width} levels, and the limit is {}", Features::MAX_LEVELS)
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

/// The classes and weights of one block's rows, and their order by class.
#[derive(Default)]
struct Block {
    range: Range<usize>,
    /// Each row's class and weight. A row that does not count weighs 0.
    class_of: Vec<u32>,
    weight_of: Vec<f64>,
    /// The rows class by class, and where each class ends. Rows that do not count come last.
    order: Vec<u32>,
    ends: Vec<u32>,
    /// The frequencies in that order, if there are any.
    weights: Vec<f64>,
    /// One feature's cells in that order.
    values: Vec<f64>,
}

impl Block {
    fn load(&mut self, rows: Rows, range: Range<usize>, class_counts: &mut [f64]) {
        self.range = range.clone();
        let last = rows.classes as u32 - 1;
        self.class_of.clear();
        self.class_of.extend(rows.codes[range.clone()].iter().map(|&code| code.min(last)));
        self.weight_of.clear();
        self.weight_of.extend(range.map(|row| rows.weight(row)));

        let group = |(&class, &weight): (&u32, &f64)| {
            if weight > 0.0 { class as usize } else { rows.classes }
        };
        let groups = self.class_of.iter().zip(&self.weight_of).map(group);
        let mut ends = vec![0; rows.classes + 1];
        groups.clone().for_each(|group| ends[group] += 1);
        // Each group's entry becomes its start, and filling the group moves that on to its end.
        ends.iter_mut().fold(0, |at, size| at + std::mem::replace(size, at));
        self.order.resize(self.range.len(), 0);
        let order = self.order.as_mut_slice();
        for (row, group) in groups.enumerate() {
            order[ends[group] as usize] = row as u32;
            ends[group] += 1;
        }
        self.ends = ends;
        if rows.frequencies.is_some() {
            gather(&self.weight_of, &self.order, &[], &mut self.weights);
        }
        for (class, count) in class_counts.iter_mut().enumerate() {
            let span = self.span(class);
            *count += self.weights.get(span.clone()).map_or(span.len() as f64, |w| w.iter().sum());
        }
    }

    fn count(&mut self, name: &str, column: &Column, ahead: &[f64], sums: &mut Sums) -> Result<()> {
        let (classes, range) = (self.ends.len() - 1, self.range.clone());
        match (column, sums) {
            (Column::Categorical(labels), Sums::Table(counts)) => {
                let (class_of, weights) = (&self.class_of, &self.weight_of);
                count_levels(&labels.codes[range], class_of, weights, classes, counts);
            }
            (Column::Counts(block), Sums::Table(counts)) => {
                for ((row, &class), &weight) in range.zip(&self.class_of).zip(&self.weight_of) {
                    let counts = counts.get_mut(class as usize..).unwrap_or_default();
                    for (word, count) in block.row(row) {
                        counts[word * classes] += weight * count;
                    }
                }
            }
            (Column::Gaussian(values), Sums::Gaussian(moments)) => {
                gather(&values[range], &self.order, ahead, &mut self.values);
                for (class, moments) in moments.iter_mut().enumerate() {
                    *moments = moments.merged(self.moments(name, class)?);
                }
            }
            (Column::Family { family, known, values }, Sums::Family(estimators)) => {
                gather(&values[range], &self.order, ahead, &mut self.values);
                let empty = Estimator::knowing(family, known)?;
                for (class, estimator) in estimators.iter_mut().enumerate() {
                    let Some(cells) = self.present(class) else { continue };
                    let estimator = estimator.get_or_insert_with(|| empty.clone());
                    estimator.update(cells).map_err(|error| {
                        let row = error.row().map(|at| self.row_at(self.span(class).start + at));
                        row.into_iter()
                            .fold(error.preceded_by(&format!("`{name}`:")), Error::at_row)
                    })?;
                }
            }
            _ => return Err(different_features()),
        }
        Ok(())
    }

    /// The row at a place in `order`.
    fn row_at(&self, place: usize) -> usize {
        self.range.start + self.order[place] as usize
    }

    /// Where a class's rows lie in `order`.
    fn span(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
            ..self.ends[class] as usize
    }

    /// The moments of one class's cells, without the missing ones.
    fn moments(&self, name: &str, class: usize) -> Result<Moments> {
        let span = self.span(class);
        let moments = Moments::of(&self.values[span.clone()], self.weights.get(span.clone()));
        if moments.mean.is_finite() {
            return Ok(moments);
        }
        if let Some(at) = span.clone().find(|&at| self.values[at].is_infinite()) {
            return Err(infinite_cell(name, self.values[at], self.row_at(at)));
        }
        let moments = |cells: Sample| Moments::of(cells.values(), cells.weights());
        Ok(self.present(class).map(moments).unwrap_or_default())
    }

    /// One class's cells, in which the missing ones weigh 0, unless there are no others.
    fn present(&self, class: usize) -> Option<Sample<'_>> {
        let span = self.span(class);
        let (values, weights) = (&self.values[span.clone()], self.weights.get(span));
        let missing = values.iter().filter(|x| x.is_nan()).count();
        let weight =
            |at: usize| if values[at].is_nan() { 0.0 } else { weights.map_or(1.0, |w| w[at]) };
        match (missing, weights) {
            _ if missing == values.len() => None,
            (0, None) => Some(Sample::new(values)),
            _ => Some(Sample::new(values).weighted(Vec::from_iter((0..values.len()).map(weight)))),
        }
    }
}

/// Puts the cells in order. Meanwhile those in `ahead` are fetched from memory.
fn gather(cells: &[f64], order: &[u32], ahead: &[f64], out: &mut Vec<f64>) {
    const RUN: usize = 16;
    out.resize(order.len(), 0.0);
    let ((runs, rest), (outs, last)) = (order.as_chunks::<RUN>(), out.as_chunks_mut::<RUN>());
    let mut ahead = ahead.as_chunks::<RUN>().0.iter();
    let copy = |out: &mut [f64], rows: &[u32]| {
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = cells[row as usize]);
    };
    for (out, rows) in outs.iter_mut().zip(runs) {
        ahead.next().into_iter().for_each(|run| prefetch(run));
        copy(out, rows);
    }
    copy(last, rest);
}

fn count_levels(
    codes: &[u32],
    class_of: &[u32],
    weights: &[f64],
    classes: usize,
    counts: &mut [f64],
) {
    for ((&level, &class), weight) in codes.iter().zip(class_of).zip(weights) {
        // A missing cell's code leads past the end of the table.
        let cell = u64::from(level) * classes as u64 + u64::from(class);
        if let Some(count) = usize::try_from(cell).ok().and_then(|cell| counts.get_mut(cell)) {
            *count += weight;
        }
    }
}
