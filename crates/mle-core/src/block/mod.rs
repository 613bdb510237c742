//! A block of rows that stays in the cache, and the three products that passes over a tall matrix
//! are made of: Z M, Zᵀr and ZᵀWZ.
//!
//! Columns are aligned and padded with zeros, so the kernels see only whole vectors. Each keeps a
//! tile of sums in registers, and adds in an order that depends on nothing but the block's shape.

mod gram;
mod shifted;
mod tile;

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use crate::vector::{WIDTH, level};
pub use gram::{Gram, filled_lines};
pub use shifted::{Product, Shifted};
use tile::{is_wide, products, square, totals};

type Line = [f64; WIDTH];

/// The side of a tile, in columns or in lines.
const TILE: usize = 4;
/// The rows of a tile of lines.
const SLAB: usize = TILE * WIDTH;
/// From so many columns on, the kernels look for zeros to skip, as a factor's indicators have.
const MANY: usize = 32;

/// How a block holds its numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Precision {
    /// As `f64`.
    #[default]
    Double,
    /// Two to each `f64`. Such a block serves only a [`Gram`], at twice the speed.
    Single,
}

/// Some rows of a matrix, column by column.
#[derive(Default)]
pub struct Block {
    storage: Vec<f64>,
    /// Where the first aligned number is.
    start: usize,
    /// Numbers from one column to the next.
    stride: usize,
    rows: usize,
    columns: usize,
    precision: Precision,
}

impl Block {
    /// Zeros. `rows` is also the most that [`set_rows`](Self::set_rows) may ask for.
    pub fn new(rows: usize, columns: usize) -> Self {
        // The odd line keeps columns from falling in the same cache sets.
        let stride = rows.next_multiple_of(SLAB) + WIDTH;
        let storage = vec![0.0; stride * columns + WIDTH];
        let start = storage.as_ptr().align_offset(size_of::<Line>()) % WIDTH;
        Self { storage, start, stride, rows, columns, precision: Precision::Double }
    }

    /// How many rows are in use.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many columns it has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Changes how many rows are in use.
    pub fn set_rows(&mut self, rows: usize) {
        assert!(rows < self.stride);
        if rows < self.rows {
            self.columns_mut().for_each(|column| column[rows..].fill(0.0));
        }
        self.rows = rows;
    }

    /// The same for scratch, which grows as needed and keeps its columns.
    fn make_room(&mut self, rows: usize, columns: usize) {
        if self.stride < rows + WIDTH {
            *self = Self::new(rows, columns);
        }
        self.set_rows(rows);
    }

