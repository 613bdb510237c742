//! Fits of the built-in families.

use mle_optim::Evidence;
use mle_optim::prelude::*;

use crate::{Outcome, assert_close, column, draws, rainfall, std_error};

/// A member of every family that needs nothing fixed.
fn truths() -> Vec<Distribution> {
    let member = |family: AnyFamily| {
        let value =
            |(index, parameter): (usize, &mle_core::Parameter)| match parameter.domain.ends() {
                (0.0, 1.0) => 0.3,
                (0.0, _) => [2.5, 1.5, 3.0][index],
                _ if parameter.name == "shape" => 0.2,
                _ => [-0.4, 1.3][index],
            };
        Distribution::new(
            &family,
            family.parameters().iter().enumerate().map(value).collect::<Vec<_>>(),
        )
        .ok()
    };
    AnyFamily::all().into_iter().filter_map(member).collect()
}

#[test]
fn gamma_fit_matches_a_forty_digit_root() -> Outcome {
    // mpmath, 40 digits: findroot on ln k − ψ(k) = s, then the summed log-density.
    let fit = Gamma::fit(&[0.5, 1.25, 2.0, 3.5, 8.0])?;
    assert_close(fit.estimate("shape")?, 1.380_322_585_817_201, 1e-13);
    assert_close(fit.estimate("rate")?, 0.452_564_782_235_147_9, 1e-13);
    assert_close(fit.log_likelihood(), -10.430_174_379_898_64, 1e-13);
    Ok(())
}

#[test]
fn a_censored_gamma_needs_the_incomplete_gammas_derivatives() -> Outcome {
    // mpmath, 40 digits: findroot on the numerical gradient, and the inverse of the numerical Hessian.
    let lung = include_str!("../../../../docs/data/lung.csv");
    let fit = Gamma::fit(Sample::new(column(lung, 0)).right_censored(column(lung, 1)))?;
    assert_close(fit.estimate("shape")?, 1.4780836305123217, 1e-10);
    assert_close(fit.estimate("rate")?, 0.0037568886548772587, 1e-10);
    assert_close(std_error(&fit, "shape"), 0.14105442559398912, 1e-7);
    Ok(())
}

#[test]
fn every_shortcut_matches_the_general_climb() -> Outcome {
    for (truth, seed) in truths().iter().flat_map(|truth| (0..6).map(move |seed| (truth, seed))) {
        let x = draws(truth, 61, seed);
        let weights: Vec<f64> =
            (0..61).map(|row| if seed % 2 == 0 { 1.0 } else { [1.0, 0.0, 3.0][row % 3] }).collect();
        let fitter = Fitter::new(truth.family());
        let fit = |fitter: &Fitter| fitter.fit(Sample::new(&x).weighted(&weights));
        let Some(quick) = fit(&fitter).ok().filter(|fit| fit.summary().convergence.starts == 0)
        else {
            continue;
        };
        let general = fit(&fitter.options(Options::new().trace()))?;
        assert_close(quick.log_likelihood(), general.log_likelihood(), 1e-11);
        for (quick, general) in quick.summary().parameters.iter().zip(&general.summary().parameters)
        {
            assert_close(quick.estimate, general.estimate, 1e-8);
            if let Some(error) = general.std_error {
                assert_close(quick.std_error.unwrap(), error, 1e-6);
            }
        }
    }
    Ok(())
}

#[test]
fn fits_follow_a_change_of_units_and_of_origin() -> Outcome {
    for truth in truths().iter().filter(|truth| {
        truth.family().support().domain.ends().1.is_infinite() && !truth.family().support().whole
    }) {
        // Multiples of 2⁻²⁰ move by 1e9 without rounding.
        let x: Vec<f64> = draws(truth, 200, 1)
            .into_iter()
            .map(|x| (x * 1_048_576.0).ceil() / 1_048_576.0)
            .collect();
        let observed: Vec<f64> = (0..200).map(|row| f64::from(row % 10 != 0)).collect();
        let has_location = truth.family().support().domain == Domain::REAL;
        for (factor, offset) in
            [(1e12, 0.0), (1e-12, 0.0), (1.0, if has_location { 1e9 } else { 0.0 })]
        {
            for censored in [false, true] {
                let fit = |x: Vec<f64>| {
                    Fitter::new(truth.family()).fit(if censored {
                        Sample::new(x).right_censored(&observed)
                    } else {
                        Sample::new(x)
                    })
                };
                let (plain, moved) =
                    (fit(x.clone())?, fit(x.iter().map(|x| offset + factor * x).collect())?);
                let exact_rows = if censored { 180.0 } else { 200.0 };
                assert_close(
                    moved.log_likelihood() + exact_rows * factor.ln(),
                    plain.log_likelihood(),
                    1e-7,
                );
                let [before, after] = [&plain, &moved].map(|fit| fit.distribution().quantile(0.9));
                assert_close((after - offset) / factor, before, 1e-6);
            }
        }
    }
    Ok(())
}

