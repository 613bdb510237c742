//! Probability families, log-likelihoods with exact derivatives, and closed-form estimates.

pub mod chunks;
mod error;
pub mod special;
pub mod vector;

pub use error::{Error, ErrorKind, Result};
