//! The Poisson family on 0, 1, 2, ….
//!
//!   ln f(x) = x ln λ − λ − ln x!
//!
//! The estimate is the mean, which may be exactly 0.

use crate::family::kit::*;

family! {
    /// The number of events that occur at a mean `rate`.
    Poisson, "poisson", rate: Domain::NON_NEGATIVE
}

impl Family for Poisson {
    described!(Support::COUNTS);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![vec![sample.moments().0.max(0.01)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        ln_poisson(row[0], parameters[0])
    }

    /// At most x events occur if the wait for the next is longer than the interval.
    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        R::from(1.0).ln_gamma_survival(x + 1.0, parameters[0])
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        R::from(1.0).ln_gamma_cdf(x + 1.0, parameters[0])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[0])
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Poisson {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Statistics::of_counts(values, weights)
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let (n, rate) = statistics.mean_count();
        Ok(Solution::independent([(rate, rate / n)], None))
    }
}
