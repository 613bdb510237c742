//! The operations of a graph, and what each computes.

use std::f64::consts::LN_2;

use crate::special::{self, Jet};
use crate::vector::Lanes;

/// Declares each operation with its formula, which serves for one number and for a block of them.
macro_rules! operations {
    (|$lanes:ident| $($(#[$doc:meta])* $name:ident($($operand:ident),+) => $formula:expr,)*) => {
        /// What a node is.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            /// The bits of a number.
            Constant(u64),
            Parameter(u32),
            Column(u32),
            /// A sum over all rows.
            Sum(u32),
            /// One entry of a special function's jet.
            Special(Special, Entry),
            $($(#[$doc])* $name,)*
        }

        impl Op {
            /// How many operands a formula reads.
            #[inline(always)]
            pub(crate) fn operands(self) -> usize {
                match self {
                    $(Self::$name => [$(stringify!($operand)),+].len(),)*
                    _ => 0,
                }
            }

            /// An operation's result. A leaf has none, and gives NaN.
            #[inline(always)]
            pub(crate) fn apply(self, $lanes: Lanes, operands: [f64; 3]) -> f64 {
                match (self, operands) {
                    $((Self::$name, [$($operand,)+ ..]) => $formula,)*
                    (Self::Constant(bits), _) => f64::from_bits(bits),
                    (Self::Special(function, Entry::Value), [a, b, c]) => function.value(a, b, c),
                    (Self::Special(function, entry), [a, b, c]) => entry.of(&function.jet(a, b, c)),
                    _ => f64::NAN,
                }
            }

            /// A formula for each row. Every arm is a loop of its own, which the compiler vectorises.
            #[inline(always)]
            pub(crate) fn apply_to_rows(self, $lanes: Lanes, out: &mut [f64], [a, b, c]: [&[f64]; 3]) {
                match self {
                    $(Self::$name => {
                        for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
                            let [$($operand,)+ ..] = [a, b, c];
                            *out = $formula;
                        }
                    })*
                    _ => {}
                }
            }
        }
    };
}

operations! { |lanes|
    Add(a, b) => a + b,
    Sub(a, b) => a - b,
    Mul(a, b) => a * b,
    Div(a, b) => a / b,
    Pow(a, b) => {
        let size = lanes.exp(b * lanes.ln(a.abs()));
        let parity = either((0.5 * b).floor() == 0.5 * b, 1.0, -1.0);
        either(b == 0.0, 1.0, either(a < 0.0, either(b.floor() == b, parity, f64::NAN) * size, size))
    },
    Less(a, b) => either(a < b, 1.0, 0.0),
    AtMost(a, b) => either(a <= b, 1.0, 0.0),
    Select(condition, then, otherwise) => either(condition == 0.0, otherwise, then),
    Abs(a) => a.abs(),
    Floor(a) => a.floor(),
    Sqrt(a) => a.sqrt(),
    Exp(a) => lanes.exp(a),
    ExpM1(a) => lanes.exp_m1(a),
    Ln(a) => lanes.ln(a),
    Ln1p(a) => lanes.ln_1p(a),
    Sin(a) => a.sin(),
    Cos(a) => a.cos(),
    Atan(a) => a.atan(),
    /// ln(1 + a) − a.
    Ln1pMinus(a) => either(a.abs() < 0.29, lanes.ln_remainder(a), lanes.ln_1p(a) - a),
    /// ln(1 + a) / a.
    Ln1pRatio(a) => either(a == 0.0, 1.0, lanes.ln_1p(a) / a),
    /// Its first derivative.
    Ln1pRatioSlope(a, ratio) => {
        let series = lanes.polynomial(a, &const { ln_1p_ratio_series(1) });
        either(a.abs() < 0.03, series, (1.0 - ratio * (1.0 + a)) / (a * (1.0 + a)))
    },
    /// Its second derivative.
    Ln1pRatioBend(a, slope) => {
        let series = lanes.polynomial(a, &const { ln_1p_ratio_series(2) });
        let square = (1.0 + a) * (1.0 + a);
        either(a.abs() < 0.03, series, (-1.0 - 2.0 * slope * square) / (a * square))
    },
    /// ln(1 + ab) / b, given [`Ln1pRatio`](Self::Ln1pRatio) of ab.
    Bent(a, _b, ratio) => a * ratio,
    /// ln(a / b) for a positive b, which neither overflows nor cancels.
    LnQuotient(a, b) => lanes.ln_quotient(a, b),
    /// ln(1 − eᵃ).
    Ln1mExp(a) => either(a > -LN_2, lanes.ln(-lanes.exp_m1(a)), lanes.ln_1p(-lanes.exp(a))),
    InverseExpM1(a) => 1.0 / lanes.exp_m1(a),
    /// exp(−|a|), which the next two share. No derivative flows through it.
    Decay(a) => lanes.exp(-a.abs()),
    /// ln(eᵃ + eᵇ), given the decay of a − b.
    LnAddExp(a, b, decay) => either(a == b, a + LN_2, either(a > b, a, b) + lanes.ln_1p(decay)),
    /// 1 / (1 + e⁻ᵃ). Two impossible terms have a difference of NaN, and neither has any weight.
    Logistic(a, decay) => either(a.is_nan(), 0.0, either(a > 0.0, 1.0, decay) / (1.0 + decay)),
    /// The larger of two, as a shift that cancels: no derivative flows through it.
    Shift(a, b) => either(a > b, a, b),
}

/// A choice between two computed values, which is no branch.
#[inline(always)]
fn either(condition: bool, yes: f64, no: f64) -> f64 {
    if condition { yes } else { no }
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
    /// [`apply`](Self::apply), outside any vectorised loop.
    #[inline(never)]
    pub(crate) fn compute(self, operands: [f64; 3]) -> f64 {
        self.apply(Lanes::SCALAR, operands)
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
