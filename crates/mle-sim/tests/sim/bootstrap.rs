use mle_core::{Mixture, Result};
use mle_models::naive_bayes::{Features, Labels, NaiveBayes};
use mle_models::regression::{LeastSquares, Predictors};
use mle_optim::prelude::*;
use mle_sim::{Bootstrap, ClassifierFit, Refit, Replicates, Sampler, Scheme, Seed};

use crate::{assert_near, on_threads};

const SCHEMES: [Scheme; 2] = [Scheme::Parametric, Scheme::Nonparametric];

fn draws(of: Result<Distribution>, count: usize) -> Result<Vec<f64>> {
    Ok(Sampler::new(&of?)?.draw(count, Seed(99)).into_vec())
}

/// Both schemes' standard errors are within this share of those from the information, and the bias
/// is small beside them.
fn assert_agrees(fit: &(impl Refit + Fitted), share: f64) -> Result<()> {
    for scheme in SCHEMES {
        let spread = Bootstrap::new(scheme, 600, Seed(1)).run(fit)?;
        assert_eq!(spread.failures.count(), 0, "{spread}");
        for quantity in &spread.quantities {
            let expected = fit.summary().parameter(&quantity.name)?.std_error.unwrap();
            let is_near = (quantity.std_error / expected - 1.0).abs() < share;
            assert!(is_near && quantity.bias.abs() < 0.3 * expected, "{}\n{spread}", fit.summary());
        }
    }
    Ok(())
}

#[test]
fn an_exponentials_replicates_have_their_exact_distribution() -> Result<()> {
    // n / rate* is a gamma of shape n, so rate* has mean n rate / (n − 1).
    let fit = Exponential::fit(&[0.5; 10])?;
    let spread = Bootstrap::parametric(100_000, Seed(1)).level(0.9).run(&fit)?;
    let (rate, sum) = (spread.quantity("rate")?, Gamma::new(10.0, 2.0)?);
    assert_near(rate.bias, 2.0 / 9.0, 0.01);
    assert_near(rate.std_error, 20.0 / 9.0 / 8.0_f64.sqrt(), 0.015);
    assert_near(rate.lower, 10.0 / sum.quantile(0.95), 0.01);
    assert_near(rate.upper, 10.0 / sum.quantile(0.05), 0.04);
    Ok(())
}

#[test]
fn a_resampled_mean_has_the_plug_in_error_with_or_without_frequencies() -> Result<()> {
    let tallied = Sample::new(&[1.0, 4.0, f64::NAN, 9.0]).weighted(&[3.0, 2.0, 0.0, 1.0]);
    for sample in [Sample::new(&[1.0, 1.0, 1.0, 4.0, 4.0, 9.0]), tallied] {
        let spread = Bootstrap::nonparametric(50_000, Seed(2)).run(&Poisson::fit(sample)?)?;
        let variance: f64 = 116.0 / 6.0 - (20.0_f64 / 6.0).powi(2);
        assert_near(spread.quantities[0].std_error, (variance / 6.0).sqrt(), 0.015);
    }
    let fractions = Poisson::fit(Sample::new(&[1.0, 2.0]).weighted(&[1.0, 0.5]))?;
    assert!(SCHEMES.iter().all(|&scheme| fractions.refitter(scheme).is_err()));
    Ok(())
}

#[test]
fn percentiles_are_order_statistics_or_absent() -> Result<()> {
    let fit = Exponential::fit(&[1.0, 2.0])?;
    let rate = |count| {
        Bootstrap::parametric(count, Seed(3))
            .run(&fit)
            .map(|mut spread| spread.quantities.remove(0))
    };
    let mut enough = rate(39)?;
    assert_eq!(rate(38)?.values, enough.values[..38]);
    enough.values.sort_by(f64::total_cmp);
    assert_eq!((enough.lower, enough.upper), (enough.values[0], enough.values[38]));
    assert!(rate(38)?.lower.is_nan());
    assert!(rate(1).is_err() && rate(usize::MAX).is_err());
    Ok(())
}

