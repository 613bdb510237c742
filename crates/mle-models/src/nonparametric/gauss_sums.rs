//! Sums of Gaussian kernels over sorted points, in time that is linear in the points.
//!
//! The points are cut into cells no wider than the bandwidth. In units of the bandwidth, with
//! hₖ(t) = Heₖ(t) exp(−t²/2), a cell's points s (from its centre) add up at t to
//!
//!   Σ w exp(−(t − s)²/2) = Σₖ Aₖ hₖ(t),  where Aₖ = Σ w sᵏ / k!.
//!
//! As hₖ′ = −hₖ₊₁, all the cells in reach then give one Taylor series about any centre. Where that
//! could lose digits, or would save no time, the kernels are summed one by one.
//!
//! Reference: Greengard and Strain (1991), SIAM Journal on Scientific and Statistical Computing 12(1).

use std::f64::consts::TAU;
use std::ops::Range;

use mle_core::special::normal_cdf;
use mle_core::vector::{Lanes, WIDTH, sums, total};
use mle_core::{chunks, vectorize};

use super::points::Points;

/// Terms of each series. The first one dropped is about 10⁻¹⁵ of its cell's weight.
const ORDER: usize = 20;
/// At this many bandwidths, a kernel has fallen to 3 × 10⁻¹⁸ of its peak.
const REACH: f64 = 9.0;
/// A series is not trusted for a sum that is a smaller share than this of what it was made from.
const LEAST_SHARE: f64 = 1e-5;
/// Summing this many kernels costs as much as forming a series.
const KERNELS_PER_SERIES: usize = 1000;
/// A cell of fewer points finds its moments again when they are needed, which bounds the memory.
const FEWEST_KEPT: usize = 3;
/// Points that are worth a thread.
const CHUNK_POINTS: usize = 8192;
/// Points whose sums are taken together.
const BLOCK_POINTS: usize = 64;

type Series = [f64; ORDER];

/// 1 / k!.
const INVERSE_FACTORIALS: Series = {
    let (mut series, mut k) = ([1.0; ORDER], 1);
    while k < ORDER {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    series
};

/// Points cut into cells for one bandwidth.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cells {
    pub(super) bandwidth: f64,
    cells: Vec<Cell>,
}

#[derive(Clone, Debug, PartialEq)]
struct Cell {
    points: Range<usize>,
    centre: f64,
    moments: Option<Box<Series>>,
    /// The series about the centre of the sum over all cells, and the least sum that it gives well.
    expansion: Option<Box<(Series, f64)>>,
}

impl Cells {
    pub(super) fn new(points: &Points, bandwidth: f64) -> Self {
        let values = &points.values;
        // A cap on the cells' sizes keeps every thread busy when the bandwidth is wide.
        let most = CHUNK_POINTS.max(values.len() / 256);
        let (mut cells, mut start) = (Vec::new(), 0);
        while let Some(&first) = values.get(start) {
            let ahead = &values[start..values.len().min(start + most)];
            let end = start + gallop(ahead.len(), |at| ahead[at] - first <= bandwidth);
            let centre = first.midpoint(values[end - 1]);
            cells.push(Cell { points: start..end, centre, moments: None, expansion: None });
            start = end;
        }
        let size = (CHUNK_POINTS * cells.len()).div_ceil(values.len());
        chunks::fill(&mut cells, size, |_, cells| {
            for cell in cells.iter_mut().filter(|cell| cell.points.len() >= FEWEST_KEPT) {
                cell.moments = Some(Box::new(cell.find_moments(points, bandwidth)));
            }
        });
        Self { bandwidth, cells }
    }

    /// Forms the series of each crowded cell, for [`ln_sum`](Self::ln_sum) to read.
    pub(super) fn expanded(mut self, points: &Points) -> Self {
        for index in 0..self.cells.len() {
            let Cell { points: own, centre, .. } = &self.cells[index];
            let near = || self.near(*centre, index);
            let expand = || Box::new(self.series::<ORDER, { 2 * ORDER }>(points, near(), *centre));
            self.cells[index].expansion = (own.len() >= BLOCK_POINTS).then(expand);
        }
        self
    }

