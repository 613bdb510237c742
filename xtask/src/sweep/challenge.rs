//! A search for a maximum that shares nothing with the library's climb but the likelihood's value:
//! a plain simplex search from many starts, and a finite-difference look at where each ends.

use mle_core::{Likelihood, Objective, Order};
use mle_optim::prelude::*;
use mle_sim::Seed;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

const STARTS: usize = 12;
/// The search keeps within this distance of the truth, in logarithms or in scales.
const BOX: f64 = 14.0;

type Point = DVector<f64>;

/// An interior maximum that beats every limit, if one is found.
pub(super) fn interior_maximum(
    truth: &Distribution,
    sample: &Sample,
    seed: Seed,
) -> Option<Distribution> {
    let (family, mut rng) = (truth.family(), seed.child(3).rng());
    let likelihood = Likelihood::new(family, sample).ok()?;
    let member =
        |at: &Point| Distribution::new(family, values(truth, at)).ok().filter(|_| at.amax() < BOX);
    let height = |at: &Point| {
        member(at)
            .map_or(f64::NAN, |member| likelihood.evaluate(member.values(), Order::Value).value)
            .max(f64::MIN)
    };
    let size =
        family.parameters().iter().filter(|parameter| parameter.domain != Domain::Whole).count();

    let (mut best, mut limit): (Option<Point>, f64) = (None, f64::MIN);
    for start in 0..if sample.len() > 1000 { 3 } else { STARTS } {
        let mut at =
            Point::from_fn(size, |_, _| rng.random_range(-2.0..2.0) * start as f64 / STARTS as f64);
        for edge in [0.5, 0.1, 0.01] {
            at = simplex_search(&height, at, edge);
        }
        let cornered = (0..size).any(|parameter| family.has_corners(parameter));
        if at.amax() < BOX - 2.0 && is_peak(&height, &at, cornered) {
            best = best.filter(|best| height(best) > height(&at)).or(Some(at));
        } else if !is_unbounded_edge(&family.name(), &values(truth, &at), &at) {
            limit = limit.max(height(&at));
        }
    }
    let simpler = match &*family.name() {
        "student-t" => Normal::fit(sample).ok(),
        "negative-binomial" => Poisson::fit(sample).ok(),
        _ => None,
    };
    let limit = simpler.map_or(limit, |fit| fit.log_likelihood().max(limit));
    member(&best.filter(|best| height(best) > limit + 1e-6)?)
}

pub(super) fn has_unbounded_edge(family: &str) -> bool {
    matches!(family, "student-t" | "gev" | "generalized-pareto")
}

/// Where these families' likelihoods are known to be unbounded, which counts against no maximum.
fn is_unbounded_edge(family: &str, values: &[f64], at: &Point) -> bool {
    match family {
        "student-t" => at[1] < -5.0,
        "gev" => !(-0.95..1.5).contains(&values[2]),
        "generalized-pareto" => values[1] < -0.95,
        _ => false,
    }
}

/// The parameters at an offset from the truth's.
fn values(truth: &Distribution, at: &Point) -> Vec<f64> {
    let spread = truth.quantile(0.75) - truth.quantile(0.25);
    let moved = |((index, parameter), &value): ((usize, &mle_core::Parameter), &f64)| {
        let Some(step) = at.get(index) else { return value };
        match parameter.domain.ends() {
            (0.0, 1.0) => 1.0 / (1.0 + (1.0 / value - 1.0) * (-step).exp()),
            (0.0, _) => value * step.exp(),
            _ if parameter.name == "shape" || parameter.name == "log_mean" => value + step,
            _ => value + step * spread,
        }
    };
    truth.family().parameters().iter().enumerate().zip(truth.values()).map(moved).collect()
}

fn simplex_search(height: &impl Fn(&Point) -> f64, start: Point, edge: f64) -> Point {
    let size = start.len();
    let scored = |at: Point| (height(&at), at);
    let mut simplex: Vec<(f64, Point)> = (0..=size)
        .map(|k| scored(&start + Point::from_fn(size, |i, _| if i == k { edge } else { 0.0 })))
        .collect();
    for _ in 0..150 * size {
        simplex.sort_by(|a, b| b.0.total_cmp(&a.0));
        if (&simplex[0].1 - &simplex[size].1).amax() < 1e-8 {
            break;
        }
        let centre = simplex[..size].iter().map(|(_, at)| at).sum::<Point>() / size as f64;
        let toward = |factor: f64| scored(&centre + (&simplex[size].1 - &centre) * factor);
        let mirrored = toward(-1.0);
        let next = match mirrored.0 {
            high if high > simplex[0].0 => {
                Some(toward(-2.0)).filter(|further| further.0 > high).unwrap_or(mirrored)
            }
            high if high > simplex[size - 1].0 => mirrored,
            _ => toward(0.5),
        };
        if next.0 > simplex[size].0 {
            simplex[size] = next;
        } else {
            simplex = simplex.iter().map(|(_, at)| scored((at + &simplex[0].1) / 2.0)).collect();
        }
    }
    simplex.swap_remove(0).1
}

fn is_peak(height: &impl Fn(&Point) -> f64, at: &Point, cornered: bool) -> bool {
    const STEP: f64 = 1e-4;
    let size = at.len();
    let side = |i: usize, a: f64, j: usize, b: f64| {
        height(&(at + Point::from_fn(size, |k, _| a * f64::from(k == i) + b * f64::from(k == j))))
    };
    if cornered {
        return (0..size).all(|i| {
            [-1e-2, 1e-2].into_iter().all(|step| side(i, step, i, 0.0) < height(at) - 1e-6)
        });
    }
    let gradient = Point::from_fn(size, |i, _| {
        (side(i, STEP, i, 0.0) - side(i, -STEP, i, 0.0)) / (2.0 * STEP)
    });
    let corners = |i, j| {
        side(i, STEP, j, STEP) - side(i, STEP, j, -STEP) - side(i, -STEP, j, STEP)
            + side(i, -STEP, j, -STEP)
    };
    let information = DMatrix::from_fn(size, size, |i, j| -corners(i, j) / (4.0 * STEP * STEP));
    let rounding = 1e-6 * height(at).abs().max(100.0);
    let is_curved = information.iter().all(|x| x.abs() < 1e12)
        && (&information - DMatrix::identity(size, size) * rounding).cholesky().is_some();
    is_curved && information.cholesky().is_some_and(|factor| factor.solve(&gradient).amax() < 1e-3)
}
