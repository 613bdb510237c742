//! The multivariate normal family, with `mean[COL]` μ and `cov[COL,COL]` Σ.
//!
//!   ln f(x) = −½ (x − μ)ᵀ Σ⁻¹ (x − μ) − ½ ln det Σ − ½ d ln 2π
//!
//! The estimates are the mean and the covariances over n. Those of the mean have covariance Σ / n,
//! and those of Σ have Cov(Σᵢⱼ, Σₖₗ) = (Σᵢₖ Σⱼₗ + Σᵢₗ Σⱼₖ) / n. When a combination of the columns is
//! constant, the likelihood grows without bound.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};

use super::derivatives::Summed;
use super::ellipsoid::{Ellipsoid, residuals};
use super::{column_names, for_each_column, over_columns, total};
use crate::block::Block;
use crate::family::kit::*;
use crate::text::list;
use crate::{AnyFamily, Distribution, Parameter, Sample, Scatter, chunks};

/// With more parameters than this, only the variances of the estimates are kept.
const MOST_COVARIANCES: usize = 2000;

/// The bell curve in several columns. Its name in reports is `normal`.
///
/// The parameters are the means, and then the covariances' upper triangle row by row.
///
/// ```
/// use mle_core::MultivariateNormal;
/// use nalgebra::DMatrix;
///
/// let covariance = DMatrix::from_vec(2, 2, vec![4.0, 1.0, 1.0, 2.0]);
/// let pair = MultivariateNormal::new(["x", "y"])?.with(&[0.0, 1.0], &covariance)?;
/// assert_eq!(pair.values(), [0.0, 1.0, 4.0, 1.0, 2.0]);
/// assert_eq!(pair.parameter("cov[x,y]")?, 1.0);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateNormal {
    labels: Vec<String>,
    parameters: Vec<Parameter>,
}

/// How many rows of so many columns stay in the cache together.
pub(super) fn block_rows(columns: usize) -> usize {
    (2048 / columns).clamp(64, 256).next_multiple_of(32)
}

