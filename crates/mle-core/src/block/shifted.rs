//! Columns that are read where they lie, several side by side, which fetches them from memory
//! sooner than one at a time. A product with one vector is bound by memory, so it makes no copy.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::tile::{Vector, totals};
use super::{Block, Line, TILE};
use crate::vector::{WIDTH, level};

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

/// The whole lines of one column of Z.
#[derive(Clone, Copy)]
struct Column<'a> {
    lines: &'a [Line],
    centre: f64,
    scale: f64,
}

impl Column<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, line: usize) -> f64x8<S> {
        (f64x8::load(simd, &self.lines[line]) - self.centre) * self.scale
    }
}

impl Shifted<'_> {
    /// The most rows that it may have with an intercept.
    pub const MOST_ROWS: usize = 256;

    /// Sets the one column of `out` to Z m, with the bits of [`Block::set_product`].
    pub fn multiply(&self, m: &[f64], out: &mut Block) {
        out.set_rows(self.rows.len());
        let (out, rest) = out.column_mut(0).as_chunks_mut();
        dispatch!(level(), simd => {
            out.fill([0.0; WIDTH]);
            if !rest.is_empty() {
                let mut sum = f64x8::splat(simd, 0.0);
                for (j, &m) in m.iter().enumerate() {
                    sum = self.rest(simd, j, out.len()).mul_add(m, sum);
                }
                rest.copy_from_slice(&sum.to_array()[..rest.len()]);
            }
            for (group, m) in m.chunks(WIDTH).enumerate() {
                let (columns, mut factors) = (self.group::<WIDTH>(group, out.len()), [0.0; WIDTH]);
                factors.iter_mut().zip(m).for_each(|(factor, m)| *factor = *m);
                for (line, out) in out.iter_mut().enumerate() {
                    let mut sum = f64x8::load(simd, out);
                    for k in 0..WIDTH {
                        sum = columns[k].at(simd, line).mul_add(factors[k], sum);
                    }
                    sum.store(out);
                }
            }
        });
    }

    /// Adds Zᵀr to `sums`, where r is the one column of `other`.
    pub fn add_dots(&self, other: &Block, sums: &mut [f64]) {
        let (right, rest) = other.column(0).as_chunks();
        dispatch!(level(), simd => {
            for (group, sums) in sums.chunks_mut(WIDTH).enumerate() {
                let columns = self.group::<WIDTH>(group, right.len());
                let mut dots = [f64x8::splat(simd, 0.0); WIDTH];
                for (line, right) in right.iter().enumerate() {
                    for k in 0..WIDTH {
                        dots[k] = columns[k].at(simd, line).mul_add(f64x8::load(simd, right), dots[k]);
                    }
                }
                if !rest.is_empty() {
                    let last = f64x8::load(simd, &other.lines(0, right.len() + 1)[right.len()]);
                    for (k, dot) in dots.iter_mut().enumerate().take(sums.len()) {
                        *dot = self.rest(simd, group * WIDTH + k, right.len()).mul_add(last, *dot);
                    }
                }
                sums.iter_mut().zip(totals(dots).to_array()).for_each(|(sum, dot)| *sum += dot);
            }
        });
    }

    /// Sets `out` to Z.
    pub fn copy_to(&self, out: &mut Block) {
        dispatch!(level(), simd => self.copy_as::<_, f64x8<_>>(simd, out));
    }

    /// The same in either precision.
    #[inline(always)]
    pub(super) fn copy_as<S: Simd, V: Vector<S>>(&self, simd: S, out: &mut Block) {
        let (size, rows) = (usize::from(self.intercept) + self.x.len(), self.rows.len());
        out.make_room(if V::LEN == WIDTH { rows } else { rows.div_ceil(V::LEN) * WIDTH }, size);
        let (whole, step) = (rows / V::LEN, V::LEN / WIDTH);
        for group in 0..size.div_ceil(TILE) {
            let columns = self.group::<TILE>(group, whole * step);
            let places =
                [0, 1, 2, 3].map(|k| (size - 1).min(group * TILE + k) * out.stride / WIDTH);
            let lines = out.storage[out.start..].as_chunks_mut().0;
            for line in 0..whole {
                for k in 0..TILE {
                    let (low, high) = (step * line, step * line + step - 1);
                    V::packed(columns[k].at(simd, low), columns[k].at(simd, high))
                        .store(&mut lines[places[k] + line]);
                }
            }
        }
        for j in (0..size).filter(|_| whole * V::LEN < rows) {
            let last =
                V::packed(self.rest(simd, j, step * whole), self.rest(simd, j, step * whole + 1));
            last.store(&mut out.lines_mut(j, whole + 1)[whole]);
        }
    }

    /// A line of a column that may be cut short by the last row, padded with zeros.
    #[inline(always)]
    fn rest<S: Simd>(&self, simd: S, j: usize, line: usize) -> f64x8<S> {
        let (values, centre, scale) = self.column(j);
        let value = |lane: usize| values.get(line * WIDTH + lane).copied().unwrap_or(centre);
        let values =
            [value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)];
        (f64x8::load(simd, &values) - centre) * scale
    }

    /// The rows of a column before their shift, and its centre and scale.
    #[inline(always)]
    fn column(&self, j: usize) -> (&[f64], f64, f64) {
        static ONES: [f64; Shifted::MOST_ROWS] = [1.0; Shifted::MOST_ROWS];
        match j.checked_sub(usize::from(self.intercept)) {
            None => (&ONES[..self.rows.len()], 0.0, 1.0),
            Some(j) => (
                &self.x[j][self.rows.clone()],
                self.centre[j],
                self.scale.map_or(1.0, |scale| scale[j]),
            ),
        }
    }

    /// The first lines of N columns. Past the last column it repeats that one.
    #[inline(always)]
    fn group<const N: usize>(&self, group: usize, count: usize) -> [Column<'_>; N] {
        let last = usize::from(self.intercept) + self.x.len() - 1;
        let mut columns = [Column { lines: &[], centre: 0.0, scale: 0.0 }; N];
        for (k, column) in columns.iter_mut().enumerate() {
            let (values, centre, scale) = self.column(last.min(group * N + k));
            *column = Column { lines: &values.as_chunks().0[..count], centre, scale };
        }
        columns
    }
}
