//! The operations of a graph, and what each computes.

use std::f64::consts::LN_2;

use crate::special::{self, Jet};
use crate::vector::Lanes;

/// What a node is. An operation takes up to three operands, `a`, `b` and `c`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number.
    Constant(u64),
    Parameter(u32),
    Column(u32),
    /// A sum over all rows.
    Sum(u32),
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    /// 1 if a < b, and otherwise 0.
    Less,
    /// 1 if a ≤ b, and otherwise 0.
    AtMost,
    /// b unless a is 0, and then c.
    Select,
    Abs,
    Floor,
    Sqrt,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Sin,
    Cos,
    Atan,
    /// ln(1 + a) − a.
    Ln1pMinus,
    /// ln(1 + a) / a.
    Ln1pRatio,
    /// Its first derivative, given itself as b.
    Ln1pRatioSlope,
    /// Its second derivative, given the first as b.
    Ln1pRatioBend,
    /// ln(1 − eᵃ).
    Ln1mExp,
    /// 1 / (eᵃ − 1).
    InverseExpM1,
    /// exp(−|a|), which the next two share. No derivative flows through it.
    Decay,
    /// ln(eᵃ + eᵇ), given the decay of a − b as c.
    LnAddExp,
    /// 1 / (1 + e⁻ᵃ), given the decay of a as b.
    Logistic,
    /// The larger of a and b, as a shift that cancels: no derivative flows through it.
    Shift,
    /// One entry of a special function's jet.
    Special(Special, Entry),
}

/// A function that iterates, and so cannot be recorded. It returns its own partials.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    LnGamma,
    StirlingError,
    LnBeta,
    LnNormalCdf,
    /// Of (shape, ln x, x). The last only carries digits.
    LnGammaP,
    LnGammaQ,
    /// Of (a, b, ln odds).
    LnBetaCdf,
}

/// The value, or a derivative with respect to the operands at these positions.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Value,
    First(u8),
    Second(u8, u8),
}

impl Op {
    /// An operation's result. A leaf has none, and gives NaN.
    #[inline(always)]
    pub(crate) fn apply(self, lanes: Lanes, a: f64, b: f64, c: f64) -> f64 {
        let either = |condition: bool, yes: f64, no: f64| if condition { yes } else { no };
        match self {
            Self::Constant(bits) => f64::from_bits(bits),
            Self::Parameter(_) | Self::Column(_) | Self::Sum(_) => f64::NAN,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Pow => {
                let size = lanes.exp(b * lanes.ln(a.abs()));
                let sign = either(
                    b.floor() == b,
                    either((0.5 * b).floor() == 0.5 * b, 1.0, -1.0),
                    f64::NAN,
                );
                either(b == 0.0, 1.0, either(a < 0.0, sign * size, size))
            }
            Self::Less => either(a < b, 1.0, 0.0),
            Self::AtMost => either(a <= b, 1.0, 0.0),
            Self::Select => either(a == 0.0, c, b),
            Self::Abs => a.abs(),
            Self::Floor => a.floor(),
            Self::Sqrt => a.sqrt(),
            Self::Exp => lanes.exp(a),
            Self::ExpM1 => lanes.exp_m1(a),
            Self::Ln => lanes.ln(a),
            Self::Ln1p => lanes.ln_1p(a),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Atan => a.atan(),
            Self::Ln1pMinus => either(a.abs() < 0.29, lanes.ln_remainder(a), lanes.ln_1p(a) - a),
            Self::Ln1pRatio => either(a == 0.0, 1.0, lanes.ln_1p(a) / a),
            Self::Ln1pRatioSlope => {
                let series = lanes.polynomial(a, &const { ln_1p_ratio_series(1) });
                either(a.abs() < 0.03, series, (1.0 - b * (1.0 + a)) / (a * (1.0 + a)))
            }
            Self::Ln1pRatioBend => {
                let (series, square) =
                    (lanes.polynomial(a, &const { ln_1p_ratio_series(2) }), (1.0 + a) * (1.0 + a));
                either(a.abs() < 0.03, series, (-1.0 - 2.0 * b * square) / (a * square))
            }
            Self::Ln1mExp => {
                either(a > -LN_2, lanes.ln(-lanes.exp_m1(a)), lanes.ln_1p(-lanes.exp(a)))
            }
            Self::InverseExpM1 => 1.0 / lanes.exp_m1(a),
            Self::Decay => lanes.exp(-a.abs()),
            Self::LnAddExp => either(a == b, a + LN_2, either(a > b, a, b) + lanes.ln_1p(c)),
            // Two impossible terms have a difference of NaN, and neither has any weight.
            Self::Logistic => either(a.is_nan(), 0.0, either(a > 0.0, 1.0, b) / (1.0 + b)),
            Self::Shift => either(a > b, a, b),
            Self::Special(function, Entry::Value) => function.value(a, b, c),
            Self::Special(function, entry) => entry.of(&function.jet(a, b, c)),
        }
    }

