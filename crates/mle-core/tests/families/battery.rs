//! What every family must keep.

use mle_core::{
    AnyFamily, Categorical, Distribution, Domain, ErrorKind, Estimator, Likelihood, Objective,
    Order, Sample,
};

use crate::{assert_close, members, quantiles};

#[test]
fn densities_and_tails_match_mpmath() {
    // From xtask/reference/families.py: textbook formulas at 120 digits.
    for line in include_str!("mpmath.txt").lines() {
        let (name, rest) = line.split_once(' ').unwrap();
        let numbers: Vec<f64> = rest.split(' ').filter_map(|word| word.parse().ok()).collect();
        let (parameters, &[x, density, cdf, survival]) = numbers.split_last_chunk().unwrap();
        let member = Distribution::new(AnyFamily::named(name).unwrap(), parameters).unwrap();
        let summed = |sample: Sample| member.log_likelihood(sample).unwrap();
        let (value, zero) = ([x], [0.0]);
        for (got, want) in [
            (member.ln_density(x), density),
            (member.ln_cdf(x), cdf),
            (member.ln_survival(x), survival),
            (summed(Sample::new(&value)), density),
            (summed(Sample::new(&value).left_censored(&zero)), cdf),
            (summed(Sample::new(&value).right_censored(&zero)), survival),
        ] {
            assert_close(got, want, 2e-12, line);
        }
    }
}

/// Σ g(x) f(x) over the whole numbers, or ∫ g(x) f(x) dx by Simpson's rule between quantiles.
fn expectation(member: &Distribution, g: impl Fn(f64) -> f64) -> f64 {
    let term = |x: f64| g(x) * member.density(x);
    if member.family().support().whole {
        return (0..3000).map(|x| term(f64::from(x))).sum();
    }
    let mut cuts: Vec<f64> = (-1500..=1500)
        .map(|k| member.quantile(1.0 / (1.0 + (f64::from(-k) / 50.0).exp())))
        .collect();
    // A density may have a corner at its first parameter.
    cuts.extend(Some(member.values()[0]).filter(|corner| (cuts[0]..cuts[3000]).contains(corner)));
    cuts.sort_by(f64::total_cmp);
    cuts.windows(2)
        .map(|cut| {
            (cut[1] - cut[0]) / 6.0
                * (term(cut[0]) + 4.0 * term(0.5 * (cut[0] + cut[1])) + term(cut[1]))
        })
        .sum()
}

#[test]
fn the_mass_is_one_and_the_moments_are_its_own() {
    let colours =
        Distribution::new(Categorical::new(["a", "b", "c"]).unwrap(), [0.2, 0.5, 0.3]).unwrap();
    for member in members().into_iter().chain([colours]) {
        assert_close(expectation(&member, |_| 1.0), 1.0, 1e-7, &member);
        let window = member.truncated(member.quantile(0.2), member.quantile(0.9)).unwrap();
        assert_close(expectation(&window, |_| 1.0), 1.0, 1e-7, &window);
        if member.family().name() != "cauchy" {
            assert_close(expectation(&member, |x| x), member.mean(), 1e-6, &member);
            assert_close(
                expectation(&member, |x| (x - member.mean()).powi(2)),
                member.variance(),
                1e-5,
                &member,
            );
        }
    }
}

#[test]
fn the_cdf_and_the_quantile_invert_each_other() {
    for member in members() {
        for p in [1e-6, 0.01, 0.3, 0.5, 0.8, 0.999_999] {
            let x = member.quantile(p);
            assert_close(member.cdf(x) + member.survival(x), 1.0, 1e-14, &member);
            if member.family().support().whole {
                assert!(member.cdf(x - 1.0) < p && p <= member.cdf(x) + 1e-15, "{member} at {p}");
                assert_eq!(member.quantile(member.cdf(x)), x, "{member} at {p}");
            } else {
                assert_close(member.cdf(x) / p, 1.0, 1e-9, &member);
            }
        }
        assert_eq!(
            (member.cdf(f64::NEG_INFINITY), member.cdf(f64::INFINITY)),
            (0.0, 1.0),
            "{member}"
        );
        assert!(member.quantile(1.5).is_nan() && member.cdf(f64::NAN).is_nan(), "{member}");
    }
}

