//! The generalized Pareto family on x ≥ 0, with `scale` σ and `shape` ξ.
//!
//!   ln f(x) = −(1 + ξ) y − ln σ,  where y = ln(1 + ξz) / ξ and z = x / σ.
//!
//! The support is 1 + ξz > 0, and y is smooth through ξ = 0, the exponential. For ξ < −1 the
//! likelihood is unbounded where the support's end meets the greatest value, so the estimate is the
//! highest interior maximum.

use crate::family::kit::*;

family! {
    /// The excess over a high threshold. The tail is heavy if `shape` is above 0, and ends if it is below.
    GeneralizedPareto, "generalized-pareto", scale: Domain::POSITIVE, shape: Domain::REAL
}

/// y = ln(1 + ξz) / ξ, and whether z lies past the end of the support.
pub(super) struct Bent<R> {
    pub(super) y: R,
    pub(super) outside: R,
}

impl<R: Real> Bent<R> {
    pub(super) fn new(z: R, shape: R) -> Self {
        // Outside, y is 0. Its derivatives are then finite, so a density need not choose among them.
        let outside = (z * shape).at_most(-1.0);
        let z = z * (-outside + 1.0);
        Self { y: R::apply(Op::Bent, [z, shape, (z * shape).ln_1p_ratio()]), outside }
    }
}

/// z = (exp(ξy) − 1) / ξ.
pub(super) fn unbent(y: f64, shape: f64) -> f64 {
    if (shape * y).abs() < 1e-300 { y } else { (shape * y).exp_m1() / shape }
}

/// Shapes from just above −1 to about 6, closest where the likelihood changes fastest.
pub(super) fn shapes() -> Vec<f64> {
    (3..=40).map(|k| (f64::from(k) / 15.0).square() - 1.0).collect()
}

/// Why a climb failed, if it ended with the support's upper `end` pressed against the data.
pub(super) fn at_the_ceiling(end: f64, scale: f64, shape: f64, sample: &Sketch) -> Option<Error> {
    match sample.touches(end, 1e-3 * scale) {
        (touches, _) if (touches && shape < -0.99) || (shape < -1.0 && !sample.is_censored()) => Some(
            Error::no_maximum("the values crowd against a ceiling: `shape` passes -1, beyond which the likelihood grows without bound")
                .with_remedy("fix `shape` above -1, or choose a family with an upper limit"),
        ),
        (_, true) => Some(
            Error::not_converged("the end of the support meets the end of a censored row, where the likelihood has a corner that cannot be verified")
                .with_remedy("fix `shape` above -0.5, or give more exact values"),
        ),
        _ => None,
    }
}

impl Family for GeneralizedPareto {
    described!(Support::continuous(Domain::NON_NEGATIVE));

    /// For each of several shapes, the member with the sample's median, widened to hold every value.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let (median, spread) = sample.robust_moments();
        let start = |shape: f64| {
            let shape = sample.fixed(1).unwrap_or(shape);
            let scale = if median > 0.0 { median / unbent(std::f64::consts::LN_2, shape) } else { spread };
            vec![scale.max(-1.2 * shape * sample.range().1), shape]
        };
        let mut starts = Vec::from([0.1, -0.5, 2.0].map(start));
        if sample.count() < 100.0 && sample.fixed(1).is_none() {
            // A few low values can make a maximum of their own. For a given σ/ξ the best ξ is
            // mean(ln(1 + ξx/σ)), so these starts lie on the ridge that holds every maximum.
            let (values, weights) = sample.values();
            for ratio in sample.landmarks(6).into_iter().filter(|&ratio| ratio > 0.0) {
                let shape = Moments::of(&values.iter().map(|x| (x / ratio).ln_1p()).collect::<Vec<_>>(), weights).mean;
                starts.push(vec![ratio * shape, shape]);
            }
        }
        starts
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let [scale, shape] = named(parameters);
        let Bent { y, outside } = Bent::new(row[0] / scale, shape);
        outside.select(f64::NEG_INFINITY, 0.0) - (shape + 1.0) * y - scale.ln()
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.ln_survival(parameters, x).ln_1m_exp()
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        let Bent { y, outside } = Bent::new(x / parameters[0], parameters[1]);
        outside.select(f64::NEG_INFINITY, -y)
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] * unbent(-(-p).ln_1p(), parameters[1]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [scale, shape] = named(parameters);
        let mean = scale / (1.0 - shape).max(0.0);
        (mean, mean * mean / (1.0 - 2.0 * shape).max(0.0))
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        let [scale, shape] = named(parameters);
        (0.0, if shape < 0.0 { -scale / shape } else { f64::INFINITY })
    }

    fn is_hopeless(&self, parameters: &[f64]) -> bool {
        parameters[1] < -1.0
    }

    fn scan(&self) -> Option<(usize, Vec<f64>)> {
        Some((1, shapes()))
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        if sample.fixed(1).is_some_and(|shape| shape >= -1.0) {
            return None;
        }
        at_the_ceiling(self.range(parameters).1, parameters[0], parameters[1], sample)
    }
}
