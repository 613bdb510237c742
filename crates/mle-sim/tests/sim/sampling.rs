use mle_core::{
    AnyFamily, Categorical, Distribution, Domain, Family, Gamma, Normal, Parameter, Poisson, Real,
    Result, Sketch, Support, Uniform,
};
use mle_sim::{Sampler, Seed};

const DRAWS: usize = 100_000;

/// Holds the share of draws at or below each of 400 order statistics to the CDF. By the inequality
/// of Dvoretzky, Kiefer and Wolfowitz, a right sampler fails with probability under 3e-6.
pub(crate) fn assert_follows(mut draws: Vec<f64>, cdf: impl Fn(f64) -> f64, what: &str) {
    assert!(draws.iter().all(|x| x.is_finite()), "{what}");
    draws.sort_by(f64::total_cmp);
    let count = draws.len() as f64;
    for &x in draws.iter().step_by(draws.len() / 400) {
        // The largest draws may stand for all that lies beyond the last float.
        if x.abs() == f64::MAX || x == 1.0_f64.next_down() {
            continue;
        }
        let share = draws.partition_point(|&draw| draw <= x) as f64 / count;
        assert!(
            (share - cdf(x)).abs() < 2.6 / count.sqrt(),
            "{what} at {x:e}: {share}, not {}",
            cdf(x)
        );
    }
}

pub(crate) fn check(distribution: &Distribution, count: usize, seed: Seed) -> Result<()> {
    let (sampler, what) = (Sampler::new(distribution)?, distribution.to_string());
    let draws = sampler.draw(count, seed).into_vec();
    for fewer in [0, 1, 33, 200, 9_000] {
        assert_eq!(sampler.draw(fewer, seed), draws[..fewer], "{what}");
    }
    assert!(draws.iter().all(|&x| distribution.family().support().contains(x)), "{what}");
    assert_follows(draws, |x| distribution.cdf(x), &what);
    Ok(())
}

/// An ordinary member of each family first, then extreme ones.
const MEMBERS: &[(&str, &[&[f64]])] = &[
    ("bernoulli", &[&[0.3], &[0.0], &[1.0], &[1e-3]]),
    (
        "binomial",
        &[&[0.3, 20.0], &[1.0, 5.0], &[0.4, 1e9], &[0.999, 1e12], &[0.5, 1e15], &[1e-14, 1e15]],
    ),
    ("poisson", &[&[4.0], &[0.0], &[1e-3], &[1e4], &[1e7], &[1e11], &[1e15]]),
    ("geometric", &[&[0.2], &[1.0], &[1e-12]]),
    ("negative-binomial", &[&[6.0, 2.0], &[1e6, 0.01], &[3.0, 1e9], &[1e9, 50.0]]),
    ("normal", &[&[1.0, 2.0], &[1e9, 1e-3], &[0.0, 1e300]]),
    ("log-normal", &[&[1.0, 0.5], &[0.0, 400.0]]),
    ("exponential", &[&[0.5], &[1e-300], &[1e300]]),
    ("gamma", &[&[2.5, 0.5], &[1.0, 1.0], &[0.3, 7.0], &[1e-3, 1.0], &[1e14, 1e-5]]),
    ("weibull", &[&[1.5, 3.0], &[0.01, 1.0], &[1e6, 1e-9]]),
    ("beta", &[&[2.0, 5.0], &[0.5, 0.5], &[1e-3, 2.0], &[0.2, 1e9], &[1e10, 1e10]]),
    ("uniform", &[&[-1.0, 4.0], &[1e9, 1e9 + 1.0]]),
    ("student-t", &[&[1.0, 2.0, 4.0], &[0.0, 1.0, 0.05], &[0.0, 1.0, 1e12]]),
    ("laplace", &[&[1.0, 2.0]]),
    ("cauchy", &[&[1.0, 2.0]]),
    ("logistic", &[&[1.0, 2.0]]),
    ("gumbel", &[&[1.0, 2.0]]),
    ("log-logistic", &[&[3.0, 2.0], &[0.05, 1.0]]),
    ("inverse-gaussian", &[&[2.0, 5.0], &[1e8, 1.0], &[1.0, 1e-12], &[1.0, 1e6]]),
    ("pareto", &[&[1.0, 2.5], &[1.0, 0.05]]),
    ("gev", &[&[1.0, 2.0, 0.2], &[0.0, 1.0, 0.0], &[0.0, 1.0, -2.0]]),
    ("generalized-pareto", &[&[2.0, 0.2], &[1.0, 0.0], &[1.0, -0.9]]),
];

