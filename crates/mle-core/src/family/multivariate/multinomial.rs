//! The multinomial family on rows of counts, given each row's own total m.
//!
//!   ln f(x) = ln m! − Σ ln xⱼ! + Σ xⱼ ln pⱼ
//!
//! It is computed as Poisson masses given their sum, which stays accurate for any m. The estimates
//! are the columns' shares of the grand total, as for a categorical with one row for each trial.

use nalgebra::{DMatrix, DVector};

use super::{column_names, for_each_column, over_columns, total, trial_covariance};
use crate::family::kit::*;
use crate::moments::weighted_sums;
use crate::{AnyFamily, Bernoulli, Parameter, Sample, vectorize};

/// How often each outcome came up in a row's trials, each with its probability `p[COL]`.
///
/// ```
/// use mle_core::{Distribution, Multinomial};
///
/// let peas = Distribution::new(Multinomial::new(["round", "wrinkled"])?, [0.75, 0.25])?;
/// assert!((peas.ln_density_of_row(&[1.0, 1.0]) - 0.375_f64.ln()).abs() < 1e-14);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Multinomial {
    labels: Vec<String>,
    parameters: Vec<Parameter>,
}

impl Multinomial {
    /// The family over the columns of these names.
    ///
    /// # Errors
    /// `InvalidArgument` for fewer than 2 or over 500 columns, or one given twice.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Result<Self> {
        let labels = column_names("multinomial", 2, columns)?;
        Ok(Self { parameters: for_each_column("p", &labels, Domain::Share), labels })
    }
}

/// The sum of a column's counts.
fn successes(column: &[f64], weights: Option<&[f64]>) -> f64 {
    vectorize!(|_| weighted_sums(
        column,
        weights,
        #[inline(always)]
        |x| [x]
    )[0])
}

impl Family for Multinomial {
    over_columns!("multinomial", Support::COUNTS);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (columns, weights) = sample.columns();
        vec![columns.iter().map(|column| successes(column, weights) + 0.5).collect()]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let trials = total(row.iter().copied());
        let masses = parameters.iter().zip(row).map(|(&p, &x)| ln_poisson(x, trials * p));
        total(masses) - ln_poisson(trials, trials)
    }

    fn joint_moments(&self, parameters: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let p = DVector::from_column_slice(parameters);
        (p.clone(), trial_covariance(&p))
    }

    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let count = |column| {
            let checked = self.support().check("", column, sample.weights());
            checked.ok().map(|_| successes(column, sample.weights()))
        };
        let sums: Vec<f64> = sample.columns().map(count).collect::<Option<_>>()?;
        if sums.iter().all(|&sum| sum == 0.0) {
            let cause = "every count is 0, so all probabilities give the same likelihood";
            return Some(Err(Error::not_identified(cause).with_remedy("give at least one trial")));
        }
        let trials = crate::Categorical::new(&self.labels).ok()?;
        let solution = ClosedForm::solve(&trials, &Statistics { sums, ..Default::default() }, &[]);
        Some(solution.map(|solution| Solution { log_likelihood: None, ..solution }))
    }

    /// One outcome against all the others is a Bernoulli trial.
    fn marginal(
        &self,
        parameter: usize,
        estimates: &[f64],
        sample: &Sample,
        _: f64,
    ) -> Option<(AnyFamily, Sample<'static>, usize)> {
        let (p, commonest) = (estimates[parameter], DVector::from_column_slice(estimates).imax());
        let trials =
            successes(sample.columns().nth(commonest)?, sample.weights()) / estimates[commonest];
        let outcomes = Sample::new(vec![1.0, 0.0]).weighted(vec![trials * p, trials * (1.0 - p)]);
        Some((Bernoulli.into(), outcomes, 0))
    }
}
