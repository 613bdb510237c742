//! The gamma family on x > 0, with `shape` k and `rate` β.
//!
//!   ln f(x) = k ln β − ln Γ(k) + (k − 1) ln x − βx
//!
//! At the maximum β = k / mean(x), which leaves one equation in k:
//!
//!   ln k − ψ(k) = s,  where s = ln mean(x) − mean(ln x).
//!
//! The left side falls from ∞ to 0, so each s > 0 has exactly one root. When all values are equal,
//! s = 0 and there is no maximum. Both sides are computed without cancellation: s as a mean
//! divergence, and the left side as 1/(2k) less the slope of Stirling's error.

use nalgebra::DMatrix;

use crate::family::kit::*;
use crate::special::stirling_error_jet;
use crate::vector::{Lanes, sums};

family! {
    /// A positive, right-skewed value, with mean `shape` / `rate`.
    Gamma, "gamma", shape: Domain::POSITIVE, rate: Domain::POSITIVE
}

/// The root of the equation above, to within 1.5%.
fn rough_shape(s: f64) -> f64 {
    (3.0 - s + ((s - 3.0).square() + 24.0 * s).sqrt()) / (12.0 * s)
}

impl Family for Gamma {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((mean, std_dev), (log_mean, _)) = (sample.moments(), sample.log_moments());
        let s = mean.ln() - log_mean;
        let shape = if s > 1e-3 { rough_shape(s) } else { (mean / std_dev).square() };
        vec![vec![shape, shape / mean]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([shape, rate], x) = (named(parameters), row[0]);
        let plain = shape * rate.ln() - shape.ln_gamma() + (shape - 1.0) * x.ln() - rate * x;
        let ratio = x / (shape / rate);
        let saddle = shape * ln_gap(ratio, ratio - 1.0) - x.ln() + ((shape.ln() - LN_TAU) / 2.0 - shape.stirling_error());
        shape.below(LARGE_SHAPE).select(plain, saddle)
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        x.ln_gamma_cdf(parameters[0], parameters[1])
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        x.ln_gamma_survival(parameters[0], parameters[1])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [shape, rate] = named(parameters);
        (shape / rate, shape / rate / rate)
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        // The estimates' correlation is about 1 − 1/(4k).
        let (mean, std_dev) = sample.moments();
        (parameters[0] > 1e11 && std_dev < 1e-5 * mean && sample.fixed(0).or(sample.fixed(1)).is_none()).then(|| {
            Error::not_identified("the values vary so little beside their size that rounding hides all but the ratio of `shape` to `rate`")
                .with_remedy("fit `normal`, which the gamma equals at such shapes, or measure the values from a nearer origin")
        })
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

/// The statistics with one logarithm for every four values. Each group loses a few ε, so this serves
/// only where the mean divergence s is large beside that, and no product underflows.
fn by_products(values: &[f64]) -> Option<Moments> {
    let (count, quarter) = (values.len() as f64, values.len() / 4);
    let mean = crate::moments::sum(values) / count;
    let (inverse, parts) = (1.0 / mean, [0, 1, 2, 3].map(|k| &values[k * quarter..][..quarter]));
    let [grouped] = crate::vectorize!(|lanes| sums(parts, #[inline(always)] |[a, b, c, d]| {
        let (a, b, c, d) = (a * inverse, b * inverse, c * inverse, d * inverse);
        let product = (a * b) * (c * d);
        [((a + b) + (c + d) - 4.0) - lanes.ln(if product > 1e-250 { product } else { f64::NAN })]
    }));
    let spread = grouped + values[4 * quarter..].iter().map(|&x| Gamma.divergence(x, mean)).sum::<f64>();
    (spread > 0.02 * count).then_some(Moments { count, mean, spread })
}

impl ClosedForm for Gamma {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        if let Some(moments) = weights.is_none().then(|| by_products(values)).flatten() {
            return moments.into();
        }
        Moments::by_divergence(values, weights, #[inline(always)] |lanes, x, mean| -lanes.ln_ratio_gap(x, mean)).into()
    }

    fn divergence(&self, x: f64, mean: f64) -> f64 {
        -Lanes::SCALAR.ln_ratio_gap(x, mean)
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let Moments { count: n, mean, spread } = statistics.spread_out()?;
        let (s, mut shape) = (spread / n, rough_shape(spread / n));
        // Newton's method in 1/k, in which the equation is nearly linear.
        for _ in 0..20 {
            let error = stirling_error_jet(shape);
            // k²(ψ′(k) − 1/k): the information in ln k for each row, with the mean held still.
            let information = 0.5 + shape * shape * error.hessian[0][0];
            let step = shape * (s - 0.5 / shape + error.gradient[0]) / information;
            if step.abs() < 1e-13 {
                let (rate, relative) = (shape / mean, 1.0 / (n * information));
                let cross = shape * rate * relative;
                let covariance = [shape * shape * relative, cross, cross, rate * rate * (relative + 1.0 / (n * shape))];
                let log_likelihood = n * ((1.0 - shape) * s - mean.ln() + 0.5 * (shape.ln() - LN_TAU) - error.value);
                let covariance = DMatrix::from_column_slice(2, 2, &covariance);
                return Ok(Solution { values: vec![shape, rate], log_likelihood: Some(log_likelihood), covariance });
            }
            shape /= 1.0 + step;
        }
        Err(Error::not_converged("the equation for `shape` has no root that can be represented").with_remedy("change the data's units"))
    }
}
