//! Least squares, by elimination on the Gram matrix of [1, x, y].
//!
//! Rounding in that matrix is magnified by at most the sum of its columns' variance inflation
//! factors, the response's included. Where that sum is small, one pass in plain precision is
//! enough. Otherwise a second pass forms the matrix to 32 digits. With a condition number κ its
//! error is then κ²ε², which is below the κε of a QR factorisation wherever that has a digit left.

pub(super) mod doubled;
pub(super) mod maximum;
pub(super) mod statistics;

use std::borrow::Cow;
use std::cell::OnceCell;

use mle_core::text::list;
use mle_core::{Error, Result};
use nalgebra::DMatrix;

use super::elimination::{Elimination, Precision};
use super::family::Census;
use super::rows::frame::Frame;
use super::rows::{Batch, Rows};
use super::specification::Names;
use super::{Estimates, INTERCEPT};
use crate::block::{Block, Gram};
use doubled::Doubled;
use statistics::{SquaresStatistics, weigh};

/// A predictor ties with others if they cancel it to within this share of their size: what is left
/// is no more than the rounding of the data.
const TIE: f64 = 8.0 * f64::EPSILON;
/// The same for the response, which is then fitted exactly.
const EXACT: f64 = 2.0 * f64::EPSILON;

/// A least-squares problem, which can be solved for several ridges.
pub(super) struct Squares<'a> {
    names: &'a Names,
    plain: Option<(&'a Rows<'a>, &'a Census, Frame, Gram)>,
    doubled: OnceCell<Cow<'a, SquaresStatistics>>,
}

/// The minimum of RSS + ridge · ‖slopes‖². Sums of squares are kept as roots, which stay in range.
pub(super) struct Solution {
    /// The means of the predictors, or zeros without an intercept.
    pub(super) centre: Vec<f64>,
    /// Of [1, x − centre], and of [1, x]. Their covariance is for σ = 1.
    pub(super) centred: Estimates,
    pub(super) raw: Estimates,
    /// √RSS.
    pub(super) residual: f64,
    /// √(TSS − RSS).
    pub(super) explained: f64,
}

