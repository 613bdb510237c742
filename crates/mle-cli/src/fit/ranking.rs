//! The report's part on all the families that were tried.

use mle_core::chunks;
use mle_models::Ranking;
use mle_optim::{Fitted, Summary};
use serde_json::json;

use super::data::Data;
use super::report::{goodness, score};
use crate::shell::{Report, error_json};

pub(super) fn add(report: &mut Report, ranking: &Ranking, data: &Data, held_out: Option<&Data>) {
    let (fits, weights) = (ranking.fits(), ranking.weights());
    let scores = chunks::map(fits, |fit| Some(score(fit.distribution(), held_out?).ok()?.1));
    let mut entries = Vec::new();
    if report.is_json() {
        // Sorting once spares each family its own sort.
        let (sorted, best) = (data.sample().in_order(), ranking.best().summary().aic);
        entries = chunks::map(fits.iter().enumerate(), |(rank, fit)| {
            let Summary { model, log_likelihood, aic, bic, parameters, .. } = fit.summary();
            let mut entry = json!(goodness(fit, &sorted));
            for (key, value) in [
                ("log_likelihood", *log_likelihood),
                ("aic", *aic),
                ("bic", *bic),
                ("delta_aic", aic - best),
                ("weight", weights[rank]),
            ] {
                entry[key] = json!(value);
            }
            (entry["model"], entry["parameters"]) = (json!(model), json!(parameters));
            scores[rank].iter().for_each(|score| entry["held_out_log_likelihood"] = json!(score));
            entry
        });
    }

    report.paragraph(ranking.table());
    if held_out.is_some() {
        let rows = fits.iter().zip(scores).map(|(fit, score)| {
            [
                fit.summary().model.to_string(),
                score.map_or("none".into(), |log| format!("{log:.2}")),
            ]
        });
        report.table(&["family", "held-out log-likelihood"], rows);
    }
    let mut reasons = String::from("Passed over:");
    for (family, error) in ranking.passed_over() {
        let error = if error.row().is_some() { data.locate(error.clone()) } else { error.clone() };
        let place = error.place().map_or(String::new(), |place| format!("{place}: "));
        reasons += &format!("\n  {family}: {place}{}", error.cause());
        entries.push(
            json!({ "model": family, "error": error_json(&error), "reason": error.to_string() }),
        );
    }
    if !ranking.passed_over().is_empty() {
        report.paragraph(reasons);
    }
    report.key("ranking", entries);
}
