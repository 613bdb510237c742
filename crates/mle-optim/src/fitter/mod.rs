//! From a family and a sample to a fit: by the family's exact solution if it has one, and otherwise
//! by the verified climb.

mod failure;

use std::sync::Arc;

use mle_core::{
    AnyFamily, Distribution, Domain, Error, Expr, Family, Likelihood, Objective, Order, Program,
    Result, Sample, Solution, chunks, text,
};

use crate::climb::summarize;
use crate::{Convergence, Evidence, Fit, Maximum, Options, Problem, Procedure, Settings};
use failure::{all_censored, is_extreme, out_of_range};

/// With more rows than this, no maximum is shallow enough to be stepped over.
const MOST_ROWS_TO_SCAN: usize = 200;
/// From this many rows on, families that fit one sample share a sorted copy of it.
const LEAST_ROWS_TO_SORT: usize = 10_000;

/// `Family::fit`, for every family that needs nothing to be made.
pub trait Fittable: Family + Default {
    /// The verified maximum-likelihood fit. It needs no start and no rescaling.
    ///
    /// # Errors
    /// As for [`Fitter::fit`].
    fn fit<'a>(sample: impl Into<Sample<'a>>) -> Result<Fit<'a>> {
        Fitter::new(Self::default()).into_fit(sample.into(), None)
    }
}

impl<F: Family + Default> Fittable for F {}

/// A family, and how to fit it. It holds no data, so one serves many samples.
///
/// ```
/// use mle_optim::prelude::*;
///
/// let fit = Fitter::new(Binomial).fix("trials", 10.0).fit(&[2.0, 5.0, 2.0])?;
/// assert_eq!(fit.estimate("p")?, 0.3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Fitter {
    family: AnyFamily,
    /// By position. It is empty while nothing is fixed.
    fixed: Vec<Option<f64>>,
    starts: Vec<Vec<f64>>,
    options: Options,
    penalties: Vec<(String, Arc<Program>)>,
    pub(crate) procedure: Option<Arc<dyn Procedure>>,
    /// The first wrong setting, which `fit` reports.
    fault: Option<Error>,
}

impl Fitter {
    /// Every parameter free, and no penalty.
    pub fn new(family: impl Into<AnyFamily>) -> Self {
        Self {
            family: family.into(),
            fixed: Vec::new(),
            starts: Vec::new(),
            options: Options::new(),
            penalties: Vec::new(),
            procedure: None,
            fault: None,
        }
    }

    /// Holds a parameter at a value. With all of them fixed, the likelihood is just evaluated.
    pub fn fix(mut self, name: &str, value: f64) -> Self {
        let parameters = self.family.parameters();
        let index =
            text::position("parameter", name, parameters.iter().map(|parameter| &parameter.name));
        self.fixed.resize(parameters.len(), None);
        match index.and_then(|index| parameters[index].check(value).map(|()| index)) {
            Ok(index) => self.fixed[index] = Some(value),
            Err(fault) => self.fault = self.fault.or(Some(fault)),
        }
        self
    }

    /// Adds a start, with a value for each parameter. Given starts replace the family's own.
    pub fn start(mut self, values: impl Into<Vec<f64>>) -> Self {
        self.starts.push(values.into());
        self
    }

