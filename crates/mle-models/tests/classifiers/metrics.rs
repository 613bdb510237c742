use mle_core::Result;
use mle_models::ClassifierMetrics;

use crate::assert_close;

const NEVER: f64 = f64::NEG_INFINITY;

#[test]
fn weighted_figures_match_scikit_learn() -> Result<()> {
    // log_loss, accuracy_score and confusion_matrix, with sample_weight.
    let columns =
        [[0.7, 0.1, 0.2, 0.25, 0.3], [0.2, 0.3, 0.2, 0.5, 0.4], [0.1, 0.6, 0.6, 0.25, 0.3]];
    let scores: Vec<f64> = columns.as_flattened().iter().map(|p: &f64| p.ln() + 40.0).collect();
    let mut metrics = ClassifierMetrics::new(["a", "b", "c"])?;
    metrics.update(&[0, 1, 2, 1, 0], &scores, Some(&[1.0, 2.0, 3.0, 0.5, 4.0]))?;

    assert_close(metrics.log_loss(), 0.900910688711647, 1e-13);
    assert_close(metrics.accuracy(), 4.5 / 10.5, 1e-15);
    assert_eq!([metrics.count(0, 1), metrics.count(1, 2), metrics.count(2, 2)], [4.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn merged_folds_equal_one_tally() -> Result<()> {
    let tally = |rows: std::ops::Range<u32>| -> Result<ClassifierMetrics> {
        let actual: Vec<u32> = rows.clone().map(|row| row % 2).collect();
        let odds = rows.clone().map(|row| f64::from(row).sin());
        let scores: Vec<f64> = rows.map(|_| 0.0).chain(odds).collect();
        let mut metrics = ClassifierMetrics::new([0, 1])?;
        metrics.update(&actual, &scores, None)?;
        Ok(metrics)
    };
    let (whole, mut folds) = (tally(0..1000)?, tally(0..300)?);
    folds.merge(&tally(300..1000)?)?;

    assert_eq!((folds.n(), folds.count(1, 0)), (1000.0, whole.count(1, 0)));
    assert_close(folds.log_loss(), whole.log_loss(), 1e-13);
    assert!(folds.merge(&ClassifierMetrics::new(["x", "y"])?).is_err());
    Ok(())
}

#[test]
fn a_confident_mistake_is_not_clipped() -> Result<()> {
    let mut metrics = ClassifierMetrics::new(["a", "b"])?;
    metrics.update(&[0], &[0.0, 5000.0], None)?;
    assert_eq!(metrics.log_loss(), 5000.0);
    Ok(())
}

#[test]
fn ties_go_to_the_first_class_and_impossible_rows_to_none() -> Result<()> {
    let mut metrics = ClassifierMetrics::new(["a", "b"])?;
    let scores = [0.3, NEVER, f64::NAN, 0.1 + 0.2, NEVER, 0.0];
    metrics.update(&[1, 1, 9], &scores, Some(&[1.0, 2.0, 0.0]))?;
    insta::assert_snapshot!(metrics, @r"
    accuracy 0, log-loss inf

    true \ predicted  a  b  (none)
    a                 0  0       0
    b                 1  0       2
    ");
    Ok(())
}

#[test]
fn bad_rows_are_named_and_leave_the_tally_alone() -> Result<()> {
    let mut metrics = ClassifierMetrics::new(["a", "b"])?;
    let faults = [
        metrics.update(&[0, 2], &[0.0; 4], None),
        metrics.update(&[0, 1], &[0.0, f64::NAN, 0.0, 0.0], None),
        metrics.update(&[0, 1], &[0.0; 4], Some(&[1.0, -1.0])),
    ];
    assert_eq!(faults.map(|fault| fault.unwrap_err().row()), [Some(1); 3]);
    assert!(metrics.update(&[0, 1], &[0.0; 3], None).is_err());
    assert_eq!(metrics.n(), 0.0);
    Ok(())
}
