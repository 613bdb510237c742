//! `check`: everything that can be found wrong without running the product.

use crate::shell::{self, cargo};
use crate::{Result, layers};

/// The crates whose features users choose.
const LIBRARIES: &str = "--package mle-core --package mle-optim --package mle-models";

/// Stops at the first step that fails. The quickest come first.
pub fn run() -> Result {
    layers::check()?;
    shell::run(&mut cargo("fmt --all --check"))?;
    clippy("--workspace --all-targets --all-features")?;
    shell::run(
        cargo("doc --locked --workspace --all-features --no-deps --document-private-items")
            .env("RUSTDOCFLAGS", "--deny warnings"),
    )?;

    // The workspace turns every feature on, so each smaller choice is built apart from it.
    for features in ["", "--features parallel", "--features serde"] {
        clippy(&format!("{LIBRARIES} --package mle-sim --no-default-features {features}"))?;
        clippy(&format!("--package mle-sim --no-default-features --features models {features}"))?;
    }
    clippy("--package mle-io --no-default-features")
}

fn clippy(selection: &str) -> Result {
    shell::run(&mut cargo(&format!("clippy --locked {selection} -- --deny warnings")))
}
