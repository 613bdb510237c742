//! Verified maxima of likelihoods, with standard errors, intervals and tests.

mod summary;

pub use summary::{Convergence, Estimate, Evidence, IntervalKind, Intervals, Summary, aligned};
