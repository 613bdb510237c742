//! Where a histogram's edges go.
//!
//! The width is the smaller of 2 IQR / ∛n (Freedman and Diaconis) and the span over 1 + log₂ n
//! (Sturges), rounded to 1, 2 or 5 times a power of ten. Values that lie on a grid, as whole numbers
//! do, get a whole number of its steps and edges halfway between its points, so that no bin holds
//! more possible values than another.

use mle_core::text::Number;
use mle_core::{Error, Result};

use super::points::Points;

/// Values farther than this many interquartile ranges outside the quartiles get wider bins.
const FENCE: f64 = 15.0;
/// More rows than this make the bins no narrower.
const MOST_ROWS: f64 = 1e6;
/// With this many steps in a bin, one more or less does not show.
const FINE_STEPS: f64 = 20.0;
/// The most bins that a width may ask for.
const MAX_BINS: f64 = 1e6;

/// The default edges, and the ends of the stretch where they are evenly spaced.
pub(super) fn default_edges(points: &Points) -> (Vec<f64>, (f64, f64)) {
    let (values, (low, high)) = (&points.values, points.middle());
    let fence = FENCE * (high - low);
    let (below, rest) = values.split_at(values.partition_point(|&x| x < low - fence));
    let (bulk, above) = rest.split_at(rest.partition_point(|&x| x <= high + fence));
    let (first, last) = (bulk[0], bulk[bulk.len() - 1]);

    let n = points.total.max(values.len() as f64).min(MOST_ROWS);
    let ideal = (2.0 * (high - low) / n.cbrt()).min((last - first) / (1.0 + n.log2()));
    let ideal = ideal.max(2.0 * finest_width(first, last));
    let whole = are_whole(bulk);
    let grid = match grid_step(bulk, whole).filter(|step| whole || ideal < FINE_STEPS * step) {
        Some(step) => Grid::between(first, step, step * round_width((ideal / step).max(1.0))),
        None if first == last => Grid::new(0.0, round_width(ideal.max(first.abs() / 10.0))),
        None => Grid::new(0.0, round_width(ideal)),
    };
    let even = grid.edges(first, last);
    let (start, end) = (even[0], even[even.len() - 1]);
    let mut edges = widening(start, -grid.width, below.iter().rev());
    edges.reverse();
    edges.extend(even);
    edges.extend(widening(end, grid.width, above.iter()));
    (edges, (start, end))
}

/// Evenly spaced edges round all the values.
pub(super) fn even_edges(values: &[f64], width: f64) -> Result<Vec<f64>> {
    let (first, last) = (values[0], values[values.len() - 1]);
    if (last - first) / width > MAX_BINS || width < finest_width(first, last) {
        return Err(Error::invalid_argument(format!(
            "a width of {} is too fine for values from {} to {}: there may be {MAX_BINS} bins",
            Number(width),
            Number(first),
            Number(last)
        ))
        .with_remedy("choose a wider one, or the default, which copes with outliers"));
    }
    let origin = if width.fract() == 0.0 && are_whole(values) { -0.5 } else { 0.0 };
    Ok(Grid::new(origin, width).edges(first, last))
}

/// Narrower bins than this would have edges that rounding cannot keep apart.
fn finest_width(first: f64, last: f64) -> f64 {
    (4.0 * f64::EPSILON * first.abs().max(last.abs())).max(1e-300)
}

fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|x| x.fract() == 0.0 && x.abs() < 1e15)
}

/// The spacing of a grid that holds all the values.
fn grid_step(values: &[f64], whole: bool) -> Option<f64> {
    let gaps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let least = gaps().reduce(f64::min).filter(|least| *least > 1e-300);
    let divides =
        |least: &f64| gaps().all(|gap| (gap / least - (gap / least).round()).abs() < 1e-3);
    if whole {
        return least.filter(|least| gaps().all(|gap| gap % least == 0.0)).or(Some(1.0));
    }
    // Six digits undo the rounding in a difference such as 0.3 − 0.2.
    format!("{:.5e}", least.filter(divides)?).parse().ok()
}

/// The nearest of 1, 2 and 5 times a power of ten.
fn round_width(width: f64) -> f64 {
    let exponent = width.log10().floor();
    let digit = match width / 10_f64.powf(exponent) {
        ..1.5 => 1,
        ..3.2 => 2,
        ..7.1 => 5,
        _ => 10,
    };
    format!("{digit}e{exponent}").parse().unwrap_or(width)
}

/// Edges that run outward from `edge` until they pass all `values`. Their distances from it double,
/// and a run of empty bins is one bin.
fn widening<'a>(edge: f64, width: f64, values: impl Iterator<Item = &'a f64>) -> Vec<f64> {
    let (mut edges, mut reach) = (Vec::new(), 0.0);
    for &value in values {
        // A bin holds its lower edge.
        let outside = |reach: f64| (value >= edge + reach) == (width > 0.0);
        let (start, mut inner) = (reach, reach);
        while outside(reach) {
            (inner, reach) = (reach, if reach == 0.0 { width } else { 2.0 * reach });
        }
        edges.extend((inner != start).then_some(edge + inner));
        edges.extend((reach != start).then_some(edge + reach));
    }
    edges
}

/// The edges origin + k · width.
struct Grid {
    origin: f64,
    width: f64,
}

impl Grid {
    fn new(origin: f64, width: f64) -> Self {
        Self { origin, width }
    }

    /// Edges that fall halfway between points that are `step` apart, one of which is `point`.
    fn between(point: f64, step: f64, width: f64) -> Self {
        let phase = point - (point / step).round() * step;
        Self::new(if phase.abs() < 1e-6 * step { 0.0 } else { phase } - step / 2.0, width)
    }

    /// From the last edge at or below `first` to the first above `last`.
    fn edges(&self, first: f64, last: f64) -> Vec<f64> {
        // 3 / 10 is the number that `0.3` reads as, and 3 × 0.1 is not.
        let decimal = |power: &f64| (self.width * power).round() / power == self.width;
        let mut powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0)).take(23);
        let (digits, power) =
            powers.find(decimal).map_or((self.width, 1.0), |p| ((self.width * p).round(), p));
        let start = ((first - self.origin) / self.width).floor() - 2.0;
        let count = ((last - first) / self.width) as u32 + 7;
        let edge = |k: u32| self.origin + (start + f64::from(k)) * digits / power;
        let edges: Vec<f64> = (0..count).map(edge).collect();
        let past = |value: f64| edges.partition_point(|&edge| edge <= value);
        edges[past(first) - 1..=past(last)].to_vec()
    }
}
