//! The statistics of the multivariate normal: [`Moments`] for several columns at once.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::normal::block_rows;
use crate::block::{Block, Gram};
use crate::{Error, Moments, Result, Sample, Support, chunks};

/// A count, a mean vector and the summed products of the distances from it. It takes data in pieces,
/// in constant memory, and merges with others that saw other pieces.
///
/// ```
/// use mle_core::{MultivariateNormal, Sample, Scatter};
///
/// let mut seen = Scatter::of(Sample::from_columns([&[1.0, 3.0], &[0.0, 0.0]]))?;
/// seen.merge(&Scatter::of(Sample::from_columns([&[1.0, 3.0], &[4.0, 4.0]]))?)?;
/// let estimate = MultivariateNormal::new(["x", "y"])?.solution(&seen)?;
/// assert_eq!(estimate.values, [2.0, 2.0, 1.0, 0.0, 4.0]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scatter {
    count: f64,
    mean: Vec<f64>,
    /// Σ w (x − mean)(x − mean)ᵀ, column by column.
    products: Vec<f64>,
}

impl Scatter {
    /// The statistics of a sample.
    ///
    /// # Errors
    /// `InvalidData`, with the row, for a value that is not finite; `InvalidArgument` for a censored
    /// or truncated sample; and whatever [`Sample::count`] finds.
    pub fn of<'a>(sample: impl Into<Sample<'a>>) -> Result<Self> {
        Self::of_sample(&sample.into())
    }

    fn of_sample(sample: &Sample) -> Result<Self> {
        sample.count()?;
        if !sample.is_complete() {
            return Err(Error::invalid_argument("censored or truncated data have no scatter"));
        }
        let piece = |rows: Range<usize>| {
            let piece = sample.slice(rows.clone());
            let kept: Option<Vec<usize>> = piece
                .weights()
                .filter(|w| w.contains(&0.0))
                .map(|w| (0..w.len()).filter(|&row| w[row] != 0.0).collect());
            let scatter = Self::of_piece(&kept.map_or_else(|| piece.view(), |k| piece.select(&k)));
            if !scatter.mean.iter().all(|mean| mean.is_finite()) {
                for column in piece.columns() {
                    let checked = Support::REAL.check("normal", column, piece.weights());
                    checked.map_err(|error| error.rows_later(rows.start))?;
                }
            }
            Ok(scatter)
        };
        chunks::reduce(sample.len(), 4096, piece, |left: Result<Self>, right| {
            Ok(left?.merged(right?))
        })
    }

    fn of_piece(piece: &Sample) -> Self {
        let columns: Vec<&[f64]> = piece.columns().collect();
        let moments: Vec<Moments> =
            columns.iter().map(|x| Moments::of(x, piece.weights())).collect();
        let mean: Vec<f64> = moments.iter().map(|moments| moments.mean).collect();
        let (size, step) = (columns.len(), block_rows(columns.len()));
        let (mut block, mut gram) = (Block::new(step.min(piece.len()), size), Gram::new(size));
        for start in (0..piece.len()).step_by(step) {
            let rows = start..piece.len().min(start + step);
            block.set_centred(&columns, rows.clone(), &mean);
            gram.add(&block, piece.weights().map(|weights| &weights[rows]));
        }
        let products = (0..size * size).map(|at| gram.get(at / size, at % size)).collect();
        Self { count: moments[0].count, mean, products }
    }

    fn merged(mut self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if other.count == 0.0 { self } else { other };
        }
        let (count, size) = (self.count + other.count, self.mean.len());
        let gap: Vec<f64> = other.mean.iter().zip(&self.mean).map(|(b, a)| b - a).collect();
        let between = self.count * (other.count / count);
        for (at, (product, more)) in self.products.iter_mut().zip(other.products).enumerate() {
            *product += more + between * (gap[at / size] * gap[at % size]);
        }
        self.mean.iter_mut().zip(gap).for_each(|(mean, gap)| *mean += gap * (other.count / count));
        Self { count, ..self }
    }

    /// Takes in more rows. After an error it is as it was.
    ///
    /// # Errors
    /// As for [`of`](Self::of) and [`merge`](Self::merge).
    pub fn update<'a>(&mut self, sample: impl Into<Sample<'a>>) -> Result<()> {
        self.merge(&Self::of(sample)?)
    }

    /// Takes in all that `other` has seen.
    ///
    /// # Errors
    /// `InvalidArgument` if it has seen another number of columns.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let size = if self.count > 0.0 { self.mean.len() } else { other.mean.len() };
        if !(self.has_columns(size) && other.has_columns(size)) {
            return Err(Error::invalid_argument("only scatters of the same columns can be merged"));
        }
        *self = std::mem::take(self).merged(other.clone());
        Ok(())
    }

    pub(super) fn has_columns(&self, size: usize) -> bool {
        self.count == 0.0 || (self.mean.len() == size && self.products.len() == size * size)
    }

    /// The number of rows seen, or the sum of their frequencies.
    pub fn count(&self) -> f64 {
        self.count
    }

    /// The mean of each column, and their covariances over the count.
    pub fn moments(&self) -> (DVector<f64>, DMatrix<f64>) {
        let size = self.mean.len();
        let entry = |i, j| self.products.get(i + j * size).map_or(f64::NAN, |sum| sum / self.count);
        (DVector::from_column_slice(&self.mean), DMatrix::from_fn(size, size, entry))
    }
}
