//! The negative binomial family on 0, 1, 2, …, with `mean` μ and `size` r.
//!
//!   ln f(x) = ln Γ(x + r) − ln Γ(r) − ln x! + r ln(r / (r + μ)) + x ln(μ / (r + μ))
//!
//! It is computed in saddle-point form, which holds for huge counts and for huge sizes. At the maximum
//! μ = mean(x), and with Nⱼ the number of counts above j,
//!
//!   Σ Nⱼ / (r + j) = n ln(1 + μ/r).
//!
//! That has one root if the variance exceeds the mean. Otherwise the likelihood rises toward the
//! Poisson's as r → ∞, and has no maximum.

use crate::Sample;
use crate::family::kit::*;
use crate::likelihood::parts::tally;
use crate::support::extent;

family! {
    /// Counts whose variance, `mean` + `mean`² / `size`, is above the Poisson's.
    NegativeBinomial, "negative-binomial", mean: Domain::POSITIVE, size: Domain::POSITIVE
}

impl Family for NegativeBinomial {
    described!(Support::COUNTS);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        let mean = mean.max(1e-3);
        vec![vec![mean, mean * mean / (std_dev * std_dev - mean).max(0.01 * mean)]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([mean, size], x) = (named(parameters), row[0]);
        let (ratio, excess) = ((size + x) / (size + mean), (x - mean) / (size + mean));
        let gaps = size * ln_gap(ratio, excess) + x * ln_gap(ratio * mean / x, -excess * size / x);
        let stirling = (size + x).stirling_error() - size.stirling_error() - x.stirling_error();
        x.select(gaps + stirling - ((x / size).ln_1p() + x.ln() + LN_TAU) / 2.0, -size * (mean / size).ln_1p())
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        let [mean, size] = named(parameters);
        (size / mean).ln().ln_beta_cdf(size, x + 1.0)
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let [mean, size] = named(parameters);
        (mean / size).ln().ln_beta_cdf(x + 1.0, size)
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [mean, size] = named(parameters);
        (mean, mean + mean * mean / size)
    }

    /// Newton's method in ln r on the equation above, where its sum is short and does not cancel.
    fn solve(&self, sample: &Sample) -> Option<Result<Solution>> {
        let (0.0.., most @ 1.0..=500.0, true) = extent(sample.values(), sample.weights()) else { return None };
        let mut above = tally(sample.values(), sample.weights(), 0.0, most as usize + 1);
        let n = above.iter_mut().rev().fold(0.0, |sum, count| sum + std::mem::replace(count, sum));
        let total = |term: &dyn Fn(f64) -> f64| above.iter().zip(0..).map(|(count, j)| count * term(f64::from(j))).sum::<f64>();
        let mean = total(&|_| 1.0) / n;
        let mut size = mean * mean / (total(&|j| 2.0 * j) / n - mean * mean);
        for _ in 0..30 {
            let score = total(&|j| 1.0 / (size + j)) - n * (mean / size).ln_1p();
            let information = total(&|j| (size + j).square().recip()) - n * mean / (size * (size + mean));
            let step = (size > 0.0 && size < 100.0 * mean.sqrt() && information > 0.0).then(|| score / (size * information))?;
            size *= step.clamp(-1.0, 1.0).exp();
            if step.abs() < 1e-10 {
                let log_likelihood = total(&|j| ((size + j) / (size + mean) * mean / (j + 1.0)).ln()) - n * size * (mean / size).ln_1p();
                let variances = [(mean, self.moments(&[mean, size]).1 / n), (size, 1.0 / information)];
                return Some(Ok(Solution::independent(variances, Some(log_likelihood))));
            }
        }
        None
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        let [mean, size] = named(parameters);
        (sample.fixed(1).is_none() && size > 1e3 * mean).then(|| {
            Error::no_maximum("the counts vary no more than a Poisson's, so the likelihood keeps rising as `size` grows toward infinity")
                .with_remedy("fit `poisson`, which is that limit")
        })
    }
}
