//! The likelihoods of a finite set of hypotheses, side by side.

use crate::{Distribution, Result, Sample};

/// How well each of several distributions explains one sample.
///
/// ```
/// use mle_core::{Bernoulli, Comparison};
///
/// let coins = [Bernoulli::new(0.5)?, Bernoulli::new(0.25)?, Bernoulli::new(1.0)?];
/// let comparison = Comparison::new(&coins, &[1.0, 0.0])?;
/// assert_eq!(comparison.best(), Some(0));
/// assert_eq!(comparison.likelihoods()[2], 0.0);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    log_likelihoods: Vec<f64>,
}

impl Comparison {
    /// A hypothesis under which a row is impossible gets a likelihood of exactly 0.
    ///
    /// # Errors
    /// `InvalidArgument` for densities beside probability masses, which cannot be compared, and
    /// `InvalidData` for a sample that no hypothesis admits.
    pub fn new<'a>(hypotheses: &[Distribution], sample: impl Into<Sample<'a>>) -> Result<Self> {
        if hypotheses
            .windows(2)
            .any(|pair| pair[0].family().support().whole != pair[1].family().support().whole)
        {
            return Err(crate::Error::invalid_argument(
                "a density cannot be compared with a probability mass",
            )
            .with_remedy("round the continuous family"));
        }
        let sample = sample.into();
        let found: Vec<Result<f64>> =
            hypotheses.iter().map(|hypothesis| hypothesis.log_likelihood(&sample)).collect();
        // A row that is sound for one family and outside another's support is impossible under that one.
        let is_sound = found.iter().any(Result::is_ok);
        let settle = |found: Result<f64>| {
            found.or_else(|error| {
                if is_sound && error.row().is_some() { Ok(f64::NEG_INFINITY) } else { Err(error) }
            })
        };
        Ok(Self { log_likelihoods: found.into_iter().map(settle).collect::<Result<_>>()? })
    }

    /// The log-likelihood of each hypothesis, in the order given.
    pub fn log_likelihoods(&self) -> &[f64] {
        &self.log_likelihoods
    }

    /// The likelihood of each.
    pub fn likelihoods(&self) -> Vec<f64> {
        self.log_likelihoods.iter().map(|log| log.exp()).collect()
    }

    /// The position of the likeliest, the first of equals. There is none if all are impossible.
    pub fn best(&self) -> Option<usize> {
        let highest = self.log_likelihoods.iter().copied().fold(f64::MIN, f64::max);
        self.log_likelihoods.iter().position(|&log| log == highest)
    }

    /// Each likelihood over the best one's, which does not underflow with the number of rows.
    pub fn ratios(&self) -> Vec<f64> {
        let highest = self.best().map_or(0.0, |best| self.log_likelihoods[best]);
        self.log_likelihoods.iter().map(|log| (log - highest).exp()).collect()
    }
}
