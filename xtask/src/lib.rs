//! Experiments, benchmarks and checks of the workspace. `cargo xtask --help` lists them.

pub mod bench;
pub mod check;
pub mod experiments;
pub mod layers;
pub mod package;
pub mod shell;
pub mod sweep;
pub mod workloads;

/// Whatever stops a task. It is only ever printed.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
/// The outcome of a task.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Fails, once a task has run to its end, with every fault that it found.
fn verdict(faults: &[String]) -> Result {
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\nerror: ").into()) }
}

/// The Rust examples of the README and of every page in `docs/` run as doctests, from `xtask/`.
#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/pages.rs"));
}
