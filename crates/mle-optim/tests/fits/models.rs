//! Likelihoods of the user's own.

use mle_core::{Parameter, Sketch, Support};
use mle_optim::prelude::*;
use nalgebra::{DMatrix, DVector};

use crate::{Outcome, assert_close, draws, rainfall, std_error};

#[test]
fn a_hundred_coefficients_are_those_of_least_squares() -> Outcome {
    let (rows, size) = (600, 100);
    let x = DMatrix::from_vec(rows, size, draws(&Normal::new(0.0, 1.0)?, rows * size, 1));
    let y = DVector::from_vec(draws(&Normal::new(0.0, 2.0)?, rows, 2)) + x.column_sum();
    let model = Model::new();
    let mean = x
        .as_slice()
        .chunks(rows)
        .enumerate()
        .map(|(k, x)| model.real(format!("b{k}"), 0.0) * model.column(x))
        .sum();
    let fit = model.maximize(Normal::ln_density(
        [mean, model.positive("sigma", 1.0)],
        model.column(y.as_slice()),
    ))?;

    // The normal equations, by nalgebra's Cholesky.
    let gram = x.tr_mul(&x).cholesky().unwrap();
    let slopes = gram.solve(&x.tr_mul(&y));
    let sigma = (&y - &x * &slopes).norm() / (rows as f64).sqrt();
    (0..size).for_each(|k| assert_close(fit.distribution().values()[k], slopes[k], 1e-9));
    assert_close(std_error(&fit, "b7"), sigma * gram.inverse()[(7, 7)].sqrt(), 1e-7);
    Ok(())
}

#[test]
fn a_prior_moves_the_estimate_and_is_named() -> Outcome {
    let model = Model::new();
    let p = model.unit("p", 0.5);
    model.log_prior("a beta(2, 2) prior", Beta::ln_density([2.0.into(), 2.0.into()], p));
    let fit = model.maximize(Bernoulli::ln_density([p], model.column(&[1.0, 1.0, 1.0])))?;
    assert_close(fit.estimate("p")?, 0.8, 1e-10);
    assert_close(fit.log_likelihood(), 3.0 * 0.8_f64.ln(), 1e-10);
    assert!(
        fit.to_string()
            .contains("not the plain maximum-likelihood estimate: it uses a beta(2, 2) prior")
    );
    Ok(())
}

#[test]
fn one_compiled_model_fits_many_samples_on_many_threads() -> Outcome {
    let model = Model::new();
    let rate = model.positive("rate", 1.0);
    let fitter = model.compile(rate.ln() - rate * model.column(&[]))?;
    let fits = mle_core::chunks::map([2.0, 4.0], |x| fitter.fit(&[x]).map(Fit::into_owned));
    for (fit, rate) in fits.into_iter().zip([0.5, 0.25]) {
        assert_close(fit?.estimate("rate")?, rate, 1e-10);
    }
    Ok(())
}

#[test]
fn mistakes_in_a_model_are_named() {
    let (model, other) = (Model::new(), Model::new());
    let (a, x) = (model.real("a", 5.0), model.column(&[7.0, 4.0]));
    assert_eq!(model.maximize((x - a).ln()).unwrap_err().row(), Some(1));
    assert!(model.maximize(-a * a).unwrap_err().to_string().contains("no column"));
    assert!(
        model
            .maximize(x * other.real("b", 0.0))
            .unwrap_err()
            .to_string()
            .contains("different models")
    );
    assert!(
        other
            .maximize(other.positive("c", 0.0) * other.column(&[1.0]))
            .unwrap_err()
            .to_string()
            .contains("`c` must be")
    );
}

#[derive(Default)]
struct Rayleigh;

impl Family for Rayleigh {
    fn name(&self) -> std::borrow::Cow<'static, str> {
        "rayleigh".into()
    }

    fn parameters(&self) -> &[Parameter] {
        const { &[Parameter::new("scale", Domain::POSITIVE)] }
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![vec![sample.moments().0]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        (row[0] * 2.0).ln() - parameters[0].ln() * 2.0 - (row[0] / parameters[0]).square()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        (-(x / parameters[0]).square()).ln_1m_exp()
    }
}

#[test]
fn a_family_of_ones_own_gets_every_feature() -> Outcome {
    let observed: Vec<f64> = (0..70).map(|row| f64::from(row % 4 != 0)).collect();
    let sample = Sample::new(rainfall())
        .right_censored(observed)
        .weighted(vec![2.0; 70])
        .truncated(5.0, 90.0);
    let (own, built_in) =
        (Rayleigh::fit(&sample)?, Fitter::new(Weibull).fix("shape", 2.0).fit(&sample)?);
    assert_close(own.log_likelihood(), built_in.log_likelihood(), 1e-12);
    let [own, built_in] =
        [own, built_in].map(|fit| fit.quantile_interval(0.9, IntervalKind::Profile, 0.95));
    assert_close(own?.upper, built_in?.upper, 1e-7);
    Ok(())
}
