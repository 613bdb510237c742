//! Experiments, benchmarks and checks.

fn main() {}
