//! A finite mixture of K members of one family, with a `weight[k]` for each.
//!
//!   f(x) = Σₖ wₖ f(x; θₖ),  and likewise for each tail and for the mass of an interval.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use nalgebra::{DMatrix, DVector};

use super::erased::Curve;
use super::kit::*;
use crate::engine::op::Op;
use crate::{AnyFamily, Distribution, Parameter, Sample, vectorize};

/// Values that come from one of several members of a family, named like `normal-mixture`.
///
/// The parameters run component by component: `weight[1]`, `mean[1]`, `std_dev[1]`, `weight[2]`….
/// One that is never estimated, such as `trials`, is common to all and comes last. `mle-models` fits
/// a mixture from many starts.
///
/// ```
/// use mle_core::{Mixture, Normal};
///
/// let heights = Mixture::new([(0.25, Normal::new(160.0, 6.0)?), (0.75, Normal::new(180.0, 8.0)?)])?;
/// assert_eq!(heights.mean(), 175.0);
/// assert_eq!(heights.parameter("std_dev[2]")?, 8.0);
/// assert_eq!(heights.components()[0], (0.25, Normal::new(160.0, 6.0)?));
/// # Ok::<(), mle_core::Error>(())
/// ```
pub struct Mixture {
    family: AnyFamily,
    parameters: Vec<Parameter>,
    /// For each component, where its weight is, and where each parameter of its family is.
    places: Vec<(usize, Vec<usize>)>,
}

impl Mixture {
    /// The most components that a mixture may have.
    pub const MOST_COMPONENTS: usize = 32;

    /// The family of mixtures of so many members of `family`.
    ///
    /// # Errors
    /// `InvalidArgument` for no components or over [`MOST_COMPONENTS`](Self::MOST_COMPONENTS), and
    /// for a family that has shares of its own, such as the categorical or another mixture.
    pub fn of(family: impl Into<AnyFamily>, components: usize) -> Result<AnyFamily> {
        /// A mixture of a family that holds nothing is the same every time, so it is compiled once.
        static KEPT: Mutex<Vec<((TypeId, usize), AnyFamily)>> = Mutex::new(Vec::new());
        let family = family.into();
        if !(1..=Self::MOST_COMPONENTS).contains(&components) {
            return Err(Error::invalid_argument(format!(
                "a mixture has from 1 to {} components, not {components}",
                Self::MOST_COMPONENTS
            )));
        }
        if family.parameters().iter().any(|parameter| parameter.domain == Domain::Share) {
            return Err(Error::invalid_argument(format!(
                "`{}` cannot be the component of a mixture, since it has shares of its own",
                family.name()
            )));
        }
        if size_of_val(&*family) > 0 {
            return Ok(Self::arranged(family, components).into());
        }
        let key = ((&*family as &dyn Any).type_id(), components);
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let place = kept.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            kept.push((key, Self::arranged(family, components).into()));
            kept.len() - 1
        });
        Ok(kept[place].1.clone())
    }

    fn arranged(family: AnyFamily, components: usize) -> Self {
        let own = family.parameters();
        let mut parameters = Vec::new();
        let mut add = |parameter: Parameter| {
            parameters.push(parameter);
            parameters.len() - 1
        };
        let mut places = Vec::new();
        for k in 1..=components {
            let weight = add(Parameter::named(format!("weight[{k}]"), Domain::Share));
            let place = |Parameter { name, domain }: &Parameter| match name.split_once('[') {
                _ if *domain == Domain::Whole => 0,
                Some((stem, rest)) => add(Parameter::named(format!("{stem}[{k},{rest}"), *domain)),
                None => add(Parameter::named(format!("{name}[{k}]"), *domain)),
            };
            places.push((weight, own.iter().map(place).collect::<Vec<_>>()));
        }
        for index in (0..own.len()).filter(|&index| own[index].domain == Domain::Whole) {
            let common = add(own[index].clone());
            places.iter_mut().for_each(|(_, places)| places[index] = common);
        }
        Self { family, parameters, places }
    }

    /// The mixture of these distributions, each with its weight.
    ///
    /// # Errors
    /// `InvalidArgument` unless they are of one family and their weights sum to 1, and as for
    /// [`of`](Self::of).
    #[allow(clippy::new_ret_no_self)]
    pub fn new(components: impl IntoIterator<Item = (f64, Distribution)>) -> Result<Distribution> {
        let components: Vec<_> = components.into_iter().collect();
        let inner = components.first().map_or(crate::Normal.into(), |(_, c)| c.family().clone());
        let family = Self::of(inner, components.len())?;
        let parts = components.iter().map(|(weight, component)| (*weight, component.values()));
        let values = family.downcast::<Self>().map(|mixture| mixture.join(parts));
        let mixed = Distribution::new(family, values.unwrap_or_default());
        if mixed.as_ref().is_ok_and(|mixed| mixed.components() != components) {
            return Err(Error::invalid_argument(
                "a mixture's components must share their family, and any number of trials",
            ));
        }
        mixed
    }

    /// The components' family.
    pub fn inner(&self) -> &AnyFamily {
        &self.family
    }

    /// How many components it has.
    pub fn components(&self) -> usize {
        self.places.len()
    }

    /// Each component's weight and parameters, out of anything that is listed by parameter.
    pub fn split<'a, T: Copy>(&'a self, values: &'a [T]) -> impl Iterator<Item = (T, Vec<T>)> + 'a {
        self.places.iter().map(|(weight, places)| {
            (values[*weight], places.iter().map(|&place| values[place]).collect())
        })
    }

    /// The reverse of [`split`](Self::split).
    pub fn join<T: Copy + Default>(
        &self,
        components: impl IntoIterator<Item = (T, impl AsRef<[T]>)>,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.parameters.len()];
        for ((place, places), (weight, own)) in self.places.iter().zip(components) {
            values[*place] = weight;
            places.iter().zip(own.as_ref()).for_each(|(&place, &value)| values[place] = value);
        }
        values
    }

    /// ln Σ wₖ exp(`log`(θₖ)).
    fn mixed<R: Real>(&self, parameters: &[R], log: impl Fn(&[R]) -> R) -> R {
        let terms: Vec<R> = self.split(parameters).map(|(w, own)| w.ln() + log(&own)).collect();
        let shift = terms.iter().fold(R::from(f64::MIN), |a, &b| R::apply(Op::Shift, [b, a]));
        // The derivatives of a term that has underflowed may be infinite, and must not count.
        let power = |gap: R| gap.below(-700.0).select(0.0, gap.exp());
        shift + terms.iter().fold(R::from(0.0), |sum, &term| sum + power(term - shift)).ln()
    }

    /// The same for a probability, which rounding must not lift above 1.
    fn probability<R: Real>(&self, parameters: &[R], log: impl Fn(&[R]) -> R) -> R {
        let mixed = self.mixed(parameters, log);
        mixed.above(0.0).select(0.0, mixed)
    }

    /// Between two components the mixture's own tails would cancel, and theirs do not.
    pub(crate) fn ln_mass<R: Real>(&self, parameters: &[R], lower: R, upper: R) -> R {
        self.probability(parameters, |own| self.family.mass(own, lower, upper))
    }
}

