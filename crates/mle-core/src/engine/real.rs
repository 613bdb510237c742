//! The numbers that a log-density is written over.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::op::{Entry, Op, Special};
use crate::family::erased::{Curve, Erased};

/// A number that is either computed (`f64`) or recorded ([`Expr`](super::Expr)).
///
/// A function that is generic over it is thus both the plain scalar function and the source of
/// exact derivatives. In generic code a literal goes on the right of an operator, or through
/// `R::from`. There is no `if`: use [`select`](Self::select).
pub trait Real:
    Copy
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    #[doc(hidden)]
    fn apply<const N: usize>(op: Op, operands: [Self; N]) -> Self;

    #[doc(hidden)]
    fn curve_of(family: &dyn Erased, curve: Curve, parameters: &[Self], row: &[Self]) -> Self;

    /// This to the power `exponent`.
    fn pow(self, exponent: impl Into<Self>) -> Self;

    /// The natural logarithm. That of a recorded sum of exponentials is rewritten so that it cannot
    /// underflow.
    fn ln(self) -> Self;

    /// 1 where this is below `other`, and otherwise 0.
    fn below(self, other: impl Into<Self>) -> Self {
        Self::apply(Op::Less, [self, other.into()])
    }

    /// 1 where this is above `other`, and otherwise 0.
    fn above(self, other: impl Into<Self>) -> Self {
        other.into().below(self)
    }

    /// 1 where this is at most `other`, and otherwise 0.
    fn at_most(self, other: impl Into<Self>) -> Self {
        Self::apply(Op::AtMost, [self, other.into()])
    }

    /// 1 where this is at least `other`, and otherwise 0.
    fn at_least(self, other: impl Into<Self>) -> Self {
        other.into().at_most(self)
    }

    /// `then` where this is not 0, and `otherwise` where it is. The branch that is not taken may be
    /// NaN: it reaches neither the value nor the derivatives.
    fn select(self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self::apply(Op::Select, [self, then.into(), otherwise.into()])
    }

    /// This times `other`, where 0 times anything is 0, as in x ln y. This must not be a parameter.
    fn times_or_zero(self, other: Self) -> Self {
        self.select(self * other, 0.0)
    }

    /// x².
    fn square(self) -> Self {
        self * self
    }

    /// 1 / x.
    fn recip(self) -> Self {
        Self::from(1.0) / self
    }

    /// |x|.
    fn abs(self) -> Self {
        Self::apply(Op::Abs, [self])
    }

    /// The largest whole number not above x.
    fn floor(self) -> Self {
        Self::apply(Op::Floor, [self])
    }

    /// √x.
    fn sqrt(self) -> Self {
        Self::apply(Op::Sqrt, [self])
    }

    /// eˣ.
    fn exp(self) -> Self {
        Self::apply(Op::Exp, [self])
    }

    /// eˣ − 1, accurate near 0.
    fn exp_m1(self) -> Self {
        Self::apply(Op::ExpM1, [self])
    }

    /// ln(1 + x), accurate near 0.
    fn ln_1p(self) -> Self {
        Self::apply(Op::Ln1p, [self])
    }

    /// ln(1 + x) − x, accurate near 0.
    fn ln_1p_minus(self) -> Self {
        Self::apply(Op::Ln1pMinus, [self])
    }

    /// ln(1 + x) / x, which is smooth through 0.
    fn ln_1p_ratio(self) -> Self {
        Self::apply(Op::Ln1pRatio, [self])
    }

    /// ln(1 − eˣ), for x ≤ 0.
    fn ln_1m_exp(self) -> Self {
        Self::apply(Op::Ln1mExp, [self])
    }

    /// ln(eˣ + eʸ), which neither overflows nor underflows.
    fn ln_add_exp(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::apply(Op::LnAddExp, [self, other, Self::apply(Op::Decay, [self - other])])
    }

    /// ln(1 + eˣ).
    fn softplus(self) -> Self {
        self.ln_add_exp(0.0)
    }

    /// 1 / (1 + e⁻ˣ).
    fn logistic(self) -> Self {
        (-(-self).softplus()).exp()
    }

    /// The sine.
    fn sin(self) -> Self {
        Self::apply(Op::Sin, [self])
    }

    /// The cosine.
    fn cos(self) -> Self {
        Self::apply(Op::Cos, [self])
    }

    /// The inverse tangent.
    fn atan(self) -> Self {
        Self::apply(Op::Atan, [self])
    }

    /// ln |Γ(x)|.
    fn ln_gamma(self) -> Self {
        special(Special::LnGamma, [self])
    }

    /// ln Γ(x) − (x − ½) ln x + x − ½ ln 2π.
    fn stirling_error(self) -> Self {
        special(Special::StirlingError, [self])
    }

    /// ln B(x, b).
    fn ln_beta(self, b: impl Into<Self>) -> Self {
        special(Special::LnBeta, [self, b.into()])
    }

    /// ln Φ(x).
    fn ln_normal_cdf(self) -> Self {
        special(Special::LnNormalCdf, [self])
    }

    /// ln P(shape, rate · x): the log-CDF of a gamma.
    fn ln_gamma_cdf(self, shape: Self, rate: Self) -> Self {
        special(Special::LnGammaP, [shape, rate.ln() + self.ln(), rate * self])
    }

    /// ln Q(shape, rate · x): the log-survival of a gamma.
    fn ln_gamma_survival(self, shape: Self, rate: Self) -> Self {
        special(Special::LnGammaQ, [shape, rate.ln() + self.ln(), rate * self])
    }

    /// The log-CDF of a beta(a, b) at the point whose log-odds this is.
    fn ln_beta_cdf(self, a: Self, b: Self) -> Self {
        special(Special::LnBetaCdf, [a, b, self])
    }
}

fn special<R: Real, const N: usize>(function: Special, operands: [R; N]) -> R {
    R::apply(Op::Special(function, Entry::Value), operands)
}

/// The log-density of a mixture: `share` of the one whose log-density is `first`, and the rest of
/// `second`.
pub fn ln_mix<R: Real>(share: R, first: R, second: R) -> R {
    (share.ln() + first).ln_add_exp((-share).ln_1p() + second)
}

impl Real for f64 {
    #[inline]
    fn apply<const N: usize>(op: Op, operands: [f64; N]) -> f64 {
        let operands = std::array::from_fn(|k| operands.get(k).copied().unwrap_or(0.0));
        op.compute(operands)
    }

    fn curve_of(family: &dyn Erased, curve: Curve, parameters: &[f64], row: &[f64]) -> f64 {
        family.compute(curve, parameters, row)
    }

    fn pow(self, exponent: impl Into<f64>) -> f64 {
        self.powf(exponent.into())
    }

    fn ln(self) -> f64 {
        f64::ln(self)
    }

    fn exp(self) -> f64 {
        f64::exp(self)
    }

    fn ln_1p(self) -> f64 {
        f64::ln_1p(self)
    }
}
