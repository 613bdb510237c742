//! All that least squares needs of the rows, in a form that streams and merges.

use mle_core::{Error, Result, vectorize};

use super::doubled::{Doubled, add_products};
use crate::block::Block;
use crate::regression::family::{Census, pair, pairs};
use crate::regression::rows::frame::Frame;
use crate::regression::rows::{Batch, Rows};

/// The cross products of the predictors and the response, to about 32 digits. Their size does not
/// grow with the rows, and a fit from them is as accurate as one from the rows themselves.
///
/// ```
/// use mle_models::regression::{LeastSquares, SquaresStatistics};
/// use nalgebra::DMatrix;
///
/// let regression = LeastSquares::new();
/// let mut statistics = SquaresStatistics::default();
/// for (x, y) in [([1.0, 2.0], [1.0, 3.0]), ([3.0, 4.0], [2.0, 4.0])] {
///     statistics.merge(&regression.statistics(DMatrix::from_column_slice(2, 1, &x), &y)?)?;
/// }
/// let fit = regression.fit_statistics(&statistics)?;
/// assert_eq!(fit.coefficients(), [0.5, 0.8]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SquaresStatistics {
    /// Σ frequency.
    pub(crate) n: f64,
    /// ½ Σ frequency · ln precision.
    pub(crate) constant: f64,
    pub(crate) intercept: bool,
    /// A power of two for each predictor and then the response, which keeps squares in range.
    scale: Vec<f64>,
    /// The lower triangle of the Gram matrix of [1, x, y], row by row.
    products: Vec<Doubled>,
}

impl SquaresStatistics {
    /// `rows` holds the response as its last predictor.
    pub(crate) fn of(rows: &Rows<'_>, intercept: bool, census: &Census) -> Self {
        let frame = Frame::sampled(rows, intercept, false);
        let zeros = || vec![Doubled::default(); pair(frame.size(), 0)];
        let add = |(sums, weights): &mut (Vec<Doubled>, Block), batch: Batch<'_>| {
            add_products(batch.z.block(), weigh(batch, weights), sums);
        };
        let products = rows.fold(
            &frame,
            || (zeros(), Block::new(rows.batch_rows(), 1)),
            add,
            |(sums, _)| sums,
            |a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect(),
        );
        Self { n: census.n, constant: census.saturated, intercept, scale: frame.scale, products }
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn n(&self) -> f64 {
        self.n
    }

    /// Adds the statistics of other rows.
    ///
    /// # Errors
    /// `InvalidData` if their columns differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.n == 0.0 || other.n == 0.0 {
            if self.n == 0.0 {
                self.clone_from(other);
            }
            return Ok(());
        }
        let (ours, theirs) = (self.frame()?, other.frame()?);
        if (ours.intercept, ours.size()) != (theirs.intercept, theirs.size()) {
            return Err(Error::invalid_data("these statistics are of different columns"));
        }
        // Each column takes the scale of its larger values. A column of zeros has no say.
        let used = |side: &Self, j| side.product(j, j).0 != 0.0;
        let (mut from_ours, mut from_theirs) = (vec![1.0; ours.size()], vec![1.0; ours.size()]);
        for (j, (a, b)) in ours.scales().zip(theirs.scales()).enumerate().skip(ours.first_slope()) {
            if !used(self, j) || (used(other, j) && b < a) {
                self.scale[j - ours.first_slope()] = b;
                from_ours[j] = (b / a).min(1.0);
            } else {
                from_theirs[j] = (a / b).min(1.0);
            }
        }
        for ((sum, &other), (i, j)) in
            self.products.iter_mut().zip(&other.products).zip(pairs(ours.size()))
        {
            let factor = |by: &[f64]| Doubled::from(by[i] * by[j]);
            *sum = *sum * factor(&from_ours) + other * factor(&from_theirs);
        }
        self.n += other.n;
        self.constant += other.constant;
        Ok(())
    }

    /// The coordinates of the products. It fails for statistics that were damaged in storage.
    pub(crate) fn frame(&self) -> Result<Frame> {
        let centre = vec![0.0; self.scale.len()];
        let frame = Frame { scale: self.scale.clone(), ..Frame::centred(self.intercept, centre) };
        if self.scale.is_empty() || self.products.len() != pair(frame.size(), 0) {
            return Err(Error::invalid_data("the statistics are empty or damaged"));
        }
        Ok(frame)
    }

    pub(crate) fn product(&self, i: usize, j: usize) -> Doubled {
        self.products[pair(i, j)]
    }
}

/// Sets `weights` to each row's frequency times its precision.
pub(crate) fn weigh<'a>(batch: Batch<'_>, weights: &'a mut Block) -> &'a Block {
    weights.set_rows(batch.y.len());
    vectorize!(|_| {
        let factors = batch.frequency.iter().zip(batch.size);
        weights.column_mut(0).iter_mut().zip(factors).for_each(|(w, (a, b))| *w = a * b);
    });
    weights
}
