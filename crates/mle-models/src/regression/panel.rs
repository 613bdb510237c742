//! The predictors of some rows, in the coordinates of a [`Frame`].
//!
//! A product with one vector is bound by memory, so it reads the columns where they lie. Other work
//! asks for a copy, which is made once.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use mle_core::vectorize;

use super::frame::Frame;
use crate::block::{Block, Gram, Shifted};

/// Z for one batch of rows after another.
pub(super) struct Panel<'a> {
    x: &'a [&'a [f64]],
    frame: &'a Frame,
    rows: Range<usize>,
    /// The rows' frequencies, if some are 0. Such rows become zeros.
    gaps: Option<&'a [f64]>,
    copy: OnceCell<Block>,
    /// Room for the copy, and for a second one to whiten it.
    room: [Cell<Block>; 2],
}

impl<'a> Panel<'a> {
    pub(super) fn new(x: &'a [&'a [f64]], frame: &'a Frame) -> Self {
        let (copy, room) = Default::default();
        Self { x, frame, rows: 0..0, gaps: None, copy, room }
    }

    /// Moves on to other rows, which are no more than the last.
    pub(super) fn move_to(&mut self, rows: Range<usize>, gaps: Option<&'a [f64]>) {
        (self.rows, self.gaps) = (rows, gaps);
        self.copy.take().into_iter().for_each(|copy| self.room[0].set(copy));
    }

    /// Z itself.
    pub(super) fn block(&self) -> &Block {
        self.copy.get_or_init(|| {
            let mut z = self.room[0].take();
            self.shifted().copy_to(&mut z);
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

    /// Sets `out` to Z M, as [`Block::set_product`] does.
    pub(super) fn multiply(&self, matrix: &[f64], out: &mut Block) {
        match self.in_place(out) {
            Some(z) => z.multiply(matrix, out),
            None => out.set_product(self.block(), matrix),
        }
    }

    /// Adds ZᵀR to `totals`, column by column.
    pub(super) fn add_dots(&self, right: &Block, totals: &mut [f64]) {
        for (k, part) in totals.chunks_mut(self.frame.size().max(1)).enumerate() {
            match self.in_place(right) {
                Some(z) => z.add_dots(right, part),
                None => self.block().add_dots(right, k, part),
            }
        }
    }

    /// Adds ZᵀWZ for each column of weights, in single precision if `rough` allows it.
    pub(super) fn add_squares(&self, weights: &Block, rough: bool, gram: &mut Gram) {
        let weights = |k| Some(weights.column(k));
        if rough && self.is_shifted() {
            gram.add_roughly(&self.shifted(), &weights);
        } else {
            gram.add_each(self.block(), &weights);
        }
    }

    /// Whether Z is no more than the columns with their centres and scales.
    fn is_shifted(&self) -> bool {
        self.frame.whitening.is_none() && self.gaps.is_none()
    }

    fn shifted(&self) -> Shifted<'_> {
        let &Frame { intercept, ref centre, ref scale, .. } = self.frame;
        Shifted { intercept, x: self.x, rows: self.rows.clone(), centre, scale: Some(scale) }
    }

    /// Z, if a product with `vectors` has no use for a copy.
    fn in_place(&self, vectors: &Block) -> Option<Shifted<'_>> {
        let suits = self.is_shifted() && vectors.columns() == 1 && self.copy.get().is_none();
        suits.then(|| self.shifted())
    }
}

/// Puts `default` in each row of frequency 0.
pub(super) fn mask(column: &mut [f64], frequency: &[f64], default: f64) {
    vectorize!(|_| {
        for (x, &frequency) in column.iter_mut().zip(frequency) {
            *x = if frequency == 0.0 { default } else { *x };
        }
    });
}
