//! exp, ln and their relatives as branch-free polynomials.
//!
//! `exp` and `ln` are within 2 ulp, and right for 0, subnormals, ±∞ and NaN.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, SQRT_2};

use super::Lanes;

/// ln 2 in two parts. The first has 32 significant bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this rounds a small number to a whole one, which then sits in the low bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

/// 1/2!, 1/3!, …: (eʳ − 1 − r) / r², to 2⁻⁵⁷ for |r| ≤ ½ ln 2.
const EXP_SERIES: [f64; 12] = {
    let (mut series, mut factorial, mut k) = ([0.0; 12], 1.0, 0);
    while k < series.len() {
        factorial *= (k + 2) as f64;
        series[k] = 1.0 / factorial;
        k += 1;
    }
    series
};

/// 2/3, 2/5, …: (2 atanh s − 2s) / s³ in powers of s².
pub(crate) const fn atanh_series<const N: usize>() -> [f64; N] {
    let (mut series, mut k) = ([0.0; N], 0);
    while k < N {
        series[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    series
}

/// To 2⁻⁵⁴ for |s| ≤ 3 − 2√2.
const ATANH_SERIES: [f64; 10] = atanh_series();

impl Lanes {
    /// c₀ + c₁x + …, for an even N. Horner's rule in x² halves the chain of dependent steps.
    #[inline(always)]
    pub(crate) fn polynomial<const N: usize>(self, x: f64, coefficients: &[f64; N]) -> f64 {
        let (square, mut k) = (x * x, N - 2);
        let (mut even, mut odd) = (coefficients[k], coefficients[k + 1]);
        while k > 0 {
            k -= 2;
            even = self.mul_add(even, square, coefficients[k]);
            odd = self.mul_add(odd, square, coefficients[k + 1]);
        }
        self.mul_add(odd, x, even)
    }

    /// eˣ = (1 + fraction) · high · low. Two powers of two reach the subnormals and ∞.
    #[inline(always)]
    fn exp_parts(self, x: f64) -> (f64, f64, f64) {
        // In this form NaN passes through both comparisons.
        let x = if x > 710.0 { 710.0 } else { x };
        let x = if x < -746.0 { -746.0 } else { x };
        let shifted = self.mul_add(x, LOG2_E, ROUNDER);
        let k = shifted - ROUNDER;
        let r = self.mul_add(k, -LN_2_LOW, self.mul_add(k, -LN_2_HIGH, x));
        let biased = shifted.to_bits().wrapping_sub(ROUNDER.to_bits() - 2 * 1023);
        let half = biased >> 1;
        let fraction = self.mul_add(r * r, self.polynomial(r, &EXP_SERIES), r);
        (fraction, f64::from_bits(half << 52), f64::from_bits(biased.wrapping_sub(half) << 52))
    }

    /// eˣ.
    #[inline(always)]
    pub fn exp(self, x: f64) -> f64 {
        let (fraction, high, low) = self.exp_parts(x);
        self.mul_add(fraction, high, high) * low
    }

    /// eˣ − 1, accurate near 0.
    #[inline(always)]
    pub fn exp_m1(self, x: f64) -> f64 {
        let (fraction, high, low) = self.exp_parts(x);
        let power = high * low;
        if x > 40.0 {
            self.mul_add(fraction, high, high) * low
        } else {
            self.mul_add(fraction, power, power - 1.0)
        }
    }

    /// ln(1 + f) − f, for √½ ≤ 1 + f ≤ √2, from ln(1 + f) = 2 atanh(f / (2 + f)).
    #[inline(always)]
    pub(crate) fn ln_remainder(self, f: f64) -> f64 {
        let s = f / (2.0 + f);
        let square = s * s;
        s * self.mul_add(square, self.polynomial(square, &ATANH_SERIES), -f)
    }

    /// k and m with x = 2ᵏ m and √½ ≤ m < √2, for a positive normal x.
    #[inline(always)]
    fn ln_parts(x: f64) -> (f64, f64) {
        let offset = 1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits();
        let biased = x.to_bits().wrapping_add(offset) >> 52;
        let mantissa = x.to_bits().wrapping_add(1023 << 52).wrapping_sub(biased << 52);
        (f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 1023.0), f64::from_bits(mantissa))
    }

    /// The same for a subnormal x too.
    #[inline(always)]
    fn any_ln_parts(x: f64) -> (f64, f64) {
        let subnormal = x < f64::MIN_POSITIVE;
        let (k, mantissa) = Self::ln_parts(if subnormal { x * (1_u64 << 54) as f64 } else { x });
        (if subnormal { k - 54.0 } else { k }, mantissa)
    }

    /// k ln 2 + ln(1 + f), or the logarithm of `x` where that is not finite.
    #[inline(always)]
    fn ln_from_parts(self, x: f64, k: f64, f: f64) -> f64 {
        let finite =
            self.mul_add(k, LN_2_HIGH, f + self.mul_add(k, LN_2_LOW, self.ln_remainder(f)));
        let above = if x < f64::INFINITY { finite } else { x };
        let below = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
        if x > 0.0 { above } else { below }
    }

    /// The natural logarithm.
    #[inline(always)]
    pub fn ln(self, x: f64) -> f64 {
        let (k, mantissa) = Self::any_ln_parts(x);
        self.ln_from_parts(x, k, mantissa - 1.0)
    }

    /// ln(x / y), for x ≥ 0 and a positive finite y. It stays accurate as x nears y.
    #[inline(always)]
    pub(crate) fn ln_quotient(self, x: f64, y: f64) -> f64 {
        let ((above, upper), (below, lower)) = (Self::any_ln_parts(x), Self::any_ln_parts(y));
        let pick = |high, even, low| {
            if upper > SQRT_2 * lower {
                high
            } else if lower > SQRT_2 * upper {
                low
            } else {
                even
            }
        };
        // Within a factor of 2, the difference is exact.
        let (k, near) = (pick(1.0, 0.0, -1.0), lower * pick(2.0, 1.0, 0.5));
        self.ln_from_parts(x, k + (above - below), (upper - near) / near)
    }

    /// ln(1 + x), accurate near 0.
    #[inline(always)]
    pub fn ln_1p(self, x: f64) -> f64 {
        let sum = 1.0 + x;
        let (k, mantissa) = Self::ln_parts(sum);
        // What rounding took from 1 + x, scaled by 2⁻ᵏ. It is nothing once x is large.
        let scale =
            f64::from_bits(mantissa.to_bits().wrapping_sub(sum.to_bits()).wrapping_add(1023 << 52));
        let lost = if x < 1e15 { (x - (sum - 1.0)) * scale } else { 0.0 };
        self.ln_from_parts(sum, k, (mantissa - 1.0) + lost)
    }

    /// ln(x / y) − (x / y − 1), for x ≥ 0 and a positive normal y. It stays accurate as x nears y, where the two
    /// terms cancel, and as x / y nears 0.
    #[inline(always)]
    pub fn ln_ratio_gap(self, x: f64, y: f64) -> f64 {
        let inverse = 1.0 / y;
        let (ratio, excess) = (x * inverse, (x - y) * inverse);
        // A ratio that underflows has too few digits for its logarithm, so it is taken 2¹⁰²⁰ larger.
        let tiny = ratio < f64::MIN_POSITIVE;
        let raised = if tiny { x * (0.25 / f64::MIN_POSITIVE) * inverse } else { ratio };
        let (k, mantissa) = Self::ln_parts(raised);
        let k = if tiny { k - 1020.0 } else { k };
        let near = k == 0.0;
        let f = if near { excess } else { mantissa - 1.0 };
        let remainder = self.ln_remainder(f);
        // The logarithm of ∞ counts as finite here, so that the excess outweighs it.
        let far = self.ln_from_parts(if raised > 1.0 { 1.0 } else { raised }, k, f);
        if near && ratio > 0.0 { remainder } else { far - (ratio - 1.0) }
    }

    /// ln(1 + eˣ).
    #[inline(always)]
    pub fn softplus(self, x: f64) -> f64 {
        (if x > 0.0 { x } else { 0.0 }) + self.ln_1p(self.exp(-x.abs()))
    }

    /// 1 / (1 + e⁻ˣ).
    #[inline(always)]
    pub fn logistic(self, x: f64) -> f64 {
        let small = self.exp(-x.abs());
        (if x > 0.0 { 1.0 } else { small }) / (1.0 + small)
    }
}
