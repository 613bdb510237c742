//! The report's part on all the families that were tried.

use mle_core::chunks;
use mle_models::Ranking;
use mle_optim::{Fitted, aligned};
use serde_json::{Value, json};

use super::data::Data;
use super::report::{goodness, score};
use crate::shell::{Report, error_json};

pub(super) fn add(report: &mut Report, ranking: &Ranking, data: &Data, held_out: Option<&Data>) {
    let scores = chunks::map(ranking.fits(), |fit| {
        held_out.and_then(|data| score(fit.distribution(), data).ok()).map(|(_, log)| log)
    });
    let best = ranking.best().summary().aic;
    let mut entries = Vec::new();
    if report.is_json() {
        // Sorting once spares each family its own sort.
        let sorted = data.sample().in_order();
        let fitted = chunks::map(ranking.fits(), |fit| goodness(fit, &sorted));
        for (((fit, weight), goodness), score) in
            ranking.fits().iter().zip(ranking.weights()).zip(fitted).zip(&scores)
        {
            let summary = fit.summary();
            let mut entry = json!({
                "model": summary.model, "log_likelihood": summary.log_likelihood, "aic": summary.aic, "bic": summary.bic,
                "delta_aic": summary.aic - best, "weight": weight, "parameters": summary.parameters,
            });
            if let (Some(entry), Ok(Value::Object(statistics))) =
                (entry.as_object_mut(), serde_json::to_value(goodness))
            {
                entry.extend(statistics);
            }
            score.iter().for_each(|score| entry["held_out_log_likelihood"] = json!(score));
            entries.push(entry);
        }
    }

    report.paragraph(ranking.table());
    if held_out.is_some() {
        let row = |(fit, score): (&mle_optim::Fit, &Option<f64>)| {
            vec![
                fit.summary().model.to_string(),
                score.map_or("none".to_owned(), |log| format!("{log:.2}")),
            ]
        };
        report.paragraph(aligned(
            &["family", "held-out log-likelihood"],
            &ranking.fits().iter().zip(&scores).map(row).collect::<Vec<_>>(),
        ));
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
