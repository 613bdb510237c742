//! How well a classifier predicts: its confusion matrix, accuracy and log-loss.

use std::fmt;

use mle_core::text::Number;
use mle_core::{Error, Result, vectorize};
use mle_optim::aligned;

/// Scores this close to the best are tied, and the first of them wins. Rounding then cannot choose
/// between classes whose probabilities are equal on paper.
const TIE: f64 = 1e-12;
/// Rows whose scores stay in the cache.
const BLOCK_ROWS: usize = 256;
/// With more classes than this, a confusion matrix is too wide to print.
pub(crate) const MOST_CLASSES_SHOWN: usize = 12;

/// Predictions tallied against the true classes. Tallies of different rows can be merged.
///
/// The figures describe whatever rows were given. On the rows that a model was fitted to they
/// flatter it, so say which rows they were.
///
/// ```
/// use mle_models::ClassifierMetrics;
///
/// // For a logistic model, the first class scores 0 and the second scores the log-odds.
/// let mut metrics = ClassifierMetrics::new(["no", "yes"])?;
/// metrics.update(&[0, 1, 1], &[0.0, 0.0, 0.0, -2.0, 3.0, -0.5], None)?;
/// assert_eq!(metrics.count(1, 0), 1.0);
/// assert_eq!(metrics.accuracy(), 2.0 / 3.0);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ClassifierMetrics {
    classes: Vec<String>,
    /// For each true class, the count of each predicted class, and then of rows with no prediction.
    counts: Vec<Vec<f64>>,
    /// −Σ w ln P(true class).
    loss: f64,
}

impl ClassifierMetrics {
    /// The most classes that a confusion matrix may have.
    pub const MAX_CLASSES: usize = 4096;

    /// An empty tally over these classes.
    ///
    /// # Errors
    /// `InvalidData` for no classes, or more than [`Self::MAX_CLASSES`].
    pub fn new(classes: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let classes: Vec<String> = classes.into_iter().map(|class| class.to_string()).collect();
        check_class_count(classes.len())?;
        Ok(Self { counts: vec![vec![0.0; classes.len() + 1]; classes.len()], classes, loss: 0.0 })
    }

    /// Tallies rows, given the index of each one's true class.
    ///
    /// `ln_scores` holds one column for each class, end to end, as `DMatrix::as_slice` gives them.
    /// A row's scores are its log probabilities, plus any constant. A row whose scores are all −∞
    /// has no prediction, and counts as wrong. A row of frequency 0 may hold anything.
    ///
    /// # Errors
    /// `InvalidData` for lengths that disagree, an unknown class, a negative frequency, or a score
    /// that is NaN or +∞. The tally is then unchanged.
    pub fn update(
        &mut self,
        actual: &[u32],
        ln_scores: &[f64],
        frequencies: Option<&[f64]>,
    ) -> Result<()> {
        let (rows, classes) = (actual.len(), self.classes.len());
        check_frequencies(frequencies, rows)?;
        if ln_scores.len() != rows * classes {
            return Err(Error::invalid_data(format!(
                "there are {} scores for {rows} rows of {classes} classes",
                ln_scores.len()
            )));
        }
        let weight = |row: usize| frequencies.map_or(1.0, |frequencies| frequencies[row]);
        let is_unknown = |&row: &usize| actual[row] as usize >= classes && weight(row) > 0.0;
        if let Some(row) = (0..rows).find(is_unknown) {
            let cause = format!("class {} is not among the {classes} classes", actual[row]);
            return Err(Error::invalid_data(cause).at_row(row));
        }
        let mut predicted = vec![None; rows];
        let loss = judge(ln_scores, |row| Some(actual[row] as usize), weight, &mut predicted)?;
        let outcome = |row: usize| (actual[row] as usize, predicted[row].map(usize::from));
        self.add((0..rows).map(weight), outcome, loss);
        Ok(())
    }

