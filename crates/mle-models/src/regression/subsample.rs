//! A few rows that stand for all of them, to supply a start and a Hessian to borrow.
//!
//! They are spread over the data, which is often sorted, and a rare class keeps more of its rows.

use mle_core::vector::prefetch;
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
                for (run, (out, rows)) in out.chunks_mut(RUN).zip(kept.chunks(RUN)).enumerate() {
                    let ahead =
                        kept.get((run + 8) * RUN).and_then(|&row| column.get(row..row + RUN + 8));
                    prefetch(ahead.unwrap_or_default());
                    out.iter_mut().zip(rows).for_each(|(out, &row)| *out = column[row]);
                }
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
        }
    }
}

pub(super) struct Subsample<'a> {
    whole: &'a Likelihood<'a>,
    kept: Gathered,
    /// How many rows each one stands for.
    frequency: Vec<f64>,
    /// The precision of a weak prior, which gives a maximum even if a rare level was missed.
    prior: f64,
}

impl<'a> Subsample<'a> {
    /// Nothing where the rows are too few to gain by it.
    pub(super) fn of(whole: &'a Likelihood<'a>) -> Option<Self> {
        let (rows, pulls) = (&whole.rows, &whole.census.pulls);
        let wanted = (rows.len / 32).max(40 * whole.frame.size()).max(4096);
        let share = wanted as f64 / rows.len as f64;
        if share > 0.25 {
            return None;
        }
        let by_class = rows.size.is_none() && whole.response.is_class();
        let even = pulls.iter().sum::<f64>() / pulls.len() as f64;
        let rates: Vec<f64> = pulls.iter().map(|pull| (share * even / pull).min(1.0)).collect();
        let most = if by_class { rates.iter().copied().fold(0.0, f64::max) } else { share };

        let (y, mut kept, mut frequency) = (rows.y?, Vec::new(), Vec::new());
        let mut draw = 0.0;
        for first in (0..rows.len).step_by(RUN) {
            draw += GOLDEN;
            draw -= f64::from(draw >= 1.0);
            for row in (first..rows.len.min(first + RUN))
                .take_while(|_| draw < most)
                .filter(|&row| rows.counts(row))
            {
                let rate = if by_class { rates[y[row] as usize] } else { share };
                if draw < rate {
                    kept.push(row);
                    frequency.push(rows.frequency.map_or(1.0, |frequency| frequency[row]) / rate);
                }
            }
        }
        Some(Self {
            kept: Gathered::new(rows, &kept),
            prior: 0.1 * whole.census.n / wanted as f64,
            frequency,
            whole,
        })
    }

    fn evaluate_by(&self, whole: &Likelihood<'_>, theta: &[f64], order: Order) -> Evaluation {
        let rows = Rows { frequency: Some(&self.frequency), ..self.kept.rows() };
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
