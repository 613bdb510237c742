//! Profile likelihoods: the highest log-likelihood for each value of one quantity.
//!
//! An end of an interval is where r = √(2(ℓ̂ − ℓ)) reaches the normal quantile. r is nearly linear in
//! the distance along the profile, so a bracketed secant search needs three or four refits.

use mle_core::{Evaluation, Objective, Order};
use nalgebra::DVector;

use super::surface::Surface;
use crate::climb::chart::Axis;

/// Past this distance, in a logarithm, an interval runs to the end of the domain.
const FARTHEST: f64 = 30.0;
/// After so many refits have failed on the way to an end, it is unknown.
const MOST_FAILURES: usize = 14;
/// A function is held near its target by a spring whose slack is this share of a standard error.
const SLACK: f64 = 0.02;

/// What is profiled.
pub(crate) enum Quantity<'a> {
    /// A parameter of the surface, times a constant.
    Parameter(usize, f64),
    /// Any smooth function of the parameters.
    Function(Box<dyn Objective + 'a>),
}

/// A point of a profile.
#[derive(Clone)]
struct Station {
    /// The signed distance from the maximum, in a coordinate that suits the quantity.
    distance: f64,
    height: f64,
    values: Vec<f64>,
}

pub(crate) struct Profile<'a> {
    surface: &'a Surface<'a>,
    quantity: Quantity<'a>,
    top: Station,
    pub(crate) estimate: f64,
    /// NaN where there is none. For a function of a parameter on a boundary, it is only a scale.
    pub(crate) std_error: f64,
    /// How each parameter moves with the distance, at the maximum.
    tangent: DVector<f64>,
    /// One standard error, or a guess at one, as a distance.
    unit: f64,
}

impl<'a> Profile<'a> {
    pub(crate) fn new(surface: &'a Surface<'a>, quantity: Quantity<'a>) -> Self {
        let (estimate, gradient) =
            match &quantity {
                &Quantity::Parameter(index, factor) => {
                    let gradient = DVector::from_fn(surface.values.len(), |i, _| {
                        if i == index { factor } else { 0.0 }
                    });
                    (factor * surface.values[index], gradient)
                }
                Quantity::Function(function) => {
                    let at = function.evaluate(&surface.values, Order::Gradient);
                    (at.value, at.gradient)
                }
            };
        let pull = surface.spread() * &gradient;
        let mut variance = pull.dot(&gradient);
        if let Quantity::Function(_) = quantity {
            let pinned = (0..gradient.len()).filter(|&index| surface.is_pinned(index));
            variance +=
                pinned.map(|index| (gradient[index] * surface.spacing(index)).powi(2)).sum::<f64>();
        }
        let std_error = Some(variance.sqrt()).filter(|&error| error > 0.0).unwrap_or(f64::NAN);
        let top = Station { distance: 0.0, height: surface.peak(), values: surface.values.clone() };
        let mut profile = Self {
            surface,
            quantity,
            top,
            estimate,
            std_error,
            tangent: pull / std_error,
            unit: 1.0,
        };
        if let Quantity::Parameter(index, factor) = profile.quantity {
            let (value, axis) = (surface.values[index], profile.axis(index));
            let error =
                if std_error.is_nan() { surface.spacing(index) } else { std_error / factor.abs() };
            profile.tangent *= factor.signum();
            profile.unit = if axis.contains(value) { error / axis.slopes(value).0 } else { error };
        }
        for (index, rate) in profile.tangent.iter_mut().enumerate() {
            let slope = Axis::of(surface.parameters[index].domain).slopes(surface.values[index]).0;
            *rate =
                Some(*rate / slope / profile.unit).filter(|rate| rate.is_finite()).unwrap_or(0.0);
        }
        profile
    }

    pub(crate) fn peak(&self) -> f64 {
        self.top.height
    }

    fn axis(&self, index: usize) -> Axis {
        Axis::of(self.surface.parameters[index].domain)
    }

    /// A parameter's value at a distance. From a closed bound, the distance is in its own units.
    fn placed(&self, index: usize, distance: f64) -> f64 {
        let (value, axis) = (self.surface.values[index], self.axis(index));
        let room = axis.end(distance) - value;
        match axis.contains(value) {
            true => axis.moved(value, distance),
            false if room.is_finite() => value - room * (-distance / room).exp_m1(),
            false => value + distance,
        }
    }

