//! What is reported of one fit, beside its table of estimates.

use std::collections::BTreeMap;

use mle_core::text::Number;
use mle_core::{Distribution, Error, Goodness, Result, Sample};
use mle_models::{Posterior, Prior};
use mle_optim::{Estimate, Fit, Fitted, Interval, Intervals, Summary, Test, aligned};
use serde_json::json;

use super::data::{Data, held_out};
use super::{Args, intervals};
use crate::shell::Report;

pub(super) struct Findings {
    pub(super) summary: Summary,
    pub(super) posterior: Option<Posterior>,
    pub(super) level: f64,
    pub(super) goodness: Option<Goodness>,
    quantiles: Vec<(f64, Interval)>,
    tests: Vec<(&'static str, Option<Test>)>,
    held_out: Option<(f64, f64)>,
}

impl Findings {
    pub(super) fn new(
        args: &Args,
        fit: &Fit,
        was_ranked: bool,
        held_out: Option<&Data>,
    ) -> Result<Self> {
        let Intervals { kind, level } = args.intervals.or(intervals::default_kind(fit));
        let posterior = match (&args.prior[..], &*fit.summary().model) {
            ([], _) => None,
            _ if was_ranked => return Err(Error::invalid_argument("`--prior` needs one family")),
            (&[shape, rate], "poisson") => Some(Prior::Gamma(shape, rate)),
            (&[a, b], "bernoulli" | "binomial") => Some(Prior::Beta(a, b)),
            (alpha, _) => Some(Prior::Dirichlet(alpha.to_vec())),
        };
        let posterior = posterior.map(|prior| prior.update(fit)).transpose()?;
        let mut summary = match &posterior {
            Some(posterior) => posterior.summary.clone(),
            None if args.robust => fit.with_sandwich_errors()?.with_wald_intervals(level)?,
            None => fit.with_intervals(kind, level)?,
        };
        intervals::note_kind(args, &mut summary);

        let mut quantiles = Vec::new();
        for &p in &args.quantile {
            let estimate = fit.distribution().quantile(p);
            if fit.distribution().family().name() == "categorical" {
                return Err(Error::invalid_argument("labels have no order, and so no quantiles"));
            }
            let alone = Interval { estimate, std_error: None, lower: f64::NAN, upper: f64::NAN };
            let interval = fit.quantile_interval(p, kind, level).or_else(|error| {
                summary.notes.push(format!("The {p} quantile has no interval: {error}."));
                if estimate.is_nan() { Err(error) } else { Ok(alone) }
            })?;
            quantiles.push((p, interval));
        }

        let mut tests = Vec::new();
        if let Some(null) = &args.test {
            let null: Vec<(&str, f64)> =
                null.0.iter().map(|(name, value)| (name.as_str(), *value)).collect();
            tests.push(("likelihood_ratio", Some(fit.likelihood_ratio_test(&null)?)));
            tests.extend([
                ("wald", fit.wald_test(&null).ok()),
                ("score", fit.score_test(&null).ok()),
            ]);
        }
        let held_out = held_out.map(|data| score(fit.distribution(), data)).transpose()?;
        let goodness = goodness(fit, fit.sample()).filter(|_| posterior.is_none());
        Ok(Self { summary, posterior, level, goodness, quantiles, tests, held_out })
    }

