//! What the incomplete gamma and beta functions share.
//!
//! Each finds the logarithm of whichever tail it can get to full relative accuracy, and the other
//! tail follows from that. Each has three methods: a power series for a small shape near 0, a
//! [uniform expansion](super::uniform) near the mean at large shapes, and elsewhere a continued
//! fraction for the tail beyond the mean. So none of them needs more than about 70 terms.

use std::f64::consts::LN_2;

use super::jet::Number;
use crate::vector::atanh_series;

/// The power series is used where the shape and the argument are both at most this.
pub(super) const SERIES_UP_TO: f64 = 2.0;

/// Only a derivative that is exactly 0 by chance keeps a sum going this long.
const MOST_TERMS: u32 = 200;

/// The logarithm of the probability on one side of a point.
#[derive(Clone, Copy)]
pub(super) enum Tail<R> {
    Lower(R),
    Upper(R),
}

impl<R: Number> Tail<R> {
    /// The same tail, of the mirror image of the distribution.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Lower(ln) => Self::Upper(ln),
            Self::Upper(ln) => Self::Lower(ln),
        }
    }

    /// The logarithm of the lower tail.
    pub(super) fn lower(self) -> R {
        match self {
            Self::Lower(ln) => ln,
            Self::Upper(ln) if ln.value() == f64::NEG_INFINITY => R::constant(0.0),
            Self::Upper(ln) if ln.value() < -LN_2 => (-ln.exp()).ln_1p(),
            Self::Upper(ln) => (-ln.exp()).with_value(-ln.value().exp_m1()).ln(),
        }
    }

    /// The answer where there is nothing to sum: all the mass lies `below` the point or `above`
    /// it, or the arguments are not `valid`.
    pub(super) fn limit(valid: bool, below: bool, above: bool) -> Option<Self> {
        let nothing = R::constant(f64::NEG_INFINITY);
        if !valid {
            Some(Self::Lower(nothing * f64::NAN))
        } else if above {
            Some(Self::Lower(nothing))
        } else {
            below.then_some(Self::Upper(nothing))
        }
    }
}

/// ln(1 + a Σ cₙ / (a + n)) over n ≥ 1, where cₙ = cₙ₋₁ · factor(n) / n and c₀ = 1.
#[inline(always)]
pub(super) fn ln_power_series<R: Number>(a: R, factor: impl Fn(f64) -> R) -> R {
    let (mut coefficient, mut sum) = (R::constant(1.0), R::constant(0.0));
    for n in (1..MOST_TERMS).map(f64::from) {
        coefficient = coefficient * (factor(n) * (1.0 / n));
        let term = coefficient * (a + n).recip();
        sum = sum + term;
        if term.is_negligible_beside(sum) {
            break;
        }
    }
    (a * sum).ln_1p()
}

/// first + α₁ / (β₁ + α₂ / (β₂ + …)), where `terms(n)` is (αₙ, βₙ).
///
/// Steed's method sums the steps between convergents. When an α is 0 the value stops changing, but
/// the derivatives go on until they have converged too.
#[inline(always)]
pub(super) fn continued_fraction<R: Number>(first: R, mut terms: impl FnMut(f64) -> (R, R)) -> R {
    let (numerator, denominator) = terms(1.0);
    let mut ratio = denominator.recip();
    let mut step = numerator * ratio;
    let mut sum = first + step;
    for n in (2..MOST_TERMS).map(f64::from) {
        let (numerator, denominator) = terms(n);
        let carried = numerator * ratio;
        ratio = (denominator + carried).recip();
        step = -(carried * ratio) * step;
        sum = sum + step;
        if step.is_negligible_beside(sum) {
            break;
        }
    }
    sum
}

/// [`gap_over_square`] holds for |e| up to this.
const SMALL_EXCESS: f64 = 0.5;

/// (e − ln(1 + e)) / e² for a small e, from ln(1 + e) = 2 atanh(e / (2 + e)).
pub(super) fn gap_over_square<R: Number>(excess: R) -> R {
    const ATANH_SERIES: [f64; 18] = atanh_series();
    let inverse = (excess.line() + 2.0).recip();
    let s = excess.line() * inverse;
    excess.lift(inverse - s * inverse * inverse * (s * s).polynomial(&ATANH_SERIES))
}

/// How far a `point` lies from a `shape`, given their exact difference `point − shape`:
/// the deviance `difference − shape · ln(point / shape)`, and that logarithm.
///
/// `ln_point` is called only if the point or the ratio has left the range of normal numbers.
pub(super) fn deviance(
    shape: f64,
    point: f64,
    difference: f64,
    ln_point: impl FnOnce() -> f64,
) -> (f64, f64) {
    let excess = difference / shape;
    if excess.abs() <= SMALL_EXCESS {
        let gap_over_excess = excess * gap_over_square(excess);
        return (difference * gap_over_excess, excess - excess * gap_over_excess);
    }
    let ratio = point / shape;
    let in_range = ratio.is_normal() && point.is_normal();
    let ln_ratio = if in_range { ratio.ln() } else { ln_point() - shape.ln() };
    (difference - shape * ln_ratio, ln_ratio)
}
