//! Fits of distributions and of log-densities written by hand.

use mle_core::Rounded;
use mle_models::Ranking;
use mle_optim::prelude::*;

use super::{Area, Cost, Data, Job, MILLION, MOST, Scored, Workload, cost, drawn, time};
use crate::Result;

/// A job for each family, at typical parameters.
macro_rules! jobs {
    ($($name:literal $values:expr),*; $($other:expr),* $(,)?) => {
        &[$(Job::new(concat!("fit-", $name), MOST, |rows| fit_drawn($name, &$values, rows, |x| Sample::new(x))),)* $($other),*]
    };
}

pub(super) const AREA: Area = Area {
    name: "distributions",
    workloads: &[
        Workload::new("fit-normal", fit::<Normal>),
        Workload::new("fit-gamma", fit::<Gamma>),
        Workload::new("fit-weibull", fit::<Weibull>),
        Workload::new("fit-beta", fit::<Beta>),
        Workload::new("fit-negative-binomial", fit::<NegativeBinomial>),
        Workload::new("fit-student-t", fit::<StudentT>),
        Workload::new("fit-gev", fit::<Gev>),
        Workload::new("fit-weibull-censored", |data| {
            let (x, event) = (data.vector("x")?, data.vector("event")?);
            time(|| Weibull::fit(Sample::new(&x).right_censored(&event)))?.score(height)
        }),
        Workload::new("custom-gamma", custom_gamma),
        Workload::new("custom-mixture", custom_mixture),
        Workload::new("log-density-gamma", log_density::<Gamma>),
        Workload::new("log-density-student-t", log_density::<StudentT>),
    ],
    jobs: jobs![
        "bernoulli" [0.4], "binomial" [0.4, 12.0], "poisson" [6.0], "geometric" [0.2], "negative-binomial" [6.0, 1.5],
        "normal" [3.0, 2.0], "log-normal" [1.0, 0.5], "exponential" [0.5], "gamma" [2.5, 1.5], "weibull" [1.7, 3.0],
        "beta" [2.0, 5.0], "uniform" [1.0, 4.0], "student-t" [1.0, 2.0, 1.5], "cauchy" [1.0, 2.0], "laplace" [1.0, 2.0],
        "logistic" [1.0, 2.0], "log-logistic" [3.0, 2.0], "gumbel" [1.0, 2.0], "gev" [10.0, 2.0, 0.2], "pareto" [1.0, 2.0],
        "generalized-pareto" [2.0, 0.4], "inverse-gaussian" [2.0, 5.0];
        Job::new("rounded-gamma", MOST, |rows| {
            let x: Vec<f64> = drawn(&Gamma::new(4.0, 0.1)?, rows, 1)?.into_iter().map(f64::round).collect();
            cost(|| Fitter::new(Rounded::new(Gamma)?).fit(&x))
        }),
        Job::new("truncated-log-normal", MOST, |rows| fit_drawn("log-normal", &[1.0, 0.5], rows, |x| Sample::new(x).truncated(0.1, 100.0))),
        Job::new("censored-weibull", MOST, |rows| fit_censored(&Weibull::new(1.7, 3.0)?, rows)),
        Job::new("censored-normal", MOST, |rows| fit_censored(&Normal::new(3.0, 2.0)?, rows)),
        Job::new("censored-gamma", MOST, |rows| fit_censored(&Gamma::new(2.5, 1.5)?, rows)),
        Job::new("censored-beta", MILLION, |rows| fit_censored(&Beta::new(2.0, 5.0)?, rows)),
        Job::new("censored-student-t", MILLION, |rows| fit_censored(&StudentT::new(1.0, 2.0, 1.5)?, rows)).large(),
        Job::new("censored-counts", MILLION, |rows| fit_censored(&NegativeBinomial::new(1e5, 2.5)?, rows)),
        Job::new("intervals-gamma", MILLION, |rows| {
            let lower = drawn(&Gamma::new(2.5, 1.5)?, rows, 1)?;
            let upper: Vec<f64> = lower.iter().map(|x| x + 0.5).collect();
            cost(|| Gamma::fit(Sample::between(&lower, &upper)))
        }),
        Job::new("late-entry-gamma", MILLION, |rows| {
            let x = drawn(&Gamma::new(2.5, 1.5)?, rows, 1)?;
            let entry: Vec<f64> = x.iter().map(|x| 0.2 * x).collect();
            cost(|| Gamma::fit(Sample::new(&x).entered_at(&entry)))
        }),
        Job::new("categorical", MOST, |rows| {
            let x = drawn(&Binomial::new(0.5, 4.0)?, rows, 1)?;
            let fitter = Fitter::new(mle_core::Categorical::new(["a", "b", "c", "d", "e"])?);
            cost(|| fitter.fit(&x))
        }),
        Job::new("plot-gamma", MILLION, |rows| {
            let (fit, file) = (Gamma::fit(drawn(&Gamma::new(2.5, 1.5)?, rows, 1)?)?, tempfile::NamedTempFile::new()?);
            cost(|| mle_io::figures::fit_figure(&fit, &["x"], Some(0.95))?.save(file.path()))
        }),
        Job::new("censored-laplace", MILLION, |rows| fit_censored(&Laplace::new(1.0, 2.0)?, rows)),
        Job::new("profile-gamma", MOST, |rows| profile(&Gamma::new(2.5, 1.5)?, rows)),
        Job::new("profile-gev", MOST, |rows| profile(&Gev::new(10.0, 2.0, 0.2)?, rows)),
        Job::new("profile-laplace", MILLION, |rows| profile(&Laplace::new(1.0, 2.0)?, rows)),
        Job::new("goodness-gamma", MOST, |rows| {
            let truth = Gamma::new(2.5, 1.5)?;
            let x = drawn(&truth, rows, 1)?;
            cost(|| truth.goodness_of_fit(&x))
        }),
        Job::new("rank-student-t", MOST, |rows| rank(&StudentT::new(1.0, 2.0, 4.0)?, rows)),
        Job::new("rank-gamma", MOST, |rows| rank(&Gamma::new(2.5, 1.5)?, rows)),
        Job::new("rank-normal", MILLION, |rows| rank(&Normal::new(1e4, 2.0)?, rows)),
        Job::new("rank-counts", MOST, |rows| rank(&NegativeBinomial::new(6.0, 1.5)?, rows)),
        Job::new("rank-thousands", MILLION, |rows| rank(&NegativeBinomial::new(3e3, 2.5)?, rows)),
        Job::new("rank-distinct-whole", MILLION, |rows| rank(&NegativeBinomial::new(1e8, 2.5)?, rows)),
        Job::new("custom-50-parameters", MILLION, |rows| custom_regression(50, rows)).large(),
        Job::new("custom-100-parameters", 100_000, |rows| custom_regression(100, rows)).large(),
    ],
};

