//! Many runs of one random job, each on its own stream, with the failures counted.

use std::fmt;

use mle_core::{Error, ErrorKind, Result, chunks};

use crate::Seed;

/// The results of the runs that succeeded, in order, and a count of the others.
///
/// ```
/// use mle_optim::prelude::*;
/// use mle_sim::{Replicates, Sampler, Seed};
///
/// // Counts with less spread than a Poisson's give the negative binomial no maximum.
/// let counts = Sampler::new(&Poisson::new(4.0)?)?;
/// let runs = Replicates::run(50, Seed(1), |seed| NegativeBinomial::fit(counts.draw(30, seed)))?;
/// assert_eq!(runs.results.len() + runs.failures.count(), 50);
/// assert_eq!(runs.failures.causes()[0].kind, ErrorKind::NoMaximum);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Replicates<T> {
    /// What each successful run gave.
    pub results: Vec<T>,
    /// The runs that gave an error.
    pub failures: Failures,
}

/// The most replicates of a bootstrap or a study.
pub const MOST_REPLICATES: usize = 1_000_000;

impl<T: Send> Replicates<T> {
    /// Runs `job` on all threads. Run `i` is given `seed.child(i)`.
    ///
    /// # Errors
    /// `InvalidArgument` unless `count` is from 2 to [`MOST_REPLICATES`].
    pub fn run(count: usize, seed: Seed, job: impl Fn(Seed) -> Result<T> + Sync) -> Result<Self> {
        if !(2..=MOST_REPLICATES).contains(&count) {
            return Err(Error::invalid_argument(format!(
                "the number of replicates must be from 2 to {MOST_REPLICATES}, not {count}"
            )));
        }
        let step = count.div_ceil(256);
        let runs = chunks::map((0..count).step_by(step), |first| {
            (first..count.min(first + step)).map(|index| job(seed.child(index))).collect::<Vec<_>>()
        });
        let (mut results, mut failures) = (Vec::with_capacity(count), Failures::default());
        for run in runs.into_iter().flatten() {
            match run {
                Ok(result) => results.push(result),
                Err(error) => failures.add(&error),
            }
        }
        failures.0.sort_by_key(|failure| std::cmp::Reverse(failure.count));
        Ok(Self { results, failures })
    }
}

/// Failed replicates, counted by cause. It prints as a line for each cause.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Failures(Vec<Failure>);

/// Replicates whose errors differ only in their numbers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Failure {
    /// The errors' kind.
    pub kind: ErrorKind,
    /// The cause that the first of them gave.
    pub cause: String,
    /// How many there were.
    pub count: usize,
}

impl Failures {
    /// How many replicates failed.
    pub fn count(&self) -> usize {
        self.0.iter().map(|failure| failure.count).sum()
    }

    /// The causes, commonest first.
    pub fn causes(&self) -> &[Failure] {
        &self.0
    }

    fn add(&mut self, error: &Error) {
        fn words(cause: &str) -> impl Iterator<Item = &str> {
            cause.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
        }
        let (kind, cause) = (error.kind(), error.cause());
        let is_alike =
            |known: &&mut Failure| known.kind == kind && words(&known.cause).eq(words(cause));
        match self.0.iter_mut().find(is_alike) {
            Some(known) => known.count += 1,
            None => self.0.push(Failure { kind, cause: cause.to_owned(), count: 1 }),
        }
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|Failure { kind, cause, count }| {
            writeln!(f, "{count} failed ({}): {}", kind.name(), mle_core::text::printable(cause))
        })
    }
}

/// The mean of some values, and their standard deviation over n − 1, at any scale.
pub(crate) fn mean_and_std_dev(values: &[f64]) -> (f64, f64) {
    let scale = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    if values.is_empty() || scale.is_infinite() {
        return (values.iter().sum::<f64>() / values.len() as f64, f64::NAN);
    }
    let scale = f64::from_bits(scale.to_bits() >> 52 << 52);
    let moments =
        mle_core::Moments::of(&values.iter().map(|x| x / scale).collect::<Vec<_>>(), None);
    (scale * moments.mean, scale * (moments.spread / (moments.count - 1.0)).sqrt())
}

/// A number for a table, to so many significant digits.
pub(crate) fn cell(value: f64, digits: usize) -> String {
    if value.is_nan() {
        "none".to_owned()
    } else {
        format!("{:.digits$}", mle_core::text::Number(value))
    }
}
