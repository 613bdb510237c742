//! The Gumbel family of maxima, with `location` μ and `scale` σ.
//!
//!   ln f(x) = −z − e⁻ᶻ − ln σ,  where z = (x − μ) / σ.
//!
//! The likelihood has one maximum, unless all values are equal.

use std::f64::consts::{EULER_GAMMA, PI};

use crate::family::kit::*;

family! {
    /// The largest of many values that have an exponential tail.
    Gumbel, "gumbel", location: Domain::REAL, scale: Domain::POSITIVE
}

impl Family for Gumbel {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        let scale = sample.fixed(1).unwrap_or(std_dev * 6.0_f64.sqrt() / PI);
        let location = sample.fixed(0).unwrap_or((mean - EULER_GAMMA * scale).min(sample.range().0 + FARTHEST_START * scale));
        vec![vec![location, scale.max((location - sample.range().0) / FARTHEST_START)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        -standard(parameters, row[0]) + self.ln_cdf(parameters, row[0]) - parameters[1].ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        -(-standard(parameters, x)).exp()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_cloglog(-standard(parameters, x))
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] - parameters[1] * (-p.ln()).ln())
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0] + EULER_GAMMA * parameters[1], (PI * parameters[1]).square() / 6.0)
    }
}
