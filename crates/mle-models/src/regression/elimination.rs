//! Symmetric elimination, M G Mᵀ = D, in plain or doubled precision.
//!
//! When G is a Gram matrix, row j of the unit triangle M takes from column j its regression on the
//! columns before it, and Dⱼ is the residual sum of squares. So one elimination gives the
//! least-squares solution, the inverse G⁻¹ = Mᵀ D⁻¹ M, and the columns that tie.

use std::ops::{Add, Div, Mul, Range, Sub};

use mle_core::vector::WIDTH;
use mle_core::vectorize;
use nalgebra::DMatrix;

use super::squares::doubled::Doubled;

/// `f64` or [`Doubled`].
pub(super) trait Precision:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn rounded(self) -> f64;
}

impl Precision for f64 {
    #[inline(always)]
    fn rounded(self) -> f64 {
        self
    }
}

impl Precision for Doubled {
    #[inline(always)]
    fn rounded(self) -> f64 {
        (self + Self::from(0.0)).0
    }
}

pub(super) struct Elimination<T> {
    size: usize,
    /// Lines in a row.
    stride: usize,
    /// The rows of M.
    multipliers: Vec<[T; WIDTH]>,
    /// The rows of M G, right from the diagonal on.
    reduced: Vec<[T; WIDTH]>,
    /// D, with 0 for each column that was refused.
    pub(super) pivots: Vec<T>,
}

impl<T: Precision> Elimination<T> {
    /// Eliminates the matrix of `entry(i, j)`, for i ≤ j. A column is passed over if `keep` refuses
    /// its row of M and its pivot.
    pub(super) fn new(
        size: usize,
        entry: impl Fn(usize, usize) -> T,
        keep: impl Fn(&[T], f64) -> bool,
    ) -> Self {
        let (zero, stride) = (T::from(0.0), size.div_ceil(WIDTH));
        let mut multipliers = vec![[zero; WIDTH]; size * stride];
        let mut reduced = multipliers.clone();
        let (mut pivots, mut inverses) = (Vec::with_capacity(size), Vec::with_capacity(size));
        let mut factors = Vec::with_capacity(size);
        for j in 0..size {
            let (done_m, row_m) = multipliers[..(j + 1) * stride].split_at_mut(j * stride);
            let (done_r, row_r) = reduced[..(j + 1) * stride].split_at_mut(j * stride);
            row_m.as_flattened_mut()[j] = T::from(1.0);
            (j..size).for_each(|k| row_r.as_flattened_mut()[k] = entry(j, k));
            vectorize!(|_| {
                factors.clear();
                let earlier = done_r.chunks_exact(stride).zip(&inverses);
                factors.extend(earlier.map(|(r, &inverse)| r.as_flattened()[j] * inverse));
                // Row k of M is 0 after its kth entry.
                subtract(row_m, 0..j.div_ceil(WIDTH), &factors, done_m, |line| line * WIDTH);
                subtract(row_r, j / WIDTH..stride, &factors, done_r, |_| 0);
            });
            let pivot = row_r.as_flattened()[j];
            let kept = pivot.rounded() > 0.0 && keep(&row_m.as_flattened()[..=j], pivot.rounded());
            pivots.push(if kept { pivot } else { zero });
            inverses.push(if kept { T::from(1.0) / pivot } else { zero });
        }
        Self { size, stride, multipliers, reduced, pivots }
    }

    /// Row j of M, up to its 1.
    pub(super) fn row(&self, j: usize) -> &[T] {
        &self.multipliers[j * self.stride..].as_flattened()[..=j]
    }

    /// Entry (j, k) of M G, for j ≤ k.
    pub(super) fn reduced(&self, j: usize, k: usize) -> T {
        self.reduced[j * self.stride..].as_flattened()[k]
    }

    /// Whether no column was refused.
    pub(super) fn is_regular(&self) -> bool {
        self.pivots.iter().all(|pivot| pivot.rounded() > 0.0)
    }
}

impl Elimination<f64> {
    /// Of a symmetric matrix. Only pivots that are no more than rounding are refused.
    pub(super) fn of(matrix: &DMatrix<f64>) -> Self {
        let keep = |row: &[f64], pivot| {
            pivot > 4.0 * f64::EPSILON * matrix[(row.len() - 1, row.len() - 1)]
        };
        Self::new(matrix.nrows(), |i, j| matrix[(j, i)], keep)
    }

    /// The upper triangle U with U Uᵀ = G⁻¹.
    pub(super) fn inverse_root(&self) -> DMatrix<f64> {
        self.scaled_columns(|j, factor, column| {
            column.iter_mut().zip(self.row(j)).for_each(|(u, m)| *u = m * factor);
        })
    }

    /// The lower triangle L with L Lᵀ = G, which may be singular.
    pub(super) fn root(&self) -> DMatrix<f64> {
        self.scaled_columns(|j, factor, column| {
            (j..self.size).for_each(|k| column[k] = self.reduced(j, k) * factor);
        })
    }

    fn scaled_columns(&self, fill: impl Fn(usize, f64, &mut [f64])) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.size, self.size);
        for (j, &pivot) in self.pivots.iter().enumerate().filter(|(_, pivot)| **pivot > 0.0) {
            fill(j, 1.0 / pivot.sqrt(), matrix.column_mut(j).as_mut_slice());
        }
        matrix
    }
}

/// Subtracts multiples of the `earlier` rows from some lines of `row`, two lines at a time. `first`
/// gives the first of those rows that is not 0 in a line.
#[inline(always)]
fn subtract<T: Precision>(
    row: &mut [[T; WIDTH]],
    lines: Range<usize>,
    factors: &[T],
    earlier: &[[T; WIDTH]],
    first: impl Fn(usize) -> usize,
) {
    let stride = row.len();
    for low in lines.clone().step_by(2) {
        let (high, first) = ((low + 1).min(lines.end - 1), first(low));
        let (mut left, mut right) = (row[low], row[high]);
        for (other, &factor) in
            earlier[first * stride..].chunks_exact(stride).zip(&factors[first..])
        {
            let (low, high) = (other[low], other[high]);
            for lane in 0..WIDTH {
                left[lane] = left[lane] - factor * low[lane];
            }
            for lane in 0..WIDTH {
                right[lane] = right[lane] - factor * high[lane];
            }
        }
        (row[low], row[high]) = (left, right);
    }
}
