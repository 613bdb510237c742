//! Values and partials against mpmath's, which `xtask/reference/special.py` prints.
//!
//! `MLE_REFERENCE=FILE` takes a larger table in place of the committed one, and `--nocapture` shows
//! the worst errors.

use std::collections::BTreeMap;
use std::{env, fs};

use mle_core::special::*;

/// The most relative error allowed in a value, a first partial and a second partial.
fn tolerances(name: &str) -> [f64; 3] {
    match name {
        "ln_gamma" | "normal_quantile" => [2e-15; 3],
        "ln_beta" | "chi_squared_quantile" => [5e-14; 3],
        _ => [5e-13, 5e-13, 5e-12],
    }
}

/// The value, the gradient, and the lower triangle of the Hessian.
fn parts<const N: usize>(value: f64, jet: Jet<N>) -> Vec<f64> {
    assert!(relative_error(jet.value, value, 0.0) < 1e-15, "{jet:?} has not the value {value}");
    let triangle = (0..N).flat_map(|i| (0..=i).map(move |j| (i, j)));
    let hessian = triangle.map(|(i, j)| jet.hessian[j][i].midpoint(jet.hessian[i][j]));
    [value].into_iter().chain(jet.gradient).chain(hessian).collect()
}

fn evaluate(name: &str, arguments: &[f64]) -> Vec<f64> {
    match (name, arguments) {
        ("ln_gamma", &[x]) => vec![ln_gamma(x), digamma(x), trigamma(x)],
        ("stirling_error", &[x]) => parts(stirling_error(x), stirling_error_jet(x)),
        ("ln_beta", &[a, b]) => parts(ln_beta(a, b), ln_beta_jet(a, b)),
        ("ln_normal_cdf", &[x]) => parts(ln_normal_cdf(x), ln_normal_cdf_jet(x)),
        ("ln_gamma_p", &[a, x]) => parts(ln_gamma_p(a, x), ln_gamma_p_jet(a, x)),
        ("ln_gamma_q", &[a, x]) => parts(ln_gamma_q(a, x), ln_gamma_q_jet(a, x)),
        ("ln_beta_cdf", &[a, b, r]) => parts(ln_beta_cdf(a, b, r), ln_beta_cdf_jet(a, b, r)),
        ("normal_cdf", &[x]) => vec![normal_cdf(x)],
        ("normal_quantile", &[p]) => vec![normal_quantile(p)],
        ("chi_squared_survival", &[x, df]) => vec![chi_squared_survival(x, df)],
        ("chi_squared_quantile", &[p, df]) => vec![chi_squared_quantile(p, df)],
        ("student_t_two_sided", &[t, df]) => vec![student_t_two_sided(t, df)],
        ("student_t_quantile", &[p, df]) => vec![student_t_quantile(p, df)],
        ("f_survival", &[f, df1, df2]) => vec![f_survival(f, df1, df2)],
        _ => panic!("the table has an unknown row: {name} {arguments:?}"),
    }
}

/// Below 1e-300, numbers are running out of digits. NaN is the worst error of all.
fn relative_error(found: f64, expected: f64, floor: f64) -> f64 {
    let error = (found - expected).abs() / expected.abs().max(floor).max(1e-300);
    if error.is_nan() { f64::INFINITY } else { error }
}

/// For each part, the order of the derivative and the size below which its error counts as absolute.
///
/// ln B passes through 0, so its floor is 1. So may a second partial of a tail, whose floor is the
/// first partial that joins it when the shapes are put on a log scale.
fn floors(name: &str, arguments: &[f64], expected: &[f64]) -> Vec<(usize, f64)> {
    let count = arguments.len();
    let is_tail = matches!(name, "ln_gamma_p" | "ln_gamma_q" | "ln_beta_cdf");
    let unit = |i: usize| if i + 1 < count { arguments[i] } else { 1.0 };
    let joining = |i: usize, j: usize| if is_tail { expected[1 + i].abs() / unit(j) } else { 0.0 };
    let mut floors = vec![(0, f64::from(name == "ln_beta"))];
    if expected.len() > 1 {
        floors.extend((0..count).map(|_| (1, 0.0)));
        floors.extend(
            (0..count).flat_map(|i| (0..=i).map(move |j| (2, joining(i, j).min(joining(j, i))))),
        );
    }
    floors
}

#[test]
fn values_and_partials_match_mpmath() {
    let larger = env::var_os("MLE_REFERENCE").map(|path| fs::read_to_string(path).unwrap());
    let table = larger.as_deref().unwrap_or(include_str!("mpmath.txt"));
    let numbers =
        |text: &str| -> Vec<f64> { text.split(' ').map(|n| n.parse().unwrap()).collect() };

    let mut worst = BTreeMap::<&str, (usize, [f64; 3])>::new();
    let mut failures = Vec::new();
    for line in table.lines() {
        let (call, results) = line.split_once(" = ").unwrap();
        let (name, arguments) = call.split_once(' ').unwrap();
        let (arguments, expected) = (numbers(arguments), numbers(results));
        let found = evaluate(name, &arguments);
        assert_eq!(found.len(), expected.len(), "{call}");
        let (count, errors) = worst.entry(name).or_default();
        *count += 1;
        for (part, (order, floor)) in floors(name, &arguments, &expected).into_iter().enumerate() {
            let (found, expected) = (found[part], expected[part]);
            let error = relative_error(found, expected, floor);
            errors[order] = errors[order].max(error);
            if error > tolerances(name)[order] {
                failures.push(format!(
                    "{error:.0e} in part {part} of {call}: {found:e}, not {expected:e}"
                ));
            }
        }
    }
    for (name, (count, [value, first, second])) in &worst {
        println!("| `{name}` | {count} | {value:.0e} | {first:.0e} | {second:.0e} |");
    }
    assert_eq!(worst.len(), 14, "the table must cover every function");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
