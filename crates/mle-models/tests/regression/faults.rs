//! Input that has no fit gets an error that says why.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mle_core::{Error, ErrorKind};
use mle_models::regression::{Family, Predictors, Regression, Robust};
use mle_models::{LeastSquares, Logistic, Multinomial, PoissonRegression};
use mle_optim::Options;
use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{FAMILIES, LOGIT, column, simulate};

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn collinear_columns_are_named_in_every_family() {
    for (family, rows) in FAMILIES.into_iter().flat_map(|family| [(family, 60), (family, 20_000)]) {
        let (x, y) = simulate(family, rows, 4, 1);
        let fit = |last: &dyn Fn(usize) -> f64| {
            Regression::new(family)
                .fit(x.map_with_location(|i, j, x| if j == 3 { last(i) } else { x }), &y)
        };
        let tie = ErrorKind::NotIdentified;
        assert_fault(
            fit(&|i| 0.1 * x[(i, 0)] + 0.7 * x[(i, 2)]),
            tie,
            "`x4` is a linear combination of `x1` and `x3`;",
        );
        assert_fault(
            fit(&|i| 1e9 + x[(i, 1)]),
            tie,
            "`x4` is a linear combination of `(Intercept)`",
        );
        assert_fault(fit(&|i| 1e-9 * x[(i, 1)]), tie, "`x4` is a multiple of `x2`");
        assert_fault(fit(&|i| if i % 2 == 0 { 0.3 } else { 0.1 + 0.2 }), tie, "`x4` is constant");
        assert_fault(fit(&|_| 0.0), tie, "`x4` is always 0");
    }
}

#[test]
fn a_penalty_fits_more_columns_than_rows() {
    let (x, y) = simulate(LOGIT, 10, 20, 2);
    assert_fault(
        Logistic::new().fit(&x, &y),
        ErrorKind::NotIdentified,
        "fewer rows (10) than coefficients (21)",
    );
    assert!(Logistic::new().l2(0.5).fit(&x, &y).is_ok());
    assert!(LeastSquares::new().ridge(0.5).fit(&x, &y).is_ok());
    assert_fault(LeastSquares::new().l2(1e-3).fit(&x, &y), ErrorKind::NoMaximum, "ridge");
}

#[test]
fn a_bad_value_is_named_with_its_row() {
    let data = ErrorKind::InvalidData;
    for family in FAMILIES {
        let (x, y) = simulate(family, 9000, 2, 3);
        let regression = Regression::new(family).names(["dose", "age"]);
        for bad in [f64::NAN, f64::INFINITY] {
            let (mut bad_x, mut bad_y) = (x.clone(), y.clone());
            (bad_x[(8000, 1)], bad_y[4999]) = (bad, bad);
            assert_fault(regression.fit(bad_x, &y), data, "row 8001: `age` is");
            assert_fault(regression.fit(&x, bad_y), data, "");
        }
        assert_fault(regression.fit(&x, &y[1..]), data, "8999 responses for 9000 rows");
        assert_fault(regression.clone().frequencies(vec![0.0; 9000]).fit(&x, &y), data, "no rows");
        assert_fault(regression.fit(x.rows(0, 0), &[]), data, "no rows");
    }
    let x = column(&[1.0, 2.0, 3.0]);
    assert_fault(Logistic::new().fit(&x, &[0.0, 2.0, 1.0]), data, "row 2: the response is 2");
    assert_fault(
        Logistic::new().trials(&[2.0; 3]).fit(&x, &[0.0, 3.0, 1.0]),
        data,
        "among 2 trials",
    );
    assert_fault(PoissonRegression::new().fit(&x, &[0.0, 0.5, 1.0]), data, "no count");
    assert_fault(Multinomial::new().fit(&x, &[0.0, 1e9, 1.0]), data, "more than 256 classes");
    assert_fault(
        LeastSquares::new().precisions(&[1.0, 0.0, 1.0]).fit(&x, &[0.0, 3.0, 1.0]),
        data,
        "precision",
    );
    let sole =
        LeastSquares::new().robust(Robust::Hc3).fit(column(&[0.0, 0.0, 1.0]), &[1.0, 2.0, 4.0]);
    assert_fault(sole, data, "row 3: this row alone");
    let wide = Predictors::from_columns(1, std::iter::repeat_n(&[1.0], 5000));
    assert_fault(LeastSquares::new().fit(wide, &[1.0]), data, "the limit is 5000");
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    let (x, y) = simulate(LOGIT, 30, 2, 4);
    for regression in [
        LeastSquares::new().firth(),
        LeastSquares::new().trials(&y),
        Logistic::new().precisions(&y),
        Logistic::new().ridge(1.0),
        Logistic::new().l2(-1.0),
        Logistic::new().l2(f64::NAN),
        Logistic::new().names(["one"]),
        Logistic::new().classes(["a", "b", "c"]),
        Multinomial::new().offset(&y),
    ] {
        assert_fault(regression.fit(&x, &y), ErrorKind::InvalidArgument, "");
    }
    let stopped = |options| Logistic::new().options(options).fit(&x, &y);
    assert_fault(
        stopped(Options::new().cancel_on(Arc::new(AtomicBool::new(true)))),
        ErrorKind::NotConverged,
        "cancelled",
    );
    assert_fault(stopped(Options::new().max_iterations(1)), ErrorKind::NotConverged, "limit");
}