    /// One column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.storage[self.start + column * self.stride..][..self.rows]
    }

    /// One column, to change.
    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.storage[self.start + column * self.stride..][..self.rows]
    }

    /// Every column, to change.
    #[inline(always)]
    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let rows = self.rows;
        let columns = self.storage[self.start..].chunks_exact_mut(self.stride);
        columns.take(self.columns).map(move |column| &mut column[..rows])
    }

    /// The first lines of a column. Past the last column it repeats that one, to fill a tile.
    #[inline(always)]
    pub fn lines(&self, column: usize, count: usize) -> &[Line] {
        let at = self.start + column.min(self.columns - 1) * self.stride;
        &self.storage[at..].as_chunks().0[..count]
    }

    #[inline(always)]
    fn lines_mut(&mut self, column: usize, count: usize) -> &mut [Line] {
        &mut self.storage[self.start + column * self.stride..].as_chunks_mut().0[..count]
    }

    /// Sets this block to some rows of `columns`, measured from `origin`.
    pub fn set_centred(&mut self, columns: &[&[f64]], rows: Range<usize>, origin: &[f64]) {
        Shifted { intercept: false, x: columns, rows, centre: origin, scale: None }.copy_to(
            self,
            Precision::Double,
            None,
        );
    }

    /// Sets this block to Z M. `matrix` holds M column by column, with a row for each column of Z.
    /// Zeros at the foot of M's columns cost nothing, so a triangular M takes half the time.
    pub fn set_product(&mut self, z: &Self, matrix: &[f64]) {
        assert_eq!(matrix.len(), z.columns * self.columns);
        self.set_rows(z.rows);
        dispatch!(level(), simd => {
            // Finding the columns that are not 0 pays only if they serve many combinations.
            let filled = |row: usize| {
                (0..z.columns).filter(|&j| z.slab(j, row).iter().any(|&x| x != 0.0)).collect()
            };
            let slabs = (0..z.rows).step_by(SLAB).take_while(|_| self.columns >= MANY);
            let filled: Vec<Vec<usize>> = slabs.map(filled).collect();
            let tiled = if is_wide(simd) { self.columns / TILE * TILE } else { 0 };
            for first in (0..tiled).step_by(TILE) {
                self.set_combinations::<_, TILE>(simd, first, z, matrix, &filled);
            }
            for first in tiled..self.columns {
                self.set_combinations::<_, 1>(simd, first, z, matrix, &filled);
            }
        });
    }

    #[inline(always)]
    fn slab(&self, column: usize, row: usize) -> &[f64] {
        &self.storage[self.start + column * self.stride + row..][..SLAB]
    }

    /// `filled` lists the columns to use for each slab of rows, unless it is empty.
    #[inline(always)]
    fn set_combinations<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        first: usize,
        z: &Self,
        matrix: &[f64],
        filled: &[Vec<usize>],
    ) {
        let factors: [&[f64]; N] = from_fn(|k| &matrix[(first + k) * z.columns..][..z.columns]);
        let used = |column: &&[f64]| column.iter().rposition(|&m| m != 0.0).map_or(0, |j| j + 1);
        let used = factors.iter().map(used).max().unwrap_or(0);
        // The last combinations skip nothing, so a NaN in a row shows even where its factor is 0.
        let used = if first + N == self.columns { z.columns } else { used };
        let factors = factors.map(|column| &column[..used]);
        for row in (0..z.rows).step_by(SLAB) {
            let mut sums = [[f64x8::splat(simd, 0.0); TILE]; N];
            let filled = filled.get(row / SLAB);
            for place in 0..filled.map_or(used, |filled| filled.partition_point(|&j| j < used)) {
                let j = filled.map_or(place, |filled| filled[place]);
                let lines = z.slab(j, row).as_chunks().0;
                for (sums, factors) in sums.iter_mut().zip(factors) {
                    for (sum, line) in sums.iter_mut().zip(lines) {
                        *sum = f64x8::load_array_ref(simd, line).mul_add(factors[j], *sum);
                    }
                }
            }
            for (k, sums) in sums.iter().enumerate() {
                let at = self.start + (first + k) * self.stride + row;
                let lines = self.storage[at..][..SLAB].as_chunks_mut().0;
                sums.iter().zip(lines).for_each(|(sum, line)| sum.store_array(line));
            }
        }
    }

    /// Adds ZᵀR to `sums`, column by column, where R is another block of as many rows.
    pub fn add_all_dots(&self, other: &Self, sums: &mut [f64]) {
        let count = self.rows.div_ceil(WIDTH);
        for (tile, sums) in sums.chunks_mut(TILE * self.columns.max(1)).enumerate() {
            if sums.len() == self.columns {
                return self.add_dots(other, tile * TILE, sums);
            }
            let right = from_fn(|k| other.lines(tile * TILE + k, count));
            dispatch!(level(), simd => {
                for first in (0..self.columns).step_by(TILE) {
                    let left = from_fn(|k| self.lines(first + k, count));
                    let [low, high] = square::<_, f64x8<_>>(simd, left, right, 0..count);
                    let dots = [totals(low).to_array(), totals(high).to_array()];
                    for (sums, dots) in sums.chunks_mut(self.columns).zip(dots.as_flattened().chunks(TILE)) {
                        sums[first..].iter_mut().zip(dots).for_each(|(sum, dot)| *sum += dot);
                    }
                }
            });
        }
    }

    /// Adds Zᵀr to `sums`, where r is a column of another block of as many rows.
    pub fn add_dots(&self, other: &Self, column: usize, sums: &mut [f64]) {
        let count = self.rows.div_ceil(WIDTH);
        let right = [other.lines(column, count)];
        dispatch!(level(), simd => {
            for (tile, sums) in sums[..self.columns].chunks_mut(WIDTH).enumerate() {
                let left: [_; WIDTH] = from_fn(|k| self.lines(tile * WIDTH + k, count));
                let [dots]: [[f64x8<_>; WIDTH]; 1] = products(simd, left, right, count, 0..count);
                sums.iter_mut().zip(totals(dots).to_array()).for_each(|(sum, dot)| *sum += dot);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    /// Small whole numbers, so that every product is exact in any order.
    fn whole(rows: usize, columns: usize, seed: usize) -> DMatrix<f64> {
        DMatrix::from_fn(rows, columns, |i, j| {
            ((i * i * 7 + j * 13 + i * j + seed) % 11) as f64 - 5.0
        })
    }

    fn block(matrix: &DMatrix<f64>) -> Block {
        let mut block = Block::new(100, matrix.ncols());
        block.columns_mut().for_each(|column| column.fill(f64::NAN));
        block.set_rows(matrix.nrows());
        for (column, values) in block.columns_mut().zip(matrix.column_iter()) {
            column.copy_from_slice(values.as_slice());
        }
        block
    }

    #[test]
    fn products_match_nalgebra_at_ragged_sizes() {
        for (rows, columns) in [(1, 1), (7, 3), (8, 4), (33, 5), (64, 9), (100, 18), (99, 45)] {
            let (x, w, m) =
                (whole(rows, columns, 1), whole(rows, 1, 2), whole(columns, columns + 2, 3));
            let x = x
                .map_with_location(|i, j, x| if j < 20 || (i + 3 * j) % 70 == 0 { x } else { 0.0 });
            let z = block(&x);

            let (mut plain, mut weighted) = (Gram::new(columns), Gram::new(columns));
            plain.add(&z, None);
            weighted.add(&z, Some(w.as_slice()));
            let weights = DMatrix::from_diagonal(&w.column(0).add_scalar(1.0));
            assert_eq!(plain.merged(weighted).matrix(), x.transpose() * weights * &x);

            let mut dots = DVector::zeros(columns);
            z.add_dots(&block(&w), 0, dots.as_mut_slice());
            assert_eq!(dots, x.transpose() * w.column(0));

            let mut product = Block::new(100, m.ncols());
            product.set_product(&z, m.as_slice());
            assert_eq!(DMatrix::from_fn(rows, m.ncols(), |i, k| product.column(k)[i]), &x * m);
        }
    }

    #[test]
    fn shifted_columns_match_nalgebra() {
        let (mut copy, mut single, mut out) =
            (Block::default(), Block::default(), Block::new(48, 1));
        for (rows, size) in [(48, 1), (43, 9), (40, 9), (24, 9), (5, 9), (37, 4), (8, 17)] {
            let (x, r, m) = (whole(60, size - 1, 1), whole(rows, 1, 2), whole(size, 1, 3));
            let (centre, scale) = (whole(size - 1, 1, 4), whole(size - 1, 1, 5));
            let shift = |i: usize, j: usize| (x[(i + 3, j)] - centre[j]) * scale[j];
            let z = DMatrix::from_fn(rows, size - 1, shift).insert_column(0, 1.0);
            let (x, centre, scale) =
                (&Vec::from_iter(x.as_slice().chunks(60)), centre.as_slice(), scale.as_slice());
            let shifted =
                Shifted { intercept: true, x, rows: 3..3 + rows, centre, scale: Some(scale) };

            if copy.columns() != size {
                (copy, single) = Default::default();
            }
            shifted.copy_to(&mut copy, Precision::Double, None);
            let mut gram = Gram::new(size);
            gram.add(&copy, None);
            shifted.copy_to(&mut single, Precision::Single, Some((m.as_slice(), &mut out)));
            assert_eq!(out.column(0), (&z * &m).as_slice());
            gram.add(&single, Some(r.as_slice()));
            let weights = DMatrix::from_diagonal(&r.column(0).add_scalar(1.0));
            assert_eq!(gram.matrix(), z.transpose() * weights * &z);

            let mut dots = DVector::zeros(size);
            shifted.add_dots(&block(&r), dots.as_mut_slice());
            shifted.multiply(m.as_slice(), &mut out);
            assert_eq!(dots, z.transpose() * r.column(0));
            assert_eq!(out.column(0), (z * m).as_slice());
        }
    }
}
