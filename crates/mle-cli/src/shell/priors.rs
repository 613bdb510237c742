//! Priors that replace the classes' shares of the rows.

use mle_core::{Error, Result};
use mle_models::naive_bayes::Classifier;

/// Priors typed as 0.33, 0.33 and 0.33 are taken to sum to 1.
const TYPING_SLACK: f64 = 0.02;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Priors {
    /// Replace a class's prior; the classes not named share the rest as they did before
    #[arg(long = "prior", value_name = "CLASS=P", value_parser = prior, allow_hyphen_values = true)]
    given: Vec<(String, f64)>,
}

fn prior(text: &str) -> Result<(String, f64), &'static str> {
    let parts = text.rsplit_once('=').and_then(|(class, p)| Some((class, p.trim().parse().ok()?)));
    (parts.filter(|(_, p)| (0.0..=1.0).contains(p)).map(|(class, p)| (class.trim().to_owned(), p)))
        .ok_or("give a class and a probability, such as spam=0.2, and repeat the flag for more")
}

impl Priors {
    pub(crate) fn are_given(&self) -> bool {
        !self.given.is_empty()
    }

    pub(crate) fn apply(&self, classifier: Classifier) -> Result<Classifier> {
        if !self.are_given() {
            return Ok(classifier);
        }
        let classes = classifier.classes();
        let mut given = vec![None; classes.len()];
        for (class, prior) in &self.given {
            if given[mle_io::position("class", class, classes)?].replace(*prior).is_some() {
                return Err(Error::invalid_argument(format!("`{class}` is given two priors")));
            }
        }
        let pairs = || given.iter().zip(classifier.priors());
        let left = 1.0 - given.iter().flatten().sum::<f64>();
        let others: f64 = pairs().filter(|pair| pair.0.is_none()).map(|pair| pair.1).sum();
        if left < -TYPING_SLACK || others == 0.0 && left > TYPING_SLACK {
            let cause = format!("the priors sum to {:.3}, and must sum to 1", 1.0 - left);
            return Err(Error::invalid_argument(cause));
        }
        let share = if others > 0.0 { left.max(0.0) / others } else { 0.0 };
        let priors: Vec<f64> = pairs().map(|(new, old)| new.unwrap_or(old * share)).collect();
        classifier.with_priors(&priors)
    }
}
