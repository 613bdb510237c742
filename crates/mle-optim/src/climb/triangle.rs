//! Cholesky's factor and its inverse, on the widest vector instructions. nalgebra's own are
//! compiled for the narrowest, and dominate a climb over a hundred parameters.

use mle_core::vectorize;
use nalgebra::{Cholesky, DMatrix, Dyn};

/// L with L Lᵀ = `matrix`, if that is positive definite.
pub(crate) fn cholesky(mut matrix: DMatrix<f64>) -> Option<Cholesky<f64, Dyn>> {
    let size = matrix.nrows();
    vectorize!(|_| {
        for j in 0..size {
            let (done, rest) = matrix.as_mut_slice().split_at_mut(j * size);
            let column = &mut rest[j..size];
            subtract(column, j, |k| (done[k * size + j], &done[k * size + j..(k + 1) * size]));
            let scale = Some(column[0]).filter(|&pivot| pivot > 0.0)?.sqrt().recip();
            column.iter_mut().for_each(|entry| *entry *= scale);
        }
        Some(())
    })?;
    Some(Cholesky::pack_dirty(matrix))
}

/// D M D, for the diagonal D of `factors`.
pub(crate) fn scaled(mut matrix: DMatrix<f64>, factors: &[f64]) -> DMatrix<f64> {
    vectorize!(|_| {
        for (column, right) in matrix.as_mut_slice().chunks_mut(factors.len().max(1)).zip(factors) {
            for (entry, left) in column.iter_mut().zip(factors) {
                *entry = *entry * left * right;
            }
        }
    });
    matrix
}

/// L⁻ᵀ.
pub(crate) fn inverse_root(factor: &Cholesky<f64, Dyn>) -> DMatrix<f64> {
    let (l, size) = (factor.l_dirty(), factor.l_dirty().nrows());
    let mut root = DMatrix::identity(size, size);
    vectorize!(|_| {
        for j in 0..size {
            let (done, rest) = root.as_mut_slice().split_at_mut(j * size);
            // Column k is 0 below row k, so each group of four stops there.
            subtract(&mut rest[..j], j, |k| (l[(j, k)], &done[k * size..][..j.min(k / 4 * 4 + 4)]));
            let scale = l[(j, j)].recip();
            rest[..=j].iter_mut().for_each(|entry| *entry *= scale);
        }
    });
    root
}

/// Subtracts `count` multiples of columns, four at a time.
#[inline(always)]
fn subtract<'a>(out: &mut [f64], count: usize, term: impl Fn(usize) -> (f64, &'a [f64])) {
    for k in (0..count / 4).map(|group| 4 * group) {
        let ((a, w), (b, x), (c, y), (d, z)) = (term(k), term(k + 1), term(k + 2), term(k + 3));
        for ((((out, w), x), y), z) in out.iter_mut().zip(w).zip(x).zip(y).zip(z) {
            *out -= (a * w + b * x) + (c * y + d * z);
        }
    }
    for (factor, column) in (count / 4 * 4..count).map(term) {
        out.iter_mut().zip(column).for_each(|(out, x)| *out -= factor * x);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_match_nalgebra() {
        for size in [0, 1, 3, 4, 9, 38] {
            let half =
                DMatrix::from_fn(size, size + 9, |i, j| ((i * i + 3 * j + i * j) as f64).sin());
            let matrix = &half * half.transpose() + DMatrix::identity(size, size);
            let (ours, theirs) =
                (cholesky(matrix.clone()).unwrap(), matrix.clone().cholesky().unwrap());
            assert!((ours.l() - theirs.l()).norm() < 1e-12);
            let root = inverse_root(&ours);
            assert!((&root * root.transpose() - theirs.inverse()).norm() < 1e-12);
            assert!(size == 0 || cholesky(-matrix).is_none());
        }
    }
}
