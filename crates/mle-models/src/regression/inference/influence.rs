//! How much each row moves the fit: what Firth's correction, sandwich errors and diagnostics share.
//!
//! With U Uᵀ the inverse information, a row's coordinates for predictor k are aₖ = Uₖᵀz, where Uₖ
//! holds U's rows for that predictor. The forms Q = aₐᵀa_b are then sums without cancellation, the
//! leverage is tr(W Q), and the row's score in those coordinates is Σ sₖ aₖ.

use mle_core::vectorize;
use nalgebra::{DMatrix, DVector};

use crate::block::Block;
use crate::regression::family::{Terms, pair, pairs};

/// A leverage this near 1 is 1: the row alone decides some coefficient.
const SOLE: f64 = 1e-10;

/// Uₖ for each predictor.
pub(crate) fn split(root: &DMatrix<f64>, predictors: usize) -> Vec<DMatrix<f64>> {
    let size = root.nrows() / predictors;
    (0..predictors).map(|k| root.rows(k * size, size).into_owned()).collect()
}

pub(crate) struct Influence<'a> {
    roots: &'a [DMatrix<f64>],
    /// aₖ.
    coordinates: Vec<Block>,
    /// Q, for each of the [`pairs`].
    pub(crate) forms: Block,
}

impl<'a> Influence<'a> {
    pub(crate) fn new(rows: usize, roots: &'a [DMatrix<f64>]) -> Self {
        let coordinates = roots.iter().map(|root| Block::new(rows, root.ncols())).collect();
        Self { roots, coordinates, forms: Block::new(rows, pair(roots.len(), 0)) }
    }

    /// Takes up a batch.
    pub(crate) fn load(&mut self, z: &Block) {
        for (block, root) in self.coordinates.iter_mut().zip(self.roots) {
            block.set_product(z, root.as_slice());
        }
        self.forms.set_rows(z.rows());
        vectorize!(|lanes| {
            for (forms, (a, b)) in self.forms.columns_mut().zip(pairs(self.roots.len())) {
                let (a, b) = (&self.coordinates[a], &self.coordinates[b]);
                forms.fill(0.0);
                for column in 0..a.columns() {
                    for ((form, &a), &b) in
                        forms.iter_mut().zip(a.column(column)).zip(b.column(column))
                    {
                        *form = lanes.mul_add(a, b, *form);
                    }
                }
            }
        });
    }

    pub(crate) fn leverage(&self, terms: &Terms, row: usize) -> f64 {
        self.contract(row, |index, _, _| terms.information.column(index)[row])
    }

    /// sᵀQ s.
    pub(crate) fn squared_score(&self, terms: &Terms, row: usize) -> f64 {
        self.contract(row, |_, a, b| terms.scores.column(a)[row] * terms.scores.column(b)[row])
    }

    /// Σ Q(a, b) · entry(pair, a, b).
    fn contract(&self, row: usize, entry: impl Fn(usize, usize, usize) -> f64) -> f64 {
        let part = |(index, (a, b))| {
            let product = entry(index, a, b) * self.forms.column(index)[row];
            if a == b { product } else { 2.0 * product }
        };
        pairs(self.roots.len()).enumerate().map(part).sum()
    }

    /// Turns each score s into (1 − W Q)⁻¹ s: nearly what it would be had the row been left out of
    /// the fit. That is NaN for a row of leverage 1.
    pub(crate) fn leave_out(&self, terms: &mut Terms) {
        let size = self.roots.len();
        if size == 1 {
            let rows = terms.information.column(0).iter().zip(self.forms.column(0));
            return vectorize!(|_| {
                for (score, (weight, form)) in terms.scores.column_mut(0).iter_mut().zip(rows) {
                    let rest = 1.0 - weight * form;
                    *score = if rest > SOLE { *score / rest } else { f64::NAN };
                }
            });
        }
        for row in 0..self.forms.rows() {
            let square =
                |block: &Block| DMatrix::from_fn(size, size, |a, b| block.column(pair(a, b))[row]);
            let rest = (DMatrix::identity(size, size)
                - square(&terms.information) * square(&self.forms))
            .lu();
            let scores = DVector::from_fn(size, |k, _| terms.scores.column(k)[row]);
            let solved = rest.solve(&scores).filter(|_| rest.determinant() > SOLE);
            for (k, column) in terms.scores.columns_mut().enumerate() {
                column[row] = solved.as_ref().map_or(f64::NAN, |solved| solved[k]);
            }
        }
    }

    /// Each row's score, times `factor`. The batch must be loaded again before any other use.
    pub(crate) fn scores(&mut self, terms: &Terms, factor: f64) -> &Block {
        let (sums, others) = self.coordinates.split_first_mut().expect("there is a predictor");
        vectorize!(|_| {
            for (column, sums) in sums.columns_mut().enumerate() {
                sums.iter_mut()
                    .zip(terms.scores.column(0))
                    .for_each(|(sum, score)| *sum *= score * factor);
                for (k, other) in others.iter().enumerate() {
                    for ((sum, score), a) in
                        sums.iter_mut().zip(terms.scores.column(k + 1)).zip(other.column(column))
                    {
                        *sum += score * factor * a;
                    }
                }
            }
        });
        sums
    }
}
