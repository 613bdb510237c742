//! Columns that are read where they lie. Reading is bound by memory, so one sweep fetches several
//! columns side by side, asks for the next ones ahead of time, and does all that it can with them.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8};

use super::tile::{Vector, totals};
use super::{Block, Line, Precision, TILE};
use crate::vector::{WIDTH, level, prefetch};

/// The rows that make one line in single precision, or two in double.
const PAIR: usize = 2 * WIDTH;

/// Some rows of Z = [1, (x − centre) · scale].
pub struct Shifted<'a> {
    /// Whether Z has the column of ones.
    pub intercept: bool,
    /// The whole columns.
    pub x: &'a [&'a [f64]],
    /// Which of their rows.
    pub rows: Range<usize>,
    /// For each column of x.
    pub centre: &'a [f64],
    /// For each column of x, unless all are 1.
    pub scale: Option<&'a [f64]>,
}

/// A matrix M of up to [`Shifted::MOST_VECTORS`] columns, and a block that is to be Z M.
pub type Product<'a> = (&'a [f64], &'a mut Block);

/// One column of Z.
#[derive(Clone, Copy)]
struct Column<'a> {
    /// The rows before their shift, and those of them that fill whole pairs of lines.
    values: &'a [f64],
    pairs: &'a [[Line; 2]],
    centre: f64,
    scale: f64,
}

impl Column<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, pair: usize) -> [f64x8<S>; 2] {
        [self.shifted(simd, &self.pairs[pair][0]), self.shifted(simd, &self.pairs[pair][1])]
    }

    /// The rows after the whole pairs, padded with zeros.
    #[inline(always)]
    fn rest<S: Simd>(self, simd: S) -> [f64x8<S>; 2] {
        let (lines, last) = self.values[self.pairs.len() * PAIR..].as_chunks();
        let x = |lane: usize| last.get(lane).copied().unwrap_or(self.centre);
        let last = self.shifted(simd, &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), self.centre]);
        match lines {
            [line, ..] => [self.shifted(simd, line), last],
            [] => [last, f64x8::splat(simd, 0.0)],
        }
    }

    #[inline(always)]
    fn shifted<S: Simd>(self, simd: S, line: &Line) -> f64x8<S> {
        (f64x8::load(simd, line) - self.centre) * self.scale
    }
}