    fn quantity_at(&self, station: &Station) -> f64 {
        match &self.quantity {
            &Quantity::Parameter(index, factor) => factor * station.values[index],
            Quantity::Function(function) => function.evaluate(&station.values, Order::Value).value,
        }
    }

    /// Refits at `distance`, starting on the line through two known stations.
    fn visit(&self, distance: f64, near: &Station, far: &Station) -> Option<Station> {
        let guess = |index: usize| {
            let (axis, from) = (self.axis(index), near.values[index]);
            let secant = axis.step(far.values[index], from) / (near.distance - far.distance);
            let rate = if near.distance == far.distance { self.tangent[index] } else { secant };
            Some(axis.moved(from, rate * (distance - near.distance)))
                .filter(|&to| axis.contains(to))
                .unwrap_or(from)
        };
        let guessed: Vec<f64> = (0..near.values.len()).map(guess).collect();
        let objective = &*self.surface.objective;
        let (height, values) =
            [&guessed, &near.values].into_iter().find_map(|start| match &self.quantity {
                &Quantity::Parameter(index, _) => {
                    self.surface.highest(objective, &[(index, self.placed(index, distance))], start)
                }
                Quantity::Function(function) => {
                    let spring = Spring {
                        objective,
                        function: &**function,
                        estimate: self.estimate,
                        std_error: self.std_error,
                        distance,
                    };
                    let (_, values) = self.surface.highest(&spring, &[], start)?;
                    // One more climb ends a Newton step nearer the top, where the two terms can be told apart.
                    let (_, values) = self.surface.highest(&spring, &[], &values)?;
                    Some((objective.evaluate(&values, Order::Value).value, values))
                }
            })?;
        Some(Station { distance, height, values })
    }

    fn root(&self, station: &Station) -> f64 {
        (2.0 * (self.top.height - station.height)).max(0.0).sqrt()
    }

    /// The ends of the interval, lower first. An end that could not be found is `None`.
    pub(crate) fn interval(&self, level: f64) -> [Option<f64>; 2] {
        let quantile = super::two_sided_normal(level);
        let rising = if matches!(self.quantity, Quantity::Parameter(_, factor) if factor < 0.0) {
            -1.0
        } else {
            1.0
        };
        [-rising, rising].map(|sign| self.end(sign, quantile))
    }

    fn end(&self, sign: f64, quantile: f64) -> Option<f64> {
        let (farthest, limit) = match self.quantity {
            Quantity::Parameter(index, factor) => {
                let (axis, value) = (self.axis(index), self.surface.values[index]);
                if value == axis.end(sign) || self.is_wall(index, sign) {
                    return Some(self.estimate);
                }
                let logarithmic = axis.is_bounded() && axis.contains(value);
                (
                    if logarithmic { FARTHEST } else { FARTHEST.exp() * self.unit },
                    factor * axis.end(sign),
                )
            }
            Quantity::Function(_) if self.std_error.is_nan() => return None,
            Quantity::Function(_) => (FARTHEST, sign * f64::INFINITY),
        };
        let wald = if matches!(self.quantity, Quantity::Function(_)) {
            quantile.asinh()
        } else {
            quantile * self.unit
        };

        let (mut inside, mut outside) = (0.0, f64::INFINITY);
        let (mut latest, mut before) = (self.top.clone(), self.top.clone());
        let mut length = wald.min(0.1 * farthest);
        let mut failures = 0;
        for _ in 0..80 {
            let Some(station) =
                self.visit(sign * length, &latest, &before).filter(|at| at.height.is_finite())
            else {
                // No refit here: try nearer, and come back from a better start.
                length = 0.5 * (length + inside);
                failures += 1;
                if failures > MOST_FAILURES {
                    return None;
                }
                continue;
            };
            before = std::mem::replace(&mut latest, station);
            let (root, previous) = (self.root(&latest), self.root(&before));
            let share = (quantile - root) / (root - previous);
            if (root - quantile).abs() < 1e-6 || outside - inside < 1e-12 * length {
                let (here, there) = (self.quantity_at(&latest), self.quantity_at(&before));
                return Some(if share.abs() < 1.0 { here + share * (here - there) } else { here });
            }
            (inside, outside) = if root < quantile { (length, outside) } else { (inside, length) };
            if inside >= farthest {
                return Some(limit);
            }
            let secant = length + share * (length - before.distance.abs());
            length = match outside.is_finite() {
                true if inside < secant && secant < outside => secant,
                true => 0.5 * (inside + outside),
                false if secant > length => secant.min(3.0 * length).min(farthest),
                false => (2.0 * length).min(farthest),
            };
        }
        None
    }

