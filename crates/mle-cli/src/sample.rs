//! `mle sample`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use mle_core::{Categorical, Error, Result};
use mle_io::classifier::SavedClassifier;
use mle_io::density::{Form, SavedDensity};
use mle_io::formula::Predictors;
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::{Nonparametric, SavedNonparametric};
use mle_io::regression::SavedRegression;
use mle_io::table::{Heading, Select};
use mle_models::naive_bayes::{Conditional, Feature};
use mle_models::regression::Family;
use mle_sim::Sampler;

use crate::shell::flags::count;
use crate::shell::seeded::{SEED_HELP, seed_or_fresh};
use crate::shell::{self, Csv, Input};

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

/// What is drawn, and the columns that are printed.
type Plan = (Sampler, Vec<Heading>);

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let (sampler, headings) = match (shell::load_model(&self.model)?, &self.at) {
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
        }?;
        let (count, seed) = (self.count.unwrap_or(1), seed_or_fresh(self.seed));
        let (mut csv, width) = (Csv::new(headings)?, sampler.columns());
        let progress =
            (!io::stdout().is_terminal()).then(|| shell::progress("drawing", Some(count)));
        for batch in sampler.batches(count, seed) {
            if self.at.is_some() {
                // One draw holds a response for each row of the table, and each gets a line.
                let cell = |at: usize, column| {
                    if column == 0 { (at % width + 1) as f64 } else { batch[at] }
                };
                csv.write(batch.len(), cell)?;
            } else {
                csv.write(batch.len() / width, |row, column| batch[row * width + column])?;
            }
            progress.iter().for_each(|bar| bar.inc((batch.len() / width) as u64));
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
        let names = saved.columns.iter().map(String::as_str);
        let names = names.chain(saved.columns.is_empty().then_some("x"));
        Ok((sampler, names.map(|name| Heading::labels(name, own)).collect()))
    }

    fn responses(&self, saved: &SavedRegression, at: &Input) -> Result<Plan> {
        let refuse = |cause| Err(Error::invalid_argument(cause));
        if saved.counts_successes && self.trials.is_none() {
            return refuse("the model counts successes, so it needs `--trials COL`");
        } else if !saved.counts_successes && self.trials.is_some() {
            return refuse("`--trials` needs a model that was fitted with it");
        } else if self.precision.is_some() && saved.model.family() != Family::Normal {
            return refuse("`--precision` needs least squares");
        }
        let file = at.open()?;
        let Predictors { x, offset, rows, .. } = saved.recipe.predictors(&file)?;
        shell::notes(&rows);
        let name = self.trials.as_ref().or(self.precision.as_ref());
        let table =
            name.map(|name| file.read(&[Select::numbers(name).keep_missing()])).transpose()?;
        let sizes = table.as_ref().and_then(|table| table.column(0).numbers());
        let sampler = Sampler::responses(&saved.model, &x, offset.as_deref(), sizes)
            .map_err(|error| rows.locate(error, None))?;
        let index = if saved.response == "row" { "at_row" } else { "row" };
        Ok((
            sampler,
            vec![Heading::numbers(index), Heading::labels(&saved.response, saved.labels())],
        ))
    }
}

fn nonparametric(saved: &SavedNonparametric) -> Result<Plan> {
    let sampler = match &saved.estimate {
        Nonparametric::Histogram(histogram) => histogram.into(),
        Nonparametric::Empirical(empirical) => empirical.try_into()?,
        Nonparametric::Kernel(kernel) => kernel.into(),
    };
    Ok((sampler, vec![Heading::numbers(saved.column.as_deref().unwrap_or("x"))]))
}

fn labelled(SavedClassifier { response, classifier }: &SavedClassifier) -> Result<Plan> {
    let mut headings = vec![Heading::labels(response, classifier.classes())];
    for feature @ Feature { name, conditional, .. } in classifier.features() {
        match conditional {
            _ if feature.is_ignored() => {
                shell::note(&format!("`{name}` is left out, because the classifier ignores it"))
            }
            Conditional::Categorical { levels, .. } => headings.push(Heading::labels(name, levels)),
            _ => headings.push(Heading::numbers(name)),
        }
    }
    Ok((Sampler::labelled(classifier, None)?, headings))
}