impl<'a> Squares<'a> {
    /// `rows` holds the response as its last predictor.
    pub(super) fn of_rows(
        rows: &'a Rows<'a>,
        intercept: bool,
        census: &'a Census,
        names: &'a Names,
    ) -> Self {
        let frame = Frame::sampled(rows, intercept, intercept);
        let weighted = rows.frequency.is_some() || rows.size.is_some();
        let gram = rows.fold(
            &frame,
            || (Gram::new(frame.size()), weighted.then(|| Block::new(rows.batch_rows(), 1))),
            |(gram, weights), batch: Batch<'_>| {
                let weights = weights.as_mut().map(|weights| weigh(batch, weights).column(0));
                gram.add(batch.z.block(), weights);
            },
            |(gram, _)| gram,
            Gram::merged,
        );
        Self { names, plain: Some((rows, census, frame, gram)), doubled: OnceCell::new() }
    }

    pub(super) fn of_statistics(statistics: &'a SquaresStatistics, names: &'a Names) -> Self {
        Self { names, plain: None, doubled: Cow::Borrowed(statistics).into() }
    }

    /// Fails if columns tie.
    pub(super) fn solve(&self, ridge: f64) -> Result<Solution> {
        if let Some((rows, census, frame, gram)) = &self.plain {
            let system = System::new(frame, ridge, |i, j| gram.get(i, j), |_, _| true);
            if system.is_accurate() {
                return Ok(system.solution());
            }
            if !system.is_finite() {
                rows.check_finite(self.names)?;
            }
            self.doubled
                .get_or_init(|| Cow::Owned(SquaresStatistics::of(rows, frame.intercept, census)));
        }
        let statistics = self.doubled.get().expect("there are rows or statistics");
        let frame = statistics.frame()?;
        let norms: Vec<f64> =
            (0..frame.size()).map(|j| statistics.product(j, j).0.sqrt()).collect();
        let keep = |row: &[_], pivot: f64| {
            let tolerance = if row.len() == norms.len() { EXACT } else { TIE };
            pivot.sqrt() > tolerance * parts(row, &norms).sum::<f64>()
        };
        let system = System::new(&frame, ridge, |i, j| statistics.product(i, j), keep);
        if !system.is_finite() {
            return Err(Error::invalid_data(
                "the values or weights span too wide a range to square",
            ));
        }
        let pivots = &system.elimination.pivots[..frame.size() - 1];
        let tied = (0..pivots.len()).filter(|&j| pivots[j].0 == 0.0);
        let ties: Vec<_> = tied.map(|j| self.tie(&system, j, &norms)).collect();
        if ties.is_empty() { Ok(system.solution()) } else { Err(collinear(ties)) }
    }

    /// Says what a column ties with: those others without which the tie would be more than rounding.
    fn tie(&self, system: &System<'_, Doubled>, last: usize, norms: &[f64]) -> String {
        let name = |j: usize| {
            j.checked_sub(system.frame.first_slope())
                .map_or(INTERCEPT.into(), |j| self.names.get(j))
        };
        let (elimination, row) = (&system.elimination, system.elimination.row(last));
        let rounding = TIE * parts(row, norms).sum::<f64>();
        let needed = |&k: &usize| {
            let kept = (k..last).filter(|&i| elimination.pivots[i].0 > 0.0);
            let variance: f64 =
                kept.map(|i| elimination.row(i)[k].0.powi(2) / elimination.pivots[i].0).sum();
            row[k].0.abs() > rounding * variance.sqrt()
        };
        let others: Vec<_> = (0..last).filter(needed).map(name).collect();
        match &others[..] {
            [] if norms[last] == 0.0 => format!("`{}` is always 0", name(last)),
            [] => format!("`{}` is a combination of the columns before it", name(last)),
            [only] if only == INTERCEPT => {
                format!("`{}` is constant, like `{INTERCEPT}`", name(last))
            }
            [other] => format!("`{}` is a multiple of `{other}`", name(last)),
            _ => format!("`{}` is a linear combination of {}", name(last), list(others)),
        }
    }
}

/// The size of each column's part in a combination.
fn parts(row: &[impl Precision], norms: &[f64]) -> impl Iterator<Item = f64> {
    row.iter().zip(norms).map(|(m, norm)| m.rounded().abs() * norm)
}

fn collinear(ties: Vec<String>) -> Error {
    let remedy =
        if ties.len() == 1 { "leave one of them out" } else { "leave out one column of each tie" };
    let cause = format!(
        "the columns are collinear, so many coefficients fit equally well: {}",
        ties.join("; ")
    );
    Error::not_identified(cause).with_remedy(remedy)
}

/// The eliminated Gram matrix, with the response last.
struct System<'a, T> {
    frame: &'a Frame,
    /// The diagonal before the ridge, the ridge on it, and the first row.
    diagonal: Vec<f64>,
    ridge: Vec<f64>,
    sums: Vec<T>,
    elimination: Elimination<T>,
}

impl<'a, T: Precision> System<'a, T> {
    fn new(
        frame: &'a Frame,
        ridge: f64,
        product: impl Fn(usize, usize) -> T,
        keep: impl Fn(&[T], f64) -> bool,
    ) -> Self {
        let slopes = frame.first_slope()..frame.size() - 1;
        let on_slope = |(j, scale): (usize, f64)| {
            if slopes.contains(&j) { ridge * scale * scale } else { 0.0 }
        };
        let ridge: Vec<f64> = frame.scales().enumerate().map(on_slope).collect();
        let entry = |i, j| if i == j { product(i, j) + T::from(ridge[j]) } else { product(i, j) };
        Self {
            frame,
            elimination: Elimination::new(frame.size(), entry, keep),
            diagonal: (0..frame.size()).map(|j| product(j, j).rounded()).collect(),
            sums: (0..frame.size()).map(|j| product(0, j)).collect(),
            ridge,
        }
    }

    fn is_finite(&self) -> bool {
        self.diagonal.iter().chain(&self.ridge).all(|square| square.is_finite())
    }

