//! Intervals and tests of a fitted regression.

pub(super) mod diagnostics;
pub(super) mod influence;
pub(super) mod sandwich;

use mle_core::special::f_survival;
use mle_core::{Domain, Error, Evaluation, Objective, Order, Parameter, Result, text};
use mle_optim::{Fitted, Interval, Summary, Surface};
use nalgebra::{DMatrix, DVector};

use super::climb::likelihood::Likelihood;
use super::fit::RegressionFit;
use super::specification::Penalty;
use super::{Route, row_norms};
use sandwich::{Errors, Robust};

/// A test that some columns add nothing to the others.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ColumnsTest {
    /// Which test suits the fit.
    pub kind: TestKind,
    /// Its statistic.
    pub statistic: f64,
    /// How many coefficients it sets to 0.
    pub df: usize,
    /// The chance of a larger statistic if they are 0.
    pub p_value: f64,
}

/// A way to test several coefficients at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum TestKind {
    /// For least squares. With the model's own errors it is the exact form of the likelihood-ratio test.
    F,
    /// χ², by a refit. Any penalty stays in both fits.
    LikelihoodRatio,
    /// χ², for robust errors, under which the likelihood ratio is not to be trusted.
    Wald,
}

impl RegressionFit<'_> {
    /// Tests the named predictors together, such as all the columns of a factor.
    ///
    /// # Errors
    /// `InvalidArgument` for an unknown name or none, or if they have no joint standard error.
    pub fn test_columns<S: AsRef<str>>(
        &self,
        names: impl IntoIterator<Item = S>,
    ) -> Result<ColumnsTest> {
        let (frame, known) = (self.model.frame(), &self.regression.names);
        let mut indices = Vec::new();
        for name in names {
            let column = text::position(
                "column",
                name.as_ref(),
                (0..frame.centre.len()).map(|j| known.get(j)),
            )?;
            indices.extend(
                (column + frame.first_slope()..self.coefficients().len()).step_by(frame.size()),
            );
        }
        indices.sort_unstable();
        indices.dedup();
        let df = indices.len();
        let (kind, statistic) = match (&self.maximum.found_by, &self.regression.errors) {
            _ if df == 0 => return Err(Error::invalid_argument("a test must name a column")),
            (Route::Squares { .. }, _) => (TestKind::F, self.wald_form(&indices)? / df as f64),
            (_, Errors::Model) => {
                let parameters = &self.summary().parameters;
                let null: Vec<_> =
                    indices.iter().map(|&index| (&*parameters[index].name, 0.0)).collect();
                (TestKind::LikelihoodRatio, self.likelihood_ratio_test(&null)?.statistic)
            }
            _ => (TestKind::Wald, self.wald_form(&indices)?),
        };
        let p_value = match self.model.0.df {
            Some(residual_df) => f_survival(statistic, df as f64, residual_df),
            None => mle_core::special::chi_squared_survival(statistic, df as f64),
        };
        Ok(ColumnsTest { kind, statistic, df, p_value })
    }

    /// βᵀV⁻¹β over some coefficients, by a QR factorisation of their rows of V's root.
    fn wald_form(&self, indices: &[usize]) -> Result<f64> {
        let errors = self.std_errors();
        let rows = DMatrix::from_fn(self.root.ncols(), indices.len(), |i, j| {
            self.root[(indices[j], i)] / errors[indices[j]]
        });
        let ratios = DVector::from_iterator(
            indices.len(),
            indices.iter().map(|&j| self.coefficients()[j] / errors[j]),
        );
        let triangle = rows.qr().unpack_r();
        let regular = triangle.diagonal().iter().all(|entry| entry.abs() > 1e-12);
        let form = triangle
            .tr_solve_upper_triangular(&ratios)
            .filter(|_| regular)
            .map(|solved| solved.norm_squared());
        form.ok_or_else(|| {
            Error::invalid_argument("these coefficients have no joint standard error")
        })
    }

    /// The exponential of a coefficient, with its Wald interval: an odds ratio under the logit, a
    /// rate ratio for counts, and a hazard ratio under the cloglog link.
    ///
    /// # Errors
    /// `InvalidArgument` for an unknown name, or a level outside (0, 1).
    pub fn ratio(&self, name: &str, level: f64) -> Result<Interval> {
        let Interval { estimate, std_error, lower, upper } = self.wald_interval(name, level)?;
        let std_error = std_error.map(|error| error * estimate.exp());
        Ok(Interval { estimate: estimate.exp(), std_error, lower: lower.exp(), upper: upper.exp() })
    }

    /// The least-squares likelihood of `values`, given a triangular root of their covariance for σ = 1.
    fn squares_surface(
        &self,
        values: &[f64],
        root: &DMatrix<f64>,
        residual: f64,
    ) -> Result<Surface<'_>> {
        if self.regression.penalty != Penalty::None || residual == 0.0 {
            return Err(Error::invalid_argument(
                "a least-squares fit that is exact or penalised has no profile likelihood",
            )
            .with_remedy("use Wald intervals"));
        }
        let (size, n) = (values.len(), self.census.n);
        let scales = DVector::from_vec(row_norms(root)) * residual;
        let scaled = root.map_with_location(|i, _, entry| entry * residual / scales[i]);
        let top = DVector::from_column_slice(values).component_div(&scales);
        let mut whitening = DMatrix::identity(size, size);
        scaled.solve_upper_triangular_mut(&mut whitening);
        let values = top.as_slice().to_vec();
        let profiled = Profiled { n, peak: self.maximum.log_likelihood, top, whitening };
        let covariance = &scaled * scaled.transpose() / n;
        Ok(surface(Box::new(profiled), values, covariance, DMatrix::from_diagonal(&scales)))
    }
}

