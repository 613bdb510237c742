//! Regression, naive Bayes, mixtures and density estimates by maximum likelihood.

mod conjugate;
mod metrics;
pub mod mixture;
pub mod naive_bayes;
pub mod nonparametric;
mod ranking;
pub mod regression;

use mle_core::block;

pub use conjugate::{Posterior, Prior};
pub use metrics::ClassifierMetrics;
pub use mixture::MixtureFitter;
pub use naive_bayes::NaiveBayes;
pub use ranking::Ranking;
pub use regression::{LeastSquares, Logistic, Multinomial, PoissonRegression};
