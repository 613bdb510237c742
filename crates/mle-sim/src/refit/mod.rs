//! Fits that can be made again from new samples.

mod censoring;
mod classifier;
mod distribution;
mod regression;

use mle_core::text::Number;
use mle_core::{Error, Result};
use rand::RngExt;

pub(crate) use classifier::labelled_frequencies;
pub use classifier::{ClassifierFit, labelled_rows};

use crate::Seed;
use crate::sampler::counts;

/// The most values that frequencies may be spelled out into.
const MOST_VALUES: f64 = 5e7;

/// Where a bootstrap's new samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Scheme {
    /// The fitted model, seen as the data were: with their size, covariates, truncation and censoring.
    Parametric,
    /// The rows, with replacement. They are taken to be independent.
    Nonparametric,
}

/// Draws a new sample from a seed, and fits it.
pub type Refitter<'a, F> = Box<dyn Fn(Seed) -> Result<F> + Sync + 'a>;

/// A fit that the bootstrap can repeat: one of a distribution, of your own log-density or of a
/// regression, or a [`ClassifierFit`]. Implement it for anything else.
pub trait Refit: Sync + Sized {
    /// The names of the parameters that were estimated.
    fn names(&self) -> Vec<String>;

    /// Their estimates.
    fn estimates(&self) -> Vec<f64>;

    /// What makes replicates by this scheme.
    ///
    /// # Errors
    /// `InvalidArgument`, with the reason, if a new sample could not be made as the data were.
    fn refitter(&self, scheme: Scheme) -> Result<Refitter<'_, Self>>;
}

/// The number of rows that these frequencies stand for.
fn total(rows: usize, frequencies: Option<&[f64]>) -> Result<f64> {
    let Some(frequencies) = frequencies else { return Ok(rows as f64) };
    if frequencies.len() != rows {
        let count = frequencies.len();
        return Err(Error::invalid_data(format!("there are {count} frequencies for {rows} rows")));
    }
    match frequencies.iter().position(|&count| !(count >= 0.0 && count.fract() == 0.0)) {
        None => Ok(frequencies.iter().sum()),
        Some(row) => Err(Error::invalid_data(format!(
            "the frequency {} is no count of rows, so the rows cannot be drawn again",
            Number(frequencies[row])
        ))
        .with_remedy("give whole frequencies")
        .at_row(row)),
    }
}

/// Each row's index, as often as it occurred.
fn spelled_out(rows: usize, frequencies: Option<&[f64]>, columns: usize) -> Result<Vec<usize>> {
    let (total, Some(frequencies)) = (total(rows, frequencies)?, frequencies) else {
        return Ok((0..rows).collect());
    };
    if total > rows as f64 && total * columns as f64 > MOST_VALUES {
        return Err(refusal(format!(
            "the frequencies stand for {} rows, too many to draw one by one",
            Number(total)
        )));
    }
    let repeats = |(row, &count): (usize, &f64)| std::iter::repeat_n(row, count as usize);
    Ok(frequencies.iter().enumerate().flat_map(repeats).collect())
}

fn picks(rows: usize, seed: Seed) -> impl Iterator<Item = usize> {
    let mut rng = seed.rng();
    (0..rows).map(move |_| rng.random_range(0..rows))
}

/// What gives each row's frequency in a sample with replacement.
fn resampler(rows: usize, frequencies: Option<&[f64]>) -> Result<impl Fn(Seed) -> Vec<f64>> {
    let total = total(rows, frequencies)?;
    Ok(move |seed: Seed| {
        let mut new = vec![0.0; rows];
        match frequencies {
            Some(old) => counts::multinomial(total, old, &mut seed.rng(), &mut new),
            None => picks(rows, seed).for_each(|row| new[row] += 1.0),
        }
        new
    })
}

/// Why there is no parametric replicate.
fn refusal(reason: impl std::fmt::Display) -> Error {
    Error::invalid_argument(format!("new samples cannot be drawn from the model: {reason}"))
        .with_remedy("use the nonparametric bootstrap")
}