impl Family for Mixture {
    fn name(&self) -> Cow<'static, str> {
        format!("{}-mixture", self.family.name()).into()
    }

    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn support(&self) -> Support {
        self.family.support()
    }

    /// The family's own start for each of K overlapping slices of the first column.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (columns, weights) = match self.columns() {
            1 => (vec![sample.values().0], sample.values().1),
            _ => sample.columns(),
        };
        let fixed: Vec<_> = (0..self.parameters.len()).map(|index| sample.fixed(index)).collect();
        let share = 1.0 / self.components() as f64;
        let start = |(k, (_, fixed)): (usize, (_, Vec<Option<f64>>))| {
            let slice = sample.quantile(k as f64 * share)..=sample.quantile((k + 1) as f64 * share);
            let weight = |(row, x)| {
                weights.map_or(1.0, |w: &[f64]| w[row]) * if slice.contains(x) { 1.0 } else { 1e-3 }
            };
            let weights: Vec<f64> = columns[0].iter().enumerate().map(weight).collect();
            let slice = Sample::from_columns(columns.iter().copied()).weighted(weights);
            let likelihood = crate::Likelihood::new(&self.family, slice).ok()?;
            Some((share, self.family.starts(&likelihood.sketch(&fixed)).into_iter().next()?))
        };
        let parts: Option<Vec<_>> = self.split(&fixed).enumerate().map(start).collect();
        parts.map(|parts| self.join(parts)).into_iter().collect()
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        self.mixed(parameters, |own| self.family.unguarded(Curve::Density, own, row))
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        if !self.family.has_cdf() {
            return R::from(f64::NAN);
        }
        self.probability(parameters, |own| self.family.unguarded(Curve::Cdf, own, &[x]))
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.probability(parameters, |own| self.family.unguarded(Curve::Survival, own, &[x]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        match self.joint_moments(parameters) {
            (mean, covariance) if mean.len() == 1 => (mean[0], covariance[0]),
            _ => (f64::NAN, f64::NAN),
        }
    }

    /// The spread within the components, and that between them.
    fn joint_moments(&self, parameters: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let present = self.split(parameters).filter(|(weight, _)| *weight > 0.0);
        let parts: Vec<_> = present.map(|(w, own)| (w, self.family.joint_moments(&own))).collect();
        let size = self.columns();
        let mean = parts.iter().fold(DVector::zeros(size), |sum, (w, (mean, _))| sum + mean * *w);
        let covariance =
            parts.iter().fold(DMatrix::zeros(size, size), |sum, (w, (own, within))| {
                let gap = if mean[0].is_finite() { own - &mean } else { DVector::zeros(size) };
                sum + (within + &gap * gap.transpose()) * *w
            });
        (mean, covariance)
    }

    fn bulk_ln_densities(&self, parameters: &[f64], columns: &[&[f64]]) -> Option<Vec<f64>> {
        let mut total = Vec::new();
        for (weight, own) in self.split(parameters) {
            let (terms, ln_weight) = (self.family.bulk_ln_densities(&own, columns)?, weight.ln());
            total.resize(terms.len(), f64::NEG_INFINITY);
            vectorize!(|lanes| {
                for (total, term) in total.iter_mut().zip(&terms) {
                    let decay = Op::Decay.apply(lanes, [*total - (ln_weight + term), 0.0, 0.0]);
                    *total = Op::LnAddExp.apply(lanes, [*total, ln_weight + term, decay]);
                }
            });
        }
        Some(total)
    }

    fn columns(&self) -> usize {
        self.family.columns()
    }

    fn labels(&self) -> &[String] {
        self.family.labels()
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        let (least, most) = self.support().domain.ends();
        // An end that one component leaves unknown is that of the support.
        let ranges = self.split(parameters).map(|(_, own)| self.family.range(&own));
        ranges.fold((most, least), |a, b| (a.0.min(b.0.max(least)), a.1.max(b.1.min(most))))
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        self.split(parameters).enumerate().try_for_each(|(k, (_, own))| {
            self.family.check_parameters(&own).map_err(|e| e.at(format!("component {}", k + 1)))
        })
    }

    fn check_rows(&self, sample: &Sample) -> Result<()> {
        self.family.check_rows(sample)
    }

    fn has_corners(&self, parameter: usize) -> bool {
        let own = |(_, places): &(_, Vec<usize>)| places.iter().position(|&at| at == parameter);
        self.places.iter().find_map(own).is_some_and(|own| self.family.has_corners(own))
    }
}

