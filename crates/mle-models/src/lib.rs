//! Regression, naive Bayes, mixtures and density estimates by maximum likelihood.

mod block;
mod metrics;
pub mod naive_bayes;
pub mod nonparametric;
pub mod regression;

pub use metrics::ClassifierMetrics;
pub use naive_bayes::NaiveBayes;
pub use regression::{LeastSquares, Logistic, Multinomial, PoissonRegression};
