//! One column against its fitted distribution: the density, the CDF and the quantiles.

use std::f64::consts::LN_10;

use mle_core::text::Number;
use mle_core::{Distribution, Sample, chunks};
use mle_models::nonparametric::{Empirical, EmpiricalMethod, Histogram, Step};
use mle_optim::Fit;

use crate::plot::{Color, Panel, Series, evenly};

/// Up to this many whole numbers each get a bar and a dot.
const MOST_DOTS: f64 = 80.0;
const CURVE_STEPS: usize = 600;

/// What the panels of one column share.
struct Comparison<'a> {
    column: &'a str,
    /// The distribution of the values that could have been seen.
    seen: Distribution,
    /// The distribution of all values.
    whole: &'a Distribution,
    window: (f64, f64),
    is_count: bool,
}

pub(super) fn panels(fit: &Fit, column: &str, remarks: &mut Vec<String>) -> Vec<Panel> {
    let (sample, whole) = (fit.sample(), fit.distribution());
    if !whole.family().labels().is_empty() {
        return vec![categories(sample, whole, column)];
    }
    let counted = || (0..sample.len()).filter(|&row| sample.weight(row) > 0.0);
    let widest = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
    let window =
        counted().map(|row| sample.window(row)).fold((f64::INFINITY, f64::NEG_INFINITY), widest);
    let truncated = sample.is_truncated().then(|| whole.truncated(window.0, window.1).ok());
    let seen = truncated.flatten().unwrap_or_else(|| whole.clone());
    let comparison =
        Comparison { column, seen, whole, window, is_count: whole.family().support().whole };

    let is_censored = |row: &usize| sample.bounds(*row).0 != sample.bounds(*row).1;
    let censored: f64 = counted().filter(is_censored).map(|row| sample.weight(row)).sum();
    remarks.extend((censored > 0.0).then(|| format!("{} censored", Number(censored))));
    remarks.extend(match (Number(window.0), Number(window.1)) {
        _ if sample.common_window().is_none() => Some("truncated row by row".to_owned()),
        (from, to) if from.0.is_finite() && to.0.is_finite() => {
            Some(format!("seen only from {from} to {to}"))
        }
        (from, _) if from.0.is_finite() => Some(format!("seen only from {from} up")),
        (_, to) => to.0.is_finite().then(|| format!("seen only up to {to}")),
    });
    let is_plain = censored == 0.0 && sample.common_window().is_some();
    let histogram = is_plain.then(|| comparison.histogram(sample)).flatten();
    let mut panels = vec![match histogram {
        Some(histogram) => comparison.density(&histogram, remarks),
        None => comparison.density_alone(),
    }];
    let (least, most) = comparison.range();
    let is_binary = comparison.is_count && most - least <= 1.0;
    match Empirical::new(sample) {
        Ok(empirical) if whole.family().has_cdf() && !is_binary => {
            panels.extend(comparison.cdf_and_quantiles(&empirical, is_plain))
        }
        Ok(_) => {}
        Err(error) => remarks.push(format!("no empirical CDF: {}", error.cause())),
    }
    panels
}

fn categories(sample: &Sample, fitted: &Distribution, column: &str) -> Panel {
    let labels = fitted.family().labels();
    let mut counts = vec![0.0; labels.len()];
    for (row, &code) in sample.values().iter().enumerate() {
        if let Some(count) = counts.get_mut(code as usize) {
            *count += sample.weight(row);
        }
    }
    let total: f64 = counts.iter().sum();
    let places = || (0..labels.len()).map(|code| code as f64);
    Panel::new("Probabilities")
        .axes(column, "probability")
        .x_categories(labels)
        .with(
            Series::bars(places().zip(counts).map(|(x, count)| (x - 0.4, x + 0.4, count / total)))
                .label("data"),
        )
        .with(Series::points(places().map(|x| (x, fitted.density(x)))).label("fit"))
}

