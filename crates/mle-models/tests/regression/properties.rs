//! What must hold for every family.

use std::ops::Range;

use mle_core::{Domain, ErrorKind, Parameter, Result};
use mle_models::regression::{Family, Predictors, Regression, RegressionFit, Robust};
use mle_models::{LeastSquares, Logistic, Multinomial};
use mle_optim::{Closure, Fitted, Method, Options, Problem};
use nalgebra::DMatrix;

use crate::{FAMILIES, LOGIT, assert_close, simulate};

/// Each family plain, and with each penalty and kind of error that it takes.
fn variants<'a>() -> impl Iterator<Item = Regression<'a>> {
    FAMILIES.into_iter().flat_map(|family| {
        let plain = Regression::new(family);
        let other =
            if family == Family::Normal { plain.clone().ridge(3.0) } else { plain.clone().firth() };
        [
            plain.clone(),
            plain.clone().robust(Robust::Hc3),
            plain.clone().intercept(false),
            plain.l2(3.0),
            other,
        ]
    })
}

/// Estimates agree to a share of their standard errors.
#[track_caller]
fn assert_same(a: &RegressionFit, b: &RegressionFit, tolerance: f64) {
    for ((x, y), error) in a.coefficients().iter().zip(b.coefficients()).zip(a.std_errors()) {
        assert!((x - y).abs() <= tolerance * error, "{:?}: {x} is not {y}", a.regression());
    }
    assert_close(a.std_errors(), b.std_errors(), 2e-7);
    assert_close(
        &[a.log_likelihood(), a.goodness().null_deviance],
        &[b.log_likelihood(), b.goodness().null_deviance],
        1e-9,
    );
}

#[test]
fn frequencies_are_repeated_rows_and_a_zero_hides_anything() -> Result<()> {
    for (seed, regression) in variants().enumerate() {
        let (mut x, mut y) = simulate(regression.family(), 300, 3, seed as u64);
        let frequencies: Vec<f64> = (0..300).map(|row| f64::from(row % 3)).collect();
        let repeats: Vec<usize> = (0..300).flat_map(|row| vec![row; row % 3]).collect();
        let repeated = regression
            .fit(x.select_rows(&repeats), repeats.iter().map(|&row| y[row]).collect::<Vec<_>>())?;
        let clean = regression.fit(x.clone(), y.clone())?;
        assert_same(&clean.refit_with_frequencies(&frequencies)?, &repeated, 1e-8);
        for row in (0..300).step_by(3) {
            (x[(row, 1)], y[row]) = (f64::INFINITY, f64::NAN);
        }
        assert_same(&regression.frequencies(frequencies).fit(x, y)?, &repeated, 1e-8);
    }
    Ok(())
}

#[test]
fn units_and_origins_change_only_the_coefficients_that_they_should() -> Result<()> {
    for family in FAMILIES {
        let (x, y) = simulate(family, 200, 3, 7);
        let x = x.map(|x| (x * 1024.0).round());
        let units = [1e-200, 1e200, 1.0];
        let moved = x.map_with_location(|_, j, x| x * units[j] + if j == 2 { 1.7e14 } else { 0.0 });
        let regression = Regression::new(family).robust(Robust::Hc1);
        let (plain, far) = (regression.fit(&x, &y)?, regression.fit(&moved, &y)?);
        let slopes = |values: &[f64], units: [f64; 3]| [0, 1, 2].map(|j| values[j + 1] * units[j]);
        assert_close(
            &slopes(far.coefficients(), units),
            &slopes(plain.coefficients(), [1.0; 3]),
            1e-9,
        );
        assert_close(&slopes(far.std_errors(), units), &slopes(plain.std_errors(), [1.0; 3]), 2e-7);
        assert_close(&far.fitted()?, &plain.fitted()?, 1e-8);
        let upper = |fit: &RegressionFit, x| {
            fit.model().intervals(x, None, 0.9).map(|all| all.confidence[1].clone())
        };
        assert_close(upper(&far, &moved)?.as_slice(), upper(&plain, &x)?.as_slice(), 1e-6);
    }
    Ok(())
}

