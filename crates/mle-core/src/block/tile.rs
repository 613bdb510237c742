//! Sums of products that stay in registers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u8x64};

use super::{Line, TILE};
use crate::vector::WIDTH;

/// A line in a register: eight doubles, or sixteen singles in the same bits.
pub(super) trait Vector<S: Simd>: SimdFloat<S, ByteVector = u8x64<S>> {
    /// The first line, or both if there is room.
    fn packed(low: f64x8<S>, high: f64x8<S>) -> Self;

    /// Stores one of the pairs of lines of the column that starts at `first`.
    #[inline(always)]
    fn store_pair([low, high]: [f64x8<S>; 2], lines: &mut [Line], first: usize, pair: usize) {
        if Self::LEN == WIDTH {
            let lines = &mut lines[first + 2 * pair..][..2];
            low.store(&mut lines[0]);
            high.store(&mut lines[1]);
        } else {
            Self::packed(low, high).store(&mut lines[first + pair]);
        }
    }

    /// Sixteen sums, from the [`totals`] of eight vectors and of eight more.
    fn finished(low: Self, high: Self) -> [f64x8<S>; 2];

    #[inline(always)]
    fn load(simd: S, line: &Line) -> Self {
        f64x8::load_array_ref(simd, line).bitcast()
    }

    #[inline(always)]
    fn store(self, line: &mut Line) {
        self.bitcast::<f64x8<S>>().store_array(line);
    }
}

impl<S: Simd> Vector<S> for f64x8<S> {
    #[inline(always)]
    fn packed(low: Self, _: Self) -> Self {
        low
    }

    #[inline(always)]
    fn finished(low: Self, high: Self) -> [Self; 2] {
        [low, high]
    }
}

impl<S: Simd> Vector<S> for f32x16<S> {
    #[inline(always)]
    fn packed(low: f64x8<S>, high: f64x8<S>) -> Self {
        low.narrow(high)
    }

    #[inline(always)]
    fn finished(low: Self, high: Self) -> [f64x8<S>; 2] {
        fold(low, high).widen().into()
    }
}

/// Whether the registers hold a whole tile. Otherwise it is done a column at a time.
#[inline(always)]
pub(super) fn is_wide<S: Simd>(_: S) -> bool {
    S::f64s::LEN == WIDTH
}

/// The product of each right column with each left one over some of their `count` lines, lane by lane.
#[inline(always)]
pub(super) fn products<S: Simd, V: Vector<S>, const L: usize, const R: usize>(
    simd: S,
    left: [&[Line]; L],
    right: [&[Line]; R],
    count: usize,
    lines: impl Iterator<Item = usize>,
) -> [[V; L]; R] {
    assert!(left.iter().chain(&right).all(|lines| lines.len() == count));
    let mut sums = [[V::load(simd, &[0.0; WIDTH]); L]; R];
    for line in lines {
        for (sums, right) in sums.iter_mut().zip(right) {
            let factor = V::load(simd, &right[line]);
            for (sum, left) in sums.iter_mut().zip(left) {
                *sum = V::load(simd, &left[line]).mul_add(factor, *sum);
            }
        }
    }
    sums
}

/// The products of a tile, in two halves.
#[inline(always)]
pub(super) fn square<S: Simd, V: Vector<S>>(
    simd: S,
    left: [&[Line]; TILE],
    right: [&[Line]; TILE],
    lines: impl Iterator<Item = usize> + Clone,
) -> [[V; WIDTH]; 2] {
    let (count, mut sums) = (left[0].len(), [[V::load(simd, &[0.0; WIDTH]); TILE]; TILE]);
    if is_wide(simd) {
        sums = products(simd, left, right, count, lines);
    } else {
        for (sums, right) in sums.iter_mut().zip(right) {
            [*sums] = products(simd, left, [right], count, lines.clone());
        }
    }
    let halves = sums.as_flattened().as_chunks().0;
    [halves[0], halves[1]]
}

/// One vector, each eighth of which adds up to the lanes of one of these.
#[inline(always)]
pub(super) fn totals<S: Simd, V: Vector<S>>([a, b, c, d, e, f, g, h]: [V; WIDTH]) -> V {
    fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)))
}

/// The sums of neighbouring lanes of both.
#[inline(always)]
fn fold<S: Simd, V: Vector<S>>(a: V, b: V) -> V {
    a.unzip_low(b) + a.unzip_high(b)
}
