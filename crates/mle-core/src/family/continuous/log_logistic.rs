//! The log-logistic family on x > 0, with `shape` k and `scale` λ, which is its median.
//!
//!   F(x) = 1 / (1 + e⁻ᵗ),  where t = k (ln x − ln λ).
//!
//! The likelihood has one maximum, unless all values are equal.

use std::f64::consts::PI;

use super::logistic::ln_standard;
use crate::family::kit::*;

family! {
    /// A positive value whose logarithm is logistic, so that its tail is a power.
    LogLogistic, "log-logistic", shape: Domain::POSITIVE, scale: Domain::POSITIVE
}

impl Family for LogLogistic {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.log_moments();
        vec![vec![PI / 3.0_f64.sqrt() / std_dev, mean.exp()]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        ln_standard(log_standard(parameters, row[0])) + parameters[0].ln() - row[0].ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        -(-log_standard(parameters, x)).softplus()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        -log_standard(parameters, x).softplus()
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[1] * (log_odds(p) / parameters[0]).exp())
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [shape, scale] = named(parameters);
        let moment = |order: f64| if shape > order { (order * PI / shape) / (order * PI / shape).sin() } else { f64::INFINITY };
        let variance = if shape > 2.0 { scale * scale * (moment(2.0) - moment(1.0).square()) } else { f64::INFINITY };
        (scale * moment(1.0), variance)
    }
}