#[test]
fn nearly_collinear_columns_give_the_fit_of_their_span() -> Result<()> {
    for family in FAMILIES {
        let (x, y) = simulate(family, 400, 2, 3);
        let powers = |origin: f64| {
            DMatrix::from_fn(400, 3, |i, j| ((4.0 * x[(i, 0)]).round() + origin).powi(j as i32 + 1))
        };
        let regression = Regression::new(family);
        let (tame, years) = (regression.fit(powers(0.0), &y)?, regression.fit(powers(2000.0), &y)?);
        assert_close(&[years.log_likelihood()], &[tame.log_likelihood()], 1e-9);
        assert_close(
            &[years.coefficients()[3], years.std_errors()[3]],
            &[tame.coefficients()[3], tame.std_errors()[3]],
            1e-6,
        );
        assert_close(&years.diagnostics()?.leverage, &tame.diagnostics()?.leverage, 1e-6);
    }
    Ok(())
}

#[test]
fn every_method_reaches_the_same_maximum() -> Result<()> {
    for regression in variants().filter(|regression| regression.family() != Family::Normal) {
        let (x, y) = simulate(regression.family(), 150, 3, 11);
        let newton = regression.fit(x.add_scalar(5.0), y.clone())?;
        for method in [Method::GradientAscent, Method::Lbfgs] {
            let other = regression
                .clone()
                .options(Options::new().method(method).trace())
                .fit(x.add_scalar(5.0), y.clone())?;
            assert_same(&newton, &other, 1e-7);
            let last = &other.trace().last().unwrap().values;
            assert!(last.iter().zip(other.coefficients()).all(|(a, b)| (a - b).abs() < 1e-3));
        }
    }
    Ok(())
}

#[test]
fn climbing_the_gaussian_likelihood_gives_least_squares() -> Result<()> {
    let (x, y) = simulate(Family::Normal, 80, 2, 5);
    let mut parameters = ["b0", "b1", "b2"].map(|name| Parameter::new(name, Domain::REAL)).to_vec();
    parameters.push(Parameter::new("sigma", Domain::POSITIVE));
    let likelihood = Closure::new(&parameters, |p| {
        let z = |row: usize| (y[row] - p[0] - p[1] * x[(row, 0)] - p[2] * x[(row, 1)]) / p[3];
        (0..80).map(|row| -0.5 * (z(row).powi(2) + std::f64::consts::TAU.ln()) - p[3].ln()).sum()
    });
    let top = Problem::new(&likelihood, &parameters)
        .maximize(&[vec![0.0, 0.0, 0.0, 1.0]], &Options::new())?;
    let fit = LeastSquares::new().fit(&x, &y)?;
    assert_close(
        &top.values,
        &[fit.coefficients(), &[fit.model().std_dev().unwrap()]].concat(),
        1e-7,
    );
    assert_close(&[top.value], &[fit.log_likelihood()], 1e-12);
    Ok(())
}

#[test]
fn many_rows_give_the_same_bits_on_any_threads_and_the_same_fit_in_any_order() -> Result<()> {
    for regression in variants() {
        let (x, y) = simulate(regression.family(), 20_011, 4, 13);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| regression.fit(x.clone(), y.clone()))
        };
        let fit = on(1)?;
        assert_eq!(fit.model(), on(3)?.model());
        let mut order: Vec<usize> = (0..y.len()).collect();
        order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
        let sorted = regression
            .fit(x.select_rows(&order), order.iter().map(|&row| y[row]).collect::<Vec<_>>())?;
        assert_same(&fit, &sorted, 1e-6);
    }
    Ok(())
}

#[test]
fn two_classes_are_logistic_regression() -> Result<()> {
    let (x, y) = simulate(LOGIT, 120, 3, 17);
    let options: [fn(Regression) -> Regression; 3] =
        [|r| r.firth(), |r| r.l2(2.0), |r| r.robust(Robust::Hc3)];
    for option in options {
        assert_same(
            &option(Logistic::new()).fit(&x, &y)?,
            &option(Multinomial::new()).fit(&x, &y)?,
            1e-8,
        );
    }
    Ok(())
}

#[test]
fn cooks_distance_foretells_a_refit_without_the_row() -> Result<()> {
    for family in FAMILIES {
        let (x, y) = simulate(family, 2000, 2, 19);
        let fit = Regression::new(family).fit(&x, &y)?;
        let without = fit
            .refit_with_frequencies((0..2000).map(|row| f64::from(row != 5)).collect::<Vec<_>>())?;
        let names = fit.summary().parameters.iter().map(|parameter| &*parameter.name);
        let moved: Vec<_> = names.zip(without.coefficients().iter().copied()).collect();
        let distance = fit.wald_test(&moved)?.statistic / moved.len() as f64;
        assert_close(&[fit.diagnostics()?.cooks_distance[5]], &[distance], 5e-3);
    }
    Ok(())
}

