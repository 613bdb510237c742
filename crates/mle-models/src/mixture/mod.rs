//! Finite mixtures: EM from varied starts, finished and verified by Newton's method.
//!
//! A mixture's likelihood has many maxima, and for most densities it is unbounded where a component
//! shrinks onto one value. The estimate is the highest interior maximum that the starts lead to. There
//! is no floor under a variance: a start that collapses is dropped, and if all do, that is the error.
//!
//! The starts depend on neither the units, the origin, the order of the rows nor the threads.

mod digest;
mod em;
mod gaussian;
mod general;
mod layout;
mod procedure;
mod search;
mod selection;
mod starts;
mod verdict;

use mle_core::{AnyFamily, Error, Mixture, Result, Sample};
use mle_optim::{Fit, Fitter, Options};

use procedure::Plan;
pub use selection::Selection;

/// What the components of a normal mixture have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Covariance {
    /// Nothing: each has its own matrix.
    #[default]
    Full,
    /// All share one matrix, or in one column one standard deviation.
    Tied,
    /// Each has its own variances, and no correlation.
    Diagonal,
    /// Each has one variance for all columns, and no correlation.
    Spherical,
}

/// The family of a mixture's components, and how to fit it.
///
/// The result is an ordinary [`Fit`] of a [`Mixture`], whose components are in rising order of their
/// mean in the first column, or of their median where there is no mean.
///
/// ```
/// use mle_models::MixtureFitter;
/// use mle_optim::prelude::*;
///
/// let minutes = [1.8, 1.9, 2.0, 2.3, 3.9, 4.2, 4.3, 4.5, 4.6, 4.9];
/// let fit = MixtureFitter::new(Normal).fit(2, &minutes)?;
/// assert!((fit.estimate("mean[2]")? - 4.4).abs() < 1e-6);
/// assert!(fit.distribution().responsibilities(&[2.1])?[(0, 0)] > 0.999);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct MixtureFitter {
    family: AnyFamily,
    plan: Plan,
    fixed: Vec<(String, f64)>,
    starts: Vec<Vec<f64>>,
    options: Options,
}

impl MixtureFitter {
    /// Components of this family, each with all of its parameters free.
    pub fn new(family: impl Into<AnyFamily>) -> Self {
        let (family, plan, options) = (family.into(), Plan::default(), Options::new());
        Self { family, plan, fixed: Vec::new(), starts: Vec::new(), options }
    }

    /// Restricts the covariances of normal components. Every kind is reported by the same names.
    pub fn covariance(mut self, covariance: Covariance) -> Self {
        self.plan.covariance = covariance;
        self
    }

    /// Holds a parameter at a value: `std_dev[2]` in one component, or `std_dev` in all. Components
    /// that differ in what is fixed keep their places, whatever their means.
    pub fn fix(mut self, name: &str, value: f64) -> Self {
        self.fixed.push((name.to_owned(), value));
        self
    }

    /// Adds a start, with a value for each of the mixture's parameters, such as the values of a
    /// [`Mixture::new`]. Given starts replace the search.
    pub fn start(mut self, values: impl Into<Vec<f64>>) -> Self {
        self.starts.push(values.into());
        self
    }

    /// Takes exactly so many steps of EM from each start, and verifies nothing. The fit's evidence is
    /// then `Unverified`, and it has no standard errors.
    pub fn steps(mut self, steps: usize) -> Self {
        self.plan.steps = Some(steps);
        self
    }

    /// Sets the method, the limits and the observers of the last climb. Cancelling stops EM too.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The fitter of so many components, for use in a ranking or a bootstrap.
    ///
    /// # Errors
    /// As for [`Mixture::of`], and `InvalidArgument` for a restricted covariance of another family
    /// than the normal.
    pub fn fitter(&self, components: usize) -> Result<Fitter> {
        let family = Mixture::of(&self.family, components)?;
        if self.plan.covariance != Covariance::Full && !gaussian::is_normal(&self.family) {
            return Err(Error::invalid_argument(format!(
                "only `normal` components have kinds of covariance, and these are `{}`",
                self.family.name()
            )));
        }
        let mut fitter = Fitter::new(&family).by(self.plan).options(self.options.clone());
        let positions: Vec<usize> = (0..family.parameters().len()).collect();
        for (name, value) in &self.fixed {
            let own = self.family.parameters().iter().position(|own| own.name == *name);
            let Some((own, mixture)) = own.zip(family.downcast::<Mixture>()) else {
                fitter = fitter.fix(name, *value);
                continue;
            };
            for (_, places) in mixture.split(&positions) {
                fitter = fitter.fix(&family.parameters()[places[own]].name, *value);
            }
        }
        Ok(self.starts.iter().cloned().fold(fitter, Fitter::start))
    }

    /// The highest verified maximum that is found for so many components.
    ///
    /// # Errors
    /// - `NoMaximum` if from every start a component collapses or vanishes.
    /// - `NotIdentified` if the likelihood is highest where two components coincide.
    /// - `InvalidArgument` for over 2,000 free parameters, unless the steps are fixed.
    /// - Those of [`fitter`](Self::fitter) and [`Fitter::fit`].
    pub fn fit<'a>(&self, components: usize, sample: impl Into<Sample<'a>>) -> Result<Fit<'a>> {
        self.fitter(components)?.fit(sample)
    }

    /// Fits 1, 2, … components, until three counts in a row fail to lower the BIC.
    ///
    /// # Errors
    /// That of one component, if no count can be fitted; and any that is about the call or a row.
    pub fn select<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<Selection<'a>> {
        Selection::new(self, &sample.into())
    }
}
