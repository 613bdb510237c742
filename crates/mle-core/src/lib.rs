//! Probability families, log-likelihoods with exact derivatives, and closed-form estimates.
//!
//! This is the lowest layer of `mle`. It knows no optimiser, no randomness and no file.
//!
//! ```
//! use mle_core::{Bernoulli, Family};
//!
//! let flips = [1.0, 0.0, 0.0, 1.0, 0.0];
//! let fair = Bernoulli::new(0.5)?.log_likelihood(&flips)?;
//! let coin = Bernoulli::estimate(&flips)?;
//! assert_eq!(coin.parameter("p")?, 0.4);
//! assert!(coin.log_likelihood(&flips)? > fair);
//! # Ok::<(), mle_core::Error>(())
//! ```
//!
//! A [`Family`] states its log-density once, over [`Real`]. A [`Distribution`] is one member of it. A
//! [`Sample`] holds data with their weights, censoring and truncation, and a [`Likelihood`] joins the
//! two into a function of the parameters, which `mle-optim` maximises.

#[doc(hidden)]
pub mod block;
mod buffer;
pub mod chunks;
mod distribution;
mod engine;
mod error;
mod estimator;
mod family;
mod goodness;
mod hypotheses;
mod likelihood;
mod moments;
mod objective;
mod parameter;
mod sample;
pub mod special;
mod support;
pub mod text;
pub mod vector;

pub use buffer::Buffer;
pub use distribution::Distribution;
pub use engine::{Expr, Program, Real, Recorder, ln_mix};
pub use error::{Error, ErrorKind, Result};
pub use estimator::{ClosedForm, Estimator, Solution, Statistics};
pub use families::*;
pub use family::multivariate::scatter::Scatter;
#[doc(hidden)]
pub use family::multivariate::{derivatives::CentredSums, ellipsoid::Ellipsoid};
pub use family::{AnyFamily, Family, Mixture, Recorded, Rounded, Truncated};
pub use goodness::Goodness;
pub use hypotheses::Comparison;
pub use likelihood::{Likelihood, Sketch};
pub use moments::Moments;
pub use objective::{Evaluation, Objective, Order, Update};
pub use parameter::{Domain, Parameter};
pub use sample::{Censoring, Sample};
pub use support::Support;

/// The built-in families. They are also exported at the crate's root.
pub mod families {
    pub use crate::family::continuous::*;
    pub use crate::family::discrete::*;
    pub use crate::family::multivariate::{Dirichlet, Multinomial, MultivariateNormal};
}
