//! Seeded sampling, the bootstrap, cross-validation and simulation studies.

mod sampler;
mod seed;

pub use sampler::Sampler;
pub use seed::Seed;
