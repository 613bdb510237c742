//! The log-likelihood of every family, with its score and ZᵀWZ, in one pass over the rows.

use std::sync::{Arc, Mutex};

use mle_core::vector::sums;
use mle_core::{Evaluation, Objective, Order, vectorize};
use nalgebra::{DMatrix, DVector, DVectorView};

use super::family::{Census, Response, Terms, pair, pairs};
use super::firth;
use super::frame::Frame;
use super::rows::{Batch, Rows};
use super::specification::Penalty;
use super::subsample::Subsample;
use crate::block::{Block, Gram, Precision};

/// A function of the coefficients of a [`Frame`], for one linear predictor after another.
#[derive(Clone)]
pub(super) struct Likelihood<'a> {
    pub(super) rows: Rows<'a>,
    pub(super) frame: Frame,
    pub(super) response: &'a dyn Response,
    pub(super) census: &'a Census,
    /// The L2 penalty is ½ θᵀ A θ for each predictor.
    l2: Option<DMatrix<f64>>,
    /// Under Firth's penalty, the most rows over which its Hessian is taken exactly.
    pub(super) firth: Option<usize>,
    /// The highest value so far, and where.
    best: Arc<Mutex<(f64, Vec<f64>)>>,
    /// Of ZᵀWZ.
    precision: Precision,
}

struct Totals {
    value: f64,
    /// Σ |score| and Σ trials, which the rounding of the value grows with.
    sizes: [f64; 2],
    gradient: DVector<f64>,
    gram: Gram,
}

impl<'a> Likelihood<'a> {
    pub(super) fn new(
        rows: &Rows<'a>,
        frame: Frame,
        response: &'a dyn Response,
        census: &'a Census,
        penalty: Penalty,
    ) -> Self {
        let l2 = match penalty {
            Penalty::L2(lambda) => {
                let mut map = DMatrix::identity(frame.size(), frame.size());
                frame.unscale(map.as_mut_slice());
                let slopes = map.rows(frame.first_slope(), frame.centre.len()) * lambda.sqrt();
                Some(slopes.transpose() * slopes)
            }
            _ => None,
        };
        let size = frame.size() * (census.pulls.len() - 1);
        Self {
            firth: (penalty == Penalty::Firth).then(|| firth::affordable_rows(rows.len, size)),
            best: Arc::new(Mutex::new((f64::NEG_INFINITY, Vec::new()))),
            precision: Precision::Double,
            rows: rows.clone(),
            frame,
            response,
            census,
            l2,
        }
    }

    pub(super) fn predictors(&self) -> usize {
        self.census.pulls.len() - 1
    }

    /// The weighted columns in a Hessian.
    fn products(&self) -> usize {
        pairs(self.predictors()).count() * self.frame.size()
    }

    /// The same with ZᵀWZ in single precision, where that saves time.
    pub(super) fn roughened(&self) -> Option<Self> {
        (self.products() >= 16 && self.firth.is_none())
            .then(|| Self { precision: Precision::Single, ..self.clone() })
    }

    /// The highest point that has been evaluated.
    pub(super) fn best(&self) -> Option<Vec<f64>> {
        self.best.lock().ok().filter(|best| best.0.is_finite()).map(|best| best.1.clone())
    }

    /// With no penalty, and less the saturated log-likelihood: the value is −½ the deviance.
    pub(super) fn unpenalised(&self, rows: &Rows<'_>, theta: &[f64], order: Order) -> Evaluation {
        self.pass(rows, theta, order, || (), |_, _, _| ())
    }

