//! The one driver: from several starts to the best verified maximum, or to the reason for none.

mod ascent;
pub(crate) mod chart;
pub(crate) mod corners;
pub(crate) mod failure;
pub(crate) mod judge;
mod newton;
mod quadratic;
mod stock;
pub(crate) mod terrain;
mod triangle;
mod vector;
mod wolfe;

use std::borrow::Cow;

use mle_core::{Domain, Error, Evaluation, Objective, Parameter, Result};
use nalgebra::DMatrix;

use crate::{Convergence, Estimate, Method, Options, Step, Summary};
use failure::Failure;
use judge::Standard;
use terrain::{Fall, Outcome, Terrain};

/// A subsample's maximum, and its derivatives there if they are worth borrowing.
type Rehearsal = (Vec<f64>, Option<Evaluation>);

/// A verified maximum of an [`Objective`].
#[derive(Clone, Debug)]
pub struct Maximum {
    /// The value of every parameter.
    pub values: Vec<f64>,
    /// The objective's value there.
    pub value: f64,
    /// The inverse of the observed information. It is NaN for a parameter that is fixed, or that
    /// lies on a boundary.
    pub covariance: DMatrix<f64>,
    /// Why this is a maximum.
    pub convergence: Convergence,
    /// The steps that led here, if the options asked for them.
    pub trace: Vec<Step>,
}

/// An objective with named parameters, ready to be maximised. Every model here is fitted through it.
///
/// ```
/// use mle_core::{Domain, Parameter};
/// use mle_optim::{Closure, Options, Problem};
///
/// let parameters = [Parameter::new("p", Domain::UNIT)];
/// let nine_in_twenty = Closure::new(&parameters, |p| 9.0 * p[0].ln() + 11.0 * (1.0 - p[0]).ln());
/// let top = Problem::new(&nine_in_twenty, &parameters).maximize(&[vec![0.9]], &Options::new())?;
/// assert!((top.values[0] - 0.45).abs() < 1e-9);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    objective: &'a dyn Objective,
    parameters: &'a [Parameter],
    fixed: &'a [Option<f64>],
}

impl<'a> Problem<'a> {
    /// A problem in which every parameter is free.
    pub fn new(objective: &'a dyn Objective, parameters: &'a [Parameter]) -> Self {
        Self { objective, parameters, fixed: &[] }
    }

    /// Fixes each parameter that has a value in `fixed`, by position.
    pub fn fixing(self, fixed: &'a [Option<f64>]) -> Self {
        Self { fixed, ..self }
    }

    /// Climbs from each start, and returns the highest verified maximum.
    ///
    /// # Errors
    /// - `NoMaximum` if parameters run away, to a height above every maximum found or with none found.
    /// - `NotIdentified` if parameters tie.
    /// - `NotConverged` if no climb could be verified, or it was cancelled.
    /// - `InvalidData` if the objective is not finite at any start.
    /// - `InvalidArgument` if there is no start, or one has the wrong length.
    pub fn maximize(&self, starts: &[Vec<f64>], options: &Options) -> Result<Maximum> {
        self.search(starts, options)?
            .map_err(|fall| fall.failure.error(self.parameters, &fall.values))
    }

    pub(crate) fn search(&self, starts: &[Vec<f64>], options: &Options) -> Result<Outcome> {
        if starts.iter().any(|start| start.len() != self.parameters.len()) {
            return Err(Error::invalid_argument("a start must hold one value for each parameter"));
        }
        let mut placed: Vec<Vec<f64>> = Vec::with_capacity(starts.len());
        for start in starts.iter().map(|start| self.with_fixed_values(start)) {
            if !placed.contains(&start) {
                placed.push(start);
            }
        }
        let tried = placed.len();
        let terrain = Terrain::new(self.objective, self.domains(), options, Standard::Verified);
        let mut outcomes = self.rehearse(placed, &terrain).into_iter().map(|(start, rehearsal)| {
            // The subsample's maximum may be impossible for a row that the subsample lacks.
            let resumed = rehearsal.map(|(values, near)| terrain.climb(values, near.as_ref()));
            let possible = |outcome: &Outcome| {
                !matches!(outcome, Err(Fall { failure: Failure::ImpossibleStart, .. }))
            };
            resumed.filter(possible).unwrap_or_else(|| terrain.climb(start, None))
        });
        let first =
            outcomes.next().ok_or_else(|| Error::invalid_argument("a climb needs a start"))?;
        let mut best = outcomes.fold(first, better);
        if let Ok(top) = &mut best {
            top.convergence.starts = tried;
        }
        Ok(best)
    }

    fn fixed(&self, index: usize) -> Option<f64> {
        self.fixed.get(index).copied().flatten()
    }

    /// The domain of each free parameter, and `None` for a fixed one.
    pub(crate) fn domains(&self) -> Vec<Option<Domain>> {
        let free = |(index, parameter): (usize, &Parameter)| {
            self.fixed(index).is_none().then_some(parameter.domain)
        };
        self.parameters.iter().enumerate().map(free).collect()
    }

