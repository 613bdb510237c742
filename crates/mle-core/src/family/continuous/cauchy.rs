//! The Cauchy family, with `location` μ and `scale` σ.
//!
//!   ln f(x) = −ln(1 + z²) − ln σ − ln π,  where z = (x − μ) / σ.
//!
//! With both free the likelihood has one maximum, unless half the values are equal.
//! With σ fixed it may have one near each value, so there is a start at each.

use std::f64::consts::PI;

use crate::family::kit::*;

family! {
    /// A bell whose tails are so heavy that it has no mean.
    Cauchy, "cauchy", location: Domain::REAL, scale: Domain::POSITIVE
}

/// ln P(Z ≤ z). Far out, a tail is the small angle atan(1/|z|) over π.
fn ln_below<R: Real>(z: R) -> R {
    let angle = z.recip().atan() / -PI;
    z.below(-1.0).select(angle.ln(), z.above(1.0).select(angle.ln_1p(), (z.atan() / PI + 0.5).ln()))
}

impl Family for Cauchy {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let others = if sample.fixed(1).is_some() { clusters(sample) } else { Vec::new() };
        [sample.robust_moments()].into_iter().chain(others).map(|(location, scale)| vec![location, scale]).collect()
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        -standard(parameters, row[0]).square().ln_1p() - (parameters[1] * PI).ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(standard(parameters, x))
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(-standard(parameters, x))
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        let z = match p {
            ..0.25 => -1.0 / (PI * p).tan(),
            0.75.. => 1.0 / (PI * (1.0 - p)).tan(),
            _ => (PI * (p - 0.5)).tan(),
        };
        Some(parameters[0] + parameters[1] * z)
    }
}
