//! Second-order dual numbers, and the trait that lets one expansion run on them or on `f64`.

use std::array::from_fn;
use std::ops::{Add, Mul, Neg, Sub};

/// A value with its first and second partial derivatives in `N` variables.
#[derive(Clone, Copy, Debug)]
pub struct Jet<const N: usize> {
    /// The function's value.
    pub value: f64,
    /// Its first partial derivatives.
    pub gradient: [f64; N],
    /// Its second partial derivatives, a symmetric matrix.
    pub hessian: [[f64; N]; N],
}

/// A gradient and a Hessian.
pub(super) type Partials<const N: usize> = ([f64; N], [[f64; N]; N]);

/// A term this much smaller than a sum no longer changes it.
const NEGLIGIBLE: f64 = f64::EPSILON / 2.0;

/// `f64` or a [`Jet`].
pub(super) trait Number:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// The same kind of number in one variable, which is far cheaper.
    type Line: Number;

    fn constant(value: f64) -> Self;
    fn variable(value: f64, index: usize) -> Self;
    fn value(self) -> f64;
    /// The same derivatives, with a value that was found more accurately.
    fn with_value(self, value: f64) -> Self;
    /// The chain rule, for a function of `inputs` whose value and partials are known.
    fn compose<const M: usize>(
        inputs: [Self; M],
        value: f64,
        partials: impl FnOnce() -> Partials<M>,
    ) -> Self;
    /// The chain rule, for a function that was evaluated on [`Number::line`].
    fn lift(self, result: Self::Line) -> Self;
    /// Whether adding this would change no part of `sum`. NaN counts, so that loops end.
    fn is_negligible_beside(self, sum: Self) -> bool;
    fn recip(self) -> Self;
    /// The logarithm, given its value.
    fn ln_with(self, value: f64) -> Self;

    /// This value, as the only variable.
    #[inline(always)]
    fn line(self) -> Self::Line {
        Self::Line::variable(self.value(), 0)
    }

    /// The chain rule, for a function of this number whose two derivatives are known.
    #[inline(always)]
    fn chain(self, value: f64, derivatives: impl FnOnce() -> (f64, f64)) -> Self {
        Self::compose([self], value, || {
            let (first, second) = derivatives();
            ([first], [[second]])
        })
    }

    #[inline(always)]
    fn ln(self) -> Self {
        self.ln_with(self.value().ln())
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        (self + 1.0).ln_with(self.value().ln_1p())
    }

    #[inline(always)]
    fn exp(self) -> Self {
        let power = self.value().exp();
        self.chain(power, || (power, power))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        let root = self.value().sqrt();
        self.chain(root, || (0.5 / root, -0.25 / root / self.value()))
    }

    /// c₀ + c₁x + …, for an even count. Horner's rule in x² halves the chain of dependent steps.
    #[inline(always)]
    fn polynomial<const COUNT: usize>(self, coefficients: &[f64; COUNT]) -> Self {
        let square = self * self;
        let [mut even, mut odd] = [COUNT - 2, COUNT - 1].map(|k| Self::constant(coefficients[k]));
        for &[next_even, next_odd] in coefficients[..COUNT - 2].as_chunks().0.iter().rev() {
            (even, odd) = (even * square + next_even, odd * square + next_odd);
        }
        even + odd * self
    }
}

impl Number for f64 {
    type Line = Self;

    fn constant(value: f64) -> Self {
        value
    }

    fn variable(value: f64, _: usize) -> Self {
        value
    }

    fn value(self) -> f64 {
        self
    }

    fn with_value(self, value: f64) -> Self {
        value
    }

    fn compose<const M: usize>(_: [Self; M], value: f64, _: impl FnOnce() -> Partials<M>) -> Self {
        value
    }

    fn lift(self, result: Self) -> Self {
        result
    }

    fn is_negligible_beside(self, sum: Self) -> bool {
        !(self.abs() > NEGLIGIBLE * sum.abs())
    }

    fn recip(self) -> Self {
        1.0 / self
    }

    fn ln_with(self, value: f64) -> Self {
        value
    }
}

