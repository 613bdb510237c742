//! One pass over blocks of rows: the E step, and the sums that the M step and the derivatives need.
//!
//! Rows are measured from each component's own mean, so no square is expanded and none cancels.

use std::ops::Range;

use mle_core::vector::sums;
use mle_core::{CentredSums, chunks, vectorize};
use nalgebra::{DMatrix, DVector};

use super::information::{Scores, Scoring};
use super::{Component, Gaussian};
use crate::block::{Block, Gram};

/// The multiplications that are worth a thread.
const CHUNK_WORK: usize = 1 << 20;
/// A responsibility whose logarithm is below this counts as 0, so that no product is subnormal.
const NEGLIGIBLE: f64 = -300.0;
/// A row's component is in doubt while the others have more responsibility than this.
const DOUBT: f64 = 1e-9;

#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    Value,
    Moments,
    /// The moments, and the rows whose component is in doubt.
    Doubts,
    /// The moments, and the products of the rows' scores.
    Scores(&'a Scoring),
}

#[derive(Default)]
pub(super) struct Sums {
    pub(super) value: f64,
    /// The summed size of the value's terms.
    pub(super) magnitude: f64,
    /// For each component. If they have no correlations, only the diagonal is summed.
    pub(super) moments: Vec<CentredSums>,
    pub(super) doubtful: Vec<usize>,
    pub(super) scores: Option<Scores>,
}

impl Sums {
    fn merged(mut self, other: Self) -> Self {
        self.value += other.value;
        self.magnitude += other.magnitude;
        self.doubtful.extend(other.doubtful);
        for (own, other) in self.moments.iter_mut().zip(other.moments) {
            own.count += other.count;
            own.first += other.first;
            own.second += other.second;
        }
        Self { scores: self.scores.zip(other.scores).map(|(a, b)| a.merged(b)), ..self }
    }
}

impl Gaussian<'_> {
    pub(super) fn pass(&self, components: &[Component], wanted: Wanted) -> Sums {
        let size = self.size();
        let (width, work) = match wanted {
            Wanted::Scores(scoring) => (scoring.width(), scoring.width().pow(2)),
            _ if self.is_diagonal() => (size, components.len() * (4 * size + 20)),
            _ => (size, components.len() * (size * size + 20)),
        };
        let block = (2048 / width).clamp(128, 512).next_multiple_of(32);
        let chunk = (CHUNK_WORK / work).max(8 * block).next_multiple_of(block);
        let sum = |rows| self.sum(components, wanted, rows, block);
        chunks::reduce(self.sample.len(), chunk, sum, Sums::merged)
    }

    fn sum(
        &self,
        components: &[Component],
        wanted: Wanted,
        chunk: Range<usize>,
        step: usize,
    ) -> Sums {
        let (columns, size): (Vec<&[f64]>, _) = (self.sample.columns().collect(), self.size());
        let (step, is_diagonal) = (step.min(chunk.len()).max(1), self.is_diagonal());
        let mut scratch = [(); 2].map(|()| Block::new(step, size));
        let (mut shares, mut spare) = (Block::new(step, components.len()), Block::new(step, 2));
        let summed = if matches!(wanted, Wanted::Value) { 0 } else { components.len() };
        let zero = |_| CentredSums {
            count: 0.0,
            first: DVector::zeros(size),
            second: DMatrix::zeros(size, size),
        };
        let mut total = Sums { moments: (0..summed).map(zero).collect(), ..Sums::default() };
        let mut grams: Vec<Gram> =
            (0..summed).filter(|_| !is_diagonal).map(|_| Gram::new(size)).collect();
        let mut scorer =
            if let Wanted::Scores(scoring) = wanted { Some(scoring.scorer(step)) } else { None };

        for start in chunk.clone().step_by(step) {
            let rows = start..chunk.end.min(start + step);
            let weights = self.sample.weights().map(|weights| &weights[rows.clone()]);
            shares.set_rows(rows.len());
            spare.set_rows(rows.len());
            for ((weight, ellipsoid), out) in components.iter().zip(shares.columns_mut()) {
                ellipsoid.ln_densities(&columns, rows.clone(), weight.ln(), &mut scratch, out);
            }
            let [value, magnitude] = share_out(&mut shares, &mut spare, weights);
            total.value += value;
            total.magnitude += magnitude;
            if let Wanted::Doubts = wanted {
                let is_doubtful = |&row: &usize| {
                    spare.column(1)[row - start] < (1.0 - DOUBT) * self.sample.weight(row)
                };
                total.doubtful.extend(rows.clone().filter(is_doubtful));
            }

            for (k, (own, (_, ellipsoid))) in total.moments.iter_mut().zip(components).enumerate() {
                let (counts, centred) = (shares.column(k), &mut scratch[0]);
                if !is_diagonal || scorer.is_some() {
                    centred.set_centred(&columns, rows.clone(), ellipsoid.mean());
                }
                if is_diagonal {
                    add_diagonal(own, &columns, rows.clone(), ellipsoid.mean(), counts);
                } else {
                    own.count += vectorize!(|_| sums(
                        [counts],
                        #[inline(always)]
                        |[r]| [r]
                    )[0]);
                    centred.add_dots(&shares, k, own.first.as_mut_slice());
                    grams[k].add(centred, Some(counts));
                }
                scorer.iter_mut().for_each(|scorer| scorer.add_component(k, centred, counts));
            }
            scorer.iter_mut().for_each(|scorer| scorer.end_block(weights));
        }
        total.moments.iter_mut().zip(grams).for_each(|(own, gram)| own.second = gram.matrix());
        Sums { scores: scorer.map(|scorer| scorer.sums), ..total }
    }
}

