//! `mle predict`.

mod classifier;
mod regression;

use std::path::PathBuf;

use mle_core::{Error, Result};
use mle_io::density::{SavedDensity, Scores};
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::SavedNonparametric;
use mle_io::table::{Heading, TableFile};

use crate::shell::{self, Input, Priors};

const REGRESSION: &str = "For a regression";

/// Apply a saved model to each row of a table, and print CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle regress cars.csv 'dist ~ speed' --save cars.json
  mle predict cars.json new-cars.csv > distances.csv")]
pub(crate) struct Args {
    /// A model file, as `--save` writes it
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    /// Add the runner-up, and the parts of the log-odds against it: the prior's and each feature's
    #[arg(long, help_heading = "For a classifier")]
    explain: bool,
    #[command(flatten, next_help_heading = "For a classifier")]
    priors: Priors,
    /// Add the ends of an interval
    #[arg(long, value_name = "KIND", help_heading = REGRESSION)]
    interval: Option<regression::IntervalOf>,
    /// Its confidence level
    #[arg(long, requires = "interval", default_value_t = 0.95, value_parser = shell::flags::probability, help_heading = REGRESSION)]
    level: f64,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let (model, file) = (shell::load_model(&self.model)?, self.input.open()?);
        if (self.explain || self.priors.are_given()) && !matches!(model, SavedModel::NaiveBayes(_))
        {
            return Err(Error::invalid_argument(
                "`--explain` and `--prior` need a model from `mle classify`",
            ));
        }
        match model {
            SavedModel::Regression(saved) => {
                regression::predict(&saved, &file, self.interval, self.level)
            }
            _ if self.interval.is_some() => {
                Err(Error::invalid_argument("`--interval` needs a model from `mle regress`"))
            }
            SavedModel::Density(saved) => density(&saved, &file),
            SavedModel::Nonparametric(saved) => nonparametric(&saved, &file),
            SavedModel::NaiveBayes(saved) => {
                classifier::predict(&self.priors.apply(saved.classifier)?, &file, self.explain)
            }
        }
    }
}

/// Prints each row's log-density and, for a mixture, the probability of each component.
fn density(saved: &SavedDensity, file: &TableFile) -> Result<()> {
    let Scores { ln_densities, responsibilities, rows } = saved.scores(file)?;
    shell::notes(&rows);
    let text = "there is no log-density where a value is missing, or the expression is undefined:";
    shell::note_rows(&rows, text, |row| ln_densities[row].is_nan());
    let text = "the log-density is -inf where the model makes a value impossible:";
    shell::note_rows(&rows, text, |row| ln_densities[row] == f64::NEG_INFINITY);
    let mut columns = vec![(Heading::numbers("log_density"), &ln_densities[..])];
    columns.extend((1..).map(probability_of).zip(responsibilities.iter().map(Vec::as_slice)));
    shell::print_csv(columns)
}

/// Prints each row's log-density, if the estimate has one, and its CDF.
fn nonparametric(saved: &SavedNonparametric, file: &TableFile) -> Result<()> {
    let table = saved.read(file)?;
    shell::notes(table.rows());
    let values = table.numbers(&table.names()[0])?;
    let (logs, cdfs) = (saved.estimate.ln_densities(values), saved.estimate.cdfs(values));
    let mut columns =
        Vec::from_iter(logs.as_deref().map(|logs| (Heading::numbers("log_density"), logs)));
    columns.push((Heading::numbers("cdf"), &cdfs));
    shell::print_csv(columns)
}

fn probability_of(class: impl std::fmt::Display) -> Heading {
    Heading::numbers(format!("p[{class}]"))
}
