//! The Weibull family on x > 0, with `shape` k and `scale` λ.
//!
//!   ln f(x) = ln k − ln x + t − eᵗ,  where t = k (ln x − ln λ).
//!
//! Working from t keeps xᵏ from overflowing. At the maximum mean(eᵗ) = 1, which leaves one equation in
//! k. With y = ln x − mean(ln x), and E a mean weighted by exp(ky), it is
//!
//!   k E(y) = 1.
//!
//! The left side rises from 0 to ∞, so there is exactly one root, unless all values are equal.

use std::f64::consts::{EULER_GAMMA, PI};

use nalgebra::DMatrix;

use crate::Sample;
use crate::family::kit::*;
use crate::moments::{logarithms, parallel_sums};
use crate::special::ln_gamma;

family! {
    /// A lifetime whose hazard is a power of age: rising if `shape` is above 1.
    Weibull, "weibull", shape: Domain::POSITIVE, scale: Domain::POSITIVE
}

/// The shape at which ln x has this standard deviation.
fn by_log_spread(std_dev: f64) -> f64 {
    PI / 6.0_f64.sqrt() / std_dev
}

impl Family for Weibull {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.log_moments();
        let shape = sample.fixed(0).unwrap_or(by_log_spread(std_dev));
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

    /// Newton's method in ln k on the equation above. The general climb takes over if exp(ky) overflows.
    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let logs = logarithms(sample.values());
        let moments = Moments::of(&logs, sample.weights());
        let (n, centre, mut shape) = (moments.count, moments.mean, by_log_spread(moments.variance().sqrt()));
        for _ in 0..30 {
            let [total, first, second] = parallel_sums(&logs, sample.weights(), #[inline(always)] |lanes, log| {
                let (y, power) = (shape * (log - centre), lanes.exp(shape * (log - centre)));
                [power, power * y, power * y * y]
            });
            // The mean and the variance of ky under E. The information in ln k is n (1 + variance).
            let (mean, variance) = (first / total, second / total - (first / total).square());
            let step = Some(-mean.ln() * mean / (mean + variance)).filter(|step| step.is_finite())?;
            if step.abs() < 1e-12 {
                let offset = (total / n).ln();
                let (scale, relative) = ((centre + offset / shape).exp(), 1.0 / (n * (1.0 + variance)));
                let (drift, unit) = (1.0 - offset, scale / shape);
                let cross = shape * unit * drift * relative;
                let covariance = [shape * shape * relative, cross, cross, unit * unit * (1.0 / n + drift * drift * relative)];
                let log_likelihood = Some(n * (shape.ln() - centre - offset - 1.0));
                return Some(Ok(Solution { values: vec![shape, scale], log_likelihood, covariance: DMatrix::from_column_slice(2, 2, &covariance) }));
            }
            shape *= step.clamp(-1.0, 1.0).exp();
        }
        None
    }
}