#[test]
fn results_do_not_depend_on_threads_or_units() -> Result<()> {
    let values = draws(Weibull::new(2.0, 3.0), 30)?;
    let run = |values: &[f64]| Bootstrap::parametric(200, Seed(4)).run(&Weibull::fit(values)?);
    let plain = on_threads(1, || run(&values))?;
    assert_eq!(plain, on_threads(3, || run(&values))?);
    let tiny = run(&values.iter().map(|x| x * 1e-100).collect::<Vec<_>>())?;
    assert_near(tiny.quantities[1].std_error * 1e100, plain.quantities[1].std_error, 1e-7);
    Ok(())
}

#[test]
fn a_replicate_keeps_one_limit_of_censoring_and_its_truncation() -> Result<()> {
    let values = draws(Weibull::new(2.0, 3.0)?.truncated(1.0, 9.0), 60)?;
    for is_right in [true, false] {
        let seen = |&x: &f64| if (x < 3.0) == is_right { (x, 1.0) } else { (3.0, 0.0) };
        let (seen, observed): (Vec<f64>, Vec<f64>) = values.iter().map(seen).unzip();
        let sample = Sample::new(seen).truncated(1.0, 9.0);
        let fit = Weibull::fit(if is_right {
            sample.right_censored(observed)
        } else {
            sample.left_censored(observed)
        })?;
        let again = fit.refitter(Scheme::Parametric)?(Seed(5))?;
        let new = again.sample();
        assert_eq!((new.len(), new.common_window()), (60, Some((1.0, 9.0))));
        let (exact, censored): (Vec<_>, Vec<_>) =
            (0..60).map(|row| new.bounds(row)).partition(|(a, b)| a == b);
        assert!(exact.iter().all(|&(x, _)| (x < 3.0) == is_right && (1.0..=9.0).contains(&x)));
        assert!(
            censored.len() > 10
                && censored.iter().all(|&(a, b)| 3.0 == if is_right { a } else { b })
        );
    }
    Ok(())
}

#[test]
fn errors_under_random_censoring_and_late_entry_match_the_information() -> Result<()> {
    let uniform = |seed| {
        Ok::<_, Error>(Sampler::new(&Uniform::new(0.0, 1.0)?)?.draw(1000, Seed(seed)).into_vec())
    };
    let (lives, entries, stays) = (draws(Weibull::new(2.0, 3.0), 1000)?, uniform(1)?, uniform(2)?);
    let (mut times, mut observed, mut entered) = (Vec::new(), Vec::new(), Vec::new());
    for row in (0..1000).filter(|&row| lives[row] > 4.0 * entries[row]) {
        let limit = 4.0 * entries[row] + 2.0 * stays[row];
        times.push(lives[row].min(limit));
        observed.push(f64::from(lives[row] <= limit));
        entered.push(4.0 * entries[row]);
    }
    assert_agrees(
        &Weibull::fit(Sample::new(times).right_censored(observed).entered_at(entered))?,
        0.15,
    )
}

#[test]
fn what_cannot_be_simulated_is_refused_and_can_be_resampled() -> Result<()> {
    let lower = [0.0, 1.0, 1.0, 2.0, 2.0, 3.0];
    let grouped = Exponential::fit(Sample::between(&lower, lower.map(|x| x + 1.0).to_vec()))?;
    let model = Model::new();
    let (rate, x) = (model.positive("rate", 1.0), model.column(&lower));
    for (fit, reason) in [(grouped, "intervals"), (model.maximize(rate.ln() - rate * x)?, "no CDF")]
    {
        assert!(Bootstrap::parametric(50, Seed(6)).run(&fit).unwrap_err().cause().contains(reason));
        assert!(Bootstrap::nonparametric(50, Seed(6)).run(&fit)?.quantities[0].std_error > 0.0);
    }
    Ok(())
}

#[test]
fn huge_tallies_and_several_columns_are_simulated() -> Result<()> {
    let counts: Vec<f64> = (1..30).map(f64::from).collect();
    let poisson = Poisson::new(4.0)?;
    let frequencies: Vec<f64> =
        counts.iter().map(|&x| (1e12 * poisson.density(x)).round()).collect();
    assert_agrees(
        &Poisson::fit(Sample::new(counts).weighted(frequencies).truncated(1.0, f64::INFINITY))?,
        0.1,
    )?;

    let family = Multinomial::new(["a", "b", "c"])?;
    let rows = Sampler::with_total(&Distribution::new(family.clone(), [0.2, 0.3, 0.5])?, 7)?;
    assert_agrees(&Fitter::new(family).fit(rows.draw_sample(800, Seed(1)))?, 0.15)?;
    let family = MultivariateNormal::new(["a", "b"])?;
    let rows = Sampler::new(&Distribution::new(family.clone(), [0.0, 1.0, 4.0, 1.0, 2.0])?)?;
    assert_agrees(&Fitter::new(family).fit(rows.draw_sample(2000, Seed(1)))?, 0.15)
}

