//! The three classical tests that some parameters have given values.

use mle_core::special::chi_squared_survival;
use mle_core::{Error, Evaluation, Objective, Order, Result};
use nalgebra::{DMatrix, DVector};

use super::Surface;
use crate::climb::chart::Chart;
use crate::{Problem, Summary};

/// A statistic that is χ² under the null hypothesis, in large samples.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Test {
    /// The statistic.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub df: usize,
    /// The chance of a larger one. It is conservative where the null lies on a boundary.
    pub p_value: f64,
}

impl Test {
    fn chi_squared(statistic: f64, df: usize) -> Self {
        let statistic = statistic.max(0.0);
        Self { statistic, df, p_value: chi_squared_survival(statistic, df as f64) }
    }

    /// The likelihood-ratio test of a model against a special case of it, fitted to the same rows.
    ///
    /// # Errors
    /// `InvalidArgument` where the summaries show that the fits are not such a pair: another n, no
    /// fewer parameters, a higher likelihood, or a penalty.
    pub fn likelihood_ratio(full: &Summary, nested: &Summary) -> Result<Self> {
        let gain = full.log_likelihood - nested.log_likelihood;
        let fault = match () {
            () if full.n != nested.n => "they were fitted to different numbers of rows",
            () if full.free_parameters <= nested.free_parameters => {
                "the nested one must have fewer parameters"
            }
            () if full.penalty.is_some() || nested.penalty.is_some() => "one of them is penalised",
            () if gain < -1e-6 - 1e-12 * full.log_likelihood.abs() => {
                "the smaller one fits better, so it is no special case"
            }
            () => {
                return Ok(Self::chi_squared(
                    2.0 * gain,
                    full.free_parameters - nested.free_parameters,
                ));
            }
        };
        Err(Error::invalid_argument(format!(
            "the models cannot be compared by their likelihood ratio: {fault}"
        )))
    }
}

/// Positions in the summary, with their values under the null hypothesis.
pub(super) struct Null(Vec<(usize, f64)>);

impl Null {
    pub(super) fn new(summary: &Summary, named: &[(&str, f64)]) -> Result<Self> {
        let mut null: Vec<(usize, f64)> = Vec::new();
        for &(name, value) in named {
            let index = summary.position(name)?;
            if summary.parameters[index].fixed || null.iter().any(|&(other, _)| other == index) {
                return Err(Error::invalid_argument(format!(
                    "`{name}` is fixed already, so it cannot be tested"
                )));
            }
            null.push((index, value));
        }
        if null.is_empty() {
            return Err(Error::invalid_argument("a hypothesis must name a parameter"));
        }
        Ok(Self(null))
    }

    pub(super) fn wald(&self, summary: &Summary) -> Result<Test> {
        let size = self.0.len();
        let gap =
            DVector::from_fn(size, |k, _| summary.parameters[self.0[k].0].estimate - self.0[k].1);
        let covariance = summary
            .covariance
            .as_ref()
            .map(|all| DMatrix::from_fn(size, size, |a, b| all[(self.0[a].0, self.0[b].0)]));
        let statistic = covariance.and_then(|covariance| inverse_form(covariance, &gap));
        statistic.map(|statistic| Test::chi_squared(statistic, size)).ok_or_else(|| {
            Error::invalid_argument("these parameters have no joint standard error")
                .with_remedy("use the likelihood-ratio test")
        })
    }

    pub(super) fn likelihood_ratio(&self, surface: &Surface) -> Result<Test> {
        let (height, _) = self.refit(surface)?;
        Ok(Test::chi_squared(2.0 * (surface.peak() - height), self.0.len()))
    }

    pub(super) fn score(&self, surface: &Surface) -> Result<Test> {
        let (_, values) = self.refit(surface)?;
        let at = surface.objective.evaluate(&values, Order::Hessian);
        let chart = Chart::new(
            &Problem::new(&*surface.objective, &surface.parameters)
                .fixing(&surface.fixed)
                .domains(),
            &values,
        );
        // With a gradient of 0 the chart adds no bend, and the statistic is that of the parameters as named.
        let information = chart.information(&values, &at, &DVector::zeros(chart.len()));
        let statistic = inverse_form(information, &chart.gradient(&values, &at));
        statistic.map(|statistic| Test::chi_squared(statistic, self.0.len())).ok_or_else(|| {
            Error::not_identified(
                "the observed information is not positive definite under the null hypothesis",
            )
            .with_remedy("use the likelihood-ratio test")
        })
    }

    /// The maximum under the null hypothesis, in the surface's parameters.
    fn refit(&self, surface: &Surface) -> Result<(f64, Vec<f64>)> {
        let direct = |&(index, value): &(usize, f64)| {
            surface.multiple_of_one(index).ok().map(|(index, factor)| (index, value / factor))
        };
        let found = match (self.0.iter().map(direct).collect::<Option<Vec<_>>>(), &surface.reported)
        {
            (None, Some(map)) => map.clone().try_inverse().and_then(|inverse| {
                let start = map * DVector::from_column_slice(&surface.values);
                let (height, values) = surface.highest(
                    &Mapped(&*surface.objective, &inverse),
                    &self.0,
                    start.as_slice(),
                )?;
                Some((height, (inverse * DVector::from_vec(values)).as_slice().to_vec()))
            }),
            (pinned, _) => {
                let pinned = pinned.unwrap_or_default();
                pinned
                    .iter()
                    .try_for_each(|&(index, value)| surface.parameters[index].check(value))?;
                surface.highest(&*surface.objective, &pinned, &surface.values)
            }
        };
        found.ok_or_else(|| {
            Error::not_converged(format!("under the null hypothesis, {}", super::LOST))
        })
    }
}

/// vᵀM⁻¹v, if M is positive definite.
fn inverse_form(matrix: DMatrix<f64>, vector: &DVector<f64>) -> Option<f64> {
    Some(matrix.cholesky()?.solve(vector).dot(vector)).filter(|form| form.is_finite())
}

/// An objective whose parameters are a matrix times these.
struct Mapped<'a>(&'a dyn Objective, &'a DMatrix<f64>);

impl Objective for Mapped<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let Self(objective, map) = *self;
        let mut at =
            objective.evaluate((map * DVector::from_column_slice(values)).as_slice(), order);
        if order >= Order::Gradient {
            at.gradient = map.tr_mul(&at.gradient);
        }
        if order == Order::Hessian {
            at.hessian = map.transpose() * &at.hessian * map;
        }
        at
    }
}
