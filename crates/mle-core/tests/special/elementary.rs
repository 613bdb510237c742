//! The vector kernels against the standard library's functions, which are within an ulp.
//!
//! They run at the instruction set that `MLE_VECTOR` allows. `--nocapture` shows the worst errors.

use mle_core::vector::{self, Lanes};
use mle_core::vectorize;

const EDGES: [f64; 22] = [
    0.0,
    5e-324,
    1e-310,
    f64::MIN_POSITIVE,
    1e-200,
    1e-17,
    f64::EPSILON,
    0.5,
    1.0,
    2.0,
    40.0,
    708.4,
    709.78,
    709.79,
    745.13,
    745.14,
    746.0,
    1e15,
    1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

/// The edges with their neighbours, and even spreads over all bit patterns and over several ranges.
fn inputs() -> Vec<f64> {
    let mut inputs: Vec<f64> =
        EDGES.iter().flat_map(|x| [x.next_down(), *x, x.next_up()]).collect();
    // Multiples of the golden ratio fill the interval evenly, and use every bit.
    for bits in (1..100_000_u64).map(|k| k.wrapping_mul(0x9E37_79B9_7F4A_7C15)) {
        let unit = bits as f64 / 2_f64.powi(64);
        let near_one = 1.0 + (unit - 0.5) * 1e-3;
        inputs.extend([f64::from_bits(bits), 750.0 * unit, 40.0 * unit, 2.0 * unit, near_one]);
        inputs.push((-40.0 * unit).exp());
    }
    inputs.iter().flat_map(|&x| [x, -x]).collect()
}

/// How many representable numbers apart. Zeros, infinities and NaN must be matched in kind.
fn ulps(found: f64, expected: f64) -> u64 {
    if found == expected || found.is_nan() && expected.is_nan() {
        0
    } else if found.is_finite() && expected.is_finite() {
        found.to_bits().abs_diff(expected.to_bits())
    } else {
        u64::MAX
    }
}

#[track_caller]
fn assert_within(most: u64, kernel: impl Fn(Lanes, f64) -> f64, reference: impl Fn(f64) -> f64) {
    let inputs = inputs();
    let mut outputs = inputs.clone();
    vectorize!(|lanes| outputs.iter_mut().for_each(|x| *x = kernel(lanes, *x)));
    let errors =
        inputs.iter().zip(outputs).map(|(&x, found)| (ulps(found, reference(x)), x, found));
    let (worst, x, found) = errors.max_by_key(|error| error.0).unwrap();
    println!("{worst} ulp, at {x:e}");
    assert!(worst <= most, "{worst} ulp at {x:e}: {found:e}, not {:e}", reference(x));
}

// One step from the standard library's result is within two of the truth.
#[test]
fn exp() {
    assert_within(1, Lanes::exp, f64::exp);
}

#[test]
fn ln() {
    assert_within(1, Lanes::ln, f64::ln);
}

#[test]
fn exp_m1() {
    assert_within(3, Lanes::exp_m1, f64::exp_m1);
}

#[test]
fn ln_1p() {
    assert_within(3, Lanes::ln_1p, f64::ln_1p);
}

#[test]
fn softplus() {
    assert_within(4, Lanes::softplus, |x| if x > 40.0 { x } else { x.exp().ln_1p() });
}

#[test]
fn logistic() {
    assert_within(
        4,
        Lanes::logistic,
        |x| if x < -40.0 { x.exp() } else { 1.0 / (1.0 + (-x).exp()) },
    );
}

#[test]
fn ln_ratio_gap() {
    for y in [1.0, 3.0, 1e-7, 7e12, 1e-300, 1e280] {
        let reference = |x: f64| {
            let (ratio, excess) = (x / y, (x - y) / y);
            if ratio == f64::INFINITY {
                f64::NEG_INFINITY
            } else if excess.abs() < 0.75 {
                // The Taylor series of ln(1 + e) − e, which has no cancellation.
                -excess * excess * (2..140).rfold(0.0, |sum, k| 1.0 / f64::from(k) - excess * sum)
            } else if ratio < f64::MIN_POSITIVE {
                x.ln() - y.ln() - excess
            } else {
                ratio.ln() - excess
            }
        };
        assert_within(
            16,
            |lanes, x| lanes.ln_ratio_gap(x.abs() * y, y),
            |x| reference(x.abs() * y),
        );
        assert_within(16, |lanes, x| lanes.ln_ratio_gap(x.abs(), y), |x| reference(x.abs()));
    }
}

#[test]
fn sums_take_each_row_once() {
    for rows in (0..300).chain([1000, 4097]) {
        let x: Vec<f64> = (1..=rows).map(f64::from).collect();
        let found = vectorize!(|_| vector::sums([&x, &x], |[a, b]| [1.0, a, a * b]));
        let n = f64::from(rows);
        assert_eq!(found, [n, n * (n + 1.0) / 2.0, n * (n + 1.0) * (2.0 * n + 1.0) / 6.0]);
    }
}
