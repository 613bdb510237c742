//! The inverse Gaussian family on x > 0, with `mean` μ and `shape` λ.
//!
//!   ln f(x) = ½ ln(λ / 2πx³) − λ d / 2,  where d = (x − μ)² / (μ²x).
//!
//! The estimates are μ = mean(x) and λ = 1 / mean(d). When all values are equal there is no maximum.

use crate::family::kit::*;

family! {
    /// The time that a drifting random walk takes to reach a level. Its variance is `mean`³ / `shape`.
    InverseGaussian, "inverse-gaussian", mean: Domain::POSITIVE, shape: Domain::POSITIVE
}

#[inline(always)]
fn deviance<R: Real>(x: R, mean: R) -> R {
    ((x - mean) / mean).square() / x
}

/// F(x) = Φ(a) + exp(2λ/μ) Φ(−b). This gives a, and the log of the second term.
fn cdf_terms<R: Real>(parameters: &[R], x: R) -> (R, R) {
    let [mean, shape] = named(parameters);
    let root = (shape / x).sqrt();
    let (a, b) = (root * ((x - mean) / mean), root * (x / mean + 1.0));
    // At a large b the two factors' logs cancel. The term is also φ(a) Φ(−b) / φ(b), by Mills's series.
    let series = [11.0, 9.0, 7.0, 5.0, 3.0, 1.0].into_iter().fold(R::from(0.0), |sum, odd| -(sum + 1.0) * odd / b.square());
    let by_mills = series.ln_1p() - b.ln() - (a.square() + LN_TAU) / 2.0;
    (a, b.above(40.0).select(by_mills, shape / mean * 2.0 + (-b).ln_normal_cdf()))
}

impl Family for InverseGaussian {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((values, weights), (mean, std_dev)) = (sample.values(), sample.moments());
        let spread = self.summarize(values, weights).moments.variance();
        vec![vec![mean, if spread > 0.0 { 1.0 / spread } else { mean * (mean / std_dev).square() }]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([mean, shape], x) = (named(parameters), row[0]);
        (shape.ln() - LN_TAU - x.ln() * 3.0 - shape * deviance(x, mean)) / 2.0
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        let (a, reflected) = cdf_terms(parameters, x);
        a.ln_normal_cdf().ln_add_exp(reflected)
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let (a, reflected) = cdf_terms(parameters, x);
        let direct = (-a).ln_normal_cdf();
        reflected.at_least(direct).select(f64::NEG_INFINITY, direct + (reflected - direct).ln_1m_exp())
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [mean, shape] = named(parameters);
        (mean, mean * mean * (mean / shape))
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for InverseGaussian {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Moments::by_divergence(values, weights, #[inline(always)] |_, x, mean| deviance(x, mean)).into()
    }

    fn divergence(&self, x: f64, mean: f64) -> f64 {
        deviance(x, mean)
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let Moments { count: n, mean, spread } = statistics.spread_out()?;
        let shape = n / spread;
        Ok(Solution::independent([(mean, self.moments(&[mean, shape]).1 / n), (shape, 2.0 * shape * shape / n)], None))
    }
}
