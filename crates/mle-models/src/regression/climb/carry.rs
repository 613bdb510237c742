//! Carries a Hessian from one point to the next, for little more than the price of a gradient.
//!
//! The rows' weights depend on θ only through η. Where η is a sum over many columns, they say little
//! about any other direction. So a step changes H = ZᵀWZ mostly by a factor, and along three directions V:
//! the intercept, θ and the step. The pass for the gradient also finds Y = ZᵀWZ V, and then
//!
//!   H ← γ (H − H V (VᵀH V)⁻¹ VᵀH) + Y (VᵀY)⁻¹ Yᵀ,  where γ is the ratio of the sums of the weights.
//!
//! This is the block form of BFGS, with exact products. It only steers, so other designs lose no more
//! than speed. References: Erdogdu (2016), JMLR 17(215); Gao and Goldfarb (2018), SIAM J. Optim. 28(2).

use mle_core::{Evaluation, Update, vectorize};
use nalgebra::{DMatrix, DVector};

use crate::block::Block;
use crate::regression::family::Terms;
use crate::regression::rows::Batch;

/// V.
#[derive(Clone)]
pub(super) struct Directions(pub(super) DMatrix<f64>);

impl Directions {
    pub(super) const COUNT: usize = 3;

    /// The step keeps only the part that the others lack, which may be none.
    pub(super) fn new(theta: &[f64], from: &[f64]) -> Self {
        let [slopes, earlier] = [theta, from].map(|all| DVector::from_column_slice(&all[1..]));
        let step = &slopes - earlier;
        let new = &step - &slopes * (step.dot(&slopes) / slopes.norm_squared());
        let mut directions = DMatrix::zeros(theta.len(), Self::COUNT);
        directions[0] = 1.0;
        directions.column_mut(1).copy_from_slice(theta);
        if new.norm() > 1e-6 * step.norm() {
            directions.view_mut((1, 2), new.shape()).copy_from(&new.normalize());
        }
        Self(directions)
    }

    /// Brings `hessian`, which is −H, up to date. `at` holds −Y in place of a Hessian.
    pub(super) fn update(&self, hessian: &DMatrix<f64>, mut at: Evaluation) -> Update {
        let new = -std::mem::replace(&mut at.hessian, hessian.clone());
        let old = -(hessian * &self.0);
        let factor = |products: &DMatrix<f64>| {
            let mut curvature = self.0.tr_mul(products);
            // A step that adds no direction is a column of zeros, which then changes nothing.
            curvature[(2, 2)] += f64::from(curvature[(2, 2)] == 0.0);
            curvature.cholesky()
        };
        let Some((before, now)) = factor(&old).zip(factor(&new)) else {
            return Update { at, sure: 0.0 };
        };
        let ratio = new[0] / old[0];
        at.hessian.gemm(ratio, &old, &before.solve(&old.transpose()), ratio);
        at.hessian.gemm(-1.0, &new, &now.solve(&new.transpose()), 1.0);
        let slopes = self.0.tr_mul(&at.gradient);
        Update { sure: slopes.dot(&now.solve(&slopes)), at }
    }
}

/// The work on a batch of rows.
pub(super) struct Along<'a> {
    directions: &'a Directions,
    /// Z V, less the intercept's column of ones.
    changes: Block,
    weighted: Block,
}

impl<'a> Along<'a> {
    pub(super) fn new(directions: &'a Directions, rows: usize) -> Self {
        let [changes, weighted] =
            [Directions::COUNT - 1, Directions::COUNT + 1].map(|columns| Block::new(rows, columns));
        Self { directions, changes, weighted }
    }

    /// Finds Z V, and sets `eta` to its column Zθ.
    pub(super) fn predict(&mut self, batch: Batch<'_>, eta: &mut Block) {
        let directions = &self.directions.0;
        batch.z.multiply(&directions.as_slice()[directions.nrows()..], &mut self.changes);
        eta.set_rows(batch.y.len());
        eta.column_mut(0).copy_from_slice(self.changes.column(0));
    }

    /// The scores, and then W Z V.
    pub(super) fn beside_scores(&mut self, terms: &Terms) -> &Block {
        let weights = terms.information.column(0);
        self.weighted.set_rows(weights.len());
        self.weighted.column_mut(0).copy_from_slice(terms.scores.column(0));
        self.weighted.column_mut(1).copy_from_slice(weights);
        for (k, out) in self.weighted.columns_mut().skip(2).enumerate() {
            let rows = out.iter_mut().zip(self.changes.column(k)).zip(weights);
            vectorize!(|_| rows.for_each(|((out, change), weight)| *out = change * weight));
        }
        &self.weighted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn negative_definite(seed: usize) -> DMatrix<f64> {
        let half = DMatrix::from_fn(6, 9, |i, j| ((i * i + 3 * j + i * j + seed) as f64).sin());
        -(&half * half.transpose() + DMatrix::identity(6, 6))
    }

    #[test]
    fn an_update_is_exact_along_the_intercept_the_coefficients_and_the_step() {
        let (old, new) = (negative_definite(1), negative_definite(2));
        let theta = DVector::from_fn(6, |i, _| (i as f64).cos());
        // A step along θ adds no direction.
        for step in [DVector::from_fn(6, |i, _| 0.1 * i as f64), &theta * 0.5] {
            let directions = Directions::new(theta.as_slice(), (&theta - &step).as_slice());
            let (gradient, hessian) = (-&new * &step, &new * &directions.0);
            let at = Evaluation { value: 0.0, noise: 0.0, gradient: gradient.clone(), hessian };
            let Update { at, sure } = directions.update(&old, at);

            let error = &at.hessian - &new;
            assert!(
                error.column(0).norm() + (&error * &theta).norm() + (&error * &step).norm() < 1e-12
            );
            assert!((sure - step.dot(&gradient)).abs() < 1e-12);
            assert!(error.norm() > 0.1 && (-at.hessian).cholesky().is_some());
        }
    }
}
