//! The binomial mass, and two ways to its maximum: the formula k / n, and a climb.

use mle_io::plot::{Color, Figure, Panel, Series};
use mle_optim::prelude::*;
use mle_sim::Seed;

use super::Table;
use crate::Result;

const TRIALS: f64 = 10.0;
const SUCCESSES: [f64; 1] = [7.0];

pub(super) fn run(_: Seed) -> Result<(Vec<Table>, Figure)> {
    let counts = || (0..=10).map(f64::from);
    let mut masses =
        Table::new(["k".to_owned()].into_iter().chain(counts().map(|k| k.to_string())));
    let mut bars = Panel::new("The mass for 10 trials").axes("successes", "probability").whole_x();
    for (p, left) in [(0.2, -0.4), (0.7, 0.0)] {
        let (binomial, label) = (Binomial::new(p, TRIALS)?, format!("p = {p}"));
        masses.named_row(&label, counts().map(|k| format!("{:.3}", binomial.density(k))));
        let heights = counts().map(|k| (k + left, k + left + 0.4, binomial.density(k)));
        bars = bars.with(Series::bars(heights).label(label));
    }

    let fitter = Fitter::new(Binomial).fix("trials", TRIALS);
    let exact = fitter.fit(&SUCCESSES)?;
    let ascent = Options::new().method(Method::GradientAscent).trace();
    let climbed = fitter.start([0.1, TRIALS]).options(ascent).fit(&SUCCESSES)?;

    let mut steps = Table::new(["step", "p", "log-likelihood"]);
    let mut path = Vec::new();
    for step in climbed.trace() {
        let (p, height) = (step.values[0], step.log_likelihood);
        let has_arrived = (p - exact.estimate("p")?).abs() < 5e-6;
        if step.iteration < 4 || has_arrived {
            steps.row([step.iteration.to_string(), format!("{p:.5}"), format!("{height:.5}")]);
        }
        path.push((p, height));
        if has_arrived {
            break;
        }
    }
    steps.named_row(
        "k / n",
        [exact.estimate("p")?, exact.log_likelihood()].map(|x| format!("{x:.5}")),
    );

    let height = |p| Binomial::new(p, TRIALS).map_or(f64::NAN, |at| at.ln_density(SUCCESSES[0]));
    let climb = Panel::new("The log-likelihood of 7 successes")
        .axes("p", "log-likelihood")
        .with(Series::curve(0.07, 0.99, height).color(Color::BLUE))
        .with(Series::vertical(exact.estimate("p")?).label("k / n"))
        .with(Series::line(path.clone()).color(Color::RED).dashed())
        .with(Series::points(path).color(Color::RED).label("gradient ascent from p = 0.1"));
    Ok((vec![masses, steps], Figure::new("").with(bars).with(climb)))
}
