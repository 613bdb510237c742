//! Regression: each fit with its standard errors, the command on a CSV file, and the slow paths.

use mle_models::regression::{Family, Link, Predictors, Regression, RegressionFit, Robust};
use mle_models::{LeastSquares, Logistic, Multinomial, PoissonRegression};
use mle_optim::{Fitted, IntervalKind, Method, Options};
use nalgebra::{DMatrix, DVector};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Gumbel, Poisson, StandardNormal};

use super::{Area, Cost, Data, Job, MILLION, MOST, Scored, Workload, cost, time, time_command};
use crate::Result;

pub(super) const AREA: Area = Area {
    name: "regression",
    workloads: &[
        Workload::new("least-squares", |data| fit(data, LeastSquares::new())),
        Workload::new("least-squares-wide", |data| fit(data, LeastSquares::new())),
        Workload::new("logistic", |data| fit(data, Logistic::new())),
        Workload::new("logistic-wide", |data| fit(data, Logistic::new())),
        Workload::new("multinomial", |data| fit(data, Multinomial::new())),
        Workload::new("poisson", |data| fit(data, PoissonRegression::new())),
        Workload::new("csv-logistic", csv_logistic),
    ],
    jobs: &[
        Job::new("least-squares", MOST, |rows| PLAIN.fit(rows, LeastSquares::new())),
        Job::new("least-squares-collinear", MILLION, |rows| {
            COLLINEAR.fit(rows, LeastSquares::new())
        }),
        Job::new("least-squares-hc3", MILLION, |rows| {
            PLAIN.fit(rows, LeastSquares::new().robust(Robust::Hc3))
        }),
        Job::new("least-squares-clustered", MILLION, |rows| {
            PLAIN.fit(rows, LeastSquares::new().clustered((0..rows).map(|row| row / 5)))
        }),
        Job::new("least-squares-300-levels", MILLION, |rows| LEVELS.fit(rows, LeastSquares::new())),
        Job::new("logistic", MOST, |rows| PLAIN.fit(rows, Logistic::new())),
        Job::new("logistic-sorted", MILLION, |rows| {
            Design { sorted: true, ..PLAIN }.fit(rows, Logistic::new())
        }),
        Job::new("logistic-1%", MILLION, |rows| RARE.fit(rows, Logistic::new())).large(),
        Job::new("logistic-1%-sorted", MILLION, |rows| {
            Design { sorted: true, ..RARE }.fit(rows, Logistic::new())
        })
        .large(),
        Job::new("logistic-collinear", MILLION, |rows| COLLINEAR.fit(rows, Logistic::new())),
        Job::new("logistic-300-levels", MILLION, |rows| LEVELS.fit(rows, Logistic::new())),
        Job::new("logistic-hc3", MILLION, |rows| {
            PLAIN.fit(rows, Logistic::new().robust(Robust::Hc3))
        }),
        Job::new("logistic-l2", MILLION, |rows| PLAIN.fit(rows, Logistic::new().l2(1.0))),
        Job::new("logistic-lbfgs", MILLION, |rows| {
            PLAIN.fit(rows, Logistic::new().options(Options::new().method(Method::Lbfgs)))
        }),
        Job::new("probit", MILLION, |rows| PLAIN.fit(rows, Logistic::new().link(Link::Probit))),
        Job::new("cloglog", MILLION, |rows| PLAIN.fit(rows, Logistic::new().link(Link::Cloglog))),
        Job::new("poisson", MILLION, |rows| PLAIN.fit(rows, PoissonRegression::new())),
        Job::new("multinomial", MILLION, |rows| PLAIN.fit(rows, Multinomial::new())).large(),
        Job::new("firth", MILLION, |rows| PLAIN.fit(rows, Logistic::new().firth())),
        Job::new("firth-separated", MILLION, |rows| SEPARATED.fit(rows, Logistic::new().firth())),
        Job::new("firth-multinomial", MILLION, |rows| PLAIN.fit(rows, Multinomial::new().firth())),
        Job::new("separated", MILLION, |rows| SEPARATED.refuse(rows, |_, _| {})),
        Job::new("separated-by-a-level", MILLION, |rows| {
            let level = |y: &[f64]| DVector::from_fn(rows, |row, _| y[row] * f64::from(row < 20));
            PLAIN.refuse(rows, |x, y| x.set_column(0, &level(y)))
        }),
        Job::new("predict", MILLION, |rows| PLAIN.after(rows, |fit| fit.probabilities())),
        Job::new("predict-intervals", MILLION, |rows| {
            PLAIN.after(rows, |fit| fit.model().intervals(fit.x()?, None, 0.95))
        }),
        Job::new("diagnostics", MILLION, |rows| PLAIN.after(rows, |fit| fit.diagnostics())),
        Job::new("profile-intervals", MILLION / 10, |rows| {
            PLAIN.after(rows, |fit| fit.with_intervals(IntervalKind::Profile, 0.95))
        }),
    ],
};

