//! The generalized extreme value family, with `location` μ, `scale` σ and `shape` ξ.
//!
//!   ln f(x) = −(1 + ξ) y − e⁻ʸ − ln σ,  where y = ln(1 + ξz) / ξ and z = (x − μ) / σ.
//!
//! The support is 1 + ξz > 0, and y is smooth through ξ = 0, the Gumbel. The likelihood is unbounded
//! where an end of the support meets a value: for ξ < −1, and for ξ above about n. So the estimate is
//! the highest interior maximum. Reference: Smith (1985), Biometrika 72(1).

use std::f64::consts::{EULER_GAMMA, LN_2, PI};

use super::generalized_pareto::{Bent, at_the_ceiling, shapes, unbent};
use crate::family::kit::*;
use crate::special::ln_gamma;

family! {
    /// The largest of many values. The tail is heavy if `shape` is above 0, and ends if it is below.
    Gev, "gev", location: Domain::REAL, scale: Domain::POSITIVE, shape: Domain::REAL
}

fn bent<R: Real>(parameters: &[R], x: R) -> Bent<R> {
    Bent::new(standard(parameters, x), parameters[2])
}

impl Family for Gev {
    described!(Support::REAL);

    /// For each of several shapes, the member with the sample's quartiles, widened to hold every value.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((median, spread), (least, most)) = (sample.robust_moments(), sample.range());
        let start = |shape: f64| {
            let (shape, z) = (sample.fixed(2).unwrap_or(shape), |shape, p: f64| unbent(-(-p.ln()).ln(), shape));
            // The least value gets y > −3 and the greatest y < 20, which also puts both inside.
            let (low, middle, high) = (unbent(-3.0_f64.min(2.0 / shape.abs()), shape), unbent(-LN_2.ln(), shape), unbent(2.0 / (-shape).max(0.1), shape));
            let (centre, at) = sample.fixed(0).map_or((median, middle), |location| (location, 0.0));
            let room = ((least - centre) / (low - at)).max(if shape < 0.0 { (most - centre) / (high - at) } else { 0.0 });
            let scale = sample.fixed(1).unwrap_or((2.0 * spread / (z(shape, 0.75) - z(shape, 0.25))).max(room));
            let location = (centre - scale * at).min(least - scale * low);
            vec![if shape < 0.0 { location.max(most - scale * high) } else { location }, scale, shape]
        };
        let shapes: &[f64] = if sample.count() < 100.0 { &[0.1, -0.5, 0.0, 0.7, 1.5] } else { &[0.1, -0.3] };
        shapes.iter().copied().map(start).collect()
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let Bent { y, outside } = bent(parameters, row[0]);
        outside.select(f64::NEG_INFINITY, 0.0) - (parameters[2] + 1.0) * y - (-y).exp() - parameters[1].ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        let Bent { y, outside } = bent(parameters, x);
        outside.select(parameters[2].above(0.0).select(f64::NEG_INFINITY, 0.0), -(-y).exp())
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let Bent { y, outside } = bent(parameters, x);
        outside.select(parameters[2].above(0.0).select(0.0, f64::NEG_INFINITY), ln_cloglog(-y))
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + parameters[1] * unbent(-(-p.ln()).ln(), parameters[2]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [location, scale, shape] = named(parameters);
        // ln Γ(1 − ξ) / ξ and (ln Γ(1 − 2ξ) − 2 ln Γ(1 − ξ)) / ξ², by their series near 0.
        const ZETA_3: f64 = 1.202_056_903_159_594_2;
        let (first, second) = match ln_gamma(1.0 - shape) {
            _ if shape.abs() < 1e-5 => (EULER_GAMMA + PI * PI / 12.0 * shape, PI * PI / 6.0 + 2.0 * ZETA_3 * shape),
            log => (log / shape, (ln_gamma(1.0 - 2.0 * shape) - 2.0 * log) / (shape * shape)),
        };
        let mean = if shape < 1.0 { location + scale * unbent(first, shape) } else { f64::INFINITY };
        (mean, if shape < 0.5 { (scale * (first * shape).exp()).square() * unbent(second, shape * shape) } else { f64::INFINITY })
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        let [location, scale, shape] = named(parameters);
        let end = |present: bool, otherwise: f64| if present { location - scale / shape } else { otherwise };
        (end(shape > 0.0, f64::NEG_INFINITY), end(shape < 0.0, f64::INFINITY))
    }

    fn is_hopeless(&self, parameters: &[f64]) -> bool {
        parameters[2] < -1.0
    }

    fn scan(&self) -> Option<(usize, Vec<f64>)> {
        Some((2, shapes()))
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        if sample.fixed(2).is_some_and(|shape| shape >= -1.0) {
            return None;
        }
        let [_, scale, shape] = named(parameters);
        let pressed = shape > 1.0 && sample.range().0 - self.range(parameters).0 < 1e-3 * scale;
        at_the_ceiling(self.range(parameters).1, scale, shape, sample).or_else(|| {
            pressed.then(|| {
                Error::no_maximum("the likelihood grows without bound as `shape` rises and the support's lower end closes on the least value")
                    .with_remedy("fix `shape`, fit `gumbel`, or give more values")
            })
        })
    }
}
