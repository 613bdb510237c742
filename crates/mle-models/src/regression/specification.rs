//! What to fit.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use mle_core::text::Number;
use mle_core::{Error, Result};
use mle_optim::Options;

use super::family::{Family, Link};
use super::inference::sandwich::{Errors, Robust};
use super::input::{Predictors, Values};
use super::rows::Rows;
use crate::metrics::check_frequencies;

/// A regression that is ready to be fitted: its family, its options, and any further columns.
///
/// [`LeastSquares`], [`Logistic`], [`Multinomial`] and [`PoissonRegression`] each start one. The
/// options are checked by [`fit`](Self::fit).
#[derive(Clone)]
pub struct Regression<'a> {
    pub(super) family: Family,
    pub(super) intercept: bool,
    pub(super) names: Names,
    pub(super) classes: Option<Arc<[String]>>,
    pub(super) penalty: Penalty,
    pub(super) errors: Errors,
    pub(super) options: Options,
    pub(super) frequencies: Option<Values<'a>>,
    pub(super) precisions: Option<Values<'a>>,
    pub(super) trials: Option<Values<'a>>,
    pub(super) offset: Option<Values<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Penalty {
    None,
    L2(f64),
    Ridge(f64),
    Firth,
}

/// The names of the predictors, which are `x1`, `x2`, … unless they were given.
#[derive(Clone, Debug, Default)]
pub(super) struct Names(pub(super) Option<Arc<[String]>>);

impl Names {
    pub(super) fn get(&self, column: usize) -> Cow<'_, str> {
        let given = self.0.as_ref().and_then(|names| names.get(column));
        given.map_or_else(|| format!("x{}", column + 1).into(), Cow::from)
    }
}

macro_rules! starts {
    ($($(#[$doc:meta])* $name:ident: $family:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl $name {
            /// The [`Regression`], with an intercept and no penalty.
            #[expect(clippy::new_ret_no_self, reason = "every family shares one set of options")]
            pub fn new<'a>() -> Regression<'a> {
                Regression::new($family)
            }
        }
    )*};
}

starts! {
    /// Starts a regression of a normal response.
    LeastSquares: Family::Normal;
    /// Starts a regression of a response of 0 and 1, or of successes among trials.
    Logistic: Family::Binomial(Link::Logit);
    /// Starts a regression of a class, numbered from 0. Class 0 is the base.
    Multinomial: Family::Multinomial;
    /// Starts a regression of a count.
    PoissonRegression: Family::Poisson;
}

impl<'a> Regression<'a> {
    /// The most coefficients that a model may have.
    pub const MAX_COEFFICIENTS: usize = 5000;
    /// The most classes that a multinomial response may have.
    pub const MAX_CLASSES: usize = 256;

    /// A regression with an intercept and no penalty.
    pub fn new(family: Family) -> Self {
        Self {
            family,
            intercept: true,
            names: Names::default(),
            classes: None,
            penalty: Penalty::None,
            errors: Errors::Model,
            options: Options::new(),
            frequencies: None,
            precisions: None,
            trials: None,
            offset: None,
        }
    }

    /// The family of the response.
    pub fn family(&self) -> Family {
        self.family
    }

    /// Makes this a binomial regression with the given link.
    pub fn link(self, link: Link) -> Self {
        Self { family: Family::Binomial(link), ..self }
    }

