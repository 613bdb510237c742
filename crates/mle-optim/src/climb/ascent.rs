//! One climb from one start: the surface in unconstrained coordinates, and who is watching.

use std::cell::{Cell, RefCell};

use mle_core::{Evaluation, Objective, Order, Update};
use nalgebra::{DMatrix, DVector};

use super::chart::Chart;
use super::quadratic::Quadratic;
use crate::{Options, Step};

/// The longest step in a logarithmic coordinate: a factor of about 150.
pub(crate) const LONGEST_LOG_STEP: f64 = 5.0;

/// A point where the log-likelihood and its derivatives are finite.
pub(crate) struct Point {
    pub(crate) values: Vec<f64>,
    pub(crate) value: f64,
    /// How far rounding, of the terms and of the parameters themselves, may move the value.
    pub(crate) noise: f64,
    /// The decrement that rounding the parameters to `f64` may leave.
    pub(crate) resolution: f64,
    pub(crate) quadratic: Quadratic,
    pub(crate) hessian: Hessian,
    /// The part of the decrement that a borrowed Hessian has exactly, if the objective carried it.
    pub(crate) sure: Option<f64>,
    /// The derivatives in the parameters themselves.
    pub(crate) at: Evaluation,
}

/// Where a point's information comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hessian {
    /// From elsewhere, corrected by the gradients since.
    Borrowed,
    /// From here, to about six digits.
    Rough,
    Exact,
}

impl Point {
    /// The undamped step, in the chart's coordinates.
    pub(crate) fn newton_step(&self) -> DVector<f64> {
        self.quadratic.newton.component_mul(&self.quadratic.unit)
    }
}

pub(crate) struct Ascent<'a> {
    pub(crate) objective: &'a dyn Objective,
    pub(crate) chart: Chart,
    pub(crate) options: &'a Options,
    /// The points reported so far, the start among them.
    reported: Cell<usize>,
    trace: RefCell<Vec<Step>>,
    is_rough_enough: Cell<bool>,
}

impl<'a> Ascent<'a> {
    pub(crate) fn new(objective: &'a dyn Objective, chart: Chart, options: &'a Options) -> Self {
        Self {
            objective,
            chart,
            options,
            reported: Cell::new(0),
            trace: RefCell::default(),
            is_rough_enough: Cell::new(true),
        }
    }

    pub(crate) fn evaluate(&self, values: &[f64], order: Order) -> Option<Evaluation> {
        Some(self.objective.evaluate(values, order)).filter(|at| at.value.is_finite())
    }

    /// The point at `values`, if it is possible.
    pub(crate) fn point(&self, values: Vec<f64>) -> Option<Point> {
        let at = self.evaluate(&values, Order::Hessian)?;
        self.own_point(values, at, Hessian::Exact)
    }

    /// The same with a rough Hessian, for as long as those are well enough conditioned to steer by.
    pub(crate) fn rough_point(&self, values: Vec<f64>) -> Option<Point> {
        let at = self.is_rough_enough.get().then(|| self.objective.evaluate_roughly(&values));
        let at = at.flatten().filter(|at| at.value.is_finite());
        let rough = at.and_then(|at| self.own_point(values.clone(), at, Hessian::Rough));
        rough.filter(|point| point.quadratic.least_pivot() > 1e-4).or_else(|| {
            self.is_rough_enough.set(false);
            self.point(values)
        })
    }

    pub(crate) fn has_rough_hessians(&self) -> bool {
        self.is_rough_enough.get()
    }

    fn own_point(&self, values: Vec<f64>, at: Evaluation, hessian: Hessian) -> Option<Point> {
        let gradient = self.chart.gradient(&values, &at);
        let information = self.chart.information(&values, &at, &gradient);
        self.assemble(values, at, gradient, information, hessian)
    }

    /// The same with the Hessian of a point `near`. Unless the objective brings that up to date,
    /// `information` makes one up from the gradient.
    pub(crate) fn borrowing_point(
        &self,
        values: Vec<f64>,
        near: (&[f64], &DMatrix<f64>),
        information: impl FnOnce(&DVector<f64>) -> DMatrix<f64>,
    ) -> Option<Point> {
        if let Some(Update { at, sure }) = self.objective.evaluate_near(&values, near) {
            let point =
                at.value.is_finite().then(|| self.own_point(values, at, Hessian::Borrowed))??;
            return Some(Point { sure: Some(sure), ..point });
        }
        let at = self.evaluate(&values, Order::Gradient)?;
        let gradient = self.chart.gradient(&values, &at);
        let information = information(&gradient);
        self.assemble(values, at, gradient, information, Hessian::Borrowed)
    }

    fn assemble(
        &self,
        values: Vec<f64>,
        at: Evaluation,
        gradient: DVector<f64>,
        information: DMatrix<f64>,
        hessian: Hessian,
    ) -> Option<Point> {
        let reach = |k: usize, curvature: f64| match self.chart.axes[k] {
            (_, axis) if axis.is_bounded() => LONGEST_LOG_STEP,
            (index, _) if curvature == 0.0 => values[index].abs().max(1.0).powi(2),
            _ => f64::INFINITY,
        };
        let quadratic = Quadratic::new(gradient, information, reach)?;
        // One ulp of each parameter, in scaled coordinates.
        let grain: f64 = (self.chart.axes.iter().zip(&quadratic.unit))
            .map(|(&(index, axis), unit)| {
                f64::EPSILON * values[index].abs() / axis.slopes(values[index]).0 / unit
            })
            .sum();
        let (noise, resolution) = (at.noise + grain, 4.0 * grain * grain);
        Some(Point {
            values,
            value: at.value,
            noise,
            resolution,
            quadratic,
            hessian,
            sure: None,
            at,
        })
    }

    /// Tells the observer and the trace of a new point.
    pub(crate) fn report(&self, values: impl FnOnce() -> Vec<f64>, log_likelihood: f64) {
        let iteration = self.reported.replace(self.reported.get() + 1);
        if self.options.trace || self.options.observer.is_some() {
            let mut step = Step { iteration, values: values(), log_likelihood };
            self.options.reporter.iter().for_each(|restate| restate(&mut step.values));
            self.options.observer.iter().for_each(|observer| observer(&step));
            if self.options.trace {
                self.trace.borrow_mut().push(step);
            }
        }
    }

    pub(crate) fn iterations(&self) -> usize {
        self.reported.get().saturating_sub(1)
    }

    pub(crate) fn take_trace(&self) -> Vec<Step> {
        self.trace.take()
    }

    pub(crate) fn cancelled(&self) -> bool {
        self.options.is_cancelled()
    }
}
