//! One battery for every family, and the engine, samples and statistics that serve them all.

mod battery;
mod condensed;
mod engine;
mod samples;
mod tables;

use mle_core::{AnyFamily, Distribution};

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64, what: impl std::fmt::Display) {
    let is_close = got == want || (got - want).abs() <= tolerance * want.abs().max(1.0);
    assert!(is_close, "{what}: got {got}, wanted {want}");
}

/// An ordinary member of every registered family. A new family gets one from its domains.
fn members() -> Vec<Distribution> {
    let member = |family: AnyFamily| {
        let value =
            |(index, parameter): (usize, &mle_core::Parameter)| match parameter.domain.ends() {
                (0.0, 1.0) => 0.3,
                (1.0, _) => 12.0,
                (0.0, _) => [5.5, 4.5, 7.0][index],
                _ if parameter.name == "shape" => 0.1,
                _ => [-0.4, 1.3][index],
            };
        let mut values: Vec<f64> = family.parameters().iter().enumerate().map(value).collect();
        if family.name() == "log-normal" {
            values[1] = 0.5;
        }
        Distribution::new(family, values).unwrap()
    };
    let mut members: Vec<Distribution> = AnyFamily::all().into_iter().map(member).collect();
    members.push(member(AnyFamily::named("rounded-gamma").unwrap()));
    members.push(mle_core::Gamma::new(400.0, 3.0).unwrap());
    members.push(mle_core::Beta::new(400.0, 300.0).unwrap());
    members.push(mle_core::Gev::new(0.0, 1.0, -0.3).unwrap());
    members.push(mle_core::Gev::new(0.0, 1.0, 0.0).unwrap());
    members
}

/// `count` values at evenly spaced probabilities.
fn quantiles(distribution: &Distribution, count: usize) -> Vec<f64> {
    (0..count).map(|k| distribution.quantile((k as f64 + 0.5) / count as f64)).collect()
}
