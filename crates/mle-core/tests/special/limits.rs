//! Limits, arguments outside the domain, and laws that hold at every scale.

use std::f64::consts::{LN_2, PI};

use mle_core::special::*;
use proptest::prelude::*;

use crate::seeded;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const EXTREMES: [f64; 17] = [
    0.0,
    5e-324,
    1e-300,
    1e-150,
    1e-20,
    0.5,
    1.0,
    2.0,
    3.0,
    8.0,
    100.0,
    1e4,
    1e20,
    1e150,
    1e300,
    f64::MAX,
    INF,
];

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{found:e} is not {expected:e}"
    );
}

fn partials<const N: usize>(jet: &Jet<N>) -> impl Iterator<Item = f64> {
    jet.gradient.into_iter().chain(jet.hessian.into_iter().flatten())
}

#[track_caller]
fn assert_flat<const N: usize>(jet: Jet<N>, value: f64) {
    assert!(jet.value == value && partials(&jet).all(|partial| partial == 0.0), "{jet:?}");
}

#[test]
fn tails_reach_their_limits_with_flat_partials() {
    for a in [1e-9, 1.0, 30.0, 1e12] {
        assert_flat(ln_gamma_p_jet(a, 0.0), -INF);
        assert_flat(ln_gamma_q_jet(a, 0.0), 0.0);
        assert_flat(ln_gamma_p_jet(a, INF), 0.0);
        assert_flat(ln_gamma_q_jet(a, INF), -INF);
        assert_flat(ln_beta_cdf_jet(a, 2.5, 0.0), -INF);
        assert_flat(ln_beta_cdf_jet(2.5, a, INF), 0.0);
        assert_eq!([ln_gamma_p(0.0, a), ln_gamma_p(INF, a)], [0.0, -INF]);
        assert_eq!([ln_beta_cdf(0.0, a, 1.0), ln_beta_cdf(a, INF, 1.0)], [0.0; 2]);
        assert_eq!([ln_beta_cdf(a, 0.0, 1.0), ln_beta_cdf(INF, a, 1.0)], [-INF; 2]);
    }
    assert_flat(ln_normal_cdf_jet(INF), 0.0);
    assert_flat(stirling_error_jet(INF), 0.0);
}

#[test]
fn the_other_functions_reach_their_limits() {
    assert_eq!([ln_gamma(0.0), ln_gamma(INF), stirling_error(0.0), digamma(INF)], [INF; 4]);
    assert_eq!([digamma(0.0), trigamma(0.0), trigamma(INF)], [-INF, INF, 0.0]);
    assert_eq!([ln_beta(0.0, 1.0), ln_beta(1.0, INF), ln_normal_cdf(-INF)], [INF, -INF, -INF]);
    assert_eq!([0.0, 0.5, 1.0].map(normal_quantile), [-INF, 0.0, INF]);
    for df in [0.5, 1.0, 7.0, 1e9] {
        assert_eq!([0.0, 0.5, 1.0].map(|p| student_t_quantile(p, df)), [-INF, 0.0, INF]);
        assert_eq!([0.0, 1.0].map(|p| chi_squared_quantile(p, df)), [0.0, INF]);
        assert_eq!([0.0, INF, -INF].map(|t| student_t_two_sided(t, df)), [1.0, 0.0, 0.0]);
        assert_eq!([-1e-9, 0.0, INF].map(|x| chi_squared_survival(x, df)), [1.0, 1.0, 0.0]);
        assert_eq!([-1e-9, -0.0, INF].map(|f| f_survival(f, 3.0, df)), [1.0, 1.0, 0.0]);
    }
}

#[test]
fn endless_degrees_of_freedom_continue_the_finite_ones() {
    assert_close(student_t_two_sided(-3.0, INF), student_t_two_sided(3.0, 1e20), 1e-13);
    assert_close(student_t_quantile(0.975, INF), normal_quantile(0.975), 1e-15);
    assert_close(f_survival(2.0, 5.0, INF), f_survival(2.0, 5.0, 1e20), 1e-13);
    assert_close(f_survival(2.0, INF, 5.0), f_survival(2.0, 1e20, 5.0), 1e-13);
}

