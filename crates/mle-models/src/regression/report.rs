//! A fit as people and programs read it.

use std::fmt;

use mle_core::Order;
use mle_core::special::{f_survival, student_t_two_sided};
use mle_core::text::Number;
use mle_optim::{Convergence, Estimate, Fitted, IntervalKind, Summary};

use super::climb::Climb;
use super::climb::likelihood::Likelihood;
use super::family::Family;
use super::fit::RegressionFit;
use super::inference::sandwich::Errors;
use super::rows::frame::Frame;
use super::specification::{Penalty, Regression};
use super::{INTERCEPT, Route};

/// How much of the response the predictors explain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Goodness {
    /// Twice the log-likelihood lost against a perfect fit. For least squares, the weighted
    /// residual sum of squares.
    pub deviance: f64,
    /// The same with no slopes, but with any intercept and offset. It is NaN if that has no maximum.
    pub null_deviance: f64,
    /// n less the coefficients. Each class after the first counts a row once more, and under a
    /// ridge least squares counts the trace of the hat matrix.
    pub residual_df: f64,
    /// What only least squares has.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub squares: Option<SquaresGoodness>,
}

/// The usual figures of least squares. One that is undefined, as for a constant response, is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct SquaresGoodness {
    /// The maximum-likelihood σ: √(RSS / n).
    pub std_dev: f64,
    /// √(RSS / (n − p)).
    pub residual_std_error: f64,
    /// 1 − RSS / TSS. Without an intercept, TSS is measured from 0.
    pub r_squared: f64,
    /// The same with each sum over its degrees of freedom.
    pub adjusted_r_squared: f64,
    /// The classical F of all the slopes, whatever the standard errors.
    pub f_statistic: f64,
    /// Its p-value.
    pub f_p_value: f64,
}

impl RegressionFit<'_> {
    /// The deviances and, for least squares, σ, R² and F.
    pub fn goodness(&self) -> Goodness {
        let (deviance, residual_df) = (self.maximum.deviance, self.maximum.residual_df);
        let Route::Squares { residual, explained } = self.maximum.found_by else {
            let null_deviance = self.null_deviance().unwrap_or(f64::NAN);
            return Goodness { deviance, null_deviance, residual_df, squares: None };
        };
        let (total, parts) = (residual.hypot(explained), &self.model.0);
        let null_df = self.census.n - f64::from(parts.intercept);
        let slopes = if self.model.columns() > 0 { null_df - residual_df } else { f64::NAN };
        let f_statistic = (explained / residual).powi(2) * residual_df / slopes;
        let squares = SquaresGoodness {
            std_dev: parts.std_dev.unwrap_or(f64::NAN),
            residual_std_error: parts.residual_std_error.unwrap_or(f64::NAN),
            r_squared: (explained / total).powi(2),
            adjusted_r_squared: 1.0 - (residual / total).powi(2) * null_df / residual_df,
            f_statistic,
            f_p_value: f_survival(f_statistic, slopes, residual_df),
        };
        Goodness { deviance, null_deviance: total * total, residual_df, squares: Some(squares) }
    }

    fn null_deviance(&self) -> Option<f64> {
        let (rows, census, family) =
            (self.rows().ok()?.without_x(), &self.census, self.model.family());
        if !self.regression.intercept {
            let frame = Frame::centred(false, Vec::new());
            let likelihood =
                Likelihood::new(&rows, frame, family.response(), census, Penalty::None);
            return Some(-2.0 * likelihood.unpenalised(&rows, &[], Order::Value).value);
        }
        let climb = Climb {
            regression: &Regression::new(family),
            rows: &rows,
            census,
            classes: self.model.classes(),
        };
        Some(climb.maximize().ok()?.deviance)
    }

    pub(super) fn summarize(&self) -> Summary {
        let (regression, parts, frame) = (&self.regression, &self.model.0, self.model.frame());
        let estimate = |(index, (&value, &error)): (usize, (&f64, &f64))| {
            let column = (index % frame.size()).checked_sub(frame.first_slope());
            let term = column.map_or(INTERCEPT.into(), |column| regression.names.get(column));
            let name = match parts.family {
                Family::Multinomial => {
                    format!("{}/{term}", parts.classes[1 + index / frame.size()])
                }
                _ => term.into_owned(),
            };
            let statistic = Some(value / error).filter(|statistic| statistic.is_finite());
            Estimate {
                std_error: Some(error).filter(|error| error.is_finite()),
                p_value: statistic
                    .map(|t| student_t_two_sided(t, parts.df.unwrap_or(f64::INFINITY))),
                statistic,
                ..Estimate::new(name, value)
            }
        };
        let estimates: Vec<_> =
            self.coefficients().iter().zip(self.std_errors()).enumerate().map(estimate).collect();
        let (free, convergence) = match &self.maximum.found_by {
            Route::Squares { .. } => (estimates.len() + 1, Convergence::default()),
            Route::Climb(_, top) => (estimates.len(), top.convergence.clone()),
        };
        let mut summary = Summary::new(
            parts.family.title(),
            self.census.n,
            self.maximum.log_likelihood,
            free,
            estimates,
            convergence,
        );
        summary.covariance = Some(&self.root * self.root.transpose());
        summary.penalty = match regression.penalty {
            Penalty::None => None,
            Penalty::L2(lambda) => Some(format!("an L2 penalty of {}", Number(lambda))),
            Penalty::Ridge(lambda) => Some(format!("a ridge of {}", Number(lambda))),
            Penalty::Firth => Some("Firth's correction".to_owned()),
        };
        summary.notes.extend(match (parts.family, &regression.classes) {
            (Family::Binomial(_), Some(classes)) => {
                Some(format!("The success is `{}`, against `{}`.", classes[1], classes[0]))
            }
            (Family::Multinomial, _) => {
                Some(format!("Each class is set against `{}`.", parts.classes[0]))
            }
            _ => None,
        });
        summary.notes.extend(match &regression.errors {
            Errors::Model => None,
            Errors::Robust(kind) => Some(format!(
                "The standard errors are robust ({}).",
                format!("{kind:?}").to_uppercase()
            )),
            Errors::Clustered(_) => Some("The standard errors are clustered.".to_owned()),
        });
        if parts.std_dev == Some(0.0) {
            summary.notes.push(
                "The columns fit the response exactly, so σ is 0 and the likelihood is infinite."
                    .to_owned(),
            );
        }
        summary
    }
}

