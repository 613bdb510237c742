//! The Weibull family on x > 0, with `shape` k and `scale` λ.
//!
//!   ln f(x) = ln k − ln x + t − eᵗ,  where t = k (ln x − ln λ).
//!
//! Working from t keeps xᵏ from overflowing. The likelihood has one maximum, unless all values are equal.

use std::f64::consts::{EULER_GAMMA, PI};

use crate::family::kit::*;
use crate::special::ln_gamma;

family! {
    /// A lifetime whose hazard is a power of age: rising if `shape` is above 1.
    Weibull, "weibull", shape: Domain::POSITIVE, scale: Domain::POSITIVE
}

impl Family for Weibull {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.log_moments();
        let shape = sample.fixed(0).unwrap_or(PI / 6.0_f64.sqrt() / std_dev);
        let centre = (mean + EULER_GAMMA / shape).max(sample.range().1.ln() - FARTHEST_START / shape);
        vec![vec![shape, centre.exp()]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let t = log_standard(parameters, row[0]);
        parameters[0].ln() - row[0].ln() + t - t.exp()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_cloglog(log_standard(parameters, x))
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        -log_standard(parameters, x).exp()
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[1] * (-(-p).ln_1p()).powf(1.0 / parameters[0]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [shape, scale] = named(parameters);
        let (first, second) = (ln_gamma(1.0 + 1.0 / shape), ln_gamma(1.0 + 2.0 / shape));
        let mean = scale * first.exp();
        (mean, mean * mean * (second - 2.0 * first).exp_m1())
    }
}
