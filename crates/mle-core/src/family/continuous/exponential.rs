//! The exponential family on x ≥ 0, with `rate` λ.
//!
//!   ln f(x) = ln λ − λx
//!
//! The estimate is 1 / mean(x). When all values are 0 there is no maximum.

use crate::family::kit::*;

family! {
    /// The wait for an event that comes at a constant `rate`.
    Exponential, "exponential", rate: Domain::POSITIVE
}

impl Family for Exponential {
    described!(Support::continuous(Domain::NON_NEGATIVE));

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (mean, std_dev) = sample.moments();
        vec![vec![1.0 / if mean > 0.0 { mean } else { std_dev }]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        parameters[0].ln() + self.ln_survival(parameters, row[0])
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.ln_survival(parameters, x).ln_1m_exp()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        -parameters[0] * x
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(-(-p).ln_1p() / parameters[0])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (1.0 / parameters[0], 1.0 / parameters[0].square())
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Exponential {
    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let Moments { count: n, mean, .. } = statistics.moments;
        if statistics.max == 0.0 {
            return Err(Error::no_maximum("every value is 0, so the likelihood grows without bound with `rate`").with_remedy("give a value above 0"));
        }
        Ok(Solution::independent([(1.0 / mean, 1.0 / (n * mean * mean))], Some(-n * (mean.ln() + 1.0))))
    }
}
