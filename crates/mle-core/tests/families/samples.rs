//! Weights, censoring and truncation, hypotheses, and goodness of fit.

use mle_core::{
    Bernoulli, Comparison, ErrorKind, Exponential, Gamma, Goodness, Normal, Poisson, Result,
    Sample, Uniform,
};

use crate::assert_close;

#[test]
fn a_frequency_is_a_repeated_row() -> Result<()> {
    let member = Gamma::new(2.0, 1.0)?;
    let (repeated, tallied) =
        ([0.5, 0.5, 0.5, 2.0], Sample::new(&[2.0, -9.0, 0.5]).weighted(&[1.0, 0.0, 3.0]));
    assert_close(
        member.log_likelihood(&tallied)?,
        member.log_likelihood(&repeated)?,
        1e-15,
        "the likelihood",
    );
    let [a, b] =
        [member.goodness_of_fit(&tallied)?, member.goodness_of_fit(&repeated)?].map(statistics);
    a.into_iter().zip(b).for_each(|(a, b)| assert_close(a, b, 1e-14, "a statistic"));
    Ok(())
}

#[test]
fn censoring_and_late_entry_compose() -> Result<()> {
    // Memorylessness: a row adds ln λ if it failed, less λ times its time at risk.
    let sample = Sample::new(&[5.0, 9.0, 2000.0])
        .right_censored(&[1.0, 0.0, 1.0])
        .entered_at(&[0.0, 4.0, 1999.0])
        .weighted(&[2.0, 1.0, 1.0]);
    let (member, ln_2) = (Exponential::new(2.0)?, 2.0_f64.ln());
    assert_close(member.log_likelihood(&sample)?, 3.0 * ln_2 - 2.0 * 16.0, 1e-13, "the sum");
    for (got, want) in
        member.ln_densities(&sample)?.into_iter().zip([ln_2 - 10.0, -10.0, ln_2 - 2.0])
    {
        assert_close(got, want, 1e-12, "a row");
    }
    Ok(())
}

#[test]
fn a_censored_row_is_cut_to_its_window() -> Result<()> {
    let sample = Sample::new(&[0.5]).right_censored(&[0.0]).truncated(0.2, 0.6);
    assert_close(
        Uniform::new(0.0, 1.0)?.likelihood(sample)?,
        0.25,
        1e-15,
        "(0.6 − 0.5) / (0.6 − 0.2)",
    );
    Ok(())
}

#[test]
fn the_ends_of_an_interval_of_counts_are_included() -> Result<()> {
    let member = Poisson::new(2.0)?;
    assert_close(
        member.likelihood(Sample::between(&[1.0], &[2.0]))?,
        4.0 / 2.0_f64.exp(),
        1e-15,
        "P(1) + P(2)",
    );
    assert_close(
        member.likelihood(Sample::new(&[0.0]).right_censored(&[0.0]))?,
        1.0 - 1.0 / 2.0_f64.exp(),
        1e-15,
        "P(X > 0)",
    );
    Ok(())
}

#[test]
fn far_and_narrow_intervals_keep_their_digits() -> Result<()> {
    let member = Normal::new(0.0, 1.0)?;
    // mpmath: log(ncdf(-50) - ncdf(-51)).
    for (lower, upper) in [(50.0, 51.0), (-51.0, -50.0)] {
        assert_close(
            member.log_likelihood(Sample::between(&[lower], &[upper]))?,
            -1_254.831_361_139_42,
            1e-14,
            "far",
        );
    }
    let width = 0.5_f64.powi(40);
    assert_close(
        member.log_likelihood(Sample::between(&[0.5 - width], &[0.5 + width]))?,
        member.ln_density(0.5) + (2.0 * width).ln(),
        1e-15,
        "narrow",
    );
    Ok(())
}

