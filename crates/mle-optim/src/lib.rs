//! Verified maxima of likelihoods, with standard errors, intervals and tests.

mod climb;
mod closure;
mod inference;
mod options;
mod summary;

pub use climb::{Maximum, Problem};
pub use closure::Closure;
pub use inference::{Fitted, Interval, Surface, Test};
pub use options::{Method, Options, Step};
pub use summary::{Convergence, Estimate, Evidence, IntervalKind, Intervals, Summary, aligned};