impl fmt::Display for Goodness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |value: f64, digits: usize| match value.is_nan() {
            true => "undefined".to_owned(),
            false => format!("{:.digits$}", Number(value)),
        };
        let df = crate::metrics::shown_count(self.residual_df);
        let Some(squares) = self.squares else {
            let (deviance, null) = (shown(self.deviance, 6), shown(self.null_deviance, 6));
            return write!(
                f,
                "deviance {deviance} on {df} degrees of freedom, null deviance {null}"
            );
        };
        let (error, std_dev) = (shown(squares.residual_std_error, 5), shown(squares.std_dev, 5));
        writeln!(
            f,
            "residual std error {error} on {df} degrees of freedom, maximum-likelihood σ {std_dev}"
        )?;
        // Enough digits to tell R² from 1.
        let digits = (2.0 - (1.0 - squares.r_squared).log10()).clamp(4.0, 16.0) as usize;
        let digits = if squares.r_squared < 1.0 { digits } else { 1 };
        write!(
            f,
            "R² {}, adjusted {}",
            shown(squares.r_squared, digits),
            shown(squares.adjusted_r_squared, digits)
        )?;
        if squares.f_statistic.is_finite() {
            write!(
                f,
                ", F {} with p-value {}",
                shown(squares.f_statistic, 5),
                shown(squares.f_p_value, 3)
            )?;
        }
        Ok(())
    }
}

/// The summary with 95% Wald intervals, and then the [`Goodness`].
impl fmt::Display for RegressionFit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = self.with_intervals(IntervalKind::Wald, 0.95).map_err(|_| fmt::Error)?;
        write!(f, "{summary}\n\n{}", self.goodness())
    }
}

/// Without the rows, which may be millions.
impl fmt::Debug for RegressionFit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegressionFit").field("summary", self.summary()).finish_non_exhaustive()
    }
}
