//! `mle fit`.

mod bootstrap;
mod choice;
mod data;
mod intervals;
mod mixture;
mod nonparametric;
mod ranking;
mod report;
mod values;

use std::path::{Path, PathBuf};

use mle_core::{Error, Result};
use mle_io::density::{Form, SavedDensity};
use mle_io::figures::fit_figure;
use mle_io::model_file::SavedModel;
use mle_io::table::TableFile;
use mle_models::Ranking;
use mle_models::mixture::Selection;
use mle_optim::{Fit, Fitted, IntervalKind};

use crate::shell::flags::{INFERENCE, IntervalFlags, MODEL, MethodFlag, probability};
use crate::shell::{self, Input, Output, Report};
use choice::Choice;
use data::{Data, DataFlags};
use values::{assignment, finite};

const OWN: &str = "A likelihood of your own";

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
    bootstrap: bootstrap::BootstrapFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    input: Input,
}

/// One fit, or the best of several.
enum Fits<'a> {
    One(Box<Fit<'a>>),
    Families(Ranking<'a>),
    Components(Box<Selection<'a>>),
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let families = choice::family_names(&self.family)?;
        if let Some(name) = self.nonparametric.chosen(&families)? {
            return nonparametric::fit(&self, name);
        }
        let choice = Choice::new(&self, families)?;
        let open = |path: &Path| self.input.with_file(path).open_for(&self.output);
        let file = self.input.open_for(&self.output)?;
        let held_out = self.holdout.as_deref().map(open).transpose()?;
        let data = choice.read(&file, &self.data)?;
        self.fit(&choice, &data, held_out.as_ref()).map_err(|error| data.locate(error))
    }

    fn fixed(&self) -> impl Iterator<Item = &(String, f64)> {
        self.fix.iter().flat_map(|assignments| &assignments.0)
    }

    fn fit(&self, choice: &Choice, data: &Data, held_out: Option<&TableFile>) -> Result<()> {
        let held_out = held_out.map(|file| data.read_alike(file, &self.data)).transpose()?;
        let progress = shell::progress("fitting", None);
        let fits = choice.fit(self, data)?;
        let fit = match &fits {
            Fits::One(fit) => fit,
            Fits::Families(_) if !self.prior.is_empty() => {
                return Err(Error::invalid_argument("`--prior` needs one family"));
            }
            Fits::Families(ranking) => ranking.best(),
            Fits::Components(selection) => selection.best(),
        };
        let posterior = report::posterior(&self.prior, fit)?;
        let intervals = self.intervals.or(intervals::default_kind(fit));
        let mut summary = match &posterior {
            Some(posterior) => posterior.summary.clone(),
            None if self.robust => {
                fit.with_sandwich_errors()?.with_wald_intervals(intervals.level)?
            }
            None => fit.with_intervals(intervals.kind, intervals.level)?,
        };
        intervals::note_kind(self, &mut summary);

        let mut report = Report::new(data.rows_dropped(), &self.output);
        let goodness = report::goodness(fit, fit.sample()).filter(|_| posterior.is_none());
        goodness.iter().for_each(|goodness| report::add_goodness(&mut report, goodness));
        held_out.iter().try_for_each(|data| report::add_held_out(&mut report, fit, data))?;
        report::add_quantiles(&mut report, fit, &self.quantile, intervals, &mut summary.notes)?;
        posterior
            .iter()
            .for_each(|found| report::add_posterior(&mut report, found, intervals.level));
        self.test.iter().try_for_each(|null| report::add_tests(&mut report, fit, &null.0))?;
        self.mixture.add_to(&mut report, fit);
        match &fits {
            Fits::One(_) => {}
            Fits::Families(ranking) => ranking::add(&mut report, ranking, data, held_out.as_ref()),
            Fits::Components(selection) => mixture::add_selection(&mut report, selection),
        }
        drop(progress);
        self.bootstrap.add_to(
            &mut report,
            fit,
            &self.quantile,
            intervals.level,
            goodness.is_some(),
        )?;

        self.output.save(|| {
            let form = match (&self.log_density, posterior) {
                (Some(text), _) => Form::LogDensity(text.clone()),
                (_, Some(posterior)) => Form::Distribution(posterior.mode),
                _ => Form::of(fit)?,
            };
            let (columns, summary) = (data.names().to_vec(), summary.clone());
            Ok(SavedModel::Density(Box::new(SavedDensity { form, columns, summary })))
        })?;
        if let Some(path) = &self.output.plot {
            let _progress = shell::progress("drawing", None);
            let has_profiles = intervals::default_kind(fit) == IntervalKind::Profile;
            fit_figure(fit, data.names(), has_profiles.then_some(intervals.level))?.save(path)?;
        }
        report.print(&summary, &summary)
    }
}
