//! A regression's coefficients, beside the panels that show whether to trust them.

use std::borrow::Cow;

use mle_core::special::normal_quantile;
use mle_core::text::Number;
use mle_core::{Moments, Result};
use mle_models::regression::{Family, INTERCEPT, RegressionFit};
use mle_optim::{IntervalKind, Summary};

use crate::plot::{Color, Figure, Panel, Series};

/// Past this ratio between the sizes of the slopes, the small ones would vanish on a common axis.
const WIDEST_RATIO: f64 = 30.0;
/// The most classes whose calibration is drawn.
const MOST_CLASSES: usize = 7;

/// Draws the coefficients with the intervals that `summary` holds, and then the residuals, or for
/// classes the calibration.
///
/// # Errors
/// `InvalidArgument` if the fit was made from statistics, and so has no rows.
pub fn regression_figure(fit: &RegressionFit, summary: &Summary, title: &str) -> Result<Figure> {
    let family = fit.model().family();
    let penalty =
        summary.penalty.as_ref().map_or(String::new(), |penalty| format!(" with {penalty}"));
    let subtitle =
        format!("{}{penalty}, n = {}, AIC {:.1}", summary.model, Number(summary.n), summary.aic);
    let figure = Figure::new(title).subtitle(subtitle).with(coefficients(fit, summary)?);
    if family.has_classes() {
        return Ok(figure.with(calibration(fit)?));
    }
    let (found, fitted) = (fit.diagnostics()?, fit.fitted()?);
    let against = |panel: Panel, along: &[f64], residuals: &[f64]| {
        let points = along.iter().copied().zip(residuals.iter().copied());
        panel.with(Series::horizontal(0.0)).with(Series::points(points))
    };
    let titled = |kind| Panel::new("Residuals against the fit").axes("fitted mean", kind);
    let (panel, residuals) = match (family, fit.precisions()) {
        (Family::Normal, None) => (titled("residual"), &found.residuals),
        (Family::Normal, _) => (titled("weighted residual"), &found.pearson_residuals),
        _ => (titled("deviance residual").log_x(), &found.deviance_residuals),
    };
    let influence = Panel::new("Rows with influence").axes("leverage", STANDARDIZED);
    Ok(figure
        .with(against(panel, &fitted, residuals))
        .with(quantiles(fit, &found.standardized_residuals))
        .with(against(
            influence.x_range(0.0, None),
            &found.leverage,
            &found.standardized_residuals,
        )))
}

const STANDARDIZED: &str = "standardized residual";

fn coefficients(fit: &RegressionFit, summary: &Summary) -> Result<Panel> {
    let columns = fit.x()?.columns();
    let is_shown = |name: &str| columns.len() == 0 || !name.ends_with(INTERCEPT);
    let shown: Vec<_> =
        summary.parameters.iter().filter(|parameter| is_shown(&parameter.name)).collect();
    let sizes = shown.iter().map(|slope| slope.estimate.abs() + slope.std_error.unwrap_or(0.0));
    let ratio = sizes.clone().fold(0.0, f64::max) / sizes.fold(f64::INFINITY, f64::min);
    let unit = |column: Cow<[f64]>| match column.iter().all(|&x| x == 0.0 || x == 1.0) {
        true => 1.0,
        false => Moments::of(&column, fit.frequencies()).variance().sqrt(),
    };
    let mut units: Vec<f64> = columns.take_while(|_| ratio > WIDEST_RATIO).map(unit).collect();
    let axis = if units.iter().any(|&unit| unit != 1.0) {
        "coefficient (per std dev, unless 0/1)"
    } else {
        units = vec![1.0];
        "coefficient"
    };
    let rows = shown.iter().zip(units.iter().cycle()).map(|(slope, unit)| {
        // An end that was sought and not found is drawn as an arrow.
        let was_sought = slope.std_error.is_some() && summary.intervals.is_some();
        let open = if was_sought { f64::INFINITY } else { f64::NAN };
        let (lower, upper) = (slope.lower.unwrap_or(-open), slope.upper.unwrap_or(open));
        (slope.name.to_string(), slope.estimate * unit, lower * unit, upper * unit)
    });
    let title = summary.intervals.map_or("Coefficients".to_owned(), |intervals| {
        let kind = if intervals.kind == IntervalKind::Wald { "Wald" } else { "profile" };
        format!("Coefficients, with {}% {kind} intervals", (intervals.level * 1e8).round() / 1e6)
    });
    Ok(Panel::new(title).axes(axis, "").with(Series::vertical(0.0)).with(Series::intervals(rows)))
}

