//! The categorical family on the codes 0, …, K − 1 of its labels.
//!
//!   ln f(x) = ln pₓ
//!
//! The estimates are the labels' shares of the rows. A label that never occurs gets exactly 0.

use std::borrow::Cow;

use nalgebra::DMatrix;

use crate::family::kit::*;
use crate::likelihood::parts::tally;
use crate::{AnyFamily, Bernoulli, Parameter, Sample};

/// With more labels than this, only the variances of the estimates are kept.
const MOST_COVARIANCES: usize = 1000;

/// One of several labels, each with its probability `p[LABEL]`. A value is a label's position.
///
/// ```
/// use mle_core::{Categorical, Estimator};
///
/// let (colours, codes) = Categorical::encode(["red", "blue", "red", "red"])?;
/// let mut estimator = Estimator::new(colours)?;
/// estimator.update(&codes)?;
/// assert_eq!(estimator.estimate()?.parameter("p[red]")?, 0.75);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Categorical {
    labels: Vec<String>,
    parameters: Vec<Parameter>,
}

impl Categorical {
    /// The family over these labels, in this order.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none, or one is given twice.
    pub fn new<S: Into<String>>(labels: impl IntoIterator<Item = S>) -> Result<Self> {
        let labels: Vec<String> = labels.into_iter().map(Into::into).collect();
        if labels.is_empty()
            || labels.iter().collect::<std::collections::HashSet<_>>().len() < labels.len()
        {
            return Err(Error::invalid_argument(
                "`categorical` needs at least one label, and none twice",
            ));
        }
        let parameters = labels
            .iter()
            .map(|label| Parameter::named(format!("p[{label}]"), Domain::Share))
            .collect();
        Ok(Self { labels, parameters })
    }

    /// The family over the distinct labels in byte order, and each row's code.
    ///
    /// # Errors
    /// `InvalidArgument` if there is no row.
    pub fn encode<S: AsRef<str>>(rows: impl IntoIterator<Item = S>) -> Result<(Self, Vec<f64>)> {
        let rows: Vec<S> = rows.into_iter().collect();
        let labels =
            Vec::from_iter(rows.iter().map(S::as_ref).collect::<std::collections::BTreeSet<_>>());
        let codes = rows
            .iter()
            .map(|row| labels.partition_point(|&label| label < row.as_ref()) as f64)
            .collect();
        Ok((Self::new(labels)?, codes))
    }
}

/// The sum of the probabilities whose code passes a test.
fn total<R: Real>(shares: &[R], passes: impl Fn(f64) -> R) -> R {
    shares
        .iter()
        .enumerate()
        .fold(R::from(0.0), |sum, (code, &share)| sum + passes(code as f64).select(share, 0.0))
}

impl Family for Categorical {
    fn name(&self) -> Cow<'static, str> {
        "categorical".into()
    }

    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn support(&self) -> Support {
        Support::whole(0.0, (self.labels.len() - 1) as f64)
    }

    fn labels(&self) -> &[String] {
        &self.labels
    }

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (values, weights) = sample.values();
        vec![
            tally(values, weights, 0.0, self.labels.len())
                .into_iter()
                .map(|count| count + 0.5)
                .collect(),
        ]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        total(parameters, |code| (row[0] - code).select(0.0, 1.0)).ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        total(parameters, |code| x.at_least(code)).ln()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        total(parameters, |code| x.below(code)).ln()
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let codes: Vec<f64> = (0..parameters.len()).map(|code| code as f64).collect();
        let moments = Moments::of(&codes, Some(parameters));
        (moments.mean, moments.variance())
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }

    /// One label against all the others is a Bernoulli trial.
    fn marginal(
        &self,
        parameter: usize,
        estimates: &[f64],
        _: &Sample,
        count: f64,
    ) -> Option<(AnyFamily, Sample<'static>, usize)> {
        let p = estimates[parameter];
        (estimates.len() > 1).then(|| {
            (
                Bernoulli.into(),
                Sample::new(vec![1.0, 0.0]).weighted(vec![count * p, count * (1.0 - p)]),
                0,
            )
        })
    }
}

impl ClosedForm for Categorical {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        let sums = tally(values, weights, 0.0, self.labels.len());
        Statistics {
            moments: Moments { count: sums.iter().sum(), ..Moments::default() },
            sums,
            ..Statistics::default()
        }
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let n: f64 = statistics.sums.iter().sum();
        let p: Vec<f64> = statistics.sums.iter().map(|count| count / n).collect();
        let interior = |k: usize| p[k] > 0.0 && p[k] < 1.0;
        let entry = |i: usize, j: usize| {
            if interior(i) && interior(j) {
                p[i] * (f64::from(i == j) - p[j]) / n
            } else {
                f64::NAN
            }
        };
        let covariance = match p.len() {
            size if size <= MOST_COVARIANCES => DMatrix::from_fn(size, size, entry),
            size => DMatrix::from_fn(size, 1, |k, _| entry(k, k)),
        };
        let log_likelihood =
            statistics.sums.iter().zip(&p).map(|(count, p)| count.times_or_zero(p.ln())).sum();
        Ok(Solution { values: p, log_likelihood: Some(log_likelihood), covariance })
    }
}
