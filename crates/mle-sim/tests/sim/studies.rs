use mle_core::Result;
use mle_optim::prelude::*;
use mle_sim::{Outcome, Seed, Study};

use crate::{assert_near, on_threads};

#[test]
fn a_normal_study_matches_theory() -> Result<()> {
    let study = Study::new(&Normal::new(5.0, 2.0)?)?.sizes([4]).replicates(40_000);
    let findings = study.fit(&Fitter::new(Normal), IntervalKind::Wald, 0.95, Seed(1))?;
    let (mean, std_dev) = (findings.sizes[0].of("mean")?, findings.sizes[0].of("std_dev")?);
    // The mean's error is standard normal, so its square has variance 2.
    assert_near(mean.rmse.value, 1.0, 4.0 * mean.rmse.error);
    assert_near(mean.bias.error, 1.0 / 200.0, 1e-4);
    assert_near(mean.rmse.error, 0.5_f64.sqrt() / 200.0, 2e-4);
    // E σ̂ = σ √(2/n) Γ(n/2) / Γ((n − 1)/2), and the interval covers where |t₃| < 1.96 √(3/4).
    assert_near(
        std_dev.bias.value,
        2.0 * (2.0 / std::f64::consts::PI).sqrt() - 2.0,
        4.0 * std_dev.bias.error,
    );
    let covered = 2.0 * StudentT::new(0.0, 1.0, 3.0)?.cdf(1.959_964 * 0.75_f64.sqrt()) - 1.0;
    let coverage = mean.coverage.unwrap();
    assert_near(coverage.value, covered, 4.0 * coverage.error);
    assert_near(coverage.error, (covered * (1.0 - covered)).sqrt() / 200.0, 1e-4);
    Ok(())
}

#[test]
fn failures_are_reported_and_results_depend_on_neither_threads_nor_other_sizes() -> Result<()> {
    let run = |sizes: &[usize]| {
        let study =
            Study::new(&Bernoulli::new(0.5)?)?.sizes(sizes.iter().copied()).replicates(4000);
        study
            .run(Seed(2), |flips, _| Ok([Outcome::new("p", Normal::fit(flips)?.estimate("mean")?)]))
    };
    let findings = on_threads(1, || run(&[1, 3]))?;
    assert_eq!(findings.sizes[1], on_threads(3, || run(&[3]))?.sizes[0]);
    // Three flips are all alike a quarter of the time, and one flip always is.
    assert_near(findings.sizes[1].failures.count() as f64, 1000.0, 110.0);
    assert!(findings.to_string().contains("At n = 1:\n4000 failed (no_maximum)"), "{findings}");
    Ok(())
}

#[test]
fn an_unknown_target_is_a_wrong_call() -> Result<()> {
    let outcome =
        Study::new(&Poisson::new(1.0)?)?.run(Seed(3), |_, _| Ok([Outcome::new("mean", 1.0)]));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}
