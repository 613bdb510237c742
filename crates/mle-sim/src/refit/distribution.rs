//! New samples for the fit of a distribution.

use mle_core::{Distribution, Multinomial, Result, Sample};
use mle_optim::{Estimate, Fit, Fitted};
use rand::{Rng, RngExt};

use super::censoring::Censor;
use super::{Refit, Refitter, Scheme, picks, refusal, resampler, spelled_out, total};
use crate::sampler::counts;
use crate::{Sampler, Seed};

/// Frequencies that stand for more counts than this are drawn as a tally.
const MOST_SINGLE_COUNTS: f64 = 50_000.0;
/// How many draws a row may reject before its window's own quantile is searched.
const ROUNDS: usize = 24;

fn estimated<'a>(fit: &'a Fit) -> impl Iterator<Item = &'a Estimate> {
    fit.summary().parameters.iter().filter(|parameter| !parameter.fixed)
}

/// The parametric scheme is refused for a density without a CDF, and for interval censoring.
impl Refit for Fit<'_> {
    fn names(&self) -> Vec<String> {
        estimated(self).map(|parameter| parameter.name.to_string()).collect()
    }

    fn estimates(&self) -> Vec<f64> {
        estimated(self).map(|parameter| parameter.estimate).collect()
    }

    fn refitter(&self, scheme: Scheme) -> Result<Refitter<'_, Self>> {
        let sample = self.sample();
        let draw: Refitter<Sample> = match (scheme, sample.weights()) {
            (Scheme::Parametric, _) => simulator(self.distribution(), sample)?,
            (_, None) => {
                Box::new(|seed| Ok(sample.select(&Vec::from_iter(picks(sample.len(), seed)))))
            }
            (_, weights) => {
                let (resample, rows) =
                    (resampler(sample.len(), weights)?, sample.clone().into_owned());
                Box::new(move |seed| Ok(rows.clone().weighted(resample(seed))))
            }
        };
        Ok(Box::new(move |seed| self.fitter().fit(draw(seed)?)))
    }
}

fn simulator<'a>(
    truth: &'a Distribution,
    sample: &'a Sample,
) -> Result<Refitter<'a, Sample<'static>>> {
    let (family, window) =
        (truth.family(), sample.common_window().filter(|_| sample.is_truncated()));
    let seen = window.map_or(Ok(truth.clone()), |(lower, upper)| truth.truncated(lower, upper))?;
    let truncated = move |new: Sample<'static>| match window {
        Some((lower, upper)) => new.truncated(lower, upper),
        None => new,
    };
    let count = total(sample.len(), sample.weights())?;
    let are_alike = sample.censoring().is_none() && sample.common_window().is_some();
    let is_tally = sample.weights().is_some() && count > MOST_SINGLE_COUNTS;
    if is_tally && are_alike && family.support().whole && family.has_cdf() {
        let ends = (seen.quantile(1e-16) - 1.0, seen.quantile(1.0 - f64::EPSILON / 2.0));
        if ends.1 - ends.0 < count && ends.1 < 1e15 {
            return Ok(Box::new(move |seed| {
                Ok(truncated(tally(&seen, ends, count, &mut seed.rng())))
            }));
        }
    }

    let sample = sample.select(&spelled_out(sample.len(), sample.weights(), family.columns())?);
    if family.downcast::<Multinomial>().is_some() {
        return Ok(Box::new(move |seed| Ok(with_the_same_totals(truth.values(), &sample, seed))));
    }
    let sampler = Sampler::new(&seen).map_err(|_| refusal("its density has no CDF"))?;
    let censor = Censor::of(&sample, family.support().whole)?;
    let rows = sample.len();
    let windows: Option<(Vec<f64>, Vec<f64>)> =
        sample.common_window().is_none().then(|| (0..rows).map(|row| sample.window(row)).unzip());
    Ok(Box::new(move |seed| {
        let values = match &windows {
            Some((lower, upper)) => within(truth, &sampler, lower, upper, seed.child(0))?,
            None => sampler.draw(rows, seed.child(0)).into_vec(),
        };
        let new = match &censor {
            Some(censor) => censor.apply(values, seed.child(1)),
            None => Sample::from_columns(sampler.by_column(values)),
        };
        Ok(match windows.clone() {
            Some((lower, upper)) => new.truncated_by_row(lower, upper),
            None => truncated(new),
        })
    }))
}

/// A value in each row's own window.
fn within(
    truth: &Distribution,
    sampler: &Sampler,
    lower: &[f64],
    upper: &[f64],
    seed: Seed,
) -> Result<Vec<f64>> {
    let (mut values, mut waiting) = (vec![0.0; lower.len()], Vec::from_iter(0..lower.len()));
    for round in 0..ROUNDS {
        let candidates = sampler.draw(waiting.len(), seed.child(round));
        waiting.iter().zip(candidates).for_each(|(&row, candidate)| values[row] = candidate);
        waiting.retain(|&row| values[row] < lower[row] || values[row] > upper[row]);
    }
    let mut rng = seed.child(ROUNDS).rng();
    for row in waiting {
        values[row] =
            truth.truncated(lower[row], upper[row])?.quantile(rng.sample(rand::distr::Open01));
    }
    Ok(values)
}

/// How often each value above `ends.0` occurs among `count` draws. Each range is halved, and its
/// draws are shared between the halves by one binomial.
fn tally(of: &Distribution, ends: (f64, f64), count: f64, rng: &mut impl Rng) -> Sample<'static> {
    let (mut values, mut frequencies) = (Vec::new(), Vec::new());
    let mut ranges = vec![((ends.0, 0.0), (ends.1, 1.0), count)];
    while let Some((low, high, count)) = ranges.pop() {
        if high.0 - low.0 <= 1.0 {
            values.push(high.0);
            frequencies.push(count);
            continue;
        }
        let cut = (0.5 * (low.0 + high.0)).floor();
        let middle = (cut, of.cdf(cut).max(low.1).min(high.1));
        let left = counts::binomial(count, (middle.1 - low.1) / (high.1 - low.1), rng);
        let halves = [(middle, high, count - left), (low, middle, left)];
        ranges.extend(halves.into_iter().filter(|half| half.2 > 0.0));
    }
    Sample::new(values).weighted(frequencies)
}

fn with_the_same_totals(probabilities: &[f64], sample: &Sample, seed: Seed) -> Sample<'static> {
    let (mut columns, mut rng) = (vec![Vec::new(); probabilities.len()], seed.rng());
    let mut new = vec![0.0; probabilities.len()];
    for row in 0..sample.len() {
        let total = sample.columns().map(|column| column[row]).sum();
        counts::multinomial(total, probabilities, &mut rng, &mut new);
        columns.iter_mut().zip(&new).for_each(|(column, &count)| column.push(count));
    }
    Sample::from_columns(columns)
}
