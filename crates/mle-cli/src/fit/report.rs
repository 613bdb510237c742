//! What is reported of one fit, beside its table of estimates.

use std::collections::BTreeMap;

use mle_core::text::Number;
use mle_core::{Distribution, Error, Goodness, Result, Sample};
use mle_models::{Posterior, Prior};
use mle_optim::{Estimate, Fit, Fitted, Interval, Intervals, Test};
use serde_json::json;

use super::data::{Data, held_out};
use crate::shell::{Report, cell};

/// There is none where the data could not disagree: for fitted labels, or in a single cell.
pub(super) fn goodness(fit: &Fit, sample: &Sample) -> Option<Goodness> {
    let is_saturated = matches!(&*fit.summary().model, "categorical" | "bernoulli")
        && fit.summary().free_parameters > 0;
    let found = (!is_saturated).then(|| fit.distribution().goodness_of_fit(sample).ok()).flatten();
    found.filter(|found| !matches!(found, Goodness::Counts { cells: 1, .. }))
}

pub(super) fn add_goodness(report: &mut Report, goodness: &Goodness) {
    report.keys_of(goodness).paragraph(match *goodness {
        Goodness::Density { ks, cramer_von_mises, anderson_darling } => {
            let [ks, cramer, anderson] = [ks, cramer_von_mises, anderson_darling].map(Number);
            format!("Kolmogorov–Smirnov {ks:.4}, Cramér–von Mises {cramer:.4}, Anderson–Darling {anderson:.4}")
        }
        Goodness::Counts { chi_squared, cells } => format!("χ² {:.4}, over {cells} cells", Number(chi_squared)),
    });
}

/// The number of held-out rows, and their log-likelihood. A value outside the support is impossible.
pub(super) fn score(distribution: &Distribution, data: &Data) -> Result<(f64, f64)> {
    let n = data.sample().count().map_err(|error| held_out(data.locate(error)))?;
    match distribution.log_likelihood(data.sample()) {
        // The sample itself is sound, so a row that is refused is one that the family rules out.
        Err(error) if error.row().is_some() => Ok((n, f64::NEG_INFINITY)),
        found => Ok((n, found.map_err(|error| held_out(data.locate(error)))?)),
    }
}

pub(super) fn add_held_out(report: &mut Report, fit: &Fit, data: &Data) -> Result<()> {
    let (n, log_likelihood) = score(fit.distribution(), data)?;
    report.key("held_out", json!({ "n": n, "log_likelihood": log_likelihood }));
    report.paragraph(format!("Held-out log-likelihood {log_likelihood:.3}, n = {}", Number(n)));
    Ok(())
}

/// A quantile whose interval cannot be found is still given, and `notes` say why it has none.
pub(super) fn add_quantiles(
    report: &mut Report,
    fit: &Fit,
    probabilities: &[f64],
    Intervals { kind, level }: Intervals,
    notes: &mut Vec<String>,
) -> Result<()> {
    if probabilities.is_empty() {
        return Ok(());
    } else if fit.summary().model == "categorical" {
        return Err(Error::invalid_argument("labels have no order, and so no quantiles"));
    }
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for &p in probabilities {
        let found = fit.quantile_interval(p, kind, level).or_else(|error| {
            notes.push(format!("The {p} quantile has no interval: {error}."));
            let estimate = fit.distribution().quantile(p);
            let alone = Interval { estimate, std_error: None, lower: f64::NAN, upper: f64::NAN };
            if estimate.is_nan() { Err(error) } else { Ok(alone) }
        })?;
        let Interval { estimate, std_error, lower, upper } = found;
        entries.push(json!({ "p": p, "estimate": estimate, "std_error": std_error, "lower": lower, "upper": upper }));
        rows.push(row(p.to_string(), found));
    }
    let [lower, upper] = Intervals::titles(level);
    report
        .key("quantiles", entries)
        .table(&["quantile", "estimate", "std error", &lower, &upper], rows);
    Ok(())
}

/// What `--prior` makes of the fit. Which prior its numbers are depends on the family.
pub(super) fn posterior(numbers: &[f64], fit: &Fit) -> Result<Option<Posterior>> {
    let prior = match (numbers, &*fit.summary().model) {
        ([], _) => return Ok(None),
        (&[shape, rate], "poisson") => Prior::Gamma(shape, rate),
        (&[a, b], "bernoulli" | "binomial") => Prior::Beta(a, b),
        (alpha, _) => Prior::Dirichlet(alpha.to_vec()),
    };
    prior.update(fit).map(Some)
}

/// Each parameter's posterior mean, with its central credible interval.
pub(super) fn add_posterior(report: &mut Report, posterior: &Posterior, level: f64) {
    let (mut entries, mut rows, tail) = (Vec::new(), Vec::new(), 0.5 - 0.5 * level);
    for (Estimate { name, .. }, marginal) in
        posterior.summary.parameters.iter().zip(&posterior.marginals)
    {
        let (mean, std_dev) = (marginal.mean(), marginal.variance().sqrt());
        let (lower, upper) = (marginal.quantile(tail), marginal.quantile(1.0 - tail));
        entries.push(json!({ "name": name, "mean": mean, "std_dev": std_dev, "lower": lower, "upper": upper }));
        rows.push(row(
            name.to_string(),
            Interval { estimate: mean, std_error: Some(std_dev), lower, upper },
        ));
    }
    let [lower, upper] = Intervals::titles(level);
    report.key("posterior", entries).table(&["posterior", "mean", "std dev", &lower, &upper], rows);
}

fn row(name: String, Interval { estimate, std_error, lower, upper }: Interval) -> [String; 5] {
    let digits = Estimate { std_error, ..Estimate::new("", estimate) }.digits();
    let shown = |x: f64| match std_error {
        None if x.fract() == 0.0 => Number(x).to_string(),
        _ => cell(x.is_finite().then_some(x), digits),
    };
    [name, shown(estimate), cell(std_error, 4), shown(lower), shown(upper)]
}

pub(super) fn add_tests(report: &mut Report, fit: &Fit, null: &[(String, f64)]) -> Result<()> {
    let null: Vec<(&str, f64)> = null.iter().map(|(name, value)| (&**name, *value)).collect();
    let tests = [
        ("likelihood_ratio", Some(fit.likelihood_ratio_test(&null)?)),
        ("wald", fit.wald_test(&null).ok()),
        ("score", fit.score_test(&null).ok()),
    ];
    let row = |(name, test): (&str, Option<Test>)| {
        let df = test.map_or("none".to_owned(), |test| test.df.to_string());
        let (statistic, p) = test.map(|test| (test.statistic, test.p_value)).unzip();
        [name.replace('_', " "), cell(statistic, 4), df, cell(p, 3)]
    };
    report
        .key("tests", BTreeMap::from(tests))
        .table(&["test", "χ²", "df", "p-value"], tests.map(row));
    Ok(())
}