impl Shifted<'_> {
    /// The most rows that it may have with an intercept.
    pub const MOST_ROWS: usize = 256;

    /// The most vectors that a sweep multiplies by.
    pub const MOST_VECTORS: usize = 4;

    /// Sets `out` to Z M, with the bits of [`Block::set_product`].
    pub fn multiply(&self, m: &[f64], out: &mut Block) {
        dispatch!(level(), simd => self.sweep::<_, f64x8<_>>(simd, None, Some((m, out))));
    }

    /// Sets `copy` to Z and, in the same sweep, makes any product that is wanted.
    pub fn copy_to(&self, copy: &mut Block, precision: Precision, product: Option<Product<'_>>) {
        dispatch!(level(), simd => match precision {
            Precision::Double => self.sweep::<_, f64x8<_>>(simd, Some(copy), product),
            Precision::Single => self.sweep::<_, f32x16<_>>(simd, Some(copy), product),
        });
        copy.precision = precision;
    }

    /// Adds Zᵀr to `sums`, where r is the one column of `other`.
    pub fn add_dots(&self, other: &Block, sums: &mut [f64]) {
        let right: &[[Line; 2]] = other.lines(0, 2 * self.rows.len().div_ceil(PAIR)).as_chunks().0;
        dispatch!(level(), simd => {
            for (group, sums) in sums.chunks_mut(TILE).enumerate() {
                let mut dots = [[f64x8::splat(simd, 0.0); 2]; TILE];
                self.read(simd, group, #[inline(always)] |pair, z| {
                    for (dots, z) in dots.iter_mut().zip(z) {
                        for half in 0..2 {
                            let right = f64x8::load(simd, &right[pair][half]);
                            dots[half] = z[half].mul_add(right, dots[half]);
                        }
                    }
                });
                let [a, b, c, d] = [dots[0][0] + dots[0][1], dots[1][0] + dots[1][1], dots[2][0] + dots[2][1], dots[3][0] + dots[3][1]];
                sums.iter_mut().zip(totals([a, b, c, d, a, b, c, d]).to_array()).for_each(|(sum, dot)| *sum += dot);
            }
        });
    }

    #[inline(always)]
    fn sweep<S: Simd, V: Vector<S>>(
        &self,
        simd: S,
        copy: Option<&mut Block>,
        product: Option<Product<'_>>,
    ) {
        let (size, rows) = (self.size(), self.rows.len());
        let is_copied = copy.is_some();
        let (mut lines, mut stride): (&mut [Line], _) = (&mut [], 0);
        if let Some(copy) = copy {
            copy.make_room(if V::LEN == WIDTH { rows } else { rows.div_ceil(PAIR) * WIDTH }, size);
            (lines, stride) = (copy.storage[copy.start..].as_chunks_mut().0, copy.stride / WIDTH);
        }
        let (mut m, mut sums): (&[f64], [&mut [[Line; 2]]; Shifted::MOST_VECTORS]) =
            Default::default();
        let count = product.as_ref().map_or(0, |(_, out)| out.columns);
        if let Some((factors, out)) = product {
            out.set_rows(rows);
            m = factors;
            for (sums, column) in
                sums.iter_mut().zip(out.storage[out.start..].chunks_mut(out.stride)).take(count)
            {
                *sums = &mut column.as_chunks_mut().0.as_chunks_mut().0[..rows.div_ceil(PAIR)];
                sums.fill([[0.0; WIDTH]; 2]);
            }
        }
        let mut factors = [[0.0; TILE]; Shifted::MOST_VECTORS];
        for group in 0..size.div_ceil(TILE) {
            let places = [0, 1, 2, 3].map(|k| (size - 1).min(group * TILE + k) * stride);
            for (vector, factors) in factors[..count].iter_mut().enumerate() {
                let m = &m[vector * size..][..size];
                *factors = [0, 1, 2, 3].map(|k| m.get(group * TILE + k).copied().unwrap_or(0.0));
            }
            self.read(
                simd,
                group,
                #[inline(always)]
                |pair, z| {
                    for (sums, factors) in sums[..count].iter_mut().zip(&factors) {
                        for (half, line) in sums[pair].iter_mut().enumerate() {
                            let mut sum = f64x8::load(simd, line);
                            for k in 0..TILE {
                                sum = z[k][half].mul_add(factors[k], sum);
                            }
                            sum.store(line);
                        }
                    }
                    if is_copied {
                        for k in 0..TILE {
                            V::store_pair(z[k], lines, places[k], pair);
                        }
                    }
                },
            );
        }
    }

    /// Shows each pair of lines of a group of columns.
    #[inline(always)]
    fn read<S: Simd>(
        &self,
        simd: S,
        group: usize,
        mut show: impl FnMut(usize, [[f64x8<S>; 2]; TILE]),
    ) {
        let (j, whole) = (group * TILE, self.rows.len() / PAIR);
        let ahead = [self.ahead(j), self.ahead(j + 1), self.ahead(j + 2), self.ahead(j + 3)];
        let [a, b, c, d] =
            [self.column(j), self.column(j + 1), self.column(j + 2), self.column(j + 3)];
        for pair in 0..whole {
            for column in ahead {
                prefetch(&column[pair]);
            }
            show(pair, [a.at(simd, pair), b.at(simd, pair), c.at(simd, pair), d.at(simd, pair)]);
        }
        if whole * PAIR < self.rows.len() {
            show(whole, [a.rest(simd), b.rest(simd), c.rest(simd), d.rest(simd)]);
        }
    }

    #[inline(always)]
    fn size(&self) -> usize {
        usize::from(self.intercept) + self.x.len()
    }

    /// Past the last column it repeats that one, to fill a group.
    #[inline(always)]
    fn column(&self, j: usize) -> Column<'_> {
        static ONES: [f64; Shifted::MOST_ROWS] = [1.0; Shifted::MOST_ROWS];
        let (values, centre, scale) =
            match j.min(self.size() - 1).checked_sub(usize::from(self.intercept)) {
                None => (&ONES[..], 0.0, 1.0),
                Some(j) => (
                    &self.x[j][self.rows.start..],
                    self.centre[j],
                    self.scale.map_or(1.0, |scale| scale[j]),
                ),
            };
        let values = &values[..self.rows.len()];
        let pairs = &values.as_chunks().0.as_chunks().0[..self.rows.len() / PAIR];
        Column { values, pairs, centre, scale }
    }

    /// What is read in place of column j in the next group. After the last come the next rows.
    #[inline(always)]
    fn ahead(&self, j: usize) -> &[[f64; PAIR]] {
        let (next, len) = (j + TILE - usize::from(self.intercept), self.rows.len());
        let (x, first) = match self.x.get(next) {
            Some(x) => (Some(x), self.rows.start),
            None => (self.x.get(j % TILE), self.rows.end),
        };
        let values = x.and_then(|x| x.get(first..first + len));
        &values.unwrap_or(self.column(j).values).as_chunks().0[..len / PAIR]
    }
}
