//! Normal components in any number of columns, with each kind of covariance.
//!
//! The M step gives each component the mean and the covariance of its share of the rows. A tied
//! covariance pools those by weight, a diagonal one keeps their variances, and a spherical one the mean
//! of the variances.

mod information;
mod pass;

use mle_core::text::list;
use mle_core::{
    AnyFamily, CentredSums, Distribution, Ellipsoid, Error, Mixture, MultivariateNormal, Normal,
    Objective, Result, Sample, Scatter,
};
use nalgebra::{DMatrix, DVector};

use super::Covariance;
use super::em::{Em, collapse, collapse_onto, impossible, weight};
use super::layout::Layout;
use pass::Wanted;

/// A mean that moves by over a hundred of its new standard deviations leaves them too few digits.
const LONGEST_SQUARED_MOVE: f64 = 1e4;

pub(super) fn is_normal(family: &AnyFamily) -> bool {
    family.downcast::<Normal>().is_some() || family.downcast::<MultivariateNormal>().is_some()
}

/// The two columns of each of a normal's parameters of spread.
fn pairs(family: &AnyFamily) -> Vec<(usize, usize)> {
    family.downcast::<MultivariateNormal>().map_or(vec![(0, 0)], |normal| normal.pairs().collect())
}

/// For each of a mixture's parameters, the first that always equals it. There is none if it is always 0.
pub(super) fn leaders(family: &AnyFamily, covariance: Covariance) -> Vec<Option<usize>> {
    let own: Vec<Option<usize>> = (0..family.parameters().len()).map(Some).collect();
    let Some(mixture) = family.downcast::<Mixture>().filter(|_| covariance != Covariance::Full)
    else {
        return own;
    };
    let (size, pairs) = (family.columns(), pairs(mixture.inner()));
    let mut parts: Vec<_> = mixture.split(&own).collect();
    let first = parts[0].1.clone();
    for (_, part) in &mut parts {
        for (index, (i, j)) in (size..).zip(&pairs) {
            part[index] = match covariance {
                Covariance::Tied => first[index],
                Covariance::Spherical if i == j => part[size],
                _ => part[index].filter(|_| i == j),
            };
        }
    }
    mixture.join(parts)
}

/// A component's weight and density.
type Component = (f64, Ellipsoid);

/// A component's share of the rows, their mean, and their covariance.
type Share = (f64, DVector<f64>, DMatrix<f64>);

pub(super) struct Gaussian<'a> {
    layout: Layout,
    /// No row has weight 0.
    sample: Sample<'a>,
    pairs: Vec<(usize, usize)>,
}

impl<'a> Gaussian<'a> {
    /// # Errors
    /// Those of a bad row, and of columns that no one normal of this kind fits.
    pub(super) fn new(layout: Layout, sample: Sample<'a>) -> Result<Self> {
        let inner = layout.mixture().inner();
        if sample.columns().len() != inner.columns() {
            // The likelihood has the words for it.
            mle_core::Likelihood::new(inner, &sample)?;
        }
        let scatter = Scatter::of(&sample)?;
        let gaussian = Self::unchecked(layout.clone(), sample);
        if let Some(normal) = inner.downcast::<MultivariateNormal>() {
            let (mean, spread) = scatter.moments();
            let mut distinct =
                layout.fixed.iter().zip(&layout.places).filter(|(_, at)| at.is_some());
            let is_free = distinct.all(|(fixed, _)| fixed.is_none());
            if is_free && Ellipsoid::of_data(mean.as_slice(), &gaussian.restricted(spread)).is_err()
            {
                normal.solution(&scatter)?;
            }
        }
        Ok(gaussian)
    }

    pub(super) fn unchecked(layout: Layout, sample: Sample<'a>) -> Self {
        let sample = match sample.weights().filter(|weights| weights.contains(&0.0)) {
            Some(weights) => {
                sample.select(&Vec::from_iter((0..weights.len()).filter(|&i| weights[i] > 0.0)))
            }
            None => sample,
        };
        Self { pairs: pairs(layout.mixture().inner()), layout, sample }
    }

    fn size(&self) -> usize {
        self.layout.family.columns()
    }

    fn is_diagonal(&self) -> bool {
        self.size() == 1
            || matches!(self.layout.covariance, Covariance::Diagonal | Covariance::Spherical)
    }

    /// Whether the spread is named by a standard deviation, and not by a variance.
    fn has_std_dev(&self) -> bool {
        self.layout.mixture().inner().downcast::<Normal>().is_some()
    }

