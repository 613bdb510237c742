//! After a failed climb: a second look for a shallow maximum, and else the cause.

use mle_core::{Distribution, Error, Likelihood, Objective, Order, Sample};

use super::Fitter;
use crate::climb::failure::Failure;
use crate::climb::terrain::Fall;
use crate::{Maximum, Problem};

impl Fitter {
    /// The best point at each value of the parameter that the family asks to have scanned.
    pub(super) fn scanned_starts(&self, likelihood: &Likelihood) -> Vec<Vec<f64>> {
        let mut fixed = self.fixed.clone();
        fixed.resize(self.family.parameters().len(), None);
        let Some((index, values)) = self.family.scan().filter(|(index, _)| fixed[*index].is_none())
        else {
            return Vec::new();
        };
        let best_at = |value: f64| {
            fixed[index] = Some(value);
            let starts = self.family.starts(&likelihood.sketch(&fixed));
            Problem::new(likelihood, self.family.parameters())
                .fixing(&fixed)
                .maximize(&starts, &self.options.auxiliary())
                .ok()
        };
        let ridge: Vec<Maximum> = values.into_iter().filter_map(best_at).collect();
        // A maximum is near wherever the ridge's slope is least steep, or changes its sign.
        let slopes: Vec<f64> = ridge
            .iter()
            .map(|top| likelihood.evaluate(&top.values, Order::Gradient).gradient[index].abs())
            .collect();
        let is_flattest = |k: usize| {
            slopes[k.saturating_sub(1)..slopes.len().min(k + 2)]
                .iter()
                .all(|other| slopes[k] <= *other)
        };
        let is_near = |k: usize| (k.saturating_sub(1)..slopes.len().min(k + 2)).any(is_flattest);
        ridge
            .iter()
            .enumerate()
            .filter(|(k, _)| is_near(*k))
            .map(|(_, top)| top.values.clone())
            .collect()
    }

    /// The cause of a failed climb, in terms of the data or the family where they show it.
    pub(super) fn explain(&self, fall: &Fall, likelihood: &Likelihood, sample: &Sample) -> Error {
        let general = fall.failure.error(self.family.parameters(), &fall.values);
        let own = self.family.downcast::<mle_core::Recorded>().is_some();
        let (least, most) = likelihood.sketch(&self.fixed).range();
        let is_unsteered = !own && self.starts.is_empty();
        let general = match fall.failure {
            Failure::ImpossibleStart | Failure::StoppedShort { .. } if is_unsteered => {
                general.with_remedy("fix a parameter at a likely value, or choose another family")
            }
            _ => general,
        };
        match fall.failure {
            Failure::Cancelled | Failure::FellShort { .. } => general,
            Failure::ImpossibleStart
                if own || !self.starts.is_empty() || !self.fixed.is_empty() =>
            {
                let rows = Distribution::new(&self.family, fall.values.clone())
                    .and_then(|start| start.ln_densities(sample));
                let row =
                    rows.ok().and_then(|rows| rows.iter().position(|value| !value.is_finite()));
                row.into_iter().fold(general, Error::at_row)
            }
            _ if own => general,
            _ if is_extreme(least.abs().max(most.abs())) => out_of_range(),
            _ if likelihood.is_censored_on_one_side() => all_censored(),
            _ => {
                let spreadless = likelihood.lack_of_spread().filter(|_| self.fixed.is_empty());
                spreadless
                    .or_else(|| self.family.explain(&fall.values, &likelihood.sketch(&self.fixed)))
                    .unwrap_or(general)
            }
        }
    }
}

pub(super) fn is_extreme(value: f64) -> bool {
    value != 0.0 && value.is_finite() && !(1e-150..1e150).contains(&value.abs())
}

pub(super) fn out_of_range() -> Error {
    Error::invalid_data("the values are so large or so small that their squares are not numbers")
        .with_remedy("change their units, to within 1e-150 and 1e150")
}

pub(super) fn all_censored() -> Error {
    Error::no_maximum("every row is censored on the same side, so the likelihood keeps rising as the distribution moves that way")
        .with_remedy("give at least one observed value, and check which value of the indicator means censored")
}
