//! What must hold of any mixture's fit.

use mle_core::{Mixture, Rounded};
use mle_models::MixtureFitter;
use mle_models::mixture::Covariance;
use mle_optim::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{X, assert_all_close, assert_close, blobs, errors, normal};

fn draws(mixture: &Distribution, rows: usize, seed: u64) -> Vec<f64> {
    let (mut rng, components) = (ChaCha8Rng::seed_from_u64(seed), mixture.components());
    let draw = |_| {
        components[usize::from(!rng.random_bool(components[0].0))]
            .1
            .quantile(rng.random_range(1e-9..1.0))
    };
    (0..rows).map(draw).collect()
}

#[test]
fn a_fit_is_at_least_as_likely_as_the_truth() -> Result<(), Error> {
    let rounded = |mean| Distribution::new(Rounded::new(Normal)?, [mean, 2.0]);
    for (low, high) in [
        (Normal::new(0.0, 1.0)?, Normal::new(0.1, 6.0)?),
        (Gamma::new(3.0, 2.0)?, Gamma::new(20.0, 2.0)?),
        (Weibull::new(0.8, 1.0)?, Weibull::new(5.0, 10.0)?),
        (Cauchy::new(0.0, 1.0)?, Cauchy::new(9.0, 1.0)?),
        (NegativeBinomial::new(3.0, 2.0)?, NegativeBinomial::new(60.0, 8.0)?),
        (Binomial::new(0.2, 12.0)?, Binomial::new(0.7, 12.0)?),
        (rounded(0.0)?, rounded(8.0)?),
    ] {
        let mut fitter = MixtureFitter::new(low.family());
        fitter =
            low.parameter("trials").into_iter().fold(fitter, |fitter, n| fitter.fix("trials", n));
        let truth = Mixture::new([(0.4, low), (0.6, high)])?;
        let x = draws(&truth, 400, 1);
        let limit = truth.quantile(0.9);
        let (cut, seen): (Vec<f64>, Vec<f64>) =
            x.iter().map(|&x| (x.min(limit), f64::from(x <= limit))).unzip();
        let below: Vec<f64> = x.iter().copied().filter(|&x| x <= limit).collect();
        for sample in [
            Sample::new(&x),
            Sample::new(&cut).right_censored(&seen),
            Sample::new(&below).truncated(f64::NEG_INFINITY, limit),
        ] {
            let fit = fitter.fit(2, &sample).map_err(|error| error.at(truth.to_string()))?;
            assert!(fit.log_likelihood() >= truth.log_likelihood(&sample)?, "{truth}\n{fit}");
        }
    }
    Ok(())
}

#[test]
fn louis_identity_agrees_with_the_engines_derivatives() -> Result<(), Error> {
    let x = blobs(300, 3, 2, 2);
    let weights: Vec<f64> = (0..300).map(|row| (row % 4) as f64).collect();
    let sample = Sample::from(&x).weighted(&weights);
    for kind in [Covariance::Full, Covariance::Diagonal] {
        let fit = MixtureFitter::new(normal(3)).covariance(kind).fit(2, &sample)?;
        let plain = Fitter::new(fit.distribution().family()).start(fit.distribution().values());
        let zeros = fit.summary().parameters.iter().filter(|parameter| parameter.fixed);
        let general = zeros.fold(plain, |plain, zero| plain.fix(&zero.name, 0.0)).fit(&sample)?;
        assert_close(fit.log_likelihood(), general.log_likelihood(), 1e-12);
        assert_all_close(&errors(&fit), &errors(&general), 1e-6);
        let [ours, theirs] =
            [&fit, &general].map(|fit| fit.profile_interval("cov[2,x1,x1]", 0.95).unwrap());
        assert_all_close(&[ours.lower, ours.upper], &[theirs.lower, theirs.upper], 1e-6);
        let [ours, theirs] = [&fit, &general]
            .map(|fit| fit.with_sandwich_errors().unwrap().parameters[1].std_error.unwrap());
        assert_close(ours, theirs, 1e-6);
    }
    Ok(())
}