    pub(super) fn add_to(&self, report: &mut Report) {
        match self.goodness {
            Some(Goodness::Density { ks, cramer_von_mises, anderson_darling }) => {
                let [ks, cramer, anderson] = [ks, cramer_von_mises, anderson_darling].map(Number);
                report.paragraph(format!("Kolmogorov–Smirnov {ks:.4}, Cramér–von Mises {cramer:.4}, Anderson–Darling {anderson:.4}"));
            }
            Some(Goodness::Counts { chi_squared, cells }) => {
                _ = report.paragraph(format!("χ² {:.4}, over {cells} cells", Number(chi_squared)))
            }
            None => {}
        }
        report.keys_of(self.goodness);
        if let Some((n, log_likelihood)) = self.held_out {
            report.key("held_out", json!({ "n": n, "log_likelihood": log_likelihood }));
            report.paragraph(format!(
                "Held-out log-likelihood {log_likelihood:.3}, n = {}",
                Number(n)
            ));
        }

        if !self.quantiles.is_empty() {
            let entry = |(p, found): &(f64, Interval)| {
                json!({
                    "p": p, "estimate": found.estimate, "std_error": found.std_error,
                    "lower": found.lower, "upper": found.upper,
                })
            };
            report.key("quantiles", self.quantiles.iter().map(entry).collect::<Vec<_>>());
            report.paragraph(self.table(
                ["quantile", "estimate", "std error"],
                self.quantiles.iter().map(|(p, found)| (p.to_string(), *found)),
            ));
        }
        if let Some(posterior) = &self.posterior {
            let tail = 0.5 - 0.5 * self.level;
            let credible = |marginal: &Distribution| Interval {
                estimate: marginal.mean(),
                std_error: Some(marginal.variance().sqrt()),
                lower: marginal.quantile(tail),
                upper: marginal.quantile(1.0 - tail),
            };
            let names = self.summary.parameters.iter().map(|parameter| parameter.name.to_string());
            let rows: Vec<_> = names.zip(posterior.marginals.iter().map(credible)).collect();
            let entry = |(name, found): &(String, Interval)| {
                json!({
                    "name": name, "mean": found.estimate, "std_dev": found.std_error,
                    "lower": found.lower, "upper": found.upper,
                })
            };
            report.key("posterior", rows.iter().map(entry).collect::<Vec<_>>());
            report.paragraph(self.table(["posterior", "mean", "std dev"], rows.into_iter()));
        }
        if !self.tests.is_empty() {
            report.key("tests", BTreeMap::from_iter(self.tests.clone()));
            let row = |(name, test): &(&str, Option<Test>)| {
                let cells = test.map_or(["none"; 3].map(str::to_owned), |test| {
                    let (statistic, p) = (Number(test.statistic), Number(test.p_value));
                    [format!("{statistic:.4}"), test.df.to_string(), format!("{p:.3}")]
                });
                [name.replace('_', " ")].into_iter().chain(cells).collect()
            };
            let rows: Vec<_> = self.tests.iter().map(row).collect();
            report.paragraph(aligned(&["test", "χ²", "df", "p-value"], &rows));
        }
    }

    fn table(&self, titles: [&str; 3], rows: impl Iterator<Item = (String, Interval)>) -> String {
        let [lower, upper] = Intervals::titles(self.level);
        let row = |(name, found): (String, Interval)| {
            let digits =
                Estimate { std_error: found.std_error, ..Estimate::new("", found.estimate) }
                    .digits();
            let cell = |(value, digits): (f64, usize)| match value {
                _ if !value.is_finite() => "none".to_owned(),
                _ if found.std_error.is_none() && value.fract() == 0.0 => Number(value).to_string(),
                _ => format!("{:.digits$}", Number(value)),
            };
            let numbers = [
                (found.estimate, digits),
                (found.std_error.unwrap_or(f64::NAN), 4),
                (found.lower, digits),
                (found.upper, digits),
            ];
            [name].into_iter().chain(numbers.map(cell)).collect()
        };
        aligned(
            &[titles[0], titles[1], titles[2], &lower, &upper],
            &rows.map(row).collect::<Vec<_>>(),
        )
    }
}

/// There is none where the data could not disagree: for fitted labels, or in a single cell.
pub(super) fn goodness(fit: &Fit, sample: &Sample) -> Option<Goodness> {
    let is_saturated = matches!(&*fit.summary().model, "categorical" | "bernoulli")
        && fit.summary().free_parameters > 0;
    let found = (!is_saturated).then(|| fit.distribution().goodness_of_fit(sample).ok()).flatten();
    found.filter(|found| !matches!(found, Goodness::Counts { cells: 1, .. }))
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
