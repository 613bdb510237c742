//! What `mle regress` prints.

use mle_core::Result;
use mle_io::regression::TableFit;
use mle_io::table::Heading;
use mle_models::regression::{ColumnsTest, Family, INTERCEPT, Link, TestKind};
use mle_optim::Summary;
use serde::Serialize;

use crate::shell::{self, Output, Report, cell};

#[derive(Serialize)]
pub(super) struct TermsTest {
    pub(super) terms: String,
    #[serde(flatten)]
    pub(super) test: ColumnsTest,
}

/// The exponential of a slope, and of its interval.
#[derive(Serialize)]
struct Ratio<'a> {
    name: &'a str,
    estimate: f64,
    lower: Option<f64>,
    upper: Option<f64>,
}

pub(super) fn print(
    fit: &TableFit,
    summary: &Summary,
    tests: &[TermsTest],
    validation: Option<&mle_sim::CrossValidation>,
    output: &Output,
) -> Result<()> {
    let (goodness, model) = (fit.goodness(), fit.model());
    let mut report = Report::new(fit.rows().dropped(), output);
    report.keys_of(goodness).paragraph(goodness.to_string());
    add_ratios(&mut report, model.family(), summary);
    if let Some(first) = tests.first() {
        let statistic = match first.test.kind {
            TestKind::F => "F",
            TestKind::LikelihoodRatio => "likelihood ratio χ²",
            TestKind::Wald => "Wald χ²",
        };
        let row = |TermsTest { terms, test }: &TermsTest| {
            [terms.clone(), test.df.to_string(), cell(test.statistic, 4), cell(test.p_value, 3)]
        };
        report
            .key("tests", tests)
            .table(&["without", "df", statistic, "p-value"], tests.iter().map(row));
    }
    if matches!(model.family(), Family::Binomial(_)) && fit.trials().is_none() {
        report.key("success", &model.classes()[1]);
    }
    let training = model.family().has_classes().then(|| fit.training_metrics()).transpose()?;
    if let Some(training) = &training {
        report.judged(training, validation);
    }
    report.print(summary, summary)
}

fn add_ratios(report: &mut Report, family: Family, summary: &Summary) {
    let (key, title) = match family {
        Family::Binomial(Link::Logit) | Family::Multinomial => ("odds_ratios", "odds ratio"),
        Family::Binomial(Link::Cloglog) => ("hazard_ratios", "hazard ratio"),
        Family::Poisson => ("rate_ratios", "rate ratio"),
        _ => return,
    };
    let slopes = summary.parameters.iter().filter(|parameter| !parameter.name.ends_with(INTERCEPT));
    let ratios: Vec<Ratio> = slopes
        .map(|slope| Ratio {
            name: &slope.name,
            estimate: slope.estimate.exp(),
            lower: slope.lower.map(f64::exp),
            upper: slope.upper.map(f64::exp),
        })
        .collect();
    let row = |&Ratio { name, estimate, lower, upper }: &Ratio| {
        // Enough digits to tell the ends from 1.
        let distances =
            [Some(estimate), lower, upper].into_iter().flatten().map(|x| (x - 1.0).abs());
        let digits = (3.5 - distances.fold(0.0, f64::max).log10()).clamp(4.0, 16.0) as usize;
        [name.to_owned(), cell(estimate, digits), cell(lower, digits), cell(upper, digits)]
    };
    report.key(key, &ratios).table(&["term", title, "lower", "upper"], ratios.iter().map(row));
}

/// A row of CSV for each row that was fitted, with its line in the file.
pub(super) fn print_diagnostics(fit: &TableFit) -> Result<()> {
    let (found, rows) = (fit.diagnostics()?, fit.rows());
    let lines = rows.lines().map(|line| line as f64).collect();
    let fitted = match fit.model().family() {
        Family::Multinomial => {
            let (probabilities, classes) = (fit.probabilities()?, fit.y()?.iter().enumerate());
            classes.map(|(row, &class)| probabilities[(row, class as usize)]).collect()
        }
        _ => fit.fitted()?,
    };
    let columns = [
        ("line", lines),
        ("fitted", fitted),
        ("residual", found.residuals),
        ("pearson_residual", found.pearson_residuals),
        ("deviance_residual", found.deviance_residuals),
        ("standardized_residual", found.standardized_residuals),
        ("leverage", found.leverage),
        ("cooks_distance", found.cooks_distance),
    ];
    shell::print_csv(
        columns.iter().map(|(name, values)| (Heading::numbers(name), &values[..])).collect(),
    )
}
