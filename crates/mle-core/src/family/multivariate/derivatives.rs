//! The multivariate normal's log-likelihood and its derivatives, from the rows' moments alone. A
//! recorded Hessian would be too large past a dozen columns.
//!
//! With P = Σ⁻¹ and u = P (x − μ), a row's score is u for the mean, and c (uₐ u_b − Pₐ_b) for a
//! covariance, where c is ½ on the diagonal and otherwise 1.

use nalgebra::{DMatrix, DVector};

use super::MultivariateNormal;
use super::ellipsoid::Ellipsoid;
use crate::{Evaluation, Family, Objective, Order, Scatter};

/// Σ w, Σ w z and Σ w z zᵀ, for z measured from a normal's mean.
pub struct CentredSums {
    /// Σ w.
    pub count: f64,
    /// Σ w z.
    pub first: DVector<f64>,
    /// Σ w z zᵀ.
    pub second: DMatrix<f64>,
}

impl CentredSums {
    /// The c above.
    pub fn half_on_diagonal((a, b): (usize, usize)) -> f64 {
        if a == b { 0.5 } else { 1.0 }
    }

    /// Adds the rows' gradient under the precision `p`, and their Hessian if `to` has one. `places`
    /// says where the means are among the parameters, and then the covariances of `pairs`.
    pub fn add_derivatives(
        &self,
        p: &DMatrix<f64>,
        pairs: &[(usize, usize)],
        places: &[usize],
        to: &mut Evaluation,
    ) {
        let (n, m, u, half) =
            (self.count, p * &self.first, p * &self.second * p, Self::half_on_diagonal);
        let (means, spreads) = places.split_at(p.nrows());
        let spreads = || pairs.iter().copied().zip(spreads.iter().copied());
        means.iter().zip(&m).for_each(|(&at, m)| to.gradient[at] += m);
        spreads().for_each(|(ab, at)| to.gradient[at] += half(ab) * (u[ab] - n * p[ab]));
        if to.hessian.is_empty() {
            return;
        }
        for (i, &mean) in means.iter().enumerate() {
            means.iter().enumerate().for_each(|(j, &at)| to.hessian[(at, mean)] -= n * p[(i, j)]);
            for ((a, b), at) in spreads() {
                let cross = half((a, b)) * (p[(i, a)] * m[b] + p[(i, b)] * m[a]);
                to.hessian[(at, mean)] -= cross;
                to.hessian[(mean, at)] -= cross;
            }
        }
        let term = |ac, bd| n * p[ac] * p[bd] - p[ac] * u[bd] - u[ac] * p[bd];
        for ((a, b), left) in spreads() {
            for ((c, d), right) in spreads() {
                let both = term((c, a), (d, b)) + term((d, a), (c, b));
                to.hessian[(right, left)] += half((a, b)) * half((c, d)) * both;
            }
        }
    }
}

pub(super) struct Summed {
    pub(super) family: MultivariateNormal,
    pub(super) scatter: Scatter,
}

impl Objective for Summed {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let mut at = Evaluation::zero(values.len(), order);
        let (mean, covariance) = self.family.joint_moments(values);
        let Ok(ellipsoid) = Ellipsoid::new(mean.as_slice(), &covariance) else {
            return Evaluation { value: f64::NAN, ..at };
        };
        let (count, (centre, spread)) = (self.scatter.count(), self.scatter.moments());
        let (gap, precision) = (centre - mean, ellipsoid.precision());
        let second = (spread + &gap * gap.transpose()) * count;
        at.value = count * ellipsoid.ln_peak() - 0.5 * precision.dot(&second);
        at.noise =
            f64::EPSILON * (count * ellipsoid.ln_peak().abs() + precision.abs().dot(&second.abs()));
        if order > Order::Value {
            let (pairs, places) =
                (Vec::from_iter(self.family.pairs()), Vec::from_iter(0..values.len()));
            CentredSums { count, first: gap * count, second }
                .add_derivatives(&precision, &pairs, &places, &mut at);
        }
        at
    }
}
