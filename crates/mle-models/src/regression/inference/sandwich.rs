//! Sandwich covariances, I⁻¹ (Σ s sᵀ) I⁻¹, over the scores s of rows or of clusters.
//!
//! Reference: MacKinnon and White (1985), Journal of Econometrics 29.

use std::sync::Arc;

use mle_core::{Error, Result};
use nalgebra::DMatrix;

use super::influence::{Influence, split};
use crate::block::{Block, Gram};
use crate::regression::Maximum;
use crate::regression::elimination::Elimination;
use crate::regression::family::{Response, Terms};
use crate::regression::rows::frame::Frame;
use crate::regression::rows::{Batch, Rows};

/// A kind of standard error that holds when the model's variances are wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Robust {
    /// White's sandwich.
    Hc0,
    /// The same, times n / (n − p).
    Hc1,
    /// With each score divided by one less its leverage. It suits small samples.
    Hc3,
}

/// Where standard errors come from.
#[derive(Clone, Debug)]
pub(crate) enum Errors {
    Model,
    Robust(Robust),
    /// Each row's cluster, numbered from 0.
    Clustered(Arc<[usize]>),
}

/// L, such that U L is a root of the covariance when U is one of the inverse information.
pub(crate) struct Sandwich {
    pub(crate) factor: DMatrix<f64>,
    /// One less than the clusters, if there are any.
    pub(crate) df: Option<f64>,
}

impl Sandwich {
    /// `spread` is σ, or else 1.
    pub(crate) fn of(
        errors: &Errors,
        response: &dyn Response,
        rows: &Rows<'_>,
        frame: &Frame,
        maximum: &Maximum,
        [n, spread]: [f64; 2],
    ) -> Result<Self> {
        let size = maximum.centred.values.len();
        let roots = split(&maximum.centred.root, size / frame.size());
        let start = || {
            (Terms::new(rows.batch_rows(), roots.len()), Influence::new(rows.batch_rows(), &roots))
        };
        let leave_out = matches!(errors, Errors::Robust(Robust::Hc3));
        let load = |(terms, influence): &mut (Terms, Influence), batch: Batch<'_>| {
            terms.predict(batch, &maximum.centred.values);
            response.terms(batch.once(), terms);
            influence.load(batch.z.block());
            if leave_out {
                influence.leave_out(terms);
            }
        };
        let rest = n - size as f64;
        let (meat, scale, df) = if let Errors::Clustered(labels) = errors {
            let count = labels.iter().max().map_or(0, |last| last + 1);
            let (mut sums, mut used, mut state) =
                (DMatrix::<f64>::zeros(size, count), vec![false; count], start());
            rows.visit(frame, 0..rows.len, &mut |batch| {
                load(&mut state, batch);
                let scores: &Block = state.1.scores(&state.0, 1.0 / spread);
                for (row, &frequency) in
                    batch.frequency.iter().enumerate().filter(|(_, f)| **f > 0.0)
                {
                    let label = labels[batch.first + row];
                    used[label] = true;
                    (0..size).for_each(|j| sums[(j, label)] += frequency * scores.column(j)[row]);
                }
            });
            let clusters = used.into_iter().filter(|&used| used).count() as f64;
            if clusters < 2.0 {
                return Err(Error::invalid_data("clustered errors need at least two clusters"));
            }
            (
                &sums * sums.transpose(),
                clusters / (clusters - 1.0) * (n - 1.0) / rest,
                Some(clusters - 1.0),
            )
        } else {
            let add = |(state, gram, sole): &mut (_, Gram, Option<usize>), batch: Batch<'_>| {
                load(state, batch);
                let (terms, influence): &mut (Terms, Influence) = state;
                for (row, score) in
                    terms.scores.column_mut(0).iter_mut().enumerate().filter(|(_, s)| s.is_nan())
                {
                    *sole = sole.or((batch.frequency[row] > 0.0).then_some(batch.first + row));
                    *score = 0.0;
                }
                let (scores, weights) = (
                    influence.scores(terms, 1.0 / spread),
                    rows.frequency.map(|_| batch.frequency),
                );
                gram.add(scores, weights);
            };
            let (gram, sole) = rows.fold(
                frame,
                || (start(), Gram::new(size), None),
                add,
                |(_, gram, sole)| (gram, sole),
                |a, b| (a.0.merged(b.0), a.1.or(b.1)),
            );
            if let Some(row) = sole {
                return Err(Error::invalid_data(
                    "this row alone decides a coefficient, so HC3 divides 0 by 0",
                )
                .at_row(row)
                .with_remedy("use HC1, or merge its level with another"));
            }
            let scale = if matches!(errors, Errors::Robust(Robust::Hc1)) { n / rest } else { 1.0 };
            (gram.matrix(), scale, None)
        };
        let scale = if rest > 0.0 { scale.sqrt() * spread } else { f64::NAN };
        Ok(Self { factor: Elimination::of(&meat).root() * scale, df })
    }
}
