//! A mixture's parameters as they are reported, and the fewer that are climbed when some are shared.

use mle_core::{AnyFamily, Distribution, Domain, Error, Mixture, Objective, Parameter, Result};
use mle_optim::{Estimate, Maximum, Options, Problem, Settings, Summary, Surface};
use nalgebra::DMatrix;

use super::{Covariance, gaussian};

/// The most parameters that Newton's method is asked to verify, and that get a covariance matrix.
pub(super) const MOST_PARAMETERS: usize = 2000;

#[derive(Clone)]
pub(super) struct Layout {
    pub(super) family: AnyFamily,
    pub(super) covariance: Covariance,
    /// Where each reported parameter is among the distinct ones. A covariance that is always 0 is not.
    pub(super) places: Vec<Option<usize>>,
    /// The first reported parameter that each distinct one stands for.
    firsts: Vec<usize>,
    pub(super) parameters: Vec<Parameter>,
    /// The value of each reported parameter that is fixed.
    pub(super) fixed: Vec<Option<f64>>,
}

impl Layout {
    pub(super) fn new(settings: Settings, covariance: Covariance) -> Result<Self> {
        let (family, reported) = (settings.family.clone(), settings.family.parameters());
        let leaders = gaussian::leaders(&family, covariance);
        let firsts: Vec<usize> = (0..reported.len()).filter(|&i| leaders[i] == Some(i)).collect();
        let places: Vec<_> = leaders.iter().map(|&i| firsts.binary_search(&i?).ok()).collect();

        let mut fixed = vec![None; firsts.len()];
        for (index, value) in
            settings.fixed.iter().enumerate().filter_map(|(i, v)| Some((i, (*v)?)))
        {
            if places[index].map_or(0.0, |place| *fixed[place].get_or_insert(value)) != value {
                return Err(Error::invalid_argument(format!(
                    "this kind of covariance does not allow `{}` to be fixed at {value}",
                    reported[index].name
                )));
            }
        }
        // The last free weight is what the others leave.
        let weights =
            || (0..firsts.len()).filter(|&at| reported[firsts[at]].domain == Domain::Share);
        if let [last] = weights().filter(|&at| fixed[at].is_none()).collect::<Vec<_>>()[..] {
            fixed[last] = Some((1.0 - weights().filter_map(|at| fixed[at]).sum::<f64>()).max(0.0));
        }
        let fixed = places.iter().map(|place| place.map_or(Some(0.0), |at| fixed[at])).collect();
        let parameters = firsts.iter().map(|&index| reported[index].clone()).collect();
        Ok(Self { family, covariance, places, firsts, parameters, fixed })
    }

    pub(super) fn mixture(&self) -> &Mixture {
        self.family.downcast().expect("only `MixtureFitter` makes the procedure, with a mixture")
    }

    pub(super) fn components(&self) -> usize {
        self.mixture().components()
    }

    pub(super) fn distinct<T: Copy>(&self, reported: &[T]) -> Vec<T> {
        self.firsts.iter().map(|&index| reported[index]).collect()
    }

    pub(super) fn reported(&self, distinct: &[f64]) -> Vec<f64> {
        self.places.iter().map(|place| place.map_or(0.0, |place| distinct[place])).collect()
    }

    pub(super) fn free_parameters(&self) -> usize {
        let free =
            || self.firsts.iter().zip(&self.parameters).filter(|(i, _)| self.fixed[**i].is_none());
        free().count() - usize::from(free().any(|(_, parameter)| parameter.domain == Domain::Share))
    }

    /// The values with the fixed ones in place, and the free weights filling what those leave.
    pub(super) fn constrained(&self, values: Vec<f64>) -> Vec<f64> {
        mle_optim::constrained(self.family.parameters(), &self.fixed, values)
    }

    /// A start from the caller, made to obey the constraints.
    pub(super) fn admit(&self, start: &[f64]) -> Result<Vec<f64>> {
        Distribution::new(&self.family, start).map_err(|error| error.at("the start"))?;
        Ok(self.constrained(self.reported(&self.distinct(start))))
    }

