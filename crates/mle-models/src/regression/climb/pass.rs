//! The log-likelihood, the score and ZᵀWZ, in one pass over the rows.

use mle_core::vector::sums;
use mle_core::{Evaluation, Order, vectorize};
use nalgebra::{DMatrix, DVector};

use super::carry::{Along, Directions};
use super::likelihood::Likelihood;
use crate::block::{Gram, Precision};
use crate::regression::family::{Terms, pair, pairs};
use crate::regression::rows::{Batch, Rows};

/// What a pass of [`Order::Hessian`] gives as the Hessian.
#[derive(Clone)]
pub(super) enum Curvature {
    /// The matrix itself.
    Whole(Precision),
    /// Only its products with a few directions.
    Along(Directions),
}

struct Totals {
    value: f64,
    /// Σ |score| and Σ trials, which the rounding of the value grows with.
    sizes: [f64; 2],
    /// The gradient, and then ZᵀWZ times any directions.
    dots: DMatrix<f64>,
    gram: Gram,
}

impl Likelihood<'_> {
    /// Sums the terms of the rows, once `adjust` has changed them with the help of its `scratch`.
    pub(super) fn pass<S>(
        &self,
        rows: &Rows<'_>,
        theta: &[f64],
        order: Order,
        scratch: impl Fn() -> S + Sync,
        adjust: impl Fn(&mut S, Batch<'_>, &mut Terms) + Sync,
    ) -> Evaluation {
        let (size, predictors) = (self.frame.size(), self.predictors());
        let (precision, directions) = match &self.curvature {
            _ if order < Order::Hessian => (None, None),
            Curvature::Whole(precision) => (Some(*precision), None),
            Curvature::Along(directions) => (None, Some(directions)),
        };
        let slopes = if order == Order::Value { 0 } else { theta.len() };
        let start = || {
            let gram = Gram::several(size, precision.map_or(0, |_| pairs(predictors).count()));
            let dots = DMatrix::zeros(slopes, 1 + directions.map_or(0, |_| Directions::COUNT));
            let along = directions.map(|directions| Along::new(directions, rows.batch_rows()));
            let totals = Totals { value: 0.0, sizes: [0.0; 2], dots, gram };
            (totals, Terms::new(rows.batch_rows(), predictors), along, scratch())
        };
        let add = |state: &mut (Totals, Terms, Option<Along<'_>>, S), batch: Batch<'_>| {
            let (totals, terms, along, scratch) = state;
            terms.predict_by(batch, |eta| match (&mut *along, precision) {
                (Some(along), _) => along.predict(batch, eta),
                (None, Some(precision)) => batch.z.multiply_and_copy(theta, eta, precision),
                (None, None) => batch.z.multiply(theta, eta),
            });
            self.response.terms(batch, terms);
            adjust(scratch, batch, terms);
            totals.add(batch, terms);
            let scores = along.as_mut().map_or(&terms.scores, |along| along.beside_scores(terms));
            batch.z.add_dots(scores, totals.dots.as_mut_slice());
            if let Some(precision) = precision {
                totals
                    .gram
                    .add_each(batch.z.copy(precision), &|k| Some(terms.information.column(k)));
            }
        };
        let totals = rows.fold(&self.frame, start, add, |(totals, ..)| totals, Totals::merged);

        let reach = 1.0 + theta.iter().map(|theta| theta.abs()).sum::<f64>();
        let trials = if rows.size.is_some() { totals.sizes[1] } else { 0.0 };
        Evaluation {
            value: totals.value,
            noise: f64::EPSILON * (totals.value.abs() + reach * totals.sizes[0] + trials),
            gradient: DVector::from_column_slice(&totals.dots.as_slice()[..slopes]),
            hessian: match directions {
                Some(_) => -totals.dots.columns(1, Directions::COUNT),
                None => hessian(&totals.gram, size, precision.map_or(0, |_| predictors)),
            },
        }
    }
}

/// −ZᵀWZ, with a block for each pair of predictors.
fn hessian(gram: &Gram, size: usize, predictors: usize) -> DMatrix<f64> {
    let (parts, side) = (Vec::from_iter(gram.matrices()), size * predictors);
    let mut entries = Vec::with_capacity(side * side);
    for (b, j) in (0..side).map(|column| (column / size, column % size)) {
        for a in 0..predictors {
            entries.extend(parts[pair(a, b)].as_slice()[j * size..][..size].iter().map(|x| -x));
        }
    }
    DMatrix::from_vec(side, side, entries)
}

impl Totals {
    fn add(&mut self, batch: Batch<'_>, terms: &Terms) {
        let columns = [terms.values.column(0), terms.scores.column(0), batch.size, batch.frequency];
        let [value, scores, trials] = vectorize!(|_| sums(
            columns,
            #[inline(always)]
            |[value, score, size, frequency]| [value, score.abs(), size * frequency]
        ));
        self.value += value;
        self.sizes = [self.sizes[0] + scores, self.sizes[1] + trials];
    }

    fn merged(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            sizes: [0, 1].map(|k| self.sizes[k] + other.sizes[k]),
            dots: self.dots + other.dots,
            gram: self.gram.merged(other.gram),
        }
    }
}
