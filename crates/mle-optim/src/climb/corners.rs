//! A parameter in which the log-likelihood has corners: the Laplace's location, or the edge of a
//! support.
//!
//! At a corner the other parameters are climbed, and the two one-sided scores say which way is up.
//! A search over the corners ends at one where both point inward, or in the smooth piece between two.

use mle_core::{Domain, Order};

use super::Maximum;
use super::chart::Axis;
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
            let outcome = at_corner.climb(start.clone(), None);
            let upward = match summit(&outcome) {
                Some((values, height)) => {
                    best = values.to_vec();
                    match [true, false].map(|above| self.side(&best, height, index, above)) {
                        [Side::Rises, _] => true,
                        [_, Side::Rises] => false,
                        [Side::Falls, Side::Falls] => return outcome.map(on_corner),
                        _ => {
                            return Err(Fall {
                                failure: Failure::Tie(self.tied(index)),
                                values: best,
                                value: height,
                            });
                        }
                    }
                }
                None if matches!(
                    outcome,
                    Ok(_) | Err(Fall { failure: Failure::ImpossibleStart, .. })
                ) =>
                {
                    corners[corner] < best[index]
                }
                None => return outcome,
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

    /// The parameters that a flat stretch beside a corner may involve.
    fn tied(&self, index: usize) -> Vec<usize> {
        (0..self.domains.len())
            .filter(|&other| other == index || self.cornered.contains(&other))
            .collect()
    }

    /// What the log-likelihood does just above or just below a corner, where it has this `height`.
    fn side(&self, at_corner: &[f64], height: f64, index: usize, above: bool) -> Side {
        let (corner, mut values) = (at_corner[index], at_corner.to_vec());
        let corners = self.objective.corners(index);
        let nudge = (4.0 * f64::EPSILON * corner.abs()).max(1e-12 * spacing(corners, corner, 1));
        values[index] += if above { nudge } else { -nudge };
        let at = self.objective.evaluate(&values, Order::Gradient);
        let slope = if above { at.gradient[index] } else { -at.gradient[index] };
        let rise = slope * spacing(corners, corner, corners.len() / 4 + 1) * corners.len() as f64;
        if !(at.value.is_finite() && rise.abs() <= 1e-9 + 8.0 * at.noise) {
            return if at.value.is_finite() && rise > 0.0 { Side::Rises } else { Side::Falls };
        }

        // The score is 0, so look halfway to the next corner.
        let place = corners.partition_point(|&other| other < corner);
        let next = if above {
            corners.get(place + 1)
        } else {
            place.checked_sub(1).map(|below| &corners[below])
        };
        let outward = Axis::of(self.domains[index].unwrap_or(Domain::REAL))
            .moved(corner, if above { 1.0 } else { -1.0 } * spacing(corners, corner, 1).min(1.0));
        values[index] = next.map_or(outward, |next| next.midpoint(corner));
        // A median between two values is the Laplace's estimate by convention.
        let is_median = next.is_some()
            && (0..values.len())
                .all(|other| other == index || self.objective.corners(other).is_empty());
        match summit(&self.narrowed(index, None).climb(values, None))
            .map(|(_, there)| there - height)
        {
            Some(gain) if gain > 1e-8 + 8.0 * at.noise => Side::Rises,
            Some(gain) if gain > -1e-8 - 8.0 * at.noise && !is_median => Side::Level,
            _ => Side::Falls,
        }
    }
}

#[derive(Clone, Copy)]
enum Side {
    Rises,
    Level,
    Falls,
}

/// The highest point of a climb and its height, even if that is a limit or lies on a ridge.
fn summit(outcome: &Outcome) -> Option<(&[f64], f64)> {
    let (values, height) = match outcome {
        Ok(top) => (&top.values, top.value),
        Err(fall) if fall.failure.is_level() => (&fall.values, fall.value),
        Err(_) => return None,
    };
    height.is_finite().then_some((values, height))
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
