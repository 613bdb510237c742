//! A parameter in which the log-likelihood has corners: the Laplace's location, or the edge of a
//! support.
//!
//! At a corner the other parameters are climbed, and the two one-sided scores say which way is up.
//! A search over the corners ends at one where both point inward, or in the smooth piece between two.

use mle_core::{Domain, Order};

use super::Maximum;
use super::failure::Failure;
use super::terrain::{Fall, Outcome, Terrain};
use crate::Evidence;

impl Terrain<'_> {
    pub(crate) fn climb_over_corners(&self, index: usize, mut start: Vec<f64>) -> Outcome {
        let corners = self.objective.corners(index);
        let at_corner = self.narrowed(index, None);
        // The top lies in the pieces `first..=last`, where piece k ends at corner k.
        let (mut first, mut last) = (0, corners.len());
        let mut corner = corners.partition_point(|&corner| corner < start[index]).min(last - 1);
        let (mut stride, mut best) = (1, start.clone());
        while first < last {
            start[index] = corners[corner];
            let upward = match at_corner.climb(start.clone(), None) {
                Ok(top) if top.value.is_finite() => {
                    best.clone_from(&top.values);
                    match (self.rises(&top, index, true), self.rises(&top, index, false)) {
                        (false, false) => return Ok(on_corner(top)),
                        (upward, _) => upward,
                    }
                }
                Ok(_) | Err(Fall { failure: Failure::ImpossibleStart, .. }) => {
                    corners[corner] < best[index]
                }
                fall => return fall,
            };
            start.clone_from(&best);
            (first, last) = if upward { (corner + 1, last) } else { (first, corner) };
            let middle = (first + last) / 2;
            corner = if upward {
                (corner + stride).min(middle)
            } else {
                corner.saturating_sub(stride).max(middle)
            };
            stride *= 2;
        }

        let (least, most) = self.domains[index].unwrap_or(Domain::REAL).ends();
        let lower = first.checked_sub(1).map_or(least, |below| corners[below].max(least));
        let upper = corners.get(first).map_or(most, |above| above.min(most));
        if !(lower < start[index] && start[index] < upper) {
            let reach = (0.5 * (upper - lower)).min(spacing(corners, start[index], 4));
            start[index] = if start[index] <= lower { lower + reach } else { upper - reach };
        }
        self.narrowed(index, self.domains[index]).climb(start, None)
    }

    /// Whether the log-likelihood rises, by more than rounding, just above or just below a corner.
    fn rises(&self, top: &Maximum, index: usize, above: bool) -> bool {
        let (corner, mut values) = (top.values[index], top.values.clone());
        let corners = self.objective.corners(index);
        let nudge = (4.0 * f64::EPSILON * corner.abs()).max(1e-12 * spacing(corners, corner, 1));
        values[index] += if above { nudge } else { -nudge };
        let at = self.objective.evaluate(&values, Order::Gradient);
        let slope = if above { at.gradient[index] } else { -at.gradient[index] };
        at.value.is_finite()
            && slope * spacing(corners, corner, corners.len() / 4 + 1) * corners.len() as f64
                > 1e-9 + 8.0 * at.noise
    }
}

/// The mean gap between the corners within `reach` places of a value. A lone corner gives its own size.
pub(crate) fn spacing(corners: &[f64], near: f64, reach: usize) -> f64 {
    let place = corners.partition_point(|&corner| corner < near);
    match &corners[place.saturating_sub(reach)..corners.len().min(place + reach + 1)] {
        nearby @ [first, .., last] => (last - first) / (nearby.len() - 1) as f64,
        _ => 0.01 * if near == 0.0 { 1.0 } else { near.abs() },
    }
}

fn on_corner(mut top: Maximum) -> Maximum {
    top.convergence.evidence = Evidence::Boundary;
    top
}
