//! Mixtures, and the multivariate families.

use mle_core::{
    AnyFamily, Dirichlet, Gamma, Mixture, Multinomial, MultivariateNormal, Normal, Poisson, Sample,
    Weibull,
};
use mle_models::MixtureFitter;
use mle_models::mixture::Covariance;
use mle_optim::{Fitted, Fitter, IntervalKind};
use nalgebra::DMatrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Area, Cost, Data, Job, MILLION, MOST, Scored, Workload, cost, time};
use crate::Result;

pub(super) const AREA: Area = Area {
    name: "mixtures",
    workloads: &[
        Workload::new("mixture", fifty_steps),
        Workload::new("mixture-1d", to_convergence),
    ],
    jobs: &[
        Job::new("normal-2", MOST, |rows| search(Normal, 2, &clusters(rows, 1, 2))),
        Job::new("normal-5", MILLION, |rows| search(Normal, 5, &clusters(rows, 1, 5))).large(),
        Job::new("gamma-2", MILLION, |rows| search(Gamma, 2, &clusters(rows, 1, 2))),
        Job::new("weibull-2", MILLION, |rows| search(Weibull, 2, &clusters(rows, 1, 2))),
        Job::new("poisson-2", MOST, |rows| {
            search(Poisson, 2, &clusters(rows, 1, 2).map(|x| (0.1 * x * x).round()))
        }),
        Job::new("full-8-columns", MILLION, |rows| several_columns(rows, 8, Covariance::Full))
            .large(),
        Job::new("tied-8-columns", MILLION, |rows| several_columns(rows, 8, Covariance::Tied))
            .large(),
        Job::new("diagonal-50-columns", 100_000, |rows| {
            several_columns(rows, 50, Covariance::Diagonal)
        })
        .large(),
        Job::new("select", MILLION, |rows| {
            let x = clusters(rows, 1, 3);
            cost(|| MixtureFitter::new(Normal).select(&x))
        }),
        Job::new("multivariate-normal-10", MOST, |rows| plain(normal(10)?, &clusters(rows, 10, 2))),
        Job::new("multivariate-normal-50-profiles", 100_000, |rows| {
            let (fitter, x) = (Fitter::new(normal(50)?), clusters(rows, 50, 2));
            cost(|| fitter.fit(&x)?.with_intervals(IntervalKind::Profile, 0.95))
        })
        .large(),
        Job::new("multivariate-normal-10-log-densities", MOST, |rows| {
            let x = clusters(rows, 10, 2);
            let fit = Fitter::new(normal(10)?).fit(&x)?;
            cost(|| fit.distribution().ln_densities(&x))
        }),
        Job::new("dirichlet-5", MOST, |rows| {
            let mut x = clusters(rows, 5, 2);
            x.row_iter_mut().for_each(|mut row| row /= row.sum());
            plain(Dirichlet::new(names(5))?, &x)
        }),
        Job::new("multinomial-5", MOST, |rows| {
            plain(Multinomial::new(names(5))?, &clusters(rows, 5, 2).map(f64::round))
        }),
    ],
};

fn names(columns: usize) -> impl Iterator<Item = String> {
    (0..columns).map(|column| format!("x{column}"))
}

fn normal(columns: usize) -> Result<MultivariateNormal> {
    Ok(MultivariateNormal::new(names(columns))?)
}

fn fifty_steps(data: &Data) -> Result<Scored> {
    let (x, weights) = (data.matrix("x")?, data.vector("start_weights")?);
    let (means, covariances) =
        (data.matrix("start_means")?.transpose(), data.matrix("start_covariances")?);
    let (family, size) = (normal(x.ncols())?, x.ncols());
    let component = |(k, &weight): (usize, &f64)| {
        Ok((
            weight,
            family.with(means.column(k).as_slice(), &covariances.columns(k * size, size).into())?,
        ))
    };
    let start =
        Mixture::new(weights.iter().enumerate().map(component).collect::<Result<Vec<_>>>()?)?;
    time(|| {
        MixtureFitter::new(family.clone()).start(start.values()).steps(50).fit(weights.len(), &x)
    })?
    .score(|fit| Ok(fit.log_likelihood()))
}

fn to_convergence(data: &Data) -> Result<Scored> {
    let (x, weights) = (data.vector("x")?, data.vector("start_weights")?);
    let (means, variances) = (data.vector("start_means")?, data.vector("start_covariances")?);
    let start: Vec<f64> =
        (0..weights.len()).flat_map(|k| [weights[k], means[k], variances[k].sqrt()]).collect();
    time(|| MixtureFitter::new(Normal).start(&*start).fit(weights.len(), &x))?
        .score(|fit| Ok(fit.log_likelihood()))
}

/// Positive values in overlapping bell-shaped clusters, four standard deviations apart.
fn clusters(rows: usize, columns: usize, count: usize) -> DMatrix<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let step = 4.0 / (columns as f64).sqrt();
    DMatrix::from_fn(rows, columns, |row, column| {
        let noise = mle_core::special::normal_quantile(rng.random_range(1e-12..1.0));
        8.0 + step * ((row + column) % count) as f64 + noise
    })
}

fn search(family: impl Into<AnyFamily>, components: usize, x: &DMatrix<f64>) -> Result<Cost> {
    let fitter = MixtureFitter::new(family);
    cost(|| fitter.fit(components, x))
}

fn several_columns(rows: usize, columns: usize, covariance: Covariance) -> Result<Cost> {
    let (fitter, x) =
        (MixtureFitter::new(normal(columns)?).covariance(covariance), clusters(rows, columns, 5));
    cost(|| fitter.fit(5, &x))
}

fn plain(family: impl Into<AnyFamily>, x: &DMatrix<f64>) -> Result<Cost> {
    let fitter = Fitter::new(family);
    cost(|| fitter.fit(Sample::from(x)))
}
