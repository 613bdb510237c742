//! EM for components of any family. Only the labels count as missing, so the M step is the family's
//! own fit with the responsibilities as frequencies, and censored rows need nothing more.
//!
//! Truncation is left to Newton's method: EM that ignores it still makes a start.

use mle_core::{Distribution, Likelihood, Moments, Objective, Order, Result, Sample};
use mle_optim::{Fitter, Options};
use nalgebra::DMatrix;

use super::digest::point;
use super::em::{Em, collapse_onto, impossible, weight};
use super::layout::Layout;

/// An M step that needs more steps than this is running away, and the mixture may still have a maximum.
const MOST_NEWTON_STEPS: usize = 12;

/// A smaller responsibility than this starts as none, where the support moves with the parameters.
const CLEAR: f64 = 0.095;

pub(super) struct General<'a> {
    layout: &'a Layout,
    likelihood: Likelihood<'a>,
    sample: Sample<'a>,
}

impl<'a> General<'a> {
    pub(super) fn new(layout: &'a Layout, sample: Sample<'a>) -> Result<Self> {
        let likelihood = Likelihood::given(layout.family.clone(), sample.clone(), &layout.fixed)?;
        likelihood.prepare()?;
        Ok(Self { layout, likelihood, sample: sample.untruncated() })
    }

    fn refit(&self, responsibilities: &DMatrix<f64>, previous: Option<&[f64]>) -> Result<Vec<f64>> {
        let mixture = self.layout.mixture();
        let mut previous = previous.into_iter().flat_map(|values| mixture.split(values));
        let mut parts = Vec::new();
        for (shares, (_, fixed)) in
            responsibilities.column_iter().zip(mixture.split(&self.layout.fixed))
        {
            let counts: Vec<f64> =
                shares.iter().enumerate().map(|(row, r)| r * self.sample.weight(row)).collect();
            let weight = weight(counts.iter().sum(), self.likelihood.count())?;
            let rows = self.sample.view().weighted(counts);
            let before = previous.next().map(|(_, own)| own);
            parts.push((weight, self.component(&rows, &fixed, before)?));
        }
        Ok(self.layout.constrained(mixture.join(parts)))
    }

    /// One component's fit. Where it has none, it stays as it was, or takes the family's own start.
    fn component(
        &self,
        rows: &Sample,
        fixed: &[Option<f64>],
        previous: Option<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let family = self.layout.mixture().inner();
        let mut fitter =
            Fitter::new(family).options(Options::new().max_iterations(MOST_NEWTON_STEPS));
        for (parameter, value) in family.parameters().iter().zip(fixed) {
            fitter = value.iter().fold(fitter, |fitter, &value| fitter.fix(&parameter.name, value));
        }
        let error = match previous.iter().cloned().fold(fitter, Fitter::start).fit(rows) {
            Ok(fit) => return Ok(fit.distribution().values().to_vec()),
            Err(error) => error,
        };
        let points: Vec<f64> = (0..rows.len()).map(|row| point(rows, row)).collect();
        let own = Moments::of(&points, rows.weights());
        let is_dense = !family.support().whole && rows.censoring().is_none();
        if is_dense && !(own.variance().sqrt() > 1e-9 * own.mean.abs()) {
            return Err(collapse_onto(own.mean));
        }
        let likelihood = Likelihood::given(family.clone(), rows.view(), fixed)?;
        let height = |values: &[f64]| likelihood.evaluate(values, Order::Value).value;
        let placed = |start: Vec<f64>| -> Vec<f64> {
            start.into_iter().zip(fixed).map(|(value, fixed)| fixed.unwrap_or(value)).collect()
        };
        let others =
            family.starts(&likelihood.sketch(fixed)).into_iter().map(placed).chain(previous);
        let possible =
            others.map(|values| (height(&values), values)).filter(|(at, _)| at.is_finite());
        possible.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, values)| values).ok_or(error)
    }
}

impl Em for General<'_> {
    fn maximize(&self, responsibilities: &DMatrix<f64>) -> Result<Vec<f64>> {
        // EM never takes a row from a component whose support has to reach it, so shares must be clear.
        let family = &self.layout.family;
        if (0..family.parameters().len()).any(|parameter| family.has_corners(parameter)) {
            let clear = responsibilities.map(|share| if share < CLEAR { 0.0 } else { share });
            return self.refit(&clear, None);
        }
        self.refit(responsibilities, None)
    }

    fn step(&self, values: &[f64]) -> Result<(f64, Vec<f64>)> {
        let height = self.likelihood.evaluate(values, Order::Value).value;
        if !height.is_finite() {
            return Err(impossible());
        }
        let mixture = Distribution::new(&self.layout.family, values)?;
        Ok((height, self.refit(&mixture.responsibilities(&self.sample)?, Some(values))?))
    }

    fn objective(&self) -> &dyn Objective {
        &self.likelihood
    }
}
