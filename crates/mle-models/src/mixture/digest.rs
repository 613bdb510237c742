//! A few rows that stand for a sample, in an order that does not depend on the sample's own.
//!
//! Equal rows are merged, which loses nothing. If too many remain, they are cut into strata along that
//! order, and each stratum's middle row takes its weight. The strata narrow toward both ends, so that a
//! tiny far cluster keeps rows of its own.

use std::cmp::Ordering;
use std::f64::consts::PI;

use mle_core::{Moments, Sample, chunks};

pub(super) struct Digest {
    pub(super) sample: Sample<'static>,
    /// Whether its likelihood is that of the whole sample.
    pub(super) is_exact: bool,
}

impl Digest {
    pub(super) fn of(sample: &Sample, most_rows: usize) -> Self {
        let is_plain = sample.is_complete() && sample.columns().len() == 1;
        let sample = if is_plain { sample.in_order() } else { sample.view() };
        let keys = keys(&sample).into_iter().zip(0..);
        let mut order: Vec<(f64, usize)> =
            keys.filter(|&(_, row)| sample.weight(row) > 0.0).collect();
        let compare = |a: &(f64, usize), b: &(f64, usize)| {
            a.0.total_cmp(&b.0).then_with(|| compare_rows(&sample, a.1, b.1))
        };
        chunks::sort_by(&mut order, compare);
        let weight =
            |equal: &[(f64, usize)]| equal.iter().map(|&(_, row)| sample.weight(row)).sum();
        let equals = order.chunk_by(|a, b| compare(a, b).is_eq());
        let distinct: Vec<(usize, f64)> = equals.map(|equal| (equal[0].1, weight(equal))).collect();

        let is_exact = distinct.len() <= most_rows;
        let kept = if is_exact { distinct } else { strata(&distinct, most_rows) };
        let (rows, weights): (Vec<usize>, Vec<f64>) = kept.into_iter().unzip();
        Self { sample: sample.select(&rows).weighted(weights), is_exact }
    }
}

/// A number that stands for a row's first value: the end of a censored one, or an interval's middle.
pub(super) fn point(sample: &Sample, row: usize) -> f64 {
    match sample.bounds(row) {
        (lower, upper) if lower.is_finite() && upper.is_finite() => lower.midpoint(upper),
        (lower, upper) => [lower, upper].into_iter().find(|end| end.is_finite()).unwrap_or(0.0),
    }
}

/// What the rows are sorted by: the value or, for several columns, the distance from a point near the
/// centre. That point is irrational, so that rows on a grid do not tie.
fn keys(sample: &Sample) -> Vec<f64> {
    if sample.columns().len() == 1 {
        return (0..sample.len()).map(|row| point(sample, row)).collect();
    }
    let mut keys = vec![0.0; sample.len()];
    for (j, column) in sample.columns().enumerate() {
        let moments = Moments::of(column, sample.weights());
        let (scale, centre) = (scale(&moments), 0.5 * (j as f64 + 1.0).sin());
        for (key, x) in keys.iter_mut().zip(column) {
            *key += ((x - moments.mean) * scale - centre).powi(2);
        }
    }
    keys
}

/// One over the standard deviation, or 0 for a constant.
pub(super) fn scale(moments: &Moments) -> f64 {
    Some(moments.variance().sqrt().recip()).filter(|scale| scale.is_finite()).unwrap_or(0.0)
}

fn compare_rows(sample: &Sample, a: usize, b: usize) -> Ordering {
    let cells = |row: usize| {
        let (bounds, window) = (sample.bounds(row), sample.window(row));
        let rest = sample.columns().skip(1).map(move |column| column[row]);
        [bounds.0, bounds.1, window.0, window.1].into_iter().chain(rest)
    };
    cells(a).partial_cmp(cells(b)).unwrap_or(Ordering::Equal)
}

/// The middle row and the total weight of each of up to `count` strata, cut at Chebyshev's points.
fn strata(mut rows: &[(usize, f64)], count: usize) -> Vec<(usize, f64)> {
    let total: f64 = rows.iter().map(|(_, weight)| weight).sum();
    let (mut kept, mut below) = (Vec::with_capacity(count), 0.0);
    for stratum in 1..=count {
        let share = 0.5 - 0.5 * (PI * stratum as f64 / count as f64).cos();
        let edge = if stratum == count { f64::INFINITY } else { share * total };
        let (mut length, mut weight) = (0, 0.0);
        while let Some((_, next)) =
            rows.get(length).filter(|(_, w)| below + weight + 0.5 * w < edge)
        {
            (length, weight) = (length + 1, weight + next);
        }
        let mut passed = 0.0;
        let middle = rows[..length].iter().find(|(_, next)| {
            passed += next;
            passed >= 0.5 * weight
        });
        kept.extend(middle.map(|&(row, _)| (row, weight)));
        (rows, below) = (&rows[length..], below + weight);
    }
    kept
}
