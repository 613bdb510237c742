//! The one pass over the data: batches of rows, moved into a [`Frame`] as they enter the cache.

pub(super) mod frame;
mod panel;

use std::borrow::Cow;
use std::ops::Range;

use mle_core::text::Number;
use mle_core::{Error, Result, chunks, vectorize};

use super::input::{Predictors, indicator};
use super::specification::Names;
use crate::block::{Block, Shifted};
use frame::Frame;
use panel::{Panel, mask};

/// Rows that stay in the cache.
pub(super) const BATCH_ROWS: usize = Shifted::MOST_ROWS;
/// Rows that are worth a thread.
pub(super) const CHUNK_ROWS: usize = 16 * BATCH_ROWS;

static ONES: [f64; BATCH_ROWS] = [1.0; BATCH_ROWS];
static ZEROS: [f64; BATCH_ROWS] = [0.0; BATCH_ROWS];

/// Columns of equal length.
#[derive(Clone, Default)]
pub(crate) struct Rows<'a> {
    pub(super) len: usize,
    pub(super) x: Vec<&'a [f64]>,
    /// For each x that holds a factor's codes, the level that it indicates. Any x past the end of
    /// this list holds numbers.
    pub(super) levels: Vec<Option<f64>>,
    pub(super) y: Option<&'a [f64]>,
    /// Binomial trials, or the precisions of a normal response.
    pub(super) size: Option<&'a [f64]>,
    pub(super) frequency: Option<&'a [f64]>,
    pub(super) offset: Option<&'a [f64]>,
    /// The batches that a fold leaves out after each one, which then stands for them too.
    pub(super) skip: usize,
}

/// Some consecutive rows, with defaults for the columns that are absent. A row of frequency 0 holds
/// nothing but defaults and zeros.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    /// The index of the first row.
    pub(super) first: usize,
    /// The predictors in the frame's coordinates, after any intercept.
    pub(super) z: &'a Panel<'a>,
    pub(super) y: &'a [f64],
    pub(super) size: &'a [f64],
    /// Whether the sizes were given, and so may be other than 1.
    pub(super) has_sizes: bool,
    pub(super) frequency: &'a [f64],
    pub(super) offset: &'a [f64],
}

impl Batch<'_> {
    /// The same rows, each taken once.
    pub(super) fn once(self) -> Self {
        Self { frequency: &ONES[..self.y.len()], ..self }
    }
}

impl<'a> Rows<'a> {
    /// Predictors and an offset, once their lengths agree.
    pub(super) fn of(x: &'a Predictors<'_>, offset: Option<&'a [f64]>) -> Result<Self> {
        let (len, (x, levels)) = (x.rows(), x.stored());
        let rows = Self { len, x, levels, offset, ..Self::default() };
        rows.x
            .iter()
            .try_for_each(|column| rows.check_length("values in a column", column.len()))?;
        rows.check_length("offsets", offset.map_or(rows.len, <[f64]>::len))?;
        Ok(rows)
    }

    pub(super) fn check_length(&self, what: &str, length: usize) -> Result<()> {
        if length != self.len {
            return Err(Error::invalid_data(format!(
                "there are {length} {what} for {} rows",
                self.len
            )));
        }
        Ok(())
    }

    /// The same rows with the response as one more predictor, as least squares takes them.
    pub(super) fn with_response_last(&self) -> Self {
        Self { x: self.x.iter().copied().chain(self.y).collect(), ..self.clone() }
    }

