//! Seeded sampling, the bootstrap, cross-validation and simulation studies.
