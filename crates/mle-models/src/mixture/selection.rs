//! The number of components, by BIC.

use std::fmt;

use mle_core::{Error, Mixture, Result, Sample};
use mle_optim::{Fit, Fitted, aligned};

use super::MixtureFitter;
use super::verdict::is_fault;

/// So many counts in a row that do not lower the BIC end the search.
const PATIENCE: usize = 3;

/// Mixtures of 1, 2, … components, and the one with the lowest BIC. It prints as a table.
///
/// ```
/// use mle_models::MixtureFitter;
/// use mle_optim::prelude::*;
///
/// let counts = [0.0, 1.0, 1.0, 2.0, 3.0, 19.0, 20.0, 22.0, 25.0];
/// let selection = MixtureFitter::new(Poisson).select(&counts)?;
/// assert_eq!(selection.best().distribution().components().len(), 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Selection<'a> {
    best: Fit<'a>,
    tried: Vec<Result<Fit<'a>>>,
}

impl<'a> Selection<'a> {
    pub(super) fn new(fitter: &MixtureFitter, sample: &Sample<'a>) -> Result<Self> {
        let mut tried: Vec<Result<Fit>> = Vec::new();
        let (mut best, mut lowest) = (0, f64::INFINITY);
        while tried.len() <= best + PATIENCE && tried.len() < Mixture::MOST_COMPONENTS {
            let outcome = fitter.fit(tried.len() + 1, sample.clone());
            match &outcome {
                Ok(fit) if fit.summary().bic < lowest => {
                    (best, lowest) = (tried.len(), fit.summary().bic);
                }
                Err(error)
                    if fitter.options.is_cancelled() || tried.is_empty() && is_fault(error) =>
                {
                    return Err(error.clone());
                }
                _ => {}
            }
            tried.push(outcome);
        }
        Ok(Self { best: tried[best].clone()?, tried })
    }

    /// The fit with the lowest BIC.
    pub fn best(&self) -> &Fit<'a> {
        &self.best
    }

    /// Each number of components that was tried, with its fit or the reason that it has none.
    pub fn tried(&self) -> impl Iterator<Item = (usize, Result<&Fit<'a>, &Error>)> {
        (1..).zip(self.tried.iter().map(Result::as_ref))
    }
}

impl fmt::Display for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |(count, fit): (usize, Result<&Fit, _>)| {
            let summary = fit.ok()?.summary();
            let numbers =
                [summary.log_likelihood, summary.bic, summary.bic - self.best.summary().bic];
            let counts = [count, summary.free_parameters].map(|count| count.to_string());
            Some(counts.into_iter().chain(numbers.map(|number| format!("{number:.2}"))).collect())
        };
        let titles = ["components", "parameters", "log-likelihood", "BIC", "ΔBIC"];
        f.write_str(
            aligned(&titles, &self.tried().filter_map(row).collect::<Vec<_>>()).trim_end(),
        )?;
        let mut heading = "\n\nPassed over:";
        for (count, error) in self.tried().filter_map(|(count, fit)| Some((count, fit.err()?))) {
            let cause = mle_core::text::printable(error.cause());
            write!(f, "{}\n  {count}: {cause}", std::mem::take(&mut heading))?;
        }
        Ok(())
    }
}
