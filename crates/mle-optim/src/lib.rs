//! Verified maxima of likelihoods, with standard errors, intervals and tests.
//!
//! A fit is a maximum that has been checked, or an error that says why there is none.
//!
//! ```
//! use mle_optim::prelude::*;
//!
//! let (hours, failed) = ([12.0, 30.0, 41.0, 55.0, 70.0, 70.0], [1.0, 1.0, 1.0, 1.0, 0.0, 0.0]);
//! let life = Weibull::fit(Sample::new(&hours).right_censored(&failed))?;
//! let shape = life.profile_interval("shape", 0.95)?;
//! assert!(shape.lower < 1.0 && 1.0 < shape.upper);
//! println!("{life}");
//! # Ok::<(), Error>(())
//! ```
//!
//! [`Fitter`] fixes parameters and chooses the method, [`Model`] takes a log-density of your own, and
//! [`Closure`] any function of the parameters. All give a fit that is [`Fitted`].

mod climb;
mod closure;
mod fit;
mod fitter;
mod inference;
mod model;
mod options;
mod procedure;
mod summary;

pub use climb::{Maximum, Problem, constrained};
pub use closure::{Closure, ClosureFit};
pub use fit::Fit;
pub use fitter::{Fittable, Fitter};
pub use inference::{Fitted, Interval, Surface, Test};
pub use model::Model;
pub use options::{Method, Options, Step};
pub use procedure::{Procedure, Settings};
pub use summary::{Convergence, Estimate, Evidence, IntervalKind, Intervals, Summary, aligned};

/// The families, and all else that most programs use.
pub mod prelude {
    pub use mle_core::families::*;
    pub use mle_core::{
        AnyFamily, Distribution, Domain, Error, ErrorKind, Expr, Family, Real, Sample, ln_mix,
    };

    pub use crate::{Fit, Fittable, Fitted, Fitter, IntervalKind, Method, Model, Options};
}
