//! `mle regress`.

mod report;

use clap::ValueEnum;
use mle_core::{Error, Result};
use mle_io::figures::regression_figure;
use mle_io::formula::Formula;
use mle_io::model_file::SavedModel;
use mle_io::regression::{Columns, TableFit};
use mle_models::regression::{Family, Link, Regression, Robust};
use mle_optim::{Fitted, IntervalKind};

use crate::shell::flags::{INFERENCE, IntervalFlags, MODEL, MethodFlag, one_of};
use crate::shell::seeded::FoldFlags;
use crate::shell::{self, Input, Output};

/// Fit least squares, or a logistic, multinomial or Poisson regression
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle regress cars.csv 'dist ~ speed + I(speed^2)' --robust hc3 --plot cars.svg
  mle regress trial.csv 'cured ~ dose * site' --family binomial --test-each --save trial.json
  mle regress doses.csv 'dead ~ log(dose)' --family binomial --trials insects --link probit
  mle regress ships.csv 'incidents ~ type + offset(log(months))' --family poisson
  mle regress penguins.csv 'species ~ . - island' --family multinomial --firth")]
pub(crate) struct Args {
    /// The distribution of the response
    #[arg(long, default_value = "normal", help_heading = MODEL)]
    family: FamilyName,
    /// For binomial: how the probability depends on the terms [default: logit]
    #[arg(long, value_parser = one_of(LINKS), help_heading = MODEL)]
    link: Option<Link>,
    /// For binomial: the level that is the success [default: the later of the two]
    #[arg(long, value_name = "LEVEL", conflicts_with = "trials", allow_hyphen_values = true, help_heading = MODEL)]
    success: Option<String>,
    /// For binomial: a column of trials, among which the response counts successes
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    trials: Option<String>,
    /// A column that says how often each row occurred
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    frequency: Option<String>,
    /// For normal: a column of weights, each in proportion to 1 / variance
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    precision: Option<String>,
    /// Use Firth's correction, which gives finite estimates even for separated data
    #[arg(long, group = "penalty", help_heading = MODEL)]
    firth: bool,
    /// Subtract LAMBDA/2 times the squared slopes from the log-likelihood
    #[arg(long, value_name = "LAMBDA", group = "penalty", value_parser = penalty, allow_negative_numbers = true, help_heading = MODEL)]
    l2: Option<f64>,
    /// For normal: add LAMBDA times the squared slopes to the residual sum of squares
    #[arg(long, value_name = "LAMBDA", group = "penalty", value_parser = penalty, allow_negative_numbers = true, help_heading = MODEL)]
    ridge: Option<f64>,
    #[command(flatten)]
    method: MethodFlag,
    /// Use sandwich standard errors
    #[arg(long, value_name = "KIND", value_parser = one_of(SANDWICHES), ignore_case = true, help_heading = INFERENCE)]
    robust: Option<Robust>,
    /// Test the model against the one without these terms
    #[arg(long, value_name = "TERM[,…]", help_heading = INFERENCE)]
    test: Vec<String>,
    /// Test each term that lies within no interaction, a factor as a whole
    #[arg(long, help_heading = INFERENCE)]
    test_each: bool,
    /// Print each row's residuals, leverage and Cook's distance as CSV, in place of the report
    #[arg(long, conflicts_with_all = ["json", "test", "test_each", "folds"], help_heading = INFERENCE)]
    diagnostics: bool,
    #[command(flatten)]
    intervals: IntervalFlags,
    #[command(flatten)]
    folds: FoldFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    input: Input,
    /// The response and its terms, such as 'y ~ a * factor(b) + log(c)' or 'y ~ .'
    formula: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum FamilyName {
    #[value(alias = "gaussian")]
    Normal,
    #[value(aliases = ["logistic", "bernoulli"])]
    Binomial,
    Multinomial,
    Poisson,
}

const LINKS: [(&str, Link); 3] =
    [("logit", Link::Logit), ("probit", Link::Probit), ("cloglog", Link::Cloglog)];
const SANDWICHES: [(&str, Robust); 3] =
    [("hc0", Robust::Hc0), ("hc1", Robust::Hc1), ("hc3", Robust::Hc3)];

fn penalty(text: &str) -> Result<f64, &'static str> {
    let lambda = text.parse().ok().filter(|lambda| (0.0..f64::INFINITY).contains(lambda));
    lambda.ok_or("give a number of at least 0")
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let intervals = self.intervals.or(IntervalKind::Wald);
        if self.robust.is_some() && intervals.kind == IntervalKind::Profile {
            return Err(Error::invalid_argument(
                "profile intervals trust the model's variances, which `--robust` does not",
            )
            .with_remedy("use Wald intervals"));
        }
        let (regression, formula) = (self.regression()?, Formula::parse(&self.formula)?);
        let columns = Columns {
            frequency: self.frequency.clone(),
            precision: self.precision.clone(),
            trials: self.trials.clone(),
            success: self.success.clone(),
        };
        let progress = shell::progress("fitting", None);
        let fit =
            TableFit::new(&self.input.open_for(&self.output)?, &formula, regression, &columns)?;
        let summary = fit.with_intervals(intervals.kind, intervals.level)?;
        let tests = self.tests(&fit)?;
        drop(progress);

