//! A count, a mean and a sum of squares that can be updated and merged without cancellation.
//!
//! Reference: Chan, Golub and LeVeque (1983), The American Statistician 37(3).

use crate::vector::{Lanes, sums};
use crate::{chunks, vectorize};

/// Rows that stay in the cache between the pass for the mean and the pass for the squares.
const BLOCK_ROWS: usize = 4096;
/// Rows that are worth a thread.
pub(crate) const CHUNK_ROWS: usize = 8 * BLOCK_ROWS;

/// The total weight, the mean, and the summed squared distance from the mean.
///
/// Equal values have a `spread` of exactly 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Moments {
    /// Σ w.
    pub count: f64,
    /// Σ w x / Σ w.
    pub mean: f64,
    /// Σ w (x − mean)².
    pub spread: f64,
}

impl Moments {
    /// The moments of `values`, each counted as often as its weight says. Rows past the end of
    /// `weights` do not count, and a row of weight 0 may hold anything.
    pub fn of(values: &[f64], weights: Option<&[f64]>) -> Self {
        let rows = weights.map_or(values.len(), |weights| weights.len().min(values.len()));
        let block = |start: usize, base: f64| {
            let block = start..rows.min(start + BLOCK_ROWS);
            Self::of_block(&values[block.clone()], weights.map(|w| &w[block]), base)
        };
        let first = block(0, 0.0);
        if rows <= BLOCK_ROWS {
            return first;
        }
        // Means are merged as distances from the first, since far from 0 their differences have few digits.
        let chunk = |chunk: std::ops::Range<usize>| {
            let blocks = chunk.step_by(BLOCK_ROWS).map(|start| block(start, first.mean));
            blocks.fold(Self::default(), Self::merged)
        };
        let all = chunks::reduce(rows, CHUNK_ROWS, chunk, Self::merged);
        Self { mean: first.mean + all.mean, ..all }
    }

    /// With the mean measured from `base`.
    fn of_block(values: &[f64], weights: Option<&[f64]>, base: f64) -> Self {
        let first = weights.map_or(Some(0), |weights| weights.iter().position(|&w| w != 0.0));
        let Some(&origin) = first.and_then(|first| values.get(first)) else {
            return Self::default();
        };
        vectorize!(|_| {
            let [count, sum] = weighted_sums(
                values,
                weights,
                #[inline(always)]
                |x| [1.0, x - origin],
            );
            let mean = origin + sum / count;
            let [sum, squares] = weighted_sums(
                values,
                weights,
                #[inline(always)]
                |x| [x - mean, (x - mean) * (x - mean)],
            );
            Self { count, mean: (mean - base) + sum / count, spread: squares - sum * (sum / count) }
        })
    }

    /// The moments of the logarithms.
    pub(crate) fn of_logs(values: &[f64], weights: Option<&[f64]>) -> Self {
        Self::of(&logarithms(values), weights)
    }

    /// The count and the mean, with the summed `divergence` of each value from the mean as the spread.
    #[inline(always)]
    pub(crate) fn by_divergence(
        values: &[f64],
        weights: Option<&[f64]>,
        divergence: impl Fn(Lanes, f64, f64) -> f64,
    ) -> Self {
        vectorize!(|lanes| {
            let [count, sum] = weighted_sums(
                values,
                weights,
                #[inline(always)]
                |x| [1.0, x],
            );
            let mean = sum / count;
            let [spread] = weighted_sums(
                values,
                weights,
                #[inline(always)]
                |x| [divergence(lanes, x, mean)],
            );
            Self { count, mean, spread }
        })
    }

    /// Counts one more value.
    #[inline]
    pub fn push(&mut self, value: f64, weight: f64) {
        *self = self.merged(Self { count: weight, mean: value, spread: 0.0 });
    }

    /// The moments of both sets of values together.
    #[inline]
    pub fn merged(self, other: Self) -> Self {
        self.merged_by(other, |a, b| (a - b) * (a - b))
    }

    /// The same where `spread` sums another Bregman divergence from the mean than the square. Each
    /// of them splits into a part within the groups and a part between them.
    #[inline]
    pub(crate) fn merged_by(self, other: Self, divergence: impl Fn(f64, f64) -> f64) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if other.count == 0.0 { self } else { other };
        }
        let count = self.count + other.count;
        let (heavy, light) = if self.count >= other.count { (self, other) } else { (other, self) };
        let mean = heavy.mean + (light.mean - heavy.mean) * (light.count / count);
        let between =
            self.count * divergence(self.mean, mean) + other.count * divergence(other.mean, mean);
        Self { count, mean, spread: self.spread + other.spread + between }
    }

    /// The variance over the count: the maximum-likelihood one.
    pub fn variance(&self) -> f64 {
        self.spread / self.count
    }
}

/// Σ w · terms(x), where a row of weight 0 adds nothing whatever it holds.
#[inline(always)]
pub(crate) fn weighted_sums<const N: usize>(
    values: &[f64],
    weights: Option<&[f64]>,
    terms: impl Fn(f64) -> [f64; N],
) -> [f64; N] {
    match weights {
        None => sums(
            [values],
            #[inline(always)]
            |[x]| terms(x),
        ),
        Some(weights) => sums(
            [values, weights],
            #[inline(always)]
            |[x, w]| {
                let terms = terms(x);
                std::array::from_fn(|k| if w == 0.0 { 0.0 } else { w * terms[k] })
            },
        ),
    }
}

/// [`weighted_sums`] over any number of rows, on all threads.
#[inline(always)]
pub(crate) fn parallel_sums<const N: usize>(
    values: &[f64],
    weights: Option<&[f64]>,
    terms: impl Fn(Lanes, f64) -> [f64; N] + Sync,
) -> [f64; N] {
    let chunk = |rows: std::ops::Range<usize>| {
        let (values, weights) = (&values[rows.clone()], weights.map(|weights| &weights[rows]));
        vectorize!(|lanes| weighted_sums(
            values,
            weights,
            #[inline(always)]
            |x| terms(lanes, x)
        ))
    };
    chunks::reduce(values.len(), CHUNK_ROWS, chunk, |left, right| {
        std::array::from_fn(|k| left[k] + right[k])
    })
}

/// The sum of the values, which is exact for whole numbers.
pub(crate) fn sum(values: &[f64]) -> f64 {
    parallel_sums(
        values,
        None,
        #[inline(always)]
        |_, x| [x],
    )[0]
}

pub(crate) fn logarithms(values: &[f64]) -> Vec<f64> {
    let mut logs = vec![0.0; values.len()];
    chunks::fill(&mut logs, CHUNK_ROWS, |first, logs| {
        vectorize!(|lanes| {
            for (log, value) in logs.iter_mut().zip(&values[first..]) {
                *log = lanes.ln(*value);
            }
        });
    });
    logs
}

#[cfg(test)]
mod tests {
    use super::Moments;

    #[test]
    fn sorted_values_far_from_0_keep_their_spread() {
        // Whole numbers, so the sums of i128 are exact.
        let steps: Vec<i128> = (0..50_000).map(|row| row * row / 1_000_003).collect();
        let (sum, squares) = steps.iter().fold((0, 0), |(a, b), step| (a + step, b + step * step));
        let exact = (50_000 * squares - sum * sum) as f64 / 50_000.0;
        let values: Vec<f64> = steps.iter().map(|&step| 1e15 + step as f64).collect();
        assert!((Moments::of(&values, None).spread / exact - 1.0).abs() < 1e-14);
    }
}
