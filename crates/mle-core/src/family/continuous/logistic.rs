//! The logistic family, with `location` μ and `scale` s.
//!
//!   F(x) = 1 / (1 + e⁻ᶻ) and f(x) = F (1 − F) / s,  where z = (x − μ) / s.
//!
//! The likelihood has one maximum, unless all values are equal.

use std::f64::consts::PI;

use crate::family::kit::*;

family! {
    /// A bell with exponential tails.
    Logistic, "logistic", location: Domain::REAL, scale: Domain::POSITIVE
}

/// The log-density of the standard logistic.
pub(super) fn ln_standard<R: Real>(z: R) -> R {
    z - z.softplus() * 2.0
}

impl Family for Logistic {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        vec![vec![mean, std_dev * 3.0_f64.sqrt() / PI]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        ln_standard(standard(parameters, row[0])) - parameters[1].ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        -(-standard(parameters, x)).softplus()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        -standard(parameters, x).softplus()
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + parameters[1] * log_odds(p))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], (PI * parameters[1]).square() / 3.0)
    }
}
