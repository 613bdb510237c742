//! Safeguarded Newton, as an argmin solver.
//!
//! A step that fails to gain is retried with more Levenberg–Marquardt damping. Where the surface is
//! not concave, the step uses the sizes of the eigenvalues, and at a saddle it follows the most
//! negative one. Reference: Nocedal and Wright, Numerical Optimization, sections 3.4 and 10.3.

use argmin::core::{
    Error, Executor, IterState, KV, Problem, Solver, TerminationReason, TerminationStatus,
};
use mle_core::Order;
use nalgebra::{DMatrix, DVector};

use super::ascent::{Ascent, Hessian, LONGEST_LOG_STEP, Point};
use super::judge::Judge;

/// Each try shortens the step about threefold.
const MOST_TRIES: i32 = 50;
/// The decrements, as shares of the log-likelihood, from which a Hessian reaches the top in two steps,
/// reaches it in one, and is that of the top. More rows bring the surface nearer to a quadratic.
const NEAR: [f64; 3] = [1e-4, 8e-8, 4e-16];
/// A Hessian that costs this many gradients serves for several steps.
const COSTLY: f64 = 4.0;
/// One that costs this many is borrowed until a single one will do, which is at this decrement.
const VERY_COSTLY: f64 = 15.0;
const PROVABLE: f64 = 1e-11;

pub(crate) struct Newton<'a> {
    ascent: &'a Ascent<'a>,
    pub(crate) point: Point,
    pub(crate) judge: Judge,
    damping: f64,
    previous_decrement: f64,
    /// Steps in a row that gained much more than the quadratic promised.
    windfalls: u32,
    stuck: bool,
}

impl<'a> Newton<'a> {
    /// Climbs until the judge has a verdict, no step gains, or `limit` steps are taken.
    pub(crate) fn run(
        ascent: &'a Ascent<'a>,
        point: Point,
        mut judge: Judge,
        limit: usize,
    ) -> Self {
        judge.start(ascent, &point);
        let mut newton = Self {
            ascent,
            point,
            judge,
            damping: 0.0,
            previous_decrement: 0.0,
            windfalls: 0,
            stuck: false,
        };
        // The solver's steps cannot fail, and the judge holds the outcome.
        let _ = Executor::new((), &mut newton)
            .configure(|state| state.max_iters(limit as u64))
            .ctrlc(false)
            .run();
        newton
    }

    /// Takes one step uphill, if there is one.
    fn advance(&mut self) -> Option<()> {
        let (here, chart) = (&self.point, &self.ascent.chart);
        let quadratic = &here.quadratic;
        let saddle = quadratic
            .weakest()
            .filter(|(least, _)| *least < -1e-7 && quadratic.decrement < 1e-3 * least * least);
        let mut damping = if quadratic.is_peak() && quadratic.decrement < 1e-6 + 100.0 * here.noise
        {
            0.0
        } else {
            self.damping
        };

        for tries in 0..MOST_TRIES {
            let mut scaled = quadratic.step(damping);
            let mut promise = quadratic.promise(&scaled, damping);
            let is_own_step_short = saddle.is_some()
                && self.log_length(&scaled.component_mul(&quadratic.unit)) < 0.5 * LONGEST_LOG_STEP;
            let stiffer = 4.0 * promise / scaled.norm_squared();
            if let Some((least, direction)) = &saddle {
                let length = 0.4_f64.powi(tries).copysign(direction.dot(&quadratic.gradient));
                scaled.axpy(length / (-least).sqrt(), direction, 1.0);
                promise += 0.5 * length * length;
            }
            let step = scaled.component_mul(&quadratic.unit);
            let whole = damping == 0.0 && quadratic.is_peak();
            // Near the top the values are too alike to compare, and the gradient is the guide.
            let slack = if whole && promise < 1e-4 + 8.0 * here.noise {
                8.0 * here.noise + 1e-9
            } else {
                0.0
            };
            if slack == 0.0 && promise < here.noise {
                // Damping carried over from other ground may be all that holds the step back.
                let is_carried = damping > 0.0 && std::mem::take(&mut self.damping) == damping;
                return if is_carried { self.advance() } else { None };
            }

            let moved = chart
                .moved(&here.values, step.as_slice())
                .filter(|_| self.log_length(&step) <= LONGEST_LOG_STEP);
            let hessian = self.next_hessian(tries > 0, whole);
            let next = moved.and_then(|values| self.point_at(values, &step, hessian));
            if let Some(next) = next.filter(|next| next.value - here.value > 1e-4 * promise - slack)
            {
                self.accept(next, &step, promise, damping, whole);
                return Some(());
            }
            // A move off a saddle shrinks by itself, so its being too long calls for no damping.
            if !(is_own_step_short && self.log_length(&step) > LONGEST_LOG_STEP) {
                damping = (3.0 * damping).max(stiffer);
            }
        }
        None
    }

    fn accept(
        &mut self,
        mut next: Point,
        step: &DVector<f64>,
        promise: f64,
        damping: f64,
        mut whole: bool,
    ) {
        let gain = next.value - self.point.value;
        self.windfalls = if gain > 1.15 * promise && gain > 1.0 { self.windfalls + 1 } else { 0 };
        if let Some(further) =
            (self.windfalls >= 3).then(|| self.extend(step, next.value)).flatten()
        {
            (next, whole) = (further, false);
        }
        let negligible =
            damping * step.component_div(&self.point.quadratic.unit).norm_squared() < 0.2 * promise;
        self.damping = match gain / promise {
            ratio if ratio > 0.6 && negligible => 0.0,
            ratio if ratio > 0.6 => damping / 6.0,
            ratio if ratio > 0.2 => damping / 1.5,
            _ => damping,
        };
        self.ascent.report(|| next.values.clone(), next.value);
        let from = std::mem::replace(&mut self.point, next);
        self.previous_decrement = from.quadratic.decrement;
        self.judge.observe(self.ascent, from, &self.point, whole);
    }

