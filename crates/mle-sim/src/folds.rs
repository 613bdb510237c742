//! Stratified k-fold cross-validation of classifiers.

use std::collections::BTreeMap;
use std::fmt;

use mle_core::text::Number;
use mle_core::{Error, Result};
use mle_models::ClassifierMetrics;
use mle_models::naive_bayes::{Features, Label, Labels, NaiveBayes};
use mle_models::regression::RegressionFit;
use rand::{Rng, RngExt};

use crate::Seed;
use crate::refit::labelled_frequencies;
use crate::sampler::counts::binomial;

/// Splits the rows at random into folds, and judges each by a fit of the others.
///
/// The folds' sizes differ by at most one row, and so do their numbers of each class. A row of
/// frequency f counts as f rows, which may fall in different folds.
///
/// ```
/// use mle_models::naive_bayes::{Features, Labels, NaiveBayes};
/// use mle_sim::{Folds, Seed};
///
/// let grams = Features::new().gaussian("grams", &[61.0, 64.0, 70.0, 66.0, 28.0, 31.0, 35.0, 33.0]);
/// let fruit = Labels::new([["lime"; 4], ["plum"; 4]].concat());
/// let judged = Folds::new(4, Seed(1)).naive_bayes(NaiveBayes::new(), &grams, &fruit, None)?;
/// assert_eq!(judged.held_out.accuracy(), 1.0);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Folds<'a> {
    count: usize,
    seed: Seed,
    observer: &'a (dyn Fn() + Sync),
}

/// How a classifier does on rows that it has not seen.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// What repeats them.
    pub seed: Seed,
    /// The tally over all the rows, each judged once.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub held_out: ClassifierMetrics,
    /// The accuracy within each fold.
    pub fold_accuracies: Vec<f64>,
}

impl<'a> Folds<'a> {
    /// The most folds that there may be.
    pub const MOST: usize = 100_000;

    /// So many folds.
    pub fn new(count: usize, seed: Seed) -> Self {
        Self { count, seed, observer: &|| () }
    }

    /// Calls `observer` after each fold.
    pub fn observer(self, observer: &'a (dyn Fn() + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// Cross-validates naive Bayes.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn naive_bayes<L: Label>(
        &self,
        options: NaiveBayes,
        features: &Features,
        classes: &Labels<L>,
        frequencies: Option<&[f64]>,
    ) -> Result<CrossValidation> {
        self.run(classes.codes(), frequencies, |training, held_out| {
            let classifier = options.fit_weighted(features, classes, training)?;
            classifier.evaluate(features, classes, Some(held_out))
        })
    }

    /// Cross-validates a binomial or multinomial regression. A row of several trials stays whole,
    /// and such rows are not stratified.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and `InvalidArgument` if the response has no classes.
    pub fn regression(&self, fit: &RegressionFit) -> Result<CrossValidation> {
        let family = fit.model().family();
        if !family.has_classes() {
            let title = family.title();
            return Err(Error::invalid_argument(format!(
                "{title} has no classes to cross-validate"
            )));
        }
        let class = |&y: &f64| if fit.trials().is_some() { 0 } else { y as u32 };
        let classes: Vec<u32> = fit.y()?.iter().map(class).collect();
        self.run(&classes, fit.frequencies(), |training, held_out| {
            fit.refit_with_frequencies(training)?.metrics_with_frequencies(held_out)
        })
    }

    /// Cross-validates any classifier. For each fold, `judge` gets the rows' frequencies in the
    /// training set and in the fold. A row whose class is [`Labels::MISSING`] is in neither.
    ///
    /// # Errors
    /// - `InvalidArgument` for under 2 folds, or more than the rows or [`Self::MOST`].
    /// - `InvalidData` for a frequency that is not whole.
    /// - The error of the first fold that fails, since the rest would flatter the model.
    pub fn run(
        &self,
        classes: &[u32],
        frequencies: Option<&[f64]>,
        judge: impl Fn(&[f64], &[f64]) -> Result<ClassifierMetrics>,
    ) -> Result<CrossValidation> {
        let (all, folds) = (labelled_frequencies(classes, frequencies)?, self.count);
        let most = all.iter().sum::<f64>().min(Self::MOST as f64);
        if folds < 2 || folds as f64 > most {
            return Err(Error::invalid_argument(format!(
                "these rows allow from 2 to {most} folds, not {folds}"
            )));
        }
        let mut strata: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (row, &class) in classes.iter().enumerate() {
            strata.entry(class).or_default().push(row);
        }
        let (mut left, mut fold_accuracies) = (all.clone(), Vec::new());
        let mut judge_fold = |fold: usize| {
            let held_out = self.deal(fold, strata.values(), &all, &mut left);
            let training: Vec<f64> =
                all.iter().zip(&held_out).map(|(all, out)| all - out).collect();
            let context = format!("without fold {} of {folds},", fold + 1);
            let metrics =
                judge(&training, &held_out).map_err(|error| error.preceded_by(&context))?;
            fold_accuracies.push(metrics.accuracy());
            (self.observer)();
            Ok(metrics)
        };
        let mut held_out = judge_fold(0)?;
        (1..folds).try_for_each(|fold| held_out.merge(&judge_fold(fold)?))?;
        Ok(CrossValidation { folds, seed: self.seed, held_out, fold_accuracies })
    }

    /// Takes one fold's frequencies at random from those that are `left`. It gets as many of each
    /// class as it would if all the rows were dealt round the folds, one class after another.
    fn deal<'s>(
        &self,
        fold: usize,
        strata: impl Iterator<Item = &'s Vec<usize>>,
        all: &[f64],
        left: &mut [f64],
    ) -> Vec<f64> {
        let (mut held_out, mut rng) = (vec![0.0; all.len()], self.seed.child(fold).rng());
        let dealt = |rows: f64| ((rows - fold as f64) / self.count as f64).ceil();
        let mut before = 0.0;
        for rows in strata {
            let sum = |of: &[f64]| rows.iter().map(|&row| of[row]).sum::<f64>();
            let (size, mut pool) = (sum(all), sum(left));
            let mut wanted = dealt(before + size) - dealt(before);
            before += size;
            for &row in rows {
                held_out[row] = taken(left[row], pool, wanted, &mut rng);
                (pool, wanted) = (pool - left[row], wanted - held_out[row]);
                left[row] -= held_out[row];
            }
        }
        held_out
    }
}

/// How many of `own` rows are among `wanted` that are taken at random from a `pool`.
fn taken(own: f64, pool: f64, wanted: f64, rng: &mut impl Rng) -> f64 {
    let (few, many) = (own.min(wanted), own.max(wanted));
    if few > 10_000.0 {
        // With replacement: the counts are then so large that the difference does not show.
        return binomial(few, many / pool, rng).max(own + wanted - pool);
    }
    (0..few as u32).fold(0.0, |hits, step| {
        hits + f64::from(rng.random::<f64>() * (pool - f64::from(step)) < many - hits)
    })
}

impl fmt::Display for CrossValidation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { folds, seed, held_out, fold_accuracies } = self;
        let end = |pick: fn(f64, f64) -> f64| {
            Number(fold_accuracies.iter().copied().fold(f64::NAN, pick))
        };
        writeln!(f, "On held-out rows ({folds} folds, seed {seed}): {held_out}\n")?;
        write!(f, "The folds' accuracies run from {:.3} to {:.3}.", end(f64::min), end(f64::max))
    }
}
