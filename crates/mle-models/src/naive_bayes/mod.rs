//! Naive Bayes: one classifier over Gaussian, categorical, count and other features.
//!
//!   P(y | x) ∝ P(y) ∏ⱼ P(xⱼ | y)
//!
//! The joint likelihood splits into a factor for the classes and one for each feature in each
//! class, so every estimate has a closed form. A missing cell drops out of its own factor alone.
//!
//! ```
//! use mle_models::naive_bayes::{Features, Labels, NaiveBayes};
//!
//! let fruit = Labels::new(["lime", "lime", "lime", "plum", "plum"]);
//! let seen = Features::new()
//!     .gaussian("grams", &[61.0, 70.0, f64::NAN, 58.0, 66.0])
//!     .categorical("skin", Labels::new(["rough", "rough", "smooth", "smooth", "smooth"]));
//! let classifier = NaiveBayes::new().fit(&seen, &fruit)?;
//!
//! let new = Features::new().gaussian("grams", &[60.0]).categorical("skin", Labels::new(["smooth"]));
//! assert_eq!(classifier.predict(&new)?.class(0)?, &"plum");
//! # Ok::<(), mle_core::Error>(())
//! ```

mod classifier;
mod contrast;
mod estimate;
mod features;
mod labels;
mod predict;
mod report;
#[cfg(feature = "serde")]
mod saved;
mod score;
mod statistics;
mod tally;

use mle_core::{Domain, Parameter, Result};

pub use classifier::{Classifier, Conditional, Feature};
pub use contrast::Explanation;
pub use features::{Features, SparseCounts};
pub use labels::{Label, Labels};
pub use predict::{Predictions, UnseenLevel};
pub use statistics::Statistics;

use tally::Rows;

/// The options of a naive Bayes fit. By default the estimates are the exact MLEs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NaiveBayes {
    smoothing: f64,
    shrinkage: f64,
}

impl NaiveBayes {
    /// No smoothing and no shrinkage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `alpha` to the count of each level, word or Bernoulli outcome in each class. The priors
    /// stay as they are.
    pub fn smoothing(self, alpha: f64) -> Self {
        Self { smoothing: alpha, ..self }
    }

    /// Moves each class's variance of a Gaussian feature this `share` of the way, from 0 to 1,
    /// toward the same feature's variance pooled within all classes.
    pub fn shrinkage(self, share: f64) -> Self {
        Self { shrinkage: share, ..self }
    }

    /// Fits the rows whose class is not missing.
    ///
    /// # Errors
    /// Those of [`Statistics::of`] and of [`Self::estimate`].
    pub fn fit<L: Label>(&self, features: &Features, classes: &Labels<L>) -> Result<Classifier<L>> {
        self.fit_rows(features, classes, None)
    }

    /// Fits rows that each occurred as often as their frequency says. A row of frequency 0 is
    /// ignored entirely, so a class or a level that only such rows show is not in the model.
    ///
    /// # Errors
    /// Those of [`Statistics::of`] and of [`Self::estimate`].
    pub fn fit_weighted<L: Label>(
        &self,
        features: &Features,
        classes: &Labels<L>,
        frequencies: &[f64],
    ) -> Result<Classifier<L>> {
        self.fit_rows(features, classes, Some(frequencies))
    }

    fn fit_rows<L: Label>(
        &self,
        features: &Features,
        classes: &Labels<L>,
        frequencies: Option<&[f64]>,
    ) -> Result<Classifier<L>> {
        let mut classifier = self.estimate(Statistics::of(features, classes, frequencies)?)?;
        for (feature, column) in classifier.model.features.iter_mut().zip(&features.columns) {
            // The likelihood of some families needs the rows again.
            if let (None, Conditional::Family { distributions }, Some(values)) =
                (feature.log_likelihood, &feature.conditional, column.numbers())
            {
                let fitted = labels::positions(&classes.levels, &classifier.classes);
                let of_class: Vec<_> = fitted.iter().map(|at| distributions.get((*at)?)).collect();
                let rows = Rows { classes: fitted.len(), codes: &classes.codes, frequencies };
                feature.log_likelihood = Some(rows.log_likelihood(values, &of_class)?);
            }
        }
        Ok(classifier)
    }

    fn check(&self) -> Result<()> {
        Parameter::new("smoothing", Domain::NON_NEGATIVE).check(self.smoothing)?;
        Parameter::new("shrinkage", Domain::PROBABILITY).check(self.shrinkage)
    }
}
