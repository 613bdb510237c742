//! P-values and critical values of the χ², t and F distributions.

use super::{
    invert_rising, ln_beta, ln_beta_cdf, ln_gamma, ln_gamma_p, ln_gamma_q, normal_cdf,
    normal_quantile,
};

/// With more degrees of freedom than this, t is normal to every digit, out to where both underflow.
const ENDLESS_DF: f64 = 1e23;

/// The probability that a χ² variable exceeds x.
pub fn chi_squared_survival(x: f64, df: f64) -> f64 {
    ln_gamma_q(0.5 * df, 0.5 * x.clamp(0.0, f64::INFINITY)).exp()
}

/// The x below which a χ² variable lies with probability p.
pub fn chi_squared_quantile(p: f64, df: f64) -> f64 {
    if !(df >= 0.0 && (0.0..=1.0).contains(&p)) {
        return f64::NAN;
    }
    if df == 1.0 && p >= 0.5 {
        return normal_quantile(0.5 * (1.0 - p)).powi(2);
    }
    // Wilson and Hilferty's cube, or near 0 the first term of the power series.
    let a = 0.5 * df;
    let cube = a * (1.0 - 1.0 / (9.0 * a) + normal_quantile(p) / (3.0 * a.sqrt())).powi(3);
    let guess = cube.max(((p.ln() + ln_gamma(a + 1.0)) / a).exp());
    2.0 * if p < 0.5 {
        invert_rising(|x| ln_gamma_p(a, x), p.ln(), guess, 0.0, f64::INFINITY)
    } else {
        invert_rising(|x| -ln_gamma_q(a, x), -(1.0 - p).ln(), guess, 0.0, f64::INFINITY)
    }
}

/// The probability that Student's t lies further from 0 than `t`. With `df` = ∞ it is the normal's.
pub fn student_t_two_sided(t: f64, df: f64) -> f64 {
    if df > ENDLESS_DF { 2.0 * normal_cdf(-t.abs()) } else { ln_two_sided(t.abs(), df).exp() }
}

fn ln_two_sided(t: f64, df: f64) -> f64 {
    let (a, odds) = (0.5 * df, df / t / t);
    if odds < f64::MIN_POSITIVE {
        // The odds underflow long before a heavy tail does, and by then it is a plain power.
        a * (df.ln() - 2.0 * t.ln()) - a.ln() - ln_beta(a, 0.5)
    } else {
        ln_beta_cdf(a, 0.5, odds)
    }
}

/// The t below which Student's t lies with probability p. With `df` = ∞ it is the normal's.
pub fn student_t_quantile(p: f64, df: f64) -> f64 {
    if !(df > 0.0 && (0.0..=1.0).contains(&p)) {
        return f64::NAN;
    }
    let tail = p.min(1.0 - p);
    let z = -normal_quantile(tail);
    if z == 0.0 || z == f64::INFINITY {
        return z.copysign(p - 0.5);
    }
    // Fisher's expansion in 1 / df (Abramowitz and Stegun, 26.7.5).
    let square = z * z;
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
        ((((79.0 * square + 776.0) * square + 1482.0) * square - 1920.0) * square - 945.0)
            / 92160.0,
    ];
    let guess = z * (1.0 + terms.iter().rfold(0.0, |sum, term| (sum + term) / df));
    // The first term left out is then below rounding.
    let t =
        if df > 400.0 * (square + 2.0) { guess } else { refine_t(guess, (2.0 * tail).ln(), df) };
    t.copysign(p - 0.5)
}

/// The t whose two-sided p-value has the logarithm `target`.
fn refine_t(guess: f64, target: f64, df: f64) -> f64 {
    // From a close guess, one step of Halley's method in ln t gives every digit.
    let (ln_tail, ratio) = (ln_two_sided(guess, df), guess * guess / df);
    let ln_height = -0.5 * (df + 1.0) * ratio.ln_1p() - ln_beta(0.5 * df, 0.5);
    let hazard = 2.0 * ratio.sqrt() * (ln_height - ln_tail).exp();
    let bend = 1.0 - (df + 1.0) * ratio / (1.0 + ratio) + hazard;
    let newton = (ln_tail - target) / hazard;
    let step =
        if (newton * bend).abs() < 1.0 { newton / (1.0 + 0.5 * newton * bend) } else { newton };
    let closer = guess * step.exp();
    if step.abs() < 3e-6 {
        closer
    } else {
        invert_rising(|t| -ln_two_sided(t, df), -target, closer, 0.0, f64::INFINITY)
    }
}

/// The probability that an F variable exceeds f.
pub fn f_survival(f: f64, df1: f64, df2: f64) -> f64 {
    let f = if f <= 0.0 { 0.0 } else { f };
    if df2 == f64::INFINITY {
        chi_squared_survival(f * df1, df1)
    } else if df1 == f64::INFINITY {
        ln_gamma_p(0.5 * df2, 0.5 * df2 / f).exp()
    } else {
        ln_beta_cdf(0.5 * df2, 0.5 * df1, df2 / df1 / f).exp()
    }
}
