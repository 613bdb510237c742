//! The likelihood engine: from a recorded log-density to its sum over rows, with exact derivatives.
//!
//! A log-density written over [`Real`] records a `graph`. That is `differentiate`d, its sums are
//! `lift`ed so that as little as possible remains in the row loop, and the rest becomes a `plan`
//! that a `machine` runs on blocks of rows.

mod differentiate;
mod expr;
mod graph;
mod lift;
mod machine;
pub(crate) mod op;
mod plan;
mod program;
mod real;
mod rewrite;
mod table;

pub use expr::{Expr, Recorder};
pub use program::Program;
pub(crate) use program::Term;
pub use real::{Real, ln_mix};
