//! What large samples are spared, against plain sums over every row.

use mle_core::{
    AnyFamily, Cauchy, Distribution, Gamma, Goodness, Laplace, Likelihood, Mixture,
    NegativeBinomial, Normal, Objective, Order, Pareto, Result, Sample, StudentT,
};

use crate::{assert_close, members, quantiles};

const ROWS: usize = 12_000;

/// The value agrees to a few roundings of each row, and each derivative to 1e-12 of the rows' own.
#[track_caller]
fn assert_same(family: &AnyFamily, values: &[f64], sample: &Sample) -> Result<()> {
    let plain = Likelihood::new(family, sample)?;
    let condensed = Likelihood::new(family, sample)?.expecting(1_000_000);
    let what = format!("{family:?} at {values:?}");
    for order in [Order::Value, Order::Hessian] {
        let (got, want) = (condensed.evaluate(values, order), plain.evaluate(values, order));
        if !want.value.is_finite() {
            assert!(!got.value.is_finite(), "{what}: {}", got.value);
            continue;
        }
        let miss = (got.value - want.value).abs();
        assert!(miss <= 16.0 * want.noise, "{what}: off by {miss:e}, beside {:e}", want.noise);
        let size = |i: usize| want.hessian[(i, i)].abs().sqrt() + plain.count().sqrt() * 1e-3;
        let free = || (0..want.gradient.len()).filter(|&i| size(i).is_finite());
        for i in free() {
            let scale = size(i) * plain.count().sqrt() + want.gradient[i].abs();
            let miss = (got.gradient[i] - want.gradient[i]).abs() / scale;
            assert!(miss < 1e-12, "{what}: score {i} is off by {miss:e}");
            for j in free() {
                let miss = (got.hessian[(i, j)] - want.hessian[(i, j)]).abs();
                let miss = miss / (size(i) * size(j) + want.hessian[(i, j)].abs());
                assert!(miss < 1e-11, "{what}: curvature {i}, {j} is off by {miss:e}");
            }
        }
    }
    Ok(())
}

/// Quantiles with uneven gaps, out of order.
fn rows(member: &Distribution) -> Vec<f64> {
    let all = quantiles(member, 2 * ROWS);
    (0..ROWS).map(|row| all[2 * (row * 7919 % ROWS) + row * row / 3 % 2]).collect()
}

#[test]
fn every_family_keeps_its_digits_on_every_kind_of_sample() -> Result<()> {
    let events: Vec<f64> = (0..ROWS).map(|row| f64::from(row % 4 == 0)).collect();
    let weights: Vec<f64> = (0..ROWS).map(|row| (row % 7) as f64 + 0.5).collect();
    let wide = [
        NegativeBinomial::new(1e7, 2.5)?,
        Distribution::new(AnyFamily::named("rounded-gamma")?, [2.5, 1e-7])?,
    ];
    for member in members().into_iter().chain(wide) {
        let x = rows(&member);
        let entries: Vec<f64> = x.iter().map(|x| x - 0.1 * x.abs()).collect();
        for sample in [
            Sample::new(&x),
            Sample::new(&x).right_censored(&events).weighted(&weights),
            Sample::new(&x).left_censored(&events).entered_at(&entries),
        ] {
            if Likelihood::new(member.family(), &sample).is_ok() {
                assert_same(member.family(), member.values(), &sample)?;
            }
        }
    }
    Ok(())
}

#[test]
fn awkward_data_and_parameters_keep_their_digits() -> Result<()> {
    let (heavy, skewed) = (rows(&Cauchy::new(0.0, 1.0)?), rows(&Gamma::new(0.3, 1.0)?));
    let offset: Vec<f64> = heavy.iter().map(|x| x + 1e9).collect();
    let tied: Vec<f64> = heavy.iter().map(|x| x.round()).collect();
    let crowded: Vec<f64> = (0..ROWS).map(|row| 1.0 + (row % 5) as f64 * f64::EPSILON).collect();
    for (member, x) in [
        // Far rows dwarf the rest.
        (Normal::new(0.0, 1.0)?, &heavy),
        (StudentT::new(1e9, 1.0, 2.0)?, &offset),
        (StudentT::new(0.3, 1e-9, 0.5)?, &heavy),
        (StudentT::new(0.0, 1.0, 1e7)?, &skewed),
        (StudentT::new(0.0, 1.0, 2.0)?, &tied),
        (StudentT::new(0.0, 1.0, 2.0)?, &crowded),
        // The value is linear, but the score in the shape is not.
        (mle_core::Weibull::new(1.0, 2.0)?, &skewed),
        // A corner that the value barely shows.
        (Laplace::new(heavy.iter().copied().fold(0.0, f64::min).next_up(), 1.0)?, &heavy),
        (Laplace::new(heavy[7].next_down(), 1.0)?, &heavy),
        // A narrow component hides between the nodes of a panel that is otherwise smooth.
        (
            Mixture::new([(0.999, Normal::new(0.0, 50.0)?), (0.001, Normal::new(0.3, 1e-3)?)])?,
            &heavy,
        ),
        (Mixture::new([(0.6, Gamma::new(0.3, 1.0)?), (0.4, Gamma::new(9e3, 3e4)?)])?, &skewed),
        // Some rows are impossible.
        (Pareto::new(0.01, 1.0)?, &skewed),
    ] {
        assert_same(member.family(), member.values(), &Sample::new(x))?;
    }
    Ok(())
}

#[test]
fn the_distances_of_a_large_sample_match_their_definitions() -> Result<()> {
    for member in members().into_iter().filter(|member| !member.family().support().whole) {
        let (mut x, n) = (quantiles(&member, 3 * ROWS), 2.0 * ROWS as f64);
        let mut kept = (0..).map(|row| row % 3 > 0);
        x.retain(|_| kept.next() == Some(true));
        let (mut want, got) = ([0.0, 1.0 / (12.0 * n), 0.0], member.goodness_of_fit(&x)?);
        for (row, &x) in x.iter().enumerate() {
            let (share, cdf) = ((row as f64 + 0.5) / n, member.cdf(x));
            want[0] = ((cdf - share).abs() + 0.5 / n).max(want[0]);
            want[1] += (cdf - share).powi(2);
            want[2] -= 1.0 + 2.0 * (share * cdf.ln() + (1.0 - share) * member.ln_survival(x));
        }
        let Goodness::Density { ks, cramer_von_mises, anderson_darling } = got else { panic!() };
        assert_close(ks, want[0], 1e-14, &member);
        assert_close(cramer_von_mises, want[1], 1e-14, &member);
        assert_close(anderson_darling, want[2], 1e-10, &member);
    }
    Ok(())
}

#[test]
fn a_copy_in_order_holds_the_same_rows() {
    let signed = [2.0, -0.5, f64::INFINITY, -3.0, 0.0, f64::NEG_INFINITY, 1e-310];
    let sorted = [f64::NEG_INFINITY, -3.0, -0.5, 0.0, 1e-310, 2.0, f64::INFINITY];
    assert_eq!(Sample::new(&signed).in_order().values(), sorted);
    let tied = Sample::new(&[2.0, 1.0, 2.0, 2.0, 1.0]).in_order();
    assert_eq!((tied.values(), tied.weights()), (&[1.0, 2.0][..], Some(&[2.0, 3.0][..])));
    let censored = Sample::new(&[2.0, 1.0]).right_censored(&[0.0, 1.0]).in_order();
    assert_eq!([censored.bounds(0), censored.bounds(1)], [(1.0, 1.0), (2.0, f64::INFINITY)]);
}
