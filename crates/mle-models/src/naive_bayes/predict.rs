//! Class probabilities for new rows, and how well they match known classes.

use std::ops::Range;

use mle_core::{Buffer, Error, Result, chunks, vectorize};

use super::features::Column;
use super::labels::{positions, union};
use super::score::{Scorer, Scores, Term};
use super::tally::Rows;
use super::{Classifier, Explanation, Features, Label, Labels};
use crate::metrics::{ClassifierMetrics, check_frequencies, first_best, judge};

/// Every row's class probabilities. A row that is impossible in every class has none, and asking
/// for them gives an error that names the features at fault.
#[derive(Debug)]
pub struct Predictions<'a, L = String> {
    classes: &'a [L],
    scorer: Scorer<'a>,
    rows: Range<usize>,
    /// Row by row. An impossible row holds zeros.
    probabilities: Buffer,
}

/// A level that the fit never saw, and that was left out like a missing cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnseenLevel<'a> {
    /// The feature's name.
    pub feature: &'a str,
    /// The level.
    pub level: &'a str,
    /// How many rows hold it.
    pub rows: usize,
}

impl<L: Label> Classifier<L> {
    /// Finds each row's class probabilities. A missing cell, or a level that the fit never saw, is
    /// left out of its row's product.
    ///
    /// # Errors
    /// `InvalidData` if a feature is absent or of another kind, the columns differ in length, or a
    /// cell is infinite or outside its family's support.
    pub fn predict<'a>(&'a self, features: &'a Features<'a>) -> Result<Predictions<'a, L>> {
        self.predict_rows(features, 0..usize::MAX)
    }

    /// The same for those of `rows` that there are, so that many need not be held at once. They keep
    /// their numbers.
    pub fn predict_rows<'a>(
        &'a self,
        features: &'a Features<'a>,
        rows: Range<usize>,
    ) -> Result<Predictions<'a, L>> {
        let scorer = Scorer::new(&self.model, &self.logarithms, features, features.rows(None)?)?;
        let rows = rows.start..rows.end.min(scorer.rows);
        let probabilities = scorer.probabilities(rows.clone())?;
        Ok(Predictions { classes: &self.classes, scorer, rows, probabilities })
    }

    /// Judges the predictions for rows whose classes are known. Rows of frequency 0, and rows whose
    /// class is missing, do not count.
    ///
    /// The tally has the classes of `actual` as well as the classifier's own. So the folds of a
    /// cross-validation can be merged, even if one of their fits saw no row of some class.
    ///
    /// # Errors
    /// Those of [`Self::predict`], and `InvalidData` for a negative frequency.
    pub fn evaluate(
        &self,
        features: &Features,
        actual: &Labels<L>,
        frequencies: Option<&[f64]>,
    ) -> Result<ClassifierMetrics> {
        let rows = features.rows(Some(actual.codes.len()))?;
        check_frequencies(frequencies, rows)?;
        let scorer = Scorer::new(&self.model, &self.logarithms, features, rows)?;
        let rows = Rows { classes: actual.levels.len(), codes: &actual.codes, frequencies };
        let (predicted, loss) = scorer.judge(rows, &positions(&actual.levels, &self.classes))?;

        let all = union(&self.classes, &actual.levels);
        let [given, fitted] = [&actual.levels, &self.classes]
            .map(|classes| positions(classes, &all).into_iter().flatten().collect::<Vec<_>>());
        let outcome = |row: usize| {
            (given[rows.codes[row] as usize], predicted[row].map(|class| fitted[class as usize]))
        };
        let mut metrics = ClassifierMetrics::new(&all)?;
        metrics.add((0..predicted.len()).map(|row| rows.weight(row)), outcome, loss);
        Ok(metrics)
    }
}

