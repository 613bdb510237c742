//! A regression's coefficients, beside the panels that show whether to trust them.

use mle_core::special::normal_quantile;
use mle_core::text::Number;
use mle_core::{Moments, Result};
use mle_models::regression::{Diagnostics, Family, INTERCEPT, RegressionFit};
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
pub fn figure(fit: &RegressionFit<'_>, summary: &Summary, title: &str) -> Result<Figure> {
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
    let residuals = |title: &str, axis: &str, along: &[f64], label: &str, values: &[f64]| {
        let points = Series::points(along.iter().copied().zip(values.iter().copied()));
        Panel::new(title).axes(axis, label).with(Series::horizontal(0.0)).with(points)
    };
    let title = "Residuals against the fit";
    let against_fit = match (family, fit.precisions()) {
        (Family::Normal, None) => {
            residuals(title, "fitted mean", &fitted, "residual", &found.residuals)
        }
        (Family::Normal, _) => {
            residuals(title, "fitted mean", &fitted, "weighted residual", &found.pearson_residuals)
        }
        _ => {
            residuals(title, "fitted mean", &fitted, "deviance residual", &found.deviance_residuals)
                .log_x()
        }
    };
    let influence = residuals(
        "Rows with influence",
        "leverage",
        &found.leverage,
        STANDARDIZED,
        &found.standardized_residuals,
    );
    Ok(figure.with(against_fit).with(quantiles(fit, &found)).with(influence.x_range(0.0, None)))
}

const STANDARDIZED: &str = "standardized residual";

fn coefficients(fit: &RegressionFit<'_>, summary: &Summary) -> Result<Panel> {
    let columns = fit.x()?.columns();
    let is_shown = |name: &str| columns.is_empty() || !name.ends_with(INTERCEPT);
    let shown: Vec<_> =
        summary.parameters.iter().filter(|parameter| is_shown(&parameter.name)).collect();
    let sizes = shown.iter().map(|slope| slope.estimate.abs() + slope.std_error.unwrap_or(0.0));
    let ratio = sizes.clone().fold(0.0, f64::max) / sizes.fold(f64::INFINITY, f64::min);
    let unit = |column: &&[f64]| match column.iter().all(|&x| x == 0.0 || x == 1.0) {
        true => 1.0,
        false => Moments::of(column, fit.frequencies()).variance().sqrt(),
    };
    let mut units: Vec<f64> = columns.iter().filter(|_| ratio > WIDEST_RATIO).map(unit).collect();
    let axis = if units.iter().any(|&unit| unit != 1.0) {
        "coefficient (per std dev, unless 0/1)"
    } else {
        units = vec![1.0];
        "coefficient"
    };
    let rows = shown.iter().zip(units.iter().cycle()).map(|(slope, unit)| {
        let open = if slope.std_error.is_some() && summary.intervals.is_some() {
            f64::INFINITY
        } else {
            f64::NAN
        };
        let (lower, upper) = (slope.lower.unwrap_or(-open), slope.upper.unwrap_or(open));
        (slope.name.to_string(), slope.estimate * unit, lower * unit, upper * unit)
    });
    let title = summary.intervals.map_or("Coefficients".to_owned(), |intervals| {
        let kind = if intervals.kind == IntervalKind::Wald { "Wald" } else { "profile" };
        format!("Coefficients, with {}% {kind} intervals", (intervals.level * 1e8).round() / 1e6)
    });
    Ok(Panel::new(title).axes(axis, "").with(Series::vertical(0.0)).with(Series::intervals(rows)))
}

fn frequency(fit: &RegressionFit<'_>, row: usize) -> f64 {
    fit.frequencies().map_or(1.0, |frequencies| frequencies[row])
}

/// Each residual stands at the middle of its share of the rows.
fn quantiles(fit: &RegressionFit<'_>, found: &Diagnostics) -> Panel {
    let rows = found
        .standardized_residuals
        .iter()
        .enumerate()
        .filter(|(_, residual)| residual.is_finite());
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

fn calibration(fit: &RegressionFit<'_>) -> Result<Panel> {
    let (probabilities, y, classes) = (fit.probabilities()?, fit.y()?, fit.model().classes());
    let binomial = fit.model().family() != Family::Multinomial;
    let title = match classes.len() {
        count if count > MOST_CLASSES => {
            format!("Calibration of the first {MOST_CLASSES} classes on the training rows")
        }
        _ => "Calibration on the training rows".to_owned(),
    };
    let event = if binomial && fit.trials().is_none() {
        format!(" of {}", classes[1])
    } else {
        String::new()
    };
    let mut panel = Panel::new(title)
        .axes(format!("predicted probability{event}"), "observed share, with 95% interval")
        .with(Series::diagonal());
    for (index, class) in (usize::from(binomial)..classes.len()).take(MOST_CLASSES).enumerate() {
        let row = |row: usize| {
            let events = if binomial { y[row] } else { f64::from(y[row] as usize == class) };
            let trials = fit.trials().map_or(1.0, |trials| trials[row]);
            [
                probabilities[(row, class)],
                events * frequency(fit, row),
                trials * frequency(fit, row),
            ]
        };
        let bins = bins((0..y.len()).map(row).filter(|row| row[2] > 0.0).collect());
        let points =
            Series::points(bins.iter().map(|&[p, share, _]| (p, share))).color(Color::nth(index));
        let bars =
            Series::error_bars(bins.iter().map(|&[p, share, trials]| wilson(p, share, trials)));
        panel = panel.with(bars.color(Color::nth(index))).with(if binomial {
            points
        } else {
            points.label(&classes[class])
        });
    }
    Ok(panel.x_range(0.0, None).y_range(0.0, None))
}

/// From rows of a probability, events and trials, up to ten bins of about equal trials: their mean
/// probability, share of events, and trials. Rows of equal probability stay together.
fn bins(mut rows: Vec<[f64; 3]>) -> Vec<[f64; 3]> {
    rows.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let total: f64 = rows.iter().map(|row| row[2]).sum();
    let count = (total / 10.0).clamp(3.0, 10.0).floor();
    let (mut bins, mut below) = (vec![[0.0; 3]; count as usize], 0.0);
    for ties in rows.chunk_by(|a, b| a[0] == b[0]) {
        let [events, trials] = [1, 2].map(|field| ties.iter().map(|row| row[field]).sum::<f64>());
        let bin = &mut bins[((below + 0.5 * trials) / total * count).min(count - 1.0) as usize];
        *bin = [bin[0] + ties[0][0] * trials, bin[1] + events, bin[2] + trials];
        below += trials;
    }
    bins.into_iter()
        .filter(|bin| bin[2] > 0.0)
        .map(|[expected, events, trials]| [expected / trials, events / trials, trials])
        .collect()
}

/// Wilson's 95% interval for a share, placed at `x`.
fn wilson(x: f64, share: f64, trials: f64) -> (f64, f64, f64) {
    let pull = normal_quantile(0.975).powi(2) / trials;
    let (middle, reach) =
        (share + 0.5 * pull, (pull * share * (1.0 - share) + 0.25 * pull * pull).sqrt());
    (x, (middle - reach) / (1.0 + pull), (middle + reach) / (1.0 + pull))
}
