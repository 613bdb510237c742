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

use std::array::from_fn;
use std::f64::consts::TAU;
use std::ops::Range;

use mle_core::special::normal_cdf;
use mle_core::vector::{Aligned, Lanes, WIDTH, sums, total};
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
/// A cell of fewer points has no series, and finds its moments only when they are needed.
const FEWEST_EXPANDED: usize = 6;
/// Points that are worth a thread.
const CHUNK_POINTS: usize = 8192;
/// A cell of this many points keeps its series.
const CROWDED: usize = 64;
/// Points whose sums are taken together.
const TARGETS: usize = 2 * WIDTH;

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
            for cell in cells.iter_mut().filter(|cell| cell.points.len() >= FEWEST_EXPANDED) {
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
            self.cells[index].expansion = (own.len() >= CROWDED).then(expand);
        }
        self
    }

    /// With fᵢ = Σⱼ≠ᵢ wⱼ exp(−zᵢⱼ²/2), the sums Σ sᵢ ln fᵢ and Σ sᵢ d ln fᵢ / d ln h over the
    /// `scored` weights s.
    pub(super) fn leave_out(&self, points: &Points, scored: &[f64]) -> [f64; 2] {
        let chunk = |chunk: Range<usize>| {
            let first = |point| self.cells.partition_point(|cell| cell.points.start < point);
            let (first, end) = (first(chunk.start), first(chunk.end));
            let mut tally = Tally { cells: self, points, scored, sums: [0.0; 2] };
            // The points of cells that are not worth a series wait, to be taken together.
            let start =
                |index: usize| self.cells.get(index).map_or(scored.len(), |cell| cell.points.start);
            let mut waiting = start(first);
            for index in
                (first..end).filter(|&index| self.cells[index].points.len() >= FEWEST_EXPANDED)
            {
                let Cell { points: own, centre, .. } = &self.cells[index];
                let near = self.near(*centre, index);
                if own.len() * point_count(near) >= KERNELS_PER_SERIES {
                    tally.by_kernels(waiting..own.start);
                    let (series, floor) =
                        self.series::<ORDER, { 2 * ORDER }>(points, near, *centre);
                    tally.by_series(own.clone(), *centre, &series, floor);
                    waiting = own.end;
                }
            }
            tally.by_kernels(waiting..start(end));
            tally.sums
        };
        chunks::reduce(scored.len(), CHUNK_POINTS, chunk, |a, b| [a[0] + b[0], a[1] + b[1]])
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
                (cell.moments(points, self.bandwidth), hermite::<ORDER, 1>(Lanes::SCALAR, [t]));
            let shift: f64 = moments[1..].iter().zip(hermite).map(|(a, [h])| a * h).sum();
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
        // Each lane takes a cell.
        let (mut series, mut size) = ([[0.0; WIDTH]; N], [0.0; WIDTH]);
        vectorize!(|lanes| {
            for cells in cells.chunks(WIDTH) {
                let (mut moments, mut places) = ([[0.0; WIDTH]; ORDER], [0.0; WIDTH]);
                for (lane, cell) in cells.iter().enumerate() {
                    places[lane] = (centre - cell.centre) / self.bandwidth;
                    let own = cell.moments(points, self.bandwidth);
                    moments.iter_mut().zip(own).for_each(|(moments, own)| moments[lane] = own);
                }
                let Aligned(hermite) = &Aligned(hermite::<H, WIDTH>(lanes, places));
                for (sums, hermite) in series.iter_mut().zip(hermite.windows(ORDER)) {
                    *sums = (0..ORDER).fold(*sums, |sums, k| {
                        from_fn(|at| lanes.mul_add(moments[k][at], hermite[k][at], sums[at]))
                    });
                }
                // Every |hₖ(t)| is bounded by a multiple of exp(−t²/4), and so is the error.
                size = from_fn(|at| size[at] + moments[0][at] * hermite[0][at].sqrt());
            }
        });
        let mut series = series.map(total);
        for (m, (term, factor)) in series.iter_mut().zip(INVERSE_FACTORIALS).enumerate() {
            *term *= if m.is_multiple_of(2) { factor } else { -factor };
        }
        (series, LEAST_SHARE * total(size))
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

/// The sums of [`Cells::leave_out`], a few points at a time.
struct Tally<'a> {
    cells: &'a Cells,
    points: &'a Points,
    scored: &'a [f64],
    sums: [f64; 2],
}

