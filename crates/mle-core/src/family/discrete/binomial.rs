//! The binomial family on 0, …, n, where n is the known number of `trials`.
//!
//!   ln f(x) = ln C(n, x) + x ln p + (n − x) ln(1 − p)
//!
//! It is computed as two Poisson masses given their sum, which stays accurate for any n. The
//! estimate is mean(x) / n.

use crate::family::kit::*;

family! {
    /// The successes in a known number of `trials`, each with probability `p`.
    Binomial, "binomial", p: Domain::PROBABILITY, trials: Domain::Whole
}

impl Family for Binomial {
    described!(Support::COUNTS);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let trials = sample.fixed(1).unwrap_or(1.0);
        vec![vec![sample.moments().0.clamp(0.01, trials - 0.01) / trials, trials]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([p, n], x) = (named(parameters), row[0]);
        let mass = ln_poisson(x, n * p) + ln_poisson(n - x, n * (-p + 1.0)) - ln_poisson(n, n);
        x.above(n).select(f64::NEG_INFINITY, mass)
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        let [p, n] = named(parameters);
        x.at_least(n).select(0.0, (-log_odds(p)).ln_beta_cdf(n - x, x + 1.0))
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let [p, n] = named(parameters);
        x.at_least(n).select(f64::NEG_INFINITY, log_odds(p).ln_beta_cdf(x + 1.0, n - x))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [p, n] = named(parameters);
        (n * p, n * p * (1.0 - p))
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        (0.0, parameters[1])
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Binomial {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Statistics::of_counts(values, weights)
    }

    fn solve(&self, statistics: &Statistics, known: &[f64]) -> Result<Solution> {
        let ((n, mean), trials) = (statistics.mean_count(), known[0]);
        let p = mean / trials;
        Ok(Solution::independent([(p, p * (1.0 - p) / (n * trials)), (trials, 0.0)], None))
    }
}
