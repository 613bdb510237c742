//! The log-likelihood of a sample under a family, as a function of the parameters.
//!
//! Weights, censoring and truncation are composed here once, for every family.

mod condensed;
pub(crate) mod parts;
mod sketch;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

pub use sketch::Sketch;

use crate::engine::Term;
use crate::family::erased::Curve;
use crate::family::kit::no_spread;
use crate::{
    AnyFamily, Error, Evaluation, Mixture, Objective, Order, Program, Result, Sample, Support,
    chunks,
};
use condensed::Panel;
use parts::{Purpose, split};

/// The summed log-density of a sample, with exact derivatives: an [`Objective`] to maximise.
pub struct Likelihood<'a> {
    family: AnyFamily,
    /// The curve of each term that holds observations. Windows and penalties have none.
    terms: Vec<(Option<Curve>, Term<'a>)>,
    /// The panels of each term that has been condensed, by position.
    panels: Vec<Option<Panel>>,
    /// What stands for the observations' terms, if the family has formulas.
    summed: Option<Box<dyn Objective + Send>>,
    count: f64,
    corners: OnceLock<Vec<f64>>,
}

impl<'a> Likelihood<'a> {
    /// Checks and arranges the sample. Complete data are borrowed, and counts are tallied.
    ///
    /// # Errors
    /// `InvalidData`, with the row, for a value outside the support or the limits of truncation, and
    /// whatever [`Sample::count`] finds.
    pub fn new(family: impl Into<AnyFamily>, sample: impl Into<Sample<'a>>) -> Result<Self> {
        Self::given(family.into(), sample.into(), &[])
    }

    /// The same where some parameters are known, by position. They may narrow the support, as a
    /// number of trials does.
    pub fn given(family: AnyFamily, sample: Sample<'a>, fixed: &[Option<f64>]) -> Result<Self> {
        let count = family.admit(&sample)?;
        let summed = sample.is_complete().then(|| family.summed(&sample)).flatten().transpose()?;
        let parts = split(sample, &family.name(), family.support_given(fixed), Purpose::Sum)?;
        let term = |part: parts::Part<'a>| {
            (
                (part.sign > 0.0).then_some(part.curve),
                Term::new(family.program(part.curve), part.columns, part.weights, part.sign),
            )
        };
        Ok(Self {
            terms: parts.into_iter().map(term).collect(),
            panels: Vec::new(),
            family,
            summed,
            count,
            corners: OnceLock::new(),
        })
    }

    /// Adds a function of the parameters alone, such as a log-prior.
    pub fn plus(mut self, term: Arc<Program>) -> Self {
        self.terms.push((None, Term::new(term, Vec::new(), None, 1.0)));
        self
    }

    /// Prepares for about so many evaluations. Where it pays, a few hundred points then stand for a
    /// large sample, with no loss of digits: see [`Family::is_smooth`](crate::Family::is_smooth).
    pub fn expecting(mut self, evaluations: usize) -> Self {
        let family = self.family.downcast::<Mixture>().map_or(&self.family, Mixture::inner);
        if family.is_smooth() && self.summed.is_none() {
            let terms = self.terms.iter_mut();
            self.panels = terms.map(|(_, term)| Panel::condense(term, evaluations)).collect();
        }
        self
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn count(&self) -> f64 {
        self.count
    }

    /// Compiles the derivatives now.
    ///
    /// # Errors
    /// `InvalidArgument` if the Hessian takes more than five million operations for each row.
    pub fn prepare(&self) -> Result<()> {
        self.compiled().try_for_each(|(term, _)| term.program.prepare())
    }

    /// The terms that the engine evaluates, with their panels.
    fn compiled(&self) -> impl Iterator<Item = (&Term<'a>, Option<&Panel>)> {
        let panels = self.panels.iter().map(Option::as_ref).chain(std::iter::repeat(None));
        let terms = self.terms.iter().zip(panels);
        terms
            .filter(|((curve, _), _)| self.summed.is_none() || curve.is_none())
            .map(|((_, term), panel)| (term, panel))
    }

    /// A quick look at the data, from which the family picks its starts.
    pub fn sketch<'s>(&'s self, fixed: &'s [Option<f64>]) -> Sketch<'s> {
        Sketch::new(&self.terms, self.family.support(), fixed)
    }

    /// Whether every observation is only known to lie above a value, or every one below.
    pub fn is_censored_on_one_side(&self) -> bool {
        let curves = || self.terms.iter().filter_map(|(curve, _)| *curve);
        [Curve::Survival, Curve::Cdf].into_iter().any(|side| curves().all(|curve| curve == side))
    }

    /// The error for a density that piles up on one value, if all rows are exact and equal.
    pub fn lack_of_spread(&self) -> Option<Error> {
        let mut observed = self.terms.iter().filter(|(curve, _)| curve.is_some());
        let (Some((Some(Curve::Density), term)), None) = (observed.next(), observed.next()) else {
            return None;
        };
        let [values] = term.columns() else { return None };
        (!self.family.support().whole && values.iter().all(|&value| value == values[0]))
            .then(|| no_spread(values[0]))
    }
}