fn frequency(fit: &RegressionFit, row: usize) -> f64 {
    fit.frequencies().map_or(1.0, |frequencies| frequencies[row])
}

/// Each residual stands at the middle of its share of the rows.
fn quantiles(fit: &RegressionFit, residuals: &[f64]) -> Panel {
    let rows = residuals.iter().enumerate().filter(|(_, residual)| residual.is_finite());
    let mut sorted: Vec<(f64, f64)> =
        rows.map(|(row, &residual)| (residual, frequency(fit, row))).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut below) = (sorted.iter().map(|row| row.1).sum::<f64>(), 0.0);
    let points = sorted.into_iter().map(|(residual, weight)| {
        below += weight;
        (normal_quantile((below - 0.5 * weight) / total), residual)
    });
    Panel::new("Residuals against a normal")
        .axes("normal quantile", STANDARDIZED)
        .with(Series::diagonal())
        .with(Series::points(points))
}

/// Rows that were given one probability of an event: their trials, and the events among them.
#[derive(Clone, Copy, Default)]
struct Group {
    probability: f64,
    events: f64,
    trials: f64,
}

fn calibration(fit: &RegressionFit) -> Result<Panel> {
    let (probabilities, y, classes) = (fit.probabilities()?, fit.y()?, fit.model().classes());
    let binomial = fit.model().family() != Family::Multinomial;
    let which =
        (classes.len() > MOST_CLASSES).then(|| format!(" of the first {MOST_CLASSES} classes"));
    let event = (binomial && fit.trials().is_none()).then(|| format!(" of {}", classes[1]));
    let axis = format!("predicted probability{}", event.unwrap_or_default());
    let mut panel =
        Panel::new(format!("Calibration{} on the training rows", which.unwrap_or_default()))
            .axes(axis, "observed share, with 95% interval")
            .with(Series::diagonal());
    for (index, class) in (usize::from(binomial)..classes.len()).take(MOST_CLASSES).enumerate() {
        let of_row = |row: usize| {
            let events = if binomial { y[row] } else { f64::from(y[row] as usize == class) };
            Group {
                probability: probabilities[(row, class)],
                events: events * frequency(fit, row),
                trials: fit.trials().map_or(1.0, |trials| trials[row]) * frequency(fit, row),
            }
        };
        let bins = bins((0..y.len()).map(of_row).filter(|row| row.trials > 0.0).collect());
        let points =
            Series::points(bins.iter().map(|bin| (bin.probability, bin.events / bin.trials)));
        panel =
            panel.with(Series::error_bars(bins.iter().map(wilson)).color(Color::nth(index))).with(
                points.color(Color::nth(index)).label(if binomial { "" } else { &classes[class] }),
            );
    }
    Ok(panel.x_range(0.0, None).y_range(0.0, None))
}

/// Up to ten bins of about equal trials, each at its mean probability. Equal probabilities stay together.
fn bins(mut rows: Vec<Group>) -> Vec<Group> {
    rows.sort_unstable_by(|a, b| a.probability.total_cmp(&b.probability));
    let total: f64 = rows.iter().map(|row| row.trials).sum();
    let count = (total / 10.0).clamp(3.0, 10.0).floor();
    let (mut bins, mut below) = (vec![Group::default(); count as usize], 0.0);
    for ties in rows.chunk_by(|a, b| a.probability == b.probability) {
        let trials: f64 = ties.iter().map(|row| row.trials).sum();
        let bin = &mut bins[((below + 0.5 * trials) / total * count).min(count - 1.0) as usize];
        bin.events += ties.iter().map(|row| row.events).sum::<f64>();
        bin.trials += trials;
        bin.probability += (ties[0].probability - bin.probability) * trials / bin.trials;
        below += trials;
    }
    bins.retain(|bin| bin.trials > 0.0);
    bins
}

/// The group's probability, and Wilson's 95% interval for its share of events.
fn wilson(&Group { probability, events, trials }: &Group) -> (f64, f64, f64) {
    let (share, pull) = (events / trials, normal_quantile(0.975).powi(2) / trials);
    let (middle, reach) =
        (share + 0.5 * pull, (pull * share * (1.0 - share) + 0.25 * pull * pull).sqrt());
    (probability, (middle - reach) / (1.0 + pull), (middle + reach) / (1.0 + pull))
}