fn fit(data: &Data, regression: Regression) -> Result<Scored> {
    let (x, y) = (data.matrix("x")?, data.vector("y")?);
    let call = || {
        let fit = regression.fit(&x, &y)?;
        Ok((fit.log_likelihood(), fit.std_errors().iter().sum::<f64>()))
    };
    time(call)?.score(|&(log_likelihood, _)| Ok(log_likelihood))
}

fn csv_logistic(data: &Data) -> Result<Scored> {
    let file = data.path("data.csv");
    time_command(["regress", &file.to_string_lossy(), "y ~ .", "--family", "binomial", "--json"])?
        .score(|json| {
            let report: serde_json::Value = serde_json::from_str(json)?;
            Ok(report["log_likelihood"].as_f64().ok_or("the report has no log-likelihood")?)
        })
}

/// Random data of 20 columns, or of fewer where the rows are few.
struct Design {
    /// The share of each column that is its own, beside the part that all have in common.
    own: f64,
    /// The levels of a further factor.
    levels: u32,
    intercept: f64,
    noise: f64,
    sorted: bool,
}

const PLAIN: Design = Design { own: 1.0, levels: 1, intercept: -0.5, noise: 1.0, sorted: false };
const COLLINEAR: Design = Design { own: 1e-6, ..PLAIN };
const LEVELS: Design = Design { levels: 300, ..PLAIN };
const RARE: Design = Design { intercept: -5.0, ..PLAIN };
const SEPARATED: Design = Design { noise: 0.0, ..PLAIN };

impl Design {
    fn data(&self, rows: usize, family: Family) -> Result<(DMatrix<f64>, Vec<f64>)> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let numbers = (rows / 50).clamp(2, 20);
        let mut x = DMatrix::zeros(rows, numbers);
        let mut y = vec![0.0; rows];
        let gumbel = Gumbel::new(0.0, 1.0)?;
        for (row, y) in y.iter_mut().enumerate() {
            let (common, mut signal): (f64, _) = (rng.sample(StandardNormal), 0.0);
            for column in 0..numbers {
                let own: f64 = rng.sample(StandardNormal);
                x[(row, column)] = 0.5 * common + self.own * own;
                signal += own * if column % 2 == 0 { 1.0 } else { -1.0 } / (numbers as f64).sqrt();
            }
            let eta = self.intercept + signal;
            let [base, second, third] =
                [0.0, eta, -signal].map(|eta| eta + self.noise * rng.sample(gumbel));
            *y = match family {
                Family::Normal => second - base,
                Family::Poisson => rng.sample(Poisson::new((1.0 + 0.5 * eta).exp())?),
                Family::Multinomial if third > base.max(second) => 2.0,
                _ => f64::from(second > base),
            };
        }
        if self.sorted {
            let mut order: Vec<usize> = (0..rows).collect();
            order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
            return Ok((x.select_rows(&order), order.iter().map(|&row| y[row]).collect()));
        }
        Ok((x, y))
    }

    fn fit(&self, rows: usize, regression: Regression) -> Result<Cost> {
        let (x, y) = self.data(rows, regression.family())?;
        let (levels, mut rng) =
            (self.levels.min(rows as u32 / 100), Xoshiro256PlusPlus::seed_from_u64(2));
        let codes =
            (0..rows).take_while(|_| levels > 1).map(|_| rng.random_range(0..levels).into());
        let x = Predictors::from(&x).with_factor(codes.collect::<Vec<f64>>(), 1..levels);
        cost(|| Ok(regression.fit(&x, &y)?.log_likelihood()))
    }

    /// The time to find that logistic data, once spoilt, have no maximum.
    fn refuse(&self, rows: usize, spoil: impl Fn(&mut DMatrix<f64>, &[f64])) -> Result<Cost> {
        let (mut x, y) = self.data(rows, Logistic::new().family())?;
        spoil(&mut x, &y);
        let timed = time(|| Ok(Logistic::new().fit(&x, &y).err().map(|error| error.kind())))?;
        match timed.answer {
            Some(mle_core::ErrorKind::NoMaximum) => Ok(timed.cost),
            other => Err(format!("separated data gave {other:?}").into()),
        }
    }

    /// The time of something done with a logistic fit.
    fn after<T>(
        &self,
        rows: usize,
        work: impl Fn(&RegressionFit) -> mle_core::Result<T>,
    ) -> Result<Cost> {
        let (x, y) = self.data(rows, Logistic::new().family())?;
        let fit = Logistic::new().fit(x, y)?;
        cost(|| work(&fit))
    }
}