    /// Counts rows of these weights, given the true and the predicted class of each that counts.
    pub(crate) fn add(
        &mut self,
        weights: impl Iterator<Item = f64>,
        outcome: impl Fn(usize) -> (usize, Option<usize>),
        loss: f64,
    ) {
        for (row, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
            let (actual, predicted) = outcome(row);
            self.counts[actual][predicted.unwrap_or(self.classes.len())] += weight;
        }
        self.loss += loss;
    }

    /// Adds the tally of other rows, such as another fold.
    ///
    /// # Errors
    /// `InvalidArgument` if its classes differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.classes != other.classes {
            return Err(Error::invalid_argument("the two tallies have different classes"));
        }
        let pairs = self.counts.iter_mut().flatten().zip(other.counts.iter().flatten());
        pairs.for_each(|(count, more)| *count += more);
        self.loss += other.loss;
        Ok(())
    }

    /// The names of the classes, in the order of their indices.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn n(&self) -> f64 {
        self.counts.iter().flatten().sum()
    }

    /// A cell of the confusion matrix. It is 0 for an index that names no class.
    pub fn count(&self, actual: usize, predicted: usize) -> f64 {
        let known = actual.max(predicted) < self.classes.len();
        if known { self.counts[actual][predicted] } else { 0.0 }
    }

    /// How many rows had no prediction, because every class was impossible.
    pub fn unpredicted(&self) -> f64 {
        (0..self.classes.len()).map(|actual| self.unpredicted_in(actual)).sum()
    }

    /// The same among the rows of one true class.
    pub fn unpredicted_in(&self, actual: usize) -> f64 {
        self.counts.get(actual).map_or(0.0, |row| row[self.classes.len()])
    }

    /// The share of the rows that were predicted rightly. It is NaN for no rows.
    pub fn accuracy(&self) -> f64 {
        (0..self.classes.len()).map(|class| self.counts[class][class]).sum::<f64>() / self.n()
    }

    /// The mean of −ln P(true class). Nothing is clipped, so it is ∞ if a true class was given
    /// probability 0.
    pub fn log_loss(&self) -> f64 {
        self.loss / self.n()
    }
}

/// Fills in each row's predicted class from its scores, and returns −Σ w ln P(true class). A true
/// class of `None` has no score, and so probability 0.
pub(crate) fn judge(
    ln_scores: &[f64],
    actual: impl Fn(usize) -> Option<usize>,
    weight: impl Fn(usize) -> f64,
    predicted: &mut [Option<u16>],
) -> Result<f64> {
    let (rows, mut loss) = (predicted.len(), 0.0);
    for start in (0..rows).step_by(BLOCK_ROWS) {
        let block = start..rows.min(start + BLOCK_ROWS);
        let columns = ln_scores.chunks_exact(rows).map(|column| &column[block.clone()]);
        let (mut peaks, mut ln_totals) = ([0.0; BLOCK_ROWS], [0.0; BLOCK_ROWS]);
        vectorize!(|lanes| {
            row_maxima(columns.clone(), &mut peaks);
            for column in columns {
                for ((total, score), peak) in ln_totals.iter_mut().zip(column).zip(&peaks) {
                    *total += lanes.exp(score - peak);
                }
            }
            for total in &mut ln_totals {
                *total = lanes.ln(*total);
            }
        });
        for row in block.filter(|&row| weight(row) > 0.0) {
            let (scores, peak) = (ln_scores[row..].iter().step_by(rows), peaks[row - start]);
            if !scores.clone().all(|&score| score < f64::INFINITY) {
                return Err(Error::invalid_data("a class's score is NaN or +∞").at_row(row));
            }
            predicted[row] = first_best(scores.map(|score| peak - score)).map(|class| class as u16);
            loss += match actual(row).filter(|_| peak > f64::NEG_INFINITY) {
                Some(class) => {
                    weight(row) * (ln_totals[row - start] + (peak - ln_scores[class * rows + row]))
                }
                None => f64::INFINITY,
            };
        }
    }
    Ok(loss)
}