#[test]
fn every_method_reaches_the_same_maximum() -> Outcome {
    let rain = rainfall();
    let exact = Gamma::fit(&rain)?;
    for method in [Method::Newton, Method::GradientAscent, Method::Lbfgs, Method::NelderMead] {
        let fit = Fitter::new(Gamma)
            .start([1.0, 1.0])
            .options(Options::new().method(method).trace())
            .fit(&rain)?;
        assert_close(fit.estimate("shape")?, exact.estimate("shape")?, 1e-9);
        assert_eq!(fit.trace()[0].values, [1.0, 1.0]);
        assert!(
            fit.trace()
                .windows(2)
                .all(|pair| pair[1].log_likelihood >= pair[0].log_likelihood - 1e-8),
            "{method:?}"
        );
    }
    let cut_short = Fitter::new(Gamma)
        .start([1.0, 1.0])
        .options(Options::new().method(Method::GradientAscent).max_iterations(2));
    assert_eq!(cut_short.fit(&rain).unwrap_err().kind(), ErrorKind::NotConverged);
    Ok(())
}

#[test]
fn a_closed_bound_is_a_fit_with_a_profile_interval() -> Outcome {
    for fitter in [Fitter::new(Poisson), Fitter::new(Poisson).options(Options::new().trace())] {
        let fit = fitter.fit(&[0.0; 10])?;
        assert_eq!(
            (fit.estimate("rate")?, fit.summary().convergence.evidence),
            (0.0, Evidence::Boundary)
        );
        // −10 λ falls by half the χ² quantile.
        assert_close(fit.profile_interval("rate", 0.95)?.upper, 3.841_458_820_694_124 / 20.0, 1e-8);
    }
    Ok(())
}

#[test]
fn a_closed_bound_holds_under_truncation() -> Outcome {
    assert_eq!(Poisson::fit(Sample::new(&[0.0; 4]).truncated(0.0, 3.0))?.estimate("rate")?, 0.0);
    Ok(())
}

#[test]
fn corners_are_found_under_censoring() -> Outcome {
    // 2 ln(1/m) + 2 ln(1 − 3/m) peaks at m = 6, above every value; with one censored row, at the value 5.
    let bounded = Fitter::new(Uniform).fix("min", 0.0);
    let beyond =
        bounded.fit(Sample::new(&[1.0, 2.0, 3.0, 3.0]).right_censored(&[1.0, 1.0, 0.0, 0.0]))?;
    assert_close(beyond.estimate("max")?, 6.0, 1e-9);
    assert_eq!(
        bounded
            .fit(Sample::new(&[1.0, 5.0, 3.0]).right_censored(&[1.0, 1.0, 0.0]))?
            .estimate("max")?,
        5.0
    );
    // Censoring above the median leaves it alone, and the scale is the total distance over the exact rows.
    let laplace = Laplace::fit(
        Sample::new(&[0.0, 1.0, 3.0, 4.0, 9.0]).right_censored(&[1.0, 1.0, 1.0, 1.0, 0.0]),
    )?;
    assert_eq!(laplace.estimate("location")?, 3.0);
    assert_close(laplace.estimate("scale")?, 3.0, 1e-9);
    Ok(())
}

#[test]
fn shares_are_climbed_with_one_of_them_fixed() -> Outcome {
    let (labels, codes) = Categorical::encode(["a", "b", "b", "b", "c", "c"])?;
    let fit = Fitter::new(labels).fix("p[c]", 0.6).fit(&codes)?;
    assert_close(fit.estimate("p[a]")?, 0.1, 1e-10);
    assert_close(std_error(&fit, "p[b]"), 0.4 * (0.25_f64 * 0.75 / 4.0).sqrt(), 1e-7);
    assert_eq!(fit.summary().free_parameters, 1);
    Ok(())
}