fn height(fit: &Fit) -> Result<f64> {
    Ok(fit.log_likelihood())
}

fn fit<F: Fittable>(data: &Data) -> Result<Scored> {
    let x = data.vector("x")?;
    time(|| F::fit(&x))?.score(height)
}

fn log_density<F: Family + Default>(data: &Data) -> Result<Scored> {
    let (x, parameters) = (data.vector("x")?, data.vector("parameters")?);
    time(|| Distribution::new(F::default(), &parameters[..])?.log_likelihood(&x))?
        .score(|sum| Ok(*sum))
}

/// Recording and compiling the expression are inside the timer.
fn custom_gamma(data: &Data) -> Result<Scored> {
    let (values, start) = (data.vector("x")?, data.vector("start")?);
    let call = || {
        let model = Model::new();
        let (shape, rate, x) = (
            model.positive("shape", start[0]),
            model.positive("rate", start[1]),
            model.column(&values),
        );
        model.maximize(shape * rate.ln() - shape.ln_gamma() + (shape - 1.0) * x.ln() - rate * x)
    };
    time(call)?.score(height)
}

fn custom_mixture(data: &Data) -> Result<Scored> {
    let (values, start) = (data.vector("x")?, data.vector("start")?);
    let call = || {
        let model = Model::new();
        let (fraction, mean) = (model.unit("fraction", start[0]), model.real("mean", start[1]));
        let (std_dev, rate) =
            (model.positive("std_dev", start[2]), model.positive("rate", start[3]));
        let x = model.column(&values);
        model.maximize(ln_mix(
            fraction,
            Normal::ln_density([mean, std_dev], x),
            Exponential::ln_density([rate], x),
        ))
    };
    time(call)?.score(height)
}

fn fit_drawn(
    name: &str,
    values: &[f64],
    rows: usize,
    sample: fn(&[f64]) -> Sample,
) -> Result<Cost> {
    let truth = Distribution::new(AnyFamily::named(name)?, values)?;
    let (x, fitter) = (drawn(&truth, rows, 1)?, crate::sweep::fitter_for(&truth));
    cost(|| fitter.fit(sample(&x)))
}

/// Half of the rows are right-censored, each at a time of its own.
fn fit_censored(truth: &Distribution, rows: usize) -> Result<Cost> {
    let (mut x, mut ends) = (drawn(truth, rows, 1)?, drawn(truth, rows, 2)?);
    for (x, end) in x.iter_mut().zip(&mut ends) {
        let limit = *end;
        (*x, *end) = (x.min(limit), f64::from(*x <= limit));
    }
    cost(|| Fitter::new(truth.family()).fit(Sample::new(&x).right_censored(&ends)))
}

fn rank(truth: &Distribution, rows: usize) -> Result<Cost> {
    let x = drawn(truth, rows, 1)?;
    cost(|| Ranking::of_all(&x))
}

fn profile(truth: &Distribution, rows: usize) -> Result<Cost> {
    let x = drawn(truth, rows, 1)?;
    let fit = Fitter::new(truth.family()).fit(&x)?;
    cost(|| fit.with_intervals(IntervalKind::Profile, 0.95))
}

/// A regression with logistic errors, and a coefficient for each column.
fn custom_regression(parameters: usize, rows: usize) -> Result<Cost> {
    let columns = (1..parameters as u64)
        .map(|seed| drawn(&Normal::new(0.0, 1.0)?, rows, seed))
        .collect::<Result<Vec<_>>>()?;
    let mut y = drawn(&Logistic::new(0.0, 1.0)?, rows, 0)?;
    columns.iter().for_each(|column| y.iter_mut().zip(column).for_each(|(y, x)| *y += 0.1 * x));
    let call = || {
        let model = Model::new();
        let location = columns
            .iter()
            .enumerate()
            .map(|(k, x)| model.real(format!("b{k}"), 0.0) * model.column(x))
            .sum();
        model.maximize(Logistic::ln_density(
            [location, model.positive("scale", 1.0)],
            model.column(&y),
        ))
    };
    Ok(time(call)?.cost)
}