    /// Sets the method, the limits and the observers of the climb.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Adds a log-prior, or a negated penalty, to the log-likelihood. The summary then says, in the
    /// words of `description`, that the fit is not the plain MLE.
    pub fn log_prior(
        mut self,
        description: impl Into<String>,
        log_prior: impl for<'r> FnOnce(&[Expr<'r>]) -> Expr<'r>,
    ) -> Self {
        let program = Program::record(self.family.parameters().len(), 0, |parameters, _| {
            log_prior(parameters)
        });
        self.penalties.push((description.into(), Arc::new(program)));
        self
    }

    /// Hands the search for the maximum to a procedure that knows the family.
    pub fn by(self, procedure: impl Procedure + 'static) -> Self {
        Self { procedure: Some(Arc::new(procedure)), ..self }
    }

    pub(crate) fn settings(&self) -> Settings<'_> {
        let Self { family, fixed, starts, options, .. } = self;
        Settings { family, fixed, starts, options }
    }

    /// The family that it fits.
    pub fn family(&self) -> &AnyFamily {
        &self.family
    }

    /// The verified maximum for a sample.
    ///
    /// # Errors
    /// - `InvalidArgument` for a wrong setting, or a parameter that must be fixed and is not.
    /// - `InvalidData`, with the row, for a value outside the support.
    /// - `NoMaximum`, `NotIdentified` or `NotConverged`, naming the parameters at fault.
    pub fn fit<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<Fit<'a>> {
        self.clone().into_fit(sample.into(), None)
    }

    /// What each fitter makes of one sample. They run on all threads, and share what work they can.
    pub fn fit_each<'a>(fitters: &[Self], sample: &Sample<'a>) -> Vec<Result<Fit<'a>>> {
        let sorted = (sample.len() >= LEAST_ROWS_TO_SORT && sample.count().is_ok())
            .then(|| sample.in_order());
        chunks::map(fitters, |fitter| fitter.clone().into_fit(sample.clone(), sorted.as_ref()))
    }

    /// `sorted` holds the same rows, in the order that a climb likes.
    fn into_fit<'a>(self, sample: Sample<'a>, sorted: Option<&Sample>) -> Result<Fit<'a>> {
        self.check()?;
        if let Some(procedure) = &self.procedure {
            let (summary, trace) = procedure.maximize(self.settings(), &sample)?;
            let distribution = Distribution::new(&self.family, summary.estimates())?;
            return Ok(Fit { distribution, summary, trace, fitter: self, sample });
        }
        let may_skip = self.penalties.is_empty() && !self.options.asks_for_a_climb();
        let (mut top, n) = match may_skip
            .then(|| self.family.shortcut(&sample, &self.fixed))
            .flatten()
            .transpose()?
        {
            Some((solution, n)) => (self.exact(solution, &sample)?, n),
            // An error must name a row of the caller's.
            None => match sorted.map(|sorted| self.climb(sorted)) {
                Some(outcome) if !outcome.as_ref().is_err_and(|error| error.row().is_some()) => {
                    outcome?
                }
                _ => self.climb(&sample)?,
            },
        };
        // A variance is the square of such a size, unless the estimate merely lies next to 0.
        let is_lost = |(index, value): (usize, &f64)| {
            let variance =
                top.covariance.get((index, index.min(top.covariance.ncols().max(1) - 1)));
            is_extreme(*value) && variance.is_some_and(|variance| !variance.is_normal())
        };
        if top.convergence.evidence != Evidence::Evaluated
            && top.values.iter().enumerate().any(is_lost)
        {
            return Err(out_of_range());
        }
        let distribution =
            Distribution::new(&self.family, top.values.clone()).map_err(|error| {
                match top.convergence.evidence {
                    Evidence::Evaluated => error,
                    _ => Error::no_maximum(format!(
                        "the likelihood is highest at the edge of the family, but {}",
                        error.cause()
                    ))
                    .with_remedy("give more varied values, or choose another family"),
                }
            })?;
        let penalty = (!self.penalties.is_empty()).then(|| {
            text::sentence(self.penalties.iter().map(|(words, _)| words.clone()).collect())
        });
        if penalty.is_some() {
            top.value = distribution.log_likelihood(&sample)?;
        }
        let trace = std::mem::take(&mut top.trace);
        let mut summary =
            summarize(self.family.name(), n, self.family.parameters(), &self.fixed, top);
        summary.penalty = penalty;
        Ok(Fit { distribution, summary, trace, fitter: self, sample })
    }

    fn check(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)?;
        if self.procedure.is_some() && !self.penalties.is_empty() {
            return Err(Error::invalid_argument("a fit with a search of its own takes no prior"));
        }
        let parameters = || {
            self.family.parameters().iter().zip(self.fixed.iter().chain(std::iter::repeat(&None)))
        };
        if let Some((parameter, _)) = parameters()
            .find(|(parameter, fixed)| parameter.domain == Domain::Whole && fixed.is_none())
        {
            return Err(Error::invalid_argument(format!(
                "`{}` cannot estimate `{}`",
                self.family.name(),
                parameter.name
            ))
            .with_remedy(format!("fix `{}` at its known value", parameter.name)));
        }
        let shares = parameters()
            .filter(|(parameter, _)| parameter.domain == Domain::Share)
            .filter_map(|(_, fixed)| *fixed);
        if shares.sum::<f64>() > 1.0 + 1e-9 {
            return Err(Error::invalid_argument("the fixed shares sum to more than 1"));
        }
        Ok(())
    }

    fn exact(&self, solution: Solution, sample: &Sample) -> Result<Maximum> {
        let Solution { values, log_likelihood, covariance } = solution;
        let value = match log_likelihood {
            Some(value) => value,
            None => self.likelihood(sample)?.evaluate(&values, Order::Value).value,
        };
        let is_fixed = |index: usize| self.fixed.get(index).is_some_and(Option::is_some);
        let on_boundary = (0..values.len()).any(|index| {
            !is_fixed(index) && covariance[(index, index.min(covariance.ncols() - 1))].is_nan()
        });
        let evidence = if on_boundary { Evidence::Boundary } else { Evidence::Exact };
        Ok(Maximum {
            values,
            value,
            covariance,
            convergence: Convergence { evidence, ..Convergence::default() },
            trace: Vec::new(),
        })
    }

    /// The function that is maximised.
    pub(crate) fn likelihood<'s>(&self, sample: &'s Sample) -> Result<Likelihood<'s>> {
        let plain = Likelihood::given(self.family.clone(), sample.view(), &self.fixed)?;
        Ok(self
            .penalties
            .iter()
            .fold(plain, |likelihood, (_, program)| likelihood.plus(program.clone())))
    }

    /// Whether a family's own knowledge of its profiles applies to a fit of this sample.
    pub(crate) fn is_plain(&self, sample: &Sample) -> bool {
        sample.is_complete() && self.penalties.is_empty() && self.fixed.iter().all(Option::is_none)
    }

    fn climb(&self, sample: &Sample) -> Result<(Maximum, f64)> {
        // A smooth climb starts from a subsample's maximum. One over corners bisects them, and one
        // with a shape to scan may creep along the end of its support.
        let smooth = if self.family.scan().is_some() { 8 } else { 4 };
        let likelihood =
            self.likelihood(sample)?.expecting(if self.has_corners() { 100 } else { smooth });
        let own =
            self.starts.is_empty().then(|| self.family.starts(&likelihood.sketch(&self.fixed)));
        if self.fixed.is_empty() || self.fixed.contains(&None) {
            likelihood.prepare()?;
        }
        let problem = Problem::new(&likelihood, self.family.parameters()).fixing(&self.fixed);
        let mut outcome = problem.search(own.as_ref().unwrap_or(&self.starts), &self.options)?;
        if outcome.is_err() && own.is_some() && sample.len() <= MOST_ROWS_TO_SCAN {
            let climb = |start: Vec<f64>| problem.maximize(&[start], &self.options).ok();
            let found = self.scanned_starts(&likelihood).into_iter().filter_map(climb);
            outcome = found.max_by(|a, b| a.value.total_cmp(&b.value)).map_or(outcome, Ok);
        }
        match outcome {
            // A support that can move clear of every censored row gives a flat top, and no fit.
            Ok(top)
                if top.convergence.evidence == Evidence::Boundary
                    && top.value == 0.0
                    && likelihood.is_censored_on_one_side()
                    && self.has_corners() =>
            {
                Err(all_censored())
            }
            Ok(top) => Ok((top, likelihood.count())),
            Err(fall) => Err(self.explain(&fall, &likelihood, sample)),
        }
    }

    fn has_corners(&self) -> bool {
        (0..self.family.parameters().len()).any(|parameter| self.family.has_corners(parameter))
    }
}
