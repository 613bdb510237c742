//! Naive Bayes on tables: number columns are Gaussian, and columns of labels categorical.
//!
//! ```
//! use mle_io::classifier::LabelledTable;
//! use mle_io::formula::Formula;
//! use mle_io::table::{ReadOptions, TableFile};
//! use mle_models::NaiveBayes;
//!
//! let text = "fruit,grams\nlime,61\nlime,70\nlime,\nplum,58\nplum,66\n";
//! let file = TableFile::from_reader(text.as_bytes(), &ReadOptions::default())?;
//! let table = LabelledTable::read(&file, &Formula::parse("fruit ~ .")?, None)?;
//! assert_eq!(table.fit(NaiveBayes::new())?.priors(), [0.6, 0.4]);
//! # Ok::<(), mle_core::Error>(())
//! ```

use mle_core::{Error, Result};
use mle_models::naive_bayes::{Classifier, Conditional, Features, Labels, NaiveBayes, Statistics};
use serde::{Deserialize, Serialize};

use crate::formula::Formula;
use crate::table::{Column, Factor, Kind, Rows, Select, Table, TableFile};

/// The most probabilities that the categorical features may have, over all levels and classes.
const MAX_PROBABILITIES: usize = 5_000_000;

/// With fewer rows than this, a column may have no two labels alike and yet be no ID.
const FEWEST_ID_ROWS: usize = 20;

/// The rows that a classifier is fitted to. A row is left out only if its class or its frequency
/// is missing.
#[derive(Clone, Debug)]
pub struct LabelledTable {
    /// The classes, then the frequencies if there are any, and then the features.
    table: Table,
    first_feature: usize,
}

impl LabelledTable {
    /// Reads the columns that a formula names, and perhaps one of frequencies.
    ///
    /// # Errors
    /// Those of [`Formula::features`] and [`TableFile::read`], and `InvalidArgument` if there is no
    /// feature.
    pub fn read(file: &TableFile, formula: &Formula, frequency: Option<&str>) -> Result<Self> {
        let extras: Vec<Select> = frequency.map(Select::frequency).into_iter().collect();
        let (class, mut features) = formula.features(file, &extras)?;
        if features.is_empty() {
            return Err(Error::invalid_argument("the formula names no feature")
                .with_remedy("list columns after the `~`, or write `.` for all the others"));
        }
        let first_feature = 1 + extras.len();
        features.splice(..0, [class].into_iter().chain(extras));
        Ok(Self { table: file.read(&features)?, first_feature })
    }

    /// The name of the column of classes.
    pub fn response(&self) -> &str {
        &self.table.names()[0]
    }

    /// Each row's line, and how many rows were left out.
    pub fn rows(&self) -> &Rows {
        self.table.rows()
    }