    /// With fᵢ = Σⱼ≠ᵢ wⱼ exp(−zᵢⱼ²/2), the sums Σ sᵢ ln fᵢ and Σ sᵢ d ln fᵢ / d ln h over the
    /// `scored` weights s.
    pub(super) fn leave_out(&self, points: &Points, scored: &[f64]) -> [f64; 2] {
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let chunk = |chunk: Range<usize>| {
            let first = |point| self.cells.partition_point(|cell| cell.points.start < point);
            let cells = first(chunk.start)..first(chunk.end);
            cells.map(|cell| self.leave_out_cell(points, scored, cell)).fold([0.0; 2], add)
        };
        chunks::reduce(scored.len(), CHUNK_POINTS, chunk, add)
    }

    fn leave_out_cell(&self, points: &Points, scored: &[f64], index: usize) -> [f64; 2] {
        let Cell { points: own, centre, .. } = &self.cells[index];
        let near = self.near(*centre, index);
        let mut result = [0.0; 2];
        let mut add = |at: usize, [ln_sum, slope]: [f64; 2]| {
            result = [result[0] + scored[at] * ln_sum, result[1] + scored[at] * slope];
        };
        let direct = |at: usize| self.direct(points, points.values[at], at..at + 1);
        if own.len() * point_count(near) < KERNELS_PER_SERIES {
            own.clone().filter(|&at| scored[at] > 0.0).for_each(|at| add(at, direct(at)));
            return result;
        }
        let (series, floor) = self.series::<ORDER, { 2 * ORDER }>(points, near, *centre);
        for start in own.clone().step_by(BLOCK_POINTS) {
            let block = start..own.end.min(start + BLOCK_POINTS);
            let (mut terms, scale) = ([[0.0; BLOCK_POINTS]; 2], 1.0 / self.bandwidth);
            let [places, weights] = &mut terms;
            places[..block.len()].copy_from_slice(&points.values[block.clone()]);
            weights[..block.len()].copy_from_slice(&points.weights[block.clone()]);
            // Whole vectors are computed, and each result takes the place of an argument.
            let padded = block.len().next_multiple_of(2 * WIDTH);
            vectorize!(|lanes| {
                let (mut all, mut bend) = ([0.0; BLOCK_POINTS], [0.0; BLOCK_POINTS]);
                for x in &mut places[..padded] {
                    *x = (*x - centre) * scale;
                }
                for (m, &term) in series.iter().enumerate().rev() {
                    horner(lanes, &mut all, &places[..padded], term);
                    if m >= 2 {
                        horner(lanes, &mut bend, &places[..padded], term * (m * (m - 1)) as f64);
                    }
                }
                for at in 0..padded {
                    // z² exp(−z²/2) is the kernel plus its second derivative.
                    let others = all[at] - weights[at];
                    let others = if others > floor { others } else { f64::NAN };
                    (places[at], weights[at]) = (lanes.ln(others), (all[at] + bend[at]) / others);
                }
            });
            for at in block.filter(|&at| scored[at] > 0.0) {
                let found = [terms[0][at - start], terms[1][at - start]];
                add(at, if found[1].is_nan() { direct(at) } else { found });
            }
        }
        result
    }

