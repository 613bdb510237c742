//! Designs of many columns, whose climbs steer by Hessians that are rough or carried over.

use mle_core::Result;
use mle_models::regression::{Logistic, RegressionFit};
use mle_optim::Fitted;
use nalgebra::{DMatrix, DVector};

use crate::{LOGIT, assert_close, simulate};

/// McCullagh and Nelder, Generalized Linear Models, section 4.4: Xᵀ(y − p) = 0, and the covariance is
/// (XᵀWX)⁻¹. Every row has the same `frequency`, and an L2 penalty pulls on the slopes.
#[track_caller]
fn assert_textbook(fit: &RegressionFit, x: &DMatrix<f64>, y: &[f64], frequency: f64, l2: f64) {
    let (x, estimates) =
        (x.clone().insert_column(0, 1.0), DVector::from_column_slice(fit.coefficients()));
    let p = (&x * &estimates).map(|eta| 1.0 / (1.0 + (-eta).exp()));
    let weighted = x.map_with_location(|row, _, x| x * p[row] * (1.0 - p[row]));
    let penalty = DMatrix::from_fn(x.ncols(), x.ncols(), |i, j| l2 * f64::from(i == j && i > 0));
    let covariance = (x.transpose() * weighted + &penalty).try_inverse().unwrap();
    let score = x.transpose() * (DVector::from_column_slice(y) - p) - penalty * estimates;
    assert!(score.dot(&(&covariance * &score)) < 1e-14, "{:?}", x.shape());
    let errors = covariance.diagonal().map(|variance| (variance / frequency).sqrt());
    assert_close(fit.std_errors(), errors.as_slice(), 1e-7);
}

#[test]
fn wide_fits_solve_the_score_equations_with_the_textbook_information() -> Result<()> {
    // In the last three cases single precision is of no use: the frequencies lie outside its range,
    // or the last column nearly repeats the first.
    let cases = [
        (700, 50, 1.0, 1.0),
        (3001, 130, 1.0, 1.0),
        (22_003, 130, 1.0, 1.0),
        (22_003, 130, 2.0, 1.0),
        (17_000, 20, 1e-50, 1.0),
        (17_000, 20, 1.0, 1e-2),
        (3001, 130, 1.0, 1e-3),
    ];
    for (rows, columns, frequency, novelty) in cases {
        let (mut x, y) = simulate(LOGIT, rows, columns, 5);
        x.set_column(columns - 1, &(x.column(0) + x.column(columns - 1) * novelty));
        let frequencies = vec![frequency; rows];
        let logistic = Logistic::new();
        let logistic = if frequency == 1.0 { logistic } else { logistic.frequencies(&frequencies) };
        assert_textbook(&logistic.fit(&x, &y)?, &x, &y, frequency, 0.0);
    }
    Ok(())
}

#[test]
fn a_rare_class_takes_few_steps_in_any_order_and_under_a_penalty() -> Result<()> {
    let (x, y) = simulate(LOGIT, 40_001, 121, 7);
    let y: Vec<f64> = y.iter().enumerate().map(|(row, y)| y * f64::from(row % 19 == 0)).collect();
    let mut order: Vec<usize> = (0..y.len()).collect();
    order.sort_by(|&a, &b| y[b].total_cmp(&y[a]));
    let sorted = (x.select_rows(&order), order.iter().map(|&row| y[row]).collect());
    for (x, y) in [(x, y), sorted] {
        for (logistic, l2) in [(Logistic::new(), 0.0), (Logistic::new().l2(300.0), 300.0)] {
            let fit = logistic.fit(&x, &y)?;
            assert_textbook(&fit, &x, &y, 1.0, l2);
            assert!(fit.summary().convergence.iterations <= 5, "{:?}", fit.summary().convergence);
        }
    }
    Ok(())
}
