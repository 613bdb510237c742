//! The multivariate normal, the Dirichlet and the multinomial.

use mle_core::{Dirichlet, Multinomial, MultivariateNormal, Scatter};
use mle_optim::prelude::*;
use nalgebra::DMatrix;

use crate::{X, Y, assert_all_close, assert_close, blobs, errors, normal};

const Z: [f64; 16] = [4., 1., 7., 3., 3., 9., 2., 8., 5., 5., 1., 6., 0., 2., 7., 4.];

fn three_columns() -> Sample<'static> {
    Sample::from_columns([&X, &Y, &Z])
}

#[test]
fn the_normal_matches_scipy() -> Result<(), Error> {
    // NumPy's mean and cov(bias=True), and SciPy's multivariate_normal.logpdf.
    let fit = Fitter::new(normal(3)).fit(three_columns())?;
    let expected = [4.075, 3.3, 4.1875, 6.469375, 3.6375, -0.4203125, 2.6275, 0.48125, 6.77734375];
    assert_all_close(fit.distribution().values(), &expected, 1e-13);
    assert_close(fit.log_likelihood(), -92.871_992_648_924_56, 1e-13);
    assert_close(fit.distribution().log_likelihood(three_columns())?, fit.log_likelihood(), 1e-13);
    let first = [
        fit.distribution().ln_densities(three_columns())?[0],
        fit.distribution().ln_density_of_row(&[X[0], Y[0], Z[0]]),
    ];
    assert_all_close(&first, &[-5.436_837_191_893_684; 2], 1e-13);
    assert_eq!(fit.distribution().joint_moments().1[(2, 0)], fit.estimate("cov[x0,x2]")?);
    Ok(())
}

#[test]
fn the_normals_shortcuts_match_the_general_path() -> Result<(), Error> {
    let exact = Fitter::new(normal(3)).fit(three_columns())?;
    let climbed = Fitter::new(normal(3)).options(Options::new().trace()).fit(three_columns())?;
    let [a, b] = [&exact, &climbed].map(|fit| fit.summary().covariance.clone().unwrap());
    assert!((&a - b).amax() < 1e-7 * a.amax());

    // At each end that the small problem finds, the whole likelihood has fallen by χ²₁(0.95) / 2.
    for name in ["mean[x1]", "cov[x2,x2]", "cov[x0,x1]", "cov[x0,x2]"] {
        let interval = exact.profile_interval(name, 0.95)?;
        for end in [interval.lower, interval.upper] {
            let held = Fitter::new(normal(3)).fix(name, end).fit(three_columns())?;
            assert_close(exact.log_likelihood() - held.log_likelihood(), 1.920_729_410_347, 1e-6);
        }
    }
    Ok(())
}

#[test]
fn a_wide_normal_takes_a_fixed_mean() -> Result<(), Error> {
    // The first column's own likelihood separates, so its variance is its mean square about 0.
    let x = blobs(200, 20, 2, 7);
    let fit = Fitter::new(normal(20)).fix("mean[x0]", 0.0).fit(&x)?;
    assert_close(fit.estimate("cov[x0,x0]")?, x.column(0).norm_squared() / 200.0, 1e-8);
    Ok(())
}

#[test]
fn scatters_merge_and_hold_at_a_far_origin() -> Result<(), Error> {
    let near = blobs(10_000, 5, 2, 1).map(|x| (x * 1024.0).round() / 1024.0);
    let (far, mut merged) = (near.add_scalar(1e9), Scatter::default());
    for (start, rows) in [(0, 1), (1, 4999), (5000, 5000)] {
        let piece = Scatter::of(&far.rows(start, rows).into_owned())?;
        merged.merge(&serde_json::from_str(&serde_json::to_string(&piece).unwrap()).unwrap())?;
    }
    let centred = &near - DMatrix::from_fn(10_000, 5, |_, j| near.column(j).mean());
    let expected = centred.transpose() * &centred / 1e4;
    assert!((merged.moments().1 - &expected).amax() < 1e-7);
    assert!((Scatter::of(&far)?.moments().1 - &expected).amax() < 1e-7);
    assert!(merged.merge(&Scatter::of(&X)?).is_err());
    Ok(())
}

#[test]
fn a_singular_covariance_is_named_by_its_columns() {
    for offset in [0.0, 1e9] {
        let sum: Vec<f64> = X.iter().zip(Z).map(|(x, z)| x + 0.1 * z + offset).collect();
        let error =
            Fitter::new(normal(4)).fit(Sample::from_columns([&X[..], &Y, &Z, &sum])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoMaximum);
        assert!(error.cause().contains("`x0`, `x2` and `x3`"), "{error}");
    }
    let error = Fitter::new(normal(2)).fit(Sample::from_columns([&X, &[0.1; 16]])).unwrap_err();
    assert!(error.cause().contains("`x1` is constant"), "{error}");
    let error = Fitter::new(normal(2))
        .fit(Sample::from_columns([&[1.0, 2.0], &[1.0, f64::NAN]]))
        .unwrap_err();
    assert_eq!(error.row(), Some(1));
    assert!(MultivariateNormal::new(["a", "a"]).is_err());
    assert!(normal(2).with(&[0.0; 2], &DMatrix::from_vec(2, 2, vec![1.0, 2.0, 2.0, 1.0])).is_err());
}

