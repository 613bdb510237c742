//! The negative binomial family on 0, 1, 2, …, with `mean` μ and `size` r.
//!
//!   ln f(x) = ln Γ(x + r) − ln Γ(r) − ln x! + r ln(r / (r + μ)) + x ln(μ / (r + μ))
//!
//! It is computed in saddle-point form, which holds for huge counts and for huge sizes. Unless the
//! variance exceeds the mean, the likelihood rises toward the Poisson's as r → ∞, and has no maximum.

use crate::family::kit::*;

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

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        let [mean, size] = named(parameters);
        (sample.fixed(1).is_none() && size > 1e3 * mean).then(|| {
            Error::no_maximum("the counts vary no more than a Poisson's, so the likelihood keeps rising as `size` grows toward infinity")
                .with_remedy("fit `poisson`, which is that limit")
        })
    }
}