    /// ln Σ w exp(−z²/2) at a finite `x`.
    pub(super) fn ln_sum(&self, points: &Points, x: f64) -> f64 {
        let index = self.cells.partition_point(|cell| cell.centre < x);
        for cell in &self.cells[index.saturating_sub(1)..self.cells.len().min(index + 1)] {
            let t = (x - cell.centre) / self.bandwidth;
            if let Some((series, floor)) = cell.expansion.as_deref().filter(|_| t.abs() <= 0.5) {
                let sum = series.iter().rev().fold(0.0, |sum, term| sum * t + term);
                if sum > *floor {
                    return sum.ln();
                }
            }
        }
        let near = self.near(x, index);
        if point_count(near) >= KERNELS_PER_SERIES {
            let ([sum], floor) = self.series::<1, ORDER>(points, near, x);
            if sum > floor {
                return sum.ln();
            }
        }
        let at = points.values.partition_point(|&value| value < x);
        self.direct(points, x, at..at)[0]
    }

    /// Σ w Φ(z) at `x`, given the running sums of the weights.
    pub(super) fn weight_below(&self, points: &Points, running: &[f64], x: f64) -> f64 {
        let near = self.near(x, self.cells.partition_point(|cell| cell.centre < x));
        let first = near.first().map(|cell| cell.points.start);
        let first = first.unwrap_or_else(|| points.values.partition_point(|&value| value < x));
        let part = |cell: &Cell| {
            let t = (x - cell.centre) / self.bandwidth;
            let (moments, hermite) =
                (cell.moments(points, self.bandwidth), hermite::<ORDER>(Lanes::SCALAR, t));
            let shift: f64 = moments[1..].iter().zip(hermite).map(|(a, h)| a * h).sum();
            moments[0] * normal_cdf(t) - shift / TAU.sqrt()
        };
        first.checked_sub(1).map_or(0.0, |last| running[last]) + near.iter().map(part).sum::<f64>()
    }

    /// The cells within reach of a cell centred on `x`, which lies about cell `index`.
    fn near(&self, x: f64, index: usize) -> &[Cell] {
        let within =
            |at: usize| (self.cells[at].centre - x).abs() <= (REACH + 1.0) * self.bandwidth;
        let before = gallop(index, |back| within(index - 1 - back));
        let after = gallop(self.cells.len() - index, |ahead| within(index + ahead));
        &self.cells[index - before..index + after]
    }

    /// The first N terms of the Taylor series of the cells' sum about `centre`, and the least sum that
    /// it gives well. H is at least N + `ORDER` − 1.
    fn series<const N: usize, const H: usize>(
        &self,
        points: &Points,
        cells: &[Cell],
        centre: f64,
    ) -> ([f64; N], f64) {
        let (mut series, mut size) = ([0.0; N], 0.0);
        vectorize!(|lanes| {
            for cell in cells {
                let moments = cell.moments(points, self.bandwidth);
                let hermite = hermite::<H>(lanes, (centre - cell.centre) / self.bandwidth);
                for (k, &moment) in moments.iter().enumerate() {
                    for m in 0..N {
                        series[m] = lanes.mul_add(moment, hermite[k + m], series[m]);
                    }
                }
                // Every |hₖ(t)| is bounded by a multiple of exp(−t²/4), and so is the error.
                size += moments[0] * hermite[0].sqrt();
            }
        });
        for (m, (term, factor)) in series.iter_mut().zip(INVERSE_FACTORIALS).enumerate() {
            *term *= if m.is_multiple_of(2) { factor } else { -factor };
        }
        (series, LEAST_SHARE * size)
    }