/// The index of the winning class, given how far each class falls short of the best, in log
/// probability or as a share of the best probability.
pub(crate) fn first_best(mut shortfalls: impl Iterator<Item = f64>) -> Option<usize> {
    shortfalls.position(|shortfall| shortfall <= TIE)
}

/// Each row's largest score. NaN is passed over.
#[inline(always)]
pub(crate) fn row_maxima<'a>(columns: impl Iterator<Item = &'a [f64]>, peaks: &mut [f64]) {
    peaks.fill(f64::NEG_INFINITY);
    for column in columns {
        for (peak, &score) in peaks.iter_mut().zip(column) {
            *peak = if score > *peak { score } else { *peak };
        }
    }
}

pub(crate) fn check_class_count(classes: usize) -> Result<()> {
    match classes {
        0 => Err(Error::invalid_data("there are no classes")),
        1..=ClassifierMetrics::MAX_CLASSES => Ok(()),
        _ => Err(Error::invalid_data(format!(
            "there are {classes} classes, and the limit is {}",
            ClassifierMetrics::MAX_CLASSES
        ))
        .with_remedy("check that the response is a class, and not an ID or a measurement")),
    }
}

pub(crate) fn check_frequencies(frequencies: Option<&[f64]>, rows: usize) -> Result<()> {
    let Some(frequencies) = frequencies else { return Ok(()) };
    if frequencies.len() != rows {
        let cause = format!("there are {} frequencies for {rows} rows", frequencies.len());
        return Err(Error::invalid_data(cause));
    }
    frequencies.iter().position(|w| !(0.0..f64::INFINITY).contains(w)).map_or(Ok(()), |row| {
        let value = Number(frequencies[row]);
        Err(Error::invalid_data(format!("a frequency must be finite and at least 0, not {value}"))
            .at_row(row))
    })
}

/// A sum of frequencies, without the last digits that rounding leaves in it.
pub(crate) fn shown_count(count: f64) -> String {
    if count.fract() == 0.0 { Number(count).to_string() } else { format!("{:.6}", Number(count)) }
}

/// The accuracy and log-loss on one line, and then the confusion matrix.
impl fmt::Display for ClassifierMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (accuracy, loss) = (Number(self.accuracy()), Number(self.log_loss()));
        writeln!(f, "accuracy {accuracy:.4}, log-loss {loss:.4}\n")?;
        let whole = self.classes.len() <= MOST_CLASSES_SHOWN;
        let width = self.classes.len() + usize::from(self.unpredicted() > 0.0);
        let header: Vec<&str> = if whole {
            let predicted = self.classes.iter().map(String::as_str).chain(["(none)"]).take(width);
            ["true \\ predicted"].into_iter().chain(predicted).collect()
        } else {
            vec!["true class", "rows", "predicted rightly"]
        };
        let row = |(class, counts): (usize, &Vec<f64>)| {
            let brief = [counts.iter().sum(), counts[class]];
            let cells = if whole { &counts[..width] } else { &brief };
            let name = self.classes[class].clone();
            [name].into_iter().chain(cells.iter().copied().map(shown_count)).collect()
        };
        let rows: Vec<Vec<String>> = self.counts.iter().enumerate().map(row).collect();
        f.write_str(aligned(&header, &rows).trim_end())
    }
}

/// The figures for a report. `confusion` has a row for each true class.
#[cfg(feature = "serde")]
impl serde::Serialize for ClassifierMetrics {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        let confusion: Vec<_> = self.counts.iter().map(|row| &row[..self.classes.len()]).collect();
        let mut report = serializer.serialize_struct("ClassifierMetrics", 6)?;
        report.serialize_field("n", &self.n())?;
        report.serialize_field("accuracy", &self.accuracy())?;
        report.serialize_field("log_loss", &self.log_loss())?;
        report.serialize_field("classes", &self.classes)?;
        report.serialize_field("confusion", &confusion)?;
        report.serialize_field("unpredicted", &self.unpredicted())?;
        report.end()
    }
}