#[test]
fn derivatives_match_finite_differences_for_every_kind_of_row() {
    for member in members() {
        let x = quantiles(&member, 24);
        let ends = |row: usize| match row % 4 {
            0 => (x[row], x[row]),
            1 => (f64::NAN, x[row]),
            2 => (x[row], f64::NAN),
            _ => (x[row - 3], x[row]),
        };
        let (lower, upper): (Vec<f64>, Vec<f64>) = (0..24).map(ends).unzip();
        let weights: Vec<f64> = (0..24).map(|row| f64::from(row % 3)).collect();
        let sample = Sample::between(lower, upper)
            .weighted(weights)
            .truncated(member.quantile(0.005), member.quantile(0.995));
        let likelihood = Likelihood::new(member.family(), sample).unwrap();
        let exact = likelihood.evaluate(member.values(), Order::Hessian);

        let parameters = member.family().parameters();
        let free = || (0..parameters.len()).filter(|&i| parameters[i].domain != Domain::Whole);
        for i in free() {
            let step = 2e-6 * member.values()[i].abs().max(1.0);
            let [up, down] = [step, -step].map(|step| {
                let mut values = member.values().to_vec();
                values[i] += step;
                likelihood.evaluate(&values, Order::Gradient)
            });
            assert_close(exact.gradient[i], (up.value - down.value) / (2.0 * step), 1e-6, &member);
            for j in free() {
                assert_close(
                    exact.hessian[(i, j)],
                    (up.gradient[j] - down.gradient[j]) / (2.0 * step),
                    1e-5,
                    &member,
                );
            }
        }
    }
}

fn estimator_for(member: &Distribution) -> Option<Estimator> {
    let known = member
        .family()
        .parameters()
        .iter()
        .zip(member.values())
        .filter(|(parameter, _)| parameter.domain == Domain::Whole);
    Estimator::knowing(member.family(), &known.map(|(_, &value)| value).collect::<Vec<_>>()).ok()
}

#[test]
fn statistics_merge_to_those_of_all_the_rows() {
    for member in members() {
        let Some(mut whole) = estimator_for(&member) else { continue };
        let x = quantiles(&member, 300);
        let (mut left, mut right) = (whole.clone(), whole.clone());
        whole.update(&x).unwrap();
        x[..100].chunks(7).for_each(|piece| left.update(piece).unwrap());
        right
            .update(
                Sample::new([&x[100..], &[f64::NAN]].concat())
                    .weighted([vec![1.0; 200], vec![0.0]].concat()),
            )
            .unwrap();
        #[cfg(feature = "serde")]
        let right: Estimator =
            serde_json::from_str(&serde_json::to_string(&right).unwrap()).unwrap();
        left.merge(&right).unwrap();
        for (got, want) in
            left.estimate().unwrap().values().iter().zip(whole.estimate().unwrap().values())
        {
            assert_close(*got, *want, 1e-12, &member);
        }
    }
}

#[test]
fn bad_parameters_and_bad_values_are_refused() {
    for member in members() {
        for bad in [f64::NAN, f64::INFINITY] {
            let mut values = member.values().to_vec();
            values[0] = bad;
            assert_eq!(
                Distribution::new(member.family(), values).unwrap_err().kind(),
                ErrorKind::InvalidArgument
            );
            let error = member.log_likelihood(&[member.quantile(0.5), bad]).unwrap_err();
            assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidData, Some(1)), "{member}");
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn distributions_survive_json() {
    for member in members() {
        for member in [member.truncated(member.quantile(0.2), f64::INFINITY).unwrap(), member] {
            assert_eq!(
                serde_json::from_str::<Distribution>(&serde_json::to_string(&member).unwrap())
                    .unwrap(),
                member
            );
        }
    }
    assert!(
        serde_json::from_str::<Distribution>(r#"{"family": {"name": "gamma"}, "values": [-1, 1]}"#)
            .is_err()
    );
}
