//! Independent observations, with what is known of how they were collected.

use std::borrow::Cow;
use std::ops::Range;

use crate::support::extent;
use crate::text::Number;
use crate::{Error, Result};

type Column<'a> = Cow<'a, [f64]>;

/// Rows of data, borrowed or owned, with their frequencies, censoring and truncation in any
/// combination. A slice, an array or a `Vec` converts into one. Nothing is checked until it is used.
///
/// ```
/// use mle_core::{Exponential, Sample};
///
/// let (hours, failed) = ([30.0, 50.0, 120.0], [1.0, 1.0, 0.0]);
/// let lives = Sample::new(&hours).right_censored(&failed);
/// let expected = 2.0 * 0.01_f64.ln() - 0.01 * 200.0;
/// assert!((Exponential::new(0.01)?.log_likelihood(lives)? - expected).abs() < 1e-12);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sample<'a> {
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) weights: Option<Column<'a>>,
    pub(crate) censoring: Option<(Censoring, Column<'a>)>,
    /// Lower and upper limits: one for all rows, or one for each.
    truncation: Option<[Column<'a>; 2]>,
}

/// How a sample's rows are censored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Censoring {
    /// Some values are only known to be exceeded.
    Right,
    /// Some values are only known not to be exceeded.
    Left,
    /// Each row has a lower and an upper end.
    Interval,
}

impl<'a> Sample<'a> {
    /// One exact value for each row.
    pub fn new(values: impl Into<Column<'a>>) -> Self {
        Self::from_columns([values])
    }