#[test]
fn every_family_follows_its_cdf_at_ordinary_and_extreme_parameters() -> Result<()> {
    for (index, family) in AnyFamily::all().into_iter().enumerate() {
        let members = MEMBERS.iter().find(|(name, _)| *name == family.name());
        for values in members.map_or(&[][..], |members| members.1) {
            check(&Distribution::new(&family, *values)?, DRAWS, Seed(1).child(index))?;
        }
    }
    check(
        &Distribution::new(Categorical::new(["a", "b", "c", "d"])?, [0.2, 0.0, 0.8, 0.0])?,
        DRAWS,
        Seed(2),
    )
}

#[test]
fn truncated_and_rounded_families_follow_their_cdfs() -> Result<()> {
    for (index, (name, members)) in MEMBERS.iter().enumerate() {
        let (whole, seed) =
            (Distribution::new(AnyFamily::named(name)?, members[0])?, Seed(3).child(index));
        for (from, to) in [(0.3, 0.9), (0.9, 0.999_999), (1e-9, 0.05)] {
            check(&whole.truncated(whole.quantile(from), whole.quantile(to))?, DRAWS / 5, seed)?;
        }
        if !whole.family().support().whole {
            let rounded = AnyFamily::named(&format!("rounded-{name}"))?;
            check(&Distribution::new(rounded, members[0])?, DRAWS / 5, seed)?;
        }
    }
    check(&Normal::new(0.0, 1.0)?.truncated(40.0, f64::INFINITY)?, DRAWS, Seed(4))?;
    check(&Gamma::new(2.0, 1.0)?.truncated(2000.0, 2000.001)?, DRAWS, Seed(5))?;
    check(&Poisson::new(1e-4)?.truncated(1.0, f64::INFINITY)?, DRAWS, Seed(6))?;
    check(&Poisson::new(1e8)?.truncated(1.0002e8, f64::INFINITY)?, DRAWS / 5, Seed(7))
}

#[test]
fn draws_do_not_depend_on_the_number_of_threads() -> Result<()> {
    let distribution = Gamma::new(0.7, 2.0)?.truncated(3.0, 9.0)?;
    let on = |threads| {
        crate::on_threads(threads, || {
            Sampler::new(&distribution).map(|sampler| sampler.draw(DRAWS, Seed(8)))
        })
    };
    assert_eq!(on(1)?, on(3)?);
    Ok(())
}

#[test]
fn neighbouring_draws_and_seeds_are_uncorrelated() -> Result<()> {
    let sampler = Sampler::new(&Normal::new(0.0, 1.0)?)?;
    let draws = sampler.draw(2 * DRAWS, Seed(0));
    let others = [Seed(1), Seed(0).child(0), Seed(0).child(1)]
        .map(|seed| sampler.draw(DRAWS, seed).into_vec());
    let lagged = [1, 8, 16, 32, 8192].map(|lag| draws[lag..][..DRAWS].to_vec());
    for other in others.iter().chain(&lagged) {
        let pairs = || draws.iter().zip(other);
        let products: f64 = pairs().map(|(a, b)| a * b).sum();
        let squares: f64 = pairs().map(|(a, b)| (a * a - 1.0) * (b * b - 1.0) / 2.0).sum();
        assert!(products.abs().max(squares.abs()) < 4.5 * (DRAWS as f64).sqrt());
    }
    Ok(())
}

#[test]
fn a_sampler_is_a_rand_distribution() -> Result<()> {
    use rand::distr::Distribution;
    let gamma = Gamma::new(3.0, 2.0)?;
    let draws = Sampler::new(&gamma)?.sample_iter(Seed(9).rng()).take(DRAWS / 5).collect();
    assert_follows(draws, |x| gamma.cdf(x), "one at a time");
    Ok(())
}

#[test]
fn seeded_draws_are_pinned() -> Result<()> {
    // From a Python transcription of SplitMix64, xoshiro256++, and Box and Muller's transform.
    assert_eq!(Sampler::new(&Uniform::new(0.0, 1.0)?)?.draw(1, Seed(7)), [0.6590417676817525]);
    crate::assert_near(
        Sampler::new(&Normal::new(0.0, 1.0)?)?.draw(1, Seed(7))[0],
        0.9064490250923272,
        1e-14,
    );
    Ok(())
}

