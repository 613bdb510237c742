//! `mle sample`.

use std::path::PathBuf;

use mle_core::{Categorical, Error, Result};
use mle_io::classifier::SavedClassifier;
use mle_io::density::{Form, SavedDensity};
use mle_io::formula::Predictors;
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::{Nonparametric, SavedNonparametric};
use mle_io::regression::SavedRegression;
use mle_io::table::{Column, Factor, Select};
use mle_models::naive_bayes::Conditional;
use mle_models::regression::Family;
use mle_sim::Sampler;

use super::{SEED_HELP, count, seed_or_fresh};
use crate::shell::{self, Csv, Input, Progress};

const REGRESSION: &str = "For a regression";

/// Draw new data from a saved model, and print CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle fit rain.csv --family gamma --save rain.json
  mle sample rain.json --count 1e6 --seed 7 > new-rain.csv
  mle sample penguins.json --count 500               labelled rows from naive Bayes
  mle sample cars.json --at speeds.csv --count 10    ten responses at each row")]
#[command(mut_arg("file", |file| file.long("at").required(false).help_heading(REGRESSION)
    .help("A table of predictors, or `-` for standard input")))]
pub(crate) struct Args {
    /// A model file, as `--save` writes it
    model: PathBuf,
    /// How many rows to draw; for a regression, how many responses at each row [default there: 1]
    #[arg(long, short = 'n', value_name = "N", value_parser = count::<u64>, required_unless_present = "file")]
    count: Option<u64>,
    #[arg(long, value_name = "S", help = SEED_HELP)]
    seed: Option<u64>,
    /// For a multinomial distribution: the sum of each row
    #[arg(long, value_name = "N", value_parser = count::<u32>, conflicts_with = "file")]
    total: Option<u32>,
    #[command(flatten)]
    at: Option<Input>,
    /// For binomial: its column of trials
    #[arg(long, value_name = "COL", requires = "file", help_heading = REGRESSION)]
    trials: Option<String>,
    /// For normal: its column of weights, each in proportion to 1 / variance
    #[arg(long, value_name = "COL", requires = "file", conflicts_with = "trials", help_heading = REGRESSION)]
    precision: Option<String>,
}

/// What is drawn, and how it is printed.
struct Plan {
    sampler: Sampler,
    header: Vec<String>,
    /// For each printed column, the labels that its numbers stand for, if they stand for any.
    labels: Vec<Vec<String>>,
    /// Whether one draw holds a response for each row of a table.
    is_regression: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let plan = match (shell::load_model(&self.model)?, &self.at) {
            (SavedModel::Regression(saved), Some(at)) => self.responses(&saved, at),
            (SavedModel::Regression(_), None) => {
                Err(Error::invalid_argument("a regression draws its responses at given predictors")
                    .with_remedy("give a table of them with `--at FILE`"))
            }
            (_, Some(_)) => Err(Error::invalid_argument("`--at` needs a model from `mle regress`")),
            (SavedModel::Density(saved), None) => self.density(&saved),
            _ if self.total.is_some() => {
                Err(Error::invalid_argument("`--total` needs a multinomial distribution"))
            }
            (SavedModel::NaiveBayes(saved), None) => labelled(&saved),
            (SavedModel::Nonparametric(saved), None) => nonparametric(&saved),
        };
        let plan =
            plan.map_err(|error| shell::with_flags(error, &[("the total of a row", "--total N")]))?;
        let (count, seed) = (self.count.unwrap_or(1), seed_or_fresh(self.seed));
        let mut csv = Csv::new(&plan.header)?;
        let progress = Progress::beside_output("drawing", count);
        for batch in plan.sampler.batches(count, seed) {
            let draws = batch.len() / plan.sampler.columns();
            plan.print(batch, &mut csv)?;
            progress.advance(draws as u64);
        }
        Ok(())
    }

    fn density(&self, saved: &SavedDensity) -> Result<Plan> {
        if matches!(saved.form, Form::LogDensity(_)) {
            return Err(Error::invalid_argument(
                "a log-density of your own cannot be sampled: it has no CDF",
            )
            .with_remedy("fit a built-in family"));
        }
        let distribution = saved.distribution()?;
        let sampler = match self.total {
            Some(total) => Sampler::with_total(&distribution, total)?,
            None => Sampler::new(&distribution)?,
        };
        let family = distribution.family();
        let own = family.downcast::<Categorical>().map_or(&[][..], |_| family.labels());
        let header =
            if saved.columns.is_empty() { vec!["x".to_owned()] } else { saved.columns.clone() };
        Ok(Plan { sampler, labels: vec![own.to_vec(); header.len()], header, is_regression: false })
    }

    fn responses(&self, saved: &SavedRegression, at: &Input) -> Result<Plan> {
        let fault = match (&self.trials, &self.precision) {
            (None, _) if saved.counts_successes => {
                "the model counts successes, so it needs `--trials COL`"
            }
            (Some(_), _) if !saved.counts_successes => {
                "`--trials` needs a model that was fitted with it"
            }
            (_, Some(_)) if saved.model.family() != Family::Normal => {
                "`--precision` needs least squares"
            }
            _ => "",
        };
        if !fault.is_empty() {
            return Err(Error::invalid_argument(fault));
        }
        let file = at.open()?;
        let Predictors { x, offset, rows, .. } = saved.predictors(&file)?;
        shell::notes(&rows);
        let name = self.trials.as_ref().or(self.precision.as_ref());
        let table =
            name.map(|name| file.read(&[Select::numbers(name).keep_missing()])).transpose()?;
        let sizes = table.as_ref().and_then(|table| table.column(0).numbers());
        let sampler = Sampler::responses(&saved.model, &x, offset.as_deref(), sizes)
            .map_err(|error| rows.locate(error, None))?;
        let index = if saved.response == "row" { "at_row" } else { "row" };
        let header = vec![index.to_owned(), saved.response.clone()];
        let labels = vec![Vec::new(), saved.labels().to_vec()];
        Ok(Plan { sampler, header, labels, is_regression: true })
    }
}

