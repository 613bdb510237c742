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
            let span = corners[corners.len() - 1] - corners[0];
            let reach = (0.5 * (upper - lower)).min(if span > 0.0 {
                span
            } else {
                start[index].abs().max(1.0)
            });
            start[index] = if start[index] <= lower { lower + reach } else { upper - reach };
        }
        self.narrowed(index, self.domains[index]).climb(start, None)
    }

    /// Whether the log-likelihood rises, by more than rounding, just above or just below a corner.
    fn rises(&self, top: &Maximum, index: usize, above: bool) -> bool {
        let (corner, mut values) = (top.values[index], top.values.clone());
        let corners = self.objective.corners(index);
        let span = corners[corners.len() - 1] - corners[0];
        let nudge = 4.0 * f64::EPSILON * corner.abs().max(span).max(f64::MIN_POSITIVE);
        values[index] += if above { nudge } else { -nudge };
        let at = self.objective.evaluate(&values, Order::Gradient);
        let slope = if above { at.gradient[index] } else { -at.gradient[index] };
        at.value.is_finite() && slope * span.max(nudge) > 1e-9 + 8.0 * at.noise
    }
}

fn on_corner(mut top: Maximum) -> Maximum {
    top.convergence.evidence = Evidence::Boundary;
    top
}
