//! Expectation and maximisation, whatever the components, and the ways in which it ends badly.
//!
//! Reference: Dempster, Laird and Rubin (1977), Journal of the Royal Statistical Society B 39(1).

use mle_core::text::Number;
use mle_core::{Error, Objective, Result};
use mle_optim::Options;
use nalgebra::DMatrix;

/// A component with less weight than this has vanished.
const LEAST_WEIGHT: f64 = 1e-12;

/// A mixture's likelihood on one sample. Values are those of the reported parameters.
pub(super) trait Em: Sync {
    /// The M step: the values that best suit these responsibilities, a column for each component.
    fn maximize(&self, responsibilities: &DMatrix<f64>) -> Result<Vec<f64>>;

    /// The log-likelihood at `values`, and the values one step on.
    fn step(&self, values: &[f64]) -> Result<(f64, Vec<f64>)>;

    /// The log-likelihood, as a function of the distinct parameters.
    fn objective(&self) -> &dyn Objective;
}

/// Where EM has got to.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) values: Vec<f64>,
    /// The log-likelihood before the last step.
    pub(super) height: f64,
}

impl Run {
    pub(super) fn new(values: Vec<f64>) -> Self {
        Self { values, height: f64::NEG_INFINITY }
    }

    /// Takes so many steps, or stops after one that gains no more than `enough`.
    pub(super) fn advanced(
        mut self,
        em: &dyn Em,
        steps: usize,
        enough: Option<f64>,
        options: &Options,
    ) -> Result<Self> {
        for _ in 0..steps {
            if options.is_cancelled() {
                return Err(Error::not_converged("the climb was cancelled"));
            }
            let (height, values) = em.step(&self.values)?;
            let gain = height - self.height;
            self = Self { values, height };
            if enough.is_some_and(|enough| gain <= enough) {
                break;
            }
        }
        Ok(self)
    }
}

/// The runs from the highest down.
pub(super) fn ranked(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by(|a, b| b.height.total_cmp(&a.height));
    runs
}

/// A component's weight from its share of the rows.
pub(super) fn weight(count: f64, total: f64) -> Result<f64> {
    Some(count / total)
        .filter(|&weight| weight >= LEAST_WEIGHT)
        .ok_or_else(|| Error::no_maximum("a component vanishes: its weight falls to 0"))
}

/// The error for a component that has shrunk onto one value.
pub(super) fn collapse_onto(value: f64) -> Error {
    collapse(&format!("the value {}", Number(format!("{value:.11e}").parse().unwrap_or(value))))
}

pub(super) fn collapse(onto: &str) -> Error {
    Error::no_maximum(format!(
        "a component shrinks onto {onto}, where the likelihood grows without bound"
    ))
    .with_remedy("look for tied, rounded or stray values")
}

/// The error for values at which some row has no density.
pub(super) fn impossible() -> Error {
    Error::not_converged("a row is impossible under every component")
        .with_remedy("choose a start at which every row is possible")
}
