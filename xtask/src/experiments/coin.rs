//! Twenty flips: three hypotheses, the whole likelihood curve, and what a prior changes.

use mle_io::plot::{Color, Figure, Panel, Series};
use mle_models::Prior;
use mle_optim::prelude::*;
use mle_sim::Seed;

use super::{Table, data, digits};
use crate::Result;

pub(super) fn run(_: Seed) -> Result<(Vec<Table>, Figure)> {
    let flips = data("coin.csv", "x")?;
    let likelihood = |p| Bernoulli::new(p)?.likelihood(&flips);
    let best = Bernoulli::fit(&flips)?.estimate("p")?;

    let mut hypotheses = Table::new(["hypothesis", "chance of a 1", "likelihood"]);
    let mut curve = Panel::new("The likelihood of 9 ones in 20")
        .axes("chance of a 1", "likelihood")
        .with(Series::curve(0.0, 1.0, |p| likelihood(p).unwrap_or(f64::NAN)).color(Color::GREY));
    for (name, p) in [
        ("the maximum", best),
        ("a fair coin", 0.5),
        ("a die's six", 1.0 / 6.0),
        ("two heads", 1.0),
    ] {
        hypotheses.row([name.to_owned(), format!("{p:.3}"), digits(likelihood(p)?, 3)]);
        curve = curve.with(Series::points([(p, likelihood(p)?)]).label(name));
    }

    let mut running = Table::new(["flips", "ones", "maximum likelihood", "posterior mode"]);
    let (mut plain, mut with_prior) = (Vec::new(), Vec::new());
    for n in 1..=flips.len() {
        let fit = Bernoulli::fit(&flips[..n])?;
        let (mle, mode) =
            (fit.estimate("p")?, Prior::Beta(5.0, 5.0).update(&fit)?.mode.parameter("p")?);
        plain.push((n as f64, mle));
        with_prior.push((n as f64, mode));
        if [1, 3, 13, 20].contains(&n) {
            let ones: f64 = flips[..n].iter().sum();
            running.named_row(n, [ones.to_string(), format!("{mle:.3}"), format!("{mode:.3}")]);
        }
    }
    let estimates = Panel::new("The estimate after each flip")
        .axes("flips", "chance of a 1")
        .whole_x()
        .y_range(0.0, None)
        .with(Series::line(plain).label("maximum likelihood"))
        .with(Series::line(with_prior).label("with a Beta(5, 5) prior"));
    Ok((vec![hypotheses, running], Figure::new("").with(curve).with(estimates)))
}
