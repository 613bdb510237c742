//! The climb, the judge and inference, as users reach them.

mod families;
mod inference;
mod judge;
mod models;

use mle_optim::prelude::*;

type Outcome = Result<(), Error>;

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!(
        got == want || (got - want).abs() <= tolerance * want.abs(),
        "got {got}, wanted {want}"
    );
}

/// A column of a data set in `docs/data`.
fn column(table: &str, index: usize) -> Vec<f64> {
    table.lines().skip(1).map(|line| line.split(',').nth(index).unwrap().parse().unwrap()).collect()
}

fn rainfall() -> Vec<f64> {
    column(include_str!("../../../../docs/data/precip.csv"), 0)
}

/// Seeded draws, by the quantile function.
fn draws(truth: &Distribution, count: usize, seed: u64) -> Vec<f64> {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| truth.quantile(rng.random_range(1e-9..1.0))).collect()
}

fn std_error(fit: &impl Fitted, name: &str) -> f64 {
    fit.summary().parameter(name).unwrap().std_error.unwrap()
}
