//! A multivariate normal density, factored for use on many rows.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::block::Block;
use crate::family::kit::LN_TAU;
use crate::{Real, vectorize};

/// For each column, the combination of it and the earlier ones that is uncorrelated with those, and
/// that combination's variance: the rows of L⁻¹, and D, in Σ = L D Lᵀ.
pub(super) fn residuals<R: Real>(
    size: usize,
    covariance: impl Fn(usize, usize) -> R,
) -> Vec<(Vec<R>, R)> {
    let mut found: Vec<(Vec<R>, R)> = Vec::with_capacity(size);
    for j in 0..size {
        let (mut own, mut left) = (vec![R::from(0.0); j + 1], covariance(j, j));
        own[j] = R::from(1.0);
        for (earlier, variance) in &found {
            let shared =
                super::total(earlier.iter().enumerate().map(|(i, &v)| v * covariance(i, j)));
            let slope = shared / *variance;
            own.iter_mut().zip(earlier).for_each(|(own, &v)| *own = *own - slope * v);
            left = left - slope * shared;
        }
        found.push((own, left));
    }
    found
}

/// A mean and a positive definite covariance.
#[derive(Clone, Debug)]
pub struct Ellipsoid {
    mean: Vec<f64>,
    /// The upper triangular M with M Mᵀ = Σ⁻¹, so that (x − mean) M is standard normal.
    whitening: DMatrix<f64>,
    is_diagonal: bool,
    ln_peak: f64,
}

impl Ellipsoid {
    /// # Errors
    /// The columns of a combination whose variance is not above 0, or is lost in the rounding of
    /// the covariances.
    pub fn new(mean: &[f64], covariance: &DMatrix<f64>) -> Result<Self, Vec<usize>> {
        Self::resolved(mean, covariance, 0.0)
    }

    /// The same for estimates, whose variances may also be nothing but the rounding of the data.
    pub fn of_data(mean: &[f64], covariance: &DMatrix<f64>) -> Result<Self, Vec<usize>> {
        Self::resolved(mean, covariance, 0.5 * f64::EPSILON)
    }

    fn resolved(mean: &[f64], covariance: &DMatrix<f64>, grain: f64) -> Result<Self, Vec<usize>> {
        let size = mean.len();
        let (mut whitening, mut ln_peak) = (DMatrix::zeros(size, size), 0.0);
        let is_diagonal = (0..size).all(|j| (0..j).all(|i| covariance[(i, j)] == 0.0));
        let mut set = |j: usize, first: usize, factors: &[f64], variance: f64| {
            let terms = || (first..).zip(factors);
            let reach = |(i, factor): (usize, &f64)| factor.abs() * covariance[(i, i)].sqrt();
            let spread: f64 = terms().map(reach).sum();
            let rounding: f64 = terms().map(|(i, factor)| grain * (factor * mean[i]).abs()).sum();
            if !(variance > 1e-14 * spread * spread + rounding * rounding && variance.is_normal()) {
                let involved = terms().filter(|&term| term.0 == j || reach(term) > 1e-6 * spread);
                return Err(involved.map(|(i, _)| i).collect::<Vec<_>>());
            }
            terms().for_each(|(i, factor)| whitening[(i, j)] = factor / variance.sqrt());
            ln_peak -= 0.5 * (variance.ln() + LN_TAU);
            Ok(())
        };
        if is_diagonal {
            (0..size).try_for_each(|j| set(j, j, &[1.0], covariance[(j, j)]))?;
        } else {
            let mut residuals = residuals(size, |i, j| covariance[(i, j)]).into_iter().enumerate();
            residuals.try_for_each(|(j, (factors, variance))| set(j, 0, &factors, variance))?;
        }
        Ok(Self { mean: mean.to_vec(), whitening, is_diagonal, ln_peak })
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The log-density at the mean.
    pub fn ln_peak(&self) -> f64 {
        self.ln_peak
    }

    /// Σ⁻¹.
    pub fn precision(&self) -> DMatrix<f64> {
        &self.whitening * self.whitening.transpose()
    }

    /// Sets `out` to `offset` plus the log-density of each of `rows`. Both blocks of `scratch` have a
    /// column for each of the data's, and room for the rows.
    pub fn ln_densities(
        &self,
        columns: &[&[f64]],
        rows: Range<usize>,
        offset: f64,
        [centred, standard]: &mut [Block; 2],
        out: &mut [f64],
    ) {
        out.fill(offset + self.ln_peak);
        if !self.is_diagonal {
            centred.set_centred(columns, rows.clone(), &self.mean);
            standard.set_product(centred, self.whitening.as_slice());
        }
        vectorize!(|lanes| {
            for (j, column) in columns.iter().enumerate() {
                let (values, centre, scale) = match self.is_diagonal {
                    true => (&column[rows.clone()], self.mean[j], self.whitening[(j, j)]),
                    false => (standard.column(j), 0.0, 1.0),
                };
                let factor = -0.5 * scale * scale;
                for (out, x) in out.iter_mut().zip(values) {
                    *out = lanes.mul_add(factor * (x - centre), x - centre, *out);
                }
            }
        });
    }
}
