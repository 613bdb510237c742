//! The `mle` command.

fn main() {}
