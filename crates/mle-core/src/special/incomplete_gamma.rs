//! The regularised incomplete gamma functions, P(a, x) = ∫₀ˣ tᵃ⁻¹ e⁻ᵗ dt / Γ(a) and Q = 1 − P.
//!
//! [`tail`](super::tail) says which method serves where. The continued fractions are the limits of
//! the [incomplete beta function's](super::incomplete_beta) as one shape grows without bound.

use super::gamma::{STIRLING_FROM, ln_gamma_1p, ln_gamma_of, stirling_error_of};
use super::incomplete_beta::lower_fraction;
use super::jet::{Jet, Number};
use super::tail::{SERIES_UP_TO, Tail, continued_fraction, deviance, ln_power_series};
use super::{LN_SQRT_TAU, uniform};

/// ln P(a, x): the log-CDF at x ≥ 0 of a gamma distribution with shape a and rate 1.
pub fn ln_gamma_p(a: f64, x: f64) -> f64 {
    tail::<f64>(a, x).lower()
}

/// ln Q(a, x): the log-survival function at x ≥ 0 of a gamma distribution with shape a and rate 1.
pub fn ln_gamma_q(a: f64, x: f64) -> f64 {
    tail::<f64>(a, x).mirrored().lower()
}

/// [`ln_gamma_p`] with its partials in (a, ln x). They are 0 where x is 0 or ∞.
pub fn ln_gamma_p_jet(a: f64, x: f64) -> Jet<2> {
    tail::<Jet<2>>(a, x).lower()
}

/// [`ln_gamma_q`] with its partials in (a, ln x). They are 0 where x is 0 or ∞.
pub fn ln_gamma_q_jet(a: f64, x: f64) -> Jet<2> {
    tail::<Jet<2>>(a, x).mirrored().lower()
}

fn tail<R: Number>(shape: f64, point: f64) -> Tail<R> {
    let below = point == f64::INFINITY || shape == 0.0;
    let above = point == 0.0 || shape == f64::INFINITY && !below;
    if let Some(limit) = Tail::limit(shape >= 0.0 && point >= 0.0, below, above) {
        return limit;
    }
    // Only the derivatives of `log` are used, which spares a logarithm at large shapes.
    let (a, log) = (R::variable(shape, 0), R::variable(0.0, 1));
    let x = log.chain(point, || (point, point));
    let ln_power = || a * log.with_value(point.ln());
    if shape <= SERIES_UP_TO && point <= SERIES_UP_TO {
        return Tail::Lower(ln_power() - ln_gamma_1p(a) + ln_power_series(a, |_| -x));
    }
    let offset = (point - shape) / shape;
    if uniform::applies(shape, offset) {
        return uniform::gamma_tail(a, (x * a.recip()).with_value(offset));
    }

    // ln(xᵃ e⁻ˣ / Γ(a)), whose plain terms cancel at large shapes.
    let ln_kernel = if shape < STIRLING_FROM {
        ln_power() - x - ln_gamma_of(a)
    } else {
        let (value, ln_ratio) = deviance(shape, point, point - shape, || point.ln());
        let partials = || ([-ln_ratio, point - shape], [[1.0 / shape, -1.0], [-1.0, point]]);
        a.ln() * 0.5 - LN_SQRT_TAU - stirling_error_of(a) - R::compose([a, log], value, partials)
    };
    if point < shape {
        let fraction = lower_fraction(a, a - x, R::constant(1.0), |_| x);
        Tail::Lower(ln_kernel - fraction.ln())
    } else {
        let first = x - a + 1.0;
        let fraction = continued_fraction(first, |n| ((a - n) * n, first + 2.0 * n));
        Tail::Upper(ln_kernel - fraction.ln())
    }
}
