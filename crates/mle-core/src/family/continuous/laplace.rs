//! The Laplace family, with `location` μ and `scale` b.
//!
//!   ln f(x) = −|x − μ| / b − ln 2b
//!
//! The likelihood has a corner at each value. Its maximum is at the median (for an even count, the
//! middle of a flat top), with b the mean distance from it. A corner has no observed information, so
//! the standard errors are from the expected one: b/√n for both.

use std::f64::consts::LN_2;

use crate::family::kit::*;
use crate::moments::{CHUNK_ROWS, parallel_sums};
use crate::{Sample, chunks};

family! {
    /// Two exponential tails, back to back.
    Laplace, "laplace", location: Domain::REAL, scale: Domain::POSITIVE
}

fn ln_below<R: Real>(z: R) -> R {
    z.below(0.0).select(z - LN_2, ((-z).exp() / -2.0).ln_1p())
}

/// How many values lie below a range that holds the median, and those within it.
fn around_the_median(values: &[f64]) -> (usize, Vec<f64>) {
    const PROBES: usize = 4096;
    if values.len() < 8 * PROBES {
        return (0, values.to_vec());
    }
    // Four standard deviations to each side of the probes' own median.
    let mut probes: Vec<f64> = chunks::spread(values.len(), PROBES).map(|row| values[row]).collect();
    let [low, high] = [PROBES / 2 - 128, PROBES / 2 + 128].map(|rank| *probes.select_nth_unstable_by(rank, f64::total_cmp).1);
    let chunk = |rows: std::ops::Range<usize>| {
        let (mut passed, mut within, mut count) = (0, vec![0.0; rows.len()], 0);
        for &x in &values[rows] {
            within[count] = x;
            (passed, count) = (passed + usize::from(x < low), count + usize::from((low <= x) & (x <= high)));
        }
        (passed, within[..count].to_vec())
    };
    let (passed, within) = chunks::reduce(values.len(), CHUNK_ROWS, chunk, |a, b| (a.0 + b.0, [a.1, b.1].concat()));
    if (passed + 1..passed + within.len()).contains(&(values.len() / 2)) { (passed, within) } else { (0, values.to_vec()) }
}

/// The middle of the values that have at most half the weight on either side.
fn median(sample: &Sample) -> Option<f64> {
    if sample.weights().is_none() {
        let (rows, (passed, mut values)) = (sample.len(), around_the_median(sample.values()));
        let (below, &mut upper, _) = values.select_nth_unstable_by(rows / 2 - passed, f64::total_cmp);
        return Some(if rows.is_multiple_of(2) { below.iter().copied().reduce(f64::max)?.midpoint(upper) } else { upper });
    }
    let (values, weights) = sample.sorted();
    let cumulative: Vec<f64> = weights?.iter().scan(0.0, |sum, weight| Some(*sum + weight).inspect(|next| *sum = *next)).collect();
    let half = 0.5 * cumulative.last()?;
    Some(values.get(cumulative.partition_point(|&sum| sum < half))?.midpoint(*values.get(cumulative.partition_point(|&sum| sum <= half))?))
}

impl Family for Laplace {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (median, spread) = sample.robust_moments();
        // Truncation bends the likelihood upward between corners, so that each may be a peak.
        let others = match sample.count() as usize {
            _ if !sample.is_truncated() => Vec::new(),
            rows @ ..=500 => sample.landmarks(2 * rows + 2),
            _ => sample.landmarks(16),
        };
        [median].into_iter().chain(others).map(|location| vec![location, spread]).collect()
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        -standard(parameters, row[0]).abs() - (parameters[1] * 2.0).ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(standard(parameters, x))
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(-standard(parameters, x))
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + parameters[1] * (2.0 * p.min(1.0 - p)).ln().copysign(p - 0.5))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], 2.0 * parameters[1].square())
    }

    fn has_corners(&self, parameter: usize) -> bool {
        parameter == 0
    }

    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let location = median(sample)?;
        let [n, distance] = parallel_sums(sample.values(), sample.weights(), #[inline(always)] |_, x| [1.0, (x - location).abs()]);
        let scale = Some(distance / n).filter(|scale| scale.is_finite() && *scale > 0.0)?;
        let variance = scale * scale / n;
        Some(Ok(Solution::independent([(location, variance), (scale, variance)], Some(-n * ((2.0 * scale).ln() + 1.0)))))
    }
}
