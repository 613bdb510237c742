//! ZᵀWZ, in double precision or, at twice the speed, in single.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8};
use nalgebra::DMatrix;

use super::tile::{Vector, products, square, totals};
use super::{Block, Line, MANY, Precision, TILE};
use crate::vector::{WIDTH, level};

/// ZᵀWZ for one or several W, summed over blocks.
pub struct Gram {
    size: usize,
    /// For each W, the tiles on and below the diagonal.
    sums: Vec<[Line; 2]>,
    /// Room for the weights, and for a tile's columns times those.
    weighted: (Vec<Line>, Block),
}

impl Gram {
    /// Zeros, for blocks of this many columns.
    pub fn new(size: usize) -> Self {
        Self::several(size, 1)
    }

    /// The same for `count` columns of weights.
    pub fn several(size: usize, count: usize) -> Self {
        let sums = vec![[[0.0; WIDTH]; 2]; tile_count(size) * count];
        Self { size, sums, weighted: Default::default() }
    }

    /// Adds the rows of `z`, each times its weight, which may be negative.
    pub fn add(&mut self, z: &Block, weights: Option<&[f64]>) {
        self.add_each(z, &|_| weights);
    }

    /// The same for each W. The blocks' sums are added in double precision, whatever their own.
    pub fn add_each<'w>(&mut self, z: &Block, weights: &dyn Fn(usize) -> Option<&'w [f64]>) {
        assert_eq!(z.columns, self.size);
        let Self { sums, weighted, .. } = self;
        match z.precision {
            Precision::Double => {
                dispatch!(level(), simd => add_sums::<_, f64x8<_>>(simd, sums, z, weights, weighted))
            }
            Precision::Single => {
                dispatch!(level(), simd => add_sums::<_, f32x16<_>>(simd, sums, z, weights, weighted))
            }
        }
    }

    /// The sum over the rows of both.
    pub fn merged(mut self, other: Self) -> Self {
        let sums = self.sums.as_flattened_mut().as_flattened_mut();
        sums.iter_mut().zip(other.sums.as_flattened().as_flattened()).for_each(|(a, b)| *a += b);
        self
    }

    /// Both triangles, for the first W.
    pub fn matrix(&self) -> DMatrix<f64> {
        self.matrices().next().unwrap_or_default()
    }

    /// Both triangles, for each W.
    pub fn matrices(&self) -> impl Iterator<Item = DMatrix<f64>> {
        let size = self.size;
        self.sums.chunks(tile_count(size)).map(move |tiles| {
            let (mut entries, mut tiles) = (vec![0.0; size * size], tiles.iter());
            for top in (0..size).step_by(TILE) {
                for (left, tile) in (0..=top).step_by(TILE).zip(&mut tiles) {
                    let mut set = |index: usize| {
                        let (i, j) = (top + index % TILE, left + index / TILE);
                        let entry = tile.as_flattened()[index];
                        (entries[j * size + i], entries[i * size + j]) = (entry, entry);
                    };
                    if left < top && top + TILE <= size {
                        (0..TILE * TILE).for_each(set);
                    } else {
                        for i in 0..TILE.min(size - top) {
                            (0..TILE.min(top + i + 1 - left)).for_each(|j| set(j * TILE + i));
                        }
                    }
                }
            }
            DMatrix::from_vec(size, size, entries)
        })
    }

    /// Σ w zᵢ zⱼ, for the first W.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        let (i, j) = (i.max(j), i.min(j));
        let tile = &self.sums[i / TILE * (i / TILE + 1) / 2 + j / TILE];
        tile.as_flattened()[j % TILE * TILE + i % TILE]
    }
}

/// The tiles of one sum. A sum of no columns has one too, so that it can be told from the next.
fn tile_count(size: usize) -> usize {
    let side = size.div_ceil(TILE).max(1);
    side * (side + 1) / 2
}

