//! The Bernoulli family on 0 and 1.
//!
//!   ln f(x) = x ln p + (1 − x) ln(1 − p)
//!
//! The estimate is the share of ones, which may be exactly 0 or 1.

use crate::family::kit::*;

family! {
    /// One trial that gives 1 with probability `p`, and otherwise 0.
    Bernoulli, "bernoulli", p: Domain::PROBABILITY
}

impl Family for Bernoulli {
    described!(Support::whole(0.0, 1.0));

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![vec![sample.moments().0.clamp(0.01, 0.99)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        row[0].select(parameters[0].ln(), (-parameters[0]).ln_1p())
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        x.select(0.0, (-parameters[0]).ln_1p())
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        x.select(f64::NEG_INFINITY, parameters[0].ln())
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [p] = named(parameters);
        (p, p * (1.0 - p))
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Bernoulli {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Statistics::of_counts(values, weights)
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let (n, p) = statistics.mean_count();
        let log_likelihood = n * (p.times_or_zero(p.ln()) + (1.0 - p).times_or_zero((-p).ln_1p()));
        Ok(Solution::independent([(p, p * (1.0 - p) / n)], Some(log_likelihood)))
    }
}
