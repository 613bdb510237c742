//! The judge, who watches a climb and believes no solver.
//!
//! A point is a maximum if the information is positive definite, the gain still to be had is
//! negligible, and the curvature holds over a whole Newton step. The last condition tells a peak
//! from a slope that flattens out at infinity, where the curvature falls to 1/e with every step.
//! Otherwise the path says what went wrong.

use mle_core::Domain;
use nalgebra::DMatrix;

use super::ascent::{Ascent, Hessian, Point};
use super::chart::Axis;
use super::failure::Failure;
use super::quadratic::{FLAT, Quadratic, Shape};

/// A decrement below this is negligible: the point is within 1e-4 standard errors of the top, and
/// the last step, which is taken unseen, squares that.
const NEGLIGIBLE: f64 = 1e-8;
/// The eigenvalues of H₁⁻¹H₀ must lie within this of 1.
const CURVATURE_HOLDS: f64 = 0.2;
/// The information may differ by this much from that at the very top.
const INFORMATION_ERROR: f64 = 1e-7;
/// Past this variance inflation factor, rounding leaves under three digits of a standard error.
const MOST_INFLATION: f64 = 0.2 / FLAT;
/// Beside a curved ridge the least eigenvalue is about as large as the score, which a climb that has
/// come to rest leaves well below this.
const FLAT_AT_REST: f64 = 1e-5;
/// So many steps of undiminished length, with little gain, make a march to infinity.
const MARCH: u32 = 4;
/// After so many steps in a row along a direction whose curvature is lost in rounding, a climb ends.
const CRAWL: u32 = 25;

/// How sure the judge must be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standard {
    /// A verified maximum and its information.
    Verified,
    /// The height of the top, to about 1e-9: all that a profile needs.
    Height,
    /// A point close enough to the top to start another climb from.
    Start,
}

/// The path of one free parameter.
struct Path {
    index: usize,
    axis: Axis,
    start: f64,
    last_step: f64,
    /// Steps in a row that gained little, went the same way, and were no shorter than the last.
    streak: u32,
    /// The direction of the last march since the last real gain, or 0.
    march: f64,
    /// The distance covered, with older steps fading as longer ones follow.
    drift: f64,
}

pub(crate) struct Judge {
    standard: Standard,
    paths: Vec<Path>,
    /// Steps since the decrement was last more than negligible.
    calm: u32,
    last_gain: f64,
    /// The last point that had a Hessian of its own, if every step since was undamped.
    earlier: Option<Quadratic>,
    /// The change of curvature that was seen, once the point is accepted.
    accepted: Option<f64>,
    flat: bool,
    /// Steps in a row that ended where some direction has no curvature.
    crawl: u32,
}

impl Judge {
    pub(crate) fn new(standard: Standard, domains: &[Option<Domain>], start: &[f64]) -> Self {
        let path = |(index, domain): (usize, &Option<Domain>)| {
            let axis = Axis::of((*domain)?);
            Some(Path {
                index,
                axis,
                start: start[index],
                last_step: 0.0,
                streak: 0,
                march: 0.0,
                drift: 0.0,
            })
        };
        let paths = domains.iter().enumerate().filter_map(path).collect();
        Self {
            standard,
            paths,
            calm: 0,
            last_gain: 0.0,
            earlier: None,
            accepted: None,
            flat: false,
            crawl: 0,
        }
    }

    pub(crate) fn start(&mut self, ascent: &Ascent, point: &Point) {
        self.weigh(ascent, point, false);
    }

