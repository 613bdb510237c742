//! The geometric family on 0, 1, 2, ….
//!
//!   ln f(x) = ln p + x ln(1 − p)
//!
//! The estimate is 1 / (1 + mean(x)), which may be exactly 1.

use crate::family::kit::*;

family! {
    /// The failures before the first success, where each trial succeeds with probability `p`.
    Geometric, "geometric", p: Domain::PROBABILITY
}

impl Family for Geometric {
    described!(Support::COUNTS);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![vec![1.0 / (1.01 + sample.moments().0)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        parameters[0].ln() + row[0].times_or_zero((-parameters[0]).ln_1p())
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.ln_survival(parameters, x).ln_1m_exp()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        (x + 1.0) * (-parameters[0]).ln_1p()
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [p] = named(parameters);
        ((1.0 - p) / p, (1.0 - p) / (p * p))
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        if parameters[0] > 0.0 { Ok(()) } else { Err(Error::invalid_argument("`p` must be above 0, or no trial ever succeeds")) }
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Geometric {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Statistics::of_counts(values, weights)
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let (n, mean) = statistics.mean_count();
        let p = 1.0 / (1.0 + mean);
        let log_likelihood = n * self.ln_density(&[p], &[mean]);
        Ok(Solution::independent([(p, p * p * (mean * p) / n)], Some(log_likelihood)))
    }
}
