//! Regression, naive Bayes, mixtures and density estimates by maximum likelihood.

#[allow(dead_code)]
mod block;
mod metrics;

pub use metrics::ClassifierMetrics;