    /// The same mixture with its components in rising order. Two change places only if the same is
    /// fixed in both.
    pub(super) fn ordered(&self, values: &[f64]) -> Vec<f64> {
        let (mixture, inner) = (self.mixture(), self.mixture().inner());
        let parts: Vec<_> = mixture.split(values).collect();
        let mut keys: Vec<f64> =
            parts.iter().map(|(_, own)| inner.joint_moments(own).0[0]).collect();
        if !keys.iter().all(|key| key.is_finite()) {
            keys = parts.iter().map(|(_, own)| inner.invert(own, 0.5)).collect();
        }
        let fixed: Vec<_> = mixture.split(&self.fixed).collect();
        let pick = |k: usize| {
            let mut alike: Vec<usize> =
                (0..parts.len()).filter(|&j| fixed[j] == fixed[k]).collect();
            let rank = alike.partition_point(|&j| j < k);
            alike.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
            (parts[alike[rank]].0, &parts[alike[rank]].1)
        };
        mixture.join((0..parts.len()).map(pick))
    }

    /// The highest verified maximum from these starts, in order. Its values are the reported ones, and
    /// its covariance is that of the distinct ones.
    pub(super) fn climb(
        &self,
        objective: &dyn Objective,
        starts: &[Vec<f64>],
        options: &Options,
    ) -> Result<Maximum> {
        let fixed = self.distinct(&self.fixed);
        let problem = Problem::new(objective, &self.parameters).fixing(&fixed);
        let from = |starts: &[Vec<f64>]| {
            let starts: Vec<_> =
                starts.iter().map(|start| self.distinct(&self.ordered(start))).collect();
            let mut top = problem.maximize(&starts, options)?;
            top.trace.iter_mut().for_each(|step| step.values = self.reported(&step.values));
            Ok(Maximum { values: self.reported(&top.values), ..top })
        };
        let top = from(starts)?;
        if self.ordered(&top.values) == top.values { Ok(top) } else { from(&[top.values]) }
    }

    pub(super) fn summary(&self, n: f64, top: Maximum) -> Summary {
        let Maximum { values, value, covariance, convergence, .. } = top;
        let named = self.family.parameters().iter().zip(values).zip(&self.fixed);
        let estimates = named.map(|((parameter, value), fixed)| Estimate {
            fixed: fixed.is_some(),
            ..Estimate::new(parameter.name.clone(), value)
        });
        let (model, free) = (self.family.name(), self.free_parameters());
        let summary = Summary::new(model, n, value, free, estimates.collect(), convergence);
        let entry = |i: usize, j: usize| {
            self.places[i].zip(self.places[j]).map_or(f64::NAN, |pair| covariance[pair])
        };
        match self.places.len() {
            _ if covariance.is_empty() => summary,
            size if size <= MOST_PARAMETERS => {
                summary.with_covariance(DMatrix::from_fn(size, size, entry))
            }
            size => summary.with_covariance(DMatrix::from_fn(size, 1, |i, _| entry(i, i))),
        }
    }

    /// The surface of an objective in the distinct parameters.
    pub(super) fn surface<'a>(
        &self,
        summary: &Summary,
        objective: Box<dyn Objective + 'a>,
    ) -> Result<Surface<'a>> {
        let whole = Surface::around(summary, objective, &self.parameters)?;
        let (reported, distinct) = (self.places.len(), self.firsts.len());
        let is_at = |i: usize, place: usize| f64::from(self.places[i] == Some(place));
        Ok(Surface {
            fixed: self.distinct(&whole.fixed),
            values: self.distinct(&whole.values),
            covariance: whole.covariance.select_rows(&self.firsts).select_columns(&self.firsts),
            reported: (distinct < reported).then(|| DMatrix::from_fn(reported, distinct, is_at)),
            ..whole
        })
    }
}
