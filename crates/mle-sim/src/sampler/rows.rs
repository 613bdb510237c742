//! Mixtures, and draws of several columns.

use mle_core::{
    Dirichlet, Distribution, Error, Multinomial, MultivariateNormal, Result, vectorize,
};
use nalgebra::DMatrix;

use super::shortcuts::is;
use super::variates::{drawn, ln_gamma, normal};
use super::{Fill, Sampler, counts, inverse};

pub(super) fn mixture(of: &Distribution) -> Result<Fill> {
    let (weights, components): (Vec<f64>, Vec<_>) = of.components().into_iter().unzip();
    Ok(one_of(&weights, components.iter().map(Sampler::new).collect::<Result<_>>()?))
}

/// Each row from one of the samplers, chosen by their weights. Each draws all its rows at once.
pub(super) fn one_of(weights: &[f64], samplers: Vec<Sampler>) -> Fill {
    let (choose, columns) = (inverse::index(weights), samplers[0].columns);
    Box::new(move |seed, out| {
        let chosen = drawn(out.len() / columns, |out| choose(seed.child(0), out));
        let mut next = vec![0; samplers.len()];
        chosen.iter().for_each(|&k| next[k as u32 as usize] += columns);
        let (mut grouped, mut start) = (vec![0.0; out.len()], 0);
        for (k, (sampler, next)) in samplers.iter().zip(&mut next).enumerate() {
            let end = start + std::mem::replace(next, start);
            if end > start {
                sampler.piece(seed.child(k + 1), &mut grouped[start..end]);
            }
            start = end;
        }
        for (row, &k) in out.chunks_exact_mut(columns).zip(&chosen) {
            let next = &mut next[k as u32 as usize];
            match row {
                [only] => *only = grouped[*next],
                _ => row.copy_from_slice(&grouped[*next..][..columns]),
            }
            *next += columns;
        }
    })
}

/// Independent samplers' columns, side by side.
pub(super) fn side_by_side(samplers: Vec<Sampler>) -> Sampler {
    let columns = samplers.iter().map(Sampler::columns).sum();
    let fill = move |seed: crate::Seed, out: &mut [f64]| {
        let (mut part, mut first) = (Vec::new(), 0);
        for (k, sampler) in samplers.iter().enumerate() {
            part.resize(out.len() / columns * sampler.columns, 0.0);
            sampler.piece(seed.child(k), &mut part);
            for (j, column) in (first..first + sampler.columns).enumerate() {
                let values = part.iter().skip(j).step_by(sampler.columns);
                out.chunks_exact_mut(columns).zip(values).for_each(|(row, &x)| row[column] = x);
            }
            first += sampler.columns;
        }
    };
    Sampler::of(columns, Box::new(fill))
}

pub(super) fn multinomial(probabilities: Vec<f64>, total: u32) -> Sampler {
    let columns = probabilities.len();
    let fill = move |seed: crate::Seed, out: &mut [f64]| {
        let mut rng = seed.rng();
        for row in out.chunks_exact_mut(columns) {
            counts::multinomial(total.into(), &probabilities, &mut rng, row);
        }
    };
    Sampler::of(columns, Box::new(fill))
}

/// For the built-in families of several columns.
pub(super) fn multivariate(of: &Distribution) -> Result<Option<Fill>> {
    if is::<Multinomial>(of) {
        return Err(Error::invalid_argument(
            "a multinomial does not say how many trials a row has",
        )
        .with_remedy("give the total of a row"));
    }
    if is::<Dirichlet>(of) {
        return Ok(Some(dirichlet(of.values())));
    }
    let Some(family) = of.family().downcast::<MultivariateNormal>() else { return Ok(None) };
    let (mean, covariances) = of.values().split_at(of.family().columns());
    let mut lower = DMatrix::zeros(mean.len(), mean.len());
    family.pairs().zip(covariances).for_each(|((i, j), &value)| lower[(j, i)] = value);
    let root = lower
        .cholesky()
        .ok_or_else(|| Error::invalid_argument("the covariance matrix is not positive definite"))?;
    Ok(Some(correlated(mean.to_vec(), root.unpack())))
}

/// μ + L z, where L Lᵀ is the covariance.
fn correlated(mean: Vec<f64>, root: DMatrix<f64>) -> Fill {
    const BLOCK: usize = 32;
    let (columns, by_row) = (mean.len(), root.transpose());
    Box::new(move |seed, out| {
        let blocks = (out.len() / columns).div_ceil(BLOCK);
        let noise = drawn(blocks * BLOCK * columns, |out| normal(seed, out));
        let noise = noise.as_chunks::<BLOCK>().0.chunks(columns);
        vectorize!(|lanes| {
            for (out, noise) in out.chunks_mut(BLOCK * columns).zip(noise) {
                for (j, weights) in by_row.as_slice().chunks(columns).enumerate() {
                    let mut sums = [0.0; BLOCK];
                    for (z, &weight) in noise.iter().zip(&weights[..=j]) {
                        for row in 0..BLOCK {
                            sums[row] = lanes.mul_add(weight, z[row], sums[row]);
                        }
                    }
                    for (row, sum) in out.chunks_exact_mut(columns).zip(sums) {
                        row[j] = mean[j] + sum;
                    }
                }
            }
        });
    })
}

/// Gammas over their sum, from their logs.
fn dirichlet(alphas: &[f64]) -> Fill {
    let of = |&alpha| Sampler::of(1, Box::new(move |seed, out| ln_gamma(alpha, seed, out)));
    let logs = side_by_side(alphas.iter().map(of).collect());
    Box::new(move |seed, out| {
        logs.piece(seed, out);
        for row in out.chunks_exact_mut(logs.columns) {
            let peak = row.iter().copied().fold(f64::MIN, f64::max);
            row.iter_mut().for_each(|x| *x -= peak);
        }
        vectorize!(|lanes| {
            for x in &mut *out {
                *x = lanes.exp(*x);
            }
        });
        for row in out.chunks_exact_mut(logs.columns) {
            let sum: f64 = row.iter().sum();
            row.iter_mut().for_each(|x| *x /= sum);
        }
    })
}
