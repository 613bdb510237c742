//! Three ways up one logistic likelihood, and a likelihood with no top.

use mle_core::MultivariateNormal;
use mle_io::plot::{Figure, Panel, Series};
use mle_models::Logistic;
use mle_models::regression::Predictors;
use mle_optim::prelude::*;
use mle_sim::{Sampler, Seed};

use super::Table;
use crate::Result;

const ROWS: usize = 300;
/// A climb has arrived once it is this close to the maximum.
const CLOSE: f64 = 1e-6;

pub(super) fn run(seed: Seed) -> Result<(Vec<Table>, Figure)> {
    let pair = Distribution::new(MultivariateNormal::new(["a", "b"])?, [0.0, 0.0, 1.0, 0.8, 1.0])?;
    let sample = Sampler::new(&pair)?.draw_sample(ROWS, seed.child(0));
    let to_one_decimal =
        |column: &[f64]| column.iter().map(|x| (10.0 * x).round() / 10.0).collect();
    let columns: Vec<Vec<f64>> = sample.columns().map(to_one_decimal).collect();
    let (a, b) = (&columns[0], &columns[1]);
    let noise = Sampler::new(&mle_core::Logistic::new(0.0, 1.0)?)?.draw(ROWS, seed.child(1));
    let y: Vec<f64> =
        (0..ROWS).map(|row| f64::from(0.5 + 2.0 * a[row] - b[row] + noise[row] > 0.0)).collect();

    let mut table =
        Table::new(["method", "steps to within 1e-6", "intercept", "`a`", "`b`", "log-likelihood"]);
    let mut paths = Panel::new("Three ways to one estimate").axes("step", "slope of a").whole_x();
    let mut gaps = Panel::new("What is left to gain")
        .axes("step", "log-likelihood short of the maximum")
        .log_y()
        .whole_x();
    for (name, method) in [
        ("gradient ascent", Method::GradientAscent),
        ("L-BFGS", Method::Lbfgs),
        ("Newton", Method::Newton),
    ] {
        let regression = Logistic::new().options(Options::new().method(method).trace());
        let fit = regression.fit(Predictors::from_columns(ROWS, [a, b]), &y)?;
        let gap = |step: &mle_optim::Step| fit.log_likelihood() - step.log_likelihood;
        let arrival = fit.trace().iter().position(|step| gap(step) < CLOSE);
        let arrival = arrival.ok_or("the climb never arrived")?;
        let steps = || fit.trace()[..=arrival].iter().map(|step| (step.iteration as f64, step));

        let numbers = fit.coefficients().iter().copied().chain([fit.log_likelihood()]);
        table.named_row(
            name,
            [arrival.to_string()].into_iter().chain(numbers.map(|x| format!("{x:.5}"))),
        );
        paths = paths.with(Series::line(steps().map(|(x, step)| (x, step.values[1]))).label(name));
        gaps =
            gaps.with(Series::line(steps().map(|(x, step)| (x, gap(step).max(CLOSE)))).label(name));
    }

    let separated: Vec<f64> = a.iter().map(|&a| f64::from(a > 0.0)).collect();
    let refusal =
        Logistic::new().names(["a"]).fit(Predictors::from_columns(ROWS, [a]), &separated).err();
    table.remarks.push(format!("> {}", refusal.ok_or("separated data were fitted")?));
    let height = |y: &[f64], slope: f64| -> f64 {
        a.iter().zip(y).map(|(a, y)| -((1.0 - 2.0 * y) * slope * a).softplus()).sum()
    };
    let runaway = Panel::new("With separation there is no top")
        .axes("slope, in a model of a alone", "log-likelihood")
        .y_range(-300.0, 0.0)
        .with(Series::curve(0.0, 20.0, |slope| height(&y, slope)).label("classes that overlap"))
        .with(
            Series::curve(0.0, 20.0, |slope| height(&separated, slope))
                .label("classes split at a = 0"),
        );
    Ok((vec![table], Figure::new("").with(paths).with(gaps).with(runaway)))
}
