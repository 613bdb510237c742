//! One of K + 1 classes, with probabilities pₖ ∝ exp ηₖ and η₀ = 0.
//!
//! The score is [y = k] − pₖ, and the information is diag(p) − p pᵀ.

use mle_core::text::Number;
use mle_core::{Error, vectorize};

use super::super::rows::BATCH_ROWS;
use super::{Batch, Block, Response, Terms, is_count, pair, pairs};
use crate::metrics::row_maxima;

pub(super) struct Multinomial;

type Column = [f64; BATCH_ROWS];

/// Sets the probabilities. Returns the highest η, and the other classes' odds against that class,
/// which keep the digits that 1 − p loses.
fn normalise(terms: &mut Terms) -> (Column, Column) {
    let Terms { eta, means, .. } = terms;
    let (mut peaks, mut rest, mut ties) =
        ([0.0; BATCH_ROWS], [0.0; BATCH_ROWS], [-1.0; BATCH_ROWS]);
    vectorize!(|lanes| {
        means.column_mut(0).fill(0.0);
        (0..eta.columns()).for_each(|k| means.column_mut(k + 1).copy_from_slice(eta.column(k)));
        row_maxima((0..means.columns()).map(|class| means.column(class)), &mut peaks);
        for column in means.columns_mut() {
            for (((odds, peak), rest), ties) in
                column.iter_mut().zip(&peaks).zip(&mut rest).zip(&mut ties)
            {
                *odds = lanes.exp(*odds - peak);
                *ties += if *odds == 1.0 { 1.0 } else { 0.0 };
                *rest += if *odds == 1.0 { 0.0 } else { *odds };
            }
        }
        for (rest, share) in rest.iter_mut().zip(&mut ties) {
            *rest += *share;
            *share = 1.0 / (1.0 + *rest);
        }
        for column in means.columns_mut() {
            column.iter_mut().zip(&ties).for_each(|(odds, share)| *odds *= share);
        }
    });
    (peaks, rest)
}

impl Response for Multinomial {
    fn allows(&self, y: f64, _: f64, classes: usize) -> bool {
        is_count(y) & (y < classes as f64)
    }

    fn refusal(&self, y: f64, _: f64) -> Error {
        Error::invalid_data(format!("the response is {}, which is no class", Number(y)))
            .with_remedy("number the classes 0, 1, 2, …")
    }

    fn pulls(&self, y: f64, _: f64) -> [(usize, f64); 2] {
        [(y as u32 as usize, 1.0), (0, 0.0)]
    }

    fn is_class(&self) -> bool {
        true
    }

    fn terms(&self, batch: Batch<'_>, terms: &mut Terms) {
        let (mut own, rest) = normalise(terms);
        let Terms { eta, values, scores, information, means } = terms;
        vectorize!(|lanes| {
            for a in 0..eta.columns() {
                let inputs =
                    batch.y.iter().zip(batch.frequency).zip(means.column(a + 1)).zip(&rest);
                let outputs =
                    scores.column_mut(a).iter_mut().zip(information.column_mut(pair(a, a)));
                let class = (a + 1) as f64;
                for ((((&y, frequency), &p), rest), (score, weight)) in inputs.zip(outputs) {
                    let q = if p > 0.5 { rest * p } else { 1.0 - p };
                    *score = frequency * if y == class { q } else { -p };
                    *weight = frequency * p * q;
                }
                for ((own, &y), eta) in own.iter_mut().zip(batch.y).zip(eta.column(a)) {
                    *own -= if y == class { *eta } else { 0.0 };
                }
                for b in 0..a {
                    let inputs =
                        means.column(a + 1).iter().zip(means.column(b + 1)).zip(batch.frequency);
                    for (weight, ((p, other), frequency)) in
                        information.column_mut(pair(a, b)).iter_mut().zip(inputs)
                    {
                        *weight = -frequency * p * other;
                    }
                }
            }
            let inputs = own.iter().zip(&rest).zip(batch.frequency);
            for (value, ((shortfall, &rest), frequency)) in
                values.column_mut(0).iter_mut().zip(inputs)
            {
                *value = -frequency * (shortfall + lanes.ln_1p(rest));
            }
        });
    }

    fn means(&self, terms: &mut Terms) {
        normalise(terms);
    }

    /// Those of the row's own class.
    fn residuals(&self, y: f64, _: f64, mean: &dyn Fn(usize) -> f64) -> [f64; 2] {
        let p = mean(y as usize);
        [1.0 - p, ((1.0 - p) / p).sqrt()]
    }

    /// Class k has the leverage pₖ (eₖ − p)ᵀ Q (eₖ − p), and half of that joins its count
    /// (Kosmidis and Firth, 2011, Biometrika 98).
    fn add_firth(&self, batch: Batch<'_>, forms: &Block, terms: &mut Terms) {
        let size = terms.eta.columns();
        let mut pulled = vec![0.0; size];
        for (row, frequency) in batch.frequency.iter().enumerate() {
            let p = |a: usize| terms.means.column(a + 1)[row];
            let form = |a, b| forms.column(pair(a, b))[row];
            for (a, pulled) in pulled.iter_mut().enumerate() {
                *pulled = (0..size).map(|b| form(a, b) * p(b)).sum();
            }
            let middle: f64 = (0..size).map(|a| p(a) * pulled[a]).sum();
            let leverage = |a| frequency * p(a) * (form(a, a) - 2.0 * pulled[a] + middle);
            let total = frequency * terms.means.column(0)[row] * middle
                + (0..size).map(leverage).sum::<f64>();
            for a in 0..size {
                terms.scores.column_mut(a)[row] += 0.5 * (leverage(a) - p(a) * total);
            }
            // Exact when each group of rows has coefficients of its own.
            let gain = 0.5 * total * (size + 1) as f64 / size as f64;
            for (column, (a, b)) in terms.information.columns_mut().zip(pairs(size)) {
                column[row] += gain * p(a) * (f64::from(a == b) - p(b));
            }
        }
    }

    fn curvature_rate(&self) -> Option<f64> {
        Some(2.0)
    }
}