    /// `whole` says that the step was an undamped Newton step.
    pub(crate) fn observe(&mut self, ascent: &Ascent, from: Point, to: &Point, whole: bool) {
        self.last_gain = to.value - from.value;
        // Gains that grow are the foot of a hill, and no limit.
        let quickens =
            to.quadratic.decrement > 2.0 * from.quadratic.decrement && !to.quadratic.is_peak();
        let modest = self.last_gain < 0.05 && !(quickens && self.last_gain > 8.0 * to.noise);
        if !modest {
            self.calm = 0;
        }
        let is_lost = to.quadratic.weakest().is_some_and(|(least, _)| least.abs() < 10.0 * FLAT);
        self.crawl = if is_lost { self.crawl + 1 } else { 0 };
        for path in &mut self.paths {
            let step = path.axis.step(from.values[path.index], to.values[path.index]);
            let onward = step * path.last_step > 0.0 && step.abs() > 0.85 * path.last_step.abs();
            let visible = step.abs()
                > if path.axis.is_bounded() { 0.02 } else { 1e-3 * to.values[path.index].abs() };
            path.streak = if modest && onward && visible { path.streak + 1 } else { 0 };
            if path.streak >= MARCH
                || !modest
                || step * path.march < -0.5 * path.last_step.abs() && visible
            {
                path.march = if path.streak >= MARCH { step.signum() } else { 0.0 };
            }
            path.drift = path.drift * (-0.1 * step.abs()).exp() + step;
            path.last_step = step;
        }
        let is_well_carried =
            to.sure.is_some() && to.quadratic.decrement < 0.1 * from.quadratic.decrement;
        if !whole || from.hessian != Hessian::Borrowed {
            self.earlier = whole.then_some(from.quadratic);
        }
        self.weigh(ascent, to, is_well_carried);
    }

    /// The decrement at which a subsample's climb ends, if this is one. A quarter of the rows would
    /// miss the top by 3 for each parameter, but the Hessian is lent on, so it must be near its end.
    pub(crate) fn rehearsal_ends(&self, point: &Point) -> Option<f64> {
        (self.standard == Standard::Start)
            .then(|| (0.015 * point.value.abs()).clamp(1.0, 3.0 * self.paths.len().max(1) as f64))
    }

    fn weigh(&mut self, ascent: &Ascent, point: &Point, is_well_carried: bool) {
        let quadratic = &point.quadratic;
        let is_slow =
            self.standard == Standard::Verified && ascent.objective.hessian_is_approximate();
        let negligible = if is_slow { NEGLIGIBLE * NEGLIGIBLE } else { NEGLIGIBLE };
        let enough = self.rehearsal_ends(point).unwrap_or(negligible);
        let is_trusted = point.hessian == Hessian::Exact
            || (point.hessian == Hessian::Rough || is_well_carried)
                && self.standard == Standard::Start;
        // Parameters that `f64` cannot place within a fraction of a standard error verify nothing.
        if quadratic.decrement > enough.max(point.resolution.min(1e-2)) || !is_trusted {
            self.calm = 0;
            return;
        }
        self.calm += 1;
        if let Some((least, _)) = quadratic.weakest() {
            self.flat = least.abs() < 10.0 * FLAT;
        } else if point.resolution < 1.0 {
            self.accepted = self.acceptance(ascent, point);
        }
    }

    /// The change of curvature, if a point with a negligible decrement is a maximum.
    fn acceptance(&self, ascent: &Ascent, point: &Point) -> Option<f64> {
        if self.standard == Standard::Height {
            return Some(0.0);
        }
        let step = point.newton_step();
        // A long step in a logarithm heads for a bound, even where rounding hides its effect.
        let tolerated = if self.standard == Standard::Start { 0.1 } else { 0.01 };
        if ascent
            .chart
            .axes
            .iter()
            .zip(&step)
            .any(|((_, axis), step)| axis.is_bounded() && step.abs() > tolerated)
        {
            return None;
        }
        if self.standard == Standard::Start {
            return Some(0.0);
        }
        // A proof may cost a pass over the rows, so it serves where the change was not measured.
        self.measured_change(point).or_else(|| {
            let mut natural = vec![0.0; point.values.len()];
            for (k, step) in step.iter().enumerate() {
                ascent
                    .chart
                    .rates(&point.values, k)
                    .for_each(|(index, rate)| natural[index] += rate * step);
            }
            let proven = ascent.objective.curvature_bound(&point.values, &natural);
            proven.filter(|&bound| bound <= INFORMATION_ERROR)
        })
    }

