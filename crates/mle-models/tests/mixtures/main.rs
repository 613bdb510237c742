//! Mixtures, and the multivariate families that they are made of.

mod family;
mod multivariate;
mod properties;
mod references;

use mle_core::MultivariateNormal;
use mle_optim::{Fit, Fitted};
use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const X: [f64; 16] =
    [0.3, 0.9, 1.4, 1.6, 2.0, 2.2, 2.7, 3.3, 4.4, 5.1, 5.6, 6.0, 6.3, 6.9, 7.7, 8.8];
const Y: [f64; 16] =
    [1.0, 2.5, 0.7, 2.1, 1.2, 3.0, 1.9, 3.4, 3.1, 4.9, 3.6, 5.5, 4.2, 4.4, 6.3, 5.0];

/// The family over the columns `x0`, `x1`, ….
fn normal(columns: usize) -> MultivariateNormal {
    MultivariateNormal::new((0..columns).map(|column| format!("x{column}"))).unwrap()
}

/// Rows from `count` standard normals, whose means are 5 apart in the first column.
fn blobs(rows: usize, columns: usize, count: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |row, column| {
        5.0 * (row % count) as f64 / (1 + column) as f64 + rng.sample::<f64, _>(StandardNormal)
    })
}

fn errors(fit: &Fit) -> Vec<f64> {
    fit.summary().parameters.iter().filter_map(|parameter| parameter.std_error).collect()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert_all_close(&[found], &[expected], tolerance);
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{found:?} is not {expected:?}"
    );
}
