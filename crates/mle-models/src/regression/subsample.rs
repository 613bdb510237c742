//! A few rows that stand for all of them, to supply a start and a Hessian to borrow.
//!
//! They are spread over the data, which is often sorted, and a rare class keeps more of its rows.

use mle_core::{Buffer, Evaluation, Objective, Order, chunks};

use super::likelihood::Likelihood;
use super::rows::{CHUNK_ROWS, Rows};

/// Neighbouring rows are fetched together, so they are taken together.
const RUN: usize = 16;
/// The fractional parts of its multiples are evenly spread, and in step with no period of the data.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// A copy of some rows.
pub(super) struct Gathered {
    len: usize,
    /// The predictors, end to end.
    x: Buffer,
    /// The response, the size, the frequency and the offset.
    sides: [Option<Vec<f64>>; 4],
}

impl Gathered {
    pub(super) fn new(rows: &Rows<'_>, kept: &[usize]) -> Self {
        let gather = |column: &[f64]| kept.iter().map(|&row| column[row]).collect::<Vec<_>>();
        let sides = [rows.y, rows.size, rows.frequency, rows.offset].map(|side| side.map(gather));
        let (len, mut x) = (kept.len(), Buffer::zeros(kept.len() * rows.x.len()));
        chunks::fill(&mut x, len.max(1) * CHUNK_ROWS.div_ceil(len.max(1)), |first, columns| {
            for (out, column) in columns.chunks_mut(len.max(1)).zip(&rows.x[first / len.max(1)..]) {
                out.iter_mut().zip(kept).for_each(|(out, &row)| *out = column[row]);
            }
        });
        Self { len, x, sides }
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let [y, size, frequency, offset] = self.sides.each_ref().map(Option::as_deref);
        Rows {
            len: self.len,
            x: self.x.chunks(self.len.max(1)).collect(),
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
    choice: Choice,
    /// The precision of a weak prior, which gives a maximum even if a rare level was missed.
    prior: f64,
}

enum Choice {
    /// Batches where they lie, with so many skipped after each.
    Batches(usize),
    /// Short runs of rows, and how many rows each one stands for.
    Runs(Gathered, Vec<f64>),
}

impl<'a> Subsample<'a> {
    /// Nothing where the rows are too few to gain by it.
    pub(super) fn of(whole: &'a Likelihood<'a>) -> Option<Self> {
        let (rows, pulls, size) = (&whole.rows, &whole.census.pulls, whole.frame.size());
        let wanted = (rows.len / 32).max(4096).max((rows.len / 4).clamp(40 * size, 64 * size));
        let share = wanted as f64 / rows.len as f64;
        if share > 0.25 {
            return None;
        }
        let by_class = rows.size.is_none() && whole.response.is_class();
        // The classes get equal numbers of rows, and share out those that a rare one lacks.
        let quota = (0..3).fold(0.0, |quota, _| {
            let rare = pulls.iter().filter(|&&pull| pull < quota);
            let left = share * pulls.iter().sum::<f64>() - rare.clone().sum::<f64>();
            left / (pulls.len() - rare.count()) as f64
        });
        let rate = |pull: &f64| if by_class { (quota / pull).min(1.0) } else { share };
        let rates: Vec<f64> = pulls.iter().map(rate).collect();
        let most = rates.iter().copied().fold(0.0, f64::max);

        // Ties suggest a factor, and rows that are sorted by it show every level only in short runs.
        let has_ties = rows.x.iter().any(|x| x[rows.len / 2] == x[rows.len / 2 + 1]);
        let choice = if has_ties || most > 2.0 * share || rows.frequency.is_some() {
            let y = rows.y?;
            Choice::runs(rows, most, |row| rates[if by_class { y[row] as usize } else { 0 }])
        } else {
            Choice::Batches(rows.len / wanted - 1)
        };
        Some(Self { whole, choice, prior: 0.1 * whole.census.n / wanted as f64 })
    }

    fn evaluate_by(&self, whole: &Likelihood<'_>, theta: &[f64], order: Order) -> Evaluation {
        let rows = match &self.choice {
            &Choice::Batches(skip) => Rows { skip, ..whole.rows.clone() },
            Choice::Runs(kept, frequency) => Rows { frequency: Some(frequency), ..kept.rows() },
        };
        let mut at = whole.penalised(&rows, theta, order);
        for (j, theta) in theta.iter().enumerate() {
            at.value -= 0.5 * self.prior * theta * theta;
            if order >= Order::Gradient {
                at.gradient[j] -= self.prior * theta;
            }
            if order == Order::Hessian {
                at.hessian[(j, j)] -= self.prior;
            }
        }
        at
    }
}

impl Choice {
    /// Keeps each row at its own `rate`, which is at `most` this.
    fn runs(rows: &Rows<'_>, most: f64, rate: impl Fn(usize) -> f64) -> Self {
        let (mut kept, mut frequency, mut draw) = (Vec::new(), Vec::new(), 0.0);
        for first in (0..rows.len).step_by(RUN) {
            draw += GOLDEN;
            draw -= f64::from(draw >= 1.0);
            let run = (first..rows.len.min(first + RUN)).take_while(|_| draw < most);
            for row in run.filter(|&row| rows.counts(row) && draw < rate(row)) {
                kept.push(row);
                frequency.push(rows.frequency.map_or(1.0, |frequency| frequency[row]) / rate(row));
            }
        }
        Self::Runs(Gathered::new(rows, &kept), frequency)
    }
}

impl Objective for Subsample<'_> {
    fn evaluate(&self, theta: &[f64], order: Order) -> Evaluation {
        self.evaluate_by(self.whole, theta, order)
    }

    fn evaluate_roughly(&self, theta: &[f64]) -> Option<Evaluation> {
        Some(self.evaluate_by(&self.whole.roughened()?, theta, Order::Hessian))
    }

    fn hessian_cost(&self) -> f64 {
        self.whole.hessian_cost()
    }
}
