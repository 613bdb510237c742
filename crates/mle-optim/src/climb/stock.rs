//! argmin's own solvers, run in coordinates scaled by the curvature at their start.
//!
//! Their verdicts are ignored, and their line search is ours: see [`Wolfe`].

use std::cell::RefCell;

use argmin::core::{
    CostFunction, Error, Executor, Gradient, IterState, KV, Problem, Solver, TerminationReason,
    TerminationStatus,
};
use argmin::solver::gradientdescent::SteepestDescent;
use argmin::solver::neldermead::NelderMead;
use argmin::solver::quasinewton::LBFGS;
use mle_core::Order;
use nalgebra::DVector;

use super::ascent::{Ascent, Point};
use super::vector::Vector;
use super::wolfe::Wolfe;
use crate::Method;

/// The scaling goes stale, so a solver is restarted after this many steps for each parameter.
const STEPS_A_ROUND: usize = 100;
/// The solver has arrived when the decrement is below this.
const ARRIVED: f64 = 1e-9;

/// Climbs from `point` by the options' method, and returns the last point.
pub(crate) fn approach(ascent: &Ascent, mut point: Point, limit: usize) -> Point {
    while point.quadratic.decrement > ARRIVED && ascent.iterations() < limit && !ascent.cancelled()
    {
        let steps = (limit - ascent.iterations()).min(STEPS_A_ROUND * ascent.chart.len());
        let scaled =
            Scaled { ascent, origin: &point, last: RefCell::default(), best: RefCell::default() };
        scaled.run(steps as u64);
        let best = scaled
            .best
            .into_inner()
            .and_then(|(_, at)| ascent.chart.moved(&point.values, at.as_slice()));
        match best.and_then(|values| ascent.point(values)) {
            Some(next) if next.value > point.value + point.noise => point = next,
            _ => break,
        }
    }
    point
}

/// The loss of log-likelihood against the origin, as a function of the scaled step from it.
struct Scaled<'a> {
    ascent: &'a Ascent<'a>,
    origin: &'a Point,
    /// argmin asks for the cost and the gradient of one point separately, and more than once.
    last: RefCell<Option<(Vector, f64, Vector)>>,
    /// The lowest cost so far, and its step in the chart's coordinates.
    best: RefCell<Option<(f64, DVector<f64>)>>,
}

impl Scaled<'_> {
    fn run(&self, steps: u64) {
        let size = self.ascent.chart.len();
        let origin = Vector(DVector::zeros(size));
        match self.ascent.options.method {
            Method::GradientAscent => {
                self.drive(SteepestDescent::new(Wolfe::default()), origin, steps)
            }
            Method::NelderMead => {
                let edge = self.origin.quadratic.gradient.amax().clamp(1e-3, 1e3);
                let vertex =
                    |k| Vector(DVector::from_fn(size, |i, _| if i == k { edge } else { 0.0 }));
                self.drive(NelderMead::new((0..=size).map(vertex).collect()), origin, steps);
            }
            _ => self.drive(LBFGS::new(Wolfe::default(), 10), origin, steps),
        }
    }

    fn drive<G, S>(&self, solver: S, origin: Vector, steps: u64)
    where
        S: for<'s> Solver<&'s Self, IterState<Vector, G, (), (), (), f64>>,
    {
        // An error is a failed line search. The best point is kept either way, and then judged.
        let watched = Watched { solver, scaled: self };
        let _ = Executor::new(self, watched)
            .configure(|state| state.param(origin).max_iters(steps))
            .ctrlc(false)
            .run();
    }

    fn evaluate(&self, at: &Vector) -> (f64, Vector) {
        if let Some((_, cost, slope)) =
            self.last.borrow().as_ref().filter(|(last, ..)| last.0 == at.0)
        {
            return (*cost, slope.clone());
        }
        let (chart, unit) = (&self.ascent.chart, &self.origin.quadratic.unit);
        let order = if self.ascent.options.method == Method::NelderMead {
            Order::Value
        } else {
            Order::Gradient
        };
        let step = at.0.component_mul(unit);
        let found = chart.moved(&self.origin.values, step.as_slice()).and_then(|values| {
            let there = self.ascent.evaluate(&values, order)?;
            let slope = if order == Order::Value {
                unit.clone()
            } else {
                -chart.gradient(&values, &there).component_mul(unit)
            };
            slope
                .iter()
                .all(|x| x.is_finite())
                .then_some((self.origin.value - there.value, Vector(slope)))
        });
        let (cost, slope) = found.unwrap_or_else(|| (f64::INFINITY, Vector(unit * 0.0)));
        if cost < self.best.borrow().as_ref().map_or(0.0, |(best, _)| *best) {
            self.best.replace(Some((cost, step)));
        }
        self.last.replace(Some((at.clone(), cost, slope.clone())));
        (cost, slope)
    }
}

impl CostFunction for &Scaled<'_> {
    type Param = Vector;
    type Output = f64;

    fn cost(&self, at: &Vector) -> Result<f64, Error> {
        Ok(self.evaluate(at).0)
    }
}

impl Gradient for &Scaled<'_> {
    type Param = Vector;
    type Gradient = Vector;

    fn gradient(&self, at: &Vector) -> Result<Vector, Error> {
        Ok(self.evaluate(at).1)
    }
}

/// A solver that reports its steps, can be cancelled, and stops once its gains are rounding.
struct Watched<'a, S> {
    solver: S,
    scaled: &'a Scaled<'a>,
}

impl<O, G, S> Solver<O, IterState<Vector, G, (), (), (), f64>> for Watched<'_, S>
where
    S: Solver<O, IterState<Vector, G, (), (), (), f64>>,
{
    fn name(&self) -> &str {
        self.solver.name()
    }

    fn init(
        &mut self,
        problem: &mut Problem<O>,
        state: State<G>,
    ) -> Result<(State<G>, Option<KV>), Error> {
        self.solver.init(problem, state)
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<O>,
        state: State<G>,
    ) -> Result<(State<G>, Option<KV>), Error> {
        let (state, _) = self.solver.next_iter(problem, state)?;
        let Scaled { ascent, origin, .. } = self.scaled;
        if let Some(at) = &state.param {
            let step = at.0.component_mul(&origin.quadratic.unit);
            let values = || ascent.chart.moved(&origin.values, step.as_slice()).unwrap_or_default();
            ascent.report(values, origin.value - state.cost);
        }
        Ok((state, None))
    }

    fn terminate(&mut self, state: &State<G>) -> TerminationStatus {
        let Scaled { ascent, origin, .. } = self.scaled;
        let rounding = (state.prev_cost - state.cost).abs() <= origin.noise;
        if ascent.cancelled() || (rounding && ascent.options.method != Method::NelderMead) {
            return TerminationStatus::Terminated(TerminationReason::SolverConverged);
        }
        self.solver.terminate(state)
    }
}

type State<G> = IterState<Vector, G, (), (), (), f64>;
