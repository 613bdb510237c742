//! The beta family on 0 < x < 1, with shapes `alpha` a and `beta` b.
//!
//!   ln f(x) = (a − 1) ln x + (b − 1) ln(1 − x) − ln B(a, b)
//!
//! The log-likelihood is concave, and has a maximum unless all values are equal. A value of exactly
//! 0 or 1 would make it infinite, and is refused.

use crate::family::kit::*;

family! {
    /// A share strictly between 0 and 1, with mean `alpha` / (`alpha` + `beta`).
    Beta, "beta", alpha: Domain::POSITIVE, beta: Domain::POSITIVE
}

impl Family for Beta {
    described!(Support::continuous(Domain::UNIT));

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        let total = (mean * (1.0 - mean) / std_dev.square() - 1.0).max(0.01);
        vec![vec![(mean * total).max(0.01), ((1.0 - mean) * total).max(0.01)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([a, b], x) = (named(parameters), row[0]);
        let (rest, total, logs) = (-x + 1.0, a + b, [x.ln(), (-x).ln_1p()]);
        let plain = (a - 1.0) * logs[0] + (b - 1.0) * logs[1] - a.ln_beta(b);
        let excess = x * b - rest * a;
        let gaps = a * ln_gap(x * (total / a), excess / a) + b * ln_gap(rest * (total / b), -excess / b);
        let constant = ((a / total * b).ln() - LN_TAU) / 2.0 + total.stirling_error() - a.stirling_error() - b.stirling_error();
        (a.above(LARGE_SHAPE) * b.above(LARGE_SHAPE)).select(gaps - logs[0] - logs[1] + constant, plain)
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        log_odds(x).ln_beta_cdf(parameters[0], parameters[1])
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        (-log_odds(x)).ln_beta_cdf(parameters[1], parameters[0])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [a, b] = named(parameters);
        (a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1.0))
    }
}