impl Comparison<'_> {
    fn histogram(&self, sample: &Sample) -> Option<Histogram> {
        let values = Sample::new(sample.values());
        let values = sample.weights().map_or(values.clone(), |weights| values.weighted(weights));
        let histogram = Histogram::new(&values).ok()?;
        let span = histogram.edges()[histogram.edges().len() - 1] - histogram.edges()[0];
        if self.is_count && span <= MOST_DOTS {
            Histogram::with_width(&values, 1.0).ok()
        } else {
            Some(histogram)
        }
    }

    /// The least and greatest values that could have been seen.
    fn range(&self) -> (f64, f64) {
        let (least, most) = self.whole.family().range(self.whole.values());
        (least.max(self.window.0), most.min(self.window.1))
    }

    /// Where to evaluate a curve: at whole numbers for counts.
    fn places(&self, from: f64, to: f64, is_log: bool) -> Vec<f64> {
        let mut places: Vec<f64> = match is_log {
            true => evenly(from.ln(), to.ln(), CURVE_STEPS).map(f64::exp).collect(),
            false => evenly(from, to, CURVE_STEPS).collect(),
        };
        if self.is_count {
            places.iter_mut().for_each(|x| *x = x.round());
            places.dedup();
        }
        places
    }

    fn density(&self, histogram: &Histogram, remarks: &mut Vec<String>) -> Panel {
        let (bars, far) = self.bars(histogram);
        remarks.extend((far > 0.0).then(|| format!("{} far outside the histogram", Number(far))));
        let ((from, to), (least, most)) = (histogram.bulk(), self.range());
        let margin = 0.05 * (to - from);
        let places = self.places((from - margin).max(least), (to + margin).min(most), false);
        // A density may be infinite at an end, and must not flatten the bars.
        let tallest = bars.iter().map(|bar| bar.2).fold(0.0, f64::max);
        let top =
            places.iter().any(|&x| self.seen.density(x) > 2.0 * tallest).then_some(1.5 * tallest);
        let panel = Panel::new(if self.is_count { "Probabilities" } else { "Density" });
        self.with_fit(
            panel.with(Series::bars(bars).label("data")).y_range(0.0, top),
            &places,
            false,
        )
    }

    /// For censored values, or limits that differ by row, of which a histogram would mislead.
    fn density_alone(&self) -> Panel {
        let [from, median, to] = [0.002, 0.5, 0.99].map(|p| self.seen.quantile(p));
        let is_log = !self.is_count && is_long_tailed(from, median, to);
        let panel =
            Panel::new("The fit alone: incomplete data have no histogram").y_range(0.0, None);
        self.with_fit(
            if is_log { panel.log_x() } else { panel },
            &self.places(from, to, is_log),
            is_log,
        )
    }

    /// Adds the fitted density or mass, and a mixture's components.
    fn with_fit(&self, mut panel: Panel, places: &[f64], is_log: bool) -> Panel {
        let height = |x: f64| self.seen.density(x) * if is_log { x * LN_10 } else { 1.0 };
        let curve = places.iter().map(|&x| (x, height(x)));
        let has_dots = self.is_count && places.len() as f64 <= 1.2 * MOST_DOTS;
        let fitted = if has_dots { Series::points(curve) } else { Series::line(curve) };
        panel = panel.with(fitted.color(Color::RED).label("fit"));
        let components = Some(self.whole.components()).filter(|components| components.len() > 1);
        for (index, (weight, component)) in components.into_iter().flatten().enumerate() {
            let share =
                |x: f64| weight * (component.ln_density(x) - self.whole.ln_density(x)).exp();
            let line = Series::line(places.iter().map(|&x| (x, share(x) * height(x)))).dashed();
            panel = panel.with(
                line.color(Color::nth(2 + index % 5)).label(format!("component {}", index + 1)),
            );
        }
        let unit = match (self.is_count, is_log) {
            (true, _) => "probability",
            (_, true) => "density, per factor of 10",
            _ => "density",
        };
        self.ticked(panel.axes(self.column, unit))
    }

    /// The bars of the bulk, and how many rows lie outside it.
    fn bars(&self, histogram: &Histogram) -> (Vec<(f64, f64, f64)>, f64) {
        let ((shown, far), (least, most)) = (super::bulk(histogram), self.range());
        let overhang = if self.is_count { 0.5 } else { 0.0 };
        let bars = shown.iter().map(|bin| {
            // A bin that reaches past the possible values holds its rows in less room.
            let (lower, upper) = (bin.lower.max(least - overhang), bin.upper.min(most + overhang));
            match upper - lower > 0.4 * (bin.upper - bin.lower) {
                true => (lower, upper, bin.mass / (upper - lower)),
                false => (bin.lower, bin.upper, bin.density),
            }
        });
        (bars.collect(), far)
    }

    fn ticked(&self, panel: Panel) -> Panel {
        if self.is_count { panel.whole_x() } else { panel }
    }

    fn cdf_and_quantiles(&self, empirical: &Empirical, is_plain: bool) -> Vec<Panel> {
        let steps = spaced(empirical);
        let Some(first) = steps.first() else { return Vec::new() };
        let (from, to) = (
            if first.start > self.range().0 { first.start } else { first.value },
            empirical.last_seen(),
        );
        let is_log = is_long_tailed(from, empirical.quantile(0.5).unwrap_or(to), to);
        let label = match empirical.method() {
            EmpiricalMethod::KaplanMeier if !is_plain => "Kaplan–Meier estimate",
            EmpiricalMethod::Turnbull => "Turnbull's estimate",
            _ => "data",
        };
        // Where censoring places a step only within an interval, the line slopes across it.
        let corners = steps
            .iter()
            .flat_map(|step| [(step.start, step.cdf - step.mass), (step.value, step.cdf)]);
        let end = (to, 1.0 - empirical.unplaced_mass());
        let curve = self.places(from, to, is_log).into_iter().map(|x| (x, self.seen.cdf(x)));
        let fitted =
            if self.is_count { Series::steps(curve).dashed() } else { Series::line(curve) };
        let cdf = Panel::new("Distribution function")
            .axes(self.column, "share at or below")
            .y_range(0.0, None)
            .with(Series::line(corners.filter(|corner| corner.0 >= from).chain([end])).label(label))
            .with(fitted.label("fit"));

        let expected = chunks::map(&steps, |step| self.seen.quantile(step.cdf - 0.5 * step.mass));
        let pairs = || expected.iter().copied().zip(&steps);
        let spans = pairs()
            .filter(|(_, step)| step.start < step.value)
            .map(|(x, step)| (x, step.start.max(self.range().0), step.value));
        let exact =
            pairs().filter(|(_, step)| step.start == step.value).map(|(x, step)| (x, step.value));
        let quantiles = Panel::new("Q–Q plot")
            .axes("fitted quantile", self.column)
            .with(Series::diagonal())
            .with(Series::error_bars(spans).color(Color::BLUE))
            .with(Series::points(exact).color(Color::BLUE));
        let panels =
            if is_log { [cdf.log_x(), quantiles.log_x().log_y()] } else { [cdf, quantiles] };
        panels.map(|panel| self.ticked(panel)).into()
    }
}

/// The steps of a small sample, or some of a large one: evenly spaced in log-odds, which keeps the
/// tails.
fn spaced(empirical: &Empirical) -> Vec<Step> {
    let (gap, mut last) =
        (if empirical.steps().len() > 1000 { 0.015 } else { 0.0 }, f64::NEG_INFINITY);
    let is_kept = |step: &Step| {
        let middle = step.cdf - 0.5 * step.mass;
        let log_odds = (middle / (1.0 - middle)).ln();
        let is_kept = log_odds >= last + gap;
        last = if is_kept { log_odds } else { last };
        is_kept
    };
    empirical.steps().filter(is_kept).collect()
}

/// Whether values from `least` to `most` need a log axis.
fn is_long_tailed(least: f64, median: f64, most: f64) -> bool {
    least > 0.0 && most > 50.0 * median
}
