//! ln Γ and its derivatives, and the differences of ln Γ that would cancel if taken plainly.

use std::f64::consts::EULER_GAMMA;

use super::LN_SQRT_TAU;
use super::jet::{Jet, Number};

/// From here on, Stirling's series gives every digit.
pub(super) const STIRLING_FROM: f64 = 8.0;

/// B₂ₖ / (2k (2k − 1)), the coefficients of 1/x, 1/x³, … in Stirling's series.
const STIRLING_SERIES: [f64; 12] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
    43_867.0 / 244_188.0,
    -174_611.0 / 125_400.0,
    77_683.0 / 5796.0,
    -236_364_091.0 / 1_506_960.0,
];

/// ln |Γ(x)|.
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// ψ(x), the derivative of ln Γ.
pub fn digamma(x: f64) -> f64 {
    if x >= STIRLING_FROM {
        x.ln() + (stirling_series::<1>(x) - 0.5 / x)
    } else {
        pxfm::f_digamma(x)
    }
}

/// ψ′(x), the second derivative of ln Γ.
pub fn trigamma(mut x: f64) -> f64 {
    if !(x > 0.0) {
        return pxfm::f_trigamma(x);
    }
    // ψ′(x) = ψ′(x + 1) + 1 / x². Nothing cancels, so pxfm's slow doubled precision is not needed.
    let mut sum = 0.0;
    while x < STIRLING_FROM {
        sum += 1.0 / (x * x);
        x += 1.0;
    }
    sum + (stirling_series::<2>(x) + (1.0 + 0.5 / x) / x)
}

/// A derivative of Stirling's series, taken term by term.
#[inline(always)]
fn stirling_series<const ORDER: usize>(x: f64) -> f64 {
    let coefficients = const {
        let (mut series, mut step) = (STIRLING_SERIES, 0);
        while step < ORDER * series.len() {
            let (order, k) = (step / series.len(), step % series.len());
            series[k] *= -((2 * k + 1 + order) as f64);
            step += 1;
        }
        series
    };
    let inverse = 1.0 / x;
    (0..ORDER + 1).fold((inverse * inverse).polynomial(&coefficients), |sum, _| sum * inverse)
}

pub(super) fn ln_gamma_of<R: Number>(x: R) -> R {
    x.chain(ln_gamma(x.value()), || (digamma(x.value()), trigamma(x.value())))
}

/// ln Γ(1 + x) for 0 ≤ x ≤ 2, accurate near 0.
pub(super) fn ln_gamma_1p<R: Number>(x: R) -> R {
    let sum = x + 1.0;
    // What rounding took from 1 + x matters only near 0, where the slope is −γ.
    ln_gamma_of(sum) - EULER_GAMMA * (x.value() - (sum.value() - 1.0))
}

/// What Stirling's formula misses: ln Γ(x) − (x − ½) ln x + x − ½ ln 2π, for x > 0.
///
/// It nears 1 / 12x as x grows, and keeps its relative accuracy there.
pub fn stirling_error(x: f64) -> f64 {
    stirling_error_of(x)
}

/// [`stirling_error`] with its derivatives. ln x − ψ(x) is 1 / 2x less the first.
pub fn stirling_error_jet(x: f64) -> Jet<1> {
    stirling_error_of(Jet::variable(x, 0))
}

pub(super) fn stirling_error_of<R: Number>(x: R) -> R {
    let at = x.value();
    if at >= STIRLING_FROM {
        x.chain(stirling_series::<0>(at), || (stirling_series::<1>(at), stirling_series::<2>(at)))
    } else if at == 0.0 {
        x.chain(f64::INFINITY, || (f64::NEG_INFINITY, f64::INFINITY))
    } else {
        let line = x.line();
        x.lift(ln_gamma_of(line) - (line - 0.5) * line.ln() + line - LN_SQRT_TAU)
    }
}

/// ln Γ(base + step) − ln Γ(base), as a function of `base`. It keeps its relative accuracy however
/// small the step is beside the base.
fn ln_gamma_rise<R: Number>(mut base: R, step: f64) -> R {
    if base.value() < STIRLING_FROM && !(step < 0.25 * base.value()) {
        return ln_gamma_of(base + step) - ln_gamma_of(base);
    }
    // Γ(x + 1) = x Γ(x) carries the base up to the series. This is Π(1 + step / x) − 1 on the way.
    let mut excess = R::constant(0.0);
    while base.value() < STIRLING_FROM {
        excess = excess + (excess + 1.0) * (base.recip() * step);
        base = base + 1.0;
    }
    // With the series as u P(u²), its change from u to v is (v − u)(P(v²) + u (u + v) P[u², v²]),
    // where Horner's rule gives the divided difference P[u², v²] without a subtraction.
    let top = base + step;
    let (u, v) = (base.recip(), top.recip());
    let (u_squared, v_squared) = (u * u, v * v);
    let (mut at_top, mut divided) = (R::constant(0.0), R::constant(0.0));
    for &coefficient in STIRLING_SERIES.iter().rev() {
        divided = divided * u_squared + at_top;
        at_top = at_top * v_squared + coefficient;
    }
    let ratio = u * step;
    let series_fall = ratio * v * (at_top + u * (u + v) * divided);
    (base - 0.5) * ratio.ln_1p() + (top.ln() - 1.0) * step - series_fall - excess.ln_1p()
}

/// ln Γ(base + step) − ln Γ(base), as a function of both.
pub(super) fn ln_rising_factorial<R: Number>(base: R, step: R) -> R {
    let top = base.value() + step.value();
    let through_step = R::compose([base, step], 0.0, || {
        let curvature = trigamma(top);
        ([0.0, digamma(top)], [[0.0, curvature], [curvature, curvature]])
    });
    base.lift(ln_gamma_rise(base.line(), step.value())) + through_step
}

/// ln B(a, b) = ln Γ(a) + ln Γ(b) − ln Γ(a + b), for a, b ≥ 0.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    if !(a >= 0.0 && b >= 0.0) {
        f64::NAN
    } else if small == 0.0 {
        f64::INFINITY
    } else if large == f64::INFINITY {
        f64::NEG_INFINITY
    } else if small < STIRLING_FROM {
        ln_gamma(small) - ln_gamma_rise(large, small)
    } else {
        let ratio = small / large;
        let errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
        let shares = small * ratio.ln() - (a + b - 0.5) * ratio.ln_1p();
        shares - 0.5 * small.ln() + LN_SQRT_TAU + errors
    }
}

/// [`ln_beta`] with its partials in (a, b), which stay accurate when one dwarfs the other.
pub fn ln_beta_jet(a: f64, b: f64) -> Jet<2> {
    let value = ln_beta(a, b);
    if !value.is_finite() {
        return Jet::constant(value) * if value.is_nan() { f64::NAN } else { 1.0 };
    }
    let (slope, curvature) = (digamma(a + b), trigamma(a + b));
    let [(in_a, twice_in_a), (in_b, twice_in_b)] = [(a, b), (b, a)].map(|(own, other)| {
        // The plain differences are quicker, and lose at most two digits up to this ratio.
        if own < 16.0 * other {
            return (digamma(own) - slope, trigamma(own) - curvature);
        }
        let fall = -ln_gamma_rise(Jet::<1>::variable(own, 0), other);
        (fall.gradient[0], fall.hessian[0][0])
    });
    let hessian = [[twice_in_a, -curvature], [-curvature, twice_in_b]];
    Jet { value, gradient: [in_a, in_b], hessian }
}
