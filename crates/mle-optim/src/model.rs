//! A likelihood of your own, written as an expression.

use std::borrow::Cow;
use std::cell::RefCell;

use mle_core::{Domain, Error, Expr, Parameter, Program, Recorded, Recorder, Result, Sample};

use crate::{Fit, Fitter};

/// Declares parameters and columns, and maximises the sum over rows of an expression in them. No
/// derivatives and no scaling are asked for.
///
/// ```
/// use mle_optim::prelude::*;
///
/// let (dose, count) = ([0.0, 1.0, 2.0, 3.0], [2.0, 3.0, 9.0, 14.0]);
/// let model = Model::new();
/// let (base, slope) = (model.real("base", 0.0), model.real("slope", 0.0));
/// let rate = (base + slope * model.column(&dose)).exp();
/// let fit = model.maximize(Poisson::ln_density([rate], model.column(&count)))?;
/// assert!(fit.profile_interval("slope", 0.95)?.lower > 0.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct Model<'data> {
    recorder: Recorder,
    parameters: RefCell<Vec<(Parameter, f64)>>,
    columns: RefCell<Vec<Cow<'data, [f64]>>>,
    log_priors: RefCell<Vec<(String, Result<Program>)>>,
}

impl<'data> Model<'data> {
    /// A model with no parameters and no data.
    pub fn new() -> Self {
        Self::default()
    }

    /// A parameter in any domain, with its start.
    pub fn parameter(&self, name: impl Into<String>, domain: Domain, start: f64) -> Expr<'_> {
        self.parameters.borrow_mut().push((Parameter::named(name, domain), start));
        self.recorder.parameter()
    }

    /// A parameter that may be any number.
    pub fn real(&self, name: impl Into<String>, start: f64) -> Expr<'_> {
        self.parameter(name, Domain::REAL, start)
    }

    /// A parameter above 0.
    pub fn positive(&self, name: impl Into<String>, start: f64) -> Expr<'_> {
        self.parameter(name, Domain::POSITIVE, start)
    }

    /// A parameter strictly between 0 and 1.
    pub fn unit(&self, name: impl Into<String>, start: f64) -> Expr<'_> {
        self.parameter(name, Domain::UNIT, start)
    }

    /// A parameter from `lower` to `upper`, whose maximum may lie on either.
    pub fn bounded(&self, name: impl Into<String>, lower: f64, upper: f64, start: f64) -> Expr<'_> {
        self.parameter(name, Domain::Closed(lower, upper), start)
    }

    /// A column of data, which stands for one row's value in the expression.
    pub fn column(&self, values: impl Into<Cow<'data, [f64]>>) -> Expr<'_> {
        self.columns.borrow_mut().push(values.into());
        self.recorder.column()
    }

    /// Adds a log-prior, or a negated penalty, once to the summed log-likelihood. The summary then
    /// says, in the words of `description`, that the fit is not the plain MLE.
    pub fn log_prior(&self, description: impl Into<String>, log_prior: Expr<'_>) {
        self.log_priors.borrow_mut().push((description.into(), self.recorder.finish(log_prior)));
    }

    /// The verified maximum of the sum over rows of `ln_density`.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile) and [`Fitter::fit`].
    pub fn maximize(&self, ln_density: Expr<'_>) -> Result<Fit<'data>> {
        self.compile(ln_density)?.fit(self.sample())
    }

    /// The model without its data: to fix parameters, add starts, choose the method, or fit weighted
    /// or further samples, whose columns come in the order in which they were declared.
    ///
    /// # Errors
    /// `InvalidArgument` as for [`Recorded::new`], or for a log-prior that uses a column.
    pub fn compile(&self, ln_density: Expr<'_>) -> Result<Fitter> {
        let family =
            Recorded::new(self.recorder.finish(ln_density)?, self.parameters.borrow().clone())?;
        self.log_priors.borrow().iter().try_fold(
            Fitter::new(family),
            |fitter, (description, program)| match program {
                Ok(program) if !program.reads_data() => {
                    Ok(fitter.log_prior(description, |parameters| program.call(parameters, &[])))
                }
                Ok(_) => Err(Error::invalid_argument("a log-prior cannot use a column of data")
                    .with_remedy("add that term to the log-density")),
                Err(error) => Err(error.clone()),
            },
        )
    }

    /// The columns declared so far.
    pub fn sample(&self) -> Sample<'data> {
        Sample::from_columns(self.columns.borrow().iter().cloned())
    }
}