    /// How many operands it reads.
    #[inline(always)]
    pub(crate) fn operands(self) -> usize {
        match self {
            Self::Select | Self::LnAddExp | Self::Special(..) => 3,
            Self::Add
            | Self::Sub
            | Self::Mul
            | Self::Div
            | Self::Pow
            | Self::Less
            | Self::AtMost => 2,
            Self::Ln1pRatioSlope | Self::Ln1pRatioBend | Self::Logistic | Self::Shift => 2,
            _ => 1,
        }
    }

    /// About how many tenths of a nanosecond it takes for each row.
    pub(crate) fn cost(self) -> usize {
        match self {
            Self::Special(Special::LnGammaP | Special::LnGammaQ | Special::LnBetaCdf, _) => 2000,
            Self::Special(..) | Self::Sin | Self::Cos | Self::Atan => 200,
            Self::Add
            | Self::Sub
            | Self::Mul
            | Self::Less
            | Self::AtMost
            | Self::Select
            | Self::Abs => 1,
            _ => 4,
        }
    }
}

/// The Taylor coefficients of a derivative of ln(1 + u) / u = Σ (−u)ᵏ / (k + 1), enough for |u| < 0.03.
const fn ln_1p_ratio_series(derivative: usize) -> [f64; 12] {
    let (mut series, mut power) = ([0.0; 12], 0);
    while power < series.len() {
        let k = power + derivative;
        let falling = if derivative == 1 { k } else { k * (k - 1) };
        series[power] =
            falling as f64 / (k + 1) as f64 * if k.is_multiple_of(2) { 1.0 } else { -1.0 };
        power += 1;
    }
    series
}

impl Special {
    /// How many of the operands it has partials for.
    pub(crate) fn variables(self) -> u8 {
        match self {
            Self::LnGamma | Self::StirlingError | Self::LnNormalCdf => 1,
            Self::LnBeta | Self::LnGammaP | Self::LnGammaQ => 2,
            Self::LnBetaCdf => 3,
        }
    }

    pub(crate) fn value(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::LnGamma => special::ln_gamma(a),
            Self::StirlingError => special::stirling_error(a),
            Self::LnBeta => special::ln_beta(a, b),
            Self::LnNormalCdf => special::ln_normal_cdf(a),
            Self::LnGammaP => special::ln_gamma_p(a, c),
            Self::LnGammaQ => special::ln_gamma_q(a, c),
            Self::LnBetaCdf => special::ln_beta_cdf(a, b, c.exp()),
        }
    }

    pub(crate) fn jet(self, a: f64, b: f64, c: f64) -> Jet<3> {
        match self {
            Self::LnGamma => widened(Jet {
                value: special::ln_gamma(a),
                gradient: [special::digamma(a)],
                hessian: [[special::trigamma(a)]],
            }),
            Self::StirlingError => widened(special::stirling_error_jet(a)),
            Self::LnBeta => widened(special::ln_beta_jet(a, b)),
            Self::LnNormalCdf => widened(special::ln_normal_cdf_jet(a)),
            Self::LnGammaP => widened(special::ln_gamma_p_jet(a, c)),
            Self::LnGammaQ => widened(special::ln_gamma_q_jet(a, c)),
            Self::LnBetaCdf => special::ln_beta_cdf_jet(a, b, c.exp()),
        }
    }
}

fn widened<const N: usize>(jet: Jet<N>) -> Jet<3> {
    let padded = |row: &[f64]| std::array::from_fn(|k| row.get(k).copied().unwrap_or(0.0));
    let hessian = std::array::from_fn(|k| jet.hessian.get(k).map_or([0.0; 3], |row| padded(row)));
    Jet { value: jet.value, gradient: padded(&jet.gradient), hessian }
}

impl Entry {
    pub(crate) fn of(self, jet: &Jet<3>) -> f64 {
        match self {
            Self::Value => jet.value,
            Self::First(i) => jet.gradient[usize::from(i)],
            Self::Second(i, j) => jet.hessian[usize::from(i)][usize::from(j)],
        }
    }
}
