//! Closed-form estimates, from statistics that can be updated, merged and serialised.

use nalgebra::DMatrix;

use crate::family::kit::no_spread;
use crate::moments::{CHUNK_ROWS, parallel_sums};
use crate::{AnyFamily, Distribution, Domain, Error, Moments, Result, Sample, chunks, text};

/// All that a closed form needs to know of a sample.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statistics {
    /// The count and the mean of the values or of a function of them, and their summed
    /// [`divergence`](ClosedForm::divergence) from that mean.
    pub moments: Moments,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// Further sums, such as the count of each category.
    pub sums: Vec<f64>,
}

impl From<Moments> for Statistics {
    fn from(moments: Moments) -> Self {
        Self { moments, ..Self::default() }
    }
}

impl Statistics {
    /// The number of counts and their sum, which stays exact where a running mean would round.
    pub(crate) fn of_counts(values: &[f64], weights: Option<&[f64]>) -> Self {
        let [count, sum] = parallel_sums(
            values,
            weights,
            #[inline(always)]
            |_, x| [1.0, x],
        );
        Self { sums: vec![sum], ..Moments { count, ..Moments::default() }.into() }
    }

    /// The number of those counts, and their mean.
    pub(crate) fn mean_count(&self) -> (f64, f64) {
        (self.moments.count, self.sums.first().map_or(f64::NAN, |sum| sum / self.moments.count))
    }

    /// The moments, of values that are not all equal.
    pub(crate) fn spread_out(&self) -> Result<Moments> {
        match self.moments.variance() {
            _ if self.min == self.max => Err(no_spread(self.min)),
            variance if variance.is_normal() && variance > 0.0 => Ok(self.moments),
            _ => Err(out_of_range()),
        }
    }

    fn merged(self, other: Self, form: &dyn ClosedForm) -> Self {
        if self.moments.count == 0.0 || other.moments.count == 0.0 {
            return if other.moments.count == 0.0 { self } else { other };
        }
        Self {
            moments: self.moments.merged_by(other.moments, |x, mean| form.divergence(x, mean)),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sums: chunks::add_up(self.sums, other.sums),
        }
    }
}

pub(crate) fn out_of_range() -> Error {
    Error::invalid_data(
        "the values are too large, too small or too close for their spread to be a number",
    )
    .with_remedy("change their units or their origin")
}

/// An exact maximum.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The estimates.
    pub values: Vec<f64>,
    /// The log-likelihood there, if it is known without another pass over the rows.
    pub log_likelihood: Option<f64>,
    /// The inverse information, with NaN for a parameter that has no standard error. Where that is
    /// too large to form, it is one column of variances.
    pub covariance: DMatrix<f64>,
}

impl Solution {
    /// Uncorrelated estimates, each with its variance. A variance of 0 marks a boundary.
    pub(crate) fn independent<const N: usize>(
        estimates: [(f64, f64); N],
        log_likelihood: Option<f64>,
    ) -> Self {
        let regular = |k: usize| estimates[k].1 > 0.0;
        let entry = |i: usize, j: usize| {
            if !(regular(i) && regular(j)) {
                f64::NAN
            } else if i == j {
                estimates[i].1
            } else {
                0.0
            }
        };
        Self {
            values: estimates.map(|(value, _)| value).to_vec(),
            log_likelihood,
            covariance: DMatrix::from_fn(N, N, entry),
        }
    }
}

/// A family's shortcut for complete data.
pub trait ClosedForm: Sync {
    /// The statistics of some values in the support. The least and greatest are filled in afterwards.
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Moments::of(values, weights).into()
    }

    /// The Bregman divergence that the statistics' spread sums.
    fn divergence(&self, x: f64, mean: f64) -> f64 {
        (x - mean) * (x - mean)
    }

    /// The maximum. `known` holds the parameters that are never estimated, such as a number of trials.
    ///
    /// # Errors
    /// `NoMaximum` if there is none.
    fn solve(&self, statistics: &Statistics, known: &[f64]) -> Result<Solution>;
}

/// A closed-form estimate in the making. It takes data in pieces, in constant memory, and merges
/// with others that saw other pieces.
///
/// ```
/// use mle_core::{Estimator, Normal};
///
/// let (mut monday, mut tuesday) = (Estimator::new(Normal)?, Estimator::new(Normal)?);
/// monday.update(&[1.0, 3.0])?;
/// tuesday.update(&[5.0, 7.0])?;
/// monday.merge(&tuesday)?;
/// assert_eq!(monday.estimate()?.values(), [4.0, 5.0_f64.sqrt()]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimator {
    family: AnyFamily,
    known: Vec<f64>,
    statistics: Statistics,
}

impl Estimator {
    /// An estimator that has seen nothing.
    ///
    /// # Errors
    /// `InvalidArgument` if the family has no closed form.
    pub fn new(family: impl Into<AnyFamily>) -> Result<Self> {
        Self::knowing(family, &[])
    }

    /// The same for a family with parameters that are never estimated: the binomial's trials.
    pub fn knowing(family: impl Into<AnyFamily>, known: &[f64]) -> Result<Self> {
        let estimator = Self {
            family: family.into(),
            known: known.to_vec(),
            statistics: Statistics::default(),
        };
        estimator.form().map(|_| ())?;
        Ok(estimator)
    }