    /// Several values for each row, for a multivariate family or a likelihood of your own.
    pub fn from_columns<C: Into<Column<'a>>>(columns: impl IntoIterator<Item = C>) -> Self {
        Self {
            columns: columns.into_iter().map(Into::into).collect(),
            weights: None,
            censoring: None,
            truncation: None,
        }
    }

    /// Each value lies from `lower` to `upper`, both included. Equal ends are an exact value, and an
    /// end that is NaN or infinite is open.
    pub fn between(lower: impl Into<Column<'a>>, upper: impl Into<Column<'a>>) -> Self {
        Self { censoring: Some((Censoring::Interval, upper.into())), ..Self::new(lower) }
    }

    /// Says how often each row occurred. A row of weight 0 is ignored, whatever it holds.
    pub fn weighted(self, frequencies: impl Into<Column<'a>>) -> Self {
        Self { weights: Some(frequencies.into()), ..self }
    }

    /// `observed` is 1 for an exact value, and 0 where the true value is greater than the one given.
    pub fn right_censored(self, observed: impl Into<Column<'a>>) -> Self {
        Self { censoring: Some((Censoring::Right, observed.into())), ..self }
    }

    /// `observed` is 1 for an exact value, and 0 where the true value is at most the one given.
    pub fn left_censored(self, observed: impl Into<Column<'a>>) -> Self {
        Self { censoring: Some((Censoring::Left, observed.into())), ..self }
    }

    /// Only values from `lower` to `upper`, both included, could have been seen. Either may be infinite.
    pub fn truncated(self, lower: f64, upper: f64) -> Self {
        self.truncated_by_row(vec![lower], vec![upper])
    }

    /// The same with limits for each row. A column of one value serves every row.
    pub fn truncated_by_row(
        self,
        lower: impl Into<Column<'a>>,
        upper: impl Into<Column<'a>>,
    ) -> Self {
        Self { truncation: Some([lower.into(), upper.into()]), ..self }
    }

    /// Late entry: each row was seen only because its value is at least its `entry`.
    pub fn entered_at(self, entry: impl Into<Column<'a>>) -> Self {
        self.truncated_by_row(entry, &[f64::INFINITY])
    }

    /// The same rows, as if any value could have been seen.
    pub fn untruncated(self) -> Self {
        Self { truncation: None, ..self }
    }

    /// The number of rows, whatever their weights.
    pub fn len(&self) -> usize {
        self.values().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first column: the values, or the lower ends of intervals.
    pub fn values(&self) -> &[f64] {
        self.columns.first().map_or(&[], |column| column)
    }

    /// Every column of values.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.columns.iter().map(|column| &**column)
    }

    /// The frequencies, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// How often a row occurred.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| cell(weights, row))
    }

    /// The kind of censoring, if any was given.
    pub fn censoring(&self) -> Option<Censoring> {
        self.censoring.as_ref().map(|(kind, _)| *kind)
    }

    /// Whether any truncation was given.
    pub fn is_truncated(&self) -> bool {
        self.truncation.is_some()
    }

    /// Whether the sample is neither censored nor truncated.
    pub fn is_complete(&self) -> bool {
        self.censoring.is_none() && self.truncation.is_none()
    }

    /// The ends between which a row's value lies. They are equal for an exact value.
    #[inline]
    pub fn bounds(&self, row: usize) -> (f64, f64) {
        let value = cell(self.values(), row);
        match self.censoring.as_ref().map(|(kind, column)| (kind, cell(column, row))) {
            Some((Censoring::Interval, upper)) => {
                (value.max(f64::NEG_INFINITY), upper.min(f64::INFINITY))
            }
            Some((Censoring::Right, 0.0)) => (value, f64::INFINITY),
            Some((Censoring::Left, 0.0)) => (f64::NEG_INFINITY, value),
            _ => (value, value),
        }
    }

    /// The limits within which a row could have been seen.
    #[inline]
    pub fn window(&self, row: usize) -> (f64, f64) {
        let limit = |column: &[f64]| cell(column, if column.len() == 1 { 0 } else { row });
        self.truncation.as_ref().map_or((f64::NEG_INFINITY, f64::INFINITY), |[lower, upper]| {
            (limit(lower), limit(upper))
        })
    }

    /// The limits of truncation, if they are the same for every row.
    pub fn common_window(&self) -> Option<(f64, f64)> {
        self.truncation.iter().flatten().all(|limits| limits.len() == 1).then(|| self.window(0))
    }

    /// The values in rising order with their weights, if they have any. Rows of weight 0 are left out.
    pub fn sorted(&self) -> (Vec<f64>, Option<Vec<f64>>) {
        let Some(weights) = self.weights() else {
            let mut values = self.values().to_vec();
            crate::chunks::sort(&mut values);
            return (values, None);
        };
        let mut rows: Vec<(f64, f64)> = self
            .values()
            .iter()
            .copied()
            .zip(weights.iter().copied())
            .filter(|row| row.1 != 0.0)
            .collect();
        crate::chunks::sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0));
        let (values, weights) = rows.into_iter().unzip();
        (values, Some(weights))
    }

    /// A copy with its rows in rising order of value, which a fit or a goodness of fit need not sort
    /// again. Where most exact values repeat, each is kept once, with its frequency.
    pub fn in_order(&self) -> Sample<'static> {
        let Some((lower, upper)) =
            self.common_window().filter(|_| self.censoring.is_none() && self.columns.len() == 1)
        else {
            let mut rows: Vec<(f64, usize)> = self.values().iter().copied().zip(0..).collect();
            crate::chunks::sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0));
            return self.select(&rows.into_iter().map(|(_, row)| row).collect::<Vec<_>>());
        };
        let (mut values, mut weights) = self.sorted();
        let runs = || values.chunk_by(|a, b| a == b).map(<[f64]>::len);
        if weights.is_none() && runs().nth(values.len() / 2).is_none() {
            weights = Some(runs().map(|run| run as f64).collect());
            values.dedup();
        }
        let truncation = self.is_truncated().then(|| [vec![lower].into(), vec![upper].into()]);
        Sample { weights: weights.map(Cow::Owned), truncation, ..Sample::new(values) }
    }

    /// The same sample, borrowed from this one.
    pub fn view(&self) -> Sample<'_> {
        self.mapped(Cow::Borrowed)
    }

    /// Some neighbouring rows, borrowed.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Sample<'_> {
        self.mapped(|column| {
            Cow::Borrowed(if column.len() == self.len() { &column[rows.clone()] } else { column })
        })
    }

    /// A copy of these rows, in this order. A row that does not exist holds NaN.
    pub fn select(&self, rows: &[usize]) -> Sample<'static> {
        self.mapped(|column| {
            if column.len() == self.len() {
                rows.iter().map(|&row| cell(column, row)).collect()
            } else {
                column.to_vec().into()
            }
        })
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> Sample<'static> {
        self.mapped(|column| Cow::Owned(column.to_vec()))
    }

    fn mapped<'s, 'b>(&'s self, map: impl Fn(&'s [f64]) -> Column<'b>) -> Sample<'b> {
        Sample {
            columns: self.columns().map(&map).collect(),
            weights: self.weights().map(&map),
            censoring: self.censoring.as_ref().map(|(kind, column)| (*kind, map(column))),
            truncation: self.truncation.as_ref().map(|[lower, upper]| [map(lower), map(upper)]),
        }
    }

    /// Checks all that can be checked without a family, and returns the total weight.
    ///
    /// # Errors
    /// `InvalidData` for no rows, columns of different lengths, a weight that is negative or not
    /// finite, an indicator that is not 0 or 1, or limits in the wrong order.
    pub fn count(&self) -> Result<f64> {
        let rows = self.len();
        let limits = self.truncation.iter().flatten().filter(|limits| limits.len() != 1);
        let mut others = self
            .columns
            .iter()
            .chain(&self.weights)
            .chain(self.censoring.iter().map(|(_, column)| column))
            .chain(limits);
        if let Some(other) = others.find(|column| column.len() != rows) {
            return Err(Error::invalid_data(format!(
                "the sample has {rows} values, but a column of {} beside them",
                other.len()
            ))
            .with_remedy("give every column one entry for each row"));
        }
        let count = self.weights().map_or(Ok(rows as f64), total_weight)?;
        if count == 0.0 {
            return Err(no_rows());
        }
        let fault = |wrong: &dyn Fn(usize) -> bool| {
            (0..rows).find(|&row| wrong(row) && self.weight(row) != 0.0)
        };
        if let Some((Censoring::Left | Censoring::Right, observed)) = &self.censoring
            && !matches!(extent(observed, None), (0.0.., ..=1.0, true))
            && let Some(row) = fault(&|row| observed[row] != 0.0 && observed[row] != 1.0)
        {
            return Err(Error::invalid_data(format!(
                "the event indicator is {}",
                Number(observed[row])
            ))
            .with_remedy("write 1 for an observed value, and 0 for a censored one")
            .at_row(row));
        }
        let reversed = |(lower, upper): (f64, f64)| !(lower <= upper);
        match self.common_window() {
            Some(window) if reversed(window) => Err(reversal("limit of truncation", window)),
            Some(_) => Ok(count),
            None => fault(&|row| reversed(self.window(row))).map_or(Ok(count), |row| {
                Err(reversal("limit of truncation", self.window(row)).at_row(row))
            }),
        }
    }
}