#[test]
fn a_shallow_maximum_beside_an_unbounded_edge_is_found() -> Outcome {
    // The sweep's independent simplex search finds this one, which Newton steps from afar pass over.
    let fit = Gev::fit(&[
        5.905_498_325_783_519,
        6.322_933_968_849_967,
        5.577_346_812_715_761,
        5.643_128_921_868_413_5,
        6.129_608_609_693_777,
    ])?;
    assert_close(fit.estimate("shape")?, -0.433_376, 1e-5);
    Ok(())
}

#[test]
fn a_pareto_spanning_forty_decades_keeps_its_corners_apart() -> Outcome {
    let (truth, observed) =
        (Pareto::new(1e-3, 0.1)?, (0..300).map(|row| f64::from(row % 3 != 0)).collect::<Vec<_>>());
    for seed in 0..10 {
        let sample = Sample::new(draws(&truth, 300, seed)).left_censored(&observed);
        assert!(Pareto::fit(&sample)?.log_likelihood() >= truth.log_likelihood(&sample)?);
    }
    Ok(())
}

#[test]
fn a_flat_stretch_beside_a_corner_is_a_tie() -> Outcome {
    // Any ends that split their width 3 : 2 at 3.5 fit alike, as does any location up to 1.
    let rounded = Fitter::new(mle_core::Rounded::new(Uniform)?).fit(&[3.0, 3.0, 3.0, 4.0, 4.0]);
    for outcome in
        [rounded, Laplace::fit(Sample::new(&[1.0, 1.0, 1.5, 2.0, 4.0]).truncated(1.0, 7.0))]
    {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::NotIdentified);
    }
    Ok(())
}

#[test]
fn a_truncated_laplace_beats_every_corner() -> Outcome {
    for seed in 0..12 {
        let sample = Sample::new(draws(&Laplace::new(4.0, 2.0)?.truncated(0.0, 10.0)?, 20, seed))
            .truncated(0.0, 10.0);
        let best = Laplace::fit(&sample)?.log_likelihood();
        let at_corners = sample
            .values()
            .iter()
            .filter_map(|&x| Fitter::new(Laplace).fix("location", x).fit(&sample).ok());
        assert!(
            at_corners.into_iter().all(|fit| fit.log_likelihood() <= best + 1e-9),
            "seed {seed}"
        );
    }
    Ok(())
}

#[test]
fn sizes_whose_squares_overflow_are_refused() {
    for size in [1e200, 1e-200] {
        let x = [size, 2.0 * size, 4.0 * size];
        for outcome in [
            Gamma::fit(&x),
            Weibull::fit(&x),
            Exponential::fit(&x),
            Normal::fit(&x),
            Gumbel::fit(&x),
        ] {
            assert!(outcome.unwrap_err().to_string().contains("change their units"));
        }
    }
}

#[test]
fn a_lack_of_maximum_names_its_cause() {
    let light: Vec<f64> = (0..40).map(f64::from).collect();
    for (outcome, word) in [
        (StudentT::fit(&light), "`normal`"),
        (NegativeBinomial::fit(&[3.0, 4.0, 4.0, 5.0]), "`poisson`"),
        (Normal::fit(&[0.1; 7]), "every value is 0.1"),
        (Gumbel::fit(&[2.0; 7]), "every value is 2"),
        (Weibull::fit(Sample::new(&[1.0, 2.0]).right_censored(&[0.0, 0.0])), "censored"),
        (Uniform::fit(Sample::new(&[1.0, 2.0]).right_censored(&[0.0, 0.0])), "censored"),
        (GeneralizedPareto::fit(&[0.97, 0.98, 0.99, 1.0]), "`shape`"),
    ] {
        let error = outcome.unwrap_err();
        assert!(
            error.kind() == ErrorKind::NoMaximum && error.to_string().contains(word),
            "{error:?}"
        );
    }
}

#[test]
fn a_large_sorted_sample_gives_the_same_fit_as_a_shuffled_one() -> Outcome {
    let x = draws(&Gev::new(10.0, 2.0, -0.2)?, 60_000, 4);
    let (shuffled, sorted) = (Gev::fit(&x)?, Gev::fit(Sample::new(&x).in_order())?);
    assert_close(sorted.estimate("shape")?, shuffled.estimate("shape")?, 1e-9);
    assert_close(std_error(&sorted, "shape"), std_error(&shuffled, "shape"), 1e-6);
    Ok(())
}

