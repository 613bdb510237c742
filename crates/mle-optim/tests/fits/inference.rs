//! Intervals and tests, against the formulas that the normal and the exponential allow.

use mle_optim::Test;
use mle_optim::prelude::*;

use crate::{Outcome, assert_close, rainfall, std_error};

/// The 0.95 quantile of χ² with one degree of freedom, from SciPy.
const CUTOFF: f64 = 3.841_458_820_694_124;

#[test]
fn the_normals_profile_is_its_formula() -> Outcome {
    let fit = Normal::fit(rainfall())?;
    let (mean, std_dev) = (fit.estimate("mean")?, fit.estimate("std_dev")?);
    // ℓ(μ) = ℓ̂ − n/2 · ln(1 + (μ − mean)² / σ²).
    let reach = std_dev * (CUTOFF / 70.0).exp_m1().sqrt();
    let interval = fit.profile_interval("mean", 0.95)?;
    assert_close(interval.lower, mean - reach, 1e-9);
    assert_close(interval.upper, mean + reach, 1e-9);
    assert_close(
        fit.profile_curve("mean", &[mean + std_dev])?[0],
        fit.log_likelihood() - 35.0 * 2.0_f64.ln(),
        1e-10,
    );
    assert_close(
        fit.wald_interval("mean", 0.95)?.upper,
        mean + CUTOFF.sqrt() * std_dev / 70.0_f64.sqrt(),
        1e-13,
    );
    Ok(())
}

#[test]
fn a_functions_profile_is_that_of_the_same_quantity_as_a_parameter() -> Outcome {
    let rain = rainfall();
    for rows in [8, 70] {
        let model = Model::new();
        let (shape, flood) = (model.positive("shape", 2.0), model.positive("flood", 60.0));
        let scale = flood / Expr::from(100.0_f64.ln()).pow(shape.recip());
        let direct = model
            .maximize(Weibull::ln_density([shape, scale], model.column(&rain[..rows])))?
            .profile_interval("flood", 0.95)?;
        let derived =
            Weibull::fit(&rain[..rows])?.quantile_interval(0.99, IntervalKind::Profile, 0.95)?;
        assert_close(derived.std_error.unwrap(), direct.std_error.unwrap(), 1e-6);
        assert_close(derived.lower, direct.lower, 1e-7);
        assert_close(derived.upper, direct.upper, 1e-7);
    }
    Ok(())
}

#[test]
fn a_counts_quantile_runs_between_those_of_the_rates_ends() -> Outcome {
    let fit = Poisson::fit(&[12.0, 19.0, 15.0])?;
    let (rate, found) = (
        fit.profile_interval("rate", 0.95)?,
        fit.quantile_interval(0.9, IntervalKind::Profile, 0.95)?,
    );
    assert_eq!(
        (found.lower, found.upper),
        (Poisson::new(rate.lower)?.quantile(0.9), Poisson::new(rate.upper)?.quantile(0.9))
    );
    Ok(())
}

#[test]
fn an_interval_is_open_where_the_limit_is_likely_enough() -> Outcome {
    let fit = NegativeBinomial::fit(&[0.0, 1.0, 2.0, 2.0, 3.0, 7.0])?;
    assert!(2.0 * (fit.log_likelihood() - Poisson::fit(fit.sample())?.log_likelihood()) < CUTOFF);
    assert_eq!(fit.profile_interval("size", 0.95)?.upper, f64::INFINITY);
    let summary = fit.with_intervals(IntervalKind::Profile, 0.95)?;
    assert!(summary.notes.is_empty() && summary.parameter("size")?.upper.is_none());
    Ok(())
}

#[test]
fn the_edge_of_a_support_has_a_one_sided_interval() -> Outcome {
    let interval = Uniform::fit(&[1.0, 2.0, 4.0, 5.0])?.profile_interval("max", 0.95)?;
    // −4 ln(max − 1) falls by half the cutoff.
    assert_eq!(interval.lower, 5.0);
    assert_close(interval.upper, 1.0 + 4.0 * (CUTOFF / 8.0).exp(), 1e-8);
    Ok(())
}

