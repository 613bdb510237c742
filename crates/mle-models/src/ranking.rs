//! Several families fitted to one sample, in order of AIC.

use std::fmt;

use mle_core::text::printable;
use mle_core::{AnyFamily, Error, ErrorKind, Result, Rounded, Sample};
use mle_optim::{Fit, Fitted, Fitter, aligned};

/// Past this, every number is whole or nearly, and its being so says nothing.
const LARGEST_COUNT: f64 = 1e15;

/// The fits of several families, best first, and the reason for each family that was passed over.
///
/// ```
/// use mle_models::Ranking;
///
/// let waits = [0.3, 0.4, 0.9, 1.1, 1.6, 2.2, 2.4, 3.9, 5.5, 9.1];
/// let ranking = Ranking::of_all(&waits)?;
/// assert_eq!(ranking.best().distribution().family().name(), "exponential");
/// println!("{ranking}");
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ranking<'data> {
    fits: Vec<Fit<'data>>,
    passed_over: Vec<(String, Error)>,
}

impl<'data> Ranking<'data> {
    /// Ranks every built-in family that suits the sample: see [`candidates`](Self::candidates).
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn of_all(sample: impl Into<Sample<'data>>) -> Result<Self> {
        let sample = sample.into();
        Self::new(
            &Self::candidates(&sample).into_iter().map(Fitter::new).collect::<Vec<_>>(),
            sample,
        )
    }

    /// The probability masses and the rounded densities for whole numbers, and else the densities.
    pub fn candidates(sample: &Sample) -> Vec<AnyFamily> {
        let rows = || {
            (0..sample.len()).filter(|&row| sample.weight(row) != 0.0).map(|row| sample.bounds(row))
        };
        let is_whole =
            |end: f64| end.is_infinite() || (end.fract() == 0.0 && end.abs() < LARGEST_COUNT);
        // With no exact value every family gives probabilities, and rounding adds nothing.
        let whole = rows().all(|(lower, upper)| is_whole(lower) && is_whole(upper))
            && rows().any(|(lower, upper)| lower == upper);
        let suited = |family: AnyFamily| match (whole, family.support().whole) {
            (true, false) => Rounded::new(family).ok().map(AnyFamily::from),
            (false, true) => None,
            _ => Some(family),
        };
        AnyFamily::all().into_iter().filter_map(suited).collect()
    }

    /// Fits each candidate, on all threads.
    ///
    /// # Errors
    /// `InvalidArgument` for no candidate, or for densities beside probability masses, whose
    /// likelihoods cannot be compared. If no candidate has a fit, an error with their reasons.
    pub fn new(candidates: &[Fitter], sample: impl Into<Sample<'data>>) -> Result<Self> {
        let first = |whole: bool| {
            candidates.iter().map(Fitter::family).find(|family| family.support().whole == whole)
        };
        if let (Some(mass), Some(density)) = (first(true), first(false)) {
            let (mass, density) = (mass.name(), density.name());
            return Err(Error::invalid_argument(format!("`{density}` is a density and `{mass}` a probability mass, so their likelihoods cannot be ranked"))
                .with_remedy(format!("use `rounded-{density}` for whole numbers")));
        }
        let sample = sample.into();
        let (mut fits, mut passed_over) = (Vec::new(), Vec::new());
        for (fitter, outcome) in candidates.iter().zip(Fitter::fit_each(candidates, &sample)) {
            match outcome {
                Ok(fit) => fits.push(fit),
                Err(error) => passed_over.push((fitter.family().name().into_owned(), error)),
            }
        }
        if fits.is_empty() {
            return Err(no_fit(passed_over));
        }
        fits.sort_by(|a, b| a.summary().aic.total_cmp(&b.summary().aic));
        Ok(Self { fits, passed_over })
    }

    /// The fit with the least AIC.
    pub fn best(&self) -> &Fit<'data> {
        &self.fits[0]
    }

    /// Every fit, in rising order of AIC.
    pub fn fits(&self) -> &[Fit<'data>] {
        &self.fits
    }

    /// Each fit's Akaike weight: exp(−ΔAIC / 2), over the sum of those.
    pub fn weights(&self) -> Vec<f64> {
        let relative = || {
            self.fits
                .iter()
                .map(|fit| (-0.5 * (fit.summary().aic - self.best().summary().aic)).exp())
        };
        let total: f64 = relative().sum();
        relative().map(|likelihood| likelihood / total).collect()
    }

    /// The name of each family that has no fit, and the reason.
    pub fn passed_over(&self) -> &[(String, Error)] {
        &self.passed_over
    }

    /// The fits as a table.
    pub fn table(&self) -> String {
        let row = |(fit, weight): (&Fit, f64)| {
            let summary = fit.summary();
            let numbers =
                [summary.log_likelihood, summary.aic, summary.aic - self.best().summary().aic]
                    .map(|x| format!("{x:.2}"));
            let weight = format!("{weight:.3}");
            [summary.model.to_string(), summary.free_parameters.to_string()]
                .into_iter()
                .chain(numbers)
                .chain([weight])
                .collect()
        };
        let rows: Vec<Vec<String>> = self.fits.iter().zip(self.weights()).map(row).collect();
        aligned(&["family", "parameters", "log-likelihood", "AIC", "ΔAIC", "weight"], &rows)
    }
}

/// The failure that says most: the commonest one, among families that could hold the data if any could.
fn no_fit(mut failures: Vec<(String, Error)>) -> Error {
    let is_about_fit = |error: &Error| {
        !matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::InvalidArgument)
    };
    if failures.iter().any(|(_, error)| is_about_fit(error)) {
        failures.retain(|(_, error)| is_about_fit(error));
    }
    let alike =
        |error: &Error| failures.iter().filter(|(_, other)| other.cause() == error.cause()).count();
    let commonest = failures.iter().rev().max_by_key(|(_, error)| alike(error));
    commonest.map_or_else(
        || Error::invalid_argument("there is no family to rank"),
        |(family, error)| {
            error.clone().preceded_by(&format!("no family has a fit; for `{family}`,"))
        },
    )
}

impl fmt::Display for Ranking<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.table().trim_end())?;
        self.passed_over.iter().try_for_each(|(family, error)| {
            write!(f, "\n{}", printable(&format!("passed over `{family}`: {error}")))
        })
    }
}