    /// Each row's class.
    ///
    /// # Errors
    /// None for a table that [`Self::read`] made.
    pub fn classes(&self) -> Result<Labels<'_>> {
        let Factor { levels, codes } = self.table.factor(self.response())?;
        Labels::from_codes(codes, levels.clone())
    }

    /// How often each row occurred, if a column says so.
    pub fn frequencies(&self) -> Option<&[f64]> {
        (self.first_feature > 1).then(|| self.table.column(1).numbers()).flatten()
    }

    /// The features, borrowed from the table.
    ///
    /// # Errors
    /// None for a table that [`Self::read`] made.
    pub fn features(&self) -> Result<Features<'_>> {
        features(self.table.columns().skip(self.first_feature))
    }

    /// The features that have another label in every row. Such a column gives the fitted rows'
    /// classes away, and says nothing of new rows.
    pub fn id_columns(&self) -> impl Iterator<Item = &str> {
        let rows = self.rows().count();
        let judged = rows >= FEWEST_ID_ROWS && self.frequencies().is_none();
        self.level_counts().filter(move |column| judged && column.1 == rows).map(|column| column.0)
    }

    /// Fits all the rows.
    ///
    /// # Errors
    /// Those of [`NaiveBayes::fit`], placed at their line, and `InvalidData` past
    /// 5,000,000 probabilities.
    pub fn fit(&self, options: NaiveBayes) -> Result<Classifier> {
        let classes = self.classes()?;
        let levels: usize = self.level_counts().map(|column| column.1).sum();
        let (count, widest) = (classes.levels().len(), self.level_counts().max_by_key(|c| c.1));
        // Before any level is copied.
        if let Some((name, most)) = widest
            && (most > Features::MAX_LEVELS || levels.saturating_mul(count) > MAX_PROBABILITIES)
        {
            return Err(Error::invalid_data(format!(
                "`{name}` has {most} levels and `{}` has {count} classes, which takes the model \
                 past its limit of {} levels in a feature or {MAX_PROBABILITIES} probabilities",
                self.response(),
                Features::MAX_LEVELS
            ))
            .with_remedy("if either is an ID, leave it out"));
        }
        let statistics = Statistics::of(&self.features()?, &classes, self.frequencies());
        (statistics.and_then(|statistics| options.estimate(statistics)))
            .map_err(|error| self.rows().locate(error, None))
    }

    fn level_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let features = self.table.columns().skip(self.first_feature);
        features.filter_map(|(name, column)| Some((name, column.factor()?.levels.len())))
    }
}

fn features<'a>(mut columns: impl Iterator<Item = (&'a str, Column<'a>)>) -> Result<Features<'a>> {
    columns.try_fold(Features::new(), |features, (name, column)| match column {
        Column::Numbers(numbers) => Ok(features.gaussian(name, numbers)),
        Column::Factor(Factor { levels, codes }) => {
            Ok(features.categorical(name, Labels::from_codes(codes, levels)?))
        }
    })
}

/// A classifier as a model file holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedClassifier {
    /// The name of the column of classes.
    pub response: String,
    /// The fit. Its features are named for their columns.
    pub classifier: Classifier,
}

/// Every row of a table, in the columns that a classifier reads.
#[derive(Clone, Debug)]
pub struct NewRows {
    table: Table,
}

impl NewRows {
    /// Finds the classifier's features by name. Those that it ignores need not be there.
    ///
    /// # Errors
    /// Those of [`TableFile::read`], and `InvalidData` if a feature is not in the table.
    pub fn read(file: &TableFile, classifier: &Classifier) -> Result<Self> {
        let (mut selects, mut known) = (Vec::new(), Vec::new());
        for feature in classifier.features().iter().filter(|feature| !feature.is_ignored()) {
            let mut kind = Kind::Numbers;
            if let Conditional::Categorical { levels, .. } = &feature.conditional {
                kind = Kind::Labels;
                known.push(levels);
            }
            selects.push(Select::new(&feature.name, kind));
        }
        if selects.is_empty() {
            // Only the priors are left, and any column will do to count the rows.
            selects.extend(file.names().next().map(Select::labels));
        }
        let mut table = file.read_for_model(selects)?;
        for (factor, known) in table.factors.iter_mut().zip(known) {
            *factor = factor.with_levels(known);
        }
        Ok(Self { table })
    }

    /// Each row's line.
    pub fn rows(&self) -> &Rows {
        self.table.rows()
    }

    /// The features that are missing in every row.
    pub fn empty_columns(&self) -> impl Iterator<Item = &str> {
        let rows = self.rows().count();
        let columns = self.table.columns();
        columns.filter(move |(_, cells)| (0..rows).all(|row| cells.is_missing(row))).map(|c| c.0)
    }

    /// The features, with each level spelt as the classifier knows it: `3.0` as `3`, say.
    ///
    /// # Errors
    /// None for rows that [`Self::read`] made.
    pub fn features(&self) -> Result<Features<'_>> {
        features(self.table.columns())
    }
}
