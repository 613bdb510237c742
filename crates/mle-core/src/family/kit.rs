//! What the file of a built-in family is written with.

pub(crate) use super::saddle::{LARGE_SHAPE, LN_TAU, ln_gap, ln_poisson};
pub(crate) use crate::engine::op::Op;
pub(crate) use crate::{
    ClosedForm, Domain, Error, Family, Moments, Real, Result, Sketch, Solution, Statistics, Support,
};

/// The values of a family's parameters, as an array to take apart.
pub(crate) fn named<R: Copy, const N: usize>(parameters: &[R]) -> [R; N] {
    std::array::from_fn(|index| parameters[index])
}

/// Declares a family that holds nothing: its type, and the functions that take its parameters in order.
macro_rules! family {
    ($(#[$doc:meta])* $family:ident, $name:literal, $($parameter:ident: $domain:expr),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $family;

        impl $family {
            const NAME: &'static str = $name;
            const PARAMETERS: &'static [$crate::Parameter] = &[$($crate::Parameter::new(stringify!($parameter), $domain)),+];
            const COUNT: usize = Self::PARAMETERS.len();

            /// The member of the family with these parameters.
            ///
            /// # Errors
            /// `InvalidArgument`, naming a parameter that is outside its domain.
            #[allow(clippy::new_ret_no_self)]
            pub fn new($($parameter: f64),+) -> $crate::Result<$crate::Distribution> {
                $crate::Distribution::new(Self, [$($parameter),+])
            }

            /// The log-density, for a likelihood of your own. It is −∞ outside the support.
            pub fn ln_density<R: $crate::Real>(parameters: [R; Self::COUNT], x: R) -> R {
                $crate::AnyFamily::from(Self).ln_density(&parameters, &[x])
            }

            /// ln P(X ≤ x), for a likelihood of your own.
            pub fn ln_cdf<R: $crate::Real>(parameters: [R; Self::COUNT], x: R) -> R {
                $crate::AnyFamily::from(Self).ln_cdf(&parameters, x)
            }

            /// ln P(X > x), for a likelihood of your own.
            pub fn ln_survival<R: $crate::Real>(parameters: [R; Self::COUNT], x: R) -> R {
                $crate::AnyFamily::from(Self).ln_survival(&parameters, x)
            }
        }
    };
}

/// The methods of [`Family`] that describe one declared by `family!`.
macro_rules! described {
    ($support:expr) => {
        fn name(&self) -> std::borrow::Cow<'static, str> {
            Self::NAME.into()
        }

        fn parameters(&self) -> &[$crate::Parameter] {
            Self::PARAMETERS
        }

        fn support(&self) -> $crate::Support {
            $support
        }

        fn is_smooth(&self) -> bool {
            true
        }
    };
}

pub(crate) use {described, family};

/// ln(1 − exp(−eᵗ)): the lower tail of a Weibull, and the upper tail of a Gumbel.
pub(crate) fn ln_cloglog<R: Real>(t: R) -> R {
    // Outside the middle range the plain form is exact too, but its derivatives overflow.
    t.below(-40.0).select(t, t.above(7.0).select(0.0, (-t.exp()).ln_1m_exp()))
}

/// (x − location) / scale, for a family whose parameters begin with those two.
pub(crate) fn standard<R: Real>(parameters: &[R], x: R) -> R {
    (x - parameters[0]) / parameters[1]
}

/// shape · ln(x / scale), for a family whose parameters are those two.
pub(crate) fn log_standard<R: Real>(parameters: &[R], x: R) -> R {
    parameters[0] * R::apply(Op::LnQuotient, [x, parameters[1]])
}

/// ln(p / (1 − p)).
pub(crate) fn log_odds<R: Real>(p: R) -> R {
    p.ln() - (-p).ln_1p()
}

/// A start puts no value further than this into a doubly exponential tail.
pub(crate) const FARTHEST_START: f64 = 10.0;

/// Centres and half-widths of the places where a heavy-tailed bell may find a maximum of its own:
/// each value if the scale is fixed, each gap in a small sample, and else the densest third.
pub(crate) fn clusters(sample: &Sketch) -> Vec<(f64, f64)> {
    if let Some(scale) = sample.fixed(1) {
        // With many rows to a scale's width the likelihood is smooth, and few starts find its modes.
        let most = if sample.count() <= 2000.0 { 2 * sample.count() as usize + 2 } else { 64 };
        let mut centres = sample.landmarks(most);
        centres.dedup_by(|next, kept| *next - *kept < 0.5 * scale);
        return centres.into_iter().map(|centre| (centre, scale)).collect();
    }
    let window = |lower: f64, upper: f64| (lower.midpoint(upper), 0.5 * (upper - lower));
    if sample.count() <= 12.0 {
        return sample.landmarks(32).windows(2).map(|pair| window(pair[0], pair[1])).collect();
    }
    let thirds = (0..=16)
        .map(|k| f64::from(k) / 24.0)
        .map(|from| window(sample.quantile(from), sample.quantile(from + 1.0 / 3.0)));
    thirds
        .filter(|(_, width)| *width > 0.0)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .into_iter()
        .collect()
}

/// The error for a sample with no spread, on which a density can pile up without limit.
pub(crate) fn no_spread(value: f64) -> Error {
    Error::no_maximum(format!(
        "every value is {}, so the likelihood grows without bound as the spread shrinks to 0",
        crate::text::Number(value)
    ))
    .with_remedy("give at least two different values, or fix the parameter of spread")
}
