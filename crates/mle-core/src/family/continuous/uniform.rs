//! The uniform family from `min` to `max`.
//!
//!   ln f(x) = −ln(max − min)
//!
//! The likelihood rises as the ends close in, until they meet the least and the greatest value. Both
//! estimates lie on that boundary, so neither has a standard error.

use crate::family::kit::*;

family! {
    /// Every value from `min` to `max` alike.
    Uniform, "uniform", min: Domain::REAL, max: Domain::REAL
}

/// The log of the share of `width` that `part` is, held between 0 and 1.
fn ln_share<R: Real>(part: R, width: R) -> R {
    let share = part.at_most(0.0).select(f64::NEG_INFINITY, part.at_least(width).select(0.0, (part / width).ln()));
    width.above(0.0).select(share, f64::NAN)
}

impl Family for Uniform {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((least, most), margin) = (sample.range(), sample.moments().1);
        vec![vec![least - margin, most + margin]]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let ([min, max], x) = (named(parameters), row[0]);
        (x.at_least(min) * x.at_most(max)).select(0.0, f64::NEG_INFINITY) - (max - min).ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_share(x - parameters[0], parameters[1] - parameters[0])
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_share(parameters[1] - x, parameters[1] - parameters[0])
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + p * (parameters[1] - parameters[0]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [min, max] = named(parameters);
        (0.5 * (min + max), (max - min).square() / 12.0)
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[1])
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        if parameters[0] < parameters[1] { Ok(()) } else { Err(Error::invalid_argument("`min` must be below `max`")) }
    }

    fn has_corners(&self, _: usize) -> bool {
        true
    }

    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        Some(self)
    }
}

impl ClosedForm for Uniform {
    fn solve(&self, statistics: &Statistics, _: &[f64]) -> Result<Solution> {
        let (n, Statistics { min, max, .. }) = (statistics.spread_out()?.count, statistics);
        Ok(Solution::independent([(*min, 0.0), (*max, 0.0)], Some(-n * (max - min).ln())))
    }
}