#[test]
fn units_origin_order_and_threads_change_nothing() -> Result<(), Error> {
    for (rows, columns) in [(150, 1), (150, 2), (6000, 2)] {
        let x = blobs(rows, columns, 3, 3).map(|x| (x * 64.0).round() / 64.0);
        let fit =
            |x| MixtureFitter::new(normal(columns)).fit(3, x).map(|fit| fit.summary().clone());
        let (plain, cells) = (fit(&x)?, x.len() as f64);
        let (shifted, reversed) =
            (x.add_scalar(1e9), x.select_rows(&Vec::from_iter((0..rows).rev())));
        assert_close(fit(&shifted)?.log_likelihood, plain.log_likelihood, 1e-9);
        assert_all_close(&fit(&reversed)?.estimates(), &plain.estimates(), 1e-6);
        let scaled = [1e-12, 1e12].map(|unit: f64| (unit, &x * unit));
        for (unit, scaled) in &scaled {
            assert_close(
                fit(scaled)?.log_likelihood + cells * unit.ln(),
                plain.log_likelihood,
                1e-9,
            );
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| fit(&x))?, plain);
    }
    Ok(())
}

#[test]
fn a_tiny_far_cluster_is_found_among_many_rows() -> Result<(), Error> {
    for (far, columns) in [(30.0, 1), (1e9, 1), (30.0, 2)] {
        let mut x = blobs(30_000, columns, 1, 4);
        x.rows_mut(12_345, 12).add_scalar_mut(far);
        let fit = MixtureFitter::new(normal(columns)).fit(2, &x)?;
        assert_close(fit.estimate("weight[2]")?, 12.0 / 30_000.0, 1e-6);
    }
    Ok(())
}

#[test]
fn bic_finds_the_number_of_components() -> Result<(), Error> {
    for (columns, count) in [(1, 1), (1, 3), (2, 1), (2, 4)] {
        let x = blobs(600, columns, count, 5);
        let selection = MixtureFitter::new(normal(columns)).select(&x)?;
        assert_eq!(selection.best().distribution().components().len(), count, "{selection}");
        assert_eq!(selection.tried().count(), count + 3);
    }
    Ok(())
}

#[test]
fn fixed_parameters_hold_in_one_component_or_in_all() -> Result<(), Error> {
    let fit = MixtureFitter::new(Normal).fix("std_dev", 1.0).fix("mean[1]", 6.0).fit(2, &X)?;
    assert_eq!([fit.estimate("std_dev[2]")?, fit.estimate("mean[1]")?], [1.0, 6.0]);
    assert!(fit.estimate("mean[2]")? < 3.0);
    assert_eq!(fit.summary().free_parameters, 2);
    Ok(())
}

#[test]
fn degenerate_components_are_never_a_fit() {
    let ties = [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0];
    // The counts vary less than one Poisson does, so a second can only repeat it.
    let narrow = [3.0, 4.0, 4.0, 5.0, 5.0, 5.0, 6.0, 6.0, 7.0];
    let cases: [(AnyFamily, &[f64]); 6] = [
        (Normal.into(), &ties),
        (Normal.into(), &[3.0]),
        (Gamma.into(), &ties),
        (Weibull.into(), &ties),
        (Poisson.into(), &narrow),
        (Exponential.into(), &narrow),
    ];
    for (family, values) in cases {
        let error = MixtureFitter::new(&family).fit(2, values).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::NoMaximum | ErrorKind::NotIdentified),
            "{family:?}: {error}"
        );
        assert!(error.cause().contains("component"), "{error}");
    }
}

#[test]
fn wrong_calls_and_rows_are_named() {
    assert_eq!(MixtureFitter::new(Gamma).fit(2, &[1.0, 2.0, -3.0]).unwrap_err().row(), Some(2));
    assert_eq!(MixtureFitter::new(Normal).fit(2, &[1.0, f64::NAN]).unwrap_err().row(), Some(1));
    let wide = blobs(100, 30, 1, 6);
    for wrong in [
        MixtureFitter::new(Gamma).covariance(Covariance::Tied).fit(2, &X),
        MixtureFitter::new(Normal).start([1.0]).fit(2, &X),
        MixtureFitter::new(normal(2)).fit(2, &X),
        MixtureFitter::new(normal(30)).fit(8, &wide),
    ] {
        assert_eq!(wrong.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}
