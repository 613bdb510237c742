//! `mle fit`, and `mle predict` for the model that it saves.

mod choice;
mod data;
mod intervals;
mod mixture;
mod multivariate;
pub(crate) mod nonparametric;
mod predict;
mod ranking;
mod report;
mod values;

use std::path::PathBuf;

use mle_core::Result;
use mle_io::density::{Form, SavedDensity};
use mle_io::model_file::SavedModel;
use mle_io::table::TableFile;
use mle_models::Ranking;
use mle_optim::{Fit, IntervalKind};

use crate::shell::{self, Input, IntervalFlags, MethodFlag, Output, Progress, Report, probability};
use choice::Choice;
use data::{Data, DataFlags};
pub(crate) use predict::predict;
use report::Findings;
use values::{assignment, finite};

/// The flags that carry out the library's remedies.
const REMEDIES: [(&str, &str); 9] = [
    ("use fewer components", "--components auto"),
    ("at its known value", "--fix trials=N"),
    ("fix that parameter", "--fix NAME=VALUE"),
    ("fix one of them", "--fix NAME=VALUE"),
    ("fix the parameter of spread", "--fix NAME=VALUE"),
    ("choose a start", "--start"),
    ("try another start", "--start"),
    ("widen the limits", "--truncate"),
    ("use the bootstrap", "--bootstrap N"),
];

const MODEL: &str = "The model";
const OWN: &str = "A likelihood of your own";
const INFERENCE: &str = "Inference";

/// Fit a distribution, rank several, or maximise a log-density of your own
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle fit rain.csv                                   rank every family that suits the data
  mle fit rain.csv --family gamma --quantile 0.99 --plot rain.svg
  mle fit lives.csv --column hours --event failed --family weibull,log-normal
  mle fit geyser.csv --column eruptions,waiting --family normal --components auto
  mle fit heads.csv --family binomial --fix trials=10
  mle fit waits.csv --log-density 'ln(rate) - rate * wait' --start rate=1 --positive rate")]