impl MultivariateNormal {
    /// The family over the columns of these names.
    ///
    /// # Errors
    /// `InvalidArgument` for no column or over 500, or one given twice.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Result<Self> {
        let labels = column_names("normal", 1, columns)?;
        let mut family =
            Self { parameters: for_each_column("mean", &labels, Domain::REAL), labels };
        for (i, j) in family.pairs() {
            let name = format!("cov[{},{}]", family.labels[i], family.labels[j]);
            let domain = if i == j { Domain::POSITIVE } else { Domain::REAL };
            family.parameters.push(Parameter::named(name, domain));
        }
        Ok(family)
    }

    /// The member with this mean and this covariance matrix.
    ///
    /// # Errors
    /// `InvalidArgument` for the wrong sizes, or a matrix that is not symmetric and positive definite.
    pub fn with(&self, mean: &[f64], covariance: &DMatrix<f64>) -> Result<Distribution> {
        let size = self.labels.len();
        let mirrored = |(i, j): (usize, usize)| {
            let scale = (covariance[(i, i)] * covariance[(j, j)]).abs().sqrt();
            (covariance[(i, j)] - covariance[(j, i)]).abs() <= 1e-12 * scale
        };
        if mean.len() != size || covariance.shape() != (size, size) || !self.pairs().all(mirrored) {
            return Err(Error::invalid_argument(format!(
                "`normal` on {size} columns takes {size} means, and a symmetric {size} × {size} matrix"
            )));
        }
        Distribution::new(self.clone(), self.values(mean, covariance))
    }

    /// The two columns of each covariance, in the order of the parameters.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.labels.len();
        (0..size).flat_map(move |i| (i..size).map(move |j| (i, j)))
    }

    /// Where the covariance of two columns is among the parameters.
    fn place(&self, i: usize, j: usize) -> usize {
        let (size, i, j) = (self.labels.len(), i.min(j), i.max(j));
        size + i * size - i * (i + 1) / 2 + j
    }

    fn values(&self, mean: &[f64], covariance: &DMatrix<f64>) -> Vec<f64> {
        mean.iter().copied().chain(self.pairs().map(|pair| covariance[pair])).collect()
    }

    fn names(&self, columns: &[usize]) -> String {
        list(columns.iter().map(|&column| &self.labels[column]))
    }

    /// The estimates from the rows that `scatter` has seen, with their covariance.
    ///
    /// # Errors
    /// `NoMaximum`, naming the columns, if a combination of them is constant; `InvalidData` if no row
    /// was seen; and `InvalidArgument` if the rows had another number of columns.
    pub fn solution(&self, scatter: &Scatter) -> Result<Solution> {
        let (n, size) = (scatter.count(), self.labels.len());
        if !(n > 0.0) {
            return Err(crate::sample::no_rows());
        }
        if !scatter.has_columns(size) {
            return Err(Error::invalid_argument(format!("this `normal` takes {size} column(s)")));
        }
        let (mean, spread) = scatter.moments();
        if !spread.iter().all(|entry| entry.square().is_finite()) {
            return Err(crate::estimator::out_of_range());
        }
        let ellipsoid = Ellipsoid::of_data(mean.as_slice(), &spread)
            .map_err(|columns| self.singular(&columns, n))?;

        let pairs: Vec<_> = self.pairs().collect();
        let entry = |a: usize, b: usize| match (a.checked_sub(size), b.checked_sub(size)) {
            (None, None) => spread[(a, b)] / n,
            (Some(a), Some(b)) => {
                let ((i, j), (k, l)) = (pairs[a], pairs[b]);
                (spread[(i, k)] * spread[(j, l)] + spread[(i, l)] * spread[(j, k)]) / n
            }
            _ => 0.0,
        };
        Ok(Solution {
            values: self.values(mean.as_slice(), &spread),
            log_likelihood: Some(n * (ellipsoid.ln_peak() - 0.5 * size as f64)),
            covariance: match self.parameters.len() {
                count if count <= MOST_COVARIANCES => DMatrix::from_fn(count, count, entry),
                count => DMatrix::from_fn(count, 1, |a, _| entry(a, a)),
            },
        })
    }

    fn singular(&self, columns: &[usize], n: f64) -> Error {
        let (names, size) = (self.names(columns), self.labels.len());
        let cause = match columns {
            [_] => format!("{names} is constant"),
            _ => format!("a combination of {names} is constant"),
        };
        let error = Error::no_maximum(format!(
            "{cause}, so the covariance is singular and the likelihood grows without bound"
        ));
        error.with_remedy(match columns {
            _ if n <= size as f64 => format!("give more than {size} rows for {size} columns"),
            [_] => "leave it out".to_owned(),
            _ => "leave one of them out".to_owned(),
        })
    }
}

impl Family for MultivariateNormal {
    over_columns!("normal", Support::REAL);

