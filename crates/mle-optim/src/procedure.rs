//! The hook by which a model with a search of its own, such as EM, still ends as a [`Fit`](crate::Fit).

use mle_core::{AnyFamily, Result, Sample};

use crate::{Options, Step, Summary, Surface};

/// The settings of a [`Fitter`](crate::Fitter), which have been checked.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The family to fit.
    pub family: &'a AnyFamily,
    /// The value of each fixed parameter, by position. It may be empty.
    pub fixed: &'a [Option<f64>],
    /// The starts that were given, if any.
    pub starts: &'a [Vec<f64>],
    /// How to climb.
    pub options: &'a Options,
}

/// A way to the maximum that replaces a [`Fitter`](crate::Fitter)'s own, so that rankings, bootstraps
/// and profiles serve its fits too.
pub trait Procedure: Send + Sync {
    /// The summary of the maximum, with an estimate for each of the family's parameters, and the trace.
    ///
    /// # Errors
    /// As for [`Fitter::fit`](crate::Fitter::fit).
    fn maximize(&self, settings: Settings, sample: &Sample) -> Result<(Summary, Vec<Step>)>;

    /// The log-likelihood around that maximum, unless the family's own will do.
    fn surface<'a>(
        &self,
        settings: Settings,
        summary: &Summary,
        sample: &'a Sample,
    ) -> Option<Result<Surface<'a>>>;
}
