//! What a family looks at to choose its starts.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::engine::Term;
use crate::family::erased::Curve;
use crate::support::extent;
use crate::{Moments, Support, chunks};

/// So many rows of each kind stand for the rest.
const MOST_ROWS: usize = 2048;

/// Rough features of a sample, cheap at any size. A censored row counts as a value at its end, or in
/// the middle of its interval.
pub struct Sketch<'a> {
    terms: &'a [(Option<Curve>, Term<'a>)],
    fixed: &'a [Option<f64>],
    values: Cow<'a, [f64]>,
    weights: Option<Cow<'a, [f64]>>,
    /// The values in rising order, each with the share of the weight up to its middle.
    sorted: OnceCell<Vec<(f64, f64)>>,
}

impl<'a> Sketch<'a> {
    pub(super) fn new(
        terms: &'a [(Option<Curve>, Term<'a>)],
        support: Support,
        fixed: &'a [Option<f64>],
    ) -> Self {
        let sketch =
            |values, weights| Self { terms, fixed, values, weights, sorted: OnceCell::new() };
        if let [(Some(Curve::Density), term)] = terms
            && let Some(values) = term.columns().first().filter(|values| values.len() <= MOST_ROWS)
        {
            return sketch(Cow::Borrowed(values), term.weights().map(Cow::Borrowed));
        }
        let (mut values, mut weights) = (Vec::new(), Vec::new());
        for (curve, term) in terms.iter().filter_map(|(curve, term)| Some(((*curve)?, term))) {
            let Some((first, last)) = term.columns().first().zip(term.columns().last()) else {
                continue;
            };
            let start = weights.len();
            for row in chunks::spread(first.len(), MOST_ROWS) {
                let value =
                    if curve == Curve::Mass { 0.5 * (first[row] + last[row]) } else { first[row] };
                values.push(value + f64::from(support.whole && curve == Curve::Survival));
                weights.push(term.weights().map_or(1.0, |weights| weights[row]));
            }
            let scale = term.count() / weights[start..].iter().sum::<f64>();
            weights[start..].iter_mut().for_each(|weight| *weight *= scale);
        }
        sketch(values.into(), Some(weights.into()))
    }

    /// The value of a parameter, if it is fixed.
    pub fn fixed(&self, parameter: usize) -> Option<f64> {
        self.fixed.get(parameter).copied().flatten()
    }

    /// The values that stand for the sample, and their weights.
    pub fn values(&self) -> (&[f64], Option<&[f64]>) {
        (&self.values, self.weights.as_deref())
    }

    /// Every column of the exact rows, whole, and their weights: for a multivariate family.
    pub fn columns(&self) -> (Vec<&[f64]>, Option<&[f64]>) {
        let exact = self.terms.iter().find(|(curve, _)| *curve == Some(Curve::Density));
        exact.map_or_else(Default::default, |(_, term)| {
            (term.columns().iter().map(|column| &**column).collect(), term.weights())
        })
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn count(&self) -> f64 {
        self.terms.iter().filter(|(curve, _)| curve.is_some()).map(|(_, term)| term.count()).sum()
    }

    /// The mean and the standard deviation, which is never 0.
    pub fn moments(&self) -> (f64, f64) {
        Self::spread_out(Moments::of(&self.values, self.weights.as_deref()))
    }

    /// The same for the logarithms of the values.
    pub fn log_moments(&self) -> (f64, f64) {
        Self::spread_out(Moments::of_logs(&self.values, self.weights.as_deref()))
    }

    fn spread_out(moments: Moments) -> (f64, f64) {
        let spreads = [moments.variance().sqrt(), 0.1 * moments.mean.abs()];
        (moments.mean, spreads.into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0))
    }

    /// The least and the greatest number in the whole sample, ends of intervals included.
    pub fn range(&self) -> (f64, f64) {
        let columns = self
            .terms
            .iter()
            .filter(|(curve, _)| curve.is_some())
            .flat_map(|(_, term)| term.columns());
        columns
            .map(|column| extent(column, None))
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), (low, high, _)| {
                (least.min(low), most.max(high))
            })
    }

    pub(crate) fn is_truncated(&self) -> bool {
        self.terms.iter().any(|(curve, term)| curve.is_none() && !term.columns().is_empty())
    }

    pub(crate) fn is_censored(&self) -> bool {
        super::is_censored(self.terms)
    }

    /// Whether some exact value, and whether some end of a censored row, lies within `reach` of `x`.
    pub(crate) fn touches(&self, x: f64, reach: f64) -> (bool, bool) {
        let any = |exact: bool| {
            let terms =
                self.terms.iter().filter(|(curve, _)| (*curve == Some(Curve::Density)) == exact);
            terms
                .flat_map(|(_, term)| term.columns())
                .any(|column| column.iter().any(|value| (value - x).abs() <= reach))
        };
        (any(true), any(false))
    }

    /// The value with about this share of the sample below it.
    pub fn quantile(&self, share: f64) -> f64 {
        let sorted = self.sorted.get_or_init(|| {
            let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
            let mut sorted: Vec<(f64, f64)> =
                self.values.iter().enumerate().map(|(row, &value)| (value, weight(row))).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let (total, mut below) = (sorted.iter().map(|(_, weight)| weight).sum::<f64>(), 0.0);
            for (_, weight) in &mut sorted {
                below += *weight;
                *weight = (below - 0.5 * *weight) / total;
            }
            sorted
        });
        let next = sorted.partition_point(|&(_, below)| below < share);
        sorted.get(next).or(sorted.last()).map_or(f64::NAN, |&(value, _)| value)
    }

    /// The median and half the interquartile range, which is never 0.
    pub fn robust_moments(&self) -> (f64, f64) {
        let spread = 0.5 * (self.quantile(0.75) - self.quantile(0.25));
        (self.quantile(0.5), if spread > 0.0 { spread } else { self.moments().1 })
    }

    /// Up to `most` distinct values, spread evenly over the sample's ranks.
    pub fn landmarks(&self, most: usize) -> Vec<f64> {
        let mut landmarks: Vec<f64> =
            (0..most).map(|k| self.quantile(k as f64 / (most - 1).max(1) as f64)).collect();
        landmarks.dedup();
        landmarks
    }
}
