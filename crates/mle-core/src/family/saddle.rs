//! Log-densities near their saddle point, where the textbook terms are large and cancel.
//!
//! Reference: Loader (2000), Fast and accurate computation of binomial probabilities.

use crate::Real;

/// ln 2π.
pub(crate) const LN_TAU: f64 = 1.837_877_066_409_345_6;

/// Below this shape the textbook form loses under 1e-12 of each row's log-density, and has
/// sufficient statistics.
pub(crate) const LARGE_SHAPE: f64 = 100.0;

/// ln(ratio) − excess, where excess = ratio − 1. The caller computes each without cancellation.
pub(crate) fn ln_gap<R: Real>(ratio: R, excess: R) -> R {
    excess.above(-0.5).select(excess.ln_1p_minus(), ratio.ln() - excess)
}

/// ln(meanˣ e^(−mean) / x!).
pub(crate) fn ln_poisson<R: Real>(x: R, mean: R) -> R {
    let at_the_mode = x.select(-x.stirling_error() - (x.ln() + LN_TAU) / 2.0, 0.0);
    x.select(x * ln_gap(mean / x, (mean - x) / x), -mean) + at_the_mode
}