#[test]
fn families_that_share_a_sample_fit_it_as_each_does_alone() -> Outcome {
    let mut x = draws(&LogLogistic::new(3.0, 2.0)?, 30_000, 5);
    x[123] = -0.25;
    let events: Vec<f64> = (0..x.len()).map(|row| f64::from(row % 3 == 0)).collect();
    let fitters = [Fitter::new(StudentT), Fitter::new(Laplace), Fitter::new(Gamma)];
    for sample in [Sample::new(&x), Sample::new(&x).right_censored(&events)] {
        let mut shared = Fitter::fit_each(&fitters, &sample);
        assert_eq!(shared.pop().unwrap().unwrap_err().row(), Some(123));
        for (fitter, shared) in fitters.iter().zip(shared) {
            let (shared, alone) = (shared?, fitter.fit(&sample)?);
            assert_eq!(shared.sample().values(), x);
            assert_close(shared.estimate("scale")?, alone.estimate("scale")?, 1e-9);
            // The plain sum over every row.
            let height = shared.distribution().log_likelihood(&sample)?;
            assert_close(shared.log_likelihood(), height, 1e-14);
        }
    }
    Ok(())
}

#[test]
fn a_large_laplace_fit_is_at_the_median_of_a_sorted_copy() -> Outcome {
    let smooth = draws(&Gamma::new(2.0, 1.0)?, 70_001, 3);
    let tied: Vec<f64> = smooth.iter().map(|x| x.round()).collect();
    // Every row that a subsample would take is far from the median.
    let mut misleading = smooth.clone();
    mle_core::chunks::spread(smooth.len(), 4096).for_each(|row| misleading[row] += 100.0);
    let halves: Vec<f64> = (0..70_000).map(|row| f64::from(row % 2)).collect();
    for x in [&smooth[..], &smooth[1..], &tied, &misleading, &halves] {
        let mut sorted = x.to_vec();
        sorted.sort_by(f64::total_cmp);
        let median = sorted[(x.len() - 1) / 2].midpoint(sorted[x.len() / 2]);
        assert_eq!(Laplace::fit(x)?.estimate("location")?, median);
    }
    Ok(())
}

#[test]
fn a_large_censored_exponential_has_its_events_over_its_time_at_risk() -> Outcome {
    let x = draws(&Exponential::new(2.0)?, 100_000, 5);
    let events: Vec<f64> = (0..100_000).map(|row| f64::from(row > 40_000 && row % 3 > 0)).collect();
    let fit = Exponential::fit(Sample::new(&x).right_censored(&events))?;
    assert_close(fit.estimate("rate")?, events.iter().sum::<f64>() / x.iter().sum::<f64>(), 1e-12);
    Ok(())
}

#[test]
fn a_log_logistic_far_from_0_is_the_logistic_of_its_logarithms() -> Outcome {
    // mpmath, 40 digits: −(x / scale)^shape.
    assert_close(Weibull::new(3e8, 1e9 + 0.25)?.ln_survival(1e9 + 3.0), -2.2818807622701573, 1e-15);
    for seed in 0..4 {
        let x = draws(&Logistic::new(1e9, 1.0)?, 50_000, seed);
        let logs: Vec<f64> = x.iter().map(|x| ((x - 1e9) / 1e9).ln_1p()).collect();
        let shape = LogLogistic::fit(&x)?.estimate("shape")?;
        assert_close(shape, Logistic::fit(&logs)?.estimate("scale")?.recip(), 1e-7);

        // The window's one row counts as much as all the rest, and so does its rounding.
        let (x, logs): (Vec<f64>, Vec<f64>) =
            x.iter().zip(&logs).filter(|(x, _)| **x > 1e9).unzip();
        let fit = LogLogistic::fit(Sample::new(&x).truncated(1e9, f64::INFINITY))?;
        let of_logs = Logistic::fit(Sample::new(&logs).truncated(0.0, f64::INFINITY))?;
        assert_close(fit.estimate("shape")?, of_logs.estimate("scale")?.recip(), 1e-6);
        Weibull::fit(Sample::new(&x).truncated(1e9, f64::INFINITY))?;
    }
    Ok(())
}

#[test]
fn a_censored_gamma_that_is_all_but_normal_says_so() -> Outcome {
    let x = draws(&Normal::new(1e9, 5.0)?, 100, 1);
    let events: Vec<f64> = (0..100).map(|row| f64::from(row % 3 > 0)).collect();
    let error = Gamma::fit(Sample::new(&x).right_censored(&events)).unwrap_err();
    assert!(error.to_string().contains("fit `normal`"), "{error}");
    Ok(())
}
