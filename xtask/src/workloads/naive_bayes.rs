//! Naive Bayes: fitting, and every row's class probabilities.

use mle_models::naive_bayes::{Features, Labels, NaiveBayes, SparseCounts};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Area, Cost, Data, Job, MILLION, MOST, Scored, Workload, time};
use crate::Result;

pub(super) const AREA: Area = Area {
    name: "naive-bayes",
    workloads: &[
        Workload::new("gaussian-nb", |data| gaussian(data, fit)),
        Workload::new("gaussian-nb-predict", |data| gaussian(data, predict)),
        Workload::new("categorical-nb", |data| categorical(data, fit)),
        Workload::new("categorical-nb-predict", |data| categorical(data, predict)),
        Workload::new("multinomial-nb", |data| multinomial(data, fit)),
        Workload::new("multinomial-nb-predict", |data| multinomial(data, predict)),
    ],
    jobs: &[
        Job::new("fit-mixed", MOST, |rows| MIXED.cost(rows, fit)),
        Job::new("fit-missing", MOST, |rows| Table { missing: 0.1, ..MIXED }.cost(rows, fit)),
        Job::new("fit-wide", 10_000, |rows| Table { pairs: 1000, ..MIXED }.cost(rows, fit)),
        Job::new("fit-500-classes", MILLION, |rows| MANY_CLASSES.cost(rows, fit)),
        Job::new("predict-mixed", MOST, |rows| MIXED.cost(rows, predict)),
        Job::new("predict-wide", 10_000, |rows| Table { pairs: 1000, ..MIXED }.cost(rows, predict)),
        Job::new("predict-500-classes", 100_000, |rows| MANY_CLASSES.cost(rows, predict)),
        Job::new("evaluate", MOST, |rows| MIXED.cost(rows, evaluate)),
    ],
};

/// What is timed, given the features and their classes.
type Task = fn(&Features, &Labels<u32>) -> Result<Scored>;

/// The workloads smooth their counts by 1, which leaves Gaussian features alone.
fn options() -> NaiveBayes {
    NaiveBayes::new().smoothing(1.0)
}

fn fit(features: &Features, classes: &Labels<u32>) -> Result<Scored> {
    time(|| options().fit(features, classes))?.score(|classifier| Ok(classifier.log_likelihood()))
}

fn predict(features: &Features, classes: &Labels<u32>) -> Result<Scored> {
    let classifier = options().fit(features, classes)?;
    time(|| classifier.predict(features))?.score(|predictions| {
        let rows = classes.codes().iter().enumerate();
        rows.map(|(row, &class)| Ok(predictions.probabilities(row)?[class as usize].ln())).sum()
    })
}

fn evaluate(features: &Features, classes: &Labels<u32>) -> Result<Scored> {
    let classifier = options().fit(features, classes)?;
    time(|| classifier.evaluate(features, classes, None))?
        .score(|metrics| Ok(-metrics.log_loss() * metrics.n()))
}

fn labels(codes: &[f64]) -> Labels<'static, u32> {
    Labels::new(codes.iter().map(|&code| code as u32))
}

fn gaussian(data: &Data, task: Task) -> Result<Scored> {
    let (x, y) = (data.vector("x")?, data.vector("y")?);
    let columns = x.chunks(y.len()).enumerate();
    let features = columns.fold(Features::new(), |all, (j, x)| all.gaussian(format!("x{j}"), x));
    task(&features, &labels(&y))
}

fn categorical(data: &Data, task: Task) -> Result<Scored> {
    let (x, y) = (data.vector("x")?, data.vector("y")?);
    let columns = x.chunks(y.len()).map(labels).enumerate();
    let features = columns.fold(Features::new(), |all, (j, x)| all.categorical(format!("x{j}"), x));
    task(&features, &labels(&y))
}

fn multinomial(data: &Data, task: Task) -> Result<Scored> {
    let (row_starts, counts) = (data.indices("row_starts")?, data.vector("counts")?);
    let columns: Vec<u32> = data.vector("columns")?.into_iter().map(|word| word as u32).collect();
    let words = SparseCounts::new(data.indices("shape")?[1], &row_starts, &columns, &counts)?;
    task(&Features::new().counts("words", words), &labels(&data.vector("y")?))
}

/// A random table of Gaussian and categorical features, in pairs.
struct Table {
    classes: usize,
    pairs: usize,
    /// The share of the cells that are missing.
    missing: f64,
}

const MIXED: Table = Table { classes: 3, pairs: 4, missing: 0.0 };
const MANY_CLASSES: Table = Table { classes: 500, ..MIXED };

impl Table {
    fn cost(&self, rows: usize, task: Task) -> Result<Cost> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let class = |row: usize| (row % self.classes.min(rows / 10)) as u32;
        let mut features = Features::new();
        for pair in 0..self.pairs {
            let mut cell = |row| {
                let value = f64::from(class(row) % 3) + rng.random_range(0.0..6.0);
                (!rng.random_bool(self.missing)).then_some(value)
            };
            let numbers: Vec<f64> = (0..rows).map(|row| cell(row).unwrap_or(f64::NAN)).collect();
            let levels = Labels::with_missing((0..rows).map(|row| cell(row).map(|x| x as u8)));
            features = features
                .gaussian(format!("x{pair}"), numbers)
                .categorical(format!("c{pair}"), levels);
        }
        Ok(task(&features, &Labels::new((0..rows).map(class)))?.cost)
    }
}
