//! A block of rows that stays in the cache, and the three products that passes over a tall matrix
//! are made of: Z M, Zᵀr and ZᵀWZ.
//!
//! Columns are aligned and padded with zeros, so the kernels see only whole vectors. Each keeps a
//! tile of sums in registers, and adds in an order that depends on nothing but the block's shape.

use std::array::from_fn;
use std::mem::take;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use nalgebra::DMatrix;

use crate::vector::{WIDTH, level};

type Line = [f64; WIDTH];

/// The side of a tile, in columns or in lines.
const TILE: usize = 4;
/// The rows of a tile of lines.
const SLAB: usize = TILE * WIDTH;
/// From so many columns on, the kernels look for zeros to skip, as a factor's indicators have.
const MANY: usize = 32;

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
}

impl Block {
    /// Zeros. `rows` is also the most that [`set_rows`](Self::set_rows) may ask for.
    pub fn new(rows: usize, columns: usize) -> Self {
        // The odd line keeps columns from falling in the same cache sets.
        let stride = rows.next_multiple_of(SLAB) + WIDTH;
        let storage = vec![0.0; stride * columns + WIDTH];
        let start = storage.as_ptr().align_offset(size_of::<Line>()) % WIDTH;
        Self { storage, start, stride, rows, columns }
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

    /// Sets this block to some rows of `columns`, measured from `origin`.
    pub fn set_centred(&mut self, columns: &[&[f64]], rows: Range<usize>, origin: &[f64]) {
        self.set_rows(rows.len());
        crate::vectorize!(|_| {
            for ((out, column), origin) in self.columns_mut().zip(columns).zip(origin) {
                for (out, x) in out.iter_mut().zip(&column[rows.clone()]) {
                    *out = x - origin;
                }
            }
        });
    }

    /// Sets this block to Z M. `matrix` holds M column by column, with a row for each column of Z.
    /// Zeros at the foot of M's columns cost nothing, so a triangular M takes half the time.
    pub fn set_product(&mut self, z: &Self, matrix: &[f64]) {
        assert_eq!(matrix.len(), z.columns * self.columns);
        self.set_rows(z.rows);
        dispatch!(level(), simd => {
            // Finding the columns that are not 0 pays only if they serve many combinations.
            let filled = |row: usize| {
                let is_filled = |&j: &usize| self.columns < MANY || z.slab(j, row).iter().any(|&x| x != 0.0);
                (0..z.columns).filter(is_filled).collect()
            };
            let slabs = (0..z.rows).step_by(SLAB).take(if self.columns < MANY { 1 } else { z.rows });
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

    /// `filled` lists the columns to use for each slab of rows, over and over.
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
        for (row, filled) in (0..z.rows).step_by(SLAB).zip(filled.iter().cycle()) {
            let mut sums = [[f64x8::splat(simd, 0.0); TILE]; N];
            for &j in filled.iter().take_while(|&&j| j < used) {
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

    /// Adds Zᵀr to `sums`, where r is a column of another block of as many rows.
    pub fn add_dots(&self, other: &Self, column: usize, sums: &mut [f64]) {
        let count = self.rows.div_ceil(WIDTH);
        let right = [other.lines(column, count)];
        dispatch!(level(), simd => {
            for (tile, sums) in sums[..self.columns].chunks_mut(WIDTH).enumerate() {
                let left: [_; WIDTH] = from_fn(|k| self.lines(tile * WIDTH + k, count));
                let [dots] = products(simd, left, right, count, 0..count);
                sums.iter_mut().zip(totals(dots)).for_each(|(sum, dot)| *sum += dot);
            }
        });
    }
}

/// ZᵀWZ, summed over blocks.
pub struct Gram {
    size: usize,
    /// The tiles on and below the diagonal.
    tiles: Vec<[Line; 2]>,
    weighted: Block,
}

impl Gram {
    /// Zeros, for blocks of this many columns.
    pub fn new(size: usize) -> Self {
        let side = size.div_ceil(TILE);
        let tiles = vec![[[0.0; WIDTH]; 2]; side * (side + 1) / 2];
        Self { size, tiles, weighted: Block::default() }
    }

    /// Adds the rows of `z`, each times its weight, which may be negative.
    pub fn add(&mut self, z: &Block, weights: Option<&[f64]>) {
        assert_eq!(z.columns, self.size);
        if weights.is_some() {
            if self.weighted.stride < z.stride {
                self.weighted = Block::new(z.stride - WIDTH, TILE);
            }
            self.weighted.set_rows(z.rows);
        }
        dispatch!(level(), simd => self.add_tiles(simd, z, weights));
    }

    #[inline(always)]
    fn add_tiles<S: Simd>(&mut self, simd: S, z: &Block, weights: Option<&[f64]>) {
        let count = z.rows.div_ceil(WIDTH);
        let mut tiles = self.tiles.iter_mut();
        for i in (0..self.size).step_by(TILE) {
            if let Some(weights) = weights {
                for (column, weighted) in (i..self.size).zip(self.weighted.columns_mut()) {
                    for ((out, x), w) in weighted.iter_mut().zip(z.column(column)).zip(weights) {
                        *out = x * w;
                    }
                }
            }
            let (source, first) = if weights.is_some() { (&self.weighted, 0) } else { (z, i) };
            let left: [_; TILE] = from_fn(|k| source.lines(first + k, count));
            let sparse = (self.size >= MANY)
                .then(|| sparse_lines(&left[..TILE.min(self.size - i)]))
                .flatten();
            for (j, tile) in (0..=i).step_by(TILE).zip(&mut tiles) {
                let right: [_; TILE] = from_fn(|k| z.lines(j + k, count));
                let sums = match &sparse {
                    None => square(simd, left, right, 0..count),
                    Some(lines) if lines.is_empty() => continue,
                    Some(lines) => square(simd, left, right, lines.iter().copied()),
                };
                for (line, sums) in tile.iter_mut().zip(sums.as_flattened().as_chunks().0) {
                    let sum =
                        f64x8::load_array(simd, totals(*sums)) + f64x8::load_array(simd, *line);
                    sum.store_array(line);
                }
            }
        }
    }

    /// Adds the rows of `z` to each sum, with its own column of weights.
    pub fn add_to_each(grams: &mut [Self], z: &Block, weights: &Block) {
        // They pass one scratch block along, since there may be thousands of them.
        let mut scratch =
            grams.first_mut().map(|first| take(&mut first.weighted)).unwrap_or_default();
        for (column, gram) in grams.iter_mut().enumerate().rev() {
            gram.weighted = scratch;
            gram.add(z, Some(weights.column(column)));
            scratch = if column > 0 { take(&mut gram.weighted) } else { Block::default() };
        }
    }

    /// The sum over the rows of both.
    pub fn merged(mut self, other: Self) -> Self {
        let sums = self.tiles.as_flattened_mut().as_flattened_mut();
        sums.iter_mut().zip(other.tiles.as_flattened().as_flattened()).for_each(|(a, b)| *a += b);
        self
    }

    /// Both triangles.
    pub fn matrix(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.size, self.size);
        let (size, entries, mut tiles) = (self.size, matrix.as_mut_slice(), self.tiles.iter());
        for top in (0..size).step_by(TILE) {
            for (left, tile) in (0..=top).step_by(TILE).zip(&mut tiles) {
                for (index, &entry) in tile.as_flattened().iter().enumerate() {
                    let (i, j) = (top + index % TILE, left + index / TILE);
                    if j <= i && i < size {
                        (entries[j * size + i], entries[i * size + j]) = (entry, entry);
                    }
                }
            }
        }
        matrix
    }

    /// Σ w zᵢ zⱼ.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        let (i, j) = (i.max(j), i.min(j));
        let tile = &self.tiles[i / TILE * (i / TILE + 1) / 2 + j / TILE];
        tile.as_flattened()[j % TILE * TILE + i % TILE]
    }
}

/// Whether the registers hold a whole tile. Otherwise it is done a column at a time.
#[inline(always)]
fn is_wide<S: Simd>(_: S) -> bool {
    S::f64s::LEN == WIDTH
}

/// The lines that are not 0 in every column, unless the first line shows that most will be.
#[inline(always)]
pub fn sparse_lines(columns: &[&[Line]]) -> Option<Vec<usize>> {
    let count = |line: usize| -> usize {
        columns.iter().map(|column| column[line].iter().filter(|&&x| x != 0.0).count()).sum()
    };
    let lines = columns[0].len();
    if lines == 0 || 2 * count(0) > WIDTH * columns.len() {
        return None;
    }
    // Shifting out the sign makes −0 a zero too.
    let bits = |line: usize| {
        columns.iter().flat_map(|column| column[line]).fold(0, |bits, x| bits | x.to_bits() << 1)
    };
    Some((0..lines).filter(|&line| bits(line) != 0).collect())
}

#[inline(always)]
fn square<S: Simd>(
    simd: S,
    left: [&[Line]; TILE],
    right: [&[Line]; TILE],
    lines: impl Iterator<Item = usize> + Clone,
) -> [[f64x8<S>; TILE]; TILE] {
    let count = left[0].len();
    if is_wide(simd) {
        return products(simd, left, right, count, lines);
    }
    let mut sums = [[f64x8::splat(simd, 0.0); TILE]; TILE];
    for (sums, right) in sums.iter_mut().zip(right) {
        [*sums] = products(simd, left, [right], count, lines.clone());
    }
    sums
}

/// The product of each right column with each left one over some of their `count` lines, lane by lane.
#[inline(always)]
fn products<S: Simd, const L: usize, const R: usize>(
    simd: S,
    left: [&[Line]; L],
    right: [&[Line]; R],
    count: usize,
    lines: impl Iterator<Item = usize>,
) -> [[f64x8<S>; L]; R] {
    assert!(left.iter().chain(&right).all(|lines| lines.len() == count));
    let mut sums = [[f64x8::splat(simd, 0.0); L]; R];
    for line in lines {
        for (sums, right) in sums.iter_mut().zip(right) {
            let factor = f64x8::load_array_ref(simd, &right[line]);
            for (sum, left) in sums.iter_mut().zip(left) {
                *sum = f64x8::load_array_ref(simd, &left[line]).mul_add(factor, *sum);
            }
        }
    }
    sums
}

/// The total of each vector's lanes.
#[inline(always)]
fn totals<S: Simd>([a, b, c, d, e, f, g, h]: [f64x8<S>; WIDTH]) -> Line {
    #[inline(always)]
    fn fold<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.unzip_low(b) + a.unzip_high(b)
    }
    fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h))).to_array()
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;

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
            let both = plain.merged(weighted);
            let weights = DMatrix::from_diagonal(&w.column(0).add_scalar(1.0));
            let found = both.matrix();
            assert_eq!(found, x.transpose() * weights * &x);

            let mut dots = DVector::zeros(columns);
            z.add_dots(&block(&w), 0, dots.as_mut_slice());
            assert_eq!(dots, x.transpose() * w.column(0));

            let mut product = Block::new(100, m.ncols());
            product.set_product(&z, m.as_slice());
            assert_eq!(DMatrix::from_fn(rows, m.ncols(), |i, k| product.column(k)[i]), &x * m);
        }
    }
}
