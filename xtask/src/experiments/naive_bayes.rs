//! Learning curves of naive Bayes and of logistic regression, on features that are not independent.

use mle_core::{MultivariateNormal, Result};
use mle_io::plot::{Color, Figure, Panel, Series};
use mle_models::naive_bayes::{Features, Labels};
use mle_models::regression::Predictors;
use mle_models::{Logistic, NaiveBayes};
use mle_optim::prelude::{Error, ErrorKind};
use mle_sim::{Measured, Replicates, Sampler, Seed};
use nalgebra::{DMatrix, DVector};

use super::{Table, measured};

const FEATURES: usize = 20;
/// How far the classes' means lie apart in each feature.
const SHIFT: f64 = 0.6;
/// The correlation among the first half of the features. The others are independent.
const CORRELATION: f64 = 0.15;

/// Rows of the classes 0 and 1 in turn.
struct Rows {
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
}

impl Rows {
    fn draw(noise: &Sampler, count: usize, seed: Seed) -> Self {
        let y: Vec<f64> = (0..count).map(|row| (row % 2) as f64).collect();
        let mut x = noise.by_column(noise.draw(count, seed));
        x.iter_mut()
            .for_each(|column| column.iter_mut().zip(&y).for_each(|(x, y)| *x += SHIFT * y));
        Self { x, y }
    }

    fn features(&self) -> Features<'_> {
        self.x
            .iter()
            .enumerate()
            .fold(Features::new(), |all, (j, x)| all.gaussian(j.to_string(), x))
    }

    fn classes(&self) -> Labels<'_, bool> {
        Labels::new(self.y.iter().map(|&y| y == 1.0))
    }

    fn predictors(&self) -> Predictors<'_> {
        Predictors::from_columns(self.y.len(), &self.x)
    }
}

/// Each classifier's share of wrong answers, and 1 if the plain logistic likelihood has no maximum.
fn errors(training: &Rows, test: &Rows) -> Result<[f64; 3]> {
    let bayes = NaiveBayes::new().shrinkage(1.0).fit(&training.features(), &training.classes())?;
    let bayes = 1.0 - bayes.evaluate(&test.features(), &test.classes(), None)?.accuracy();

    let logistic = Logistic::new().l2(0.1).fit(training.predictors(), &training.y)?;
    let chances = logistic.model().predict(test.predictors(), None)?;
    let wrong = chances.iter().zip(&test.y).filter(|&(chance, &y)| chance.round() != y).count();

    let plain = Logistic::new().fit(training.predictors(), &training.y).err();
    let lacks_one =
        |error: Error| matches!(error.kind(), ErrorKind::NoMaximum | ErrorKind::NotIdentified);
    Ok([bayes, wrong as f64 / test.y.len() as f64, f64::from(plain.is_some_and(lacks_one))])
}

pub(super) fn run(seed: Seed) -> crate::Result<(Vec<Table>, Figure)> {
    let covariance = DMatrix::from_fn(FEATURES, FEATURES, |i, j| match i == j {
        true => 1.0,
        false => CORRELATION * f64::from(i.max(j) < FEATURES / 2),
    });
    let family = MultivariateNormal::new((0..FEATURES).map(|j| j.to_string()))?;
    let noise = Sampler::new(&family.with(&[0.0; FEATURES], &covariance)?)?;
    // The best rule errs with probability Φ(−Δ/2), for the Mahalanobis distance Δ between the classes.
    let shift = DVector::from_element(FEATURES, SHIFT);
    let distance =
        shift.dot(&covariance.lu().solve(&shift).ok_or("the covariance is singular")?).sqrt();
    let least = 100.0 * mle_core::special::normal_cdf(-distance / 2.0);

    let mut table = Table::new([
        "training rows",
        "naive Bayes, % wrong",
        "logistic, % wrong",
        "% with no logistic MLE",
        "failed",
    ]);
    let mut curves = [Vec::new(), Vec::new()];
    for size in [10, 20, 40, 80, 160, 320, 640, 1280, 2560, 5120] {
        let runs = Replicates::run(200, seed.child(size), |seed| {
            errors(
                &Rows::draw(&noise, size, seed.child(0)),
                &Rows::draw(&noise, 2000, seed.child(1)),
            )
        })?;
        let [bayes, logistic, separated] =
            [0, 1, 2].map(|k| Measured::mean_of(runs.results.iter().map(|run| 100.0 * run[k])));
        let cells = [measured(bayes, 2), measured(logistic, 2), format!("{:.1}", separated.value)];
        table.simulated_row(size, cells, &runs.failures);
        curves[0].push((size as f64, bayes.value));
        curves[1].push((size as f64, logistic.value));
    }
    table.remarks.push(format!("The best possible rule gets {least:.2}% wrong."));

    let [bayes, logistic] = curves;
    let panel = Panel::new("Learning curves")
        .axes("training rows", "new rows predicted wrongly (%)")
        .log_x()
        .with(Series::line(bayes.clone()).label("naive Bayes"))
        .with(Series::line(logistic.clone()).label("logistic regression"))
        .with(Series::points(bayes).color(Color::BLUE))
        .with(Series::points(logistic).color(Color::RED))
        .with(Series::horizontal(least).label("the best possible"));
    Ok((vec![table], Figure::new("").with(panel)))
}
