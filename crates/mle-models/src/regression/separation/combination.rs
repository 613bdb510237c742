//! The search for a combination of columns that separates.
//!
//! Each row asks that the η of a class it pulls toward stay at least that of every other class: a
//! wall aᵢᵀd ≥ 0 on directions d. A direction that is inside all walls, and off at least one, has
//! dᵀΣaᵢ > 0. So one exists exactly when the point of the cone nearest to Σaᵢ is not 0.
//!
//! Few walls matter, so passes over the rows fetch only those that the current direction crosses.

use mle_core::vectorize;
use nalgebra::DVector;

use super::cone::Cone;
use crate::block::Block;
use crate::regression::family::Response;
use crate::regression::rows::frame::Frame;
use crate::regression::rows::{BATCH_ROWS, Batch, Rows};

/// With unit rows and directions, a smaller margin is a tie spoilt by rounding.
const TIE: f64 = 1e-12;
/// And a larger one is clear of its wall.
const CLEAR: f64 = 1e-9;

pub(super) struct Search<'a> {
    rows: &'a Rows<'a>,
    frame: &'a Frame,
    response: &'a dyn Response,
    classes: usize,
    /// Σ aᵢ.
    target: DVector<f64>,
    /// The walls fetched so far.
    walls: Vec<DVector<f64>>,
}

/// What a pass finds of a direction.
#[derive(Default)]
struct Margins {
    largest: f64,
    /// The margin and the wall of the worst crossings, at most one from a batch.
    crossings: Vec<(f64, DVector<f64>)>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        rows: &'a Rows<'a>,
        frame: &'a Frame,
        response: &'a dyn Response,
        classes: usize,
    ) -> Self {
        let size = frame.size() * (classes - 1);
        let target = DVector::zeros(size);
        let mut search = Self { rows, frame, response, classes, target, walls: Vec::new() };
        let add = |(sum, shares): &mut (DVector<f64>, Block), batch: Batch<'_>| {
            shares.set_rows(batch.y.len());
            shares.columns_mut().for_each(|column| column.fill(0.0));
            search.each_wall(batch, |row, up, down, share| {
                shares.column_mut(up)[row] += share;
                shares.column_mut(down)[row] -= share;
            });
            for (k, part) in sum.as_mut_slice().chunks_mut(frame.size()).enumerate() {
                batch.z.block().add_dots(shares, k + 1, part);
            }
        };
        let start = || (DVector::zeros(size), Block::new(rows.batch_rows(), classes));
        search.target = rows.fold(frame, start, add, |(sum, _)| sum, |a, b| a + b);
        search
    }

    /// Shows each wall as its row, the class that must stay up, the other, and 1 / ‖z‖.
    fn each_wall(&self, batch: Batch<'_>, mut show: impl FnMut(usize, usize, usize, f64)) {
        let mut shares = [0.0; BATCH_ROWS];
        vectorize!(|_| {
            for column in 0..batch.z.block().columns() {
                shares
                    .iter_mut()
                    .zip(batch.z.block().column(column))
                    .for_each(|(sum, z)| *sum += z * z);
            }
            shares.iter_mut().for_each(|sum| *sum = 1.0 / sum.sqrt());
        });
        for row in
            (0..batch.y.len()).filter(|&row| batch.frequency[row] > 0.0 && shares[row].is_finite())
        {
            for (up, pull) in self.response.pulls(batch.y[row], batch.size[row]) {
                for down in (0..self.classes).filter(|&down| pull > 0.0 && down != up) {
                    show(row, up, down, shares[row]);
                }
            }
        }
    }

    fn margins(&self, direction: &DVector<f64>) -> Margins {
        let size = self.frame.size();
        let add = |(margins, eta): &mut (Margins, Block), batch: Batch<'_>| {
            batch.z.multiply(direction.as_slice(), eta);
            let eta = |class: usize, row: usize| {
                if class == 0 { 0.0 } else { eta.column(class - 1)[row] }
            };
            let (mut least, mut worst) = (-TIE, None);
            self.each_wall(batch, |row, up, down, share| {
                let margin = (eta(up, row) - eta(down, row)) * share;
                margins.largest = margins.largest.max(margin);
                if margin < least {
                    (least, worst) = (margin, Some((row, up, down, share)));
                }
            });
            margins.crossings.extend(worst.map(|(row, up, down, share)| {
                let sign = |class| f64::from(class == up) - f64::from(class == down);
                let entry = |i: usize, _| {
                    sign(i / size + 1) * share * batch.z.block().column(i % size)[row]
                };
                (least, DVector::from_fn(direction.len(), entry))
            }));
        };
        let merge = |mut a: Margins, b: Margins| {
            a.largest = a.largest.max(b.largest);
            a.crossings.extend(b.crossings);
            a.crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
            a.crossings.truncate(256 + 4 * direction.len());
            a
        };
        let start = || (Margins::default(), Block::new(self.rows.batch_rows(), self.classes - 1));
        self.rows.fold(self.frame, start, add, |(margins, _)| margins, merge)
    }

    /// A direction in these columns and the intercept that every row has been seen to allow.
    fn direction(&mut self, columns: &[usize]) -> Option<DVector<f64>> {
        let (size, first) = (self.frame.size(), self.frame.first_slope());
        let mut used = vec![0.0; size];
        (0..first).chain(columns.iter().map(|j| j + first)).for_each(|j| used[j] = 1.0);
        let used = DVector::from_fn(self.target.len(), |i, _| used[i % size]);
        let floor = 1e-13 * self.target.norm().max((self.rows.len as f64).sqrt());
        let mut cone = Cone::new(self.target.component_mul(&used));
        for _ in 0..1000 + 50 * used.len() {
            let direction = cone.nearest().try_normalize(floor)?;
            let margins = self.walls.iter().map(|wall| (wall.dot(&direction), wall));
            // A wall's margin here and in a pass differ by rounding, hence the half.
            match margins
                .filter(|(margin, _)| *margin < -0.5 * TIE)
                .min_by(|a, b| a.0.total_cmp(&b.0))
            {
                Some((_, wall)) => cone.add(wall.component_mul(&used)),
                None => {
                    let Margins { largest, crossings } = self.margins(&direction);
                    if crossings.is_empty() {
                        return (largest > CLEAR).then_some(direction);
                    }
                    self.walls.extend(crossings.into_iter().map(|(_, wall)| wall));
                }
            }
        }
        None
    }

    /// Columns that separate, if any do. When they are few, none of them can be spared.
    pub(super) fn columns(&mut self) -> Option<Vec<usize>> {
        let mut columns: Vec<usize> = (0..self.rows.x.len()).collect();
        let direction = self.direction(&columns)?;
        let (size, first) = (self.frame.size(), self.frame.first_slope());
        let weight =
            |&j: &usize| direction.iter().skip(first + j).step_by(size).map(|d| d * d).sum::<f64>();
        columns.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        columns.retain(|column| weight(column) > TIE * TIE);

        // Halve down to the fewest leading columns that still separate, and then try each alone.
        let (mut fails, mut separates) = (0, columns.len());
        while fails + 1 < separates {
            let middle = usize::midpoint(fails, separates);
            if self.direction(&columns[..middle]).is_some() {
                separates = middle
            } else {
                fails = middle
            }
        }
        columns.truncate(separates);
        for index in (0..separates.saturating_sub(1)).rev().filter(|_| separates <= 24) {
            let spared = columns.remove(index);
            if self.direction(&columns).is_none() {
                columns.insert(index, spared);
            }
        }
        columns.sort_unstable();
        Some(columns)
    }
}