    fn restricted(&self, spread: DMatrix<f64>) -> DMatrix<f64> {
        let size = self.size();
        match self.layout.covariance {
            Covariance::Full | Covariance::Tied => spread,
            Covariance::Diagonal => DMatrix::from_diagonal(&spread.diagonal()),
            Covariance::Spherical => {
                DMatrix::from_diagonal_element(size, size, spread.trace() / size as f64)
            }
        }
    }

    /// # Errors
    /// A collapse, if a component's spread is lost in the rounding of its mean.
    fn components(&self, values: &[f64]) -> Result<Vec<Component>> {
        let inner = self.layout.mixture().inner();
        let component = |(weight, own): (f64, Vec<f64>)| {
            let (mean, spread) = inner.joint_moments(&own);
            let ellipsoid = Ellipsoid::of_data(mean.as_slice(), &spread);
            Ok((weight, ellipsoid.map_err(|columns| self.collapse(&mean, &columns))?))
        };
        self.layout.mixture().split(values).map(component).collect()
    }

    fn collapse(&self, mean: &DVector<f64>, columns: &[usize]) -> Error {
        let names = || list(columns.iter().map(|&column| &self.layout.family.labels()[column]));
        match columns {
            _ if mean.len() == 1 => collapse_onto(mean[0]),
            [_] => collapse(&format!("rows with one value of {}", names())),
            _ => collapse(&format!("rows on which a combination of {} is constant", names())),
        }
    }

    /// The rest of the M step.
    fn conclude(&self, mut shares: Vec<Share>) -> Result<Vec<f64>> {
        let (mixture, size) = (self.layout.mixture(), self.size());
        let total: f64 = shares.iter().map(|(count, ..)| count).sum();
        for ((count, mean, spread), (_, fixed)) in
            shares.iter_mut().zip(mixture.split(&self.layout.fixed))
        {
            *count = weight(*count, total)?;
            if fixed[..size].iter().any(Option::is_some) {
                let gap = DVector::from_fn(size, |j, _| fixed[j].map_or(0.0, |at| at - mean[j]));
                spread.ger(1.0, &gap, &gap, 1.0);
            }
        }
        if self.layout.covariance == Covariance::Tied {
            let pooled: DMatrix<f64> =
                shares.iter().map(|(weight, _, spread)| spread * *weight).sum();
            shares.iter_mut().for_each(|(.., spread)| spread.copy_from(&pooled));
        }
        let own = |(weight, mean, spread): Share| {
            let spread = self.restricted(spread);
            let entry = |&pair: &(usize, usize)| {
                if self.has_std_dev() { spread[pair].sqrt() } else { spread[pair] }
            };
            (weight, mean.iter().copied().chain(self.pairs.iter().map(entry)).collect::<Vec<_>>())
        };
        Ok(self.layout.constrained(mixture.join(shares.into_iter().map(own))))
    }
}

impl Em for Gaussian<'_> {
    fn maximize(&self, responsibilities: &DMatrix<f64>) -> Result<Vec<f64>> {
        let share = |own: &[f64]| {
            let counts: Vec<f64> =
                own.iter().enumerate().map(|(row, r)| r * self.sample.weight(row)).collect();
            let scatter = Scatter::of(self.sample.view().weighted(counts)).unwrap_or_default();
            let (mean, spread) = scatter.moments();
            (scatter.count(), mean, spread)
        };
        let values = self
            .conclude(responsibilities.as_slice().chunks(self.sample.len()).map(share).collect())?;
        self.components(&values).map(|_| values)
    }

    fn step(&self, values: &[f64]) -> Result<(f64, Vec<f64>)> {
        let components = self.components(values)?;
        let sums = self.pass(&components, Wanted::Moments);
        if !sums.value.is_finite() {
            return Err(impossible());
        }
        let share = |(own, (_, ellipsoid)): (CentredSums, &Component)| {
            let (moved, mut spread) = (own.first / own.count, own.second / own.count);
            spread.ger(-1.0, &moved, &moved, 1.0);
            let is_near = |j: usize| moved[j] * moved[j] < LONGEST_SQUARED_MOVE * spread[(j, j)];
            let mean = DVector::from_column_slice(ellipsoid.mean()) + &moved;
            (0..moved.len()).all(is_near).then_some((own.count, mean, spread))
        };
        let next = match sums.moments.into_iter().zip(&components).map(share).collect() {
            Some(shares) => self.conclude(shares)?,
            None => self.maximize(
                &Distribution::new(&self.layout.family, values)?.responsibilities(&self.sample)?,
            )?,
        };
        Ok((sums.value, self.components(&next).map(|_| next)?))
    }

    fn objective(&self) -> &dyn Objective {
        self
    }
}
