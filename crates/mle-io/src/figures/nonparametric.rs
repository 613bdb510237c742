//! Estimates without a family, drawn.

use mle_core::text::Number;
use mle_core::{Result, Sample};
use mle_models::nonparametric::{Empirical, EmpiricalMethod, Histogram, KernelDensity};

use super::bulk;
use crate::nonparametric::Nonparametric;
use crate::plot::{Color, Figure, Panel, Series, evenly};

/// Smaller steps of a CDF than this are drawn together.
const LEAST_RISE: f64 = 2e-4;
/// The steps in which a kernel density is drawn.
const CURVE_STEPS: usize = 1200;

/// Draws an estimate for the column of this name. A kernel density stands on its histogram.
///
/// # Errors
/// Those of [`Histogram::new`].
pub fn nonparametric_figure(estimate: &Nonparametric, column: &str) -> Result<Figure> {
    match estimate {
        Nonparametric::Histogram(histogram) => {
            let (panel, subtitle) = bars(histogram, Color::BLUE);
            let figure = Figure::new(format!("Histogram of {column}")).subtitle(subtitle);
            Ok(figure.with(panel.axes(column, "density")))
        }
        Nonparametric::Empirical(empirical) => Ok(cdf_figure(empirical, column)),
        Nonparametric::Kernel(kernel) => kernel_figure(kernel, column),
    }
}

/// The bulk of a histogram, and words for the rows that it shows.
fn bars(histogram: &Histogram, color: Color) -> (Panel, String) {
    let (shown, far) = bulk(histogram);
    let mut words = format!("n = {}", Number(histogram.n()));
    if far > 0.0 {
        words += &format!(", with {} far outside the picture", Number(far));
    }
    let bars = Series::bars(shown.iter().map(|bin| (bin.lower, bin.upper, bin.density)));
    (Panel::new("").with(bars.color(color)), words)
}

fn kernel_figure(kernel: &KernelDensity, column: &str) -> Result<Figure> {
    let histogram = Histogram::new(Sample::new(kernel.values()).weighted(kernel.frequencies()))?;
    let ((panel, rows), (from, to)) = (bars(&histogram, Color::GREY), histogram.bulk());
    let (from, to) = (from - 2.5 * kernel.bandwidth(), to + 2.5 * kernel.bandwidth());
    let places = evenly(from, to, CURVE_STEPS);
    let curve = Series::line(places.map(|x| (x, kernel.density(x)))).color(Color::BLUE);
    Ok(Figure::new(format!("Kernel density of {column}"))
        .subtitle(format!("{rows}; bandwidth {:.3}", Number(kernel.bandwidth())))
        .with(panel.with(curve).axes(column, "density")))
}

fn cdf_figure(empirical: &Empirical, column: &str) -> Figure {
    let (title, is_survival) = match empirical.method() {
        EmpiricalMethod::Plain => ("Empirical CDF", false),
        EmpiricalMethod::KaplanMeier => ("Kaplan–Meier survival", true),
        EmpiricalMethod::Turnbull => ("Turnbull's CDF", false),
    };
    let height = |cdf: f64| if is_survival { 1.0 - cdf } else { cdf };
    let corners = corners(empirical, is_survival);
    let mut panel = Panel::new("").axes(column, if is_survival { "survival" } else { "CDF" });
    let mut subtitle = format!("n = {}", Number(empirical.n()));
    if empirical.method() != EmpiricalMethod::Turnbull {
        let band = corners.iter().map(|&(x, [_, low, high])| (x, height(low), height(high)));
        panel = panel.with(Series::band(band).color(Color::BLUE));
        subtitle += ", with pointwise 95% intervals";
    }
    let line = Series::line(corners.iter().map(|&(x, [cdf, ..])| (x, height(cdf))));
    let panel = panel.with(line.color(Color::BLUE)).y_range(0.0, 1.0);
    Figure::new(format!("{title} of {column}")).subtitle(subtitle).with(panel)
}

/// The foot and the top of each step: its place, and the CDF there with the ends of its interval.
/// Where the data place a step only within an interval, the line slopes across it.
fn corners(empirical: &Empirical, is_survival: bool) -> Vec<(f64, [f64; 3])> {
    let first = empirical.steps().next().map_or(0.0, |step| step.value);
    let (end, count) = (empirical.last_seen(), empirical.steps().len());
    // Lifetimes are drawn from 0, unless that would squeeze them into a corner.
    let start = if is_survival && first < end / 2.0 { first.min(0.0) } else { first };
    let mut level = [0.0; 3];
    let mut corners = Vec::from_iter((start < first).then_some((start, level)));
    for (index, step) in empirical.steps().enumerate() {
        if step.cdf - level[0] < LEAST_RISE && index != 0 && index + 1 != count {
            continue;
        }
        // A band merges corners that share a pixel, so a step gets a pixel's width.
        let previous = corners.last().map_or(f64::NEG_INFINITY, |corner| corner.0);
        corners.push((step.start.min(step.value - (end - start) / 500.0).max(previous), level));
        let (low, high) = step.interval(0.95).unwrap_or((step.cdf, step.cdf));
        level = [step.cdf, low, high];
        corners.push((step.value, level));
    }
    corners.push((end, level));
    corners
}
