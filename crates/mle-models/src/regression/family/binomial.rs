//! y successes among n trials, each of probability p = F(η), with q = 1 − p.
//!
//!   ln P(y) = y ln p + (n − y) ln q + ln C(n, y)
//!
//! A link gives ln p and ln q directly, so a row far out in a tail keeps its true weight.

use mle_core::special::{ln_normal_cdf_jet, normal_quantile};
use mle_core::text::Number;
use mle_core::vector::Lanes;
use mle_core::{Error, vectorize};

use super::poisson::ln_peak;
use super::{Batch, Block, Response, Terms, is_count};

/// The log of a probability, its derivative in η, and minus its second derivative.
type Tail = [f64; 3];

/// A link F.
pub(super) trait Curve: Sync {
    const CURVATURE_RATE: Option<f64> = None;

    /// The η at which the odds are p : q.
    fn inverse(p: f64, q: f64) -> f64;

    /// Of q, and of p.
    fn tails(lanes: Lanes, eta: f64) -> [Tail; 2];

    /// The same, where a tail that is not needed may be left 0.
    #[inline(always)]
    fn needed_tails(lanes: Lanes, eta: f64, _needed: [bool; 2]) -> [Tail; 2] {
        Self::tails(lanes, eta)
    }

    /// The derivative of ln F′, and minus its second derivative.
    fn density_slopes(lanes: Lanes, eta: f64) -> [f64; 2];
}

pub(super) struct Logit;
pub(super) struct Probit;
pub(super) struct Cloglog;

impl Curve for Logit {
    const CURVATURE_RATE: Option<f64> = Some(1.0);

    fn inverse(p: f64, q: f64) -> f64 {
        (p / q).ln()
    }

    #[inline(always)]
    fn tails(lanes: Lanes, eta: f64) -> [Tail; 2] {
        let odds = lanes.exp(-eta.abs());
        let (large, ln_large) = (1.0 / (1.0 + odds), -lanes.ln_1p(odds));
        let (small, ln_small) = (odds * large, ln_large - eta.abs());
        let (p, ln_p) = if eta > 0.0 { (large, ln_large) } else { (small, ln_small) };
        let (q, ln_q) = if eta > 0.0 { (small, ln_small) } else { (large, ln_large) };
        [[ln_q, -p, small * large], [ln_p, q, small * large]]
    }

    #[inline(always)]
    fn density_slopes(lanes: Lanes, eta: f64) -> [f64; 2] {
        let [failure, success] = Self::tails(lanes, eta);
        [failure[1] + success[1], failure[2] + success[2]]
    }
}

impl Curve for Probit {
    fn inverse(p: f64, q: f64) -> f64 {
        normal_quantile(p.min(q) / (p + q)).copysign(p - q)
    }

    #[inline(always)]
    fn tails(lanes: Lanes, eta: f64) -> [Tail; 2] {
        Self::needed_tails(lanes, eta, [true; 2])
    }

    #[inline(always)]
    fn needed_tails(_: Lanes, eta: f64, needed: [bool; 2]) -> [Tail; 2] {
        [(-1.0, needed[0]), (1.0, needed[1])].map(|(sign, needed)| {
            if !needed {
                return [0.0; 3];
            }
            let jet = ln_normal_cdf_jet(sign * eta);
            [jet.value, sign * jet.gradient[0], -jet.hessian[0][0]]
        })
    }

    #[inline(always)]
    fn density_slopes(_: Lanes, eta: f64) -> [f64; 2] {
        [-eta, 1.0]
    }
}

impl Cloglog {
    /// −ln q, kept finite so that no failures times it is 0.
    #[inline(always)]
    fn hazard(lanes: Lanes, eta: f64) -> f64 {
        lanes.exp(if eta > 600.0 { 600.0 } else { eta })
    }
}

impl Curve for Cloglog {
    fn inverse(p: f64, q: f64) -> f64 {
        (p / q).ln_1p().ln()
    }

    #[inline(always)]
    fn tails(lanes: Lanes, eta: f64) -> [Tail; 2] {
        let hazard = Self::hazard(lanes, eta);
        let (q, p) = (lanes.exp(-hazard), -lanes.exp_m1(-hazard));
        let ln_p = if q < 0.5 { lanes.ln_1p(-q) } else { lanes.ln(p) };
        let (ln_p, slope) = if eta < -40.0 { (eta, 1.0) } else { (ln_p, hazard * q / p) };
        // slope + hazard − 1 cancels near 0, where its series is short.
        let series = hazard * (0.5 + hazard * (1.0 / 12.0 - hazard * hazard / 720.0));
        let excess = if hazard < 0.01 { series } else { slope + hazard - 1.0 };
        [[-hazard, -hazard, hazard], [ln_p, slope, slope * excess]]
    }

    #[inline(always)]
    fn density_slopes(lanes: Lanes, eta: f64) -> [f64; 2] {
        let hazard = Self::hazard(lanes, eta);
        [1.0 - hazard, hazard]
    }
}

