//! Histograms, the empirical CDF and kernel densities.

use mle_core::Sample;
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Exp1, StandardNormal, StandardUniform};

use super::{Area, Cost, Job, MILLION, MOST, cost};
use crate::Result;

pub(super) const AREA: Area = Area {
    name: "nonparametric",
    workloads: &[],
    jobs: &[
        Job::new("histogram", MOST, |rows| {
            let x = draws(StandardNormal, rows, 1);
            cost(|| Histogram::new(&x))
        }),
        Job::new("empirical", MOST, |rows| {
            let x = draws(StandardNormal, rows, 1);
            cost(|| Empirical::new(&x))
        }),
        Job::new("kaplan-meier", MOST, |rows| {
            let (x, events) = (draws(Exp1, rows, 1), (0..rows).map(|row| f64::from(row % 3 > 0)));
            let events: Vec<f64> = events.collect();
            cost(|| Empirical::new(Sample::new(&x).right_censored(&events)))
        }),
        Job::new("turnbull", 100_000, |rows| {
            let lower = draws(Exp1, rows, 1);
            let upper: Vec<f64> =
                draws(Exp1, rows, 2).iter().zip(&lower).map(|(a, b)| a + b).collect();
            cost(|| Empirical::new(Sample::between(&lower, &upper)))
        }),
        Job::new("kernel-normal", MOST, |rows| kernel(&draws(StandardNormal, rows, 1))),
        // Even gaps start the search for the bandwidth at its lowest, where it costs most.
        Job::new("kernel-uniform", MILLION, |rows| kernel(&draws(StandardUniform, rows, 1))),
        Job::new("kernel-densities", MILLION, |rows| {
            let x = draws(StandardNormal, rows, 1);
            let kernel = KernelDensity::fit(&x)?;
            cost(|| Ok(kernel.ln_densities(&x)))
        }),
    ],
};

fn draws(distribution: impl Distribution<f64>, rows: usize, seed: u64) -> Vec<f64> {
    distribution.sample_iter(Xoshiro256PlusPlus::seed_from_u64(seed)).take(rows).collect()
}

fn kernel(values: &[f64]) -> Result<Cost> {
    cost(|| KernelDensity::fit(values))
}