    /// The ridge's part of the last pivot.
    fn penalty(&self) -> T {
        let terms = self.elimination.row(self.frame.size() - 1).iter().zip(&self.ridge);
        terms.fold(T::from(0.0), |sum, (&m, &ridge)| sum + m * m * T::from(ridge))
    }

    fn solution(&self) -> Solution {
        let (frame, elimination) = (self.frame, &self.elimination);
        let (size, first) = (frame.size() - 1, frame.first_slope());
        let scales: Vec<f64> = frame.scales().collect();
        let mean = |j: usize| {
            frame.centre[j - first] + (self.sums[j] / self.sums[0]).rounded() / scales[j]
        };
        let centre: Vec<f64> =
            (first..size).map(|j| if frame.intercept { mean(j) } else { 0.0 }).collect();

        // In an exact fit, a term at the level of the arithmetic's own rounding is a true 0.
        let mut last = elimination.row(size).to_vec();
        if elimination.pivots[size].rounded() == 0.0 {
            let terms = last.iter_mut().zip(&self.diagonal);
            let faint = terms
                .filter(|(m, square)| m.rounded().powi(2) * **square < 1e-52 * self.diagonal[size]);
            faint.for_each(|(m, _)| *m = T::from(0.0));
        }

        // An intercept moves by a sum that may cancel, so it is moved before it is rounded.
        let estimates = |origin: &dyn Fn(usize) -> f64| {
            let shift = |j: usize| {
                (T::from(origin(j)) - T::from(frame.centre[j])) * T::from(frame.scale[j])
            };
            let shifts: Vec<T> = (0..size - first).map(shift).collect();
            let unscale = |row: &[T], factor: f64, base: f64, out: &mut [f64]| {
                for ((out, m), scale) in out.iter_mut().zip(row).zip(&scales) {
                    *out = m.rounded() * factor * scale + 0.0;
                }
                if frame.intercept {
                    let moved =
                        row[1..].iter().zip(&shifts).fold(row[0], |sum, (&m, &by)| sum + m * by);
                    out[0] = (moved * T::from(factor) + T::from(base)).rounded();
                }
            };
            let (mut values, mut root) = (vec![0.0; size], DMatrix::zeros(size, size));
            unscale(&last, -1.0 / scales[size], frame.centre[size - first], &mut values);
            for (j, column) in root.as_mut_slice().chunks_exact_mut(size).enumerate() {
                unscale(
                    elimination.row(j),
                    1.0 / elimination.pivots[j].rounded().sqrt(),
                    0.0,
                    column,
                );
            }
            Estimates { values, root }
        };

        let gain = |j| {
            let part = elimination.reduced(j, size).rounded();
            part * (part / elimination.pivots[j].rounded())
        };
        let penalty = self.penalty();
        let slopes = last[..size].iter().rposition(|m| m.rounded() != 0.0).map_or(0, |j| j + 1);
        let explained = (first..slopes).map(gain).sum::<f64>() + penalty.rounded();
        Solution {
            centred: estimates(&|j| centre[j]),
            raw: estimates(&|_| 0.0),
            centre,
            residual: (elimination.pivots[size] - penalty).rounded().max(0.0).sqrt() / scales[size],
            explained: explained.sqrt() / scales[size],
        }
    }
}

impl System<'_, f64> {
    /// Whether about 13 digits are right. Elimination itself rounds more as the columns grow many.
    fn is_accurate(&self) -> bool {
        let (frame, elimination, size) = (self.frame, &self.elimination, self.frame.size());
        let inflation = |j: usize| {
            let pivot = elimination.pivots[j] - if j == size - 1 { self.penalty() } else { 0.0 };
            let squares =
                self.diagonal.iter().zip(&self.ridge).map(|(square, ridge)| square + ridge);
            let total: f64 =
                elimination.row(j).iter().zip(squares).map(|(m, square)| m * m * square).sum();
            if pivot > 1e-280 { total / pivot } else { f64::INFINITY }
        };
        !frame.is_faint() && (0..size).map(inflation).sum::<f64>() <= 256.0 + 8.0 * size as f64
    }
}