    pub(super) fn response_less_offset(&self) -> Cow<'a, [f64]> {
        let y = self.y.unwrap_or_default();
        self.offset
            .map_or(y.into(), |offset| y.iter().zip(offset).map(|(y, offset)| y - offset).collect())
    }

    /// One cell of a predictor.
    #[inline]
    pub(super) fn cell(&self, row: usize, column: usize) -> f64 {
        let stored = self.x[column][row];
        self.levels.get(column).copied().flatten().map_or(stored, |level| indicator(stored, level))
    }

    /// Whether the row takes part in the fit.
    #[inline]
    pub(super) fn counts(&self, row: usize) -> bool {
        self.frequency.is_none_or(|frequency| frequency[row] > 0.0)
    }

    /// The same rows without their predictors.
    pub(super) fn without_x(&self) -> Self {
        Self { x: Vec::new(), levels: Vec::new(), ..*self }
    }

    /// The most rows that a batch will have.
    pub(super) fn batch_rows(&self) -> usize {
        self.len.min(BATCH_ROWS)
    }

    /// Names the first predictor that is not finite.
    pub(super) fn check_finite(&self, names: &Names) -> Result<()> {
        let check = |j| self.check_column(self.x[j], &format!("`{}`", names.get(j)));
        self.each_column(check).into_iter().collect()
    }

    /// Works on each predictor, on all threads if the rows are many.
    pub(super) fn each_column<T: Send>(&self, work: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        let columns = 0..self.x.len();
        if self.len > CHUNK_ROWS { chunks::map(columns, work) } else { columns.map(work).collect() }
    }

    pub(super) fn check_column(&self, column: &[f64], name: &str) -> Result<()> {
        if vectorize!(|_| column.iter().fold(true, |all, x| all & x.is_finite())) {
            return Ok(());
        }
        let fault = (0..self.len).find(|&row| !column[row].is_finite() && self.counts(row));
        fault.map_or(Ok(()), |row| {
            let cause = format!("{name} is {}, and must be finite", Number(column[row]));
            Err(Error::invalid_data(cause).at_row(row).with_remedy("correct or leave out the row"))
        })
    }

    /// Folds the batches of each chunk into a state, and merges what `finish` makes of the states.
    pub(super) fn fold<S, T: Send>(
        &self,
        frame: &Frame,
        start: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, Batch<'_>) + Sync,
        finish: impl Fn(S) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let chunk = |range| {
            let mut state = start();
            self.visit(frame, range, &mut |batch| add(&mut state, batch));
            finish(state)
        };
        // An even number of equal chunks keeps threads equally busy.
        let step = BATCH_ROWS * (self.skip + 1);
        let count = self.len.div_ceil(CHUNK_ROWS * (self.skip + 1));
        let count = if count > 1 { count.next_multiple_of(2) } else { 1 };
        chunks::reduce(self.len, self.len.div_ceil(count).next_multiple_of(step), chunk, merge)
    }

    /// `width` numbers for each row, column by column. `fill` writes those of one batch.
    pub(super) fn tabulate<S>(
        &self,
        frame: &Frame,
        width: usize,
        start: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Batch<'_>, &mut [&mut [f64]]) + Sync,
    ) -> Vec<f64> {
        let mut table = vec![0.0; self.len * width];
        self.fill(frame, table.chunks_mut(self.len.max(1)), start, fill);
        table
    }

    /// The same into columns that are given.
    pub(super) fn fill<'out, S>(
        &self,
        frame: &Frame,
        columns: impl Iterator<Item = &'out mut [f64]>,
        start: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Batch<'_>, &mut [&mut [f64]]) + Sync,
    ) {
        let mut pieces: Vec<Vec<&mut [f64]>> = Vec::new();
        pieces.resize_with(self.len.div_ceil(CHUNK_ROWS), Vec::new);
        for column in columns {
            pieces
                .iter_mut()
                .zip(column.chunks_mut(CHUNK_ROWS))
                .for_each(|(all, one)| all.push(one));
        }
        chunks::map(pieces.into_iter().enumerate(), |(index, mut columns)| {
            let (first, mut state) = (index * CHUNK_ROWS, start());
            self.visit(frame, first..self.len.min(first + CHUNK_ROWS), &mut |batch| {
                let range = batch.first - first..batch.first - first + batch.y.len();
                let mut out: Vec<_> = columns.iter_mut().map(|x| &mut x[range.clone()]).collect();
                fill(&mut state, batch, &mut out);
            });
        });
    }

    /// Shows each batch of a range in turn.
    pub(super) fn visit(
        &self,
        frame: &Frame,
        range: Range<usize>,
        show: &mut dyn FnMut(Batch<'_>),
    ) {
        let mut z = Panel::new(self, frame);
        let mut masked = None;
        let repeats = (self.skip > 0).then(|| vec![(self.skip + 1) as f64; BATCH_ROWS]);
        for first in range.clone().step_by(BATCH_ROWS * (self.skip + 1)) {
            let rows = first..range.end.min(first + BATCH_ROWS);
            let frequency = or_default(self.frequency, &rows, repeats.as_deref().unwrap_or(&ONES));
            let mut sides = [(self.y, &ZEROS), (self.size, &ONES), (self.offset, &ZEROS)]
                .map(|(column, default)| or_default(column, &rows, default));
            let has_gaps = self.frequency.is_some() && frequency.contains(&0.0);
            if has_gaps {
                let masked = masked.get_or_insert_with(|| Block::new(rows.len(), 3));
                masked.set_rows(rows.len());
                for ((column, side), default) in
                    masked.columns_mut().zip(sides).zip([0.0, 1.0, 0.0])
                {
                    column.copy_from_slice(side);
                    mask(column, frequency, default);
                }
                sides = [0, 1, 2].map(|column| masked.column(column));
            }
            z.move_to(rows, has_gaps.then_some(frequency));
            let (z, [y, size, offset]) = (&z, sides);
            show(Batch { first, z, y, size, has_sizes: self.size.is_some(), frequency, offset });
        }
    }
}

fn or_default<'a>(column: Option<&'a [f64]>, rows: &Range<usize>, default: &'a [f64]) -> &'a [f64] {
    column.map_or(&default[..rows.len()], |column| &column[rows.clone()])
}