#[test]
fn a_mixtures_components_keep_their_order() -> Result<()> {
    let values =
        draws(Mixture::new([(0.5, Normal::new(0.0, 1.0)?), (0.5, Normal::new(6.0, 1.0)?)]), 500)?;
    assert_agrees(&mle_models::MixtureFitter::new(Normal).fit(2, values)?, 0.25)
}

#[test]
fn regressions_match_their_information() -> Result<()> {
    let x = draws(Uniform::new(-1.0, 1.0), 600)?;
    let noise = Sampler::new(&Normal::new(0.0, 1.0)?)?.draw(600, Seed(7));
    let y: Vec<f64> = x.iter().zip(noise).map(|(x, noise)| x + noise).collect();
    assert_agrees(&LeastSquares::new().fit(Predictors::from_columns(600, [&x]), &y)?, 0.15)?;

    let table = Predictors::from_columns(4, [&[0.0, 0.0, 1.0, 1.0]]);
    let logistic =
        mle_models::Logistic::new().frequencies(&[90.0, 60.0, 50.0, 100.0]).offset(&[0.5; 4]);
    assert_agrees(&logistic.fit(table, &[0.0, 1.0, 0.0, 1.0])?, 0.12)
}

#[test]
fn naive_bayes_matches_its_information() -> Result<()> {
    let features = Features::new()
        .gaussian("x", draws(Normal::new(0.0, 1.0), 1500)?)
        .categorical("g", Labels::new((0..1500).map(|row| row % 5 == 0)));
    let fit = ClassifierFit::new(
        NaiveBayes::new(),
        features,
        Labels::new((0..1500).map(|row| row % 3 == 0)),
        None,
    )?;
    for scheme in SCHEMES {
        let spread = Bootstrap::new(scheme, 500, Seed(8)).run(&fit)?;
        for parameter in fit.classifier().summary().parameters {
            assert_near(
                spread.quantity(&parameter.name)?.std_error / parameter.std_error.unwrap(),
                1.0,
                0.18,
            );
        }
    }
    Ok(())
}

#[test]
fn failures_are_counted_by_cause() -> Result<()> {
    // Two rows resampled are equal half the time, and then have no spread.
    let spread = Bootstrap::nonparametric(4000, Seed(9)).run(&Normal::fit(&[1.0, 2.0])?)?;
    let [failure] = spread.failures.causes() else { panic!("{spread}") };
    assert_eq!(
        (failure.kind, spread.quantities[0].values.len()),
        (ErrorKind::NoMaximum, 4000 - failure.count)
    );
    assert_near(failure.count as f64, 2000.0, 130.0);
    assert!(spread.to_string().contains(&format!("{} failed (no_maximum)", failure.count)));
    Ok(())
}

#[test]
fn goodness_p_values_are_uniform_under_the_model_and_small_otherwise() -> Result<()> {
    for truth in [Gamma::new(2.0, 1.0)?, Poisson::new(6.0)?] {
        let (sampler, fitter) = (Sampler::new(&truth)?, Fitter::new(truth.family()));
        let runs = Replicates::run(400, Seed(10), |seed| {
            let fit = fitter.fit(sampler.draw(60, seed.child(0)))?;
            Ok(Bootstrap::parametric(19, seed.child(1)).goodness_of_fit(&fit)?.goodness)
        })?;
        for test in 0..runs.results[0].len() {
            let rejected = runs.results.iter().filter(|run| run[test].p_value <= 0.25).count();
            assert_near(rejected as f64, 100.0, 32.0);
        }
    }
    let wrong = Normal::fit(draws(Exponential::new(1.0), 200)?)?;
    let tests = Bootstrap::parametric(999, Seed(11)).goodness_of_fit(&wrong)?.goodness;
    assert_eq!(tests.iter().map(|test| test.p_value).collect::<Vec<_>>(), [0.001; 3]);
    assert!(Bootstrap::nonparametric(99, Seed(11)).goodness_of_fit(&wrong).is_err());
    Ok(())
}