impl Objective for Likelihood<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let mut total = Evaluation::zero(self.family.parameters().len(), order);
        self.compiled().for_each(|(term, panel)| match panel {
            Some(panel) => panel.add_to(&mut total, term, (&self.family, values), order),
            None => term.add_to(&mut total, values, order),
        });
        self.summed.iter().for_each(|summed| total.add(&summed.evaluate(values, order)));
        total
    }

    fn subsample(&self) -> Option<Box<dyn Objective + '_>> {
        self.compiled().any(|(term, _)| term.gains_by_a_subsample()).then(|| {
            let few = Likelihood {
                family: self.family.clone(),
                terms: self.terms.iter().map(|(curve, term)| (*curve, term.subsample())).collect(),
                panels: Vec::new(),
                summed: None,
                count: self.count,
                corners: OnceLock::new(),
            };
            // It is climbed from every start.
            Box::new(few.expecting(20)) as Box<dyn Objective>
        })
    }

    fn hessian_cost(&self) -> f64 {
        let parameters = self.family.parameters().len();
        if parameters > 24 { parameters as f64 } else { 1.0 }
    }

    fn is_hopeless(&self, values: &[f64]) -> bool {
        self.family.is_hopeless(values) && !is_censored(&self.terms)
    }

    fn corners(&self, parameter: usize) -> &[f64] {
        if !self.family.has_corners(parameter) {
            return &[];
        }
        if self.corners.get().is_none() {
            // The mass of a whole number spans half a unit on each side.
            let offsets: &[f64] = if self.family.support().whole { &[-0.5, 0.5] } else { &[0.0] };
            let mut corners = Vec::new();
            for column in self.terms.iter().flat_map(|(_, term)| term.columns()) {
                for offset in offsets {
                    corners.extend(column.iter().map(|value| value + offset));
                }
            }
            let domain = self.family.parameters()[parameter].domain;
            corners.retain(|&corner| domain.contains(corner));
            // The stable sort merges runs that are in order already, as condensed terms are.
            match self.panels.iter().any(Option::is_some) {
                true => corners.sort_by(f64::total_cmp),
                false => chunks::sort(&mut corners),
            }
            corners.dedup();
            let _ = self.corners.set(corners);
        }
        self.corners.get().map_or(&[], Vec::as_slice)
    }
}

fn is_censored(terms: &[(Option<Curve>, Term)]) -> bool {
    terms.iter().any(|(curve, _)| curve.is_some_and(|curve| curve != Curve::Density))
}

impl AnyFamily {
    /// Checks a sample's shape against the family, and returns its total weight.
    pub(crate) fn admit(&self, sample: &Sample) -> Result<f64> {
        let (name, wanted, given) = (|| self.name(), self.columns(), sample.columns().len());
        if given != wanted {
            return Err(Error::invalid_argument(format!(
                "`{}` takes {wanted} column(s), but the sample has {given}",
                name()
            )));
        }
        if !sample.is_complete() && !self.has_cdf() {
            return Err(Error::invalid_argument(format!(
                "`{}` has no CDF, so it cannot take censored or truncated data",
                name()
            ))
            .with_remedy("choose a univariate family, or write the censoring into a log-density"));
        }
        let count = sample.count()?;
        self.check_rows(sample)?;
        Ok(count)
    }

    /// The support, narrowed by what the fixed parameters say of it.
    pub(crate) fn support_given(&self, fixed: &[Option<f64>]) -> Support {
        if fixed.iter().all(Option::is_none) {
            return self.support();
        }
        let known: Vec<f64> = (0..self.parameters().len())
            .map(|index| fixed.get(index).copied().flatten().unwrap_or(f64::NAN))
            .collect();
        self.support().within(self.range(&known))
    }

    /// Each row's log-likelihood in one column or, for `scores`, its gradient. Weights are not
    /// applied, and a row of weight 0 gets zeros.
    pub(crate) fn by_row(
        &self,
        values: &[f64],
        sample: Sample,
        scores: bool,
    ) -> Result<DMatrix<f64>> {
        self.admit(&sample)?;
        let rows = sample.len();
        let compute = |curve: Curve, columns: &[Cow<[f64]>], rows: usize| {
            let borrowed: Vec<&[f64]> = columns.iter().map(|column| &**column).collect();
            let may_skip = curve == Curve::Density && !scores;
            match may_skip.then(|| self.bulk_ln_densities(values, &borrowed)).flatten() {
                Some(found) => DMatrix::from_vec(rows, 1, found),
                None => self.program(curve).by_row(values, columns, rows, scores),
            }
        };
        if sample.is_complete() && sample.weights().is_none() {
            sample.columns().try_for_each(|column| {
                self.support().check(&self.name(), column, None).map(|_| ())
            })?;
            return Ok(compute(Curve::Density, &sample.columns, rows));
        }
        let mut results = DMatrix::zeros(rows, if scores { values.len() } else { 1 });
        for part in split(sample, &self.name(), self.support(), Purpose::ByRow)? {
            let found = compute(part.curve, &part.columns, part.rows.len());
            for (mut results, found) in results.column_iter_mut().zip(found.column_iter()) {
                part.rows
                    .iter()
                    .zip(&found)
                    .for_each(|(&row, found)| results[row] += part.sign * found);
            }
        }
        Ok(results)
    }
}
