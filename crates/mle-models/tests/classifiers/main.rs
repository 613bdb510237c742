//! Naive Bayes, and the metrics that judge any classifier.

mod families;
mod metrics;
mod naive_bayes;
mod prediction;
mod streaming;

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let close = actual == expected || (actual - expected).abs() <= tolerance * expected.abs();
    assert!(close, "{actual:e} is not within {tolerance:e} of {expected:e}");
}
