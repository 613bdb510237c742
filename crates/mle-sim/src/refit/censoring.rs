//! Censors new values as the data were censored.
//!
//! A censored row keeps its limit. An observed row's limit is only known to lie beyond its value, so
//! it is drawn from the Kaplan–Meier estimate of the limits, given that. When all rows share one
//! limit, as at the end of a trial or with a detection limit, every replicate has exactly that one.
//!
//! Reference: the conditional bootstrap, in Davison and Hinkley (1997), section 3.5.

use mle_core::{Censoring, Result, Sample};
use mle_models::nonparametric::Empirical;

use super::refusal;
use crate::Seed;
use crate::sampler::variates::{drawn, uniform};

pub(super) struct Censor {
    /// 1 for right censoring. Left censoring is right censoring of the negated values.
    sign: f64,
    limits: Empirical,
    rows: Vec<Limit>,
}

enum Limit {
    Known(f64),
    /// Past this share of the limits.
    Beyond(f64),
}

impl Censor {
    /// For a sample without frequencies. There is none if every row is exact.
    pub(super) fn of(sample: &Sample, is_whole: bool) -> Result<Option<Self>> {
        let bounds: Vec<(f64, f64)> = (0..sample.len()).map(|row| sample.bounds(row)).collect();
        let is_censored = |(lower, upper): &(f64, f64)| lower != upper;
        let sign = match sample.censoring() {
            _ if !bounds.iter().any(is_censored) => return Ok(None),
            Some(Censoring::Right) => 1.0,
            Some(Censoring::Left) if sample.common_window().is_some() => -1.0,
            Some(Censoring::Left) => {
                return Err(refusal("left censoring is mixed with truncation that differs by row"));
            }
            _ => {
                return Err(refusal(
                    "the intervals do not say how any other value would have been recorded",
                ));
            }
        };
        // A value that meets its limit is observed, except for a count that is "at most" the limit.
        let is_strict = is_whole && sign < 0.0;
        let time = |bounds: &(f64, f64)| {
            let value = if sign > 0.0 { bounds.0 } else { -bounds.1 };
            if is_censored(bounds) || is_strict { value } else { value.next_down() }
        };
        let times: Vec<f64> = bounds.iter().map(time).collect();
        let known: Vec<f64> = bounds.iter().map(|row| f64::from(is_censored(row))).collect();
        let mut limits = Sample::new(&times).right_censored(&known);
        if sample.common_window().is_none() {
            let entry = |(row, time): (usize, &f64)| sample.window(row).0.min(*time);
            limits = limits.entered_at(times.iter().enumerate().map(entry).collect::<Vec<_>>());
        }
        let limits = Empirical::new(limits)
            .map_err(|_| refusal("the data do not show how late entrants are censored"))?;
        let limit = |(&time, &known): (&f64, &f64)| {
            if known == 1.0 { Limit::Known(time) } else { Limit::Beyond(limits.cdf(time)) }
        };
        Ok(Some(Self { sign, rows: times.iter().zip(&known).map(limit).collect(), limits }))
    }

    pub(super) fn apply(&self, mut values: Vec<f64>, seed: Seed) -> Sample<'static> {
        let mut observed = drawn(values.len(), |out| uniform(seed, out));
        for ((value, slot), row) in values.iter_mut().zip(&mut observed).zip(&self.rows) {
            let limit = match *row {
                Limit::Known(limit) => limit,
                Limit::Beyond(share) => {
                    self.limits.quantile(share + *slot * (1.0 - share)).unwrap_or(f64::INFINITY)
                }
            };
            let is_observed = if self.sign > 0.0 { *value <= limit } else { -*value < limit };
            *slot = f64::from(is_observed);
            *value = if is_observed { *value } else { self.sign * limit };
        }
        let sample = Sample::new(values);
        if self.sign > 0.0 {
            sample.right_censored(observed)
        } else {
            sample.left_censored(observed)
        }
    }
}
