//! Probability families, log-likelihoods with exact derivatives, and closed-form estimates.

pub mod chunks;
mod error;
mod moments;
mod objective;
mod parameter;
pub mod special;
pub mod text;
pub mod vector;

pub use error::{Error, ErrorKind, Result};
pub use moments::Moments;
pub use objective::{Evaluation, Objective, Order};
pub use parameter::{Domain, Parameter};
