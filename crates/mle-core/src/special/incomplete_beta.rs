//! The regularised incomplete beta function, Iₓ(a, b) = ∫₀ˣ tᵃ⁻¹ (1 − t)ᵇ⁻¹ dt / B(a, b).
//!
//! [`tail`](super::tail) says which method serves where. Throughout, y is 1 − x.
//!
//! Reference: DiDonato and Morris (1992), ACM Transactions on Mathematical Software 18(3).

use super::gamma::{ln_gamma_1p, ln_rising_factorial, stirling_error_of};
use super::jet::{Jet, Number};
use super::tail::{SERIES_UP_TO, Tail, continued_fraction, deviance, ln_power_series};
use super::{LN_SQRT_TAU, uniform};

/// ln Iₓ(a, b), the log-CDF of a beta distribution, at `odds` = x / (1 − x).
///
/// The odds fix both x and 1 − x to every digit. The other tail is `ln_beta_cdf(b, a, 1 / odds)`.
pub fn ln_beta_cdf(a: f64, b: f64, odds: f64) -> f64 {
    tail::<f64>(a, b, odds).lower()
}

/// [`ln_beta_cdf`] with its partials in (a, b, ln odds). They are 0 where the odds are 0 or ∞.
pub fn ln_beta_cdf_jet(a: f64, b: f64, odds: f64) -> Jet<3> {
    tail::<Jet<3>>(a, b, odds).lower()
}

fn tail<R: Number>(a: f64, b: f64, odds: f64) -> Tail<R> {
    // Shapes of 0 or ∞ put all the mass at one end, unless they pull against each other.
    let mean_odds = if a.is_finite() && b.is_finite() && a.min(b) > 0.0 { 1.0 } else { a / b };
    let valid = a >= 0.0 && b >= 0.0 && odds >= 0.0 && mean_odds >= 0.0;
    let below = odds == f64::INFINITY || mean_odds == 0.0;
    let above = odds == 0.0 || mean_odds == f64::INFINITY && !below;
    if let Some(limit) = Tail::limit(valid, below, above) {
        return limit;
    }
    // Only the derivatives of `log_odds` are used.
    let log_odds = R::variable(0.0, 2);
    let (x, y) = (odds / (1.0 + odds), 1.0 / (1.0 + odds));
    // One rounding keeps every digit of a − b · odds, which cancels near the mean.
    let balance = odds.mul_add(-b, a);
    let shortfall = if balance.is_finite() { balance * y } else { a * y - b * x };
    let (a, b) = (R::variable(a, 0), R::variable(b, 1));
    if odds <= 1.0 {
        left_half_tail([a, b, log_odds], x, y, shortfall)
    } else {
        left_half_tail([b, a, -log_odds], y, x, -shortfall).mirrored()
    }
}

/// A tail at a `point` x ≤ ½, with `rest` = 1 − x and `shortfall` = a − (a + b) x.
fn left_half_tail<R: Number>(variables: [R; 3], point: f64, rest: f64, shortfall: f64) -> Tail<R> {
    let [a, b, log_odds] = variables;
    let slope = point * rest;
    let x = log_odds.chain(point, || (slope, slope * (rest - point)));
    if a.value() <= SERIES_UP_TO && (a + b).value() * point <= SERIES_UP_TO {
        let ln_x = log_odds.chain(point.ln(), || (rest, -slope));
        let ln_first = a * ln_x + ln_rising_factorial(b, a) - ln_gamma_1p(a);
        return Tail::Lower(ln_first + ln_power_series(a, |n| (-b + n) * x));
    }
    let y = (-x).with_value(rest);
    let shortfall = (a * y - b * x).with_value(shortfall);
    let inverse = (a + b).recip();
    let (p, q) = (a * inverse, b * inverse);
    let size = if a.value() < b.value() { a * q } else { b * p };
    let offset = -shortfall * size.recip();
    if uniform::applies(size.value(), offset.value()) {
        return uniform::beta_tail(size, offset, p, q);
    }

    // ln(xᵃ yᵇ / B(a, b)), whose plain terms cancel at large shapes.
    let errors = stirling_error_of(a) + stirling_error_of(b) - stirling_error_of(a + b);
    let distance = beta_deviance(variables, point, rest, shortfall.value());
    let ln_kernel = size.ln() * 0.5 - LN_SQRT_TAU - errors - distance;
    let ln_lower = |a: R, b: R, x: R, y: R, shortfall: R| {
        ln_kernel - lower_fraction(a, shortfall, y, |shift| (b + shift) * x).ln()
    };
    if shortfall.value() > 0.0 {
        Tail::Lower(ln_lower(a, b, x, y, shortfall))
    } else {
        Tail::Upper(ln_lower(b, a, y, x, -shortfall))
    }
}

/// a ln(p / x) + b ln(q / y), where p = a / (a + b) and q = 1 − p.
fn beta_deviance<R: Number>(variables: [R; 3], x: f64, y: f64, shortfall: f64) -> R {
    let [a, b, _] = variables.map(R::value);
    let total = a + b;
    let (of_a, ln_ratio_a) = deviance(a, total * x, -shortfall, || total.ln() + x.ln());
    let (of_b, ln_ratio_b) = deviance(b, total * y, shortfall, || total.ln() + y.ln());
    R::compose(variables, of_a + of_b, || {
        let mixed = -1.0 / total;
        let hessian =
            [[b / total / a, mixed, -y], [mixed, a / total / b, x], [-y, x, total * x * y]];
        ([-ln_ratio_a, -ln_ratio_b, -shortfall], hessian)
    })
}

/// xᵃ yᵇ / (B(a, b) Iₓ(a, b)), for x below the mean. `scaled(s)` is (b + s) x, which has a limit as
/// b grows, and `shortfall` is a − (a + b) x.
#[inline(always)]
pub(super) fn lower_fraction<R: Number>(a: R, shortfall: R, y: R, scaled: impl Fn(R) -> R) -> R {
    // 1 / (a + 2n − 1).
    let mut inverse = (a + 1.0).recip();
    continued_fraction(
        a * inverse * (shortfall + 1.0),
        #[inline(always)]
        |n| {
            let falling = scaled(R::constant(-n)) * inverse * n;
            let numerator = (a + (n - 1.0)) * inverse * falling * scaled(a + (n - 1.0));
            inverse = (a + (2.0 * n + 1.0)).recip();
            (numerator, falling + n + (a + n) * inverse * (shortfall + y * n + (n + 1.0)))
        },
    )
}
