//! A fitted distribution.

use std::fmt;

use mle_core::special::first_whole;
use mle_core::{
    Distribution, Error, Evaluation, Goodness, Likelihood, Objective, Order, Result, Sample,
};
use nalgebra::DMatrix;

use crate::{Evidence, Fitted, Fitter, Interval, IntervalKind, Step, Summary, Surface};

/// The verified maximum of a family's likelihood, with the sample that it borrows. It prints as a
/// table, and [`Fitted`] gives its intervals and tests.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Fit<'data> {
    pub(crate) distribution: Distribution,
    pub(crate) summary: Summary,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) trace: Vec<Step>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) fitter: Fitter,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) sample: Sample<'data>,
}

impl<'data> Fit<'data> {
    /// The distribution at the estimates: that of all values, before any censoring or truncation.
    pub fn distribution(&self) -> &Distribution {
        &self.distribution
    }

    /// The data.
    pub fn sample(&self) -> &Sample<'data> {
        &self.sample
    }

    /// The family and the settings, which can fit other samples in the same way.
    pub fn fitter(&self) -> &Fitter {
        &self.fitter
    }

    /// The steps of the climb, if the options asked for them.
    pub fn trace(&self) -> &[Step] {
        &self.trace
    }

    /// The same fit with its own copy of the data.
    pub fn into_owned(self) -> Fit<'static> {
        let Self { distribution, summary, trace, fitter, sample } = self;
        Fit { distribution, summary, trace, fitter, sample: sample.into_owned() }
    }

    /// How far the data lie from the fit.
    ///
    /// # Errors
    /// As for [`Distribution::goodness_of_fit`].
    pub fn goodness_of_fit(&self) -> Result<Goodness> {
        self.distribution.goodness_of_fit(&self.sample)
    }

    /// The quantile `p` of the fitted distribution, with its interval.
    ///
    /// # Errors
    /// `InvalidArgument` for a `p` that is not strictly between 0 and 1, or a family without a CDF;
    /// and as for [`Fitted::function_interval`].
    pub fn quantile_interval(&self, p: f64, kind: IntervalKind, level: f64) -> Result<Interval> {
        let family = self.distribution.family();
        if !(p > 0.0 && p < 1.0) {
            return Err(Error::invalid_argument(format!(
                "a quantile's probability lies strictly between 0 and 1, but is {p}"
            ))
            .with_remedy("write 99% as 0.99"));
        }
        if !family.has_cdf() {
            return Err(Error::invalid_argument(format!(
                "`{}` has no CDF, and so no quantiles",
                family.name()
            )));
        }
        if !family.support().whole {
            return self.function_interval(&|values| family.invert(values, p), kind, level);
        }
        let estimate = self.distribution.quantile(p);
        let mut estimated =
            self.summary.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.fixed);
        if let (Some((index, only)), None, IntervalKind::Profile) =
            (estimated.next(), estimated.next(), kind)
            && self.summary.convergence.evidence == Evidence::Boundary
        {
            // The interval runs from the boundary to the parameter's other end.
            let ends = self.profile_interval(&only.name, level)?;
            let [a, b] = [ends.lower, ends.upper].map(|end| {
                let mut values = self.distribution.values().to_vec();
                values[index] = end;
                family.invert(&values, p)
            });
            return Ok(Interval { estimate, std_error: None, lower: a.min(b), upper: a.max(b) });
        }
        // A count's quantile is a step function, but at most x exactly where F(x) ≥ p, and F is smooth.
        let log_odds = |x: f64| {
            let of = move |values: &[f64]| family.ln_cdf(values, x) - family.ln_survival(values, x);
            let at_estimate = of(self.distribution.values());
            // Outside a support that cannot move, the answer is certain.
            let (least, most) = family.range(
                &self
                    .summary
                    .parameters
                    .iter()
                    .map(|p| if p.fixed { p.estimate } else { f64::NAN })
                    .collect::<Vec<_>>(),
            );
            if at_estimate.is_infinite() && (x < least || x >= most) {
                return Ok((at_estimate, at_estimate));
            }
            self.function_interval(&of, kind, level)
                .map(|interval| (interval.lower, interval.upper))
        };
        let target = (p / (1.0 - p)).ln();
        let lower = first_whole(estimate, |x| Ok::<_, Error>(log_odds(x)?.1 >= target))?;
        let upper = first_whole(estimate, |x| Ok::<_, Error>(log_odds(x)?.0 >= target))?;
        Ok(Interval { estimate, std_error: None, lower, upper })
    }
}

impl Fitted for Fit<'_> {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn surface(&self) -> Result<Surface<'_>> {
        if let Some(procedure) = &self.fitter.procedure
            && let Some(own) =
                procedure.surface(self.fitter.settings(), &self.summary, &self.sample)
        {
            return own;
        }
        // Each end of a profile interval takes three or four refits.
        let evaluations = 16 * self.summary.free_parameters;
        let likelihood = self.fitter.likelihood(&self.sample)?.expecting(evaluations);
        let objective = WithScores { likelihood, fit: self };
        Surface::around(&self.summary, Box::new(objective), self.distribution.family().parameters())
    }

    fn marginal(&self, parameter: usize) -> Option<(Surface<'_>, usize)> {
        let family =
            Some(self.distribution.family()).filter(|_| self.fitter.is_plain(&self.sample))?;
        let (family, sample, index) =
            family.marginal(parameter, self.distribution.values(), &self.sample, self.summary.n)?;
        let summary = Fitter::new(&family).fit(&sample).ok()?.summary;
        let likelihood = Likelihood::new(&family, sample).ok()?;
        Some((Surface::around(&summary, Box::new(likelihood), family.parameters()).ok()?, index))
    }
}

/// A likelihood that can still tell its rows apart.
struct WithScores<'a> {
    likelihood: Likelihood<'a>,
    fit: &'a Fit<'a>,
}

impl Objective for WithScores<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        self.likelihood.evaluate(values, order)
    }

    fn is_hopeless(&self, values: &[f64]) -> bool {
        self.likelihood.is_hopeless(values)
    }

    fn corners(&self, parameter: usize) -> &[f64] {
        self.likelihood.corners(parameter)
    }

    fn score_products(&self, values: &[f64]) -> Option<DMatrix<f64>> {
        Distribution::new(self.fit.distribution.family(), values)
            .ok()?
            .score_products(&self.fit.sample)
            .ok()
    }
}

impl fmt::Display for Fit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}

impl fmt::Debug for Fit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}