#[test]
fn far_tails_have_their_share() -> Result<()> {
    // Sup-norm tests cannot see tails. The count beyond a quantile is Poisson, with a mean of 100.
    let tables =
        [Gamma::new(3.0, 1.0)?.truncated(9.0, 1e9)?, Gamma::new(2e5, 1.0)?.truncated(0.0, 1.99e5)?];
    for of in
        [Normal::new(0.0, 1.0)?, Gamma::new(1.0, 1.0)?, Gamma::new(0.5, 1.0)?, Poisson::new(2e5)?]
            .iter()
            .chain(&tables)
    {
        let (sampler, [low, high]) =
            (Sampler::new(of)?, [1e-5, 1.0 - 1e-5].map(|p| of.quantile(p)));
        let (mut below, mut above) = (0.0, 0.0);
        for x in sampler.batches(10_000_000, Seed(10)).flatten() {
            (below, above) = (below + f64::from(x <= low), above + f64::from(x > high));
        }
        assert!(
            (below - 100.0_f64).abs().max((above - 100.0_f64).abs()) < 42.0,
            "{of}: {below}, {above}"
        );
    }
    Ok(())
}

/// A family with no more than a density, and with a CDF if it is asked for one.
struct Rayleigh {
    has_cdf: bool,
}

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
    fn starts(&self, _: &Sketch) -> Vec<Vec<f64>> {
        vec![vec![1.0]]
    }
    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        row[0].ln() - parameters[0].ln() * 2.0 - (row[0] / parameters[0]).square() / 2.0
    }
    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        if self.has_cdf {
            (-(x / parameters[0]).square() / 2.0).ln_1m_exp()
        } else {
            f64::NAN.into()
        }
    }
}

#[test]
fn a_family_of_ones_own_is_sampled_by_its_cdf_or_refused() -> Result<()> {
    let draws =
        Sampler::new(&Distribution::new(Rayleigh { has_cdf: true }, [3.0])?)?.draw(DRAWS, Seed(11));
    let uniforms = Sampler::new(&Uniform::new(0.0, 1.0)?)?.draw(DRAWS, Seed(11));
    for (x, u) in draws.into_iter().zip(uniforms) {
        crate::assert_near(x, 3.0 * (-2.0 * (-u).ln_1p()).sqrt(), 1e-10 * x);
    }
    let refusal =
        Sampler::new(&Distribution::new(Rayleigh { has_cdf: false }, [3.0])?).unwrap_err();
    assert!(refusal.cause().contains("no CDF"));
    Ok(())
}

#[test]
fn counts_too_many_for_a_table_are_exactly_their_quantiles() -> Result<()> {
    let uniforms = Sampler::new(&Uniform::new(0.0, 1.0)?)?.draw(5_000, Seed(12));
    let geometric = mle_core::Geometric::new(1e-3)?.truncated(5e3, 1e9)?;
    for of in [geometric, Poisson::new(1e8)?.truncated(1.0002e8, f64::INFINITY)?] {
        let draws = Sampler::new(&of)?.draw(5_000, Seed(12));
        assert!(draws.into_iter().eq(uniforms.iter().map(|&u| of.quantile(u))), "{of}");
    }
    Ok(())
}

#[test]
fn a_window_that_no_plain_draw_rounds_into_is_still_sampled() -> Result<()> {
    let lower = 1e20_f64.next_up();
    let window = Normal::new(1e20, 1.0)?.truncated(lower, f64::INFINITY)?;
    let draws = Sampler::new(&window)?.draw(5, Seed(13));
    assert!(draws.iter().all(|x| (lower..=lower.next_up()).contains(x)), "{draws:?}");
    Ok(())
}

#[test]
fn millions_of_draws_are_the_same_in_their_own_pages_as_in_a_buffer() -> mle_core::Result<()> {
    let (sampler, mut buffer) = (Sampler::new(&Normal::new(0.0, 1.0)?)?, vec![0.0; 1_200_001]);
    sampler.fill(&mut buffer, Seed(3));
    assert!(sampler.draw(buffer.len(), Seed(3)).into_vec() == buffer);
    Ok(())
}

#[test]
fn a_window_that_no_draw_reaches_is_sampled_by_its_quantiles() -> Result<()> {
    // The CDF of so degenerate a gamma has underflowed, and puts mass where its draws never fall.
    let family = mle_core::Truncated::new(mle_core::Gamma, 0.1, 9.0)?;
    let draws = Sampler::new(&Distribution::new(family, [5e-324, 5e-324])?)?.draw(20, Seed(1));
    assert!(draws.iter().all(|draw| (0.1..=9.0).contains(draw)), "{draws:?}");
    Ok(())
}