    /// Doubles the step while that gains. On an exponential wall Newton's steps have a fixed length.
    fn extend(&self, step: &DVector<f64>, mut best: f64) -> Option<Point> {
        let longest = 4.0 * LONGEST_LOG_STEP / self.log_length(step);
        let steps = (1..12)
            .map(|doublings| f64::from(1 << doublings))
            .take_while(|&factor| factor <= longest);
        let gaining = steps.map_while(|factor| {
            let values = self.ascent.chart.moved(&self.point.values, (step * factor).as_slice())?;
            let value = self.ascent.evaluate(&values, Order::Value)?.value;
            (value > std::mem::replace(&mut best, value)).then_some(values)
        });
        self.ascent.point(gaining.last()?)
    }

    fn log_length(&self, step: &DVector<f64>) -> f64 {
        let bounded =
            self.ascent.chart.axes.iter().zip(step).filter(|((_, axis), _)| axis.is_bounded());
        bounded.fold(0.0, |longest, (_, step)| step.abs().max(longest))
    }

    /// The cheapest Hessian for the next point that keeps the decrement shrinking quickly. A climb that
    /// starts from a subsample goes from one kind to the next like this:
    ///
    /// | the Hessian is | the points have |
    /// |---|---|
    /// | cheap | borrowed ones until one step remains, a rough one, the exact one |
    /// | costly | borrowed ones until two steps remain, a rough one, borrowed ones, the exact one |
    /// | very costly | borrowed ones all the way, the exact one |
    ///
    /// A step that fails or gains slowly calls for a rough one at once.
    fn next_hessian(&self, is_retry: bool, whole: bool) -> Hessian {
        let (point, cost) = (&self.point, self.ascent.objective.hessian_cost());
        let decrement = point.quadratic.decrement;
        // The part of a decrement that a carried Hessian has exactly is squared by the next step.
        let sure = point.sure.unwrap_or(0.0);
        let unsure = decrement - sure;
        let rate =
            if self.previous_decrement > 0.0 { unsure / self.previous_decrement } else { 0.01 };
        let size = point.value.abs().max(1.0);
        let expected = decrement * rate + sure * sure / size;

        let [two_steps, one_step, arrived] = NEAR.map(|share| share * size);
        let arrived = if cost > VERY_COSTLY { PROVABLE } else { arrived };
        let lends = cost > COSTLY && self.ascent.has_rough_hessians();
        // A borrowed Hessian serves until the next point is expected to be this near the top.
        let borrowed_until = match self.judge.rehearsal_ends(point) {
            Some(end) if point.sure.is_some() && decrement > end => 0.0,
            Some(end) => end,
            None if cost > VERY_COSTLY || lends && rate < 1e-3 => 0.0,
            None if lends => two_steps,
            None => one_step,
        };
        match point.hessian {
            _ if expected < arrived => Hessian::Exact,
            Hessian::Rough | Hessian::Exact if decrement < one_step => Hessian::Exact,
            _ if is_retry || rate > 0.2 => Hessian::Rough,
            Hessian::Borrowed if expected > borrowed_until => Hessian::Borrowed,
            Hessian::Rough if lends && whole => Hessian::Borrowed,
            _ => Hessian::Rough,
        }
    }

    fn point_at(&self, values: Vec<f64>, step: &DVector<f64>, hessian: Hessian) -> Option<Point> {
        let (here, near) =
            (&self.point.quadratic, (&self.point.values[..], &self.point.at.hessian));
        match hessian {
            Hessian::Exact => self.ascent.point(values),
            Hessian::Rough => self.ascent.rough_point(values),
            Hessian::Borrowed => self.ascent.borrowing_point(values, near, |gradient| {
                let fall = here.gradient.component_div(&here.unit) - gradient;
                bfgs_update(here.information(), step, &fall)
            }),
        }
    }
}

/// The nearest information that explains the gradient's `fall` over `step`.
fn bfgs_update(
    mut information: DMatrix<f64>,
    step: &DVector<f64>,
    fall: &DVector<f64>,
) -> DMatrix<f64> {
    let expected = &information * step;
    if fall.dot(step) > 0.0 {
        information.ger(fall.dot(step).recip(), fall, fall, 1.0);
        information.ger(-expected.dot(step).recip(), &expected, &expected, 1.0);
    }
    information
}

/// The point lives in the solver, so that argmin has nothing to clone.
type State = IterState<(), (), (), (), (), f64>;

impl Solver<(), State> for &mut Newton<'_> {
    fn name(&self) -> &str {
        "safeguarded Newton"
    }

    fn next_iter(
        &mut self,
        _: &mut Problem<()>,
        state: State,
    ) -> Result<(State, Option<KV>), Error> {
        if self.advance().is_none() {
            // A rough or borrowed Hessian may be all that is wrong.
            let exact = (self.point.hessian != Hessian::Exact)
                .then(|| self.ascent.point(self.point.values.clone()))
                .flatten();
            match exact {
                Some(point) => self.point = point,
                None => self.stuck = true,
            }
        }
        Ok((state.cost(-self.point.value), None))
    }

    fn terminate(&mut self, _: &State) -> TerminationStatus {
        let is_hopeless = self.ascent.objective.is_hopeless(&self.point.values);
        if self.stuck || is_hopeless || self.judge.has_seen_enough() || self.ascent.cancelled() {
            TerminationStatus::Terminated(TerminationReason::SolverConverged)
        } else {
            TerminationStatus::NotTerminated
        }
    }
}
