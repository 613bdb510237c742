//! The normal family, with `mean` μ and `std_dev` σ.
//!
//!   ln f(x) = −z²/2 − ln σ − ½ ln 2π,  where z = (x − μ) / σ.
//!
//! The estimates are the mean, and the root of the mean squared deviation over n. When all values
//! are equal the likelihood grows without bound as σ → 0.

use crate::family::kit::*;
use crate::special::normal_quantile;

family! {
    /// The bell curve.
    Normal, "normal", mean: Domain::REAL, std_dev: Domain::POSITIVE
}

impl Family for Normal {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![<[f64; 2]>::from(sample.moments()).into()]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        standard(parameters, row[0]).square() * -0.5 - (parameters[1].ln() + 0.5 * LN_TAU)
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        standard(parameters, x).ln_normal_cdf()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        (-standard(parameters, x)).ln_normal_cdf()
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + parameters[1] * normal_quantile(p))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[1].square())
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Normal {
    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let moments = statistics.spread_out()?;
        let (n, variance) = (moments.count, moments.variance());
        let log_likelihood = -0.5 * n * (variance.ln() + LN_TAU + 1.0);
        Ok(Solution::independent([(moments.mean, variance / n), (variance.sqrt(), 0.5 * variance / n)], Some(log_likelihood)))
    }
}