        shell::notes(fit.rows());
        let validation = self
            .folds
            .run(|folds| folds.regression(&fit).map_err(|error| fit.rows().locate(error, None)))?;
        self.output.save(|| Ok(SavedModel::Regression(Box::new(fit.saved()))))?;
        if let Some(path) = &self.output.plot {
            regression_figure(&fit, &summary, fit.formula())?.save(path)?;
        }
        if self.diagnostics {
            report::print_diagnostics(&fit)
        } else {
            report::print(&fit, &summary, &tests, validation.as_ref(), &self.output)
        }
    }

    fn regression(&self) -> Result<Regression<'static>> {
        let family = match self.family {
            FamilyName::Normal => Family::Normal,
            FamilyName::Binomial => Family::Binomial(self.link.unwrap_or_default()),
            FamilyName::Multinomial => Family::Multinomial,
            FamilyName::Poisson => Family::Poisson,
        };
        let (normal, binomial) = (family == Family::Normal, matches!(family, Family::Binomial(_)));
        let (options, climbed) = (self.method.options(), "binomial|multinomial|poisson");
        let misplaced = [
            ("link", self.link.is_some() && !binomial, "binomial"),
            ("success", self.success.is_some() && !binomial, "binomial"),
            ("trials", self.trials.is_some() && !binomial, "binomial"),
            ("precision", self.precision.is_some() && !normal, "normal"),
            ("folds", self.folds.are_given() && !family.has_classes(), "binomial|multinomial"),
            ("ridge", self.ridge.is_some() && !normal, "normal"),
            ("firth", self.firth && normal, climbed),
            ("method", options.asks_for_a_climb() && normal, climbed),
        ];
        if let Some((flag, _, family)) = misplaced.iter().find(|flag| flag.1) {
            return Err(Error::invalid_argument(format!("`--{flag}` needs `--family {family}`")));
        }
        let plain = Regression::new(family).options(options);
        let penalised = match (self.l2, self.ridge) {
            (Some(lambda), _) => plain.l2(lambda),
            (_, Some(lambda)) => plain.ridge(lambda),
            _ if self.firth => plain.firth(),
            _ => plain,
        };
        Ok(self.robust.into_iter().fold(penalised, Regression::robust))
    }

    fn tests(&self, fit: &TableFit) -> Result<Vec<report::TermsTest>> {
        let each =
            self.test_each.then(|| fit.outer_terms()).into_iter().flatten().map(|term| vec![term]);
        let asked = self.test.iter().map(|terms| terms.split(',').map(str::trim).collect());
        let test = |terms: Vec<&str>| {
            Ok(report::TermsTest { test: fit.test_terms(&terms)?, terms: terms.join(", ") })
        };
        each.chain(asked).map(test).collect()
    }
}
