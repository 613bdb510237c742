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

use mle_core::text::Number;
use mle_core::{Error, Result};
use mle_models::ClassifierMetrics;
use mle_models::naive_bayes::{Classifier, Conditional, Features, Labels, NaiveBayes, Statistics};
use serde::{Deserialize, Serialize};

use crate::formula::Formula;
use crate::plot::{Figure, Panel, Series};
use crate::table::{Column, Factor, Rows, Select, Table, TableFile};

/// The most probabilities that the categorical features may have, over all levels and classes.
pub const MAX_PROBABILITIES: usize = 5_000_000;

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
        let (class, features) = formula.features(file, &extras)?;
        if features.is_empty() {
            return Err(Error::invalid_argument("the formula names no feature")
                .with_remedy("list columns after the `~`, or write `.` for all the others"));
        }
        let first_feature = 1 + extras.len();
        Ok(Self { table: file.read(&[vec![class], extras, features].concat())?, first_feature })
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
        labels(self.table.factor(self.response())?)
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
        let mut columns = self.table.columns().skip(self.first_feature);
        columns.try_fold(Features::new(), |features, (name, column)| match column {
            Column::Numbers(numbers) => Ok(features.gaussian(name, numbers)),
            Column::Factor(factor) => Ok(features.categorical(name, labels(factor)?)),
        })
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
    /// [`MAX_PROBABILITIES`].
    pub fn fit(&self, options: NaiveBayes) -> Result<Classifier> {
        let classes = self.classes()?;
        let levels: usize = self.level_counts().map(|column| column.1).sum();
        let (count, widest) = (classes.levels().len(), self.level_counts().max_by_key(|c| c.1));
        if let Some((name, most)) =
            widest.filter(|_| levels.saturating_mul(count) > MAX_PROBABILITIES)
        {
            return Err(Error::invalid_data(format!(
                "`{name}` has {most} levels and `{}` has {count} classes, which takes the model \
                 past its limit of {MAX_PROBABILITIES} probabilities",
                self.response()
            ))
            .with_remedy("if either is an ID, leave it out"));
        }
        Statistics::of(&self.features()?, &classes, self.frequencies())
            .and_then(|statistics| options.estimate(statistics))
            .map_err(|error| self.rows().locate(error, None))
    }

    fn level_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let features = self.table.columns().skip(self.first_feature);
        features.filter_map(|(name, column)| Some((name, column.factor()?.levels.len())))
    }
}

fn labels(factor: &Factor) -> Result<Labels<'_>> {
    Labels::from_codes(&factor.codes, factor.levels.iter().cloned())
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
pub struct NewRows<'a> {
    table: Table,
    /// For each column, the levels that the classifier knows.
    known: Vec<&'a [String]>,
}

impl<'a> NewRows<'a> {
    /// Finds the classifier's features by name. Those that it ignores need not be there.
    ///
    /// # Errors
    /// Those of [`TableFile::read`], and `InvalidData` if a feature is not in the table.
    pub fn read(file: &TableFile, classifier: &'a Classifier) -> Result<Self> {
        let (mut selects, mut known) = (Vec::new(), Vec::new());
        for feature in classifier.features().iter().filter(|feature| !feature.is_ignored()) {
            let (select, levels) = match &feature.conditional {
                Conditional::Categorical { levels, .. } => {
                    (Select::labels(&feature.name), &levels[..])
                }
                _ => (Select::numbers(&feature.name), &[][..]),
            };
            selects.push(select.keep_missing());
            known.push(levels);
        }
        if selects.is_empty() {
            // Only the priors are left, and any column will do to count the rows.
            selects.extend(file.names().next().map(|name| Select::labels(name).keep_missing()));
            known.push(&[]);
        }
        Ok(Self { table: file.read(&selects).map_err(crate::needed)?, known })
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
        let mut columns = self.table.columns().zip(&self.known);
        columns.try_fold(Features::new(), |features, ((name, column), known)| match column {
            Column::Numbers(numbers) => Ok(features.gaussian(name, numbers)),
            Column::Factor(factor) => Ok(features.categorical(name, respelt(factor, known)?)),
        })
    }
}

fn respelt(factor: &Factor, known: &[String]) -> Result<Labels<'static>> {
    let mut levels = known.to_vec();
    let mut code = |(position, label): (Option<u32>, &String)| {
        levels.extend(position.is_none().then(|| label.clone()));
        position.unwrap_or(levels.len() as u32 - 1)
    };
    let new: Vec<u32> =
        factor.positions_in(known).into_iter().zip(&factor.levels).map(&mut code).collect();
    let recode = |&code: &u32| new.get(code as usize).copied().unwrap_or(Labels::MISSING);
    Labels::from_codes(factor.codes.iter().map(recode).collect::<Vec<_>>(), levels)
}

/// Draws a confusion matrix, with each cell shaded by its share of the true class. `rows` says
/// which rows were judged, such as "training rows" or "held-out rows".
pub fn confusion_figure(title: &str, metrics: &ClassifierMetrics, rows: &str) -> Figure {
    let classes = metrics.classes();
    let mut predicted = classes.to_vec();
    predicted.extend((metrics.unpredicted() > 0.0).then(|| "(none)".to_owned()));
    let count = |actual, column| match column < classes.len() {
        true => metrics.count(actual, column),
        false => metrics.unpredicted_in(actual),
    };
    let matrix = Series::heat_map(classes, &predicted, count);
    let (accuracy, loss) = (100.0 * metrics.accuracy(), Number(metrics.log_loss()));
    Figure::new(title)
        .subtitle(format!("On the {rows}: accuracy {accuracy:.1}%, log-loss {loss:.3}"))
        .with(Panel::new("").axes("predicted class", "true class").with(matrix))
}
