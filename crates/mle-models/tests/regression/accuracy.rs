//! Least squares where it is hard, against answers that are exact by construction.

use mle_core::Result;
use mle_models::LeastSquares;
use mle_models::regression::{Family, SquaresStatistics};
use mle_optim::Fitted;
use nalgebra::DMatrix;

use crate::{assert_close, column, simulate};

/// Powers of 0, 1, …, and their sum plus `noise` times a finite difference of higher order, which
/// is orthogonal to them. All are whole numbers, so every coefficient is exactly 1.
fn polynomial(degree: usize, noise: f64, copies: usize) -> (DMatrix<f64>, Vec<f64>, f64) {
    let mut difference = vec![1.0];
    for _ in 0..20 {
        difference = difference
            .iter()
            .chain(&[0.0])
            .zip([0.0].iter().chain(&difference))
            .map(|(a, b)| a - b)
            .collect();
    }
    let x = DMatrix::from_fn(21 * copies, degree, |i, j| ((i % 21) as f64).powi(j as i32 + 1));
    let y = (0..x.nrows()).map(|i| 1.0 + x.row(i).sum() + noise * difference[i % 21]).collect();
    (x, y, noise * noise * difference.iter().map(|d| d * d).sum::<f64>() * copies as f64)
}

#[test]
fn polynomials_keep_their_digits_under_any_noise() -> Result<()> {
    for (degree, noise, copies) in
        [(1, 1.0, 1), (2, 1.0, 1), (5, 1e4, 1), (5, 1.0, 500), (8, 100.0, 1)]
    {
        let (x, y, rss) = polynomial(degree, noise, copies);
        let fit = LeastSquares::new().fit(&x, &y)?;
        assert_close(fit.coefficients(), &vec![1.0; degree + 1], 1e-12);
        assert_close(&[fit.goodness().deviance], &[rss], 1e-13);
    }
    Ok(())
}

#[test]
fn an_exact_fit_has_standard_errors_of_zero() -> Result<()> {
    let (x, y, _) = polynomial(5, 0.0, 1);
    let fit = LeastSquares::new().fit(&x, &y)?;
    assert_close(fit.coefficients(), &[1.0; 6], 1e-15);
    assert_eq!((fit.std_errors(), fit.log_likelihood()), (&[0.0; 6][..], f64::INFINITY));
    assert!(fit.to_string().contains("exactly"));

    let two = LeastSquares::new().fit(column(&[0.1, 0.3]), &[0.7, 0.2])?;
    assert!(two.std_errors().iter().all(|error| error.is_nan()));
    let flat = LeastSquares::new().fit(column(&[0.1, 0.3, 0.9]), &[0.7; 3])?;
    assert_eq!(flat.coefficients(), [0.7, 0.0]);
    assert!(flat.goodness().squares.unwrap().r_squared.is_nan());
    Ok(())
}

#[test]
fn merged_statistics_give_the_fit_of_all_the_rows() -> Result<()> {
    let (mut x, y) = simulate(Family::Normal, 900, 3, 1);
    // The parts differ in scale, and one holds a column of zeros.
    x.view_mut((0, 2), (300, 1)).fill(0.0);
    x.view_mut((600, 1), (300, 1)).scale_mut(1e6);
    x.column_mut(2).scale_mut(1e-170);
    x.column_mut(0).add_scalar_mut(1e9);
    let precisions: Vec<f64> = (0..900).map(|row| f64::from(1 + row % 4)).collect();
    let mut merged = SquaresStatistics::default();
    for first in [0, 300, 600] {
        let rows = first..first + 300;
        let part = LeastSquares::new()
            .precisions(&precisions[rows.clone()])
            .statistics(x.rows(first, 300), &y[rows])?;
        #[cfg(feature = "serde")]
        let part = serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap();
        merged.merge(&part)?;
    }
    let streamed = LeastSquares::new().fit_statistics(&merged)?;
    let whole = LeastSquares::new().precisions(&precisions).fit(&x, &y)?;
    assert_close(streamed.coefficients(), whole.coefficients(), 1e-12);
    assert_close(streamed.std_errors(), whole.std_errors(), 1e-12);
    assert_close(&[streamed.log_likelihood()], &[whole.log_likelihood()], 1e-13);
    assert!(streamed.diagnostics().is_err());
    assert!(merged.merge(&LeastSquares::new().statistics(x.columns(0, 2), &y)?).is_err());
    Ok(())
}

#[test]
fn standard_errors_are_those_of_the_top_where_the_last_steps_were_quadratic() -> Result<()> {
    // mpmath, 40 digits: Newton's method on the penalised log-likelihood, and its inverse Hessian.
    let x = crate::column(&[0.7555500982828862, 0.4357695566291489]);
    let fit = mle_models::PoissonRegression::new().l2(5.0).fit(x, &[0.0, 1.0])?;
    assert_close(&fit.std_errors()[..1], &[1.0346054699865008], 1e-7);
    Ok(())
}
