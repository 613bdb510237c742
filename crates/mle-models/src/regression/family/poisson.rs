//! A count of mean μ = exp η.
//!
//!   ln P(y) = y (ln(μ/y) − μ/y + 1) + ln P(y | μ = y)
//!
//! In this form nothing cancels when the counts are large.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use mle_core::special::stirling_error;
use mle_core::text::Number;
use mle_core::{Error, Moments, vectorize};

use super::{Batch, Block, Response, Terms, is_count};

pub(super) struct Poisson;

/// ln P(y | μ = y) for a count y.
#[inline]
pub(super) fn ln_peak(y: f64) -> f64 {
    fn direct(y: f64) -> f64 {
        if y == 0.0 { 0.0 } else { -0.5 * (TAU * y).ln() - stirling_error(y) }
    }
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|y| direct(y as f64)));
    SMALL.get(y as u32 as usize).copied().unwrap_or_else(|| direct(y))
}

impl Response for Poisson {
    fn allows(&self, y: f64, _: f64, _: usize) -> bool {
        is_count(y)
    }

    fn refusal(&self, y: f64, _: f64) -> Error {
        Error::invalid_data(format!("the response is {}, which is no count", Number(y)))
            .with_remedy("for a rate, model the count, with the log of its exposure as an offset")
    }

    fn saturated(&self, batch: Batch<'_>) -> f64 {
        batch.y.iter().zip(batch.frequency).map(|(&y, frequency)| frequency * ln_peak(y)).sum()
    }

    /// Every row pulls its mean down, and a count pulls it up.
    fn pulls(&self, y: f64, _: f64) -> [(usize, f64); 2] {
        [(0, 1.0), (1, y)]
    }

    /// The log of the mean exposure, with which the start is the null model's maximum.
    fn typical_offset(&self, offsets: &[f64], frequencies: Option<&[f64]>) -> f64 {
        let counted = |&(row, _): &(usize, &f64)| {
            frequencies.is_none_or(|frequencies| frequencies[row] > 0.0)
        };
        let most = offsets
            .iter()
            .enumerate()
            .filter(counted)
            .fold(f64::MIN, |most, (_, offset)| offset.max(most));
        let mut exposures = offsets.to_vec();
        vectorize!(|lanes| exposures.iter_mut().for_each(|x| *x = lanes.exp(*x - most)));
        most + Moments::of(&exposures, frequencies).mean.ln()
    }

    fn terms(&self, batch: Batch<'_>, terms: &mut Terms) {
        vectorize!(|lanes| terms.set_each(
            batch,
            #[inline(always)]
            |y, _, eta| {
                let mean = lanes.exp(eta);
                let value = y * lanes.ln_ratio_gap(mean, if y > 0.0 { y } else { 1.0 });
                [if y > 0.0 { value } else { -mean }, y - mean, mean]
            }
        ));
    }

    fn means(&self, terms: &mut Terms) {
        vectorize!(|lanes| terms.set_means(
            #[inline(always)]
            |eta| [0.0, lanes.exp(eta)]
        ));
    }

    fn residuals(&self, y: f64, _: f64, mean: &dyn Fn(usize) -> f64) -> [f64; 2] {
        let mean = mean(1);
        [y - mean, if y == 0.0 { -mean.sqrt() } else { (y - mean) / mean.sqrt() }]
    }

    /// Half of a row's leverage joins its count.
    fn add_firth(&self, _: Batch<'_>, forms: &Block, terms: &mut Terms) {
        let rows = terms.information.column(0).iter().zip(forms.column(0));
        for (score, (mean, form)) in terms.scores.column_mut(0).iter_mut().zip(rows) {
            *score += 0.5 * mean * form;
        }
    }

    fn curvature_rate(&self) -> Option<f64> {
        Some(1.0)
    }
}