#[test]
fn a_view_of_a_larger_matrix_is_fitted_as_it_stands() -> Result<()> {
    let (x, y) = simulate(LOGIT, 100, 5, 23);
    let view = x.view((10, 1), (80, 3));
    let (borrowed, copied) = (
        Logistic::new().fit(view, &y[10..90])?,
        Logistic::new().fit(view.into_owned(), &y[10..90])?,
    );
    assert_eq!(borrowed.model(), copied.model());
    Ok(())
}

#[test]
fn firth_on_many_rows_agrees_with_its_exact_hessian_on_their_frequencies() -> Result<()> {
    // Under the cloglog link the separated rows have two maxima, and the climbs reach one each.
    for family in [LOGIT, Family::Multinomial, Family::Poisson] {
        let (mut x, mut y) = simulate(family, 60, 5, 29);
        x.column_mut(4).fill(0.0);
        (x[(0, 4)], y[0]) = (1.0, 0.0);
        let split = x.column(0).iter().map(|&x| f64::from(x > 0.0)).collect();
        for y in [y, split] {
            let frequency = |row: usize| if row == 0 { 2 } else { 3000 };
            let repeats: Vec<usize> = (0..60).flat_map(|row| vec![row; frequency(row)]).collect();
            let firth = Regression::new(family).firth();
            let many = firth.fit(
                x.select_rows(&repeats),
                repeats.iter().map(|&row| y[row]).collect::<Vec<_>>(),
            )?;
            let few = firth
                .frequencies((0..60).map(|row| frequency(row) as f64).collect::<Vec<_>>())
                .fit(&x, y)?;
            assert_same(&many, &few, 1e-7);
        }
    }
    Ok(())
}

#[test]
fn a_factor_of_many_levels_has_each_level_s_own_mean() -> Result<()> {
    for family in FAMILIES.into_iter().filter(|&family| family != Family::Multinomial) {
        let y = simulate(family, 9000, 2, 31).1;
        let level = |row: usize| if row < 4500 { row / 75 } else { row * 7 % 60 };
        let x = DMatrix::from_fn(9000, 59, |row, j| f64::from(level(row) == j + 1));
        let fit = Regression::new(family).fit(x, &y)?;
        let mean = |row: usize| {
            (0..9000).filter(|&other| level(other) == level(row)).map(|other| y[other]).sum::<f64>()
                / 150.0
        };
        assert_close(
            &fit.fitted()?[4500..4560],
            &(4500..4560).map(mean).collect::<Vec<_>>(),
            1e-10,
        );
        assert_close(&[fit.diagnostics()?.leverage.iter().sum()], &[60.0], 1e-6);
    }
    Ok(())
}

#[test]
fn a_factor_gives_the_fit_and_the_faults_of_its_indicators() -> Result<()> {
    for (regression, rows) in
        variants().flat_map(|variant| [(variant.clone(), 2003), (variant, 17_001)])
    {
        let (x, y) = simulate(regression.family(), rows, 2, 37);
        // Level 3 is the commonest, so its column has a centre of 1.
        let level = |row: usize| if row.is_multiple_of(4) { row / 4 % 35 } else { 3 };
        let codes = Vec::from_iter((0..rows).map(|row| level(row) as f64));
        let coded = |codes: &[f64], levels| {
            let first = Predictors::from(x.columns(0, 1));
            first.with_factor(codes.to_vec(), levels).with_column(&x.as_slice()[rows..])
        };
        let dense = |levels: Range<u32>| {
            let indicator = |row, j| f64::from(level(row) == levels.start as usize + j - 1);
            let last = levels.len() + 1;
            DMatrix::from_fn(rows, last + 1, |row, j| {
                if j % last == 0 { x[(row, j / last)] } else { indicator(row, j) }
            })
        };
        // All the levels tie with the intercept, and level 35 never occurs.
        for levels in [1..35, 0..35, 1..36] {
            match (
                regression.fit(coded(&codes, levels.clone()), &y),
                regression.fit(dense(levels), &y),
            ) {
                (Ok(coded), Ok(dense)) => {
                    assert_same(&coded, &dense, 1e-7);
                    assert_close(
                        &coded.diagnostics()?.leverage,
                        &dense.diagnostics()?.leverage,
                        1e-7,
                    );
                }
                (coded, dense) => assert_eq!(
                    coded.err().map(|e| e.to_string()),
                    dense.err().map(|e| e.to_string())
                ),
            }
        }
        let mut spoilt = codes.clone();
        spoilt[7] = f64::NAN;
        assert_eq!(
            regression.fit(coded(&spoilt, 1..35), &y).unwrap_err().kind(),
            ErrorKind::InvalidData
        );
    }
    Ok(())
}
