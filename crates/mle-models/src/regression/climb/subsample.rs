//! A few rows that stand for all of them, to supply a start and a Hessian to borrow.
//!
//! They are spread over the data, which is often sorted, and a rare class keeps more of its rows.

use mle_core::vector::{WIDTH, prefetch};
use mle_core::{Buffer, Evaluation, Objective, Order, Update, chunks};
use nalgebra::DMatrix;

use super::likelihood::Likelihood;
use crate::regression::rows::{BATCH_ROWS, CHUNK_ROWS, Rows};

/// Neighbouring rows are fetched together, so they are taken together.
const RUN: usize = 16;
/// The fractional parts of its multiples are evenly spread, and in step with no period of the data.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// Rows that are asked of memory before their turn.
const AHEAD: usize = 256;

/// A copy of some rows.
pub(super) struct Gathered {
    len: usize,
    /// The predictors end to end, with a factor's codes only once, and which of those each one is.
    x: Buffer,
    places: Vec<usize>,
    levels: Vec<Option<f64>>,
    /// The response, the size, the frequency and the offset.
    sides: [Option<Vec<f64>>; 4],
}

impl Gathered {
    pub(super) fn new(rows: &Rows<'_>, kept: &[usize]) -> Self {
        let gather = |column: &[f64]| kept.iter().map(|&row| column[row]).collect::<Vec<_>>();
        let sides = [rows.y, rows.size, rows.frequency, rows.offset].map(|side| side.map(gather));
        let repeats = Vec::from_iter(rows.x.chunk_by(|a, b| std::ptr::eq(*a, *b)));
        let places = repeats.iter().enumerate().flat_map(|(k, same)| vec![k; same.len()]).collect();
        let (len, mut x) = (kept.len(), Buffer::zeros(kept.len() * repeats.len()));
        chunks::fill(&mut x, len.max(1) * CHUNK_ROWS.div_ceil(len.max(1)), |first, columns| {
            for (out, same) in columns.chunks_mut(len.max(1)).zip(&repeats[first / len.max(1)..]) {
                let column = same[0];
                let ahead = kept.iter().skip(AHEAD).chain(kept);
                for ((out, &row), &ahead) in out.iter_mut().zip(kept).zip(ahead) {
                    prefetch(column.get(ahead..ahead + WIDTH).unwrap_or_default());
                    *out = column[row];
                }
            }
        });
        Self { len, x, places, levels: rows.levels.clone(), sides }
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let [y, size, frequency, offset] = self.sides.each_ref().map(Option::as_deref);
        Rows {
            len: self.len,
            x: self.places.iter().map(|place| &self.x[place * self.len..][..self.len]).collect(),
            levels: self.levels.clone(),
            y,
            size,
            frequency,
            offset,
            skip: 0,
        }
    }
}

pub(super) struct Subsample<'a> {
    whole: &'a Likelihood<'a>,
    /// Batches are read where they lie, with so many skipped after each.
    skip: Option<usize>,
    /// Other rows, and how many each one stands for.
    gathered: (Gathered, Vec<f64>),
    /// The precision of a weak prior, which gives a maximum even if a rare level was missed.
    prior: DMatrix<f64>,
}