    /// The same with the penalty.
    pub(super) fn penalised(&self, rows: &Rows<'_>, theta: &[f64], order: Order) -> Evaluation {
        if let Some(affordable) = self.firth {
            return firth::evaluate(self, rows, theta, order, affordable);
        }
        let mut at = self.unpenalised(rows, theta, order);
        let size = self.frame.size();
        for (l2, first) in
            self.l2.iter().flat_map(|l2| (0..theta.len()).step_by(size).map(move |k| (l2, k)))
        {
            let part = DVectorView::from_slice(&theta[first..], size);
            let pull = l2 * part;
            at.value -= 0.5 * pull.dot(&part);
            at.noise += f64::EPSILON * pull.abs().dot(&part.abs());
            if order >= Order::Gradient {
                at.gradient.rows_mut(first, size).axpy(-1.0, &pull, 1.0);
            }
            if order == Order::Hessian {
                at.hessian.view_mut((first, first), (size, size)).zip_apply(l2, |h, a| *h -= a);
            }
        }
        at
    }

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
        let start = || {
            let count = if order == Order::Hessian { pairs(predictors).count() } else { 0 };
            let gram = Gram::several(size, count);
            let gradient = DVector::zeros(if order == Order::Value { 0 } else { theta.len() });
            let totals = Totals { value: 0.0, sizes: [0.0; 2], gradient, gram };
            (totals, Terms::new(rows.batch_rows(), predictors), scratch())
        };
        let add = |(totals, terms, scratch): &mut (Totals, Terms, S), batch: Batch<'_>| {
            let z = if order == Order::Hessian {
                Some(terms.predict_and_copy(batch, theta, self.precision))
            } else {
                terms.predict(batch, theta);
                None
            };
            self.response.terms(batch, terms);
            adjust(scratch, batch, terms);
            totals.add(batch, terms);
            if let Some(z) = z {
                totals.gram.add_each(z, &|k| Some(terms.information.column(k)));
            }
        };
        let totals = rows.fold(&self.frame, start, add, |(totals, ..)| totals, Totals::merged);

        let reach = 1.0 + theta.iter().map(|theta| theta.abs()).sum::<f64>();
        let trials = if rows.size.is_some() { totals.sizes[1] } else { 0.0 };
        let noise = f64::EPSILON * (totals.value.abs() + reach * totals.sizes[0] + trials);
        let parts: Vec<_> = totals.gram.matrices().collect();
        let side = if parts.is_empty() { 0 } else { theta.len() };
        let mut entries = Vec::with_capacity(side * side);
        for (b, j) in (0..side).map(|column| (column / size, column % size)) {
            for a in 0..predictors {
                entries.extend(parts[pair(a, b)].as_slice()[j * size..][..size].iter().map(|x| -x));
            }
        }
        let hessian = DMatrix::from_vec(side, side, entries);
        Evaluation { value: totals.value, noise, gradient: totals.gradient, hessian }
    }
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
        batch.z.add_dots(&terms.scores, self.gradient.as_mut_slice());
    }

    fn merged(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            sizes: [0, 1].map(|k| self.sizes[k] + other.sizes[k]),
            gradient: self.gradient + other.gradient,
            gram: self.gram.merged(other.gram),
        }
    }
}

impl Objective for Likelihood<'_> {
    fn evaluate(&self, theta: &[f64], order: Order) -> Evaluation {
        let mut at = self.penalised(&self.rows, theta, order);
        at.value += self.census.saturated;
        at.noise += f64::EPSILON * self.census.saturated.abs();
        if let Some(mut best) = self.best.lock().ok().filter(|best| at.value > best.0) {
            best.0 = at.value;
            theta.clone_into(&mut best.1);
        }
        at
    }

    fn subsample(&self) -> Option<Box<dyn Objective + '_>> {
        // A whitened climb resumes from a better point than a subsample would give. Firth's penalty
        // can leave several maxima, and the order of the rows must not choose among them.
        let wanted = self.frame.whitening.is_none() && self.firth.is_none();
        Some(Box::new(Subsample::of(wanted.then_some(self)?)?))
    }

    fn evaluate_roughly(&self, theta: &[f64]) -> Option<Evaluation> {
        Some(self.roughened()?.evaluate(theta, Order::Hessian))
    }

    /// As measured. A gradient is bound by memory.
    fn hessian_cost(&self) -> f64 {
        1.0 + self.products() as f64 / 40.0
    }

    fn hessian_is_approximate(&self) -> bool {
        self.firth.is_some_and(|affordable| affordable < self.rows.len)
    }

    /// Each row's information changes by a factor within exp(± rate · max |zᵀδ|), so their sum does.
    fn curvature_bound(&self, _: &[f64], step: &[f64]) -> Option<f64> {
        let rate = self.response.curvature_rate().filter(|_| self.firth.is_none())?;
        let add = |(most, change): &mut (u64, Block), batch: Batch<'_>| {
            batch.z.multiply(step, change);
            // The bits of numbers without a sign are in the numbers' own order, with NaN last.
            for column in (0..change.columns()).map(|k| change.column(k)) {
                *most = vectorize!(|_| column
                    .iter()
                    .fold(*most, |most, x| most.max(x.abs().to_bits())));
            }
        };
        let start = || (0, Block::new(self.rows.batch_rows(), self.predictors()));
        let most = self.rows.fold(&self.frame, start, add, |(most, _)| most, u64::max);
        Some((rate * f64::from_bits(most)).exp_m1())
    }
}
