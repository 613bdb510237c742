//! A sample as its distinct values, in rising order.

use mle_core::text::Number;
use mle_core::{Error, Result, Sample, chunks};

/// Distances between larger values than this could overflow.
const LARGEST_VALUE: f64 = 1e300;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Points {
    pub(super) values: Vec<f64>,
    /// How often each value occurred. All are above 0.
    pub(super) weights: Vec<f64>,
    pub(super) total: f64,
}

impl Points {
    /// The values of a sample that is neither censored nor truncated.
    pub(super) fn of(sample: &Sample) -> Result<Self> {
        if !sample.is_complete() {
            return Err(Error::invalid_argument(
                "a histogram or a kernel density cannot allow for censoring or truncation",
            )
            .with_remedy("use the empirical CDF, or fit a family"));
        }
        check(sample)?;
        Self::of_values(sample)
    }

    /// The values of a sample that has passed [`check`], each taken as exact.
    pub(super) fn of_values(sample: &Sample) -> Result<Self> {
        let is_wild =
            |&(row, x): &(usize, &f64)| !(x.abs() <= LARGEST_VALUE) && sample.weight(row) > 0.0;
        if let Some((row, &value)) = sample.values().iter().enumerate().find(is_wild) {
            let cause = format!("{} is not a number within ±1e300", Number(value));
            return Err(Error::invalid_data(cause).at_row(row));
        }
        let (values, weights): (Vec<f64>, Vec<f64>) = if let Some(frequencies) = sample.weights() {
            let rows = sample.values().iter().copied().zip(frequencies.iter().copied());
            tallied(rows.filter(|row| row.1 > 0.0).collect()).into_iter().unzip()
        } else {
            let mut values = sample.values().to_vec();
            chunks::sort(&mut values);
            let weights = values.chunk_by(|a, b| a == b).map(|run| run.len() as f64).collect();
            values.dedup();
            (values, weights)
        };
        Ok(Self { total: weights.iter().sum(), values, weights })
    }

    /// The lower and upper quartile. Where ties make them equal, it is the innermost pair of the
    /// quantiles ⅛ and ⅞, 1/16 and 15/16, … that differ, if any do.
    pub(super) fn middle(&self) -> (f64, f64) {
        let points = || self.values.iter().zip(&self.weights);
        let mut tail = self.total / 4.0;
        loop {
            let (low, high) = (value_past(points(), tail), value_past(points().rev(), tail));
            if low < high || self.values.len() == 1 {
                return (low, high);
            }
            tail /= 2.0;
        }
    }
}

/// The first value at which the running weight reaches `weight`.
fn value_past<'a>(mut points: impl Iterator<Item = (&'a f64, &'a f64)>, weight: f64) -> f64 {
    let mut sum = 0.0;
    let reached = points.find(|(_, more)| {
        sum += *more;
        sum >= weight
    });
    reached.map_or(f64::NAN, |(&value, _)| value)
}

/// Checks a sample's shape and frequencies, and returns their sum.
pub(super) fn check(sample: &Sample) -> Result<f64> {
    match sample.columns().len() {
        1 => sample.count(),
        columns => Err(Error::invalid_argument(format!(
            "an estimate without a family takes one column, and not {columns}"
        ))),
    }
}

/// Pairs of a value and a weight, sorted, with the weights of equal values added.
pub(super) fn tallied(mut rows: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    chunks::sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0));
    rows.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        kept.1 += if same { next.1 } else { 0.0 };
        same
    });
    rows
}

/// Each weight's running sum.
pub(super) fn running_sums(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sum = 0.0;
    let add = |weight| {
        sum += weight;
        sum
    };
    weights.map(add).collect()
}

/// Whether each value is finite and above the one before.
pub(super) fn rise(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite()) && values.is_sorted_by(|a, b| a < b)
}
