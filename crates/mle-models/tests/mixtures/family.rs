//! The mixture as a family.

use mle_core::{Mixture, Rounded};
use mle_optim::prelude::*;
use nalgebra::DMatrix;

use crate::{X, assert_all_close, assert_close, normal};

fn pair(far: f64) -> Result<Distribution, Error> {
    Mixture::new([(0.25, Normal::new(0.0, 1.0)?), (0.75, Normal::new(far, 2.0)?)])
}

#[test]
fn its_functions_are_the_weighted_sums() -> Result<(), Error> {
    let mixture = pair(4.0)?;
    let [(_, a), (_, b)] = &mixture.components()[..] else { panic!("two components") };
    for x in [-30.0, -1.0, 2.0, 9.0, 40.0] {
        for of in [Distribution::density, Distribution::cdf, Distribution::survival] {
            assert_close(of(&mixture, x), 0.25 * of(a, x) + 0.75 * of(b, x), 1e-12);
        }
    }
    for p in [1e-12, 0.2, 0.5, 0.999] {
        assert_close(mixture.cdf(mixture.quantile(p)), p, 1e-11);
    }
    assert_all_close(&[mixture.mean(), mixture.variance()], &[3.0, 6.25], 1e-15);
    assert_close(mixture.ln_density(1e4), 0.75_f64.ln() + b.ln_density(1e4), 1e-15);
    let share = 0.25 * a.density(2.0) / mixture.density(2.0);
    assert_all_close(mixture.responsibilities(&[2.0])?.as_slice(), &[share, 1.0 - share], 1e-14);
    Ok(())
}

#[test]
fn an_interval_between_two_components_keeps_its_mass() -> Result<(), Error> {
    let valley = || Sample::between(&[20.0], &[21.0]);
    let expected = 0.25_f64.ln() + Normal::new(0.0, 1.0)?.log_likelihood(valley())?;
    assert_close(pair(200.0)?.log_likelihood(valley())?, expected, 1e-13);
    Ok(())
}

#[test]
fn it_is_written_and_read_back() -> Result<(), Error> {
    let rounded = |shape| Distribution::new(Rounded::new(Gamma)?, [shape, 1.0]);
    let blob = |mean| normal(2).with(&[mean, 0.0], &DMatrix::identity(2, 2));
    for mixture in [
        pair(4.0)?.truncated(0.0, 5.0)?,
        Mixture::new([(0.5, rounded(2.0)?), (0.5, rounded(9.0)?)])?,
        Mixture::new([(0.5, blob(0.0)?), (0.5, blob(3.0)?)])?,
        Mixture::new([(0.5, Binomial::new(0.1, 9.0)?), (0.5, Binomial::new(0.8, 9.0)?)])?,
        Distribution::new(mle_core::Dirichlet::new(["a", "b"])?, [1.0, 2.0])?,
        Distribution::new(mle_core::Multinomial::new(["a", "b"])?, [0.25, 0.75])?,
    ] {
        let text = serde_json::to_string(&mixture).unwrap();
        assert_eq!(serde_json::from_str::<Distribution>(&text).unwrap(), mixture);
    }
    Ok(())
}

#[test]
fn wrong_components_are_refused() -> Result<(), Error> {
    assert!(Mixture::new([(0.5, Normal::new(1.0, 1.0)?), (0.5, Gamma::new(1.0, 1.0)?)]).is_err());
    assert!(
        Mixture::new([(0.5, Binomial::new(0.1, 9.0)?), (0.5, Binomial::new(0.1, 8.0)?)]).is_err()
    );
    assert!(Mixture::new([(0.7, Normal::new(1.0, 1.0)?)]).is_err());
    assert!(Mixture::of(Normal, 0).is_err() && Mixture::of(Normal, 33).is_err());
    assert!(Mixture::of(Mixture::of(Normal, 2)?, 2).is_err());
    Ok(())
}

#[test]
fn the_plain_fitter_climbs_it_from_its_own_start() -> Result<(), Error> {
    // mpmath, as in `references`.
    let fit = Fitter::new(Mixture::of(Normal, 2)?).fit(&X)?;
    assert_close(fit.log_likelihood(), -34.904_127_336_278, 1e-12);
    Ok(())
}