impl<const N: usize> Jet<N> {
    /// `second` is asked for the lower triangle only, so the Hessian is exactly symmetric.
    #[inline(always)]
    fn build(
        value: f64,
        first: impl Fn(usize) -> f64,
        second: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut jet = Self::constant(value);
        for i in 0..N {
            jet.gradient[i] = first(i);
            // Fixed bounds let the compiler unroll this, and keep the entries in registers.
            for j in 0..N {
                if j <= i {
                    let entry = second(i, j);
                    (jet.hessian[i][j], jet.hessian[j][i]) = (entry, entry);
                }
            }
        }
        jet
    }
}

impl<const N: usize> Number for Jet<N> {
    type Line = Jet<1>;

    #[inline(always)]
    fn constant(value: f64) -> Self {
        Self { value, gradient: [0.0; N], hessian: [[0.0; N]; N] }
    }

    #[inline(always)]
    fn variable(value: f64, index: usize) -> Self {
        Self { gradient: from_fn(|i| f64::from(i == index)), ..Self::constant(value) }
    }

    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }

    #[inline(always)]
    fn with_value(self, value: f64) -> Self {
        Self { value, ..self }
    }

    #[inline(always)]
    fn compose<const M: usize>(
        inputs: [Self; M],
        value: f64,
        partials: impl FnOnce() -> Partials<M>,
    ) -> Self {
        let (first, second) = partials();
        let along = |weights: [f64; M], i: usize| -> f64 {
            (0..M).map(|k| weights[k] * inputs[k].gradient[i]).sum()
        };
        Self::build(
            value,
            |i| along(first, i),
            |i, j| {
                let term = |k: usize| {
                    first[k] * inputs[k].hessian[i][j] + along(second[k], i) * inputs[k].gradient[j]
                };
                (0..M).map(term).sum()
            },
        )
    }

    #[inline(always)]
    fn lift(self, result: Jet<1>) -> Self {
        Self::compose([self], result.value, || (result.gradient, result.hessian))
    }

    #[inline(always)]
    fn is_negligible_beside(self, sum: Self) -> bool {
        self.value.is_negligible_beside(sum.value)
            && (0..N).all(|i| {
                self.gradient[i].is_negligible_beside(sum.gradient[i])
                    && (0..i + 1)
                        .all(|j| self.hessian[i][j].is_negligible_beside(sum.hessian[i][j]))
            })
    }

    // This and the logarithm use derivatives relative to the value, whose square may overflow.
    #[inline(always)]
    fn recip(self) -> Self {
        let inverse = 1.0 / self.value;
        let Self { gradient, hessian, .. } = self * inverse;
        Self::build(
            inverse,
            |i| -inverse * gradient[i],
            |i, j| inverse * (2.0 * gradient[i] * gradient[j] - hessian[i][j]),
        )
    }

    #[inline(always)]
    fn ln_with(self, value: f64) -> Self {
        let Self { gradient, hessian, .. } = self * (1.0 / self.value);
        Self::build(value, |i| gradient[i], |i, j| hessian[i][j] - gradient[i] * gradient[j])
    }
}

impl<const N: usize> Add for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::build(
            self.value + other.value,
            |i| self.gradient[i] + other.gradient[i],
            |i, j| self.hessian[i][j] + other.hessian[i][j],
        )
    }
}

impl<const N: usize> Sub for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<const N: usize> Mul for Jet<N> {
    type Output = Self;

    #[inline(always)]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "the product rule adds")]
    fn mul(self, other: Self) -> Self {
        Self::build(
            self.value * other.value,
            |i| self.gradient[i] * other.value + self.value * other.gradient[i],
            |i, j| {
                (self.hessian[i][j] * other.value + self.value * other.hessian[i][j])
                    + (self.gradient[i] * other.gradient[j] + self.gradient[j] * other.gradient[i])
            },
        )
    }
}

impl<const N: usize> Neg for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl<const N: usize> Add<f64> for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: f64) -> Self {
        self.with_value(self.value + other)
    }
}

impl<const N: usize> Sub<f64> for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: f64) -> Self {
        self.with_value(self.value - other)
    }
}

impl<const N: usize> Mul<f64> for Jet<N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: f64) -> Self {
        Self::build(
            self.value * other,
            |i| self.gradient[i] * other,
            |i, j| self.hessian[i][j] * other,
        )
    }
}