    /// Whether the likelihood drops to 0 at once on this side, as it does past the edge of a support.
    fn is_wall(&self, index: usize, sign: f64) -> bool {
        let mut values = self.surface.values.clone();
        values[index] += sign
            * (1e-9 * self.surface.spacing(index)).max(4.0 * f64::EPSILON * values[index].abs());
        self.std_error.is_nan()
            && !self.surface.objective.evaluate(&values, Order::Value).value.is_finite()
    }

    /// The profile log-likelihood at each value of the quantity, or NaN where no refit succeeds.
    pub(crate) fn curve(&self, points: &[f64]) -> Vec<f64> {
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| {
            (points[a] - self.estimate).abs().total_cmp(&(points[b] - self.estimate).abs())
        });
        let mut heights = vec![f64::NAN; points.len()];
        let mut sides = [self.top.clone(), self.top.clone()];
        for point in order {
            let latest = &mut sides[usize::from(points[point] > self.estimate)];
            if let Some(station) = self.visit_value(points[point], latest) {
                heights[point] = station.height;
                if station.height.is_finite() {
                    *latest = station;
                }
            }
        }
        heights
    }

    fn visit_value(&self, target: f64, near: &Station) -> Option<Station> {
        match self.quantity {
            Quantity::Parameter(index, factor) => {
                let pinned = [(index, target / factor)];
                if !self.surface.parameters[index].domain.contains(target / factor) {
                    return None;
                }
                let (height, values) =
                    self.surface.highest(&*self.surface.objective, &pinned, &near.values)?;
                Some(Station { distance: 0.0, height, values })
            }
            // The spring gives a little, so aim past the target by what it gave.
            Quantity::Function(_) => {
                let stretch = |value: f64| ((value - self.estimate) / self.std_error).asinh();
                let mut station = self.visit(stretch(target), near, near)?;
                for _ in 0..8 {
                    let miss = stretch(target) - stretch(self.quantity_at(&station));
                    if miss.abs() < 1e-10 {
                        break;
                    }
                    station = self.visit(station.distance + miss, &station, &station)?;
                }
                Some(station)
            }
        }
    }
}

/// The log-likelihood, less a stiff penalty on a function's distance from a target. Whatever value
/// the function takes at the maximum of this, no point with that value has a higher likelihood: so
/// the maximum lies on the function's profile.
struct Spring<'a> {
    objective: &'a dyn Objective,
    function: &'a dyn Objective,
    estimate: f64,
    std_error: f64,
    /// The target, as asinh of standard errors from the estimate.
    distance: f64,
}

impl Objective for Spring<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let (mut at, function) =
            (self.objective.evaluate(values, order), self.function.evaluate(values, order));
        let errors = (function.value - self.estimate) / self.std_error;
        let stretch = (errors.asinh() - self.distance) / SLACK;
        let slope = 1.0 / (errors.hypot(1.0) * self.std_error * SLACK);
        let bend = -slope * errors / ((1.0 + errors * errors) * self.std_error);
        at.value -= 0.5 * stretch * stretch;
        at.noise += 8.0 * f64::EPSILON * (function.value * slope * stretch).abs();
        at.gradient -= &function.gradient * (stretch * slope);
        if order == Order::Hessian {
            at.hessian -= &function.hessian * (stretch * slope);
            at.hessian.ger(
                -slope * slope - stretch * bend,
                &function.gradient,
                &function.gradient,
                1.0,
            );
        }
        at
    }

    fn is_hopeless(&self, values: &[f64]) -> bool {
        self.objective.is_hopeless(values)
    }

    fn corners(&self, parameter: usize) -> &[f64] {
        self.objective.corners(parameter)
    }
}
