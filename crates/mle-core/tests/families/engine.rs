//! Recorded log-densities: their values, their derivatives, and their sums on any number of threads.

use mle_core::{
    AnyFamily, Domain, Evaluation, Exponential, Expr, Likelihood, Normal, Objective, Order,
    Parameter, Program, Real, Recorded, Sample, ln_mix,
};
use proptest::prelude::*;

use crate::assert_close;

fn family(
    parameters: usize,
    columns: usize,
    density: impl for<'r> FnOnce(&[Expr<'r>], &[Expr<'r>]) -> Expr<'r>,
) -> AnyFamily {
    let named =
        (0..parameters).map(|k| (Parameter::named(format!("p{k}"), Domain::REAL), 0.0)).collect();
    Recorded::new(Program::record(parameters, columns, density), named).unwrap().into()
}

fn evaluate<'a>(family: &AnyFamily, sample: impl Into<Sample<'a>>, values: &[f64]) -> Evaluation {
    Likelihood::new(family, sample).unwrap().evaluate(values, Order::Hessian)
}

/// Builds an expression from codes, each combining two earlier ones. Every operation is kept within
/// its domain, and away from its corners.
fn build<R: Real>(codes: &[(u8, usize, usize)], parameters: &[R], row: &[R]) -> R {
    let mut values: Vec<R> = parameters.iter().chain(row).copied().collect();
    for &(code, left, right) in codes {
        let (a, b) = (values[left % values.len()], values[right % values.len()]);
        let (positive, small) = (b.square() + 0.5, a.atan() * 0.5);
        values.push(match code {
            0..4 => a + b,
            4..6 => a - b * 0.7,
            6..10 => a * b,
            10 => a / positive,
            11 => small.exp() - positive.sqrt(),
            12 => positive.ln() * a.sin() + b.cos(),
            13 => positive.pow(small) + a.pow(3.0) * 0.1,
            14 => small.ln_1p_ratio() + small.ln_1p_minus() + small.exp_m1() + positive.ln_1p(),
            15 => a.ln_add_exp(b) + (-positive).ln_1m_exp() + a.logistic(),
            16 => (small.exp() * positive + (-positive).exp()).ln(),
            17 => row[0].below(0.1).select(a, b * 2.0) + positive.abs(),
            18 => parameters[0].above(2.0).select(a * b, a - b),
            19 => positive.ln_gamma() + positive.stirling_error() + small.ln_normal_cdf(),
            20 => {
                positive.ln_beta(small + 1.0)
                    + positive.ln_gamma_survival(small + 2.0, R::from(0.5))
            }
            _ => small.ln_beta_cdf(positive, small + 1.0),
        });
    }
    values.iter().rev().take(3).fold(row[0], |sum, &value| sum + value)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// The oracle is the same function on plain numbers, summed row by row, and its differences.
    #[test]
    fn any_expression_has_its_own_sum_and_derivatives(codes in prop::collection::vec((0..22_u8, 0..99_usize, 0..99_usize), 1..9), rows in 1..70_usize, weighted: bool) {
        let column = |phase: f64| (0..rows).map(|row| (phase + 1.7 * row as f64).sin()).collect::<Vec<_>>();
        let (x, y, at) = (column(0.3), column(2.0), [0.4, -0.7, 1.1]);
        let weights: Vec<f64> = (0..rows).map(|row| if weighted { [1.5, 0.0, 2.0][row % 3] } else { 1.0 }).collect();
        let plain = |values: &[f64]| (0..rows).map(|row| weights[row] * build(&codes, values, &[x[row], y[row]])).sum::<f64>();
        let recorded = family(3, 2, |parameters, row| build(&codes, parameters, row));
        let sample = Sample::from_columns([&x, &y]);
        let sample = if weighted { sample.weighted(&weights) } else { sample };

        let exact = evaluate(&recorded, &sample, &at);
        assert_close(exact.value, plain(&at), 1e-11, "the value");
        for i in 0..3 {
            let [up, down] = [1e-5, -1e-5].map(|step| std::array::from_fn::<_, 3, _>(|k| at[k] + if k == i { step } else { 0.0 }));
            let size = exact.value.abs().max(1.0);
            assert_close(exact.gradient[i] / size, (plain(&up) - plain(&down)) / 2e-5 / size, 1e-6, "the gradient");
            let bend = (evaluate(&recorded, &sample, &up).gradient - evaluate(&recorded, &sample, &down).gradient) / 2e-5;
            (0..3).for_each(|j| assert_close(exact.hessian[(i, j)] / size, bend[j] / size, 1e-6, "the Hessian"));
        }
    }
}