pub(crate) struct Args {
    /// A family, or several to rank by AIC [default: all that suit the data]
    #[arg(long, value_name = "F[,G…]", value_delimiter = ',', long_help = choice::family_help(), help_heading = MODEL)]
    family: Vec<String>,
    /// Hold a parameter at a value
    #[arg(long, value_name = "NAME=VALUE", help_heading = MODEL, value_parser = values::assignments)]
    fix: Vec<values::Assignments>,
    #[command(flatten)]
    mixture: mixture::MixtureFlags,
    /// A conjugate prior: beta A,B for p; gamma SHAPE,RATE for a Poisson; Dirichlet ALPHA[,…] for labels
    #[arg(long, value_name = "A[,B…]", value_delimiter = ',', value_parser = finite, allow_negative_numbers = true, requires = "family", help_heading = MODEL,
          conflicts_with_all = ["quantile", "test", "robust", "interval", "holdout", "plot"])]
    prior: Vec<f64>,
    #[command(flatten)]
    method: MethodFlag,
    /// One row's log-density, in column names and the parameters of `--start`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = OWN,
          conflicts_with_all = ["family", "column", "event", "lower", "upper", "truncate", "quantile", "prior"])]
    log_density: Option<String>,
    /// Each parameter of the log-density, with its first value
    #[arg(long, value_name = "NAME=VALUE[,…]", value_delimiter = ',', value_parser = assignment, requires = "log_density", help_heading = OWN)]
    start: Vec<(String, f64)>,
    /// Parameters that stay above 0
    #[arg(long, value_name = "NAME[,…]", value_delimiter = ',', requires = "log_density", help_heading = OWN)]
    positive: Vec<String>,
    /// Parameters that stay between 0 and 1
    #[arg(long, value_name = "NAME[,…]", value_delimiter = ',', requires = "log_density", help_heading = OWN)]
    unit: Vec<String>,
    #[command(flatten)]
    nonparametric: nonparametric::NonparametricFlags,
    #[command(flatten)]
    data: DataFlags,
    /// Quantiles of the fitted distribution, with their intervals
    #[arg(long, value_name = "P[,…]", value_delimiter = ',', value_parser = probability, help_heading = INFERENCE)]
    quantile: Vec<f64>,
    /// Test that parameters have these values, by likelihood ratio, Wald and score
    #[arg(long, value_name = "NAME=VALUE[,…]", value_parser = values::assignments, help_heading = INFERENCE)]
    test: Option<values::Assignments>,
    /// Use sandwich standard errors and Wald intervals, which hold even if the model is wrong
    #[arg(long, conflicts_with_all = ["interval", "quantile", "test"], help_heading = INFERENCE)]
    robust: bool,
    /// A table with the same columns, whose log-likelihood under the fit is reported
    #[arg(long, value_name = "FILE", help_heading = INFERENCE)]
    holdout: Option<PathBuf>,
    #[command(flatten)]
    intervals: IntervalFlags,
    #[command(flatten)]
    bootstrap: crate::simulate::BootstrapFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        self.fit_and_report().map_err(|error| shell::with_flags(error, &REMEDIES))
    }

    fn fit_and_report(&self) -> Result<()> {
        if let Some(name) = self.nonparametric.chosen(&self.family)? {
            return nonparametric::fit(self, name);
        }
        let choice = Choice::new(self)?;
        let file = self.input.open_for(&self.output)?;
        let held_out = self
            .holdout
            .as_ref()
            .map(|path| self.input.with_file(path).open_for(&self.output))
            .transpose()?;
        let data = choice.read(&file, &self.data)?;
        data.print_notes();
        self.fit(&choice, &data, held_out.as_ref()).map_err(|error| data.locate(error))
    }

    fn fit(&self, choice: &Choice, data: &Data, held_out: Option<&TableFile>) -> Result<()> {
        let progress = Progress::new("fitting", None);
        let held_out = held_out.map(|file| data.read_alike(file, &self.data)).transpose()?;
        let (ranking, single);
        let selection = mixture::select(self, choice, data)?;
        let fitters = if selection.is_some() { Vec::new() } else { choice.fitters(self, data)? };
        let (fit, ranking): (&Fit, _) = match &fitters[..] {
            _ if let Some(selection) = &selection => (selection.best(), None),
            [fitter] => {
                single = fitter.fit(data.sample())?;
                (&single, None)
            }
            fitters => {
                ranking = Ranking::new(fitters, data.sample())?;
                (ranking.best(), Some(&ranking))
            }
        };
        let findings = Findings::new(self, fit, ranking.is_some(), held_out.as_ref())?;
        let mut report = Report::new(data.rows_dropped(), &self.output);
        findings.add_to(&mut report);
        mixture::add(&mut report, self, fit, selection.as_ref());
        if let Some(ranking) = ranking {
            ranking::add(&mut report, ranking, data, held_out.as_ref());
        }
        drop(progress);
        let (level, tests_fit) = (findings.level, findings.goodness.is_some());
        self.bootstrap.add_to(&mut report, fit, &self.quantile, level, tests_fit)?;

        self.output.save(|| {
            let form = match (&self.log_density, &findings.posterior) {
                (Some(text), _) => Form::LogDensity(text.clone()),
                (_, Some(posterior)) => Form::Distribution(posterior.mode.clone()),
                _ => Form::of(fit)?,
            };
            Ok(SavedModel::Density(Box::new(SavedDensity {
                form,
                columns: data.names().to_vec(),
                summary: findings.summary.clone(),
            })))
        })?;
        if let Some(path) = &self.output.plot {
            let _progress = Progress::new("drawing", None);
            match intervals::default_kind(fit) {
                IntervalKind::Profile => {
                    mle_io::fit_figure(fit, data.names(), level)?.save(path)?
                }
                IntervalKind::Wald => mle_io::data_figure(fit, data.names())?.save(path)?,
            }
        }
        report.print(&findings.summary, &findings.summary)
    }
}
