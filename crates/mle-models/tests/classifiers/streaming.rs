//! Random tables, against the definition written out, and against their own batches.

use std::ops::Range;

use mle_core::Result;
use mle_models::naive_bayes::{Classifier, Features, Labels, NaiveBayes, Statistics};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::assert_close;

struct Table {
    classes: Vec<u32>,
    numbers: Vec<f64>,
    levels: Vec<Option<u32>>,
    weights: Vec<f64>,
}

impl Table {
    /// The rows are sorted by class, so batches show different classes and levels.
    fn random(rows: usize, classes: usize, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let classes: Vec<u32> = (0..rows).map(|row| (row * classes / rows) as u32).collect();
        let mut cell = |class: &u32| {
            (!rng.random_bool(0.1)).then(|| f64::from(*class) + rng.random_range(0.0..6.0))
        };
        Self {
            numbers: classes.iter().map(|class| cell(class).unwrap_or(f64::NAN)).collect(),
            levels: classes.iter().map(|class| cell(class).map(|x| x as u32)).collect(),
            weights: (0..rows).map(|_| f64::from(rng.random_range(0..4))).collect(),
            classes,
        }
    }

    fn batch(&self, rows: Range<usize>) -> (Features<'_>, Labels<'_, u32>, &[f64]) {
        let features = Features::new()
            .gaussian("x", &self.numbers[rows.clone()])
            .categorical("c", Labels::with_missing(self.levels[rows.clone()].to_vec()));
        (features, Labels::new(self.classes[rows.clone()].to_vec()), &self.weights[rows])
    }

    fn fit(&self) -> Result<Classifier<u32>> {
        let (features, classes, weights) = self.batch(0..self.classes.len());
        NaiveBayes::new().fit_weighted(&features, &classes, weights)
    }

    /// n P(class) P(cells | class), straight from the definition.
    fn joint(&self, row: usize, class: u32) -> f64 {
        let sum = |term: &dyn Fn(usize) -> f64| -> f64 {
            let members = (0..self.classes.len()).filter(|&i| self.classes[i] == class);
            members.map(|i| self.weights[i] * term(i)).filter(|term| !term.is_nan()).sum()
        };
        let (x, levels) = (&self.numbers, &self.levels);
        let present = sum(&|i| x[i] * 0.0 + 1.0);
        let mean = sum(&|i| x[i]) / present;
        let variance = sum(&|i| (x[i] - mean).powi(2)) / present;
        let density = (-(x[row] - mean).powi(2) / (2.0 * variance)).exp() / variance.sqrt();
        let share = sum(&|i| f64::from(levels[i] == levels[row]))
            / sum(&|i| f64::from(levels[i].is_some()));
        sum(&|_| 1.0)
            * if x[row].is_nan() { 1.0 } else { density }
            * if levels[row].is_none() { 1.0 } else { share }
    }
}

#[test]
fn probabilities_follow_the_definition() -> Result<()> {
    for (rows, classes) in [(60, 2), (900, 8), (5000, 19), (150_000, 3)] {
        let table = Table::random(rows, classes, rows as u64);
        let (classifier, (features, ..)) = (table.fit()?, table.batch(0..rows));
        let predictions = classifier.predict(&features)?;
        for row in (0..rows).step_by(rows / 23).filter(|&row| table.weights[row] > 0.0) {
            let joint: Vec<f64> = (0..classes as u32).map(|c| table.joint(row, c)).collect();
            for (p, own) in predictions.probabilities(row)?.iter().zip(&joint) {
                assert_close(*p, own / joint.iter().sum::<f64>(), 1e-11);
            }
        }
    }
    Ok(())
}

#[test]
fn batches_in_any_order_give_the_same_fit() -> Result<()> {
    let table = Table::random(1000, 4, 1);
    let (features, classes, weights) = table.batch(700..1000);
    let mut statistics = Statistics::of(&features, &classes, Some(weights))?;
    for rows in [0..1, 1..1, 300..700, 1..300] {
        let (features, classes, weights) = table.batch(rows);
        statistics.update(&features, &classes, Some(weights))?;
    }
    let other = Features::new().gaussian("x", &[1.0]).gaussian("c", &[1.0]);
    assert!(statistics.update(&other, &Labels::new([0]), None).is_err());
    #[cfg(feature = "serde")]
    let statistics: Statistics<u32> =
        serde_json::from_str(&serde_json::to_string(&statistics).unwrap()).unwrap();

    let (streamed, whole) =
        (NaiveBayes::new().estimate(statistics)?.summary(), table.fit()?.summary());
    assert_eq!(streamed.parameters.len(), whole.parameters.len());
    for parameter in &whole.parameters {
        assert_close(streamed.parameter(&parameter.name)?.estimate, parameter.estimate, 1e-13);
    }
    Ok(())
}

#[test]
fn folds_merge_even_when_a_fit_misses_a_class() -> Result<()> {
    let table = Table::random(300, 3, 2);
    let (features, classes, _) = table.batch(0..300);
    let (held_out, kept): (Vec<f64>, Vec<f64>) =
        (0..300).map(|row| (f64::from(row < 100), f64::from(row >= 100))).unzip();
    let blind = NaiveBayes::new().smoothing(1.0).fit_weighted(&features, &classes, &kept)?;
    let mut metrics = blind.evaluate(&features, &classes, Some(&held_out))?;

    assert_eq!((blind.classes(), metrics.n(), metrics.accuracy()), (&[1, 2][..], 100.0, 0.0));
    metrics.merge(&table.fit()?.evaluate(&features, &classes, Some(&kept))?)?;
    assert_eq!(metrics.n(), 300.0);
    Ok(())
}

#[test]
fn threads_change_no_bit() -> Result<()> {
    let table = Table::random(400_000, 5, 3);
    let (features, classes, _) = table.batch(0..400_000);
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| -> Result<_> {
            let classifier = table.fit()?;
            Ok((classifier.evaluate(&features, &classes, None)?, classifier))
        })
    };
    assert_eq!(run(1)?, run(3)?);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_classifier_loads_whole_or_not_at_all() -> Result<()> {
    let classifier = Table::random(100, 2, 4).fit()?;
    let saved = serde_json::to_string(&classifier).unwrap();
    let load = |text: &str| serde_json::from_str::<Classifier<u32>>(text);
    assert_eq!(load(&saved).unwrap(), classifier);
    for list in ["classes", "class_counts", "counts", "means", "std_devs", "probabilities"] {
        let opening = format!("\"{list}\":[");
        assert!(load(&saved.replace(&opening, &format!("{opening}7,"))).is_err(), "{list}");
    }
    assert!(load(&saved.replace("\"std_devs\":[", "\"std_devs\":[-")).is_err());
    Ok(())
}
