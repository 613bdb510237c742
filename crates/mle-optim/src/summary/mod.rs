//! What every fit reports.

#[cfg(feature = "serde")]
mod json;
mod table;

use std::borrow::Cow;

use mle_core::{Result, text};
use nalgebra::DMatrix;

pub use table::aligned;

/// The named estimates of a fit, their uncertainty, and the evidence that they are a maximum.
///
/// It prints as a table. With the `serde` feature, a number that is not finite is written as `null`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self"))]
pub struct Summary {
    /// The name of the model, such as `gamma`.
    pub model: Cow<'static, str>,
    /// The number of rows, or the sum of their frequencies.
    #[cfg_attr(feature = "serde", serde(serialize_with = "json::count"))]
    pub n: f64,
    /// The log-likelihood at the estimates, with every constant and without any penalty.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "json::or_minus_infinity"))]
    pub log_likelihood: f64,
    /// How many parameters were estimated freely: the k of the criteria below.
    pub free_parameters: usize,
    /// −2 ln L + 2k.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "json::or_infinity"))]
    pub aic: f64,
    /// AIC + 2k(k + 1) / (n − k − 1). It is infinite unless n > k + 1.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "json::or_infinity"))]
    pub aicc: f64,
    /// −2 ln L + k ln n.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "json::or_infinity"))]
    pub bic: f64,
    /// Every parameter, fixed ones included.
    pub parameters: Vec<Estimate>,
    /// How the intervals in `parameters` were found, once they have been.
    pub intervals: Option<Intervals>,
    /// The covariance of the estimates, in their order. Rows without a standard error hold NaN.
    #[cfg_attr(
        feature = "serde",
        serde(default, with = "json::matrix", skip_serializing_if = "Option::is_none")
    )]
    pub covariance: Option<DMatrix<f64>>,
    /// The penalty or prior that was added. With one, the estimates are not the plain MLE.
    pub penalty: Option<String>,
    /// Why the estimates are a maximum.
    pub convergence: Convergence,
    /// What a reader must know besides, such as an end of an interval that could not be found.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub notes: Vec<String>,
}

/// One parameter of a fit.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// The parameter's name.
    pub name: Cow<'static, str>,
    /// Its value at the maximum.
    pub estimate: f64,
    /// Its standard error. There is none for a fixed parameter, or for one on a boundary.
    pub std_error: Option<f64>,
    /// The lower end of its interval, if that has been found and is finite.
    pub lower: Option<f64>,
    /// The upper end of its interval, if that has been found and is finite.
    pub upper: Option<f64>,
    /// The z or t statistic against 0, for a regression coefficient.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub statistic: Option<f64>,
    /// The two-sided p-value of that statistic.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub p_value: Option<f64>,
    /// Whether the value was given, and not estimated.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub fixed: bool,
}

/// A way to find a confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum IntervalKind {
    /// The estimate ± a quantile × the standard error.
    Wald,
    /// The values that a likelihood-ratio test does not reject.
    Profile,
}

/// The kind and level of a summary's intervals.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Intervals {
    /// How they were found.
    pub kind: IntervalKind,
    /// Their confidence level, such as 0.95.
    pub level: f64,
}

/// What a fit's claim to be a maximum rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Evidence {
    /// A formula, or the one root of the likelihood equations, gives the global maximum.
    #[default]
    Exact,
    /// The score vanishes, the information is positive definite, and the curvature holds over a
    /// Newton step. It is a local maximum, the best of the starts; the global one if the
    /// log-likelihood is concave.
    Verified,
    /// Some parameters lie on a bound, past which the likelihood would rise. The rest are verified.
    Boundary,
    /// Every parameter was fixed, so the likelihood was only evaluated.
    Evaluated,
    /// The caller asked for a fixed number of steps, and nothing was checked.
    Unverified,
}

/// The evidence of convergence.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Convergence {
    /// What was shown.
    pub evidence: Evidence,
    /// The steps of the climb that reached the maximum.
    pub iterations: usize,
    /// How many starts were tried.
    pub starts: usize,
    /// The log-likelihood that one more Newton step promised: half the Newton decrement.
    pub remaining_gain: f64,
    /// The largest relative change of the curvature over a Newton step.
    pub curvature_change: f64,
}

impl Summary {
    /// A summary with its information criteria, and as yet no covariance, intervals or penalty.
    pub fn new(
        model: impl Into<Cow<'static, str>>,
        n: f64,
        log_likelihood: f64,
        free_parameters: usize,
        parameters: Vec<Estimate>,
        convergence: Convergence,
    ) -> Self {
        let (k, deviance) = (free_parameters as f64, -2.0 * log_likelihood);
        let aic = deviance + 2.0 * k;
        let aicc =
            if n > k + 1.0 { aic + 2.0 * k * (k + 1.0) / (n - k - 1.0) } else { f64::INFINITY };
        Self {
            model: model.into(),
            n,
            log_likelihood,
            free_parameters,
            aic,
            aicc,
            bic: deviance + k * n.ln(),
            parameters,
            intervals: None,
            covariance: None,
            penalty: None,
            convergence,
            notes: Vec::new(),
        }
    }

    /// Sets the covariance, and the standard errors from its diagonal, where NaN stands for none. A
    /// single column holds the variances alone.
    pub fn with_covariance(mut self, covariance: DMatrix<f64>) -> Self {
        for (index, parameter) in self.parameters.iter_mut().enumerate() {
            let std_error = covariance
                .get((index, if covariance.is_square() { index } else { 0 }))
                .map(|variance| variance.sqrt());
            parameter.std_error = std_error.filter(|error| error.is_finite());
        }
        self.covariance = (covariance.is_square() && !covariance.is_empty()).then_some(covariance);
        self
    }

    /// The position of the parameter of this name.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none.
    pub fn position(&self, name: &str) -> Result<usize> {
        text::position("parameter", name, self.parameters.iter().map(|parameter| &parameter.name))
    }

    /// The parameter of this name.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none.
    pub fn parameter(&self, name: &str) -> Result<&Estimate> {
        Ok(&self.parameters[self.position(name)?])
    }

    /// The value of every parameter, in order.
    pub fn estimates(&self) -> Vec<f64> {
        self.parameters.iter().map(|parameter| parameter.estimate).collect()
    }
}

impl Estimate {
    /// A named value, as yet without its uncertainty.
    pub fn new(name: impl Into<Cow<'static, str>>, estimate: f64) -> Self {
        Self { name: name.into(), estimate, ..Self::default() }
    }
}
