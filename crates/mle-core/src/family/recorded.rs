//! A log-density of your own, as a family.

use std::borrow::Cow;

use crate::{Error, Family, Parameter, Program, Real, Result, Sketch, Support};

/// The Hessian has an entry for each pair of parameters, which sets this limit.
const MOST_PARAMETERS: usize = 1000;

/// The family of a recorded log-density over any number of columns, named `log-density`.
pub struct Recorded {
    program: Program,
    parameters: Vec<Parameter>,
    start: Vec<f64>,
}

impl Recorded {
    /// `parameters` are the program's, in order, each with its start.
    ///
    /// # Errors
    /// `InvalidArgument` for a start outside its domain, a name used twice, over 1,000 parameters, or
    /// a program that reads no column.
    pub fn new(program: Program, parameters: Vec<(Parameter, f64)>) -> Result<Self> {
        if parameters.len() != program.parameters() || parameters.len() > MOST_PARAMETERS {
            return Err(Error::invalid_argument(format!(
                "a log-density names each of its parameters, and has at most {MOST_PARAMETERS}"
            )));
        }
        if !program.reads_data() {
            return Err(Error::invalid_argument("the log-density uses no column of data")
                .with_remedy("write it in terms of one row's values"));
        }
        for (index, (parameter, start)) in parameters.iter().enumerate() {
            parameter
                .check(*start)
                .map_err(|error| error.with_remedy("choose a start in that range"))?;
            if parameters[..index].iter().any(|(other, _)| other.name == parameter.name) {
                return Err(Error::invalid_argument(format!(
                    "two parameters are named `{}`",
                    parameter.name
                ))
                .with_remedy("rename one"));
            }
        }
        let (parameters, start) = parameters.into_iter().unzip();
        Ok(Self { program, parameters, start })
    }
}

impl Family for Recorded {
    fn name(&self) -> Cow<'static, str> {
        "log-density".into()
    }

    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    fn columns(&self) -> usize {
        self.program.columns()
    }

    fn starts(&self, _: &Sketch) -> Vec<Vec<f64>> {
        vec![self.start.clone()]
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        self.program.call(parameters, row)
    }
}