    /// The change of curvature over the last steps, if that shows a maximum.
    fn measured_change(&self, point: &Point) -> Option<f64> {
        let from = self.earlier.as_ref()?;
        // The change is in proportion to the step, until rounding stops the steps from shrinking.
        let shrinkage = (point.quadratic.decrement / from.decrement).sqrt().min(1.0);
        let change = point
            .quadratic
            .curvature_change(from, CURVATURE_HOLDS.min(INFORMATION_ERROR / shrinkage));
        // The last steps may have run where the surface is quadratic, and the next may not. Among n
        // rows, a step of one standard error commonly changes the curvature by 1/√n.
        let common = ((point.quadratic.decrement - point.resolution).max(0.0)
            / point.value.abs().max(1.0))
        .sqrt();
        let settled = (change * shrinkage).max(common) <= INFORMATION_ERROR
            || (shrinkage > 0.3 && change < 1e-3);
        (change <= CURVATURE_HOLDS && settled).then_some(change)
    }

    pub(crate) fn has_seen_enough(&self) -> bool {
        let marching = self.paths.iter().any(|path| path.streak >= MARCH);
        let is_flat = self.flat || self.crawl >= CRAWL;
        self.accepted.is_some() || is_flat || self.calm > if marching { 2 } else { 15 }
    }

    /// The change of curvature and the inverse scaled information, or what went wrong.
    pub(crate) fn verdict(
        &self,
        ascent: &Ascent,
        point: &Point,
    ) -> Result<(f64, Option<DMatrix<f64>>), Failure> {
        if ascent.cancelled() {
            return Err(Failure::Cancelled);
        }
        if let Some(change) = self.accepted {
            let inverse = (self.standard == Standard::Verified).then(|| point.quadratic.inverse());
            if inverse.as_ref().is_none_or(|inverse| {
                inverse.diagonal().iter().all(|&factor| factor < MOST_INFLATION)
            }) {
                return Ok((change, inverse));
            }
        }

        let level = self.calm > 0 || self.last_gain.abs() < 1e-6 + 8.0 * point.noise;
        let heading = |direction: &dyn Fn(&Path) -> f64| -> Vec<(usize, f64)> {
            let moving = self
                .paths
                .iter()
                .map(|path| (path, direction(path)))
                .filter(|(_, sign)| *sign != 0.0);
            moving.map(|(path, sign)| (path.index, path.axis.end(sign))).collect()
        };
        let marching = heading(&|path| path.march);
        let plunging = heading(&|path| path.plunge(point.values[path.index]));
        let weakest = point.quadratic.weakest().map(|(least, _)| least);
        let stationary = self.calm > 0 || point.quadratic.gradient.norm_squared() < NEGLIGIBLE;

        Err(if level && stationary && !marching.is_empty() {
            Failure::Asymptote(marching)
        } else if stationary
            && weakest.is_none_or(|least| least.abs() < FLAT_AT_REST)
            && point.resolution < 1.0
        {
            self.tie(ascent, point)
        } else if !plunging.is_empty() {
            Failure::Unbounded(plunging)
        } else {
            Failure::StoppedShort { iterations: ascent.iterations(), moving: marching }
        })
    }

    /// The parameters that take part in a flat direction.
    fn tie(&self, ascent: &Ascent, point: &Point) -> Failure {
        let involvement = match &point.quadratic.shape {
            Shape::Peak => point.quadratic.inverse().diagonal(),
            Shape::Other(values, vectors) => {
                vectors.map(|entry| entry * entry)
                    * values.map(|value| f64::from(value.abs() < FLAT_AT_REST))
            }
        };
        if point.quadratic.is_peak() && involvement.max() < 1e6 {
            // The information is well scaled but keeps shrinking: a peak that is flat at its top.
            let step = point.quadratic.newton.abs();
            let moving =
                ascent.chart.axes.iter().zip(&step).filter(|(_, part)| **part >= 0.01 * step.max());
            return Failure::Degenerate(moving.map(|((index, _), _)| *index).collect());
        }
        let involved = ascent
            .chart
            .axes
            .iter()
            .zip(&involvement)
            .filter(|(_, part)| **part > 1e-6 * involvement.max());
        Failure::Tie(involved.map(|((index, _), _)| *index).collect())
    }
}

impl Path {
    /// The direction in which the parameter has crossed many orders of magnitude and was still
    /// going, or 0.
    fn plunge(&self, value: f64) -> f64 {
        let travel = self.axis.step(self.start, value);
        let far = if self.axis.is_bounded() {
            travel.abs() > 12.0
        } else {
            value.abs() > 1e12 * self.start.abs().max(1.0)
        };
        if far && self.drift * travel.signum() > 3.0 { travel.signum() } else { 0.0 }
    }
}
