//! The standard normal distribution's CDF Φ, its logarithm and its inverse.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::LN_SQRT_TAU;
use super::jet::{Jet, Number};
use super::tail::continued_fraction;

/// Below this, φ / Φ is so near −x that their difference needs a formula of its own.
const FAR_LEFT: f64 = -4.0;

/// φ(x).
pub(super) fn normal_density(x: f64) -> f64 {
    const PEAK: f64 = 0.398_942_280_401_432_7;
    PEAK * (-0.5 * x * x).exp()
}

/// Φ(x).
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// The x at which Φ(x) = p.
pub fn normal_quantile(p: f64) -> f64 {
    if (0.0..=1.0).contains(&p) { 0.0 - SQRT_2 * pxfm::f_erfcinv(2.0 * p) } else { f64::NAN }
}

/// ln Φ(x).
pub fn ln_normal_cdf(x: f64) -> f64 {
    ln_cdf(x)
}

/// [`ln_normal_cdf`] with its derivatives, h = φ / Φ and −h (h + x).
pub fn ln_normal_cdf_jet(x: f64) -> Jet<1> {
    ln_cdf(Jet::variable(x, 0))
}

fn ln_cdf<R: Number>(variable: R) -> R {
    let x = variable.value();
    if x == f64::NEG_INFINITY {
        return variable.chain(x, || (f64::INFINITY, -1.0));
    }
    if x < FAR_LEFT {
        // Laplace's continued fraction for h + x.
        let excess = 1.0 / continued_fraction(-x, |n| (n + 1.0, -x));
        let hazard = excess - x;
        let value = -0.5 * x * x - LN_SQRT_TAU - hazard.ln();
        return variable.chain(value, || (hazard, -hazard * excess));
    }
    let tail = normal_cdf(-x.abs());
    let (cdf, value) = if x > 0.0 { (1.0 - tail, (-tail).ln_1p()) } else { (tail, tail.ln()) };
    variable.chain(value, || {
        let hazard = normal_density(x) / cdf;
        (hazard, if hazard == 0.0 { 0.0 } else { -hazard * (hazard + x) })
    })
}
