//! Student's t family, with `location` μ, `scale` σ and `df` ν.
//!
//!   ln f(x) = −(ν + 1)/2 · ln(1 + z²/ν) − ln σ − ½ ln ν − ln B(ν/2, ½),  where z = (x − μ) / σ.
//!
//! The likelihood is always unbounded as σ → 0 at a data point with ν small enough, so the estimate
//! is the highest interior maximum. It must also beat the normal, which is the limit as ν → ∞: one
//! start lies near that limit, and climbs to it if it is a maximum of its own.

use crate::family::kit::*;
use crate::special::student_t_quantile;

family! {
    /// A bell with heavy tails, which are the heavier the smaller `df` is.
    StudentT, "student-t", location: Domain::REAL, scale: Domain::POSITIVE, df: Domain::POSITIVE
}

/// The log-density at z = 0.
fn ln_peak<R: Real>(df: R) -> R {
    -(df / 2.0).ln_beta(0.5) - df.ln() / 2.0
}

/// ln P(Z ≤ z), from the two tails' mass I(ν / (ν + z²); ν/2, ½).
fn ln_below<R: Real>(z: R, df: R) -> R {
    let tail = (df.ln() - z.abs().ln() * 2.0).ln_beta_cdf(df / 2.0, R::from(0.5)) - std::f64::consts::LN_2;
    // The beta's argument has no derivative at z = 0, where the CDF is a straight line.
    let centre = (z * ln_peak(df).exp() + 0.5).ln();
    z.abs().below(1e-6).select(centre, z.below(0.0).select(tail, tail.ln_1m_exp()))
}

impl Family for StudentT {
    described!(Support::REAL);

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((mean, std_dev), (median, spread)) = (sample.moments(), sample.robust_moments());
        let mut starts = vec![vec![median, 1.35 * spread, 4.0], vec![mean, std_dev, 50.0]];
        starts.extend(clusters(sample).into_iter().map(|(centre, width)| vec![centre, width, 0.7]));
        starts
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let [location, scale, df] = named(parameters);
        ((row[0] - location) / (scale * df.sqrt())).square().ln_1p() * ((df + 1.0) / -2.0) + (ln_peak(df) - scale.ln())
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(standard(parameters, x), parameters[2])
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        ln_below(-standard(parameters, x), parameters[2])
    }

    fn quantile(&self, parameters: &[f64], p: f64) -> Option<f64> {
        Some(parameters[0] + parameters[1] * student_t_quantile(p, parameters[2]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        match named(parameters) {
            [location, scale, df] if df > 2.0 => (location, scale * scale * df / (df - 2.0)),
            [location, _, df] if df > 1.0 => (location, f64::INFINITY),
            _ => (f64::NAN, f64::NAN),
        }
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        (sample.fixed(2).is_none() && parameters[2] > 1e4).then(|| {
            Error::no_maximum("the tails are no heavier than a normal's, so the likelihood keeps rising as `df` grows toward infinity")
                .with_remedy("fit `normal`, which is that limit, or fix `df`")
        })
    }
}
