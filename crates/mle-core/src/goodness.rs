//! How far a sample lies from a distribution.
//!
//! These are the plain statistics. Their textbook p-values assume that no parameter was estimated,
//! so none is given: the parametric bootstrap in `mle-sim` finds valid ones.

use crate::family::erased::Curve;
use crate::{Distribution, Error, Likelihood, Result, Sample};

/// A cell of the χ² statistic expects at least this many rows.
const LEAST_EXPECTED: f64 = 5.0;

/// Goodness-of-fit statistics. Larger is worse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
pub enum Goodness {
    /// For a density, from the empirical CDF Fₙ.
    Density {
        /// Kolmogorov–Smirnov: sup |Fₙ − F|.
        ks: f64,
        /// Cramér–von Mises: n ∫ (Fₙ − F)² dF.
        cramer_von_mises: f64,
        /// Anderson–Darling: n ∫ (Fₙ − F)² / (F (1 − F)) dF.
        anderson_darling: f64,
    },
    /// For a probability mass.
    Counts {
        /// Pearson's Σ (observed − expected)² / expected.
        chi_squared: f64,
        /// The runs of neighbouring values that it sums over: at most 100, each expecting at least 5 rows.
        cells: usize,
    },
}

impl Distribution {
    /// The goodness of fit to a sample, which may be weighted, and truncated alike in all rows.
    ///
    /// # Errors
    /// `InvalidArgument` for censored data, limits that differ by row, or a family without a CDF; and
    /// those of [`Likelihood::new`].
    pub fn goodness_of_fit<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<Goodness> {
        self.goodness(&sample.into())
    }

    fn goodness(&self, sample: &Sample) -> Result<Goodness> {
        let count = Likelihood::new(self.family(), sample)?.count();
        let is_exact =
            |row: usize| sample.bounds(row).0 == sample.bounds(row).1 || sample.weight(row) == 0.0;
        let uncensored = sample.censoring().is_none() || (0..sample.len()).all(is_exact);
        let Some((lower, upper)) =
            sample.common_window().filter(|_| uncensored && self.family().has_cdf())
        else {
            return Err(Error::invalid_argument("goodness of fit needs a family with a CDF, and exact values with the same truncation")
                .with_remedy("compare models by their AIC"));
        };
        let seen = if sample.is_truncated() { &self.truncated(lower, upper)? } else { self };
        Ok(if self.family().support().whole {
            seen.chi_squared(sample, count)
        } else {
            seen.distances(sample, count)
        })
    }

    fn distances(&self, sample: &Sample, n: f64) -> Goodness {
        let (values, weights) = sample.sorted();
        // Each value's smaller tail is computed, and gives the other.
        let median = self.quantile(0.5);
        let (low, high) = values.split_at(values.partition_point(|&value| value < median));
        let tails =
            self.tails(Curve::Cdf, low).into_iter().chain(self.tails(Curve::Survival, high));
        let (mut ks, mut cramer_von_mises, mut anderson_darling, mut below) =
            (0.0_f64, 0.0, 0.0, 0.0);
        for (row, tail) in tails.enumerate() {
            let (weight, small) =
                (weights.as_ref().map_or(1.0, |weights| weights[row]), tail.exp());
            let other = (-small).ln_1p();
            let (cdf, ln_cdf, ln_survival) =
                if row < low.len() { (small, tail, other) } else { (1.0 - small, other, tail) };
            let (middle, step) = ((below + 0.5 * weight) / n, weight / n);
            ks = ks.max((cdf - middle).abs() + 0.5 * step);
            cramer_von_mises += weight * ((cdf - middle).powi(2) + step * step / 12.0);
            anderson_darling -=
                weight * (1.0 + 2.0 * (middle * ln_cdf + (1.0 - middle) * ln_survival));
            below += weight;
        }
        Goodness::Density { ks, cramer_von_mises, anderson_darling }
    }

    fn chi_squared(&self, sample: &Sample, n: f64) -> Goodness {
        // The last value of each cell but the final one, and the CDF there.
        let mut cuts: Vec<(f64, f64)> = Vec::new();
        let share = (LEAST_EXPECTED / n).max(0.01);
        loop {
            let cut = self.quantile(cuts.last().map_or(0.0, |&(_, cdf)| cdf) + share);
            if !(self.survival(cut) * n >= LEAST_EXPECTED) || cuts.len() == 99 {
                break;
            }
            cuts.push((cut, self.cdf(cut)));
        }
        cuts.push((f64::INFINITY, 1.0));
        let mut observed = vec![0.0; cuts.len()];
        for (row, &value) in sample.values().iter().enumerate() {
            observed[cuts.partition_point(|&(cut, _)| cut < value)] += sample.weight(row);
        }
        let befores = std::iter::once(0.0).chain(cuts.iter().map(|&(_, cdf)| cdf));
        let expected = cuts.iter().zip(befores).map(|(&(_, cdf), before)| n * (cdf - before));
        let chi_squared = observed
            .iter()
            .zip(expected)
            .map(|(observed, expected)| (observed - expected).powi(2) / expected)
            .sum();
        Goodness::Counts { chi_squared, cells: cuts.len() }
    }
}
