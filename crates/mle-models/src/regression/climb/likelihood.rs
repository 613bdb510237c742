//! The log-likelihood of every family, with any penalty, as an objective to climb.

use std::sync::{Arc, Mutex};

use mle_core::{Evaluation, Objective, Order, Update, vectorize};
use nalgebra::{DMatrix, DVectorView};

use super::carry::Directions;
use super::firth;
use super::pass::Curvature;
use super::subsample::Subsample;
use crate::block::{Block, Precision};
use crate::regression::family::{Census, Response, pairs};
use crate::regression::rows::frame::Frame;
use crate::regression::rows::{Batch, Rows};
use crate::regression::specification::Penalty;

/// From so many coefficients on, a Hessian is worth carrying from point to point.
const MANY: usize = 120;

/// A function of the coefficients of a [`Frame`], for one linear predictor after another.
#[derive(Clone)]
pub(crate) struct Likelihood<'a> {
    pub(crate) rows: Rows<'a>,
    pub(crate) frame: Frame,
    pub(crate) response: &'a dyn Response,
    pub(crate) census: &'a Census,
    /// The L2 penalty is ½ θᵀ A θ for each predictor.
    l2: Option<DMatrix<f64>>,
    /// Under Firth's penalty, the most rows over which its Hessian is taken exactly.
    pub(crate) firth: Option<usize>,
    /// The highest value so far, and where.
    best: Arc<Mutex<(f64, Vec<f64>)>>,
    pub(super) curvature: Curvature,
}

impl<'a> Likelihood<'a> {
    pub(crate) fn new(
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
            curvature: Curvature::Whole(Precision::Double),
            rows: rows.clone(),
            frame,
            response,
            census,
            l2,
        }
    }

    pub(crate) fn predictors(&self) -> usize {
        self.census.pulls.len() - 1
    }

    /// The weighted columns in a Hessian.
    fn products(&self) -> usize {
        pairs(self.predictors()).count() * self.frame.size()
    }

    /// The same with ZᵀWZ in single precision, where that saves time.
    pub(crate) fn roughened(&self) -> Option<Self> {
        (self.products() >= 16 && self.firth.is_none())
            .then(|| Self { curvature: Curvature::Whole(Precision::Single), ..self.clone() })
    }

    /// [`Objective::evaluate_near`], where `evaluate` finds the Hessian of a likelihood like this one.
    pub(crate) fn carry(
        &self,
        theta: &[f64],
        (from, hessian): (&[f64], &DMatrix<f64>),
        evaluate: impl FnOnce(&Self) -> Evaluation,
    ) -> Option<Update> {
        let suits = self.predictors() == 1 && self.frame.intercept && self.firth.is_none();
        let directions =
            (suits && self.frame.size() >= MANY).then(|| Directions::new(theta, from))?;
        let at =
            evaluate(&Self { curvature: Curvature::Along(directions.clone()), ..self.clone() });
        Some(directions.update(hessian, at))
    }

    /// Takes ½ θᵀ A θ from an evaluation, for each predictor.
    pub(crate) fn penalise(&self, at: &mut Evaluation, theta: &[f64], l2: &DMatrix<f64>) {
        let size = self.frame.size();
        for first in (0..theta.len()).step_by(size) {
            let part = DVectorView::from_slice(&theta[first..], size);
            let pull = l2 * part;
            at.value -= 0.5 * pull.dot(&part);
            at.noise += f64::EPSILON * pull.abs().dot(&part.abs());
            if !at.gradient.is_empty() {
                at.gradient.rows_mut(first, size).axpy(-1.0, &pull, 1.0);
            }
            match &self.curvature {
                _ if at.hessian.is_empty() => {}
                Curvature::Along(directions) => at.hessian -= l2 * &directions.0,
                Curvature::Whole(_) => {
                    at.hessian.view_mut((first, first), (size, size)).zip_apply(l2, |h, a| *h -= a)
                }
            }
        }
    }

    /// The highest point that has been evaluated.
    pub(crate) fn best(&self) -> Option<Vec<f64>> {
        self.best.lock().ok().filter(|best| best.0.is_finite()).map(|best| best.1.clone())
    }

    /// With no penalty, and less the saturated log-likelihood: the value is −½ the deviance.
    pub(crate) fn unpenalised(&self, rows: &Rows<'_>, theta: &[f64], order: Order) -> Evaluation {
        self.pass(rows, theta, order, || (), |_, _, _| ())
    }

    /// The same with the penalty.
    pub(crate) fn penalised(&self, rows: &Rows<'_>, theta: &[f64], order: Order) -> Evaluation {
        if let Some(affordable) = self.firth {
            return firth::evaluate(self, rows, theta, order, affordable);
        }
        let mut at = self.unpenalised(rows, theta, order);
        self.l2.iter().for_each(|l2| self.penalise(&mut at, theta, l2));
        at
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

    fn evaluate_near(&self, theta: &[f64], near: (&[f64], &DMatrix<f64>)) -> Option<Update> {
        self.carry(theta, near, |along| along.evaluate(theta, Order::Hessian))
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
