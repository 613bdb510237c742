//! Ways to draw from particular families that are faster than their quantiles.

use mle_core::vector::Lanes;
use mle_core::{
    Beta, Binomial, Categorical, Distribution, Error, Exponential, Family, Gamma, Geometric,
    InverseGaussian, LogNormal, NegativeBinomial, Normal, Poisson, Result, Rounded, StudentT,
    Truncated, Weibull, vectorize,
};

use super::counts::{binomial, poisson};
use super::variates::{drawn, gamma, ln_gamma, normal, uniform};
use super::{Fill, Sampler, inverse};
use crate::Seed;

/// A window with less mass than this is drawn from by its quantile, not by rejection.
const LEAST_WINDOW: f64 = 0.2;

/// A closure that is compiled into each instruction set's copy of a loop.
macro_rules! kernel {
    (|$($argument:pat_param),*| $body:expr) => {
        #[inline(always)]
        move |$($argument),*| $body
    };
}

/// Each of `source`'s draws, transformed in vector registers.
fn mapped(
    source: impl Fn(Seed, &mut [f64]) + Send + Sync + 'static,
    map: impl Fn(Lanes, f64) -> f64 + Send + Sync + 'static,
) -> Fill {
    Box::new(move |seed, out| {
        source(seed, out);
        vectorize!(|lanes| {
            for x in out {
                *x = map(lanes, *x);
            }
        });
    })
}

/// The same for two independent sources.
fn combined(
    first: impl Fn(Seed, &mut [f64]) + Send + Sync + 'static,
    second: impl Fn(Seed, &mut [f64]) + Send + Sync + 'static,
    map: impl Fn(Lanes, f64, f64) -> f64 + Send + Sync + 'static,
) -> Fill {
    Box::new(move |seed, out| {
        first(seed.child(0), out);
        let others = drawn(out.len(), |out| second(seed.child(1), out));
        vectorize!(|lanes| {
            for (x, &other) in out.iter_mut().zip(&others) {
                *x = map(lanes, *x, other);
            }
        });
    })
}

pub(super) fn is<F: Family>(distribution: &Distribution) -> bool {
    distribution.family().downcast::<F>().is_some()
}

fn ln_gamma_of(shape: f64) -> impl Fn(Seed, &mut [f64]) {
    move |seed, out| ln_gamma(shape, seed, out)
}

fn gamma_of(shape: f64, rate: f64) -> Fill {
    if shape >= 1.0 {
        return mapped(move |seed, out| gamma(shape, seed, out), move |_, x| x / rate);
    }
    let ln_rate = rate.ln();
    mapped(ln_gamma_of(shape), kernel!(|lanes, x| lanes.exp(x - ln_rate)))
}

/// The fastest sound way to draw from a univariate distribution.
pub(super) fn univariate(of: &Distribution) -> Result<Fill> {
    let within = |inner| Distribution::new(inner, of.values());
    if let Some(rounded) = of.family().downcast::<Rounded>() {
        let inner = Sampler::new(&within(rounded.inner())?)?;
        return Ok(mapped(move |seed, out| inner.piece(seed, out), |_, x| (x - 0.5).ceil() + 0.0));
    }
    if let Some(truncated) = of.family().downcast::<Truncated>() {
        let (inner, (lower, upper)) = (within(truncated.inner())?, truncated.limits());
        let before = lower - f64::from(of.family().support().whole);
        if inner.cdf(upper) - inner.cdf(before) >= LEAST_WINDOW {
            // Where the CDF has underflowed, the draws may not agree with it, and none be kept.
            let (inner, mut trial) = (Sampler::new(&inner)?, [0.0; 512]);
            inner.piece(crate::Seed(0), &mut trial);
            if trial.iter().any(|draw| (lower..=upper).contains(draw)) {
                return Ok(rejecting(inner, lower, upper));
            }
        }
    }
    if !of.family().has_cdf() && of.quantile(0.5).is_nan() {
        let cause = format!("`{}` cannot be sampled, because it has no CDF", of.family().name());
        return Err(Error::invalid_argument(cause)
            .with_remedy("give the family a CDF or a quantile function"));
    }
    let shortcut = if of.family().support().whole { counts(of) } else { continuous(of) };
    Ok(shortcut.unwrap_or_else(|| inverse::general(of)))
}

