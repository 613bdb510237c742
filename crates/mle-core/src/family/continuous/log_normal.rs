//! The log-normal family on x > 0: ln x is normal, with `log_mean` and `log_std_dev`.
//!
//! The estimates are the normal's, for the logarithms.

use crate::Normal;
use crate::family::kit::*;

family! {
    /// A positive value whose logarithm is normal.
    LogNormal, "log-normal", log_mean: Domain::REAL, log_std_dev: Domain::POSITIVE
}

impl Family for LogNormal {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        vec![<[f64; 2]>::from(sample.log_moments()).into()]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        Normal.ln_density(parameters, &[row[0].ln()]) - row[0].ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        Normal.ln_cdf(parameters, x.ln())
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        Normal.ln_survival(parameters, x.ln())
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Normal.quantile(parameters, p).map(f64::exp)
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let mean = (parameters[0] + 0.5 * parameters[1].square()).exp();
        (mean, mean * mean * parameters[1].square().exp_m1())
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for LogNormal {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Moments::of_logs(values, weights).into()
    }

    fn solve(&self, statistics: &Statistics, known: &[f64]) -> Result<Solution> {
        let (normal, Moments { count, mean, .. }) = (ClosedForm::solve(&Normal, statistics, known)?, statistics.moments);
        Ok(Solution { log_likelihood: normal.log_likelihood.map(|of_logs| of_logs - count * mean), ..normal })
    }
}
