//! The Pareto family on x ≥ `scale` m, with `shape` α.
//!
//!   ln f(x) = ln α − ln x − α (ln x − ln m)
//!
//! The likelihood rises with m until it meets the least value, a boundary with no standard error.
//! Then α = 1 / mean(ln x − ln m).

use crate::family::kit::*;

family! {
    /// A power law from `scale` upward, whose survival function falls as x to the −`shape`.
    Pareto, "pareto", scale: Domain::POSITIVE, shape: Domain::POSITIVE
}

impl Family for Pareto {
    described!(Support::POSITIVE);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (least, (_, spread)) = (sample.range().0, sample.log_moments());
        vec![vec![least * (-0.1 * spread).exp(), 1.0 / spread]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([scale, shape], x) = (named(parameters), row[0]);
        x.below(scale).select(f64::NEG_INFINITY, 0.0) + shape.ln() - x.ln() - shape * (x.ln() - scale.ln())
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        x.at_most(parameters[0]).select(f64::NEG_INFINITY, self.ln_survival(parameters, x).ln_1m_exp())
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let [scale, shape] = named(parameters);
        x.at_most(scale).select(0.0, -shape * ((x - scale) / scale).ln_1p())
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] * (-(-p).ln_1p() / parameters[1]).exp())
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [scale, shape] = named(parameters);
        let mean = scale * shape / (shape - 1.0).max(0.0);
        (mean, mean * mean / (shape * (shape - 2.0).max(0.0)))
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], f64::INFINITY)
    }

    fn has_corners(&self, parameter: usize) -> bool {
        parameter == 0
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Pareto {
    fn summarize(&self, values: &[f64], weights: Option<&[f64]>) -> Statistics {
        Moments::of_logs(values, weights).into()
    }

    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let Moments { count: n, mean, .. } = statistics.spread_out()?;
        let shape = 1.0 / (mean - statistics.min.ln());
        Ok(Solution::independent([(statistics.min, 0.0), (shape, shape * shape / n)], Some(n * (shape.ln() - mean - 1.0))))
    }
}