    fn form(&self) -> Result<&dyn ClosedForm> {
        let wanted = || {
            self.family.parameters().iter().filter(|parameter| parameter.domain == Domain::Whole)
        };
        if wanted().count() != self.known.len() {
            let names = text::list(wanted().map(|parameter| &parameter.name));
            return Err(Error::invalid_argument(format!(
                "`{}` needs {} known values: {names}",
                self.family.name(),
                wanted().count()
            )));
        }
        wanted().zip(&self.known).try_for_each(|(parameter, &value)| parameter.check(value))?;
        self.family.closed_form().ok_or_else(|| {
            Error::invalid_argument(format!("`{}` has no closed-form estimate", self.family.name()))
                .with_remedy("fit it with mle-optim")
        })
    }

    /// Takes in more rows. After an error it is as it was.
    ///
    /// # Errors
    /// `InvalidData` with the row for a value outside the support, and `InvalidArgument` for a
    /// censored or truncated sample.
    pub fn update<'a>(&mut self, sample: impl Into<Sample<'a>>) -> Result<()> {
        self.absorb(&sample.into())
    }

    fn absorb(&mut self, sample: &Sample) -> Result<()> {
        if !sample.is_complete() {
            return Err(Error::invalid_argument(
                "censored or truncated data have no closed-form estimate",
            )
            .with_remedy("fit them with mle-optim"));
        }
        let rows = sample.len();
        if sample.weights().map_or(rows == 0, |weights| {
            weights.len() == rows && weights.iter().all(|&weight| weight == 0.0)
        }) {
            return Ok(());
        }
        self.family.admit(sample)?;
        let (form, name) = (self.form()?, self.family.name());
        let mut known = self.known.iter().copied();
        let whole =
            self.family.parameters().iter().map(|parameter| {
                (parameter.domain == Domain::Whole).then(|| known.next()).flatten()
            });
        let support = if self.known.is_empty() {
            self.family.support()
        } else {
            self.family.support_given(&whole.collect::<Vec<_>>())
        };

        // Each piece is checked and summarised while it is in the cache.
        let piece = |rows: std::ops::Range<usize>| {
            let (values, weights) = (
                &sample.values()[rows.clone()],
                sample.weights().map(|weights| &weights[rows.clone()]),
            );
            let (min, max) = support
                .check(&name, values, weights)
                .map_err(|error| error.rows_later(rows.start))?;
            Ok(if min <= max {
                Statistics { min, max, ..form.summarize(values, weights) }
            } else {
                Statistics::default()
            })
        };
        let size = CHUNK_ROWS.max(8 * self.family.parameters().len());
        let new = chunks::reduce(rows, size, piece, |left: Result<Statistics>, right| {
            Ok(left?.merged(right?, form))
        })?;
        self.statistics = self.statistics.clone().merged(new, form);
        Ok(())
    }

    /// Takes in all that `other` has seen.
    ///
    /// # Errors
    /// `InvalidArgument` if it estimates something else.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.family != other.family || self.known != other.known {
            return Err(Error::invalid_argument(
                "only estimators of the same family can be merged",
            ));
        }
        self.statistics = self.statistics.clone().merged(other.statistics.clone(), self.form()?);
        Ok(())
    }

    /// The number of rows seen, or the sum of their frequencies.
    pub fn count(&self) -> f64 {
        self.statistics.moments.count
    }

    /// What has been kept of the rows.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The estimates so far, with their covariance.
    ///
    /// # Errors
    /// `InvalidData` if no row was seen, and `NoMaximum` where the likelihood has none.
    pub fn solution(&self) -> Result<Solution> {
        if !(self.count() > 0.0) {
            return Err(crate::sample::no_rows());
        }
        let solution = self.form()?.solve(&self.statistics, &self.known)?;
        if solution.values.iter().all(|value| value.is_finite()) {
            return Ok(solution);
        }
        Err(out_of_range())
    }

    /// The distribution that maximises the likelihood of the rows so far.
    ///
    /// # Errors
    /// As for [`solution`](Self::solution).
    pub fn estimate(&self) -> Result<Distribution> {
        Distribution::new(&self.family, self.solution()?.values)
    }
}

impl AnyFamily {
    /// The family's exact maximum, if it has one for this sample and these fixed parameters, with the
    /// number of rows.
    pub fn shortcut(
        &self,
        sample: &Sample,
        fixed: &[Option<f64>],
    ) -> Option<Result<(Solution, f64)>> {
        let is_fixed = |index: usize| fixed.get(index).is_some_and(Option::is_some);
        let only_known_are_fixed = self
            .parameters()
            .iter()
            .enumerate()
            .all(|(index, parameter)| is_fixed(index) == (parameter.domain == Domain::Whole));
        if !(sample.is_complete() && only_known_are_fixed) {
            return None;
        }
        if self.closed_form().is_some() {
            let known = fixed.iter().flatten().copied().collect();
            let mut estimator =
                Estimator { family: self.clone(), known, statistics: Statistics::default() };
            return Some(
                estimator
                    .absorb(sample)
                    .and_then(|()| Ok((estimator.solution()?, estimator.count()))),
            );
        }
        // A sample with a fault goes the general way, which names it.
        let count = self.admit(sample).ok()?;
        Some(self.solve(sample)?.map(|solution| (solution, count)))
    }
}
