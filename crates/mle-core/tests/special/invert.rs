//! The root search: its answers, and how many evaluations they take.

use std::cell::Cell;

use mle_core::special::{invert_rising, ln_gamma_p, ln_normal_cdf};
use proptest::prelude::*;

use crate::seeded;

const INF: f64 = f64::INFINITY;

/// Searches above `lower` for f(root), checks the answer, and counts the evaluations.
#[track_caller]
fn evaluations(f: impl Fn(f64) -> f64, root: f64, guess: f64, lower: f64) -> u32 {
    let (count, target) = (Cell::new(0), f(root));
    let counted = |x: f64| {
        assert!(lower < x && x < INF, "{x} is outside the bracket");
        count.set(count.get() + 1);
        f(x)
    };
    let found = invert_rising(counted, target, guess, lower, INF);
    let passes_here = f(found.next_down()) < target && target < f(found);
    assert!(f(found) == target || passes_here, "{found:e} is not {root:e}");
    count.get()
}

#[test]
fn a_good_guess_needs_few_evaluations() {
    let roots = (1..=200).map(|k| f64::from(k) / 20.0);
    let gamma = roots.clone().map(|x| evaluations(|x| ln_gamma_p(3.5, x), x, 1.02 * x, 0.0));
    let normal = roots.map(|x| evaluations(ln_normal_cdf, 2.01 - x, 2.0 - x, -INF));
    let means = [gamma.sum::<u32>(), normal.sum()].map(|total| f64::from(total) / 200.0);
    println!("{means:?}");
    assert!(means.iter().all(|&mean| mean < 8.0), "{means:?}");
}

#[test]
fn a_target_that_is_never_crossed_gives_the_nearer_end() {
    assert_eq!(invert_rising(f64::atan, 2.0, 0.0, -INF, INF), INF);
    assert_eq!(invert_rising(f64::atan, -2.0, 0.0, -INF, INF), -INF);
    assert_eq!(invert_rising(f64::ln, -800.0, 1.0, 0.0, INF), 0.0);
    assert_eq!(invert_rising(f64::ln, -INF, 1.0, 0.0, INF), 0.0);
    assert_eq!(invert_rising(|x| x, 5.0, 0.5, 0.0, 1.0), 1.0);
    assert_eq!(invert_rising(|x| x, 5.0, 0.5, 2.0, 2.0), 2.0);
}

#[test]
fn nan_is_passed_on_but_a_useless_guess_is_not() {
    assert!(invert_rising(|_| f64::NAN, 0.0, 1.0, -INF, INF).is_nan());
    assert!(invert_rising(|x| x, f64::NAN, 1.0, -INF, INF).is_nan());
    for guess in [f64::NAN, INF, -3.0, 0.0] {
        assert_eq!(invert_rising(|x| x * x, 9.0, guess, 0.0, INF), 3.0);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_guess_ends_at_the_root_in_bounded_time(root in -690.0..690.0, guess in -690.0..690.0) {
        let (root, guess) = (f64::exp(root), f64::exp(guess));
        let jump = |x: f64| if x < root { -INF } else { INF };
        prop_assert_eq!(invert_rising(jump, 0.0, -guess, -INF, INF), root);
        let counts = [
            evaluations(f64::ln, root, guess, 0.0),
            evaluations(f64::cbrt, -root, guess, -INF),
            evaluations(|x| (x - root).powi(9), root, guess, -INF),
            evaluations(|x| -1.0 / x, root, guess, 0.0),
            evaluations(|x| if x < root { -1.0 } else { x }, root, -guess, -INF),
        ];
        prop_assert!(counts.iter().all(|&count| count <= 130), "{counts:?}");
    }
}