fn surface<'a>(
    objective: Box<dyn Objective + 'a>,
    values: Vec<f64>,
    covariance: DMatrix<f64>,
    reported: DMatrix<f64>,
) -> Surface<'a> {
    let parameters = vec![Parameter::new("coefficient", Domain::REAL); values.len()];
    Surface {
        objective,
        parameters,
        fixed: Vec::new(),
        values,
        covariance,
        reported: Some(reported),
    }
}

impl Fitted for RegressionFit<'_> {
    fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| self.summarize())
    }

    fn surface(&self) -> Result<Surface<'_>> {
        let centred = &self.maximum.centred;
        match &self.maximum.found_by {
            Route::Squares { residual, .. } => {
                let mut surface =
                    self.squares_surface(&centred.values, &centred.root, *residual)?;
                if let Some(map) = &mut surface.reported {
                    self.model.frame().uncentre(map.as_mut_slice());
                }
                Ok(surface)
            }
            Route::Climb(frame, top) => {
                let (response, penalty) = (self.model.family().response(), self.regression.penalty);
                let likelihood =
                    Likelihood::new(&self.rows()?, frame.clone(), response, &self.census, penalty);
                let mut map = DMatrix::identity(top.values.len(), top.values.len());
                frame.report(map.as_mut_slice());
                Ok(surface(Box::new(likelihood), top.values.clone(), top.covariance.clone(), map))
            }
        }
    }

    fn marginal(&self, parameter: usize) -> Option<(Surface<'_>, usize)> {
        let Route::Squares { residual, .. } = self.maximum.found_by else { return None };
        let spread = row_norms(&self.maximum.raw.root.rows(parameter, 1).into_owned());
        let (value, root) = (self.coefficients()[parameter], DMatrix::from_vec(1, 1, spread));
        Some((self.squares_surface(&[value], &root, residual).ok()?, 0))
    }

    fn wald_quantile(&self, level: f64) -> f64 {
        self.model.quantile(level)
    }

    fn log_likelihood(&self) -> f64 {
        self.maximum.log_likelihood
    }

    fn with_sandwich_errors(&self) -> Result<Summary> {
        Ok(self.with_errors(Errors::Robust(Robust::Hc0))?.summarize())
    }
}

/// The Gaussian log-likelihood with σ at its best: peak − (n/2) ln(1 + ‖whitening (θ − top)‖²).
struct Profiled {
    n: f64,
    peak: f64,
    top: DVector<f64>,
    whitening: DMatrix<f64>,
}

impl Objective for Profiled {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let gap = &self.whitening * (DVector::from_column_slice(values) - &self.top);
        let mut at = Evaluation::zero(values.len(), order);
        at.value = self.peak - 0.5 * self.n * gap.norm_squared().ln_1p();
        at.noise = f64::EPSILON * (self.peak.abs() + at.value.abs());
        let weight = self.n / (1.0 + gap.norm_squared());
        if order >= Order::Gradient {
            at.gradient = self.whitening.tr_mul(&gap) * -weight;
        }
        if order == Order::Hessian {
            at.hessian = self.whitening.transpose() * &self.whitening * -weight;
            at.hessian.ger(2.0 / self.n, &at.gradient, &at.gradient, 1.0);
        }
        at
    }
}
