//! The forms in which callers hand over their numbers. None of them copies.

use std::ops::Deref;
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
/// separate columns.
#[derive(Clone, Debug)]
pub struct Predictors<'a>(Matrix<'a>);

#[derive(Clone, Debug)]
enum Matrix<'a> {
    View(DMatrixView<'a, f64>),
    Shared(Arc<DMatrix<f64>>),
    Columns(usize, Vec<Values<'a>>),
}

impl<'a> Predictors<'a> {
    /// Separate columns of `rows` numbers each. There may be none, for an intercept alone.
    pub fn from_columns(
        rows: usize,
        columns: impl IntoIterator<Item = impl Into<Values<'a>>>,
    ) -> Self {
        Self(Matrix::Columns(rows, columns.into_iter().map(Into::into).collect()))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.0 {
            Matrix::View(view) => view.nrows(),
            Matrix::Shared(matrix) => matrix.nrows(),
            Matrix::Columns(rows, _) => *rows,
        }
    }

    /// The columns, in order.
    pub fn columns(&self) -> Vec<&[f64]> {
        match &self.0 {
            Matrix::View(view) => view.column_iter().map(|x| x.data.into_slice()).collect(),
            Matrix::Shared(matrix) => matrix.column_iter().map(|x| x.data.into_slice()).collect(),
            Matrix::Columns(_, columns) => columns.iter().map(Deref::deref).collect(),
        }
    }
}

impl<'a> From<DMatrixView<'a, f64>> for Predictors<'a> {
    fn from(view: DMatrixView<'a, f64>) -> Self {
        Self(Matrix::View(view))
    }
}

impl<'a> From<&'a DMatrix<f64>> for Predictors<'a> {
    fn from(matrix: &'a DMatrix<f64>) -> Self {
        Self(Matrix::View(matrix.as_view()))
    }
}

impl From<DMatrix<f64>> for Predictors<'_> {
    fn from(matrix: DMatrix<f64>) -> Self {
        Self(Matrix::Shared(Arc::new(matrix)))
    }
}

impl<'a> From<&'a Predictors<'_>> for Predictors<'a> {
    fn from(other: &'a Predictors<'_>) -> Self {
        Self::from_columns(other.rows(), other.columns())
    }
}