#[test]
fn nan_and_arguments_outside_the_domain_give_nan() {
    for bad in [NAN, -1.5] {
        for other in [0.0, 0.3, 1.0, 500.0, INF] {
            let results = [
                ln_gamma_p(bad, other),
                ln_gamma_q_jet(other, bad).gradient[0],
                ln_beta(other, bad),
                ln_beta_jet(bad, other).hessian[0][1],
                ln_beta_cdf(bad, 1.0, other),
                ln_beta_cdf(1.0, bad, other),
                ln_beta_cdf_jet(other, 1.0, bad).value,
                stirling_error(bad),
                normal_quantile(bad),
                chi_squared_survival(other, bad),
                chi_squared_quantile(bad, other),
                chi_squared_quantile(0.3, bad),
                student_t_two_sided(other, bad),
                student_t_quantile(bad, other),
                student_t_quantile(0.3, bad),
                f_survival(other, bad, 2.0),
                f_survival(other, 2.0, bad),
            ];
            assert!(results.iter().all(|result| result.is_nan()), "{bad}, {other}: {results:?}");
        }
    }
    let singles = [ln_gamma, digamma, trigamma, normal_cdf, ln_normal_cdf].map(|f| f(NAN));
    let tests =
        [chi_squared_survival(NAN, 1.0), student_t_two_sided(NAN, 1.0), f_survival(NAN, 1.0, 1.0)];
    assert!(singles.iter().chain(&tests).all(|result| result.is_nan()));
}

#[test]
fn extreme_arguments_give_probabilities_and_finite_partials() {
    let shapes = || EXTREMES.into_iter().filter(|a| (1e-300..=1e300).contains(a));
    let ordinary = |a: f64| (1e-150..=1e150).contains(&a);
    let mut faults = Vec::new();
    for (a, x) in shapes().flat_map(|a| EXTREMES.map(|x| (a, x))) {
        for jet in [ln_gamma_p_jet(a, x), ln_gamma_q_jet(a, x)] {
            if !(jet.value <= 0.0)
                || ordinary(a) && x <= 1e300 && !partials(&jet).all(f64::is_finite)
            {
                faults.push(format!("gamma {a:e} {x:e}: {jet:?}"));
            }
        }
        for b in shapes() {
            let jet = ln_beta_cdf_jet(a, b, x);
            if !(jet.value <= 0.0)
                || ordinary(a) && ordinary(b) && !partials(&jet).all(f64::is_finite)
            {
                faults.push(format!("beta {a:e} {b:e} {x:e}: {jet:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn closed_forms_hold_far_beyond_the_table() {
    for x in [1e-300, 1e-20, 1.5, 1e20, 1e300] {
        // The exponential, I(1, b) = 1 − yᵇ, the Cauchy, and symmetry.
        assert_close(ln_gamma_q(1.0, x), -x, 2e-13);
        assert_close(ln_beta_cdf(3.0, 1.0, x), -3.0 * x.recip().ln_1p(), 2e-13);
        assert_close(student_t_two_sided(x, 1.0), x.recip().atan() * 2.0 / PI, 2e-13);
        assert_close(ln_beta_cdf(x, x, 1.0), -LN_2, 2e-13);
        assert_close(ln_beta(1.0, x), -x.ln(), 1e-15);
    }
}

fn decades(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low..high).prop_map(|exponent| 10_f64.powf(exponent))
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// Q(a + 1, x) = Q(a, x) + xᵃ e⁻ˣ / Γ(a + 1), which crosses every seam between methods.
    #[test]
    fn the_gamma_recurrence_holds(a in decades(-3.0, 2.3), z in -6.0..6.0_f64) {
        let x = (a + 1.0) * (z / (a + 1.0).sqrt()).exp();
        let term = (a * x.ln() - x - ln_gamma(a + 1.0)).exp();
        assert_close(ln_gamma_q(a, x).exp() + term, ln_gamma_q(a + 1.0, x).exp(), 1e-12);
    }

    /// Odds that are a power of two have an exact inverse.
    #[test]
    fn the_beta_tails_add_up_to_one(b in decades(-3.0, 12.0), power in -30..30, z in -6.0..6.0_f64) {
        let odds = 2_f64.powi(power);
        let a = b * odds * (z / (b.min(b * odds) + 1.0).sqrt()).exp();
        let total = ln_beta_cdf(a, b, odds).exp() + ln_beta_cdf(b, a, 1.0 / odds).exp();
        assert_close(total, 1.0, 1e-13);
    }

    #[test]
    fn quantiles_invert_their_tails(p in decades(-30.0, -0.31), df in decades(0.0, 6.0)) {
        assert_close(student_t_two_sided(student_t_quantile(p, df), df), 2.0 * p, 1e-12);
        assert_close(ln_gamma_p(0.5 * df, 0.5 * chi_squared_quantile(p, df)), p.ln(), 1e-12);
    }
}