impl<'a, L: Label> Predictions<'a, L> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A row's probabilities, in the order of [`Classifier::classes`].
    ///
    /// # Errors
    /// `InvalidData` if the row is impossible in every class, and `InvalidArgument` if it was
    /// not predicted.
    pub fn probabilities(&self, row: usize) -> Result<&[f64]> {
        match self.stored(row) {
            Some(probabilities) if self.is_possible(row) => Ok(probabilities),
            Some(_) => Err(self.scorer.row(row)?.impossible(self.classes)),
            None => Err(Error::invalid_argument("this row was not predicted").at_row(row)),
        }
    }

    /// Whether a row is possible in some class, and so has a prediction.
    pub fn is_possible(&self, row: usize) -> bool {
        self.stored(row).is_some_and(|probabilities| probabilities.iter().any(|&p| p > 0.0))
    }

    fn stored(&self, row: usize) -> Option<&[f64]> {
        self.probabilities.chunks(self.classes.len()).nth(row.checked_sub(self.rows.start)?)
    }

    /// The index of a row's likeliest class. Of classes that tie, it is the first.
    ///
    /// # Errors
    /// Those of [`Self::probabilities`].
    pub fn index(&self, row: usize) -> Result<usize> {
        let probabilities = self.probabilities(row)?;
        let best = probabilities.iter().copied().fold(0.0, f64::max);
        Ok(first_best(probabilities.iter().map(|p| (best - p) / best)).unwrap_or(0))
    }

    /// A row's likeliest class, as its label was given.
    ///
    /// # Errors
    /// Those of [`Self::probabilities`].
    pub fn class(&self, row: usize) -> Result<&'a L> {
        Ok(&self.classes[self.index(row)?])
    }

    /// Each feature's share in choosing a row's class over `rival`, or else over the runner-up.
    ///
    /// # Errors
    /// Those of [`Self::probabilities`], and `InvalidArgument` if `rival` is no class.
    pub fn explain(&self, row: usize, rival: Option<&L>) -> Result<Explanation<'a, L>> {
        let (class, row) = (self.index(row)?, self.scorer.row(row)?);
        let rival = match rival {
            None => row.runner_up(class),
            Some(rival) => (self.classes.iter().position(|known| known == rival))
                .ok_or_else(|| Error::invalid_argument(format!("there is no class `{rival}`")))?,
        };
        Ok(row.explain(self.classes, class, rival))
    }

    /// The levels in any row of the features that the fit never saw.
    pub fn unseen_levels(&self) -> Vec<UnseenLevel<'a>> {
        let mut unseen = Vec::new();
        for Term { feature, column, starts, .. } in &self.scorer.terms {
            let Column::Categorical(Labels { codes, levels }) = column else { continue };
            let missing = starts[levels.len()];
            if !starts[..levels.len()].contains(&missing) {
                continue;
            }
            let mut counts = vec![0; starts.len()];
            codes.iter().for_each(|&code| counts[levels.len().min(code as usize)] += 1);
            for ((level, &start), rows) in levels.iter().zip(starts).zip(counts) {
                let is_unseen = start == missing && rows > 0;
                unseen.extend(is_unseen.then(|| UnseenLevel {
                    feature: &feature.name,
                    level,
                    rows,
                }));
            }
        }
        unseen
    }
}

impl Scorer<'_> {
    fn probabilities(&self, rows: Range<usize>) -> Result<Buffer> {
        let classes = self.ln_priors.len();
        let mut probabilities = Buffer::zeros(rows.len() * classes);
        let pieces = probabilities.chunks_mut(self.chunk_rows * classes).enumerate();
        let filled = chunks::map(pieces, |(chunk, piece)| {
            let mut room = Vec::new();
            for (block, out) in piece.chunks_mut(self.block_rows * classes).enumerate() {
                let start = rows.start + chunk * self.chunk_rows + block * self.block_rows;
                let rows = start..start + out.len() / classes;
                normalise(self.score(rows, &|_| true, &mut room)?, out);
            }
            Ok(())
        });
        filled.into_iter().collect::<Result<()>>()?;
        Ok(probabilities)
    }

    /// Each row's predicted class, and the summed loss. `fitted` has the model's index for each code
    /// of `actual`. No thread keeps a confusion matrix, which may be far larger than its rows.
    fn judge(&self, actual: Rows, fitted: &[Option<usize>]) -> Result<(Vec<Option<u16>>, f64)> {
        let mut predicted = vec![None; self.rows];
        let pieces = predicted.chunks_mut(self.chunk_rows).enumerate();
        let losses = chunks::map(pieces, |(chunk, piece)| {
            let (mut room, mut loss) = (Vec::new(), 0.0);
            for (block, out) in piece.chunks_mut(self.block_rows).enumerate() {
                let start = chunk * self.chunk_rows + block * self.block_rows;
                let counts = |row| actual.weight(row) > 0.0;
                let scores = self.score(start..start + out.len(), &counts, &mut room)?;
                let class = |at: usize| fitted[actual.codes[start + at] as usize];
                loss += judge(scores.columns, class, |at| actual.weight(start + at), out)?;
            }
            Ok(loss)
        });
        Ok((predicted, losses.into_iter().sum::<Result<f64>>()?))
    }
}

/// Turns a block's columns of scores into rows of probabilities.
fn normalise(Scores { columns, peaks }: Scores, out: &mut [f64]) {
    let (rows, classes) = (peaks.len(), columns.len() / peaks.len());
    let mut totals = vec![0.0; rows];
    vectorize!(|lanes| {
        for column in columns.chunks_exact_mut(rows) {
            for ((score, &peak), total) in column.iter_mut().zip(&*peaks).zip(&mut totals) {
                *score = if peak > f64::NEG_INFINITY { lanes.exp(*score - peak) } else { 0.0 };
                *total += *score;
            }
        }
        for total in &mut totals {
            *total = 1.0 / total.max(1.0);
        }
        for (class, column) in columns.chunks_exact(rows).enumerate() {
            for ((out, odds), scale) in out.chunks_exact_mut(classes).zip(column).zip(&totals) {
                out[class] = odds * scale;
            }
        }
    });
}
