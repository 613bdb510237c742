//! Regression, naive Bayes, mixtures and density estimates by maximum likelihood.

#[allow(dead_code)]
mod block;
mod metrics;
pub mod naive_bayes;

pub use metrics::ClassifierMetrics;
pub use naive_bayes::NaiveBayes;
