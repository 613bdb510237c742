//! How far a sample lies from a distribution.
//!
//! These are the plain statistics. Their textbook p-values assume that no parameter was estimated,
//! so none is given: the parametric bootstrap in `mle-sim` finds valid ones.

use std::ops::Range;

use crate::family::erased::Curve;
use crate::vector::sums;
use crate::{Distribution, Error, Likelihood, Result, Sample, chunks, vectorize};

/// A cell of the χ² statistic expects at least this many rows.
const LEAST_EXPECTED: f64 = 5.0;
/// Neighbouring values whose tails are found together.
const RUN: usize = 512;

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
        let split = values.partition_point(|&value| value < median);
        let mut below = 0.0;
        let middles: Option<Vec<f64>> = weights.as_ref().map(|weights| {
            let middle = |weight: &f64| {
                below += weight;
                below - 0.5 * weight
            };
            weights.iter().map(middle).collect()
        });
        let run = |curve: Curve, rows: Range<usize>| {
            let tails = self.sorted_tails(curve, &values[rows.clone()]);
            let weights =
                weights.as_ref().map_or(&[1.0; RUN][..rows.len()], |all| &all[rows.clone()]);
            // The share of the sample in the same tail, up to the middle of the row's own step.
            let share = |row: usize| {
                let below = middles.as_ref().map_or(row as f64 + 0.5, |middles| middles[row]);
                if curve == Curve::Cdf { below / n } else { (n - below) / n }
            };
            let (shares, mut masses): (Vec<f64>, _) = (rows.map(share).collect(), tails.clone());
            let [squares, logs] = vectorize!(|lanes| {
                for tail in &mut masses {
                    *tail = lanes.exp(*tail);
                }
                sums(
                    [&tails, &masses, &shares, weights],
                    #[inline(always)]
                    |[tail, mass, share, weight]| {
                        let (miss, step) = (mass - share, weight / n);
                        let logs = share * tail + (1.0 - share) * lanes.ln_1p(-mass);
                        [weight * (miss * miss + step * step / 12.0), weight * (1.0 + 2.0 * logs)]
                    },
                )
            });
            let gap = |row: usize| (masses[row] - shares[row]).abs() + 0.5 * weights[row] / n;
            [(0..tails.len()).map(gap).fold(0.0, f64::max), squares, -logs]
        };
        let merge = |a: [f64; 3], b: [f64; 3]| [a[0].max(b[0]), a[1] + b[1], a[2] + b[2]];
        let side = |curve, all: Range<usize>| {
            let chunk = |rows: Range<usize>| {
                let (first, end) = (all.start + rows.start, all.start + rows.end);
                let runs = (first..end).step_by(RUN).map(|row| run(curve, row..end.min(row + RUN)));
                runs.fold([0.0; 3], merge)
            };
            chunks::reduce(all.len(), 8 * RUN, chunk, merge)
        };
        let [ks, cramer_von_mises, anderson_darling] =
            merge(side(Curve::Cdf, 0..split), side(Curve::Survival, split..values.len()));
        Goodness::Density { ks, cramer_von_mises, anderson_darling }
    }

    /// A tail at rising values. Where they lie so close that Newton's polynomial through a few points
    /// has every digit, as its last terms show, that stands in for the family's formula.
    fn sorted_tails(&self, curve: Curve, values: &[f64]) -> Vec<f64> {
        /// About Chebyshev's points. Over this span, products of distances to them stay near 1.
        const PLACES: [f64; 9] = [0.0, 4.0, 2.0, 0.59, 3.41, 1.23, 2.77, 0.15, 3.85];
        if values.len() < RUN || !self.family().is_smooth() {
            return self.tails(curve, values);
        }
        let (least, unit) = (values[0], (values[RUN - 1] - values[0]) / 4.0);
        let nodes = PLACES.map(|place| least + place * unit);
        let scale = 1.0 / unit;
        let place = move |x: f64| (x - least) * scale;
        let (places, mut terms) = (nodes.map(place), self.tails(curve, &nodes));
        for order in 1..nodes.len() {
            for j in (order..nodes.len()).rev() {
                terms[j] = (terms[j] - terms[j - 1]) / (places[j] - places[j - order]);
            }
        }
        if !(terms[7].abs() + terms[8].abs() < 2e-15 * terms[0].abs()) {
            return self.tails(curve, values);
        }
        let mut tails = vec![terms[8]; RUN];
        vectorize!(|lanes| {
            for j in (0..8).rev() {
                for (tail, &x) in tails.iter_mut().zip(values) {
                    *tail = lanes.mul_add(*tail, place(x) - places[j], terms[j]);
                }
            }
        });
        tails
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
