//! The lengths of 88 names: counted, normalised, and fitted by three families.

use mle_core::Rounded;
use mle_io::plot::{Color, Figure, Panel, Series};
use mle_models::Ranking;
use mle_models::nonparametric::Histogram;
use mle_optim::prelude::*;
use mle_sim::{Bootstrap, Seed};

use super::{Table, data, digits};
use crate::Result;

pub(super) fn run(seed: Seed) -> Result<(Vec<Table>, Figure)> {
    let lengths = data("name-lengths.csv", "length")?;
    let edges: Vec<f64> = (5..=32).map(|length| f64::from(length) + 0.5).collect();
    let histogram = Histogram::with_edges(&lengths, &edges)?;
    let counts = Series::bars(histogram.bins().map(|bin| (bin.lower, bin.upper, bin.count)));
    let shares = Series::bars(histogram.bins().map(|bin| (bin.lower, bin.upper, bin.mass)));

    let candidates = [
        Fitter::new(Rounded::new(LogNormal)?),
        Fitter::new(Poisson),
        Fitter::new(Rounded::new(Normal)?),
    ];
    let mut table = Table::new(["family", "estimates", "log-likelihood", "AIC", "χ² p-value"]);
    let mut fits = Panel::new("Fitted distributions")
        .axes("length", "probability")
        .with(shares.clone().color(Color::GREY));
    for fit in Ranking::new(&candidates, &lengths)?.fits() {
        let summary = fit.summary();
        let estimates =
            summary.parameters.iter().map(|p| format!("`{}` {}", p.name, digits(p.estimate, 4)));
        let tested = Bootstrap::parametric(2000, seed).goodness_of_fit(fit)?;
        table.row([
            summary.model.to_string(),
            estimates.collect::<Vec<_>>().join(", "),
            format!("{:.2}", summary.log_likelihood),
            format!("{:.2}", summary.aic),
            format!("{:.3}", tested.goodness[0].p_value),
        ]);
        table.remarks.extend(tested.failures.to_string().lines().map(str::to_owned));
        let masses = (6..=32).map(f64::from).map(|x| (x, fit.distribution().density(x)));
        fits = fits.with(Series::line(masses).label(&*summary.model));
    }

    let figure = Figure::new("")
        .with(Panel::new("Histogram").axes("length", "names").with(counts))
        .with(Panel::new("Normalised histogram").axes("length", "share of names").with(shares))
        .with(fits);
    Ok((vec![table], figure))
}