#[inline(always)]
fn add_sums<'w, S: Simd, V: Vector<S>>(
    simd: S,
    sums: &mut [[Line; 2]],
    z: &Block,
    weights: &dyn Fn(usize) -> Option<&'w [f64]>,
    (padded, weighted): &mut (Vec<Line>, Block),
) {
    for (k, tiles) in sums.chunks_mut(tile_count(z.columns)).enumerate() {
        let weights = weights(k);
        if let Some(weights) = weights {
            weighted.make_room(z.rows, TILE);
            padded.resize(z.rows.div_ceil(WIDTH), [0.0; WIDTH]);
            let (whole, rest) = weights.split_at(weights.len() / V::LEN * V::LEN);
            let mut last = [0.0; 2 * WIDTH];
            last[..rest.len()].copy_from_slice(rest);
            let pieces = whole.chunks_exact(V::LEN).chain([&last[..V::LEN]]);
            for (line, piece) in padded.iter_mut().zip(pieces) {
                let (low, high) = (&piece[..WIDTH], &piece[V::LEN - WIDTH..]);
                V::packed(f64x8::from_slice(simd, low), f64x8::from_slice(simd, high)).store(line);
            }
        }
        add_tiles::<S, V>(simd, tiles, z, weights.map(|_| &padded[..]), weighted);
    }
}

#[inline(always)]
fn add_tiles<S: Simd, V: Vector<S>>(
    simd: S,
    tiles: &mut [[Line; 2]],
    z: &Block,
    weights: Option<&[Line]>,
    weighted: &mut Block,
) {
    let (count, mut tiles) = (z.rows.div_ceil(WIDTH), tiles.iter_mut());
    let mut filled = Vec::new();
    for i in (0..z.columns).step_by(TILE) {
        if let Some(weights) = weights {
            for k in 0..TILE {
                let lines = weighted.lines_mut(k, count).iter_mut().zip(z.lines(i + k, count));
                for ((out, line), weights) in lines.zip(weights) {
                    (V::load(simd, line) * V::load(simd, weights)).store(out);
                }
            }
        }
        let (source, first) = if weights.is_some() { (&*weighted, 0) } else { (z, i) };
        let left: [_; TILE] = from_fn(|k| source.lines(first + k, count));
        if z.columns >= MANY {
            filled.push(filled_lines(&from_fn::<_, TILE, _>(|k| z.lines(i + k, count))));
        }
        for (j, tile) in (0..=i).step_by(TILE).zip(&mut tiles) {
            let shared = filled.last().map_or(u64::MAX, |last| last & filled[j / TILE]);
            if shared == 0 {
                continue;
            }
            let right: [_; TILE] = from_fn(|k| z.lines(j + k, count));
            let [low, high] = match shared {
                u64::MAX if z.columns - i <= 2 => half_square(simd, [left[0], left[1]], right),
                u64::MAX => square::<S, V>(simd, left, right, 0..count),
                _ => square(simd, left, right, set_bits(shared)),
            };
            for (line, sum) in tile.iter_mut().zip(V::finished(totals(low), totals(high))) {
                (sum + f64x8::load(simd, line)).store(line);
            }
        }
    }
}

/// A bit for each line that is not 0 in every column, or all bits if the first shows that most will be.
#[inline(always)]
pub fn filled_lines(columns: &[&[Line]]) -> u64 {
    let lines = columns[0].len();
    let first = columns.iter().flat_map(|column| column.first()).flatten();
    if lines >= 64 || 2 * first.filter(|&&x| x != 0.0).count() > WIDTH * columns.len() {
        return u64::MAX;
    }
    let mut filled = 0;
    for line in 0..lines {
        let mut bits = [0; WIDTH];
        for column in columns {
            bits = from_fn(|lane| bits[lane] | column[line][lane].to_bits());
        }
        // Shifting out the sign makes −0 a zero too.
        filled |= u64::from(bits.into_iter().fold(0, |all, bits| all | bits) << 1 != 0) << line;
    }
    filled
}

/// The places of the bits that are set.
#[inline(always)]
fn set_bits(bits: u64) -> impl Iterator<Item = usize> + Clone {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// [`square`], where the last two left columns only fill the tile.
#[inline(always)]
fn half_square<S: Simd, V: Vector<S>>(
    simd: S,
    left: [&[Line]; 2],
    right: [&[Line]; TILE],
) -> [[V; WIDTH]; 2] {
    let count = left[0].len();
    let [[a, b], [c, d], [e, f], [g, h]] = products(simd, left, right, count, 0..count);
    [[a, b, b, b, c, d, d, d], [e, f, f, f, g, h, h, h]]
}
