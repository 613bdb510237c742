//! Single counts, for when the parameters change from draw to draw.

use rand::{Rng, RngExt};

/// Past this variance, a count's skewness moves its CDF by under 1e-7 from the normal's, which is
/// less than `rand_distr`'s tests of acceptance lose to rounding.
const NORMAL_VARIANCE: f64 = 1e12;

fn rounded_normal(mean: f64, variance: f64, rng: &mut impl Rng) -> f64 {
    (mean + variance.sqrt() * rng.sample::<f64, _>(rand_distr::StandardNormal)).round()
}

/// One Poisson count, for any rate from 0 up. NaN gives NaN.
pub(crate) fn poisson(rate: f64, rng: &mut impl Rng) -> f64 {
    if !(rate <= NORMAL_VARIANCE) {
        return rounded_normal(rate, rate.min(f64::MAX), rng);
    }
    rand_distr::Poisson::new(rate).map_or(0.0, |poisson| rng.sample(poisson))
}

/// One binomial count, for any p from 0 to 1. NaN gives NaN.
pub(crate) fn binomial(trials: f64, p: f64, rng: &mut impl Rng) -> f64 {
    let variance = trials * p * (1.0 - p);
    if variance == 0.0 {
        trials * p
    } else if !(variance <= NORMAL_VARIANCE) {
        rounded_normal(trials * p, variance, rng)
    } else if p > 0.5 {
        trials - binomial(trials, 1.0 - p, rng)
    } else if p < 1e-9 {
        // The two differ by at most p in total variation, and 1 − p has too few digits.
        poisson(trials * p, rng).min(trials)
    } else if trials == 1.0 {
        f64::from(rng.random::<f64>() < p)
    } else {
        rand_distr::Binomial::new(trials as u64, p).map_or(f64::NAN, |law| rng.sample(law) as f64)
    }
}

/// Shares `total` among outcomes in proportion to their weights, as one binomial after another.
pub(crate) fn multinomial(total: f64, weights: &[f64], rng: &mut impl Rng, out: &mut [f64]) {
    // Summed from the end, the last positive weight is exactly all that is left.
    let mut rest = 0.0;
    for (out, weight) in out.iter_mut().zip(weights).rev() {
        rest += weight;
        *out = if *weight > 0.0 { weight / rest } else { 0.0 };
    }
    let mut left = total;
    for out in out {
        *out = binomial(left, *out, rng);
        left -= *out;
    }
}
