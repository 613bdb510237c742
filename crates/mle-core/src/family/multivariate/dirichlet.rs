//! The Dirichlet family on positive parts that sum to 1, with a concentration `alpha[COL]` for each.
//!
//!   ln f(x) = ln Γ(Σ αⱼ) − Σ ln Γ(αⱼ) + Σ (αⱼ − 1) ln xⱼ
//!
//! The log-likelihood is concave, and has a maximum unless all rows are equal. Rounded parts need not
//! sum to exactly 1, which could lift it without bound, so each row is divided by its sum.

use nalgebra::{DMatrix, DVector};

use super::{column_names, for_each_column, over_columns, total, trial_covariance};
use crate::family::kit::*;
use crate::moments::CHUNK_ROWS;
use crate::text::Number;
use crate::{Parameter, Sample, chunks};

/// Compositions: rows of positive parts of a whole.
///
/// ```
/// use mle_core::{Dirichlet, Distribution};
///
/// let soil = Distribution::new(Dirichlet::new(["sand", "silt", "clay"])?, [2.0, 1.0, 1.0])?;
/// assert!((soil.ln_density_of_row(&[0.5, 0.3, 0.2]) - 3.0_f64.ln()).abs() < 1e-14);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dirichlet {
    labels: Vec<String>,
    parameters: Vec<Parameter>,
}

impl Dirichlet {
    /// The family over the columns of these names.
    ///
    /// # Errors
    /// `InvalidArgument` for fewer than 2 or over 500 columns, or one given twice.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Result<Self> {
        let labels = column_names("dirichlet", 2, columns)?;
        Ok(Self { parameters: for_each_column("alpha", &labels, Domain::POSITIVE), labels })
    }
}

/// How far from 1 the sum of these parts may lie through rounding alone: half a unit for each, in the
/// last decimal that any of them has.
fn rounding(parts: &[f64]) -> f64 {
    let ends_at = |unit: &f64| parts.iter().all(|x| (x / unit - (x / unit).round()).abs() < 1e-6);
    let unit = [1e-2, 1e-3, 1e-4, 1e-5].into_iter().find(ends_at).unwrap_or(1e-6);
    (0.500_001 * unit * parts.len() as f64).clamp(SLACK, 0.05)
}

/// Parts that were rounded to some significant digits end in different decimals, and may miss 1 by this.
const SLACK: f64 = 1.6e-3;

impl Family for Dirichlet {
    over_columns!("dirichlet", Support::continuous(Domain::UNIT));

    /// By the moments: each part has variance m (1 − m) / (Σ α + 1).
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (columns, weights) = sample.columns();
        let parts: Vec<Moments> = columns.iter().map(|x| Moments::of(x, weights)).collect();
        let widest = total(parts.iter().map(|part| part.mean * (1.0 - part.mean)));
        let sum = (widest / total(parts.iter().map(Moments::variance)) - 1.0).clamp(0.01, 1e12);
        vec![parts.iter().map(|part| (part.mean * sum).max(0.01)).collect()]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let whole = total(row.iter().copied());
        let term = |(&alpha, &x): (&R, &R)| (alpha - 1.0) * (x / whole).ln() - alpha.ln_gamma();
        total(parameters.iter().copied()).ln_gamma() + total(parameters.iter().zip(row).map(term))
    }

    fn joint_moments(&self, parameters: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let sum: f64 = parameters.iter().sum();
        let mean = DVector::from_column_slice(parameters) / sum;
        let covariance = trial_covariance(&mean) / (sum + 1.0);
        (mean, covariance)
    }

    fn check_rows(&self, sample: &Sample) -> Result<()> {
        let parts = |row: usize| sample.columns().map(|column| column[row]).collect::<Vec<_>>();
        let first_miss = |rows: std::ops::Range<usize>| {
            let mut sums = vec![0.0; rows.len()];
            for column in sample.columns() {
                sums.iter_mut().zip(&column[rows.clone()]).for_each(|(sum, x)| *sum += x);
            }
            rows.zip(sums).find(|&(row, sum)| {
                let gap = (sum - 1.0).abs();
                gap > SLACK && sample.weight(row) != 0.0 && gap > rounding(&parts(row))
            })
        };
        chunks::reduce(sample.len(), CHUNK_ROWS, first_miss, Option::or).map_or(
            Ok(()),
            |(row, sum)| {
                let cause = format!("the parts sum to {:.6}, and not to 1", Number(sum));
                let remedy = "give a column for every part, and divide each row by its sum";
                Err(Error::invalid_data(cause).with_remedy(remedy).at_row(row))
            },
        )
    }

    /// Rows that are all equal have no maximum, which a climb could not tell from a very high one.
    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let is_constant = |column: &[f64]| {
            let (least, most, _) = crate::support::extent(column, sample.weights());
            least == most && self.support().contains(least)
        };
        sample.columns().all(is_constant).then(|| {
            let cause = "every row is the same, so the likelihood grows without bound with `alpha`";
            Err(Error::no_maximum(cause).with_remedy("give at least two different rows"))
        })
    }
}