#[test]
fn a_quantile_has_a_profile_interval_on_a_boundary_too() -> Outcome {
    // The median of a uniform on [1, 5] moves by d when one end moves out by 2d.
    let median =
        Uniform::fit(&[1.0, 2.0, 4.0, 5.0])?.quantile_interval(0.5, IntervalKind::Profile, 0.95)?;
    assert_close(median.upper, 3.0 + 2.0 * (CUTOFF / 8.0).exp_m1(), 1e-7);
    assert_close(median.lower, 3.0 - 2.0 * (CUTOFF / 8.0).exp_m1(), 1e-7);
    assert_eq!(median.std_error, None);
    // A Pareto's high quantile rises with its shape's lower end, and its scale stays at the least value.
    let pareto = Pareto::fit(rainfall())?;
    let upper = Pareto::new(7.0, pareto.profile_interval("shape", 0.95)?.lower)?.quantile(0.99);
    assert_close(pareto.quantile_interval(0.99, IntervalKind::Profile, 0.95)?.upper, upper, 1e-6);
    let none = Poisson::fit(&[0.0; 3])?.quantile_interval(0.9, IntervalKind::Profile, 0.95)?;
    assert_eq!((none.lower, none.upper), (0.0, Poisson::new(CUTOFF / 6.0)?.quantile(0.9)));
    Ok(())
}

#[test]
fn the_three_tests_match_their_formulas() -> Outcome {
    // For an exponential with t = rate × mean under the null, the statistics are 2n(t − 1 − ln t),
    // and n(1 − t)² for both Wald and score.
    let fit = Exponential::fit(rainfall())?;
    let (null, t) = ([("rate", 0.02)], 0.02 / fit.estimate("rate")?);
    let ratio = fit.likelihood_ratio_test(&null)?;
    assert_close(ratio.statistic, 140.0 * (t - 1.0 - t.ln()), 1e-10);
    assert_close(fit.wald_test(&null)?.statistic, 70.0 * (1.0 - t).powi(2), 1e-10);
    assert_close(fit.score_test(&null)?.statistic, 70.0 * (1.0 - t).powi(2), 1e-10);
    assert_close(
        ratio.p_value,
        2.0 * Normal::new(0.0, 1.0)?.survival(ratio.statistic.sqrt()),
        1e-12,
    );

    let gamma = Gamma::fit(fit.sample())?;
    assert_close(
        gamma.likelihood_ratio_test(&[("shape", 1.0)])?.statistic,
        Test::likelihood_ratio(gamma.summary(), fit.summary())?.statistic,
        1e-9,
    );
    assert!(
        Test::likelihood_ratio(fit.summary(), gamma.summary()).is_err()
            && gamma.wald_test(&[("size", 1.0)]).is_err()
    );
    Ok(())
}

#[test]
fn sandwich_errors_use_the_datas_own_variance() -> Outcome {
    let counts = Sample::new(&[0.0, 1.0, 12.0]).weighted(&[5.0, 3.0, 2.0]);
    let robust = Poisson::fit(&counts)?.with_sandwich_errors()?;
    assert_close(
        robust.parameters[0].std_error.unwrap(),
        std_error(&Normal::fit(&counts)?, "mean"),
        1e-12,
    );
    // A truncated exponential is one that starts later, whose score is 1/rate − (x − 3).
    let late = Exponential::fit(Sample::new(&[4.0, 5.0, 9.0]).truncated(3.0, f64::INFINITY))?
        .with_sandwich_errors()?;
    assert_close(late.parameters[0].std_error.unwrap(), 14.0_f64.sqrt() / 27.0, 1e-7);
    Ok(())
}

#[test]
fn a_fit_prints_as_a_table_with_its_criteria() -> Outcome {
    let summary = Gamma::fit(rainfall())?.with_intervals(IntervalKind::Profile, 0.95)?;
    assert_close(summary.aicc, summary.aic + 12.0 / 67.0, 1e-15);
    insta::assert_snapshot!(summary, @r"
    gamma, n = 70

    parameter  estimate  std error  lower 95%  upper 95%
    shape       4.7171     0.7708    3.3680      6.3987
    rate        0.13522    0.02331   0.094420    0.18609

    log-likelihood -288.465, AIC 580.929, BIC 585.426
    The intervals are profile-likelihood intervals.
    The maximum is exact.
    ");
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_summary_survives_json_with_its_infinities() -> Outcome {
    let exact =
        mle_optim::Summary::new("line", 9.0, f64::INFINITY, 3, Vec::new(), Default::default());
    assert_eq!(
        serde_json::from_str::<mle_optim::Summary>(&serde_json::to_string(&exact).unwrap())
            .unwrap(),
        exact
    );
    let impossible = Fitter::new(Bernoulli).fix("p", 1.0).fit(&[0.0])?;
    let read: mle_optim::Summary =
        serde_json::from_str(&serde_json::to_string(impossible.summary()).unwrap()).unwrap();
    assert_eq!(
        (read.log_likelihood, read.aic, &read.parameters),
        (f64::NEG_INFINITY, f64::INFINITY, &impossible.summary().parameters)
    );
    Ok(())
}
