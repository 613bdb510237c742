//! Seeded sampling, the bootstrap, cross-validation and simulation studies.
//!
//! ```
//! use mle_core::{Family, Normal};
//! use mle_sim::{Sampler, Seed};
//!
//! let heights = Sampler::new(&Normal::new(170.0, 8.0)?)?.draw(10_000, Seed(7));
//! assert!((Normal::estimate(&heights)?.mean() - 170.0).abs() < 0.3);
//! # Ok::<(), mle_core::Error>(())
//! ```
//!
//! A [`Seed`] gives the same results on any number of threads. A [`Sampler`] needs only `mle-core`.
//! The default feature `models` adds samplers for fitted models, and `Bootstrap`, `Folds` and `Study`.

mod sampler;
mod seed;

pub use sampler::Sampler;
pub use seed::Seed;

#[cfg(feature = "models")]
mod bootstrap;
#[cfg(feature = "models")]
mod folds;
#[cfg(feature = "models")]
mod refit;
#[cfg(feature = "models")]
mod replicates;
#[cfg(feature = "models")]
mod study;

#[cfg(feature = "models")]
pub use {
    bootstrap::{Bootstrap, GoodnessTest, Quantity, Spread},
    folds::{CrossValidation, Folds},
    refit::{ClassifierFit, Refit, Refitter, Scheme, labelled_rows},
    replicates::{Failure, Failures, MOST_REPLICATES, Replicates},
    study::{AtSize, Findings, Measured, Outcome, Performance, Study},
};