    /// Names the predictors, for reports and errors.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Names(Some(names.into_iter().map(Into::into).collect())), ..self }
    }

    /// Names the classes 0, 1, …. For a binomial response these are the failure and the success.
    pub fn classes(self, classes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { classes: Some(classes.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether to fit a constant term.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Says how often each row occurred. A row of frequency 0 is ignored, whatever it holds.
    pub fn frequencies(self, frequencies: impl Into<Values<'a>>) -> Self {
        Self { frequencies: Some(frequencies.into()), ..self }
    }

    /// For least squares: gives each row the variance σ² / precision.
    pub fn precisions(self, precisions: impl Into<Values<'a>>) -> Self {
        Self { precisions: Some(precisions.into()), ..self }
    }

    /// For a binomial response: the number of trials whose successes it counts.
    pub fn trials(self, trials: impl Into<Values<'a>>) -> Self {
        Self { trials: Some(trials.into()), ..self }
    }

    /// Adds a known term to each row's linear predictor, such as the log of an exposure.
    pub fn offset(self, offset: impl Into<Values<'a>>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Subtracts λ/2 times the squared slopes, as they stand, from the summed log-likelihood. It
    /// replaces any other penalty, as the next two do.
    pub fn l2(self, lambda: f64) -> Self {
        Self { penalty: if lambda == 0.0 { Penalty::None } else { Penalty::L2(lambda) }, ..self }
    }

    /// For least squares: adds λ times the squared slopes to the residual sum of squares. That is
    /// [`l2`](Self::l2) with λ / σ².
    pub fn ridge(self, lambda: f64) -> Self {
        Self { penalty: if lambda == 0.0 { Penalty::None } else { Penalty::Ridge(lambda) }, ..self }
    }

    /// Adds Firth's ½ ln det I to the log-likelihood, where I is the expected information. The
    /// estimates are then finite even when the data are separated.
    pub fn firth(self) -> Self {
        Self { penalty: Penalty::Firth, ..self }
    }

    /// Takes the standard errors from a sandwich, which holds when the variances are wrong.
    pub fn robust(self, kind: Robust) -> Self {
        Self { errors: Errors::Robust(kind), ..self }
    }

    /// Takes them from a sandwich that allows any dependence among rows of the same label. With G
    /// clusters it is scaled by G / (G − 1) · (n − 1) / (n − p), and least squares has G − 1
    /// degrees of freedom.
    pub fn clustered(self, labels: impl IntoIterator<Item = impl Hash + Eq>) -> Self {
        let mut seen = HashMap::new();
        let number = |label| {
            let next = seen.len();
            *seen.entry(label).or_insert(next)
        };
        Self { errors: Errors::Clustered(labels.into_iter().map(number).collect()), ..self }
    }

    /// Sets how to climb. Least squares needs no climb, and ignores these.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Checks what does not depend on the rows, for so many predictors and classes.
    pub(super) fn check(&self, columns: usize, classes: usize) -> Result<()> {
        let (normal, binomial) =
            (self.family == Family::Normal, matches!(self.family, Family::Binomial(_)));
        let names = self.names.0.as_ref().map_or(columns, |names| names.len());
        let coefficients = (columns + usize::from(self.intercept)) * (classes.max(2) - 1);
        let misplaced = |what| format!("{} takes no {what}", self.family.title());
        let cause = match self.penalty {
            Penalty::L2(lambda) | Penalty::Ridge(lambda)
                if !(lambda > 0.0 && lambda.is_finite()) =>
            {
                format!("a penalty must be finite and at least 0, not {}", Number(lambda))
            }
            Penalty::Ridge(_) if !normal => {
                misplaced("ridge on a sum of squares, only an L2 penalty")
            }
            Penalty::Firth if normal => misplaced("Firth correction"),
            _ if self.precisions.is_some() && !normal => misplaced("precisions"),
            _ if self.trials.is_some() && !binomial => misplaced("trials"),
            _ if self.offset.is_some() && self.family == Family::Multinomial => misplaced("offset"),
            _ if self.classes.is_some() && !self.family.has_classes() => misplaced("classes"),
            _ if binomial && classes != 2 => {
                format!("a binomial response has 2 classes, not {classes}")
            }
            _ if names != columns => format!("there are {names} names for {columns} columns"),
            _ if coefficients == 0 => "the model has no coefficient to estimate".to_owned(),
            _ => return check_size(classes, coefficients),
        };
        Err(Error::invalid_argument(cause))
    }

    /// The columns together, once their lengths agree.
    pub(super) fn rows<'b>(&'b self, x: &'b Predictors<'_>, y: &'b [f64]) -> Result<Rows<'b>> {
        let rows = Rows {
            y: Some(y),
            size: self.trials.as_deref().or(self.precisions.as_deref()),
            frequency: self.frequencies.as_deref(),
            ..Rows::of(x, self.offset.as_deref())?
        };
        rows.check_length("responses", y.len())?;
        rows.check_length("trials or precisions", rows.size.map_or(rows.len, <[f64]>::len))?;
        if let Errors::Clustered(labels) = &self.errors {
            rows.check_length("cluster labels", labels.len())?;
        }
        check_frequencies(rows.frequency, rows.len)?;
        rows.offset.map_or(Ok(()), |offset| rows.check_column(offset, "the offset"))?;
        Ok(rows)
    }
}

fn check_size(classes: usize, coefficients: usize) -> Result<()> {
    let (cause, remedy) = if classes < 2 {
        return Err(
            Error::no_maximum("the response has only one class").with_remedy("check the response")
        );
    } else if classes > Regression::MAX_CLASSES {
        let cause = format!("the response has more than {} classes", Regression::MAX_CLASSES);
        (cause, "check that it is a class, and not an ID or a measurement")
    } else if coefficients > Regression::MAX_COEFFICIENTS {
        let limit = Regression::MAX_COEFFICIENTS;
        (
            format!("the model has {coefficients} coefficients, and the limit is {limit}"),
            "leave out columns, or merge levels",
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid_data(cause).with_remedy(remedy))
}

impl fmt::Debug for Regression<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Regression"))
            .field("family", &self.family)
            .field("intercept", &self.intercept)
            .field("penalty", &self.penalty)
            .finish_non_exhaustive()
    }
}