#[test]
fn sufficient_statistics_spare_every_pass_but_the_first() {
    let x: Vec<f64> = (1..=100_000).map(f64::from).collect();
    let gamma = family(2, 1, |p, x| {
        p[0] * p[1].ln() - p[0].ln_gamma() + (p[0] - 1.0) * x[0].ln() - p[1] * x[0]
    });
    let cauchy = family(1, 1, |p, x| -(x[0] - p[0]).square().ln_1p());
    // A subsample is offered exactly when each evaluation must read the rows.
    assert!(Likelihood::new(gamma, &x).unwrap().subsample().is_none());
    assert!(Likelihood::new(cauchy, &x).unwrap().subsample().is_some());
}

#[test]
fn a_square_is_not_expanded() {
    let squares = family(1, 1, |p, x| -(x[0] - p[0]).square());
    let at = evaluate(&squares, &[1e9 - 1.0, 1e9 + 2.0], &[1e9]);
    assert_eq!((at.value, at.gradient[0], at.hessian[(0, 0)]), (-5.0, 2.0, -4.0));
}

#[test]
fn a_row_far_from_every_component_keeps_finite_derivatives() {
    let by_hand = family(3, 1, |p, x| {
        (p[0] * (-(x[0] - p[1]).square() / 2.0).exp()
            + (1.0 - p[0]) * (-(x[0] - p[2]).square() / 2.0).exp())
        .ln()
    });
    let mixed = family(3, 1, |p, x| {
        ln_mix(p[0], -(x[0] - p[1]).square() / 2.0, -(x[0] - p[2]).square() / 2.0)
    });
    for family in [by_hand, mixed] {
        // The nearer component holds the row alone: ln 0.75 − 990²/2, and its own derivatives.
        let at = evaluate(&family, &[1000.0], &[0.25, 0.0, 10.0]);
        assert_close(at.value, 0.75_f64.ln() - 490_050.0, 1e-15, "the value");
        assert_close(at.gradient[2], 990.0, 1e-12, "the slope");
        assert_close(at.hessian[(2, 2)], -1.0, 1e-9, "the curvature");
        assert!(at.hessian.iter().all(|entry| entry.is_finite()));
    }
}

#[test]
fn a_branch_that_is_not_taken_cannot_poison_the_result() {
    let piecewise =
        family(1, 1, |p, x| x[0].above(0.0).select(p[0] * (p[0] * x[0]).ln(), p[0].square()));
    let at = evaluate(&piecewise, &[-1.0, 0.0, 1.0], &[1.0]);
    assert_eq!((at.value, at.gradient[0], at.hessian[(0, 0)]), (2.0, 5.0, 5.0));
}

#[test]
fn a_familys_density_in_a_mixture_respects_its_support() {
    let mixed = family(1, 1, |p, x| {
        ln_mix(
            0.5.into(),
            Normal::ln_density([0.0.into(), 1.0.into()], x[0]),
            Exponential::ln_density([p[0]], x[0]),
        )
    });
    let at = evaluate(&mixed, &[-2.0], &[3.0]);
    assert_close(
        at.value,
        0.5_f64.ln() + Normal::ln_density([0.0, 1.0], -2.0),
        1e-15,
        "only the normal holds -2",
    );
    assert_eq!((at.gradient[0], at.hessian[(0, 0)]), (0.0, 0.0));
    assert!(Exponential::ln_density([-1.0], 1.0).is_nan());
}

#[test]
fn the_noise_covers_what_cancellation_loses() {
    let x: Vec<f64> = (0..100_000).map(|row| 1.0 + 1e-5 * f64::from(row).sin()).collect();
    let by_hand = family(2, 1, |p, x| {
        p[0] * p[1].ln() - p[0].ln_gamma() + (p[0] - 1.0) * x[0].ln() - p[1] * x[0]
    });
    let at = evaluate(&by_hand, &x, &[1e10, 1e10]);
    let accurate = mle_core::Gamma::new(1e10, 1e10).unwrap().log_likelihood(&x).unwrap();
    assert!(
        (at.value - accurate).abs() <= at.noise && at.noise < 100.0,
        "{} against {accurate}, ± {}",
        at.value,
        at.noise
    );
}

#[test]
fn the_bits_do_not_depend_on_the_number_of_threads() {
    let x: Vec<f64> = (0..300_000).map(|row| 3.0 + f64::from(row).sin()).collect();
    let run = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let at = evaluate(&mle_core::Gev.into(), &x, &[2.5, 0.7, 0.1]);
            (
                at.value,
                at.gradient,
                at.hessian,
                <mle_core::Gamma as mle_core::Family>::estimate(&x).unwrap(),
            )
        })
    };
    assert_eq!(run(1), run(3));
}