impl Distribution {
    /// Each component of a [`Mixture`], with its weight. Any other distribution is its own only one.
    pub fn components(&self) -> Vec<(f64, Self)> {
        let Some(mixture) = self.family().downcast::<Mixture>() else {
            return vec![(1.0, self.clone())];
        };
        let member = |(weight, own)| (weight, Self::unchecked(mixture.family.clone(), own));
        mixture.split(self.values()).map(member).collect()
    }

    /// The probability that each row came from each of the [`components`](Self::components): a
    /// matrix with a column for each. It is NaN for a row that all of them make impossible, and holds
    /// the weights for a row whose frequency is 0.
    ///
    /// # Errors
    /// As for [`ln_densities`](Self::ln_densities).
    pub fn responsibilities<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<DMatrix<f64>> {
        let (sample, components) = (sample.into(), self.components());
        // Truncation divides every component's term by the same mass, but may cut a censored row.
        let sample = if sample.is_truncated() { seen_part(sample)? } else { sample };
        let mut terms = Vec::with_capacity(sample.len() * components.len());
        for (weight, component) in &components {
            let ln_weight = weight.ln();
            terms.extend(component.ln_densities(&sample)?.into_iter().map(|log| log + ln_weight));
        }
        let mut terms = DMatrix::from_vec(sample.len(), components.len(), terms);
        for mut row in terms.row_iter_mut() {
            let largest = row.max();
            row.apply(|term| *term = (*term - largest).exp());
            row /= row.sum();
        }
        Ok(terms)
    }
}

/// Each row as the range that it lies in, given that it was seen.
fn seen_part(sample: Sample) -> Result<Sample> {
    sample.count()?;
    if sample.censoring().is_none() {
        return Ok(sample.untruncated());
    }
    let range = |row| {
        let ((lower, upper), (least, most)) = (sample.bounds(row), sample.window(row));
        // A right-censored value is exceeded, which matters for a count.
        let exceeded = sample.censoring() == Some(crate::Censoring::Right) && lower < upper;
        (if exceeded { lower.next_up() } else { lower }.max(least), upper.min(most))
    };
    let (lower, upper): (Vec<f64>, Vec<f64>) = (0..sample.len()).map(range).unzip();
    let weights: Vec<f64> = (0..sample.len()).map(|row| sample.weight(row)).collect();
    Ok(Sample::between(lower, upper).weighted(weights))
}
