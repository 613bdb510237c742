//! What more data buys: error at the Cramér–Rao bound, less bias, and honest intervals.

use mle_core::special::trigamma;
use mle_io::plot::{Color, Figure, Panel, Series};
use mle_optim::prelude::*;
use mle_sim::{AtSize, Bootstrap, Measured, Outcome, Seed, Study};

use super::{Table, measured};
use crate::Result;

pub(super) fn run(seed: Seed) -> Result<(Vec<Table>, Figure)> {
    let parts = [error(seed.child(0))?, bias(seed.child(1))?, coverage(seed.child(2))?];
    let (tables, panels): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    Ok((tables, panels.into_iter().fold(Figure::new(""), Figure::with)))
}

/// A gamma's shape k, whose variance cannot be below k / (n (k ψ′(k) − 1)) without bias.
fn error(seed: Seed) -> Result<(Table, Panel)> {
    const SHAPE: f64 = 3.0;
    let bound = |n: usize| (SHAPE / (n as f64 * (SHAPE * trigamma(SHAPE) - 1.0))).sqrt();
    let study = Study::new(&Gamma::new(SHAPE, 2.0)?)?
        .sizes([10, 30, 100, 300, 1000, 3000])
        .replicates(4000);
    let sizes = study
        .run(seed, |sample, _| Ok([Outcome::new("shape", Gamma::fit(sample)?.estimate("shape")?)]))?
        .sizes;

    let mut table = Table::new(["n", "RMSE of a gamma's shape", "Cramér–Rao bound", "failed"]);
    for size in &sizes {
        let cells = [measured(size.of("shape")?.rmse, 4), format!("{:.4}", bound(size.n))];
        table.simulated_row(size.n, cells, &size.failures);
    }
    let panel =
        Panel::new("Error falls as 1/√n").axes("n", "RMSE of a gamma's shape").log_x().log_y();
    let theory = Series::line(sizes.iter().map(|size| (size.n as f64, bound(size.n))));
    let panel = panel.with(theory.color(Color::GREY).dashed().label("Cramér–Rao bound"));
    Ok((table, marked(panel, "simulated", 0, &sizes, |size| size.performances[0].rmse)))
}

/// A normal's variance, whose MLE falls short by σ² / n on average.
fn bias(seed: Seed) -> Result<(Table, Panel)> {
    let study =
        Study::new(&Normal::new(0.0, 1.0)?)?.target("variance", 1.0).sizes([2, 3, 5, 10, 30, 100]);
    let estimate = |sample, _| Ok([Outcome::new("variance", Normal::estimate(sample)?.variance())]);
    let sizes = study.replicates(20_000).run(seed, estimate)?.sizes;

    let mut table = Table::new(["n", "bias of a variance of 1", "−1/n", "failed"]);
    for size in &sizes {
        let cells =
            [measured(size.of("variance")?.bias, 3), format!("{:.3}", -1.0 / size.n as f64)];
        table.simulated_row(size.n, cells, &size.failures);
    }
    let theory = Series::line((4..=200).map(|half| f64::from(half) / 2.0).map(|n| (n, -1.0 / n)));
    let panel = Panel::new("The variance's MLE is biased")
        .axes("n", "bias, for a true variance of 1")
        .log_x();
    let panel = panel.with(theory.color(Color::GREY).dashed().label("−1/n"));
    Ok((table, marked(panel, "simulated", 0, &sizes, |size| size.performances[0].bias)))
}

/// Three 95% intervals for a normal's standard deviation.
fn coverage(seed: Seed) -> Result<(Table, Panel)> {
    const METHODS: [&str; 3] = ["profile", "Wald", "bootstrap"];
    let study = Study::new(&Normal::new(0.0, 1.0)?)?.sizes([5, 10, 20, 50, 200]).replicates(2000);
    let intervals = |sample, seed| {
        let fit = Normal::fit(sample)?;
        let (profile, wald) =
            (fit.profile_interval("std_dev", 0.95)?, fit.wald_interval("std_dev", 0.95)?);
        let spread = Bootstrap::parametric(199, seed).run(&fit)?;
        let percentile = spread.quantity("std_dev")?;
        let outcome = |k: usize| Outcome::new("std_dev", wald.estimate).label(METHODS[k]);
        Ok([
            outcome(0).within(profile.lower, profile.upper),
            outcome(1).within(wald.lower, wald.upper),
            outcome(2).within(percentile.lower, percentile.upper),
        ])
    };
    let sizes = study.run(seed, intervals)?.sizes;

    let share =
        |size: &AtSize, k: usize| size.performances[k].coverage.expect("each has an interval");
    let mut table = Table::new(["n", "coverage: profile", "Wald", "bootstrap", "failed"]);
    for size in &sizes {
        table.simulated_row(size.n, [0, 1, 2].map(|k| measured(share(size, k), 3)), &size.failures);
    }
    let panel =
        Panel::new("95% intervals differ").axes("n", "coverage of a standard deviation").log_x();
    let panel = (0..3).fold(panel.with(Series::horizontal(0.95)), |panel, k| {
        let line = Series::line(sizes.iter().map(|size| (size.n as f64, share(size, k).value)));
        marked(panel.with(line.color(Color::nth(k))), METHODS[k], k, &sizes, |size| share(size, k))
    });
    Ok((table, panel))
}

/// Adds a dot at each size, with a bar of two Monte Carlo errors on each side.
fn marked(
    panel: Panel,
    label: &str,
    color: usize,
    sizes: &[AtSize],
    figure: impl Fn(&AtSize) -> Measured,
) -> Panel {
    let figures = || sizes.iter().map(|size| (size.n as f64, figure(size)));
    let bars = figures().map(|(n, x)| (n, x.value - 2.0 * x.error, x.value + 2.0 * x.error));
    let dots = Series::points(figures().map(|(n, x)| (n, x.value))).label(label);
    panel
        .with(Series::error_bars(bars).color(Color::nth(color)))
        .with(dots.color(Color::nth(color)))
}
