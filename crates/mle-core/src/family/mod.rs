//! Families of distributions. Each is one file, and one line in the registry.

pub(crate) mod continuous;
pub(crate) mod discrete;
pub(crate) mod erased;
pub(crate) mod kit;
mod mixture;
pub(crate) mod multivariate;
mod recorded;
mod registry;
mod rounded;
mod saddle;
mod truncated;

use std::any::Any;
use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};

pub use erased::AnyFamily;
pub use mixture::Mixture;
pub use recorded::Recorded;
pub use rounded::Rounded;
pub use truncated::Truncated;

use crate::{
    ClosedForm, Distribution, Error, Estimator, Parameter, Real, Result, Sample, Sketch, Solution,
    Support,
};

/// A family of distributions. Five methods make one that can be fitted, with errors, intervals and
/// tests. With [`ln_cdf`](Self::ln_cdf) it also gets censoring, truncation, quantiles and sampling.
/// The rest buy speed, or describe a hard likelihood.
///
/// `parameters` always holds a value for each of [`parameters`](Self::parameters), within its domain,
/// and data always lie in the [`support`](Self::support).
///
/// ```
/// use mle_core::{Distribution, Domain, Family, Parameter, Real, Sketch, Support};
///
/// struct Rayleigh;
///
/// impl Family for Rayleigh {
///     fn name(&self) -> std::borrow::Cow<'static, str> {
///         "rayleigh".into()
///     }
///     fn parameters(&self) -> &[Parameter] {
///         const { &[Parameter::new("scale", Domain::POSITIVE)] }
///     }
///     fn support(&self) -> Support {
///         Support::POSITIVE
///     }
///     fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
///         vec![vec![sample.moments().0]]
///     }
///     fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
///         let (scale, x) = (parameters[0], row[0]);
///         x.ln() - scale.ln() * 2.0 - (x / scale).square() / 2.0
///     }
///     fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
///         (-(x / parameters[0]).square() / 2.0).ln_1m_exp()
///     }
/// }
///
/// let median = Distribution::new(Rayleigh, [1.0])?.quantile(0.5);
/// assert!((median - 4.0_f64.ln().sqrt()).abs() < 1e-14);
/// # Ok::<(), mle_core::Error>(())
/// ```
pub trait Family: Any + Send + Sync {
    /// Its name in reports.
    fn name(&self) -> Cow<'static, str>;

    /// Its parameters, in the order in which every other method takes them.
    fn parameters(&self) -> &[Parameter];

    /// The values that it gives, for some choice of parameters.
    fn support(&self) -> Support;

    /// Where to begin a climb. Give several if the likelihood may have several maxima.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>>;

    /// The log of the density, or of the mass, of one row.
    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R
    where
        Self: Sized;

    /// ln P(X ≤ x). It is NaN unless the family gives it.
    fn ln_cdf<R: Real>(&self, _parameters: &[R], _x: R) -> R
    where
        Self: Sized,
    {
        R::from(f64::NAN)
    }

    /// ln P(X > x). Give it too, if the far upper tail matters.
    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R
    where
        Self: Sized,
    {
        self.ln_cdf(parameters, x).ln_1m_exp()
    }

    /// The quantile for 0 < p < 1, if there is a formula. Otherwise the CDF is inverted.
    fn quantile(&self, _parameters: &[f64], _p: f64) -> Option<f64> {
        None
    }

    /// The mean and the variance. Each is infinite or NaN where it does not exist or is not known.
    fn moments(&self, _parameters: &[f64]) -> (f64, f64) {
        (f64::NAN, f64::NAN)
    }

    /// The mean vector and the covariance matrix of a row, likewise.
    fn joint_moments(&self, parameters: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let ((mean, variance), size) = (self.moments(parameters), self.columns());
        (DVector::from_element(size, mean), DMatrix::from_element(size, size, variance))
    }

    /// The log-density of each of many rows, if there is a quicker way than to compile
    /// [`ln_density`](Self::ln_density).
    fn bulk_ln_densities(&self, _parameters: &[f64], _columns: &[&[f64]]) -> Option<Vec<f64>> {
        None
    }

    /// The log-likelihood of a complete sample, if formulas give its derivatives where those of
    /// [`ln_density`](Self::ln_density) would be too large to compile.
    fn summed(&self, _sample: &Sample) -> Option<Result<Box<dyn crate::Objective + Send>>> {
        None
    }

    /// How many values a row has.
    fn columns(&self) -> usize {
        1
    }

    /// The names of its categories or columns, if it was made from some.
    fn labels(&self) -> &[String] {
        &[]
    }

    /// The ends of the support at these parameters, where it moves with them. A parameter that is
    /// not known is NaN, and so may an end be.
    fn range(&self, _parameters: &[f64]) -> (f64, f64) {
        self.support().domain.ends()
    }

    /// Checks what the parameters' own domains cannot say, such as an order between two.
    fn check_parameters(&self, _parameters: &[f64]) -> Result<()> {
        Ok(())
    }

    /// Checks what the support cannot say of a row, such as its sum.
    fn check_rows(&self, _sample: &Sample) -> Result<()> {
        Ok(())
    }

    /// Whether the log-likelihood has a corner, or falls to −∞, where this parameter meets a value
    /// of the data.
    fn has_corners(&self, _parameter: usize) -> bool {
        false
    }

    /// Whether its formulas are smooth functions of a value, whole or not, but for corners and the
    /// edges of the support. Sums over many rows are then found from a few points, which would
    /// miss a narrow spike.
    fn is_smooth(&self) -> bool {
        false
    }

    /// Why there is no maximum, if the point where a climb failed shows the reason: a limit that is
    /// another family, or an edge where the likelihood is unbounded.
    fn explain(&self, _parameters: &[f64], _sample: &Sketch) -> Option<Error> {
        None
    }

    /// Whether the likelihood of any uncensored sample is unbounded at these parameters' shape, so that
    /// a climb which gets here can stop.
    fn is_hopeless(&self, _parameters: &[f64]) -> bool {
        false
    }

    /// A parameter along which a climb may step over a shallow maximum, and values to scan it at. If
    /// every start fails on a small sample, the others are fitted at each value, and climbed from there.
    fn scan(&self) -> Option<(usize, Vec<f64>)> {
        None
    }

    /// Its estimates from statistics that merge, if it has such.
    fn closed_form(&self) -> Option<&dyn ClosedForm> {
        None
    }

    /// Its exact maximum for a complete sample with no parameter fixed, if it has one that needs all
    /// the rows at once. The sample's shape has been checked, but not its values: give `None` for
    /// any that are outside the support, and the general path will name them.
    fn solve(&self, _sample: &Sample) -> Option<Result<Solution>> {
        None
    }

    /// A small problem in which one parameter has the same profile as it has in an exact fit of
    /// `sample`, of `count` rows: its family, its sample, and the parameter's position there.
    fn marginal(
        &self,
        _parameter: usize,
        _estimates: &[f64],
        _sample: &Sample,
        _count: f64,
    ) -> Option<(AnyFamily, Sample<'static>, usize)> {
        None
    }

    /// The closed-form estimate from a complete sample.
    ///
    /// # Errors
    /// As for [`Estimator`].
    fn estimate<'a>(sample: impl Into<Sample<'a>>) -> Result<Distribution>
    where
        Self: Sized + Default,
    {
        let mut estimator = Estimator::new(Self::default())?;
        estimator.update(sample)?;
        estimator.estimate()
    }
}
