//! The beta family on 0 < x < 1, with shapes `alpha` a and `beta` b.
//!
//!   ln f(x) = (a − 1) ln x + (b − 1) ln(1 − x) − ln B(a, b)
//!
//! The log-likelihood is concave, and has a maximum unless all values are equal. A value of exactly
//! 0 or 1 would make it infinite, and is refused. At the maximum,
//!
//!   ∇ ln B(a, b) = (mean(ln x), mean(ln(1 − x))).

use nalgebra::{DMatrix, Matrix2, Vector2};

use crate::family::kit::*;
use crate::moments::parallel_sums;
use crate::special::ln_beta_jet;
use crate::Sample;

family! {
    /// A share strictly between 0 and 1, with mean `alpha` / (`alpha` + `beta`).
    Beta, "beta", alpha: Domain::POSITIVE, beta: Domain::POSITIVE
}

fn by_moments(mean: f64, variance: f64) -> [f64; 2] {
    let total = (mean * (1.0 - mean) / variance - 1.0).max(0.01);
    [(mean * total).max(0.01), ((1.0 - mean) * total).max(0.01)]
}

impl Family for Beta {
    described!(Support::continuous(Domain::UNIT));

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        vec![by_moments(mean, std_dev.square()).into()]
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

    /// Newton's method on the equations above, for shapes at which their terms do not cancel.
    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let [n, sum, squares, low, high] = parallel_sums(sample.values(), sample.weights(), #[inline(always)] |lanes, x| [1.0, x, x * x, lanes.ln(x), lanes.ln_1p(-x)]);
        let (logs, mut shapes) = (Vector2::new(low, high) / n, Vector2::from(by_moments(sum / n, squares / n - (sum / n).square())));
        for _ in 0..30 {
            let jet = (shapes.max() < LARGE_SHAPE).then(|| ln_beta_jet(shapes.x, shapes.y))?;
            let inverse = Matrix2::from(jet.hessian).try_inverse()?;
            let step = (inverse * (logs - Vector2::from(jet.gradient))).component_div(&shapes);
            if step.iter().all(|step| step.abs() < 1e-12) {
                let log_likelihood = Some(n * (shapes.add_scalar(-1.0).dot(&logs) - jet.value));
                let covariance = DMatrix::from_column_slice(2, 2, (inverse / n).as_slice());
                return Some(Ok(Solution { values: vec![shapes.x, shapes.y], log_likelihood, covariance }));
            }
            shapes += shapes.component_mul(&step) / (-2.0 * step.min()).max(1.0);
        }
        None
    }
}