fn nonparametric(saved: &SavedNonparametric) -> Result<Plan> {
    let sampler = match &saved.estimate {
        Nonparametric::Histogram(histogram) => histogram.into(),
        Nonparametric::Empirical(empirical) => empirical.try_into()?,
        Nonparametric::Kernel(kernel) => kernel.into(),
    };
    let header = vec![saved.column.as_deref().unwrap_or("x").to_owned()];
    Ok(Plan { sampler, header, labels: vec![Vec::new()], is_regression: false })
}

fn labelled(SavedClassifier { response, classifier }: &SavedClassifier) -> Result<Plan> {
    let (mut header, mut labels) = (vec![response.clone()], vec![classifier.classes().to_vec()]);
    for feature in classifier.features() {
        if feature.is_ignored() {
            shell::note(&format!(
                "`{}` is left out, because the classifier ignores it",
                feature.name
            ));
            continue;
        }
        header.push(feature.name.clone());
        labels.push(match &feature.conditional {
            Conditional::Categorical { levels, .. } => levels.clone(),
            _ => Vec::new(),
        });
    }
    Ok(Plan { sampler: Sampler::labelled(classifier, None)?, header, labels, is_regression: false })
}

impl Plan {
    fn print(&self, batch: Vec<f64>, csv: &mut Csv) -> Result<()> {
        let numbers = if self.is_regression {
            let rows = (1..=self.sampler.columns()).cycle().take(batch.len());
            vec![rows.map(|row| row as f64).collect(), batch]
        } else {
            self.sampler.by_column(batch)
        };
        let code = |&x: &f64| if x.is_nan() { Factor::MISSING } else { x as u32 };
        let factor = |(numbers, levels): (&Vec<f64>, &Vec<String>)| {
            (!levels.is_empty()).then(|| Factor {
                levels: levels.clone(),
                codes: numbers.iter().map(code).collect(),
            })
        };
        let factors: Vec<Option<Factor>> = numbers.iter().zip(&self.labels).map(factor).collect();
        let columns = numbers.iter().zip(&factors).map(|(numbers, factor)| {
            factor.as_ref().map_or(Column::Numbers(numbers), Column::Factor)
        });
        csv.write(&columns.collect::<Vec<_>>())
    }
}
