//! The fitted model.

use mle_core::{Categorical, Distribution, Domain, Error, Normal, Parameter, Result};

use super::score::Logarithms;
use super::{Label, NaiveBayes};

/// A fitted naive Bayes classifier, whose classes are the labels that it was given.
///
/// It prints as a table of its estimates. With the `serde` feature, loading checks every number.
#[derive(Clone, Debug)]
pub struct Classifier<L = String> {
    pub(super) classes: Vec<L>,
    pub(super) model: Model,
    pub(super) logarithms: Logarithms,
}

/// All of a classifier that does not depend on the type of its labels.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Model {
    pub(super) options: NaiveBayes,
    pub(super) class_counts: Vec<f64>,
    /// The priors that were given in place of the classes' shares.
    pub(super) priors: Option<Vec<f64>>,
    pub(super) features: Vec<Feature>,
}

/// One feature of a fitted classifier.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Feature {
    /// The name of its column.
    pub name: String,
    /// For each class, how many cells or words the estimates rest on.
    pub counts: Vec<f64>,
    /// Its part of the joint log-likelihood, if that is known.
    pub log_likelihood: Option<f64>,
    /// Its distribution within each class.
    pub conditional: Conditional,
}

/// A feature's distribution within each class. Lists follow the order of the classes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Conditional {
    /// A normal distribution.
    Gaussian {
        /// Each class's mean.
        means: Vec<f64>,
        /// Each class's standard deviation.
        std_devs: Vec<f64>,
    },
    /// A probability for each level that was seen.
    Categorical {
        /// The levels.
        levels: Vec<String>,
        /// P(level | class), at `level * classes + class`.
        probabilities: Vec<f64>,
    },
    /// A probability for each word of a vocabulary.
    Multinomial {
        /// P(word | class), at `word * classes + class`.
        probabilities: Vec<f64>,
    },
    /// A member of some other family.
    Family {
        /// Each class's distribution.
        distributions: Vec<Distribution>,
    },
    /// The feature had the same value in every row, so it is ignored.
    Constant {
        /// That value, as it prints.
        value: String,
    },
    /// The feature was missing in every row, so it is ignored.
    Empty,
}

impl Feature {
    /// Its distribution in the class of this index. A categorical one is over the levels' indices.
    /// There is none for a block of counts, or for a feature that is ignored.
    pub fn distribution(&self, class: usize) -> Option<Distribution> {
        match &self.conditional {
            Conditional::Gaussian { means, std_devs } => {
                Normal::new(*means.get(class)?, *std_devs.get(class)?).ok()
            }
            Conditional::Categorical { levels, probabilities } => {
                let own = probabilities.iter().skip(class).step_by(self.counts.len()).copied();
                Distribution::new(Categorical::new(levels).ok()?, Vec::from_iter(own)).ok()
            }
            Conditional::Family { distributions } => distributions.get(class).cloned(),
            _ => None,
        }
    }

    /// Whether it was constant or missing throughout, and so plays no part in prediction.
    pub fn is_ignored(&self) -> bool {
        matches!(self.conditional, Conditional::Constant { .. } | Conditional::Empty)
    }
}

impl<L: Label> Classifier<L> {
    pub(super) fn new(classes: Vec<L>, model: Model) -> Result<Self> {
        if !model.n().is_finite() {
            return Err(Error::invalid_data(
                "the frequencies sum to more than floating point holds",
            ));
        }
        Ok(Self { logarithms: Logarithms::of(&model), classes, model })
    }

    /// The classes, in the order of every list of probabilities. A tie goes to the earlier one.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// Each class's prior: its share of the rows, unless it has been replaced.
    pub fn priors(&self) -> Vec<f64> {
        self.model.priors()
    }

    /// The features, in the order in which they were given.
    pub fn features(&self) -> &[Feature] {
        &self.model.features
    }

    /// The options of the fit.
    pub fn options(&self) -> NaiveBayes {
        self.model.options
    }

    /// The joint log-likelihood of the fitted rows and their classes. A block of counts is taken as
    /// a sequence of words, and so has no multinomial coefficient.
    ///
    /// It is NaN if the fit came from [`Statistics`](super::Statistics) alone, and has a feature
    /// whose likelihood needs the rows again: a Poisson, binomial or inverse Gaussian one.
    pub fn log_likelihood(&self) -> f64 {
        let classes = self.model.class_counts.iter().zip(&self.logarithms.priors);
        let features = self.features().iter().map(|f| f.log_likelihood.unwrap_or(f64::NAN));
        classes.map(|(count, ln_prior)| count * ln_prior).chain(features).sum()
    }

    /// The same classifier with other priors, in the order of [`Self::classes`]. They are divided by
    /// their sum, so `[1.0, 1.0]` makes two classes equally likely.
    ///
    /// # Errors
    /// `InvalidArgument` unless there is one for each class, none is negative, and some are above 0.
    pub fn with_priors(mut self, priors: &[f64]) -> Result<Self> {
        if priors.len() != self.classes.len() {
            let cause =
                format!("there are {} priors for {} classes", priors.len(), self.classes.len());
            return Err(Error::invalid_argument(cause));
        }
        for (class, &prior) in self.classes.iter().zip(priors) {
            Parameter::named(format!("prior[{class}]"), Domain::NON_NEGATIVE).check(prior)?;
        }
        let total: f64 = priors.iter().sum();
        if !Domain::POSITIVE.contains(total) {
            return Err(Error::invalid_argument("the priors must have a finite sum above 0"));
        }
        self.model.priors = Some(priors.iter().map(|prior| prior / total).collect());
        self.logarithms.priors = self.priors().into_iter().map(f64::ln).collect();
        Ok(self)
    }
}

impl Model {
    pub(super) fn n(&self) -> f64 {
        self.class_counts.iter().sum()
    }

    pub(super) fn priors(&self) -> Vec<f64> {
        let n = self.n();
        let shares = || self.class_counts.iter().map(|count| count / n).collect();
        self.priors.clone().unwrap_or_else(shares)
    }
}

impl<L: Label> PartialEq for Classifier<L> {
    fn eq(&self, other: &Self) -> bool {
        self.classes == other.classes && self.model == other.model
    }
}