fn continuous(of: &Distribution) -> Option<Fill> {
    Some(match *of.values() {
        [mean, std_dev] if is::<Normal>(of) => mapped(normal, move |_, z| mean + std_dev * z),
        [shape, rate] if is::<Gamma>(of) => gamma_of(shape, rate),
        [mean, std_dev] if is::<LogNormal>(of) => {
            mapped(normal, kernel!(|lanes, z| lanes.exp(mean + std_dev * z)))
        }
        [rate] if is::<Exponential>(of) => mapped(uniform, kernel!(|lanes, u| -lanes.ln(u) / rate)),
        [shape, scale] if is::<Weibull>(of) => {
            mapped(uniform, kernel!(|lanes, u| scale * lanes.exp(lanes.ln(-lanes.ln(u)) / shape)))
        }
        // G / (G + H) for gammas G and H, from their logs.
        [alpha, beta] if is::<Beta>(of) => combined(
            ln_gamma_of(alpha),
            ln_gamma_of(beta),
            kernel!(|lanes, g, h| lanes.logistic(g - h)),
        ),
        // Z / √(χ² / ν).
        [location, scale, df] if is::<StudentT>(of) => {
            let ln_half = (df / 2.0).ln();
            combined(
                normal,
                ln_gamma_of(df / 2.0),
                kernel!(|lanes, z, g| location + scale * z * lanes.exp(0.5 * (ln_half - g))),
            )
        }
        // Michael, Schucany and Haas (1976), by the larger root, which does not cancel.
        [mean, shape] if is::<InverseGaussian>(of) => combined(normal, uniform, move |_, z, u| {
            let w = z * z * (0.5 * mean / shape);
            let root = 1.0 + w + w.sqrt() * (w + 2.0).sqrt();
            if u * (1.0 + root) < 1.0 { mean * root } else { mean / root }
        }),
        _ => return None,
    })
}

fn counts(of: &Distribution) -> Option<Fill> {
    match *of.values() {
        _ if is::<Categorical>(of) => Some(inverse::index(of.values())),
        [p] if is::<Geometric>(of) => {
            let step = (-p).ln_1p();
            Some(mapped(uniform, kernel!(|lanes, u| (lanes.ln(u) / step).floor())))
        }
        _ => inverse::counts(of).or_else(|| many_counts(of)),
    }
}

/// For counts too spread out for a table.
fn many_counts(of: &Distribution) -> Option<Fill> {
    let rates = match *of.values() {
        [p, trials] if is::<Binomial>(of) => {
            return Some(Box::new(move |seed, out| {
                let mut rng = seed.rng();
                out.fill_with(|| binomial(trials, p, &mut rng));
            }));
        }
        [rate] if is::<Poisson>(of) => Box::new(move |_, out: &mut [f64]| out.fill(rate)),
        [mean, size] if is::<NegativeBinomial>(of) => gamma_of(size, size / mean),
        _ => return None,
    };
    Some(Box::new(move |seed, out| {
        rates(seed.child(0), out);
        let mut rng = seed.child(1).rng();
        out.iter_mut().for_each(|rate| *rate = poisson(*rate, &mut rng));
    }))
}

/// The draws of `inner` that fall from `lower` to `upper`.
fn rejecting(inner: Sampler, lower: f64, upper: f64) -> Fill {
    Box::new(move |seed, out| {
        let (mut candidates, mut filled) = ([0.0; 512], 0);
        for round in 0.. {
            inner.piece(seed.child(round), &mut candidates);
            for candidate in candidates {
                let Some(slot) = out.get_mut(filled) else { return };
                *slot = candidate;
                filled += usize::from(!((candidate < lower) | (candidate > upper)));
            }
        }
    })
}
