//! Regression, naive Bayes, mixtures and density estimates by maximum likelihood.
