//! Several columns, drawn in pairs.

use std::f64::consts::TAU;

use mle_optim::{Fit, Fitted, Summary};

use crate::plot::{Color, Panel, Series, evenly};

/// The columns whose pairs are drawn.
const MOST_COLUMNS: usize = 3;

/// The share of a normal's mass that its ellipse holds.
const MASS: f64 = 0.95;

pub(super) fn panels(fit: &Fit, names: &[&str], remarks: &mut Vec<String>) -> Vec<Panel> {
    let sample = fit.sample();
    let columns: Vec<(&str, &[f64])> =
        names.iter().copied().zip(sample.columns()).take(MOST_COLUMNS).collect();
    remarks.extend(
        (names.len() > MOST_COLUMNS).then(|| format!("pairs of the first {MOST_COLUMNS} columns")),
    );
    let pairs = (1..columns.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    let panel = |(i, j): (usize, usize)| {
        let ((a, x), (b, y)) = (columns[i], columns[j]);
        let rows = (0..sample.len()).filter(|&row| sample.weight(row) > 0.0);
        let data = Series::points(rows.map(|row| (x[row], y[row]))).label("data");
        let mut panel = Panel::new(format!("{b} against {a}")).axes(a, b).with(data);
        if let Some(line) = ellipse(fit.summary(), "", a, b) {
            panel = panel.with(line.label("95% of the fit"));
        }
        let components =
            (1..).map_while(|k| Some((k, ellipse(fit.summary(), &format!("{k},"), a, b)?)));
        components.fold(panel, |panel, (k, line)| {
            panel.with(
                line.color(Color::nth(1 + (k - 1) % 6)).label(format!("95% of component {k}")),
            )
        })
    };
    pairs.map(panel).collect()
}

/// The contour of a normal in two of its columns, if the summary has `mean[PREFIXa]` and the rest.
fn ellipse(summary: &Summary, prefix: &str, a: &str, b: &str) -> Option<Series> {
    let estimate = |name: String| Some(summary.parameter(&name).ok()?.estimate);
    let mean = |column| estimate(format!("mean[{prefix}{column}]"));
    let covariance = |a, b| estimate(format!("cov[{prefix}{a},{b}]"));
    let (centre, spread) = ((mean(a)?, mean(b)?), covariance(a, a)?.sqrt());
    // The covariance's Cholesky factor maps a circle to the ellipse.
    let lean = covariance(a, b)? / spread;
    let across = (covariance(b, b)? - lean * lean).sqrt();
    let radius = (-2.0 * (1.0 - MASS).ln()).sqrt();
    let point = |angle: f64| {
        let (u, v) = (radius * angle.cos(), radius * angle.sin());
        (centre.0 + spread * u, centre.1 + lean * u + across * v)
    };
    Some(Series::line(evenly(0.0, TAU, 120).map(point)))
}