#[test]
fn a_rounded_mass_is_the_same_by_its_density_as_by_its_tails() -> Result<()> {
    // A rounded exponential is geometric above 0: P(x) = 2 sinh(λ/2) exp(−λx).
    for rate in [1e-9_f64, 9e-4, 2e-3, 3.0] {
        let member = mle_core::Distribution::new(mle_core::Rounded::new(Exponential)?, [rate])?;
        assert_close(
            member.log_likelihood(&[7.0])?,
            (2.0 * (0.5 * rate).sinh()).ln() - 7.0 * rate,
            1e-14,
            rate,
        );
        assert_close(member.log_likelihood(&[0.0])?, (-(-0.5 * rate).exp_m1()).ln(), 1e-14, rate);
    }
    Ok(())
}

#[test]
fn each_fault_of_a_sample_names_its_row() -> Result<()> {
    let x = [1.0, 2.0, 3.0];
    let mut long = vec![1.0; 200_000];
    long[150_001] = -1.0;
    for (sample, row) in [
        (Sample::new(&[1.0, 0.0]), Some(1)),
        (Sample::new(&long), Some(150_001)),
        (Sample::new(&x).weighted(&[1.0, 1.0, -1.0]), Some(2)),
        (Sample::new(&x).right_censored(&[1.0, 2.0, 0.0]), Some(1)),
        (Sample::new(&x).truncated(0.0, 2.5), Some(2)),
        (Sample::new(&x).entered_at(&[0.0, 2.5, 0.0]), Some(1)),
        (Sample::between(&x, &[1.0, 1.0, 4.0]), Some(1)),
        (Sample::between(&[-2.0], &[-1.0]), Some(0)),
        (Sample::new(&x).weighted(&[1.0]), None),
        (Sample::new(&[]), None),
    ] {
        let error = Gamma::new(2.0, 1.0)?.log_likelihood(sample).unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidData, row), "{error}");
    }
    Ok(())
}

#[test]
fn a_likelihood_of_zero_is_an_ordinary_answer() -> Result<()> {
    let flips = [vec![1.0; 9], vec![0.0; 11]].concat();
    let coins = Comparison::new(
        &[Bernoulli::new(1.0)?, Bernoulli::new(0.5)?, Bernoulli::new(1.0 / 6.0)?],
        &flips,
    )?;
    assert_eq!((coins.best(), coins.likelihoods()[0]), (Some(1), 0.0));
    assert_close(
        coins.ratios()[2],
        5.0_f64.powi(11) / 3.0_f64.powi(20),
        1e-14,
        "(1/6)⁹ (5/6)¹¹ / (1/2)²⁰",
    );
    assert_eq!(
        Comparison::new(&[Exponential::new(1.0)?, Normal::new(0.0, 1.0)?], &[-1.0])?.best(),
        Some(1)
    );
    assert_eq!(Comparison::new(&[Bernoulli::new(0.0)?], &flips)?.best(), None);
    Ok(())
}

fn statistics(goodness: Goodness) -> Vec<f64> {
    match goodness {
        Goodness::Density { ks, cramer_von_mises, anderson_darling } => {
            vec![ks, cramer_von_mises, anderson_darling]
        }
        Goodness::Counts { chi_squared, cells } => vec![chi_squared, cells as f64],
    }
}

#[test]
fn goodness_of_fit_matches_scipy() -> Result<()> {
    // scipy.stats.goodness_of_fit with known parameters, for "ks", "cvm" and "ad".
    let found = Normal::new(1.0, 2.0)?.goodness_of_fit(&[0.3, -1.2, 2.2, 2.2, 5.1, 0.9, 3.4])?;
    statistics(found)
        .into_iter()
        .zip([0.2971754536784979, 0.12360884732071503, 0.729088046562155])
        .for_each(|(got, want)| assert_close(got, want, 1e-13, "a statistic"));
    // scipy.stats.chisquare on the cells 0, 1, and 2 or more, for von Bortkiewicz's horse kicks.
    let kicks = Sample::new(&[0.0, 1.0, 2.0, 3.0, 4.0]).weighted(&[109.0, 65.0, 22.0, 3.0, 1.0]);
    statistics(Poisson::new(0.61)?.goodness_of_fit(kicks)?)
        .into_iter()
        .zip([0.06278383104696776, 3.0])
        .for_each(|(got, want)| assert_close(got, want, 1e-12, "χ²"));
    Ok(())
}
