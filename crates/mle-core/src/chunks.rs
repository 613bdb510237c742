//! Work spread over threads in fixed pieces, so that no result depends on the number of threads.

use std::cmp::Ordering;
use std::ops::Range;

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// Cuts `0..rows` into pieces of about `size` rows, maps each, and merges neighbours pairwise.
///
/// The tree of merges depends only on `rows` and `size`. One piece runs on the caller's thread, and
/// memory grows with the depth of the tree, not with the number of pieces.
pub fn reduce<T: Send>(
    rows: usize,
    size: usize,
    map: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> T {
    if rows <= size {
        return map(0..rows);
    }
    reduce_range(0..rows, size.max(1), &map, &merge)
}

fn reduce_range<T: Send>(
    range: Range<usize>,
    size: usize,
    map: &(dyn Fn(Range<usize>) -> T + Sync),
    merge: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= size {
        return map(range);
    }
    let middle = range.start + range.len().div_ceil(size) / 2 * size;
    let left = || reduce_range(range.start..middle, size, map, merge);
    let right = || reduce_range(middle..range.end, size, map, merge);
    #[cfg(feature = "parallel")]
    let (left, right) = rayon::join(left, right);
    #[cfg(not(feature = "parallel"))]
    let (left, right) = (left(), right());
    merge(left, right)
}

/// Does independent jobs on all threads, and returns their results in order.
pub fn map<J: Send, T: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> T + Sync + Send,
) -> Vec<T> {
    let jobs: Vec<J> = jobs.into_iter().collect();
    #[cfg(feature = "parallel")]
    if jobs.len() > 1 {
        return jobs.into_par_iter().with_max_len(1).map(work).collect();
    }
    jobs.into_iter().map(work).collect()
}

/// Fills `out` in pieces of `size`. `fill` gets the index of a piece's first item, and the piece.
pub fn fill<T: Send>(out: &mut [T], size: usize, fill: impl Fn(usize, &mut [T]) + Sync + Send) {
    if out.len() <= size {
        return fill(0, out);
    }
    map(out.chunks_mut(size).enumerate(), |(index, piece)| fill(index * size, piece));
}

/// Sorts numbers into rising order.
pub fn sort(values: &mut [f64]) {
    if values.is_sorted_by(|a, b| a.total_cmp(b).is_le()) {
        return;
    }
    // Integers compare faster. Flipping a negative number's other bits gives one in the same order.
    let flip = |x: &mut f64| {
        *x = f64::from_bits(x.to_bits() ^ (x.to_bits().cast_signed() >> 63).cast_unsigned() >> 1)
    };
    values.iter_mut().for_each(flip);
    sort_by(values, |a, b| a.to_bits().cast_signed().cmp(&b.to_bits().cast_signed()));
    values.iter_mut().for_each(flip);
}

/// Sorts by a total order. Splitting at the median gives the standard library's sort to every thread.
pub fn sort_by<T: Send>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering + Copy + Send + Sync) {
    if items.len() <= 1 << 17 || items.is_sorted_by(|a, b| order(a, b).is_le()) {
        return items.sort_unstable_by(order);
    }
    let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, order);
    map([low, high], |half| sort_by(half, order));
}

/// `wanted` of `rows` positions, one from each equal stretch. Their places within the stretches follow
/// the golden ratio, so that they stand for sorted and for periodic data alike.
pub fn spread(rows: usize, wanted: usize) -> impl Iterator<Item = usize> {
    let wanted = wanted.min(rows);
    let edge = move |k: usize| (k as u128 * rows as u128 / wanted as u128) as usize;
    (0..wanted).map(move |k| {
        let fraction = u128::from((k as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        edge(k) + ((fraction * (edge(k + 1) - edge(k)) as u128) >> 64) as usize
    })
}

/// The merge for [`reduce`] that adds two lists of sums.
pub fn add_up(mut left: Vec<f64>, right: Vec<f64>) -> Vec<f64> {
    left.iter_mut().zip(right).for_each(|(left, right)| *left += right);
    left
}
