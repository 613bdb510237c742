//! Statistics that can be updated, merged and saved, so that a fit needs no row twice.

use mle_core::{Error, Result};

use super::features::{Column, Features};
use super::labels::{Label, Labels, positions, union};
use super::tally::{Rows, Sums, Tally, different_features};
use crate::metrics::{check_class_count, check_frequencies};

/// All that a naive Bayes fit needs to know of its rows, in memory that does not grow with them.
///
/// Batches may show different classes and levels. They are matched by label.
///
/// ```
/// use mle_models::naive_bayes::{Features, Labels, NaiveBayes, Statistics};
///
/// let batch = |grams: &'static [f64]| Features::new().gaussian("grams", grams);
/// let mut seen = Statistics::of(&batch(&[61.0, 70.0, 64.0]), &Labels::new(["lime"; 3]), None)?;
/// seen.update(&batch(&[58.0, 66.0]), &Labels::new(["plum"; 2]), None)?;
/// assert_eq!(NaiveBayes::new().estimate(seen)?.priors(), [0.6, 0.4]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statistics<L = String> {
    pub(super) classes: Vec<L>,
    pub(super) names: Vec<String>,
    /// The levels of each feature that is categorical.
    pub(super) levels: Vec<Option<Vec<String>>>,
    pub(super) tally: Tally,
}

impl<L: Label> Statistics<L> {
    /// The statistics of one batch of rows. A row whose class is missing does not count.
    ///
    /// # Errors
    /// `InvalidData` for no classes, columns of unequal length, a cell outside its support, a
    /// negative frequency, or more than 4,096 classes, 100,000 levels in a feature or 2²⁷ parameters.
    pub fn of(
        features: &Features,
        classes: &Labels<L>,
        frequencies: Option<&[f64]>,
    ) -> Result<Self> {
        let rows = Rows { classes: classes.levels.len(), codes: &classes.codes, frequencies };
        check_class_count(rows.classes)?;
        check_frequencies(frequencies, features.rows(Some(rows.codes.len()))?)?;
        let levels = |column: &Column| match column {
            Column::Categorical(labels) => Some(labels.levels.clone()),
            _ => None,
        };
        Ok(Self {
            tally: Tally::of(features, rows)?,
            classes: classes.levels.clone(),
            names: features.names.iter().map(ToString::to_string).collect(),
            levels: features.columns.iter().map(levels).collect(),
        })
    }

    /// Adds another batch of rows, which may be empty.
    ///
    /// # Errors
    /// Those of [`Self::of`] and [`Self::merge`]. The statistics are then unchanged.
    pub fn update(
        &mut self,
        features: &Features,
        classes: &Labels<L>,
        frequencies: Option<&[f64]>,
    ) -> Result<()> {
        if classes.levels.is_empty() {
            return features.rows(Some(classes.codes.len())).map(drop);
        }
        self.merge(&Self::of(features, classes, frequencies)?)
    }

    /// Adds the statistics of other rows.
    ///
    /// # Errors
    /// `InvalidArgument` if their features differ. The statistics are then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check()?;
        other.check()?;
        if self.names != other.names {
            return Err(different_features());
        }
        let classes = union(&self.classes, &other.classes);
        check_class_count(classes.len())?;
        let levels = self.levels.iter().zip(&other.levels).map(|pair| match pair {
            (Some(ours), Some(theirs)) => Ok(Some(union(ours, theirs))),
            (None, None) => Ok(None),
            _ => Err(different_features()),
        });
        let levels = levels.collect::<Result<Vec<_>>>()?;
        let mut merged = self.rearranged(&classes, &levels);
        merged.add(&other.rearranged(&classes, &levels))?;
        (self.classes, self.levels, self.tally) = (classes, levels, merged);
        Ok(())
    }

    /// Without the classes and levels that no row has shown.
    pub(super) fn observed(self) -> Self {
        let (width, counts) = (self.classes.len(), &self.tally.class_counts);
        let seen = |counts: &[f64]| counts.iter().any(|&count| count > 0.0);
        let tables = self.levels.iter().zip(&self.tally.features).map(|pair| match pair {
            (Some(levels), Sums::Table(counts)) => Some(levels.iter().zip(counts.chunks(width))),
            _ => None,
        });
        if !counts.contains(&0.0) && tables.clone().flatten().flatten().all(|row| seen(row.1)) {
            return self;
        }
        let levels: Vec<Option<Vec<String>>> = tables
            .map(|rows| Some(rows?.filter(|row| seen(row.1)).map(|row| row.0.clone()).collect()))
            .collect();
        let present = self.classes.iter().zip(counts).filter(|(_, count)| **count > 0.0);
        let classes: Vec<L> = present.map(|(class, _)| class.clone()).collect();
        Self { tally: self.rearranged(&classes, &levels), classes, levels, names: self.names }
    }

    /// The tally laid out for other lists of classes and levels.
    fn rearranged(&self, classes: &[L], levels: &[Option<Vec<String>>]) -> Tally {
        let (sources, width) = (positions(classes, &self.classes), self.classes.len());
        let sums = |(index, sums): (usize, &Sums)| match sums {
            Sums::Gaussian(moments) => Sums::Gaussian(pick(moments, &sources).collect()),
            Sums::Family(estimators) => Sums::Family(pick(estimators, &sources).collect()),
            Sums::Table(counts) => {
                let rows = match (&levels[index], &self.levels[index]) {
                    (Some(new), Some(old)) => positions(new, old),
                    _ => (0..counts.len() / width).map(Some).collect(),
                };
                let row = |row: Option<usize>| row.map_or(&[][..], |row| &counts[row * width..]);
                Sums::Table(rows.into_iter().flat_map(|at| pick(row(at), &sources)).collect())
            }
        };
        Tally {
            class_counts: pick(&self.tally.class_counts, &sources).collect(),
            features: self.tally.features.iter().enumerate().map(sums).collect(),
        }
    }

    /// Statistics that were read from outside may have any shape.
    pub(super) fn check(&self) -> Result<()> {
        let (classes, features) = (self.classes.len(), self.names.len());
        check_class_count(classes)?;
        let fits = |(levels, sums): (&Option<Vec<String>>, &Sums)| match (levels, sums) {
            (Some(levels), Sums::Table(counts)) => counts.len() == levels.len() * classes,
            (None, Sums::Table(counts)) => counts.len().is_multiple_of(classes),
            (None, Sums::Gaussian(moments)) => moments.len() == classes,
            (None, Sums::Family(estimators)) => estimators.len() == classes,
            _ => false,
        };
        let lengths = [self.tally.class_counts.len(), self.levels.len(), self.tally.features.len()];
        if lengths == [classes, features, features]
            && self.levels.iter().zip(&self.tally.features).all(fits)
        {
            return Ok(());
        }
        Err(Error::invalid_data("the statistics do not fit their own classes and features"))
    }
}

/// The items at `sources`, and an empty one where there is no source.
fn pick<T: Clone + Default>(items: &[T], sources: &[Option<usize>]) -> impl Iterator<Item = T> {
    sources.iter().map(|source| source.and_then(|at| items.get(at)).cloned().unwrap_or_default())
}
