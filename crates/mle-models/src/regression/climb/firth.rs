//! Firth's penalty, ½ ln det I, where I is the expected information.
//!
//! One pass forms I, and a second adds each row's leverage to its score, which gives the exact
//! gradient. The Hessian needs a third derivative of the likelihood, so it is taken by differences
//! of gradients over the rows that carry any information. Where those are many, each has little
//! leverage, and the Hessian of the data with their leverages added as counts is near enough.
//!
//! Reference: Firth (1993), Biometrika 80.

use std::sync::Mutex;

use mle_core::{Evaluation, Order, chunks};
use nalgebra::{DMatrix, DVector};

use super::likelihood::Likelihood;
use super::subsample::Gathered;
use crate::regression::elimination::Elimination;
use crate::regression::family::Terms;
use crate::regression::inference::influence::{Influence, split};
use crate::regression::rows::{BATCH_ROWS, Batch, Rows};

/// Differences are always taken while rows × coefficients³ is below this.
const CHEAP: f64 = 3e7;
/// The share of the information that the rows left out of the differences may carry together.
const NEGLIGIBLE: f64 = 1e-5;
/// The step of a difference, in standard errors.
const STEP: f64 = 1e-6;
/// A row with less score and information than this is left out, if the rest have far more in every
/// direction.
const SETTLED: f64 = 1e-50;
/// So many rows show whether it pays to look for those.
const PROBED: usize = 256;

/// The most rows, of so many, whose differences cost no more than a few passes over all of them.
pub(super) fn affordable_rows(rows: usize, coefficients: usize) -> usize {
    ((CHEAP / (coefficients as f64).powi(3)) as usize).max(2 * rows / coefficients.max(1))
}

/// The penalised likelihood, with differences if no more than `affordable` rows need them.
pub(super) fn evaluate(
    likelihood: &Likelihood<'_>,
    rows: &Rows<'_>,
    theta: &[f64],
    order: Order,
    affordable: usize,
) -> Evaluation {
    // Under separation nearly every row is fitted so well that it adds nothing.
    let is_sparse = rows.len >= 64 * PROBED && {
        let probe = Gathered::new(rows, &Vec::from_iter(chunks::spread(rows.len, PROBED)));
        8 * unsettled(likelihood, &probe.rows(), theta).len() < PROBED
    };
    let few = is_sparse.then(|| unsettled(likelihood, rows, theta)).filter(|few| !few.is_empty());
    let on = |rows: &Rows<'_>| over(likelihood, rows, theta, order, affordable);
    few.map(|few| on(&Gathered::new(rows, &few).rows()))
        .filter(|(_, least_pivot)| *least_pivot > SETTLED.cbrt())
        .map_or_else(|| on(rows).0, |(at, _)| at)
}

/// The rows that have any score or information to speak of.
fn unsettled(likelihood: &Likelihood<'_>, rows: &Rows<'_>, theta: &[f64]) -> Vec<usize> {
    let start = || (Vec::new(), Terms::new(rows.batch_rows(), likelihood.predictors()));
    let add = |(found, terms): &mut (Vec<usize>, Terms), batch: Batch<'_>| {
        terms.predict(batch, theta);
        likelihood.response.terms(batch, terms);
        let mut sizes = [0.0; BATCH_ROWS];
        for column in terms.scores.columns_mut().chain(terms.information.columns_mut()) {
            sizes.iter_mut().zip(column).for_each(|(size, term)| *size += term.abs());
        }
        found.extend(
            (0..batch.y.len()).filter(|&row| !(sizes[row] < SETTLED)).map(|row| batch.first + row),
        );
    };
    rows.fold(&likelihood.frame, start, add, |(found, _)| found, |a, b| [a, b].concat())
}

/// The same over every row given, with the least pivot of their information.
fn over(
    likelihood: &Likelihood<'_>,
    rows: &Rows<'_>,
    theta: &[f64],
    order: Order,
    affordable: usize,
) -> (Evaluation, f64) {
    let response = likelihood.response;
    let plain = likelihood.pass(
        rows,
        theta,
        Order::Hessian,
        || (),
        |_, batch, terms| response.expect(batch, terms),
    );
    let information = -plain.hessian;
    let elimination = Elimination::of(&information);
    let mut at = Evaluation::zero(theta.len(), order);
    if elimination.is_regular() && order >= Order::Gradient {
        let root = elimination.inverse_root();
        let (roots, informative) = (split(&root, likelihood.predictors()), Mutex::new(Vec::new()));
        let adjust = |influence: &mut Influence, batch: Batch<'_>, terms: &mut Terms| {
            influence.load(batch.z.block());
            let wanted = |found: &Vec<usize>| order == Order::Hessian && found.len() <= affordable;
            if informative.lock().is_ok_and(|found| wanted(&found)) {
                let counts =
                    |&row: &usize| influence.leverage(terms, row) * rows.len as f64 > NEGLIGIBLE;
                let more: Vec<usize> =
                    (0..batch.y.len()).filter(counts).map(|row| batch.first + row).collect();
                informative.lock().into_iter().for_each(|mut found| found.extend(&more));
            }
            response.add_firth(batch, &influence.forms, terms);
        };
        at = likelihood.pass(
            rows,
            theta,
            order,
            || Influence::new(rows.batch_rows(), &roots),
            adjust,
        );
        let mut informative = informative.into_inner().unwrap_or_default();
        if (1..=affordable).contains(&informative.len()) {
            informative.sort_unstable();
            let few = Gathered::new(rows, &informative);
            at.hessian = differences(likelihood, &few.rows(), theta, &root, &elimination.root());
        }
    }
    let pivots = elimination.pivots.iter();
    let inflation: f64 =
        pivots.clone().enumerate().map(|(j, pivot)| information[(j, j)] / pivot).sum();
    at.value = plain.value + 0.5 * pivots.clone().map(|pivot| pivot.ln()).sum::<f64>();
    at.noise = plain.noise + 4.0 * f64::EPSILON * inflation;
    (at, if elimination.is_regular() { pivots.fold(f64::INFINITY, |a, &b| a.min(b)) } else { 0.0 })
}

/// The Hessian from gradients a small step along each column of U, where U⁻¹ = Lᵀ.
fn differences(
    likelihood: &Likelihood<'_>,
    rows: &Rows<'_>,
    theta: &[f64],
    u: &DMatrix<f64>,
    l: &DMatrix<f64>,
) -> DMatrix<f64> {
    let gradient = |theta: &[f64]| over(likelihood, rows, theta, Order::Gradient, 0).0.gradient;
    let (here, mut changes) = (gradient(theta), u.clone());
    for mut column in changes.column_iter_mut() {
        let moved = DVector::from_column_slice(theta) + &column * STEP;
        column.copy_from(&((gradient(moved.as_slice()) - &here) / STEP));
    }
    let curvature = u.tr_mul(&changes);
    l * (curvature.transpose() + curvature) * l.transpose() * 0.5
}
