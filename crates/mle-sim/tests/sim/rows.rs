use mle_core::*;
use mle_sim::{Sampler, Seed};

use crate::sampling::{assert_follows, check};

const DRAWS: usize = 50_000;

/// Holds a weighted sum of the columns to its known distribution.
fn assert_sum(sampler: &Sampler, weights: &[f64], expected: &Distribution) {
    let draws = sampler.draw(DRAWS, Seed(1));
    assert_eq!(sampler.draw(41, Seed(1)), draws[..41 * weights.len()]);
    let sum = |row: &[f64]| row.iter().zip(weights).map(|(x, weight)| x * weight).sum();
    let sums = draws.chunks(sampler.columns()).map(sum).collect();
    assert_follows(sums, |x| expected.cdf(x), &format!("{weights:?}"));
}

#[test]
fn mixtures_follow_their_cdfs() -> Result<()> {
    let humps = Mixture::new([
        (0.3, Normal::new(0.0, 1.0)?),
        (0.69, Normal::new(50.0, 2.0)?),
        (0.01, Normal::new(60.0, 0.01)?),
    ])?;
    check(&humps, DRAWS, Seed(1))?;
    check(&humps.truncated(2.0, 46.0)?, DRAWS, Seed(2))?;
    check(&Mixture::new([(0.5, Poisson::new(0.5)?), (0.5, Poisson::new(30.0)?)])?, DRAWS, Seed(3))
}

#[test]
fn sums_of_a_multivariate_normals_columns_are_normal() -> Result<()> {
    let family = MultivariateNormal::new(["a", "b", "c"])?;
    let of =
        |first| Distribution::new(family.clone(), [first, 2.0, 3.0, 4.0, 1.0, -1.0, 2.0, 0.5, 9.0]);
    let sampler = Sampler::new(&of(1.0)?)?;
    assert_sum(&sampler, &[0.0, 0.0, 1.0], &Normal::new(3.0, 3.0)?);
    assert_sum(&sampler, &[1.0, -1.0, 0.0], &Normal::new(-1.0, 2.0)?);
    assert_sum(&sampler, &[1.0, 1.0, 1.0], &Normal::new(6.0, 4.0)?);

    let mixed = Sampler::new(&Mixture::new([(0.25, of(1.0)?), (0.75, of(21.0)?)])?)?;
    let expected = Mixture::new([(0.25, Normal::new(6.0, 4.0)?), (0.75, Normal::new(26.0, 4.0)?)])?;
    assert_sum(&mixed, &[1.0, 1.0, 1.0], &expected);
    Ok(())
}

#[test]
fn sums_of_shares_are_betas_and_sums_of_counts_are_binomials() -> Result<()> {
    let labels = ["a", "b", "c"];
    let shares = Sampler::new(&Distribution::new(Dirichlet::new(labels)?, [0.01, 2.0, 5.0])?)?;
    assert_sum(&shares, &[1.0, 0.0, 0.0], &Beta::new(0.01, 7.0)?);
    assert_sum(&shares, &[1.0, 0.0, 1.0], &Beta::new(5.01, 2.0)?);

    let multinomial = Distribution::new(Multinomial::new(labels)?, [0.2, 0.3, 0.5])?;
    let counts = Sampler::with_total(&multinomial, 40)?;
    assert_sum(&counts, &[0.0, 1.0, 0.0], &Binomial::new(0.3, 40.0)?);
    assert_sum(&counts, &[1.0, 0.0, 1.0], &Binomial::new(0.7, 40.0)?);
    assert!(Sampler::new(&multinomial).is_err());
    Ok(())
}

#[test]
fn batches_and_buffers_hold_the_same_draws() -> Result<()> {
    let sampler = Sampler::new(&Distribution::new(Dirichlet::new(["a", "b", "c"])?, [1.0; 3])?)?;
    let draws = sampler.draw(400_001, Seed(4));
    assert!(sampler.batches(400_001, Seed(4)).count() > 2);
    assert!(sampler.batches(400_001, Seed(4)).flatten().eq(draws.iter().copied()));
    let mut buffer = [-1.0; 8];
    sampler.fill(&mut buffer, Seed(4));
    assert_eq!(buffer[..], [&draws[..6], &[-1.0; 2]].concat());
    Ok(())
}
