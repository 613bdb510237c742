//! Least squares, and binomial, multinomial and Poisson regression.

mod accuracy;
mod faults;
mod properties;
mod references;
mod separation;
mod wide;

use mle_models::regression::{Family, Link};
use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Gumbel, Poisson, StandardNormal};

const LOGIT: Family = Family::Binomial(Link::Logit);
const FAMILIES: [Family; 6] = [
    Family::Normal,
    LOGIT,
    Family::Binomial(Link::Probit),
    Family::Binomial(Link::Cloglog),
    Family::Multinomial,
    Family::Poisson,
];

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (a, e) in actual.iter().zip(expected) {
        let close = a == e || (a - e).abs() <= tolerance * e.abs();
        assert!(
            close,
            "{a:e} is not within {tolerance:e} of {e:e}: {actual:?} against {expected:?}"
        );
    }
}

fn column(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_column_slice(values.len(), 1, values)
}

/// Normal columns, and a response of the family that depends on the first two.
fn simulate(family: Family, rows: usize, columns: usize, seed: u64) -> (DMatrix<f64>, Vec<f64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let x = DMatrix::from_fn(rows, columns, |_, _| rng.sample::<f64, _>(StandardNormal));
    let gumbel = Gumbel::new(0.0, 1.0).unwrap();
    let response = |row| {
        let eta: f64 = 0.3 + 0.6 * x[(row, 0)] - 0.4 * x[(row, 1)];
        let [a, b, c] = [0.0, eta, -eta].map(|eta| eta + rng.sample(gumbel));
        match family {
            Family::Normal => b - a,
            Family::Poisson => rng.sample(Poisson::new(eta.exp()).unwrap()),
            Family::Multinomial if c > a.max(b) => 2.0,
            _ => f64::from(b > a),
        }
    };
    let y = (0..rows).map(response).collect();
    (x, y)
}
