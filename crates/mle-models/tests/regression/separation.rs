//! The verdict on separation, against exact integer arithmetic.
//!
//! With columns of full rank, the directions that no row objects to form a pointed cone. It holds
//! more than 0 exactly when it has an edge, and an edge lies on p − 1 independent walls. So every
//! such set of walls is tried, by cofactors. Nothing here is shared with the library.

use mle_core::{ErrorKind, Result};
use mle_models::regression::{Family, Regression};
use mle_models::{Logistic, PoissonRegression};
use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{FAMILIES, LOGIT, assert_close, column, simulate};

type Row = Vec<i64>;

/// Bareiss's elimination, whose divisions are exact.
fn determinant(mut m: Vec<Row>) -> i64 {
    let (mut sign, mut previous) = (1, 1);
    for k in 0..m.len() {
        let Some(pivot) = (k..m.len()).find(|&i| m[i][k] != 0) else { return 0 };
        sign *= if pivot == k { 1 } else { -1 };
        m.swap(k, pivot);
        for (i, j) in
            (k + 1..m.len()).flat_map(|i| (k + 1..m.len()).map(move |j| (i, j))).collect::<Vec<_>>()
        {
            m[i][j] = (m[i][j] * m[k][k] - m[i][k] * m[k][j]) / previous;
        }
        previous = m[k][k];
    }
    sign * previous
}

fn has_edge(walls: &[Row], chosen: &mut Vec<Row>, from: usize) -> bool {
    let size = walls[0].len();
    if chosen.len() + 1 < size {
        return (from..walls.len()).any(|next| {
            chosen.push(walls[next].clone());
            let found = has_edge(walls, chosen, next + 1);
            chosen.pop();
            found
        });
    }
    let minor = |j: usize| chosen.iter().map(|row| [&row[..j], &row[j + 1..]].concat()).collect();
    let edge: Row =
        (0..size).map(|j| determinant(minor(j)) * if j % 2 == 0 { 1 } else { -1 }).collect();
    let margins =
        || walls.iter().map(|wall| wall.iter().zip(&edge).map(|(a, d)| a * d).sum::<i64>());
    margins().any(|margin| margin > 0) != margins().any(|margin| margin < 0)
}

/// The error that the rows deserve. Each holds its own 1 for an intercept.
fn exact_verdict(family: Family, rows: &[Row], y: &[i64]) -> Option<ErrorKind> {
    let size = rows[0].len();
    let gram = (0..size)
        .map(|i| (0..size).map(|j| rows.iter().map(|row| row[i] * row[j]).sum()).collect());
    if determinant(gram.collect()) == 0 {
        return Some(ErrorKind::NotIdentified);
    }
    let times = |row: &Row, factor: i64| row.iter().map(|x| x * factor).collect::<Row>();
    let walls_of = |(row, &y): (&Row, &i64)| match family {
        Family::Poisson if y > 0 => vec![times(row, 1), times(row, -1)],
        Family::Multinomial => (0..3)
            .filter(|&other| other != y)
            .map(|other| {
                [1, 2].map(|k| times(row, i64::from(k == y) - i64::from(k == other))).concat()
            })
            .collect(),
        _ => vec![times(row, 2 * y - 1)],
    };
    let mut walls: Vec<Row> = rows.iter().zip(y).flat_map(walls_of).collect();
    walls.sort();
    walls.dedup();
    has_edge(&walls, &mut Vec::new(), 0).then_some(ErrorKind::NoMaximum)
}

