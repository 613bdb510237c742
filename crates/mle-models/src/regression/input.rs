//! The forms in which callers hand over their numbers. None of them copies.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use nalgebra::{DMatrix, DMatrixView, DVector};

/// One number for each row: a slice, array, `Vec` or `DVector`, borrowed or given.
#[derive(Clone, Debug)]
pub struct Values<'a>(Numbers<'a>);

#[derive(Clone, Debug)]
enum Numbers<'a> {
    Borrowed(&'a [f64]),
    Shared(Arc<Vec<f64>>),
}

impl Deref for Values<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match &self.0 {
            Numbers::Borrowed(values) => values,
            Numbers::Shared(values) => values,
        }
    }
}

impl<'a> From<&'a [f64]> for Values<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self(Numbers::Borrowed(values))
    }
}

impl<'a, const N: usize> From<&'a [f64; N]> for Values<'a> {
    fn from(values: &'a [f64; N]) -> Self {
        values.as_slice().into()
    }
}

impl<'a> From<&'a Vec<f64>> for Values<'a> {
    fn from(values: &'a Vec<f64>) -> Self {
        values.as_slice().into()
    }
}

impl<'a> From<&'a DVector<f64>> for Values<'a> {
    fn from(values: &'a DVector<f64>) -> Self {
        values.as_slice().into()
    }
}

impl From<Vec<f64>> for Values<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self(Numbers::Shared(Arc::new(values)))
    }
}

/// The design matrix, without a column of ones: a `DMatrix`, borrowed or given, a view of one, or
/// separate columns. More columns, and factors, may follow it.
///
/// ```
/// use mle_models::regression::{LeastSquares, Predictors};
///
/// let (dose, site) = ([1.0, 2.0, 1.0, 3.0, 2.0, 4.0], [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
/// let x = Predictors::from_columns(6, [&dose]).with_factor(&site, 1..3);
/// let fit = LeastSquares::new().fit(x, &[2.0, 4.0, 7.0, 11.0, 1.0, 5.0])?;
/// assert_eq!(fit.coefficients(), [0.0, 2.0, 5.0, -3.0]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictors<'a> {
    matrix: Matrix<'a>,
    /// Each with the level that it indicates, if it holds a factor's codes.
    more: Vec<(Values<'a>, Option<f64>)>,
}

#[derive(Clone, Debug)]
enum Matrix<'a> {
    View(DMatrixView<'a, f64>),
    Shared(Arc<DMatrix<f64>>),
}

impl<'a> Predictors<'a> {
    /// Separate columns of `rows` numbers each. There may be none, for an intercept alone.
    pub fn from_columns(
        rows: usize,
        columns: impl IntoIterator<Item = impl Into<Values<'a>>>,
    ) -> Self {
        columns.into_iter().fold(DMatrix::zeros(rows, 0).into(), Self::with_column)
    }

    /// Adds a column.
    pub fn with_column(mut self, column: impl Into<Values<'a>>) -> Self {
        self.more.push((column.into(), None));
        self
    }

    /// Adds a column for each of `levels`, which is 1 where `codes` has that level, NaN where that is
    /// not finite, and otherwise 0. These columns take no memory.
    pub fn with_factor(mut self, codes: impl Into<Values<'a>>, levels: Range<u32>) -> Self {
        let codes = codes.into();
        self.more.extend(levels.map(|level| (codes.clone(), Some(level.into()))));
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.matrix {
            Matrix::View(view) => view.nrows(),
            Matrix::Shared(matrix) => matrix.nrows(),
        }
    }

    /// The columns, in order. A factor's are made one at a time.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Cow<'_, [f64]>> {
        let (stored, levels) = self.stored();
        stored.into_iter().enumerate().map(move |(j, column)| match levels.get(j) {
            Some(&Some(level)) => column.iter().map(|&code| indicator(code, level)).collect(),
            _ => column.into(),
        })
    }

    /// The numbers or codes behind each column and, if there is a factor, the level of each.
    pub(super) fn stored(&self) -> (Vec<&[f64]>, Vec<Option<f64>>) {
        let mut columns: Vec<&[f64]> = match &self.matrix {
            Matrix::View(view) => view.column_iter().map(|x| x.data.into_slice()).collect(),
            Matrix::Shared(matrix) => matrix.column_iter().map(|x| x.data.into_slice()).collect(),
        };
        let mut levels = Vec::new();
        if self.more.iter().any(|(_, level)| level.is_some()) {
            levels.resize(columns.len(), None);
            levels.extend(self.more.iter().map(|(_, level)| level));
        }
        columns.extend(self.more.iter().map(|(column, _)| &**column));
        (columns, levels)
    }
}

/// One cell of a factor's column.
#[inline(always)]
pub(super) fn indicator(code: f64, level: f64) -> f64 {
    if code.is_finite() { f64::from(code == level) } else { f64::NAN }
}

impl<'a> From<DMatrixView<'a, f64>> for Predictors<'a> {
    fn from(view: DMatrixView<'a, f64>) -> Self {
        Self { matrix: Matrix::View(view), more: Vec::new() }
    }
}

impl<'a> From<&'a DMatrix<f64>> for Predictors<'a> {
    fn from(matrix: &'a DMatrix<f64>) -> Self {
        Self { matrix: Matrix::View(matrix.as_view()), more: Vec::new() }
    }
}

impl From<DMatrix<f64>> for Predictors<'_> {
    fn from(matrix: DMatrix<f64>) -> Self {
        Self { matrix: Matrix::Shared(Arc::new(matrix)), more: Vec::new() }
    }
}

impl<'a> From<&Predictors<'a>> for Predictors<'a> {
    fn from(other: &Predictors<'a>) -> Self {
        other.clone()
    }
}
