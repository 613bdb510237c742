//! The columns that a classifier reads.

use std::borrow::Cow;

use mle_core::text::Number;
use mle_core::{AnyFamily, Error, Normal, Result};

use super::labels::{Label, Labels, check_distinct};

/// Named columns of equal length, to fit or to predict from. Borrowed data is never copied.
///
/// A classifier finds its features by name, so their order does not matter and others may be there.
#[derive(Clone, Debug, Default)]
pub struct Features<'a> {
    pub(super) names: Vec<Cow<'a, str>>,
    pub(super) columns: Vec<Column<'a>>,
}

#[derive(Clone, Debug)]
pub(super) enum Column<'a> {
    Gaussian(Cow<'a, [f64]>),
    Categorical(Labels<'a>),
    Counts(SparseCounts<'a>),
    Family { family: AnyFamily, known: Vec<f64>, values: Cow<'a, [f64]> },
}

impl<'a> Features<'a> {
    /// The most levels that a categorical feature may have in a fit.
    pub const MAX_LEVELS: usize = 100_000;

    /// No columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds numbers that are normal within each class. NaN is a missing cell.
    pub fn gaussian(
        self,
        name: impl Into<Cow<'a, str>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Self {
        self.with(name, Column::Gaussian(values.into()))
    }

    /// Adds labels that have their own probabilities within each class. Levels are known by how
    /// they print.
    pub fn categorical<L: Label>(
        self,
        name: impl Into<Cow<'a, str>>,
        labels: Labels<'a, L>,
    ) -> Self {
        let levels = labels.levels.iter().map(L::to_string).collect();
        self.with(name, Column::Categorical(Labels { codes: labels.codes, levels }))
    }

    /// Adds a block of counts that is multinomial within each class, such as a text's words.
    pub fn counts(self, name: impl Into<Cow<'a, str>>, counts: SparseCounts<'a>) -> Self {
        self.with(name, Column::Counts(counts))
    }

    /// Adds numbers that follow any family with a closed form within each class, such as
    /// `mle_core::Poisson`. NaN is a missing cell.
    pub fn family(
        self,
        name: impl Into<Cow<'a, str>>,
        family: impl Into<AnyFamily>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Self {
        self.family_knowing(name, family, &[], values)
    }

    /// The same for a family with parameters that are never estimated: the binomial's trials.
    pub fn family_knowing(
        self,
        name: impl Into<Cow<'a, str>>,
        family: impl Into<AnyFamily>,
        known: &[f64],
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Self {
        let family = family.into();
        if family.downcast::<Normal>().is_some() {
            return self.gaussian(name, values);
        }
        self.with(name, Column::Family { family, known: known.to_vec(), values: values.into() })
    }

    fn with(mut self, name: impl Into<Cow<'a, str>>, column: Column<'a>) -> Self {
        self.names.push(name.into());
        self.columns.push(column);
        self
    }

    /// The number of rows, which must be `expected` if that is given.
    pub(super) fn rows(&self, expected: Option<usize>) -> Result<usize> {
        check_distinct("feature", &self.names)?;
        let rows = expected.or(self.columns.first().map(Column::rows));
        let rows = rows.ok_or_else(|| Error::invalid_data("there are no features"))?;
        match self.names.iter().zip(&self.columns).find(|(_, column)| column.rows() != rows) {
            None => Ok(rows),
            Some((name, column)) => Err(Error::invalid_data(format!(
                "`{name}` has {} rows, where {rows} are needed",
                column.rows()
            ))),
        }
    }

    /// About how many cells a row has, counting only the stored cells of sparse blocks.
    pub(super) fn cells_per_row(&self) -> usize {
        let cells = |column: &Column| match column {
            Column::Counts(block) => 1 + block.counts.len() / block.rows().max(1),
            _ => 1,
        };
        1 + self.columns.iter().map(cells).sum::<usize>()
    }
}

impl Column<'_> {
    pub(super) fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Gaussian(values) | Self::Family { values, .. } => Some(values),
            Self::Categorical(_) | Self::Counts(_) => None,
        }
    }

    fn rows(&self) -> usize {
        match self {
            Self::Gaussian(values) | Self::Family { values, .. } => values.len(),
            Self::Categorical(labels) => labels.codes.len(),
            Self::Counts(block) => block.rows(),
        }
    }

    /// How many sums each class needs.
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Gaussian(_) => 2,
            Self::Family { family, .. } => family.parameters().len(),
            Self::Categorical(labels) => labels.levels.len(),
            Self::Counts(block) => block.width,
        }
    }
}

/// Counts in compressed sparse rows: row `i` has `counts[j]` of the word `columns[j]`, for each `j`
/// from `row_starts[i]` up to `row_starts[i + 1]`.
#[derive(Clone, Copy, Debug)]
pub struct SparseCounts<'a> {
    pub(super) width: usize,
    row_starts: &'a [usize],
    columns: &'a [u32],
    counts: &'a [f64],
}

impl<'a> SparseCounts<'a> {
    /// Rows over a vocabulary of `width` words. Counts need not be whole, and a row's words may
    /// come in any order and repeat.
    ///
    /// # Errors
    /// `InvalidData` if the three slices do not fit together, a word is past the vocabulary, or a
    /// count is negative or not finite.
    pub fn new(
        width: usize,
        row_starts: &'a [usize],
        columns: &'a [u32],
        counts: &'a [f64],
    ) -> Result<Self> {
        let ends_inside = row_starts.last().is_some_and(|&end| end <= counts.len());
        if columns.len() != counts.len() || !ends_inside || !row_starts.is_sorted() {
            return Err(Error::invalid_data("the sparse counts do not fit together").with_remedy(
                "give a column for each count, and rising row starts that close with the last \
                 row's end",
            ));
        }
        let block = Self { width, row_starts, columns, counts };
        for row in 0..block.rows() {
            let valid = |&(word, count): &(usize, f64)| {
                word < width && (0.0..f64::INFINITY).contains(&count)
            };
            if let Some((word, count)) = block.row(row).find(|cell| !valid(cell)) {
                let cause = if word < width {
                    format!("a count must be finite and at least 0, not {}", Number(count))
                } else {
                    format!("word {word} is past the end of a vocabulary of {width}")
                };
                return Err(Error::invalid_data(cause).at_row(row));
            }
        }
        Ok(block)
    }

    fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// A row's words, with their counts.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + 'a {
        let cells = self.row_starts[row]..self.row_starts[row + 1];
        let words = self.columns[cells.clone()].iter().map(|&word| word as usize);
        words.zip(self.counts[cells].iter().copied())
    }
}

pub(super) fn infinite_cell(name: &str, value: f64, row: usize) -> Error {
    Error::invalid_data(format!("`{name}` is {value}")).at_row(row)
}
