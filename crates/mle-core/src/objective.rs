//! A function to maximise, as the optimisers see it.

use nalgebra::{DMatrix, DVector};

/// How many derivatives to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// The value alone.
    Value,
    /// The value and the gradient.
    Gradient,
    /// The value, the gradient and the Hessian.
    Hessian,
}

/// A log-likelihood and its derivatives at one point.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The log-likelihood. It is −∞ or NaN at an impossible point.
    pub value: f64,
    /// About how much rounding may have changed the value: ε · Σ|terms|.
    pub noise: f64,
    /// The score. It is empty below [`Order::Gradient`].
    pub gradient: DVector<f64>,
    /// The second derivatives, in both triangles. It is empty below [`Order::Hessian`].
    pub hessian: DMatrix<f64>,
}

impl Evaluation {
    /// All zeros, of the sizes that `order` asks for.
    pub fn zero(parameters: usize, order: Order) -> Self {
        let size = |needed| if order >= needed { parameters } else { 0 };
        let (first, second) = (size(Order::Gradient), size(Order::Hessian));
        Self {
            value: 0.0,
            noise: 0.0,
            gradient: DVector::zeros(first),
            hessian: DMatrix::zeros(second, second),
        }
    }

    /// Adds another term of the same size and order.
    pub fn add(&mut self, other: &Self) {
        self.value += other.value;
        self.noise += other.noise;
        self.gradient += &other.gradient;
        self.hessian += &other.hessian;
    }
}

/// An evaluation whose Hessian is carried over from a nearby point.
#[derive(Clone, Debug)]
pub struct Update {
    /// The value and the gradient are exact, and so is the Hessian in a few directions.
    pub at: Evaluation,
    /// The part of the Newton decrement gᵀH⁻¹g that lies in those directions.
    pub sure: f64,
}

/// A log-likelihood that can be climbed. Only [`evaluate`](Self::evaluate) is needed: the other
/// methods buy speed, or serve special cases.
pub trait Objective: Sync {
    /// The value and derivatives at `values`, with respect to every parameter, fixed ones included.
    /// Shares are differentiated as if they were independent.
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation;

    /// The same likelihood on a small subsample spread over the rows, scaled up to stand for all of
    /// them, where that is much cheaper. It only supplies starts: the full data decide.
    fn subsample(&self) -> Option<Box<dyn Objective + '_>> {
        None
    }

    /// The value and the gradient, with a Hessian of about six digits, where that is much cheaper.
    /// It only steers: a maximum is verified by the true Hessian.
    fn evaluate_roughly(&self, _values: &[f64]) -> Option<Evaluation> {
        None
    }

    /// The value and the gradient, with the Hessian of the values `near` brought up to date, where the
    /// objective can do that better than BFGS. It too only steers.
    fn evaluate_near(&self, _values: &[f64], _near: (&[f64], &DMatrix<f64>)) -> Option<Update> {
        None
    }

    /// About how many gradients a Hessian costs. The climb borrows a costly one from the subsample
    /// until it has nearly arrived.
    fn hessian_cost(&self) -> f64 {
        1.0
    }

    /// Whether the Hessian is only near the true one. Newton's steps then gain digits at a steady
    /// rate instead of doubling them, so the climb must go further.
    fn hessian_is_approximate(&self) -> bool {
        false
    }

    /// A proven bound on the relative change of the Hessian along `step` from `values`, if there is
    /// one. It saves the evaluation that would measure the change.
    fn curvature_bound(&self, _values: &[f64], _step: &[f64]) -> Option<f64> {
        None
    }

    /// The values of a parameter, in rising order, at which the log-likelihood may have a corner or
    /// fall to −∞. Between them it is smooth.
    fn corners(&self, _parameter: usize) -> &[f64] {
        &[]
    }

    /// Whether the log-likelihood is known to have no maximum here, but only a slope to an edge where it
    /// is unbounded. The climb then gives up at once.
    fn is_hopeless(&self, _values: &[f64]) -> bool {
        false
    }

    /// Σ w s sᵀ over the rows' scores s, for sandwich errors, if the objective is a sum over rows.
    fn score_products(&self, _values: &[f64]) -> Option<DMatrix<f64>> {
        None
    }
}

/// A shared objective is one too, so that a fit can lend its own.
impl<T: Objective + ?Sized> Objective for &T {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        (**self).evaluate(values, order)
    }

    fn subsample(&self) -> Option<Box<dyn Objective + '_>> {
        (**self).subsample()
    }

    fn evaluate_roughly(&self, values: &[f64]) -> Option<Evaluation> {
        (**self).evaluate_roughly(values)
    }

    fn evaluate_near(&self, values: &[f64], near: (&[f64], &DMatrix<f64>)) -> Option<Update> {
        (**self).evaluate_near(values, near)
    }

    fn hessian_cost(&self) -> f64 {
        (**self).hessian_cost()
    }

    fn hessian_is_approximate(&self) -> bool {
        (**self).hessian_is_approximate()
    }

    fn curvature_bound(&self, values: &[f64], step: &[f64]) -> Option<f64> {
        (**self).curvature_bound(values, step)
    }

    fn corners(&self, parameter: usize) -> &[f64] {
        (**self).corners(parameter)
    }

    fn is_hopeless(&self, values: &[f64]) -> bool {
        (**self).is_hopeless(values)
    }

    fn score_products(&self, values: &[f64]) -> Option<DMatrix<f64>> {
        (**self).score_products(values)
    }
}
