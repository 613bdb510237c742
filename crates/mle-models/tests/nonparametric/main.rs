//! Histograms, the empirical CDF and kernel densities.

mod empirical;
mod histogram;
mod kernel;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let close = actual == expected || (actual - expected).abs() <= tolerance * expected.abs();
    assert!(close, "{actual:e} is not within {tolerance:e} of {expected:e}");
}

/// Draws of one of several awkward shapes.
fn draws(shape: u64, count: usize, seed: u64) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let draw = |_| {
        let (z, u): (f64, f64) = (rng.sample(StandardNormal), rng.random());
        match shape % SHAPES {
            0 => z,
            1 => u,
            2 => (2.0 * z).exp(),
            3 => z / u,
            4 => (z * 30.0).round() / 10.0,
            5 => (u * 3.0).floor() + 0.01 * z,
            _ if u < 0.3 => 1e-4 * z,
            _ => z,
        }
    };
    (0..count).map(draw).collect()
}

const SHAPES: u64 = 7;
