//! A classifier on its way to and from a file, where anything may have happened to it.

use mle_core::{Domain, Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Label;
use super::classifier::{Classifier, Conditional, Feature, Model};
use super::estimate::class_totals;
use super::labels::check_distinct;
use crate::metrics::check_class_count;

#[derive(Serialize, Deserialize)]
struct Saved<Classes, M> {
    classes: Classes,
    estimates: M,
}

impl<L: Serialize> Serialize for Classifier<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved { classes: &self.classes, estimates: &self.model }.serialize(serializer)
    }
}

impl<'de, L: Label + Deserialize<'de>> Deserialize<'de> for Classifier<L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { classes, estimates } = Saved::<Vec<L>, Model>::deserialize(deserializer)?;
        check_distinct("class", &classes)
            .and_then(|()| check(&estimates, classes.len()))
            .and_then(|()| Self::new(classes, estimates))
            .map_err(serde::de::Error::custom)
    }
}

fn check(model: &Model, classes: usize) -> Result<()> {
    check_class_count(classes)?;
    model.options.check()?;
    check_distinct("feature", model.features.iter().map(|feature| &feature.name))?;
    let priors_fit = |priors: &Vec<f64>| priors.len() == classes && are_shares(priors, 1);
    if classes < 2
        || !are_in(&model.class_counts, classes, Domain::POSITIVE)
        || !model.priors.as_ref().is_none_or(priors_fit)
    {
        return Err(Error::invalid_data("the priors are no distribution over two or more classes"));
    }
    match model.features.iter().find(|feature| !fits(feature, classes)) {
        None => Ok(()),
        Some(Feature { name, .. }) => Err(Error::invalid_data(format!(
            "`{name}` does not have a valid distribution in each of the {classes} classes"
        ))),
    }
}

fn fits(feature: &Feature, classes: usize) -> bool {
    let distributions = match &feature.conditional {
        Conditional::Gaussian { means, std_devs } => {
            let invertible = Domain::Open(f64::MIN_POSITIVE.sqrt(), f64::MAX.sqrt());
            are_in(means, classes, Domain::REAL) && are_in(std_devs, classes, invertible)
        }
        Conditional::Categorical { levels, probabilities } => {
            probabilities.len() == levels.len() * classes
                && check_distinct("level", levels).is_ok()
                && are_shares(probabilities, classes)
        }
        Conditional::Multinomial { probabilities } => are_shares(probabilities, classes),
        Conditional::Family { distributions: all } => {
            all.len() == classes && all.iter().all(|own| own.family() == all[0].family())
        }
        Conditional::Constant { .. } | Conditional::Empty => true,
    };
    distributions && are_in(&feature.counts, classes, Domain::NON_NEGATIVE)
}

fn are_in(values: &[f64], length: usize, domain: Domain) -> bool {
    values.len() == length && values.iter().all(|&value| domain.contains(value))
}

/// Whether each class's column of a table sums to 1.
fn are_shares(table: &[f64], classes: usize) -> bool {
    are_in(table, table.len().next_multiple_of(classes), Domain::PROBABILITY)
        && class_totals(table, classes).iter().all(|total| (total - 1.0).abs() < 1e-6)
}
