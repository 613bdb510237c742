//! The climb from one start, whatever the ground: smooth, up to a closed bound, or over corners.

use std::cell::RefCell;

use mle_core::{Domain, Evaluation, Objective, Order};
use nalgebra::DMatrix;

use super::ascent::{Ascent, Point};
use super::chart::{Axis, Chart};
use super::failure::Failure;
use super::judge::{Judge, Standard};
use super::newton::Newton;
use super::triangle::scaled;
use super::{Maximum, stock};
use crate::{Convergence, Evidence, Method, Options};

/// Where a climb ended without a maximum, and why.
#[derive(Clone, Debug)]
pub(crate) struct Fall {
    pub(crate) failure: Failure,
    pub(crate) values: Vec<f64>,
    pub(crate) value: f64,
}

pub(crate) type Outcome = Result<Maximum, Fall>;

#[derive(Clone)]
pub(crate) struct Terrain<'a> {
    pub(crate) objective: &'a dyn Objective,
    /// The domain of each free parameter, and `None` for a fixed one.
    pub(crate) domains: Vec<Option<Domain>>,
    /// The free parameters that may have corners.
    pub(crate) cornered: Vec<usize>,
    pub(crate) options: &'a Options,
    pub(crate) standard: Standard,
    /// The derivatives where the last smooth climb ended.
    pub(crate) last: RefCell<Option<Evaluation>>,
}

impl<'a> Terrain<'a> {
    pub(crate) fn new(
        objective: &'a dyn Objective,
        domains: Vec<Option<Domain>>,
        options: &'a Options,
        standard: Standard,
    ) -> Self {
        let cornered = (0..domains.len())
            .filter(|&i| domains[i].is_some() && !objective.corners(i).is_empty())
            .collect();
        Self { objective, domains, cornered, options, standard, last: RefCell::default() }
    }

    /// The same ground with one parameter fixed, or taken as smooth.
    pub(crate) fn narrowed(&self, index: usize, domain: Option<Domain>) -> Self {
        let mut narrowed = self.clone();
        narrowed.domains[index] = domain;
        narrowed.cornered.retain(|&other| other != index);
        narrowed
    }

    /// Climbs from `start`. `borrowed` is a Hessian from nearby, to use until the last steps.
    pub(crate) fn climb(&self, mut start: Vec<f64>, borrowed: Option<&Evaluation>) -> Outcome {
        if let Some(&index) = self.cornered.first() {
            return self.climb_over_corners(index, start);
        }
        self.move_inside(&mut start);
        let outcome = self.climb_smoothly(start, borrowed).or_else(|fall| self.leave_flat(fall));
        outcome.or_else(|fall| self.climb_along_bound(&fall).ok_or(fall))
    }

    /// Derivatives that vanish at one point need not mean a tie: finite steps show a higher saddle, or
    /// a corner.
    fn leave_flat(&self, fall: Fall) -> Outcome {
        let Failure::Tie(tied) = &fall.failure else { return Err(fall) };
        let probe = |index: usize, step: f64| {
            let (mut values, axis) = (
                fall.values.clone(),
                Axis::of(self.domains[index].filter(|&domain| domain != Domain::Share)?),
            );
            values[index] = axis.moved(
                values[index],
                if axis.is_bounded() { step } else { step * values[index].abs().max(1.0) },
            );
            let at = self.objective.evaluate(&values, Order::Value);
            let gain = at.value - fall.value;
            (gain.is_finite() && gain.abs() > 1e-7 + 8.0 * at.noise).then_some((gain, values))
        };
        let probes = tied
            .iter()
            .take(20)
            .flat_map(|&index| [1e-3, -1e-3, 0.3, -0.3].map(|step| probe(index, step)));
        match (probes.flatten().max_by(|a, b| a.0.total_cmp(&b.0)), &tied[..]) {
            (Some((gain, values)), _) if gain > 0.0 => self.climb_smoothly(values, None),
            (_, &[index]) if [1e-6, -1e-6].into_iter().all(|step| probe(index, step).is_some()) => {
                Err(Fall {
                    failure: Failure::StoppedShort { iterations: 0, moving: Vec::new() },
                    ..fall
                })
            }
            _ => Err(fall),
        }
    }

    /// Takes the start off any closed bound, and makes the shares sum to 1.
    fn move_inside(&self, start: &mut [f64]) {
        for (value, domain) in start.iter_mut().zip(&self.domains) {
            if let Some(domain @ (Domain::Closed(..) | Domain::Share)) = domain {
                let (lower, upper) = domain.ends();
                let margin = 1e-3 * (upper - lower).min(value.abs().max(1.0));
                *value += margin * (f64::from(*value == lower) - f64::from(*value == upper));
            }
        }
    }