fn add_diagonal(
    own: &mut CentredSums,
    columns: &[&[f64]],
    rows: Range<usize>,
    mean: &[f64],
    counts: &[f64],
) {
    for (j, (column, &mean)) in columns.iter().zip(mean).enumerate() {
        let [count, first, second] = vectorize!(|_| sums(
            [&column[rows.clone()], counts],
            #[inline(always)]
            |[x, r]| [r, r * (x - mean), r * (x - mean) * (x - mean)]
        ));
        own.count += if j == 0 { count } else { 0.0 };
        own.first[j] += first;
        own.second[(j, j)] += second;
    }
}

/// Turns each row's ln(weight × density) into its responsibilities times its frequency. Returns the
/// block's log-likelihood, and the summed size of its terms. Each row's largest result is left in the
/// second column of `spare`.
fn share_out(terms: &mut Block, spare: &mut Block, weights: Option<&[f64]>) -> [f64; 2] {
    let mut spare = spare.columns_mut();
    let (Some(logs), Some(totals)) = (spare.next(), spare.next()) else { return [f64::NAN; 2] };
    logs.copy_from_slice(terms.column(0));
    totals.fill(0.0);
    vectorize!(|lanes| {
        for k in 1..terms.columns() {
            for (largest, &term) in logs.iter_mut().zip(terms.column(k)) {
                *largest = if term > *largest { term } else { *largest };
            }
        }
        for k in 0..terms.columns() {
            for ((term, largest), total) in
                terms.column_mut(k).iter_mut().zip(&*logs).zip(&mut *totals)
            {
                let gap = *term - largest;
                let power = lanes.exp(if gap < NEGLIGIBLE { 0.0 } else { gap });
                *term = if gap < NEGLIGIBLE { 0.0 } else { power };
                *total += *term;
            }
        }
        for (log, total) in logs.iter_mut().zip(&mut *totals) {
            (*log, *total) = (*log + lanes.ln(*total), total.recip());
        }
        if let Some(weights) = weights {
            for ((log, total), weight) in logs.iter_mut().zip(&mut *totals).zip(weights) {
                (*log, *total) = (*log * weight, *total * weight);
            }
        }
        for k in 0..terms.columns() {
            for (term, total) in terms.column_mut(k).iter_mut().zip(&*totals) {
                *term *= total;
            }
        }
        sums(
            [&*logs],
            #[inline(always)]
            |[log]| [log, log.abs()],
        )
    })
}
