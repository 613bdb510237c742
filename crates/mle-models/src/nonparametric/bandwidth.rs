//! The bandwidth h that maximises the leave-one-out likelihood.
//!
//!   L(h) = Σᵢ wᵢ ln [ Σⱼ≠ᵢ wⱼ φ((xᵢ − xⱼ) / h) / (h (n − wᵢ)) ]
//!
//! The sums run over distinct values, so a value's ties leave with it: otherwise L would grow without
//! bound as h falls to 0. Where L is level, h² is a mean of squared distances, each at least that to
//! the nearest neighbour. That bounds the search from below. It also shows that one value at a
//! distance d from the rest forces h ≥ d / √n, so such a value is left out of the outer sum.
//!
//! Reference: Duin (1976), IEEE Transactions on Computers C-25(11).

use std::cell::Cell;
use std::f64::consts::TAU;

use mle_core::special::invert_rising;
use mle_core::text::Number;
use mle_core::{Error, Result};

use super::gauss_sums::Cells;
use super::kernel::BANDWIDTHS;
use super::points::Points;

/// A value is isolated if it is this many interquartile ranges from every other.
const ISOLATION: f64 = 3.0;
/// The ratio between the bandwidths that are scanned, since L may have several peaks.
const SCAN_RATIO: f64 = 1.5;
/// The relative change in the bandwidth at which a search ends.
const TOLERANCE: f64 = 1e-9;

/// The evidence that chose a bandwidth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LeaveOneOut {
    /// The summed log-density of each row that is not isolated, given the rows of other values.
    pub log_likelihood: f64,
    /// How many rows lie over three interquartile ranges from every other value. They have their
    /// kernels like the rest, but no say in the bandwidth.
    pub isolated: f64,
}

struct Search<'a> {
    points: &'a Points,
    /// Each value's weight, or 0 if it is isolated.
    scored: Vec<f64>,
    total: f64,
    /// The terms of L that do not depend on h.
    constant: f64,
}

/// The mean of L's terms, and its derivative by ln h.
#[derive(Clone, Copy)]
struct Trial {
    bandwidth: f64,
    score: f64,
    slope: f64,
}

pub(super) fn best_bandwidth(points: &Points) -> Result<(f64, LeaveOneOut)> {
    let (values, weights, (low, high)) = (&points.values, &points.weights, points.middle());
    if values.len() == 1 {
        let cause = format!("every value is {}, so no bandwidth is narrow enough", Number(low));
        return Err(Error::no_maximum(cause).with_remedy("give a bandwidth"));
    }
    let gap = |at: usize| values.get(at).zip(values.get(at.wrapping_sub(1))).map(|(b, a)| b - a);
    let nearest = |at: usize| gap(at).into_iter().chain(gap(at + 1)).fold(f64::INFINITY, f64::min);
    let spread = high - low;
    let scored: Vec<f64> = (0..values.len())
        .map(|at| if nearest(at) <= ISOLATION * spread { weights[at] } else { 0.0 })
        .collect();
    let over_scored = |term: &dyn Fn(usize) -> f64| -> f64 {
        (0..values.len()).filter(|&at| scored[at] > 0.0).map(|at| scored[at] * term(at)).sum()
    };
    let total = over_scored(&|_| 1.0);
    let least = spread * (over_scored(&|at| (nearest(at) / spread).powi(2)) / total).sqrt();
    let others = over_scored(&|at| (points.total - weights[at]).ln()) / total;
    if !(BANDWIDTHS.contains(least / SCAN_RATIO) && others.is_finite()) {
        return Err(Error::invalid_data("the values or frequencies span too many scales")
            .with_remedy("give them in other units, or give a bandwidth"));
    }
    let search = Search { points, scored, total, constant: -others - 0.5 * TAU.ln() };
    let best = search.best(least)?;
    let isolated = weights.iter().zip(&search.scored).map(|(all, scored)| all - scored).sum();
    Ok((best.bandwidth, LeaveOneOut { log_likelihood: best.score * total, isolated }))
}

impl Search<'_> {
    fn trial(&self, bandwidth: f64) -> Trial {
        let sums = Cells::new(self.points, bandwidth).leave_out(self.points, &self.scored);
        let [ln_sum, slope] = sums.map(|sum| sum / self.total);
        Trial { bandwidth, score: ln_sum + self.constant - bandwidth.ln(), slope: slope - 1.0 }
    }

    /// The highest peak above the bandwidth `least`.
    fn best(&self, least: f64) -> Result<Trial> {
        let mut last = self.trial(least / 1.01);
        let (mut peaks, mut highest) = (Vec::new(), last.score);
        // No density is above its kernel's peak, so past here no wider bandwidth can win.
        while -(last.bandwidth * TAU.sqrt()).ln() >= highest {
            let next = self.trial(last.bandwidth * SCAN_RATIO);
            self.find_peaks(last, next, &mut peaks);
            (last, highest) = (next, highest.max(next.score));
        }
        let best = peaks.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        best.filter(|best| best.score >= highest - 1e-8).ok_or_else(|| {
            Error::not_converged("no bandwidth was verified as the likeliest")
                .with_remedy("give a bandwidth")
        })
    }

    fn find_peaks(&self, low: Trial, high: Trial, peaks: &mut Vec<Trial>) {
        let rises = high.score > low.score;
        if low.slope > 0.0 && high.slope <= 0.0 {
            peaks.push(self.peak(low, high));
        } else if (low.slope > 0.0 && !rises || high.slope < 0.0 && rises)
            && high.bandwidth > 1.01 * low.bandwidth
        {
            // The slopes agree with each other and not with the scores, so a peak hides between.
            let middle = self.trial(low.bandwidth.midpoint(high.bandwidth));
            self.find_peaks(low, middle, peaks);
            self.find_peaks(middle, high, peaks);
        }
    }

    fn peak(&self, low: Trial, high: Trial) -> Trial {
        let (last, trials) = (Cell::new(high), Cell::new(0));
        let descent = |bandwidth: f64| {
            if trials.replace(trials.get() + 1) > 2
                && (bandwidth / last.get().bandwidth - 1.0).abs() < TOLERANCE
            {
                return 0.0;
            }
            last.set(self.trial(bandwidth));
            -last.get().slope
        };
        let share = low.slope / (low.slope - high.slope);
        let guess = low.bandwidth * (high.bandwidth / low.bandwidth).powf(share);
        let bandwidth = invert_rising(descent, 0.0, guess, low.bandwidth, high.bandwidth);
        Trial { bandwidth, ..last.get() }
    }
}
