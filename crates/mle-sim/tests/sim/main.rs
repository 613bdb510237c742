//! Samplers against their own CDFs, and resampling against theory.

#[cfg(feature = "models")]
mod bootstrap;
#[cfg(feature = "models")]
mod fitted;
#[cfg(feature = "models")]
mod folds;
mod rows;
mod sampling;
#[cfg(feature = "models")]
mod studies;

/// Runs `work` on so many threads.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
