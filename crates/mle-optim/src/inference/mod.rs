//! Intervals, curves and tests, written once for every kind of fit.

mod hypothesis;
mod profile;
mod surface;

use mle_core::special::normal_quantile;
use mle_core::{Error, Result, chunks};
use nalgebra::DMatrix;

pub use hypothesis::Test;
pub use surface::Surface;

use crate::{IntervalKind, Intervals, Summary};
use profile::{Profile, Quantity};
use surface::Linear;

/// An estimate with its confidence interval. An end is infinite where the data set no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Interval {
    /// The value at the maximum.
    pub estimate: f64,
    /// Its standard error, by the delta method for a function, if theory gives one.
    pub std_error: Option<f64>,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// What every fit can say of its uncertainty.
///
/// A method that takes a name or a level returns `InvalidArgument` for an unknown name, or a level
/// that is not strictly between 0 and 1. A function of the parameters takes all of them, in the
/// summary's order.
pub trait Fitted: Sync {
    /// The estimates, their standard errors and the evidence of convergence.
    fn summary(&self) -> &Summary;

    /// The log-likelihood around the maximum. The other methods are built on it.
    ///
    /// # Errors
    /// If the model cannot be refitted.
    fn surface(&self) -> Result<Surface<'_>>;

    /// A smaller surface on which one parameter has the same profile, and its position there.
    fn marginal(&self, _parameter: usize) -> Option<(Surface<'_>, usize)> {
        None
    }

    /// How many standard errors a Wald interval reaches on each side.
    fn wald_quantile(&self, level: f64) -> f64 {
        two_sided_normal(level)
    }

    /// The maximised log-likelihood.
    fn log_likelihood(&self) -> f64 {
        self.summary().log_likelihood
    }

    /// The estimate of a parameter.
    fn estimate(&self, name: &str) -> Result<f64> {
        Ok(self.summary().parameter(name)?.estimate)
    }

    /// The estimate ± a quantile × the standard error.
    ///
    /// # Errors
    /// `InvalidArgument` if the parameter has no standard error.
    fn wald_interval(&self, name: &str, level: f64) -> Result<Interval> {
        let parameter = self.summary().parameter(name)?;
        wald(parameter.estimate, parameter.std_error, self.wald_quantile(checked(level)?))
            .ok_or_else(|| no_wald(&format!("`{name}`")))
    }

    /// The values of a parameter that a likelihood-ratio test does not reject.
    ///
    /// # Errors
    /// `NotConverged` if the other parameters have no maximum somewhere along the way.
    fn profile_interval(&self, name: &str, level: f64) -> Result<Interval> {
        let (index, level) = (self.summary().position(name)?, checked(level)?);
        let parameter = &self.summary().parameters[index];
        let ends = along_profile(self, None, index, |profile| profile.interval(level))?;
        interval(&format!("`{name}`"), parameter.estimate, parameter.std_error, ends)
    }

    /// An interval for a function of the parameters, such as a quantile or an odds ratio.
    ///
    /// # Errors
    /// `NotConverged` if the profile cannot be followed, and `InvalidArgument` if the function is
    /// not finite or does not vary, or for a Wald interval with an estimate on a boundary.
    fn function_interval(
        &self,
        function: &(dyn Fn(&[f64]) -> f64 + Sync),
        kind: IntervalKind,
        level: f64,
    ) -> Result<Interval> {
        let (surface, level) = (self.surface()?, checked(level)?);
        let profile =
            Profile::new(&surface, Quantity::Function(Box::new(surface.function(function))));
        if !(profile.estimate.is_finite() && profile.std_error.is_finite()) {
            return Err(Error::invalid_argument(
                "the function is not finite at the estimates, or does not vary there",
            )
            .with_remedy("use the bootstrap"));
        }
        let std_error = Some(profile.std_error)
            .filter(|_| !(0..surface.values.len()).any(|index| surface.is_pinned(index)));
        match kind {
            IntervalKind::Wald => wald(profile.estimate, std_error, self.wald_quantile(level))
                .ok_or_else(|| no_wald("an estimate")),
            IntervalKind::Profile => {
                interval("the function", profile.estimate, std_error, profile.interval(level))
            }
        }
    }

    /// The summary, with an interval for every parameter that was estimated. An end that cannot be
    /// found is left out, and the summary's notes say so.
    fn with_intervals(&self, kind: IntervalKind, level: f64) -> Result<Summary> {
        let (mut summary, level) = (self.summary().clone(), checked(level)?);
        if kind == IntervalKind::Wald {
            return Ok(summary.reaching(self.wald_quantile(level), level));
        }
        let estimated =
            (0..summary.parameters.len()).filter(|&index| !summary.parameters[index].fixed);
        let needs_all =
            estimated.clone().next().is_some_and(|first| self.marginal(first).is_none());
        let shared = needs_all.then(|| self.surface()).transpose()?;
        let found = chunks::map(estimated, |index| {
            along_profile(self, shared.as_ref(), index, |profile| (index, profile.interval(level)))
        });
        for found in found {
            let (index, ends) = found?;
            let parameter = &mut summary.parameters[index];
            [parameter.lower, parameter.upper] = ends.map(|end| end.filter(|end| end.is_finite()));
            for (side, _) in
                ["lower", "upper"].into_iter().zip(ends).filter(|(_, end)| end.is_none())
            {
                let name = &parameter.name;
                summary.notes.push(format!(
                    "The {side} end for `{name}` is unknown: on the way there, {LOST}."
                ));
            }
        }
        summary.intervals = Some(Intervals { kind, level });
        Ok(summary)
    }

