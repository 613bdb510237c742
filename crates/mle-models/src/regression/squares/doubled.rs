//! Numbers of about 32 digits, each the unrounded sum of two `f64`, and ZᵀWZ to that precision.
//!
//! References: Dekker (1971), Numerische Mathematik 18; Ogita, Rump and Oishi (2005), SIAM Journal
//! on Scientific Computing 26(6).

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use mle_core::vector::{WIDTH, level};

use crate::block::{Block, filled_lines};

/// A rounded value, and what rounding took from it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Doubled<T = f64>(pub(crate) T, T);

/// a + b, exactly.
#[inline(always)]
fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> Doubled<T> {
    let sum = a + b;
    let part = sum - a;
    Doubled(sum, (a - (sum - part)) + (b - part))
}

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Doubled<T> {
    /// The sum, whose second part may have grown past half an ulp of the first.
    #[inline(always)]
    fn loose_sum(self, other: Self) -> Self {
        let Self(high, lost) = two_sum(self.0, other.0);
        Self(high, self.1 + (other.1 + lost))
    }
}

impl From<f64> for Doubled {
    #[inline(always)]
    fn from(x: f64) -> Self {
        Self(x, 0.0)
    }
}

impl Add for Doubled {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self(high, low) = self.loose_sum(other);
        two_sum(high, low)
    }
}

impl Sub for Doubled {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::add(self, Self(-other.0, -other.1))
    }
}

impl Mul for Doubled {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let high = self.0 * other.0;
        let lost = self.0.mul_add(other.0, -high);
        Self(high, self.0.mul_add(other.1, self.1.mul_add(other.0, lost)))
    }
}

impl Div for Doubled {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let first = self.0 / other.0;
        two_sum(first, (self - other * Self::from(first)).0 / other.0)
    }
}

/// Adds the lower triangle of ZᵀWZ to `sums`, row by row. The weights are `weights`' one column.
pub(crate) fn add_products(z: &Block, weights: &Block, sums: &mut [Doubled]) {
    let count = z.rows().div_ceil(WIDTH);
    dispatch!(level(), simd => {
        for i in 0..z.columns() {
            let row = &mut sums[i * (i + 1) / 2..][..=i];
            let filled = filled_lines(&[z.lines(i, count)]);
            let lines = Vec::from_iter((0..count).filter(|line| filled >> line & 1 == 1));
            for (tile, sums) in row.chunks_mut(WIDTH).enumerate().take_while(|_| !lines.is_empty()) {
                let right = from_fn(|k| z.lines(tile * WIDTH + k, count));
                let Doubled(high, low) =
                    products(simd, weights.lines(0, count), z.lines(i, count), right, &lines);
                for (k, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + Doubled(high[k], low[k]);
                }
            }
        }
    });
}

/// Σ w · left · right over some lines, for each right column.
#[inline(always)]
fn products<S: Simd>(
    simd: S,
    weights: &[[f64; WIDTH]],
    left: &[[f64; WIDTH]],
    right: [&[[f64; WIDTH]]; WIDTH],
    lines: &[usize],
) -> Doubled<f64x8<S>> {
    type Sum<S> = Doubled<f64x8<S>>;
    #[inline(always)]
    fn fold<S: Simd>(a: Sum<S>, b: Sum<S>) -> Sum<S> {
        let even = Doubled(a.0.unzip_low(b.0), a.1.unzip_low(b.1));
        even.loose_sum(Doubled(a.0.unzip_high(b.0), a.1.unzip_high(b.1)))
    }
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [Doubled(zero, zero); WIDTH];
    for &line in lines {
        let (w, x) =
            (f64x8::load_array_ref(simd, &weights[line]), f64x8::load_array_ref(simd, &left[line]));
        let high = w * x;
        let low = w.mul_sub_precise(x, high);
        for (sum, right) in sums.iter_mut().zip(right) {
            let other = f64x8::load_array_ref(simd, &right[line]);
            let product = high * other;
            let lost = low.mul_add(other, high.mul_sub_precise(other, product));
            *sum = sum.loose_sum(Doubled(product, lost));
        }
    }
    let [a, b, c, d, e, f, g, h] = sums;
    fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)))
}
