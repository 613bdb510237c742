//! The predictors of some rows, in the coordinates of a [`Frame`].
//!
//! A product with one vector reads the columns where they lie. Other work asks for a copy, which is
//! made once.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use mle_core::vectorize;

use super::Rows;
use super::frame::Frame;
use crate::block::{Block, Precision, Product, Shifted};
use crate::regression::input::indicator;

/// Z for one batch of rows after another.
pub(crate) struct Panel<'a> {
    all: &'a Rows<'a>,
    frame: &'a Frame,
    rows: Range<usize>,
    /// The rows' frequencies, if some are 0. Such rows become zeros.
    gaps: Option<&'a [f64]>,
    /// The copy in each precision.
    copies: [OnceCell<Block>; 2],
    /// Room for those. The second also serves to whiten the first.
    room: [Cell<Block>; 2],
}

impl<'a> Panel<'a> {
    pub(crate) fn new(all: &'a Rows<'a>, frame: &'a Frame) -> Self {
        let (copies, room) = Default::default();
        Self { all, frame, rows: 0..0, gaps: None, copies, room }
    }

    /// Moves on to another batch, which must be no longer than the first.
    pub(crate) fn move_to(&mut self, rows: Range<usize>, gaps: Option<&'a [f64]>) {
        (self.rows, self.gaps) = (rows, gaps);
        for (copy, room) in self.copies.iter_mut().zip(&self.room) {
            copy.take().into_iter().for_each(|copy| room.set(copy));
        }
    }

    /// Z itself.
    pub(crate) fn block(&self) -> &Block {
        self.copy(Precision::Double)
    }

    /// Z, in single precision only if that is at hand.
    pub(crate) fn copy(&self, precision: Precision) -> &Block {
        self.sweep(if self.is_shifted() { precision } else { Precision::Double }, None)
    }

    /// Sets `out` to Z M, as [`Block::set_product`] does.
    pub(crate) fn multiply(&self, matrix: &[f64], out: &mut Block) {
        if self.is_in_place() && out.columns() == 1 {
            self.shifted().multiply(matrix, out);
        } else {
            self.multiply_and_copy(matrix, out, Precision::Double);
        }
    }

    /// The same, while the sweep also makes a copy that will be wanted.
    pub(crate) fn multiply_and_copy(&self, matrix: &[f64], out: &mut Block, precision: Precision) {
        if self.is_in_place() && out.columns() <= Shifted::MOST_VECTORS {
            // Products of Zᵀ with several vectors need the copy in double precision.
            let precision = if out.columns() == 1 { precision } else { Precision::Double };
            self.sweep(precision, Some((matrix, out)));
        } else {
            out.set_product(self.block(), matrix);
        }
    }

    /// Adds ZᵀR to `totals`, column by column, unless there are none.
    pub(crate) fn add_dots(&self, right: &Block, totals: &mut [f64]) {
        if self.is_in_place() && right.columns() == 1 {
            self.shifted().add_dots(right, totals);
        } else if !totals.is_empty() {
            self.block().add_all_dots(right, totals);
        }
    }

    /// Only the sweep that makes a copy finds the `product`.
    fn sweep(&self, precision: Precision, product: Option<Product<'_>>) -> &Block {
        debug_assert!(product.is_none() || self.copies[precision as usize].get().is_none());
        self.copies[precision as usize].get_or_init(|| {
            let mut z = self.room[precision as usize].take();
            self.shifted().copy_to(&mut z, precision, product);
            self.indicate(&mut z);
            if let Some(frequency) = self.gaps {
                z.columns_mut()
                    .skip(self.frame.first_slope())
                    .for_each(|z| mask(z, frequency, 0.0));
            }
            let Some(whitening) = &self.frame.whitening else { return z };
            let mut whitened = self.room[1].take();
            if whitened.columns() == 0 {
                whitened = Block::new(z.rows(), z.columns());
            }
            whitened.set_product(&z, whitening.as_slice());
            self.room[1].set(z);
            whitened
        })
    }

    /// Turns the codes that were copied into indicators.
    fn indicate(&self, z: &mut Block) {
        let Frame { centre, scale, .. } = self.frame;
        for (j, level) in self.all.levels.iter().enumerate() {
            let &Some(level) = level else { continue };
            let (codes, centre, scale) = (&self.all.x[j][self.rows.clone()], centre[j], scale[j]);
            let cells = z.column_mut(self.frame.first_slope() + j).iter_mut().zip(codes);
            vectorize!(
                |_| cells.for_each(|(z, &code)| *z = (indicator(code, level) - centre) * scale)
            );
        }
    }

    /// Whether Z is no more than the columns with their centres and scales.
    fn is_shifted(&self) -> bool {
        self.frame.whitening.is_none() && self.gaps.is_none() && self.all.levels.is_empty()
    }

    fn shifted(&self) -> Shifted<'_> {
        let &Frame { intercept, ref centre, ref scale, .. } = self.frame;
        Shifted { intercept, x: &self.all.x, rows: self.rows.clone(), centre, scale: Some(scale) }
    }

    /// Whether the columns are best read where they lie.
    fn is_in_place(&self) -> bool {
        self.is_shifted() && self.copies[Precision::Double as usize].get().is_none()
    }
}

/// Puts `default` in each row of frequency 0.
pub(crate) fn mask(column: &mut [f64], frequency: &[f64], default: f64) {
    vectorize!(|_| {
        for (x, &frequency) in column.iter_mut().zip(frequency) {
            *x = if frequency == 0.0 { default } else { *x };
        }
    });
}