    pub(crate) fn with_fixed_values(&self, start: &[f64]) -> Vec<f64> {
        constrained(self.parameters, self.fixed, start.to_vec())
    }

    /// Climbs a subsample, if there is one, and keeps one start for each distinct maximum of it.
    fn rehearse(
        &self,
        starts: Vec<Vec<f64>>,
        terrain: &Terrain,
    ) -> Vec<(Vec<f64>, Option<Rehearsal>)> {
        let wanted = terrain.options.method == Method::Newton && terrain.cornered.is_empty();
        let Some(subsample) = wanted.then(|| self.objective.subsample()).flatten() else {
            return starts.into_iter().map(|start| (start, None)).collect();
        };
        let options = terrain.options.auxiliary();
        let stage = Terrain::new(&*subsample, terrain.domains.clone(), &options, Standard::Start);
        let (outcomes, lasts): (Vec<Outcome>, Vec<_>) = starts
            .iter()
            .map(|start| (stage.climb(start.clone(), None), stage.last.take()))
            .unzip();
        let highest =
            outcomes.iter().flatten().map(|top| top.value).fold(f64::NEG_INFINITY, f64::max);

        let is_known = |heights: &[f64], value: f64| {
            heights.iter().any(|height| (height - value).abs() < 0.01)
        };
        let (mut heights, mut rehearsed) = (Vec::new(), Vec::new());
        for ((start, outcome), last) in starts.into_iter().zip(outcomes).zip(lasts) {
            match outcome {
                Ok(top) if is_known(&heights, top.value) => {}
                Ok(top) if top.convergence.evidence == crate::Evidence::Verified => {
                    heights.push(top.value);
                    let near = last.filter(|_| self.objective.hessian_cost() > 1.4);
                    rehearsed.push((start, Some((top.values, near))));
                }
                Err(fall) if fall.value < highest || is_known(&heights, fall.value) => {}
                Err(fall) => {
                    heights.push(fall.value);
                    rehearsed.push((start, None));
                }
                _ => rehearsed.push((start, None)),
            }
        }
        rehearsed
    }

    /// The summary of a maximum of this problem, whose objective is a log-likelihood of `n` rows.
    pub fn summary(&self, model: impl Into<Cow<'static, str>>, n: f64, top: Maximum) -> Summary {
        summarize(model.into(), n, self.parameters, self.fixed, top)
    }
}

/// The values with the fixed ones in place, and the free shares filling what those leave.
#[doc(hidden)]
pub fn constrained(
    parameters: &[Parameter],
    fixed: &[Option<f64>],
    mut values: Vec<f64>,
) -> Vec<f64> {
    values.iter_mut().zip(fixed).for_each(|(value, fixed)| *value = fixed.unwrap_or(*value));
    let shares = |are_fixed: bool| {
        (0..parameters.len()).filter(move |&i| {
            parameters[i].domain == Domain::Share
                && fixed.get(i).is_some_and(Option::is_some) == are_fixed
        })
    };
    let mass = |are_fixed| shares(are_fixed).map(|index| values[index]).sum::<f64>();
    let (room, wanted) = ((1.0 - mass(true)).max(0.0), mass(false));
    let even = room / shares(false).count() as f64;
    shares(false).for_each(|index| {
        values[index] = if wanted > 0.0 { values[index] * room / wanted } else { even }
    });
    values
}

pub(crate) fn summarize(
    model: Cow<'static, str>,
    n: f64,
    parameters: &[Parameter],
    fixed: &[Option<f64>],
    top: Maximum,
) -> Summary {
    let is_fixed = |index: usize| fixed.get(index).is_some_and(Option::is_some);
    let free = || (0..parameters.len()).filter(|&index| !is_fixed(index));
    let constraints = usize::from(free().any(|index| parameters[index].domain == Domain::Share));
    let estimate = |(index, (parameter, &value)): (usize, (&Parameter, &f64))| Estimate {
        fixed: is_fixed(index),
        ..Estimate::new(parameter.name.clone(), value)
    };
    let estimates = parameters.iter().zip(&top.values).enumerate().map(estimate).collect();
    Summary::new(model, n, top.value, free().count() - constraints, estimates, top.convergence)
        .with_covariance(top.covariance)
}

/// The outcome to report of two. A maximum beats any failure but a level limit that lies above it:
/// an edge where the likelihood is unbounded does not count against an interior maximum.
fn better(kept: Outcome, new: Outcome) -> Outcome {
    let outranks = |fall: &Fall, top: &Maximum| match fall.failure {
        Failure::Cancelled => true,
        Failure::Asymptote(_)
        | Failure::Tie(_)
        | Failure::Degenerate(_)
        | Failure::FellShort { .. } => fall.value > top.value + 1e-7,
        _ => false,
    };
    let replace = match (&kept, &new) {
        (Ok(kept), Ok(new)) => new.value > kept.value + 1e-9,
        (Ok(top), Err(fall)) => outranks(fall, top),
        (Err(fall), Ok(top)) => !outranks(fall, top),
        (Err(kept), Err(new)) => {
            (new.failure.rank(), new.value) > (kept.failure.rank(), kept.value)
        }
    };
    if replace { new } else { kept }
}
