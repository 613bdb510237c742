//! Drawing samples, and what is built on draws: the bootstrap and cross-validation.

use mle_core::{Mixture, MultivariateNormal};
use mle_models::nonparametric::KernelDensity;
use mle_models::regression::Predictors;
use mle_optim::prelude::*;
use mle_sim::{Bootstrap, Folds, Sampler, Seed};

use super::{Area, Cost, Data, Job, MILLION, MOST, Scored, Workload, cost, time};
use crate::Result;

pub(super) const AREA: Area = Area {
    name: "sampling",
    workloads: &[
        Workload::new("sample-normal", |data| workload(data, Normal::new)),
        Workload::new("sample-gamma", |data| workload(data, Gamma::new)),
    ],
    jobs: &[
        Job::new("normal", MOST, |rows| draw(rows, Normal::new(1.0, 2.0)?)),
        Job::new("normal-into-buffer", MOST, |rows| {
            let (normal, mut out) = (Normal::new(1.0, 2.0)?, vec![0.0; rows]);
            cost(|| Sampler::new(&normal).map(|sampler| sampler.fill(&mut out, Seed(1))))
        }),
        Job::new("gamma", MOST, |rows| draw(rows, Gamma::new(2.5, 2.0)?)),
        Job::new("gamma-small-shape", MOST, |rows| draw(rows, Gamma::new(0.1, 2.0)?)),
        Job::new("beta", MOST, |rows| draw(rows, Beta::new(2.0, 5.0)?)),
        Job::new("student-t", MOST, |rows| draw(rows, StudentT::new(0.0, 1.0, 4.0)?)),
        Job::new("weibull", MOST, |rows| draw(rows, Weibull::new(1.5, 2.0)?)),
        Job::new("gev-by-quantile", MOST, |rows| draw(rows, Gev::new(0.0, 1.0, 0.2)?)),
        Job::new("poisson", MOST, |rows| draw(rows, Poisson::new(40.0)?)),
        Job::new("poisson-huge", MOST, |rows| draw(rows, Poisson::new(1e9)?)),
        Job::new("negative-binomial", MOST, |rows| draw(rows, NegativeBinomial::new(50.0, 0.5)?)),
        Job::new("truncated-middle", MOST, |rows| {
            draw(rows, Gamma::new(2.5, 1.0)?.truncated(1.0, 4.0)?)
        }),
        Job::new("truncated-tail", MOST, |rows| {
            draw(rows, Gamma::new(2.5, 1.0)?.truncated(20.0, 90.0)?)
        }),
        Job::new("truncated-wide-counts", MOST, |rows| {
            draw(rows, Geometric::new(1e-4)?.truncated(5e4, 1e9)?)
        }),
        Job::new("mixture", MOST, |rows| {
            draw(
                rows,
                Mixture::new([(0.3, Normal::new(0.0, 1.0)?), (0.7, Normal::new(4.0, 2.0)?)])?,
            )
        }),
        Job::new("normal-10-columns", MILLION, |rows| {
            let covariance = nalgebra::DMatrix::identity(10, 10).add_scalar(0.5);
            let family = MultivariateNormal::new((0..10).map(|column| column.to_string()))?;
            draw(rows, family.with(&[0.0; 10], &covariance)?)
        }),
        Job::new("kernel-density", MOST, |rows| {
            let kernel = KernelDensity::fit(gammas(1000)?)?;
            cost(|| Ok(Sampler::from(&kernel).draw(rows, Seed(1))))
        }),
        Job::new("bootstrap-1001-gamma-200", 200, |rows| {
            bootstrap(rows, Bootstrap::parametric(1001, Seed(1)))
        }),
        Job::new("bootstrap-100-parametric", MILLION, |rows| {
            bootstrap(rows, Bootstrap::parametric(100, Seed(1)))
        }),
        Job::new("bootstrap-100-rows", MILLION, |rows| {
            bootstrap(rows, Bootstrap::nonparametric(100, Seed(1)))
        }),
        Job::new("bootstrap-100-goodness", 100_000, |rows| {
            let fit = Gamma::fit(gammas(rows)?)?;
            cost(|| Bootstrap::parametric(100, Seed(1)).goodness_of_fit(&fit))
        }),
        Job::new("bootstrap-100-censored", 100_000, |rows| {
            let (hours, failed): (Vec<f64>, Vec<f64>) =
                gammas(rows)?.into_iter().map(|x| (x.min(2.0), f64::from(x < 2.0))).unzip();
            let fit = Weibull::fit(Sample::new(hours).right_censored(failed))?;
            cost(|| Bootstrap::parametric(100, Seed(1)).run(&fit))
        }),
        Job::new("10-folds-logistic", MILLION, |rows| {
            let y: Vec<f64> = (0..rows).map(|row| (row % 2) as f64).collect();
            let fit = mle_models::Logistic::new()
                .fit(Predictors::from_columns(rows, [gammas(rows)?]), y)?;
            cost(|| Folds::new(10, Seed(1)).regression(&fit))
        }),
    ],
};

/// The distribution, its sampler and the seeding are all inside the timer.
fn workload(data: &Data, family: fn(f64, f64) -> mle_core::Result<Distribution>) -> Result<Scored> {
    let (values, count) = (data.vector("parameters")?, data.indices("count")?[0]);
    let truth = || family(values[0], values[1]);
    time(|| Ok(Sampler::new(&truth()?)?.draw(count, Seed(1))))?
        .score(|draws| Ok(truth()?.log_likelihood(draws)?))
}

fn draw(rows: usize, distribution: Distribution) -> Result<Cost> {
    cost(|| Ok(Sampler::new(&distribution)?.draw(rows, Seed(1))))
}

fn gammas(rows: usize) -> Result<Vec<f64>> {
    super::drawn(&Gamma::new(2.5, 2.0)?, rows, 2)
}

fn bootstrap(rows: usize, bootstrap: Bootstrap) -> Result<Cost> {
    let fit = Gamma::fit(gammas(rows)?)?;
    cost(|| bootstrap.run(&fit))
}