impl Tally<'_> {
    fn by_series(&mut self, own: Range<usize>, centre: f64, series: &Series, floor: f64) {
        let (Points { values, weights, .. }, scale) = (self.points, 1.0 / self.cells.bandwidth);
        vectorize!(|lanes| {
            for start in own.clone().step_by(TARGETS) {
                let block = start..own.end.min(start + TARGETS);
                let (places, weights) = (targets(values, &block), targets(weights, &block));
                let (mut others, mut squares) = ([0.0; TARGETS], [0.0; TARGETS]);
                for at in 0..TARGETS {
                    let t = (places[at] - centre) * scale;
                    let (mut all, mut slope, mut half_bend) = (0.0, 0.0, 0.0);
                    for &term in series.iter().rev() {
                        half_bend = lanes.mul_add(half_bend, t, slope);
                        slope = lanes.mul_add(slope, t, all);
                        all = lanes.mul_add(all, t, term);
                    }
                    // z² exp(−z²/2) is the kernel plus its second derivative.
                    (others[at], squares[at]) = (all - weights[at], all + 2.0 * half_bend);
                }
                self.add(lanes, block, [others, squares], floor);
            }
        });
    }

    fn by_kernels(&mut self, own: Range<usize>) {
        let Points { values, weights, .. } = self.points;
        let (scale, reach) = (1.0 / self.cells.bandwidth, (REACH + 1.0) * self.cells.bandwidth);
        vectorize!(|lanes| {
            for start in own.clone().step_by(TARGETS) {
                let block = start..own.end.min(start + TARGETS);
                let (places, end) = (targets(values, &block), block.end);
                let first =
                    start - gallop(start, |back| places[0] - values[start - 1 - back] <= reach);
                let after =
                    gallop(values.len() - end, |at| values[end + at] - values[end - 1] <= reach);
                let (mut others, mut squares, mut size) = ([0.0; TARGETS], [0.0; TARGETS], 0.0);
                for (&value, &weight) in values[first..end + after].iter().zip(&weights[first..]) {
                    for at in 0..TARGETS {
                        let z = (places[at] - value) * scale;
                        // Far kernels are raised to one that no sum feels, since subnormals are slow.
                        let square = if z * z < 200.0 { z * z } else { 200.0 };
                        let term = lanes.exp(-0.5 * square)
                            * if places[at] == value { 0.0 } else { weight };
                        (others[at], squares[at]) =
                            (others[at] + term, lanes.mul_add(term, square, squares[at]));
                    }
                    size += weight;
                }
                self.add(lanes, block, [others, squares], LEAST_SHARE * size);
            }
        });
    }

    /// Takes each point's sums of kernels and of z² times those, unless the first is below `floor`.
    #[inline(always)]
    fn add(&mut self, lanes: Lanes, block: Range<usize>, found: [[f64; TARGETS]; 2], floor: f64) {
        let [mut logs, mut slopes] = found;
        for at in 0..TARGETS {
            let others = if logs[at] > floor { logs[at] } else { f64::NAN };
            (logs[at], slopes[at]) = (lanes.ln(others), slopes[at] / others);
        }
        let mut sums = self.sums;
        for ((at, log), slope) in block.zip(logs).zip(slopes) {
            let weight = self.scored[at];
            if weight > 0.0 {
                let direct = || self.cells.direct(self.points, self.points.values[at], at..at + 1);
                let [log, slope] = if slope.is_nan() { direct() } else { [log, slope] };
                sums = [sums[0] + weight * log, sums[1] + weight * slope];
            }
        }
        self.sums = sums;
    }
}

/// A block's values, with the last repeated to fill whole vectors.
#[inline(always)]
fn targets(values: &[f64], block: &Range<usize>) -> [f64; TARGETS] {
    let padded = || from_fn(|at| values[(block.start + at).min(block.end - 1)]);
    values[block.clone()].try_into().unwrap_or_else(|_| padded())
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
        let last = from_fn(|lane| tail.get(lane).copied().unwrap_or(centre));
        let last_weights = from_fn(|lane| tail_weights.get(lane).map_or(0.0, |w| *w));
        vectorize!(|_| {
            let mut partial = [[0.0; WIDTH]; ORDER];
            for (values, weights) in values.iter().zip(weights).chain([(&last, &last_weights)]) {
                let offsets: [f64; WIDTH] = from_fn(|at| (values[at] - centre) * scale);
                let mut powers = *weights;
                for partial in &mut partial {
                    *partial = mle_core::vector::add(*partial, powers);
                    powers = from_fn(|lane| powers[lane] * offsets[lane]);
                }
            }
            from_fn(|k| total(partial[k]) * INVERSE_FACTORIALS[k])
        })
    }
}

fn point_count(cells: &[Cell]) -> usize {
    cells.first().zip(cells.last()).map_or(0, |(first, last)| last.points.end - first.points.start)
}

/// h₀(t), h₁(t), …, for several t side by side.
#[inline(always)]
fn hermite<const N: usize, const L: usize>(lanes: Lanes, t: [f64; L]) -> [[f64; L]; N] {
    let mut terms = [t; N];
    for at in 0..L {
        terms[0][at] = lanes.exp(-0.5 * t[at] * t[at]);
        terms[1][at] *= terms[0][at];
    }
    for k in 2..N {
        let (last, before) = (terms[k - 1], terms[k - 2]);
        terms[k] = from_fn(|at| lanes.mul_add(t[at], last[at], -((k - 1) as f64) * before[at]));
    }
    terms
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
