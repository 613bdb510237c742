//! A line search that backs away from values that are not finite, and always ends.
//!
//! It bisects for the weak Wolfe conditions, which also keep L-BFGS's curvature positive.
//! Reference: Lewis and Overton (2013), Mathematical Programming 141.

use argmin::core::{
    CostFunction, Error, Gradient, IterState, KV, LineSearch, Problem, Solver, TerminationReason,
};
use nalgebra::DVector;

use super::vector::Vector;

const MOST_TRIES: usize = 80;

#[derive(Clone, Default)]
pub(crate) struct Wolfe {
    direction: DVector<f64>,
}

impl LineSearch<Vector, f64> for Wolfe {
    fn search_direction(&mut self, direction: Vector) {
        self.direction = direction.0;
    }

    fn initial_step_length(&mut self, _: f64) -> Result<(), Error> {
        Ok(())
    }
}

type State = IterState<Vector, Vector, (), (), (), f64>;

impl<O> Solver<O, State> for Wolfe
where
    O: CostFunction<Param = Vector, Output = f64> + Gradient<Param = Vector, Gradient = Vector>,
{
    fn name(&self) -> &str {
        "weak Wolfe bisection"
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<O>,
        state: State,
    ) -> Result<(State, Option<KV>), Error> {
        let (Some(origin), Some(gradient)) = (&state.param, &state.grad) else {
            return Err(Error::msg("the line search has no origin"));
        };
        let slope = gradient.0.dot(&self.direction);
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..if slope < 0.0 { MOST_TRIES } else { 0 } {
            let at = Vector(&origin.0 + &self.direction * length);
            let cost = problem.cost(&at)?;
            if !(cost <= state.cost + 0.1 * length * slope) {
                long = length;
            } else if problem.gradient(&at)?.0.dot(&self.direction) < 0.9 * slope {
                short = length;
            } else {
                let state = argmin::core::State::terminate_with(
                    state.param(at).cost(cost),
                    TerminationReason::SolverConverged,
                );
                return Ok((state, None));
            }
            length = if long.is_finite() { 0.5 * (short + long) } else { 2.0 * length };
        }
        Err(Error::msg("no step along this direction gains"))
    }
}
