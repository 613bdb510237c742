//! Families of whole numbers.

mod categorical;

pub use categorical::Categorical;

super::registry::register! {
    bernoulli::Bernoulli,
    binomial::Binomial,
    poisson::Poisson,
    geometric::Geometric,
    negative_binomial::NegativeBinomial,
}