    /// The sample's moments about the fixed means, and uncorrelated columns wide enough for any fixed covariances.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (columns, weights) = sample.columns();
        let rows = Sample::from_columns(columns);
        let rows = weights.into_iter().fold(rows, Sample::weighted);
        let Ok((mut mean, mut spread)) = Scatter::of(rows).map(|scatter| scatter.moments()) else {
            return Vec::new();
        };
        // Fixed means draw the others along their regression on them.
        let (centre, mut left) = (mean.clone(), spread.clone());
        for j in (0..mean.len()).filter(|&j| spread[(j, j)] > 0.0) {
            let Some(value) = sample.fixed(j).filter(|_| left[(j, j)] > 0.0) else { continue };
            let (shared, variance) = (left.column(j).into_owned(), left[(j, j)]);
            mean.axpy((value - mean[j]) / variance, &shared, 1.0);
            left.ger(-variance.recip(), &shared, &shared, 1.0);
        }
        spread.ger(1.0, &(&mean - &centre), &(&mean - &centre), 1.0);
        let fixed = |i: usize, j: usize| sample.fixed(self.place(i, j));
        let size = self.labels.len();
        let variance = |i: usize| {
            fixed(i, i).unwrap_or(if spread[(i, i)] > 0.0 { spread[(i, i)] } else { 1.0 })
        };
        let wide = DMatrix::from_diagonal(&DVector::from_fn(size, |i, _| {
            let needed = |j| fixed(i, j).map_or(0.0, |shared| shared.square() / variance(j));
            variance(i) + (size * size) as f64 * total((0..size).map(needed))
        }));
        let is_bound = self.pairs().any(|(i, j)| fixed(i, j).is_some());
        let spreads = if is_bound { vec![spread, wide] } else { vec![spread] };
        spreads.iter().map(|spread| self.values(mean.as_slice(), spread)).collect()
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let centred: Vec<R> = row.iter().zip(parameters).map(|(&x, &mean)| x - mean).collect();
        let term = |(factors, variance): (Vec<R>, R)| {
            let residual = total(factors.iter().zip(&centred).map(|(&factor, &z)| factor * z));
            (residual.square() / variance + (variance.ln() + LN_TAU)) * -0.5
        };
        total(residuals(row.len(), |i, j| parameters[self.place(i, j)]).into_iter().map(term))
    }

    fn joint_moments(&self, parameters: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let size = self.labels.len();
        let covariance = DMatrix::from_fn(size, size, |i, j| parameters[self.place(i, j)]);
        (DVector::from_column_slice(&parameters[..size]), covariance)
    }

    fn bulk_ln_densities(&self, parameters: &[f64], columns: &[&[f64]]) -> Option<Vec<f64>> {
        let (mean, covariance) = self.joint_moments(parameters);
        let ellipsoid = Ellipsoid::new(mean.as_slice(), &covariance).ok()?;
        let (mut out, step) = (vec![0.0; columns[0].len()], block_rows(columns.len()));
        chunks::fill(&mut out, 64 * step, |first, out| {
            let mut scratch = [(); 2].map(|()| Block::new(step.min(out.len()), columns.len()));
            for (start, out) in (first..).step_by(step).zip(out.chunks_mut(step)) {
                ellipsoid.ln_densities(columns, start..start + out.len(), 0.0, &mut scratch, out);
            }
        });
        Some(out)
    }

    fn summed(&self, sample: &Sample) -> Option<Result<Box<dyn crate::Objective + Send>>> {
        if self.parameters.len() > MOST_COVARIANCES {
            let cause =
                format!("past {MOST_COVARIANCES} parameters, `normal` has only its exact fit");
            return Some(Err(Error::invalid_argument(cause)
                .with_remedy("fix none of them, or use fewer columns")));
        }
        Some(
            Scatter::of(sample)
                .map(|scatter| Box::new(Summed { family: self.clone(), scatter }) as _),
        )
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        let (mean, covariance) = self.joint_moments(parameters);
        Ellipsoid::new(mean.as_slice(), &covariance).map(|_| ()).map_err(|columns| {
            let names = self.names(&columns);
            Error::invalid_argument(format!("the covariances of {names} are not positive definite"))
        })
    }

    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        Some(Scatter::of(sample).and_then(|scatter| self.solution(&scatter)))
    }

    /// The other columns' regression on one or two has parameters of its own, so only those two count.
    /// A few points with the same moments stand for their rows.
    fn marginal(
        &self,
        parameter: usize,
        estimates: &[f64],
        _: &Sample,
        count: f64,
    ) -> Option<(AnyFamily, Sample<'static>, usize)> {
        static SMALL: LazyLock<Vec<AnyFamily>> = LazyLock::new(|| {
            let families = [&["x"][..], &["x", "y"]].map(|c| MultivariateNormal::new(c.to_vec()));
            families.into_iter().flatten().map(Into::into).collect()
        });
        let covariance = |i, j| estimates[self.place(i, j)];
        let (columns, index) = match parameter.checked_sub(self.labels.len()) {
            None => {
                let (mean, reach) = (estimates[parameter], covariance(parameter, parameter).sqrt());
                (vec![vec![mean - reach, mean + reach]], 0)
            }
            Some(pair) => {
                let (i, j) = self.pairs().nth(pair)?;
                let a = covariance(i, i).sqrt();
                let b = covariance(i, j) / a;
                let c = (covariance(j, j) - b * b).sqrt();
                match i == j {
                    true => (vec![vec![-a, a]], 1),
                    false => (vec![vec![a, a, -a, -a], vec![b + c, b - c, c - b, -b - c]], 3),
                }
            }
        };
        let (family, rows) = (SMALL[columns.len() - 1].clone(), columns[0].len());
        Some((
            family,
            Sample::from_columns(columns).weighted(vec![count / rows as f64; rows]),
            index,
        ))
    }
}