    fn climb_smoothly(&self, start: Vec<f64>, borrowed: Option<&Evaluation>) -> Outcome {
        let ascent = Ascent::new(self.objective, Chart::new(&self.domains, &start), self.options);
        if ascent.chart.len() == 0 {
            return self.evaluated(start);
        }
        let judge = Judge::new(self.standard, &self.domains, &start);
        let inside = ascent.chart.axes.iter().all(|&(index, axis)| axis.contains(start[index]));
        let first = match borrowed {
            _ if !inside => None,
            Some(nearby) => {
                ascent.borrowing_point(start.clone(), (&start, &nearby.hessian), |_| {
                    ascent.chart.information(&start, nearby, &ascent.chart.gradient(&start, nearby))
                })
            }
            None => ascent.rough_point(start.clone()),
        };
        let Some(mut point) = first else {
            return Err(Fall {
                failure: Failure::ImpossibleStart,
                values: start,
                value: f64::NEG_INFINITY,
            });
        };
        ascent.report(|| start, point.value);

        let (method, mut limit) = (self.options.method, self.options.max_iterations);
        if method != Method::Newton {
            point = stock::approach(&ascent, point, limit.take().unwrap_or(50_000));
        }
        let handed_over = point.value;
        let Newton { point, judge, .. } = Newton::run(&ascent, point, judge, limit.unwrap_or(500));
        let gap = point.value - handed_over;
        let outcome = match judge.verdict(&ascent, &point) {
            Ok(_) if method != Method::Newton && gap > 1e-4 + 8.0 * point.noise => {
                Err(Failure::FellShort { method, gap })
            }
            verdict => verdict,
        }
        .map(|(curvature_change, inverse)| summit(&ascent, &point, curvature_change, inverse))
        .map_err(|failure| Fall { failure, value: point.value, values: point.values });
        self.last.replace(Some(point.at));
        outcome
    }

    fn evaluated(&self, values: Vec<f64>) -> Outcome {
        let value = self.objective.evaluate(&values, Order::Value).value;
        if value.is_nan() || value == f64::INFINITY {
            return Err(Fall {
                failure: Failure::ImpossibleStart,
                values,
                value: f64::NEG_INFINITY,
            });
        }
        let covariance = DMatrix::from_element(values.len(), values.len(), f64::NAN);
        let convergence = Convergence { evidence: Evidence::Evaluated, ..Convergence::default() };
        Ok(Maximum { values, value, covariance, convergence, trace: Vec::new() })
    }

    /// After a run toward a closed bound: fixes the parameter there, climbs the rest, and checks
    /// that the one-sided score points out of the domain.
    fn climb_along_bound(&self, fall: &Fall) -> Option<Maximum> {
        let closed = |&&(index, end): &&(usize, f64)| {
            matches!(self.domains[index], Some(Domain::Closed(..))) && end.is_finite()
        };
        let &(index, end) = fall.failure.heading().iter().find(closed)?;
        let mut start = fall.values.clone();
        start[index] = end;
        let mut top = self.narrowed(index, None).climb(start, None).ok()?;

        let at = self.objective.evaluate(&top.values, Order::Hessian);
        let inward =
            at.gradient[index] * if end == self.domains[index]?.ends().0 { 1.0 } else { -1.0 };
        // Where the bound has no score, the run toward it is the evidence.
        let no_gain_inside =
            !(inward > 0.0) || inward * inward < -1e-12 * at.hessian[(index, index)];
        top.convergence.evidence = Evidence::Boundary;
        (no_gain_inside && top.value >= fall.value - 1e-7 - 8.0 * at.noise).then_some(top)
    }
}

/// The accepted point, moved by its last Newton step. That step is too short to need a look.
fn summit(
    ascent: &Ascent,
    point: &Point,
    curvature_change: f64,
    inverse: Option<DMatrix<f64>>,
) -> Maximum {
    let quadratic = &point.quadratic;
    let values = ascent
        .chart
        .moved(&point.values, point.newton_step().as_slice())
        .unwrap_or_else(|| point.values.clone());
    let covariance = inverse.map_or_else(DMatrix::default, |inverse| {
        ascent.chart.covariance(&values, &scaled(inverse, quadratic.unit.as_slice()))
    });
    let remaining_gain = 0.5 * quadratic.decrement;
    let convergence = Convergence {
        evidence: Evidence::Verified,
        iterations: ascent.iterations(),
        starts: 1,
        remaining_gain,
        curvature_change,
    };
    Maximum {
        values,
        value: point.value + remaining_gain,
        covariance,
        convergence,
        trace: ascent.take_trace(),
    }
}