#[test]
fn wild_input_never_panics_nor_gives_a_wild_fit() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let wild =
        [0.0, 1.0, 1.0, 2.0, 3.0, -1.0, 0.5, 1e-320, 1e-160, 1e17, 1e160, f64::MAX, f64::NAN];
    for trial in 0..6000 {
        let (rows, columns, reach) =
            (rng.random_range(0..9), rng.random_range(0..3), rng.random_range(3..=wild.len()));
        let mut draw = |count, reach: usize| -> Vec<f64> {
            (0..count).map(|_| *wild[..reach].choose(&mut rng).unwrap()).collect()
        };
        let x = DMatrix::from_vec(rows, columns, draw(rows * columns, reach));
        let (y, side) = (draw(rows, if trial % 7 < 5 { 3 } else { reach }), draw(rows, reach));
        let plain = Regression::new(FAMILIES[trial % 6]).intercept(trial % 5 > 0);
        let regression = match trial / 6 % 8 {
            0 => plain.firth(),
            1 => plain.l2(side.first().copied().unwrap_or(1.0)),
            2 => plain.frequencies(side),
            3 => plain.offset(side),
            4 => plain.robust(Robust::Hc3),
            5 if plain.family() == Family::Normal => plain.precisions(side),
            5 => plain.trials(side),
            _ => plain,
        };
        if let Ok(fit) = regression.fit(x, y) {
            assert!(fit.coefficients().iter().all(|b| b.is_finite()), "trial {trial}: {fit}");
            assert!(
                !fit.goodness().deviance.is_nan() && !fit.to_string().is_empty(),
                "trial {trial}: {fit}"
            );
            assert_eq!(fit.diagnostics().unwrap().leverage.len(), rows);
        }
    }
}

#[test]
fn a_climb_that_cannot_finish_names_its_wild_value_or_its_limit() {
    let (mut x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, -1e20], [0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
    let logistic = Regression::new(crate::LOGIT).names(["dose"]);
    let wild = logistic.fit(crate::column(&x), &y);
    assert_fault(wild, ErrorKind::NotConverged, "`dose` is -1e20, too far from its other values");
    x[6] = 0.0;
    let limited = logistic.options(mle_optim::Options::new().max_iterations(1));
    assert_fault(limited.fit(crate::column(&x), &y), ErrorKind::NotConverged, "stopped short");
}
