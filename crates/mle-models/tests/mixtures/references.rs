//! Fits against mpmath (30 digits: Newton's method on the summed log-density, with its own numerical
//! Hessian) and scikit-learn's `GaussianMixture` (`reg_covar=0`).

use mle_core::Mixture;
use mle_models::MixtureFitter;
use mle_models::mixture::Covariance;
use mle_optim::Evidence;
use mle_optim::prelude::*;
use nalgebra::DMatrix;

use crate::{X, Y, assert_all_close, assert_close, errors, normal};

#[test]
fn two_normals_match_mpmath() -> Result<(), Error> {
    let fit = MixtureFitter::new(Normal).fit(2, &X)?;
    let values = [
        0.4739855340528,
        1.737314588726,
        0.883216946457,
        0.5260144659472,
        6.181461209417,
        1.494830197948,
    ];
    assert_all_close(fit.distribution().values(), &values, 1e-7);
    let expected =
        [0.14592908561, 0.39096958467, 0.28143716698, 0.14592908561, 0.68228701299, 0.53546887921];
    assert_all_close(&errors(&fit), &expected, 1e-6);
    assert_close(fit.log_likelihood(), -34.904_127_336_278, 1e-12);
    assert_eq!(
        (fit.summary().free_parameters, fit.summary().convergence.evidence),
        (5, Evidence::Verified)
    );
    Ok(())
}

#[test]
fn a_tied_standard_deviation_matches_mpmath() -> Result<(), Error> {
    let fit = MixtureFitter::new(Normal).covariance(Covariance::Tied).fit(2, &X)?;
    let values = [
        0.5223544032244,
        1.928914637256,
        1.196908258862,
        0.4776455967756,
        6.421964248163,
        1.196908258862,
    ];
    assert_all_close(fit.distribution().values(), &values, 1e-7);
    assert_all_close(&errors(&fit)[3..], &[0.13444507612, 0.48564085096, 0.24160642148], 1e-6);
    assert_eq!(fit.summary().free_parameters, 4);
    assert_eq!(fit.profile_interval("std_dev[1]", 0.5)?, fit.profile_interval("std_dev[2]", 0.5)?);
    Ok(())
}

#[test]
fn a_tied_covariance_matches_mpmath() -> Result<(), Error> {
    let (fitter, sample) = (
        MixtureFitter::new(normal(2)).covariance(Covariance::Tied),
        Sample::from_columns([&X, &Y]),
    );
    let start = [0.5, 2.0, 2.0, 1.0, 0.0, 1.0, 0.5, 5.0, 4.0, 1.0, 0.0, 1.0];
    let fit = fitter.clone().start(start).fit(2, &sample)?;
    // That maximum is a local one: the search finds two parallel bands, which fit better.
    assert!(
        fitter.fit(2, &sample)?.distribution().log_likelihood(&sample)?
            > fit.log_likelihood() + 0.1
    );
    let values = [
        0.5264990564644,
        1.948899955614,
        2.03472123406,
        1.443124358134,
        0.6462916482387,
        0.8473803758174,
    ];
    assert_all_close(&fit.distribution().values()[..6], &values, 1e-7);
    let expected =
        [0.1352239174, 0.5010283501, 0.37241970651, 0.57438944234, 0.34527967412, 0.31588670951];
    assert_all_close(&errors(&fit)[6..], &expected, 1e-6);
    assert_eq!(fit.summary().free_parameters, 8);
    Ok(())
}

#[test]
fn censored_exponentials_match_mpmath() -> Result<(), Error> {
    let hours = [1.0, 2.0, 2.0, 3.0, 4.0, 5.0, 6.0, 30.0, 55.0, 80.0, 100.0, 100.0];
    let failed = [1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0];
    let fit =
        MixtureFitter::new(Exponential).fit(2, Sample::new(&hours).right_censored(&failed))?;
    assert_all_close(
        fit.distribution().values(),
        &[0.4695059452357, 0.3255670065491, 0.5304940547643, 0.009483742591502],
        1e-7,
    );
    assert_all_close(&errors(&fit)[1..], &[0.14973688875, 0.16412873459, 0.0054763909369], 1e-6);
    assert_close(fit.log_likelihood(), -37.692_875_803_722, 1e-12);
    Ok(())
}

#[test]
fn every_kind_of_covariance_follows_scikit_learn_from_a_start() -> Result<(), Error> {
    let blob = |mean: [f64; 2]| normal(2).with(&mean, &DMatrix::identity(2, 2));
    let start = Mixture::new([(0.5, blob([5.0, 4.0])?), (0.5, blob([2.0, 2.0])?)])?;
    // The log-likelihood after 3 steps and after 300.
    for (kind, free, early, last) in [
        (Covariance::Full, 11, -52.944_987_181_914_51, -52.942_517_419_564_07),
        (Covariance::Tied, 8, -53.504_931_876_753_915, -53.492_224_160_393_405),
        (Covariance::Diagonal, 9, -56.362_393_039_832_97, -56.355_532_191_043),
        (Covariance::Spherical, 7, -57.037_651_727_789_28, -57.007_771_816_038_854),
    ] {
        let fitter = MixtureFitter::new(normal(2)).covariance(kind).start(start.values());
        let fit = fitter.fit(2, Sample::from_columns([&X, &Y]))?;
        assert_close(fit.log_likelihood(), last, 1e-11);
        assert_eq!(fit.summary().free_parameters, free);
        assert!(fit.estimate("mean[1,x0]")? < fit.estimate("mean[2,x0]")?);

        let stepped = fitter.steps(3).fit(2, Sample::from_columns([&X, &Y]))?;
        assert_close(stepped.log_likelihood(), early, 1e-12);
        assert_eq!(stepped.summary().convergence.evidence, Evidence::Unverified);
        assert!(errors(&stepped).is_empty());
    }
    Ok(())
}
