use std::cell::RefCell;

use mle_core::{ErrorKind, Result};
use mle_models::ClassifierMetrics;
use mle_models::naive_bayes::{Features, Labels, NaiveBayes};
use mle_models::regression::{Logistic, Predictors};
use mle_sim::{Folds, Seed};
use proptest::prelude::*;

use crate::assert_near;

/// Each fold's frequencies.
fn held_out(
    folds: usize,
    seed: u64,
    classes: &[u32],
    frequencies: &[f64],
) -> Result<Vec<Vec<f64>>> {
    let seen = RefCell::new(Vec::new());
    Folds::new(folds, Seed(seed)).run(classes, Some(frequencies), |training, held_out| {
        assert!((0..classes.len()).all(|row| training[row] + held_out[row] == frequencies[row]));
        seen.borrow_mut().push(held_out.to_vec());
        ClassifierMetrics::new(["a"])
    })?;
    Ok(seen.into_inner())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn folds_are_a_stratified_partition(
        rows in prop::collection::vec((0..4_u32, prop::sample::select(vec![0.0, 1.0, 1.0, 1.0, 7.0, 1e9])), 1..40),
        folds in 2..8_usize,
        seed: u64,
    ) {
        let (classes, frequencies): (Vec<u32>, Vec<f64>) = rows.into_iter().unzip();
        prop_assume!(frequencies.iter().sum::<f64>() >= folds as f64);
        let folds = held_out(folds, seed, &classes, &frequencies).unwrap();
        for (row, &frequency) in frequencies.iter().enumerate() {
            prop_assert!(folds.iter().all(|fold| fold[row] >= 0.0));
            prop_assert_eq!(folds.iter().map(|fold| fold[row]).sum::<f64>(), frequency);
        }
        for class in [None, Some(0), Some(1), Some(2), Some(3)] {
            let own = || (0..classes.len()).filter(|&row| class.is_none_or(|class| classes[row] == class));
            let sizes = || folds.iter().map(|fold| own().map(|row| fold[row]).sum::<f64>());
            prop_assert!(sizes().fold(0.0, f64::max) - sizes().fold(f64::MAX, f64::min) <= 1.0);
        }
    }
}

#[test]
fn repeated_rows_fall_into_folds_as_separate_ones_would() -> Result<()> {
    // Hypergeometric: both of 2 rows are among 3 taken from 6 with probability 1/5.
    let mut together = 0.0;
    for seed in 0..10_000 {
        together += f64::from(held_out(2, seed, &[0; 3], &[1.0, 2.0, 3.0])?[0][1] == 2.0);
    }
    assert_near(together, 2000.0, 160.0);
    Ok(())
}

#[test]
fn leaving_one_out_matches_a_count_by_hand() -> Result<()> {
    // Without a row, its group has 2 of 3 like it if it is one of the six usual rows, and else 0 of 3.
    let (group, y) = ([0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1, 0]);
    let features = Features::new().categorical("group", Labels::new(group));
    let found =
        Folds::new(8, Seed(1)).naive_bayes(NaiveBayes::new(), &features, &Labels::new(y), None)?;
    assert_eq!((found.held_out.accuracy(), found.held_out.log_loss()), (0.75, f64::INFINITY));

    // With twice the rows, the chances are 5/7 and 1/7.
    let x = Predictors::from_columns(8, [group.map(f64::from).to_vec()]);
    let fit = Logistic::new().frequencies(&[2.0; 8]).fit(x.clone(), y.map(f64::from).to_vec())?;
    let expected = -0.75 * (5.0_f64 / 7.0).ln() + 0.25 * 7.0_f64.ln();
    assert_near(Folds::new(16, Seed(1)).regression(&fit)?.held_out.log_loss(), expected, 1e-9);
    assert_eq!(
        Folds::new(17, Seed(1)).regression(&fit).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );

    let separated =
        Folds::new(8, Seed(1)).regression(&Logistic::new().fit(x, y.map(f64::from).to_vec())?);
    assert!(
        separated.is_err_and(|error| error.kind() == ErrorKind::NoMaximum
            && error.cause().starts_with("without fold"))
    );
    Ok(())
}