    /// The likelihood curve of a parameter: at each value, the log-likelihood maximised over the
    /// others. It is NaN where they have no maximum.
    fn profile_curve(&self, name: &str, values: &[f64]) -> Result<Vec<f64>> {
        along_profile(self, None, self.summary().position(name)?, |profile| {
            let offset = self.log_likelihood() - profile.peak();
            profile.curve(values).into_iter().map(|height| height + offset).collect()
        })
    }

    /// The summary with sandwich standard errors, which hold even if the model is wrong.
    ///
    /// # Errors
    /// `InvalidArgument` if the likelihood is no sum over rows.
    fn with_sandwich_errors(&self) -> Result<Summary> {
        let surface = self.surface()?;
        let products = surface.objective.score_products(&surface.values);
        let products = products.ok_or_else(|| {
            Error::invalid_argument("sandwich errors need a likelihood that is a sum over rows")
        })?;
        let known = |index: usize| !surface.covariance[(index, index)].is_nan();
        let masked = |matrix: DMatrix<f64>, other: f64| {
            matrix.map_with_location(|i, j, x| if known(i) && known(j) { x } else { other })
        };
        let bread = surface.spread();
        let covariance = masked(&bread * masked(products, 0.0) * &bread, f64::NAN);
        let mut summary = self.summary().clone();
        summary.notes.push("The standard errors are sandwich estimates.".to_owned());
        Ok(summary.with_covariance(match &surface.reported {
            Some(map) => map * covariance * map.transpose(),
            None => covariance,
        }))
    }

    /// The likelihood-ratio test that the named parameters have the given values.
    fn likelihood_ratio_test(&self, null: &[(&str, f64)]) -> Result<Test> {
        hypothesis::Null::new(self.summary(), null)?.likelihood_ratio(&self.surface()?)
    }

    /// The Wald test of the same.
    fn wald_test(&self, null: &[(&str, f64)]) -> Result<Test> {
        hypothesis::Null::new(self.summary(), null)?.wald(self.summary())
    }

    /// The score test of the same, by the observed information under the null.
    fn score_test(&self, null: &[(&str, f64)]) -> Result<Test> {
        hypothesis::Null::new(self.summary(), null)?.score(&self.surface()?)
    }
}

impl Summary {
    /// The summary with Wald intervals from its own standard errors, such as sandwich ones, and the
    /// normal quantile.
    ///
    /// # Errors
    /// `InvalidArgument` for a level that is not strictly between 0 and 1.
    pub fn with_wald_intervals(self, level: f64) -> Result<Self> {
        Ok(self.reaching(two_sided_normal(checked(level)?), level))
    }

    fn reaching(mut self, quantile: f64, level: f64) -> Self {
        for parameter in &mut self.parameters {
            let interval = wald(parameter.estimate, parameter.std_error, quantile);
            (parameter.lower, parameter.upper) =
                interval.map(|interval| (interval.lower, interval.upper)).unzip();
        }
        Self { intervals: Some(Intervals { kind: IntervalKind::Wald, level }), ..self }
    }
}

fn two_sided_normal(level: f64) -> f64 {
    -normal_quantile(0.5 - 0.5 * level)
}

const LOST: &str = "the other parameters have no maximum that can be verified";

fn checked(level: f64) -> Result<f64> {
    if level > 0.0 && level < 1.0 {
        return Ok(level);
    }
    Err(Error::invalid_argument(format!(
        "a confidence level lies strictly between 0 and 1, but is {level}"
    ))
    .with_remedy("write 95% as 0.95"))
}

fn no_wald(what: &str) -> Error {
    Error::invalid_argument(format!(
        "{what} is fixed or on a boundary, so there is no Wald interval"
    ))
    .with_remedy("use a profile interval")
}

fn wald(estimate: f64, std_error: Option<f64>, quantile: f64) -> Option<Interval> {
    let reach = quantile * std_error?;
    Some(Interval { estimate, std_error, lower: estimate - reach, upper: estimate + reach })
}

fn interval(
    what: &str,
    estimate: f64,
    std_error: Option<f64>,
    ends: [Option<f64>; 2],
) -> Result<Interval> {
    let [Some(lower), Some(upper)] = ends else {
        return Err(Error::not_converged(format!("the profile of {what} was lost where {LOST}"))
            .with_remedy("use a lower level, a Wald interval or the bootstrap"));
    };
    Ok(Interval { estimate, std_error, lower, upper })
}

/// Reads something off the profile of the summary's parameter at `index`. `shared` is the fit's
/// surface, if that is at hand.
fn along_profile<F: Fitted + ?Sized, T>(
    fit: &F,
    shared: Option<&Surface>,
    index: usize,
    read: impl FnOnce(&Profile) -> T,
) -> Result<T> {
    let parameter = &fit.summary().parameters[index];
    if parameter.fixed {
        return Err(Error::invalid_argument(format!(
            "`{}` is fixed, so it has no profile",
            parameter.name
        )));
    }
    let own;
    let (surface, index) = match shared {
        Some(surface) => (surface, index),
        None => {
            own = fit.marginal(index).map_or_else(|| fit.surface().map(|all| (all, index)), Ok)?;
            (&own.0, own.1)
        }
    };
    let quantity = match surface.multiple_of_one(index) {
        Ok((index, factor)) => Quantity::Parameter(index, factor),
        Err(weights) => Quantity::Function(Box::new(Linear(weights))),
    };
    let profile = Profile::new(surface, quantity);
    Ok(read(&profile))
}