#[test]
fn the_dirichlet_matches_mpmath() -> Result<(), Error> {
    // mpmath, 30 digits: Newton's method on the summed log-density.
    let parts = [[0.2, 0.1, 0.4, 0.25, 0.3], [0.3, 0.6, 0.4, 0.25, 0.5], [0.5, 0.3, 0.2, 0.5, 0.2]];
    let fitter = Fitter::new(Dirichlet::new(["a", "b", "c"])?);
    let fit = fitter.fit(Sample::from_columns(&parts))?;
    assert_all_close(
        fit.distribution().values(),
        &[3.615971447549, 5.870563801821, 4.807775704049],
        1e-9,
    );
    assert_all_close(&errors(&fit), &[1.6482329391, 2.6857402427, 2.196698421], 1e-6);
    assert_close(fit.log_likelihood(), 8.177_519_794_023_9, 1e-12);
    // One part of Dirichlet(2, 1, 1) is a beta(2, 2).
    let (mean, covariance) = Distribution::new(fitter.family(), [2.0, 1.0, 1.0])?.joint_moments();
    assert_all_close(
        &[mean[0], covariance[(0, 0)], covariance[(0, 1)]],
        &[0.5, 0.05, -0.025],
        1e-15,
    );

    assert!(fitter.fit(Sample::from_columns(&[[0.33, 0.2], [0.33, 0.3], [0.33, 0.5]])).is_ok());
    let short = fitter.fit(Sample::from_columns(&[[0.2, 0.331], [0.3, 0.331], [0.5, 0.331]]));
    assert_eq!(short.unwrap_err().row(), Some(1));
    let equal = fitter.fit(Sample::from_columns(&[[0.2; 2], [0.3; 2], [0.5; 2]]));
    assert_eq!(equal.unwrap_err().kind(), ErrorKind::NoMaximum);
    Ok(())
}

#[test]
fn the_multinomial_matches_scipy_and_the_binomial() -> Result<(), Error> {
    // SciPy's multinomial.logpmf, with each row's own total.
    let counts = [[3.0, 2.0, 0.0], [1.0, 2.0, 4.0], [0.0, 5.0, 1.0]];
    let fitter = Fitter::new(Multinomial::new(["a", "b", "c"])?);
    let fit = fitter.fit(Sample::from_columns(&counts))?;
    assert_all_close(fit.distribution().values(), &[5.0 / 18.0, 7.0 / 18.0, 6.0 / 18.0], 1e-15);
    assert_close(fit.log_likelihood(), -9.983_800_571_471_416, 1e-13);
    assert_eq!(fit.summary().free_parameters, 2);

    let ours = fit.profile_interval("p[a]", 0.95)?;
    let binomial =
        Fitter::new(Binomial).fix("trials", 18.0).fit(&[5.0])?.profile_interval("p", 0.95)?;
    assert_all_close(&[ours.lower, ours.upper], &[binomial.lower, binomial.upper], 1e-7);
    let held = fitter.fix("p[a]", 0.35).fit(Sample::from_columns(&counts))?;
    assert_close(held.estimate("p[b]")?, 0.65 * 7.0 / 13.0, 1e-9);
    Ok(())
}

#[test]
fn the_first_row_whose_parts_miss_1_is_named() -> Result<(), Error> {
    let mut x = DMatrix::from_fn(100_000, 2, |row, column| [0.3, 0.7][(row + column) % 2]);
    (x[(70_000, 0)], x[(99_000, 0)]) = (0.5, 0.6);
    let error = Fitter::new(Dirichlet::new(["a", "b"])?).fit(&x).unwrap_err();
    assert!(error.row() == Some(70_000) && error.cause().contains("1.2"), "{error}");
    Ok(())
}

#[test]
fn a_rough_hessian_has_six_digits() -> Result<(), Error> {
    let mut x = blobs(3000, 5, 1, 4);
    x.rows_mut(0, 1000).add_scalar_mut(6.0);
    let weights: Vec<f64> = (0..3000).map(|row| f64::from(1 + row % 3)).collect();
    let sample = Sample::from(&x).weighted(&weights);
    let fit = mle_models::MixtureFitter::new(normal(5)).fit(2, sample)?;
    let surface = fit.surface()?;
    let exact = surface.objective.evaluate(&surface.values, mle_core::Order::Hessian);
    let rough = surface.objective.evaluate_roughly(&surface.values).unwrap();
    assert_close(rough.value, exact.value, 1e-15);
    assert!((rough.gradient - exact.gradient).amax() < 1e-10);
    assert!((rough.hessian - &exact.hessian).amax() < 1e-6 * exact.hessian.diagonal().abs().min());
    Ok(())
}