#[test]
fn verdicts_agree_with_exact_arithmetic_on_thousands_of_designs() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut fitted, mut separated, mut collinear) = (0, 0, 0);
    for trial in 0..10_000 {
        let family = FAMILIES[1 + trial % 5];
        let (intercept, reach) = (rng.random_bool(0.8), rng.random_range(1..=4));
        let columns = rng.random_range(1..=if family == Family::Multinomial { 2 } else { 3 });
        let count = rng.random_range(
            columns + 1..=if family == Family::Multinomial { 10 - columns } else { 13 },
        );
        let x = DMatrix::from_fn(count, columns, |_, _| rng.random_range(-reach / 2..=reach));
        let response = |_| match family {
            Family::Poisson => rng.random_range(-6..=3_i64).max(0),
            Family::Multinomial => rng.random_range(0..3),
            _ => rng.random_range(0..2),
        };
        let y: Row = (0..count).map(response).collect();
        let with_ones = |row: usize, kept: &[usize]| -> Row {
            kept.iter().map(|&j| x[(row, j)]).chain(intercept.then_some(1)).collect()
        };
        let verdict = |kept: &[usize]| {
            exact_verdict(
                family,
                &(0..count).map(|row| with_ones(row, kept)).collect::<Vec<_>>(),
                &y,
            )
        };
        let expected = verdict(&Vec::from_iter(0..columns));

        // Units and origins change nothing, even where they are not exact in binary.
        let (unit, origin) = [(1.0, 0.0), (1e-9, 0.0), (0.1, 0.3), (1000.0, 1.7e12)][trial / 5 % 4];
        let moved = x.map(|x| x as f64 * unit + if intercept { origin } else { 0.0 });
        let mut regression = Regression::new(family).intercept(intercept);
        if family == Family::Multinomial {
            regression = regression.classes(["a", "b", "c"]);
        }
        let error = regression.fit(&moved, y.iter().map(|&y| y as f64).collect::<Vec<_>>()).err();
        let context =
            format!("trial {trial}: {family:?}, intercept {intercept}, {x} {y:?} {error:?}");
        // Where a class is absent and columns tie as well, either fault may be named first.
        let absent =
            error.as_ref().is_some_and(|error| error.cause().contains("the intercept has no"));
        if !(absent && expected == Some(ErrorKind::NotIdentified)) {
            assert_eq!(error.as_ref().map(|error| error.kind()), expected, "{context}");
        }
        match (expected, error) {
            (Some(ErrorKind::NoMaximum), Some(error)) => {
                let named: Vec<_> = (0..columns)
                    .filter(|j| error.cause().contains(&format!("`x{}`", j + 1)))
                    .collect();
                assert_eq!(
                    verdict(&named),
                    expected,
                    "the named columns do not separate in {context}"
                );
                separated += 1;
            }
            (None, _) => fitted += 1,
            _ => collinear += 1,
        }
    }
    assert!(
        fitted > 3000 && separated > 3000 && collinear > 100,
        "{fitted}, {separated}, {collinear}"
    );
}

#[test]
fn an_overlap_of_any_width_has_a_maximum() -> Result<()> {
    // The far rows' terms vanish beside the pair's, so the slope b solves, to first order in the gap,
    // gap / 2 = 2 exp(−b).
    for gap in [1e-6, 1e-8, 1e-10] {
        let x = column(&[-3.0, -2.0, -1.0, gap, 0.0, 1.0, 2.0, 3.0, 50.0, 60.0, 70.0, 80.0, 90.0]);
        let y = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        let fit = Logistic::new().fit(&x, &y)?;
        assert_close(&fit.coefficients()[1..], &[(4.0 / gap).ln()], 1e-5);
    }
    Ok(())
}

#[test]
fn only_the_columns_at_fault_are_named_among_many_rows() {
    let (mut x, mut y) = simulate(LOGIT, 30_000, 8, 2);
    let cause =
        |x: &DMatrix<f64>, y: &[f64]| Logistic::new().fit(x, y).unwrap_err().cause().to_owned();

    let combined: Vec<f64> =
        x.row_iter().map(|row| f64::from(row[2] - 0.1 * row[5] + row[6] > 0.5)).collect();
    assert!(cause(&x, &combined).starts_with("a combination of `x3`, `x6` and `x7` separates"));

    x.column_mut(4).fill(0.0);
    for row in [11, 20_000] {
        (x[(row, 4)], y[row]) = (1.0, 0.0);
    }
    assert!(cause(&x, &y).starts_with(
        "`x5` separates the classes (the response is always `0` where it is above 0)"
    ));
    let error = PoissonRegression::new().fit(&x, &y).unwrap_err();
    assert!(error.cause().starts_with("`x5` separates the zero counts"), "{error}");
    assert!(
        Logistic::new().firth().fit(&x, &y).is_ok() && Logistic::new().l2(1e-3).fit(&x, &y).is_ok()
    );
    y[11] = 1.0;
    assert!(Logistic::new().fit(&x, &y).is_ok());
}

