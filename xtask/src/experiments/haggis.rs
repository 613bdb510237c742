//! Two humps: one normal against a mixture of two, on invented haggis and on a real geyser.

use mle_core::Mixture;
use mle_io::plot::{Color, Figure, Panel, Series};
use mle_models::MixtureFitter;
use mle_models::nonparametric::Histogram;
use mle_optim::prelude::*;
use mle_sim::{Sampler, Seed};

use super::{Table, data};
use crate::Result;

pub(super) fn run(seed: Seed) -> Result<(Vec<Table>, Figure)> {
    let truth = Mixture::new([(0.6, Normal::new(18.0, 2.5)?), (0.4, Normal::new(29.0, 3.5)?)])?;
    let lengths = Sampler::new(&truth)?.draw(400, seed.child(0)).into_vec();
    let waits = data("faithful.csv", "waiting")?;

    let mut contest = Table::new(["data", "model", "log-likelihood", "BIC"]);
    let (mut figure, mut mixtures) = (Figure::new(""), Vec::new());
    let sets =
        [("Haggis", "length (cm)", &lengths, 1.5), ("Old Faithful", "wait (minutes)", &waits, 3.0)];
    for (index, (name, axis, values, width)) in sets.into_iter().enumerate() {
        let (one, two) = (Normal::fit(values)?, MixtureFitter::new(Normal).fit(2, values)?);
        for (model, fit) in [("one normal", &one), ("two normals", &two)] {
            let [height, bic] =
                [fit.log_likelihood(), fit.summary().bic].map(|x| format!("{x:.2}"));
            contest.row([name, model, &height, &bic]);
        }

        let [from, to] = [1e-4, 1.0 - 1e-4].map(|p| two.distribution().quantile(p));
        let density = |of: &Distribution| Series::curve(from, to, |x| of.density(x));
        let panel = |title: String, values: &[f64]| -> Result<Panel> {
            let histogram = Histogram::with_width(values, width)?;
            let bars =
                Series::bars(histogram.bins().map(|bin| (bin.lower, bin.upper, bin.density)));
            let empty = Panel::new(title).axes(axis, "density").x_range(from, to);
            Ok(empty
                .with(bars.color(Color::GREY))
                .with(density(two.distribution()).label("two normals")))
        };
        let mut seen = panel(format!("{name}: the data"), values)?
            .with(density(one.distribution()).label("one normal"));
        if index == 0 {
            seen = seen.with(density(&truth).color(Color::BLACK).dashed().label("the truth"));
        }
        let fresh = Sampler::new(two.distribution())?.draw(values.len(), seed.child(1 + index));
        figure =
            figure.with(seen).with(panel(format!("{name}: fresh draws from the fit"), &fresh)?);
        mixtures.push(two.summary().parameters.clone());
    }

    let mut estimates = Table::new(["parameter", "true haggis", "fitted haggis", "Old Faithful"]);
    for (index, truth) in truth.values().iter().enumerate() {
        let [haggis, geyser] = [&mixtures[0][index], &mixtures[1][index]]
            .map(|p| format!("{:.2} ± {:.2}", p.estimate, p.std_error.unwrap_or(f64::NAN)));
        let name = format!("`{}`", mixtures[0][index].name);
        estimates.row([name, format!("{truth:.2}"), haggis, geyser]);
    }
    Ok((vec![contest, estimates], figure))
}