impl<C: Curve> Response for C {
    fn allows(&self, y: f64, trials: f64, _: usize) -> bool {
        is_count(y) & is_count(trials) & (y <= trials)
    }

    fn refusal(&self, y: f64, trials: f64) -> Error {
        let (shown, most) = (Number(y), Number(trials));
        if !is_count(trials) {
            Error::invalid_data(format!("the number of trials is {most}, which is no count"))
        } else if trials == 1.0 {
            Error::invalid_data(format!("the response is {shown}, and must be 0 or 1"))
                .with_remedy("if it counts successes, give the number of trials")
        } else {
            Error::invalid_data(format!("{shown} is no count of successes among {most} trials"))
        }
    }

    fn saturated(&self, batch: Batch<'_>) -> f64 {
        let rows =
            batch.y.iter().zip(batch.size).zip(batch.frequency).take_while(|_| batch.has_sizes);
        rows.map(|((&y, &n), frequency)| frequency * (ln_peak(y) + ln_peak(n - y) - ln_peak(n)))
            .sum()
    }

    fn pulls(&self, y: f64, trials: f64) -> [(usize, f64); 2] {
        [(0, trials - y), (1, y)]
    }

    fn is_class(&self) -> bool {
        true
    }

    fn ln_scores(&self, terms: &Terms) -> Vec<f64> {
        let mut scores = vec![0.0; 2 * terms.eta.rows()];
        let (failures, successes) = scores.split_at_mut(terms.eta.rows());
        vectorize!(|lanes| {
            for ((failure, success), &eta) in
                failures.iter_mut().zip(successes).zip(terms.eta.column(0))
            {
                let [q, p] = C::tails(lanes, eta);
                (*failure, *success) = (q[0], p[0]);
            }
        });
        scores
    }

    fn link(&self, pull: f64, base: f64) -> f64 {
        C::inverse(pull, base)
    }

    fn terms(&self, batch: Batch<'_>, terms: &mut Terms) {
        vectorize!(|lanes| {
            terms.set_each(
                batch,
                #[inline(always)]
                |y, trials, eta| {
                    let failures = trials - y;
                    let [q, p] = C::needed_tails(lanes, eta, [failures > 0.0, y > 0.0]);
                    [
                        failures * q[0] + y * p[0],
                        failures * q[1] + y * p[1],
                        failures * q[2] + y * p[2],
                    ]
                },
            );
            if batch.has_sizes {
                let rows = batch.y.iter().zip(batch.size).zip(batch.frequency);
                for (value, ((&y, &trials), frequency)) in
                    terms.values.column_mut(0).iter_mut().zip(rows)
                {
                    let fewer = if y < trials - y { y } else { trials - y };
                    let share = fewer / trials;
                    let best = fewer * lanes.ln(share) + (trials - fewer) * lanes.ln_1p(-share);
                    *value -= if fewer > 0.0 { frequency * best } else { 0.0 };
                }
            }
        });
    }

    fn means(&self, terms: &mut Terms) {
        vectorize!(|lanes| terms.set_means(
            #[inline(always)]
            |eta| {
                let [q, p] = C::tails(lanes, eta);
                [lanes.exp(q[0]), lanes.exp(p[0])]
            }
        ));
    }

    fn residuals(&self, y: f64, trials: f64, mean: &dyn Fn(usize) -> f64) -> [f64; 2] {
        let (q, p) = (mean(0), mean(1));
        let excess = y * q - (trials - y) * p;
        if excess == 0.0 { [0.0; 2] } else { [excess / trials, excess / (trials * p * q).sqrt()] }
    }

    /// n F′² / pq.
    fn expect(&self, batch: Batch<'_>, terms: &mut Terms) {
        if C::CURVATURE_RATE.is_some() {
            return;
        }
        let rows = batch.size.iter().zip(batch.frequency).zip(terms.eta.column(0));
        vectorize!(|lanes| {
            for (weight, ((trials, frequency), &eta)) in
                terms.information.column_mut(0).iter_mut().zip(rows)
            {
                let [q, p] = C::tails(lanes, eta);
                *weight = -q[1] * p[1] * trials * frequency;
            }
        });
    }

    /// With the leverage h and the expected information w, the score gains ½ h (ln w)′.
    fn add_firth(&self, batch: Batch<'_>, forms: &Block, terms: &mut Terms) {
        let inputs =
            batch.size.iter().zip(batch.frequency).zip(terms.eta.column(0)).zip(forms.column(0));
        let outputs = terms.scores.column_mut(0).iter_mut().zip(terms.information.column_mut(0));
        vectorize!(|lanes| {
            for ((((trials, frequency), &eta), form), (score, weight)) in inputs.zip(outputs) {
                let ([q, p], density) = (C::tails(lanes, eta), C::density_slopes(lanes, eta));
                let half_leverage = -0.5 * q[1] * p[1] * trials * frequency * form;
                *score += half_leverage * (2.0 * density[0] - q[1] - p[1]);
                *weight += half_leverage * (2.0 * density[1] - q[2] - p[2]);
            }
        });
    }

    fn curvature_rate(&self) -> Option<f64> {
        C::CURVATURE_RATE
    }
}
