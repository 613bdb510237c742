//! Verified maxima of likelihoods, with standard errors, intervals and tests.