impl<'a> Subsample<'a> {
    /// Nothing where the rows are too few to gain by it.
    pub(super) fn of(whole: &'a Likelihood<'a>) -> Option<Self> {
        let (rows, pulls, size) = (&whole.rows, &whole.census.pulls, whole.frame.size());
        // A fit needs some thousands of rows, and a Hessian to borrow 40 to 64 for each coefficient.
        let wanted = (rows.len / 32).max(4096).max((rows.len / 4).clamp(40 * size, 64 * size));
        let share = wanted as f64 / rows.len as f64;
        if share > 0.25 {
            return None;
        }
        let by_class = rows.size.is_none() && whole.response.is_class();
        let rates = if by_class { class_rates(pulls, share) } else { vec![share] };
        let y = rows.y?;
        let rate = |row: usize| rates[if by_class { y[row] as usize } else { 0 }];
        let most = rates.iter().copied().fold(0.0, f64::max);
        let is_rare = |rate: f64| rate > 2.0 * share;

        // Ties suggest a factor, and rows that are sorted by it show every level only in short runs.
        let has_ties =
            (0..rows.x.len()).any(|j| rows.cell(rows.len / 2, j) == rows.cell(rows.len / 2 + 1, j));
        let (skip, gathered) = if has_ties || rows.frequency.is_some() {
            let given = |row: usize| rows.frequency.map_or(1.0, |frequency| frequency[row]);
            (None, gather(rows, most, |row, draw| given(row) * stands_for(rate(row), draw)))
        } else if is_rare(most) {
            // Each row of a batch stands for `period` rows. A rare class is gathered as well, at the
            // frequency 1/rate − period · [it lies in a batch], which takes that back and may be negative.
            let period = rates.iter().copied().fold(1.0, f64::min).recip() as usize;
            let in_batches = |row: usize| {
                if (row / BATCH_ROWS).is_multiple_of(period) { period as f64 } else { 0.0 }
            };
            let frequency = |row, draw| {
                if is_rare(rate(row)) { stands_for(rate(row), draw) - in_batches(row) } else { 0.0 }
            };
            (Some(period - 1), gather(rows, 1.0, frequency))
        } else {
            (Some(rows.len / wanted - 1), (Gathered::new(rows, &[]), Vec::new()))
        };
        let prior =
            DMatrix::from_diagonal_element(size, size, 0.1 * whole.census.n / wanted as f64);
        Some(Self { whole, skip, gathered, prior })
    }

    fn evaluate_by(&self, whole: &Likelihood<'_>, theta: &[f64], order: Order) -> Evaluation {
        let gathered = Rows { frequency: Some(&self.gathered.1), ..self.gathered.0.rows() };
        let batches = self.skip.map(|skip| Rows { skip, ..whole.rows.clone() });
        let mut at = whole.penalised(batches.as_ref().unwrap_or(&gathered), theta, order);
        if batches.is_some() && gathered.len > 0 {
            at.add(&whole.unpenalised(&gathered, theta, order));
        }
        whole.penalise(&mut at, theta, &self.prior);
        at
    }
}

/// The share of each class to keep, for that `share` of all the rows. The classes get equal numbers
/// of rows, and share out those that a rare one lacks.
fn class_rates(counts: &[f64], share: f64) -> Vec<f64> {
    // Each round finds the classes that fall short of the last quota. It need not be exact.
    let quota = (0..3).fold(0.0, |quota, _| {
        let rare = counts.iter().filter(|&&count| count < quota);
        let left = share * counts.iter().sum::<f64>() - rare.clone().sum::<f64>();
        left / (counts.len() - rare.count()) as f64
    });
    counts.iter().map(|count| (quota / count).min(1.0)).collect()
}

/// The rows that one stands for, if such rows are kept at this `rate`.
fn stands_for(rate: f64, draw: f64) -> f64 {
    if draw < rate { rate.recip() } else { 0.0 }
}

/// The rows to which `frequency` gives any, from a draw between 0 and 1 that a run of rows shares.
/// Runs that draw `most` or more are passed over.
fn gather(
    rows: &Rows<'_>,
    most: f64,
    frequency: impl Fn(usize, f64) -> f64,
) -> (Gathered, Vec<f64>) {
    let (mut kept, mut frequencies, mut draw) = (Vec::new(), Vec::new(), 0.0);
    for first in (0..rows.len).step_by(RUN) {
        draw += GOLDEN;
        draw -= f64::from(draw >= 1.0);
        let run = (first..rows.len.min(first + RUN)).take_while(|_| draw < most);
        for row in run.filter(|&row| rows.counts(row)) {
            let frequency = frequency(row, draw);
            if frequency != 0.0 {
                kept.push(row);
                frequencies.push(frequency);
            }
        }
    }
    (Gathered::new(rows, &kept), frequencies)
}

impl Objective for Subsample<'_> {
    fn evaluate(&self, theta: &[f64], order: Order) -> Evaluation {
        self.evaluate_by(self.whole, theta, order)
    }

    fn evaluate_roughly(&self, theta: &[f64]) -> Option<Evaluation> {
        Some(self.evaluate_by(&self.whole.roughened()?, theta, Order::Hessian))
    }

    fn evaluate_near(&self, theta: &[f64], near: (&[f64], &DMatrix<f64>)) -> Option<Update> {
        self.whole.carry(theta, near, |along| self.evaluate_by(along, theta, Order::Hessian))
    }

    fn hessian_cost(&self) -> f64 {
        self.whole.hessian_cost()
    }
}
