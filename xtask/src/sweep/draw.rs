//! A random member of a family, and a sample from it.

use mle_optim::prelude::*;
use mle_sim::{Sampler, Seed};
use rand::{Rng, RngExt};

fn truth(family: &AnyFamily, rng: &mut impl Rng) -> mle_core::Result<Distribution> {
    let mut between = |lower: f64, upper: f64| rng.random_range(lower..upper);
    let (scale, share) = (10_f64.powf(between(-9.0, 9.0)), between(0.02, 0.98));
    let location = scale * between(-1.0, 1.0) * 10_f64.powf(between(-1.0, 5.0));
    let mut decades = |lower: f64, upper: f64| between(lower.ln(), upper.ln()).exp();
    let values = match &*family.name() {
        "bernoulli" => vec![share],
        "binomial" => vec![share, decades(1.0, 1e5).ceil()],
        "poisson" => vec![decades(0.05, 1e7)],
        "geometric" => vec![decades(1e-5, 0.95)],
        "negative-binomial" => vec![decades(0.2, 1e6), decades(0.05, 200.0)],
        "log-normal" => vec![scale.ln(), decades(1e-3, 5.0)],
        "exponential" => vec![scale],
        "gamma" => vec![decades(0.05, 1e6), scale],
        "weibull" | "log-logistic" => vec![decades(0.1, 300.0), scale],
        "beta" => vec![decades(0.1, 1e4), decades(0.6, 1e4)],
        "uniform" => vec![location, location + scale],
        "student-t" => vec![location, scale, decades(0.5, 100.0)],
        "gev" => vec![location, scale, 2.0 * share - 0.6],
        "generalized-pareto" => vec![scale, 2.5 * share - 0.6],
        "pareto" => vec![scale, decades(0.1, 100.0)],
        "inverse-gaussian" => vec![scale, scale * decades(0.01, 1e4)],
        _ => vec![location, scale],
    };
    Distribution::new(family, values)
}

/// A censored sample has about a third of its rows censored on the right, on the left, or to an
/// interval, at independent draws from the same distribution.
pub(super) fn case(
    family: &AnyFamily,
    rows: usize,
    censored: bool,
    seed: Seed,
) -> mle_core::Result<(Distribution, Sample<'static>)> {
    let mut rng = seed.rng();
    let truth = truth(family, &mut rng)?;
    let sampler = Sampler::new(&truth)?;
    let x = sampler.draw(rows, seed.child(0));
    if !censored {
        return Ok((truth, Sample::new(x)));
    }
    let [first, second] = [1, 2].map(|stream| sampler.draw(rows, seed.child(stream)));
    let kind = rng.random_range(0..3);
    // A count above a cut is at least the next one.
    let step = f64::from(family.support().whole);
    let ends = |row: usize| {
        let (x, low, high) = (x[row], first[row].min(second[row]), first[row].max(second[row]));
        match kind {
            0 if x > high => (high + step, f64::INFINITY),
            1 if x <= low => (f64::NEG_INFINITY, low),
            2 if low < x && x <= high => (low + step, high),
            _ => (x, x),
        }
    };
    let (lower, upper): (Vec<f64>, Vec<f64>) = (0..rows).map(ends).unzip();
    Ok((truth, Sample::between(lower, upper)))
}