#[test]
fn a_base_level_that_separates_is_described() {
    let x = DMatrix::from_column_slice(6, 2, &[0., 0., 1., 1., 0., 0., 0., 0., 0., 0., 1., 1.]);
    let error = Logistic::new().fit(x, &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0]).unwrap_err();
    assert!(error.cause().contains("always `0` where their sum is below 1"), "{error}");
}

#[test]
fn rows_far_beyond_the_subsample_do_not_lose_the_maximum() -> Result<()> {
    for (seed, family) in FAMILIES.into_iter().cycle().take(18).enumerate() {
        let (mut x, mut y) = simulate(family, 20_000, 3, seed as u64);
        let far = [1e3, 1e6, 1e9][seed / 6];
        for (row, x_far) in [(9, 0.5 * far), (17, far), (25, -far)] {
            (x[(row, 0)], y[row]) = (x_far, 0.0);
        }
        let fit = Regression::new(family).fit(&x, &y)?;
        assert!(fit.goodness().deviance < fit.goodness().null_deviance);
    }
    Ok(())
}

#[test]
fn firth_solves_its_score_equations_on_many_separated_rows() -> mle_core::Result<()> {
    // Firth (1993): Σ (y − p + h (½ − p)) z = 0, with h the leverage. Here every row is summed.
    let (x, _) = crate::simulate(crate::LOGIT, 40_000, 2, 3);
    let y: Vec<f64> = x.row_iter().map(|row| f64::from(row[0] > 0.3 * row[1])).collect();
    let fit = mle_models::Logistic::new().firth().fit(&x, &y)?;
    let z = x.clone().insert_column(0, 1.0);
    let eta = &z * nalgebra::DVector::from_column_slice(fit.coefficients());
    let p = eta.map(|eta| 1.0 / (1.0 + (-eta).exp()));
    let weighted = z.map_with_location(|row, _, z| z * p[row] * (1.0 - p[row]));
    let covariance = z.tr_mul(&weighted).try_inverse().unwrap();
    let leverages = (&z * &covariance).component_mul(&weighted).column_sum();
    let score = z.tr_mul(&p.map_with_location(|row, _, p| y[row] - p + leverages[row] * (0.5 - p)));
    assert!(score.dot(&(covariance * &score)) < 1e-12, "{score}");
    assert!(eta.iter().filter(|eta| eta.abs() < 120.0).count() < y.len() / 10);
    Ok(())
}

#[test]
fn a_rough_or_borrowed_hessian_hides_no_separation() {
    // So many columns are steered by such Hessians, without a subsample and with one. The last column
    // is 1 on a few successes alone, which is quasi-complete separation (Albert and Anderson, 1984).
    for (rows, marked) in [(3001, 1), (3001, 40), (22_003, 2), (22_003, 300)] {
        let (mut x, y) = crate::simulate(crate::LOGIT, rows, 130, 7);
        x.column_mut(129).fill(0.0);
        (0..rows).filter(|&row| y[row] == 1.0).take(marked).for_each(|row| x[(row, 129)] = 1.0);
        let error = mle_models::Logistic::new().fit(&x, &y).unwrap_err();
        assert_eq!(error.kind(), mle_core::ErrorKind::NoMaximum, "{error}");
        assert!(error.cause().starts_with("`x130` separates"), "{error}");
    }
}