#[inline]
fn cell(column: &[f64], row: usize) -> f64 {
    column.get(row).copied().unwrap_or(f64::NAN)
}

pub(crate) fn no_rows() -> Error {
    Error::invalid_data("the sample has no rows")
        .with_remedy("give at least one value, with a frequency above 0")
}

pub(crate) fn reversal(what: &str, (lower, upper): (f64, f64)) -> Error {
    Error::invalid_data(format!(
        "the lower {what}, {}, is not below the upper, {}",
        Number(lower),
        Number(upper)
    ))
    .with_remedy("swap or correct them")
}

fn total_weight(weights: &[f64]) -> Result<f64> {
    let total = crate::moments::sum(weights);
    if total.is_finite() && extent(weights, None).0 >= 0.0 {
        return Ok(total);
    }
    let row = weights.iter().position(|weight| !(0.0..=1e290).contains(weight)).unwrap_or(0);
    Err(Error::invalid_data(format!(
        "the frequency {} is not a finite number of at least 0",
        Number(weights[row])
    ))
    .with_remedy("give how often the row occurred")
    .at_row(row))
}

impl<'a> From<&'a [f64]> for Sample<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::new(values)
    }
}

impl<'a, const N: usize> From<&'a [f64; N]> for Sample<'a> {
    fn from(values: &'a [f64; N]) -> Self {
        Self::new(values)
    }
}

impl<'a> From<&'a Vec<f64>> for Sample<'a> {
    fn from(values: &'a Vec<f64>) -> Self {
        Self::new(values)
    }
}

impl From<Vec<f64>> for Sample<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self::new(values)
    }
}

impl<'a> From<&'a Sample<'_>> for Sample<'a> {
    fn from(sample: &'a Sample<'_>) -> Self {
        sample.view()
    }
}

/// One column of the sample for each column of the matrix.
impl<'a> From<&'a nalgebra::DMatrix<f64>> for Sample<'a> {
    fn from(matrix: &'a nalgebra::DMatrix<f64>) -> Self {
        Self::from_columns(matrix.as_slice().chunks(matrix.nrows().max(1)))
    }
}