    /// ln Σ w exp(−z²/2) at `x`, and the mean z² under those terms, one kernel at a time. The points
    /// of `gap` are left out, and `x` lies between those before it and those after it.
    fn direct(&self, points: &Points, x: f64, gap: Range<usize>) -> [f64; 2] {
        let (before, after) = (&points.values[..gap.start], &points.values[gap.end..]);
        let neighbours = before.last().into_iter().chain(after.first());
        let nearest = neighbours.fold(f64::INFINITY, |least, value| least.min((value - x).abs()));
        // Terms are taken over the nearest one's kernel, so that their sum cannot underflow.
        let (scale, least) = (1.0 / self.bandwidth, nearest * (1.0 / self.bandwidth));
        if least * least == f64::INFINITY {
            return [f64::NEG_INFINITY, f64::INFINITY];
        }
        let reach = nearest.max((least * least + REACH * REACH).sqrt() * self.bandwidth);
        let start = gap.start - gallop(before.len(), |at| x - before[gap.start - 1 - at] <= reach);
        let end = gap.end + gallop(after.len(), |at| after[at] - x <= reach);
        // Further points do no harm, and whole blocks of them are quicker than a remainder.
        let end = points.values.len().min(start + (end - start).next_multiple_of(4 * WIDTH));
        let left_out = if gap.is_empty() { f64::NAN } else { x };
        let [sum, squares] = vectorize!(|lanes| sums(
            [&points.values[start..end], &points.weights[start..end]],
            #[inline(always)]
            |[value, weight]| {
                let z = (value - x).abs() * scale;
                let term = weight * lanes.exp(-0.5 * (z - least) * (z + least));
                if value == left_out { [0.0; 2] } else { [term, term * z * z] }
            },
        ));
        [sum.ln() - 0.5 * least * least, squares / sum]
    }
}

impl Cell {
    /// The Aₖ.
    #[inline(always)]
    fn moments(&self, points: &Points, bandwidth: f64) -> Series {
        self.moments.as_deref().copied().unwrap_or_else(|| self.find_moments(points, bandwidth))
    }

    fn find_moments(&self, points: &Points, bandwidth: f64) -> Series {
        let (values, tail) = points.values[self.points.clone()].as_chunks::<WIDTH>();
        let (weights, tail_weights) = points.weights[self.points.clone()].as_chunks::<WIDTH>();
        let (centre, scale) = (self.centre, 1.0 / bandwidth);
        let last = std::array::from_fn(|lane| tail.get(lane).copied().unwrap_or(centre));
        let last_weights = std::array::from_fn(|lane| tail_weights.get(lane).map_or(0.0, |w| *w));
        vectorize!(|_| {
            let mut partial = [[0.0; WIDTH]; ORDER];
            for (values, weights) in values.iter().zip(weights).chain([(&last, &last_weights)]) {
                let offsets: [f64; WIDTH] = std::array::from_fn(|at| (values[at] - centre) * scale);
                let mut powers = *weights;
                for partial in &mut partial {
                    *partial = mle_core::vector::add(*partial, powers);
                    powers = std::array::from_fn(|lane| powers[lane] * offsets[lane]);
                }
            }
            std::array::from_fn(|k| total(partial[k]) * INVERSE_FACTORIALS[k])
        })
    }
}

fn point_count(cells: &[Cell]) -> usize {
    cells.first().zip(cells.last()).map_or(0, |(first, last)| last.points.end - first.points.start)
}

/// h₀(t), h₁(t), ….
#[inline(always)]
fn hermite<const N: usize>(lanes: Lanes, t: f64) -> [f64; N] {
    let mut terms = [(-0.5 * t * t).exp(); N];
    terms[1] *= t;
    for k in 2..N {
        terms[k] = lanes.mul_add(t, terms[k - 1], -((k - 1) as f64) * terms[k - 2]);
    }
    terms
}

/// One step of Horner's rule at each place.
#[inline(always)]
fn horner(lanes: Lanes, sums: &mut [f64], places: &[f64], term: f64) {
    for (sums, places) in
        sums.as_chunks_mut::<WIDTH>().0.iter_mut().zip(places.as_chunks::<WIDTH>().0)
    {
        *sums = std::array::from_fn(|lane| lanes.mul_add(sums[lane], places[lane], term));
    }
}

/// How many of `0..length` pass a test that only a prefix passes, in time that grows with the
/// logarithm of the answer.
#[inline]
fn gallop(length: usize, passes: impl Fn(usize) -> bool) -> usize {
    let mut high = 8;
    while high < length && passes(high) {
        high *= 4;
    }
    let (mut low, mut high) = (0, high.min(length));
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if passes(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
