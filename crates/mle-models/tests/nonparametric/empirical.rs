use mle_core::{ErrorKind, Result, Sample};
use mle_models::nonparametric::{Empirical, EmpiricalMethod};

use crate::{assert_close, draws};

const OPEN: f64 = f64::INFINITY;

#[test]
fn exact_values_give_shares() -> Result<()> {
    let cdf = Empirical::new(
        Sample::new(&[3.0, 1.0, 3.0, 2.0, 9.0]).weighted(&[1.0, 1.0, 2.0, 6.0, 0.0]),
    )?;
    assert_eq!([0.9, 1.0, 2.5, 3.0].map(|x| cdf.cdf(x)), [0.0, 0.1, 0.7, 1.0]);
    assert_eq!(
        [0.1, 0.7, 0.71, 1.1].map(|p| cdf.quantile(p)),
        [Some(1.0), Some(2.0), Some(3.0), None]
    );
    assert_close(cdf.steps().next().unwrap().std_error.unwrap(), 0.009_f64.sqrt(), 1e-15);
    Ok(())
}

#[test]
fn kaplan_meier_with_late_entry_matches_r() -> Result<()> {
    // survival::survfit(Surv(entry, time, failed) ~ 1, weights, robust = FALSE).
    let time = [1.0, 2.0, 3.0, 3.0, 3.0, 5.0, 6.0, 7.0];
    let failed = [1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0];
    let entry = [0.0, 0.0, 1.5, 0.0, 2.5, 0.0, 4.5, 0.0];
    let weights = [1.0, 2.0, 1.0, 3.0, 1.0, 2.0, 1.0, 1.0];
    let cdf = Empirical::new(
        Sample::new(&time).right_censored(&failed).entered_at(&entry).weighted(&weights),
    )?;

    let errors = [0.104_756_560_175_784_82, 0.165_634_664_999_984_42, 0.138_579_903_213_849_66];
    for ((step, ninths), error) in cdf.steps().zip([8.0, 4.0, 2.0]).zip(errors) {
        assert_close(1.0 - step.cdf, ninths / 9.0, 1e-15);
        assert_close(step.std_error.unwrap(), error, 1e-15);
    }
    // The same, with conf.type = "log-log".
    let (lower, upper) = cdf.steps().nth(1).unwrap().interval(0.95).unwrap();
    assert_close(1.0 - upper, 0.1358724776195794, 1e-14);
    assert_close(1.0 - lower, 0.7193145897250303, 1e-14);
    assert_eq!((cdf.method(), cdf.quantile(0.9)), (EmpiricalMethod::KaplanMeier, None));
    insta::assert_snapshot!(cdf);
    Ok(())
}

#[test]
fn samples_without_an_estimate_are_refused() {
    let refusal = |sample: Sample| {
        let error = Empirical::new(sample).unwrap_err();
        (error.kind(), error.row())
    };
    let (values, invalid) = (Sample::new(&[1.0, 5.0]), ErrorKind::InvalidData);
    assert_eq!(refusal(values.view().entered_at(&[0.0, 2.0])).0, ErrorKind::NotIdentified);
    assert_eq!(refusal(values.view().truncated(0.0, 4.0)), (invalid, Some(1)));
    assert_eq!(refusal(Sample::between(&[1.0, 3.0], &[2.0, 2.0])), (invalid, Some(1)));
    assert_eq!(refusal(Sample::new(&[f64::NAN]).right_censored(&[0.0])), (invalid, Some(0)));
    for beyond_reach in [
        values.view().truncated_by_row(&[0.0], &[6.0, 7.0]),
        values.view().left_censored(&[0.0, 1.0]).entered_at(&[0.0, 0.5]),
    ] {
        assert_eq!(refusal(beyond_reach).0, ErrorKind::InvalidArgument);
    }
}

#[test]
fn current_status_data_give_the_isotonic_regression() -> Result<()> {
    // scikit-learn's IsotonicRegression of whether each row had failed by its time.
    let lower = [0.0, -OPEN, 2.0, 3.0, -OPEN, -OPEN, 6.0, -OPEN];
    let upper = [OPEN, 1.0, OPEN, OPEN, 4.0, 5.0, OPEN, 7.0];
    let cdf = Empirical::new(Sample::between(&lower, &upper))?;
    for (time, thirds) in (0..).zip([0.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0]) {
        assert_close(cdf.cdf(f64::from(time)), thirds / 3.0, 1e-8);
    }
    insta::assert_snapshot!(cdf);
    Ok(())
}

#[test]
fn turnbull_is_the_maximum_on_mixed_censoring() -> Result<()> {
    for seed in 0..40 {
        let count = [4, 30, 300, 2000][seed as usize % 4];
        let [x, before, after, kind] = [0, 1, 2, 3].map(|k| draws(k.min(1), count, 4 * seed + k));
        let (exact, grid) = ([0.0, 0.05, 0.5][seed as usize % 3], [4.0, 1e9][seed as usize / 20]);
        let ends = |row: usize| {
            let lower = ((x[row] - 2.0 * before[row]) * grid).floor() / grid;
            let upper = ((x[row] + 2.0 * after[row]) * grid).ceil() / grid;
            match kind[row] {
                _ if row == 0 => (-OPEN, upper),
                share if share < exact => (upper, upper),
                0.8.. => (lower, OPEN),
                _ => (lower, upper),
            }
        };
        let (lower, upper): (Vec<f64>, Vec<f64>) = (0..count).map(ends).unzip();
        let cdf = Empirical::new(Sample::between(&lower, &upper))?;

        // The likelihood is concave, so it is highest if moving mass to no one place raises it.
        let holds = |row: usize, x: f64| x <= upper[row] && (lower[row] < x || x == upper[row]);
        let chance = |row: usize| {
            let below = if lower[row] < upper[row] { lower[row] } else { lower[row].next_down() };
            (if upper[row] == OPEN { 1.0 } else { cdf.cdf(upper[row]) }) - cdf.cdf(below)
        };
        let chances: Vec<f64> = (0..count).map(chance).collect();
        for &place in &upper {
            let score: f64 =
                (0..count).filter(|&i| holds(i, place)).map(|i| 1.0 / chances[i]).sum();
            assert!(score < count as f64 * (1.0 + 1e-8), "seed {seed}: {score} at {place}");
        }
    }
    Ok(())
}
