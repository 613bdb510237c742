//! A family with a value for each parameter.

use std::borrow::Cow;
use std::fmt;

use nalgebra::{DMatrix, DVector};

use crate::engine::Term;
use crate::family::erased::Curve;
use crate::moments::CHUNK_ROWS;
use crate::special::{first_whole, invert_rising};
use crate::text::{self, Number};
use crate::{
    AnyFamily, Domain, Error, Evaluation, Likelihood, Objective, Order, Recorded, Result, Rounded,
    Sample, Support, Truncated, chunks,
};

/// One distribution. Its parameters were checked when it was made, so its functions cannot fail;
/// those that need a CDF give NaN for a family that has none.
///
/// ```
/// use mle_core::Gamma;
///
/// let waiting = Gamma::new(2.0, 0.5)?;
/// assert_eq!(waiting.mean(), 4.0);
/// assert!((waiting.survival(2.0) - 2.0 / 1.0_f64.exp()).abs() < 1e-15);
/// assert!((waiting.cdf(waiting.quantile(0.99)) - 0.99).abs() < 1e-15);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Unchecked"))]
pub struct Distribution {
    family: AnyFamily,
    values: Vec<f64>,
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    family: AnyFamily,
    values: Vec<f64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Distribution {
    type Error = Error;

    fn try_from(Unchecked { family, values }: Unchecked) -> Result<Self> {
        Self::new(family, values)
    }
}

impl Distribution {
    /// The member of `family` with these values, in the order of its parameters.
    ///
    /// # Errors
    /// `InvalidArgument` for the wrong number of values, or one outside its domain.
    pub fn new(family: impl Into<AnyFamily>, values: impl Into<Vec<f64>>) -> Result<Self> {
        Self { family: family.into(), values: values.into() }.checked()
    }

    /// For values that have been checked as part of something else.
    pub(crate) fn unchecked(family: AnyFamily, values: Vec<f64>) -> Self {
        Self { family, values }
    }

    fn checked(self) -> Result<Self> {
        let parameters = self.family.parameters();
        if parameters.len() != self.values.len() {
            let names = text::list(parameters.iter().take(12).map(|parameter| &parameter.name));
            return Err(Error::invalid_argument(format!(
                "`{}` takes {names}, but got {} values",
                self.family.name(),
                self.values.len()
            )));
        }
        let named = || parameters.iter().zip(&self.values);
        named().try_for_each(|(parameter, &value)| parameter.check(value))?;
        let shares = named()
            .filter(|(parameter, _)| parameter.domain == Domain::Share)
            .map(|(_, &value)| value)
            .reduce(|a, b| a + b);
        if let Some(sum) = shares.filter(|sum| (sum - 1.0).abs() > 1e-9) {
            return Err(Error::invalid_argument(format!(
                "the shares of `{}` must sum to 1, but sum to {sum}",
                self.family.name()
            )));
        }
        self.family.check_parameters(&self.values)?;
        Ok(self)
    }

    /// Its family.
    pub fn family(&self) -> &AnyFamily {
        &self.family
    }

    /// The values of its parameters, in order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The value of one parameter.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none of that name.
    pub fn parameter(&self, name: &str) -> Result<f64> {
        Ok(self.values[text::position(
            "parameter",
            name,
            self.family.parameters().iter().map(|parameter| &parameter.name),
        )?])
    }

    /// The distribution of the values from `lower` to `upper`, both included.
    ///
    /// # Errors
    /// `InvalidArgument` if there is no mass between them.
    pub fn truncated(&self, lower: f64, upper: f64) -> Result<Self> {
        Self::new(Truncated::new(&self.family, lower, upper)?, self.values.clone())
    }

    /// The log of the density or mass at `x`. It is −∞ outside the support.
    pub fn ln_density(&self, x: f64) -> f64 {
        self.ln_density_of_row(&[x])
    }

    /// The same for a row of a multivariate family.
    pub fn ln_density_of_row(&self, row: &[f64]) -> f64 {
        let support = self.family.support();
        match () {
            () if row.len() != self.family.columns() || row.iter().any(|x| x.is_nan()) => f64::NAN,
            () if row.iter().all(|&x| support.contains(x)) => {
                self.family.unguarded(Curve::Density, &self.values, row)
            }
            () => f64::NEG_INFINITY,
        }
    }

    /// The density, or the mass, at `x`.
    pub fn density(&self, x: f64) -> f64 {
        self.ln_density(x).exp()
    }

    /// ln P(X ≤ x).
    pub fn ln_cdf(&self, x: f64) -> f64 {
        self.tail(Curve::Cdf, x)
    }

    /// P(X ≤ x).
    pub fn cdf(&self, x: f64) -> f64 {
        self.ln_cdf(x).exp()
    }

    /// ln P(X > x).
    pub fn ln_survival(&self, x: f64) -> f64 {
        self.tail(Curve::Survival, x)
    }

    /// P(X > x).
    pub fn survival(&self, x: f64) -> f64 {
        self.ln_survival(x).exp()
    }

    fn tail(&self, curve: Curve, x: f64) -> f64 {
        if x.is_nan() || self.family.columns() != 1 {
            f64::NAN
        } else {
            self.family.tail(curve, &self.values, x)
        }
    }

    /// The least x with P(X ≤ x) ≥ p. It is NaN unless p is from 0 to 1.
    pub fn quantile(&self, p: f64) -> f64 {
        self.family.invert(&self.values, p)
    }

    /// The mean. It is infinite or NaN where there is none, or the family does not give it.
    pub fn mean(&self) -> f64 {
        self.family.moments(&self.values).0
    }

    /// The variance, likewise.
    pub fn variance(&self) -> f64 {
        self.family.moments(&self.values).1
    }

    /// The mean vector and the covariance matrix of a row. A multinomial's are those of one trial.
    pub fn joint_moments(&self) -> (DVector<f64>, DMatrix<f64>) {
        self.family.joint_moments(&self.values)
    }

    /// The log-likelihood of a sample, with every constant. It is −∞ if these parameters make a row
    /// impossible.
    ///
    /// # Errors
    /// As for [`Likelihood::new`].
    pub fn log_likelihood<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<f64> {
        self.sum(&sample.into())
    }

    fn sum(&self, sample: &Sample) -> Result<f64> {
        if self.family.columns() > 1 {
            let mut terms = self.ln_densities(sample)?;
            terms.iter_mut().enumerate().for_each(|(row, term)| *term *= sample.weight(row));
            return Ok(crate::moments::sum(&terms));
        }
        let support = self.family.support();
        if sample.weights().is_some() || !sample.is_complete() || support.whole {
            return Ok(Likelihood::new(&self.family, sample)?
                .evaluate(&self.values, Order::Value)
                .value);
        }
        self.family.admit(sample)?;
        // A density on the whole line is 0 at ±∞, so a finite sum shows that every value was finite.
        let program = self.family.program(Curve::Density);
        let checks_itself = support == Support::REAL
            && program.passes_nan_on()
            && self.family.downcast::<Recorded>().is_none();
        // Each piece is summed and checked while it is in the cache.
        let piece = |rows: std::ops::Range<usize>| {
            let (values, mut sum) =
                (&sample.values()[rows.clone()], Evaluation::zero(0, Order::Value));
            Term::new(program.clone(), vec![values.into()], None, 1.0).add_to(
                &mut sum,
                &self.values,
                Order::Value,
            );
            if !(checks_itself && sum.value.is_finite()) {
                support
                    .check(&self.family.name(), values, None)
                    .map_err(|error| error.rows_later(rows.start))?;
            }
            Ok(sum.value)
        };
        let size = if checks_itself { 2 * CHUNK_ROWS } else { CHUNK_ROWS / 2 };
        chunks::reduce(sample.len(), size, piece, |left, right| Ok(left? + right?))
    }

    /// The likelihood itself. It underflows to 0 beyond a few hundred rows: prefer the log.
    ///
    /// # Errors
    /// As for [`Likelihood::new`].
    pub fn likelihood<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<f64> {
        self.log_likelihood(sample).map(f64::exp)
    }

    /// Each row's log-likelihood, with its censoring and truncation but not its weight.
    ///
    /// # Errors
    /// As for [`Likelihood::new`].
    pub fn ln_densities<'a>(&self, sample: impl Into<Sample<'a>>) -> Result<Vec<f64>> {
        Ok(self.family.by_row(&self.values, sample.into(), false)?.data.into())
    }

    /// Σ w s sᵀ over the rows' scores s: the middle of the sandwich covariance.
    ///
    /// # Errors
    /// As for [`Likelihood::new`].
    pub fn score_products(&self, sample: &Sample) -> Result<DMatrix<f64>> {
        self.family.admit(sample)?;
        let piece = |rows: std::ops::Range<usize>| {
            let piece = sample.slice(rows.clone());
            if (0..piece.len()).all(|row| piece.weight(row) == 0.0) {
                return Ok(DMatrix::zeros(self.values.len(), self.values.len()));
            }
            let scores = self
                .family
                .by_row(&self.values, piece.view(), true)
                .map_err(|error| error.rows_later(rows.start))?;
            Ok(scores.map_with_location(|row, _, score| piece.weight(row) * score).transpose()
                * scores)
        };
        chunks::reduce(sample.len(), 4096, piece, |left, right| Ok(left? + right?))
    }

    /// One tail at many values of the support, on the vectorised path.
    pub(crate) fn tails(&self, curve: Curve, values: &[f64]) -> Vec<f64> {
        self.family
            .program(curve)
            .by_row(&self.values, &[Cow::Borrowed(values)], values.len(), false)
            .data
            .into()
    }
}

impl AnyFamily {
    /// The quantile at these parameters, by the family's formula or by a search on the smaller tail.
    pub fn invert(&self, parameters: &[f64], p: f64) -> f64 {
        if parameters.len() != self.parameters().len() || self.columns() != 1 {
            return f64::NAN;
        }
        let (least, most) = self.range(parameters);
        if !(p > 0.0 && p < 1.0) {
            return if p == 0.0 {
                least
            } else if p == 1.0 {
                most
            } else {
                f64::NAN
            };
        }
        if let Some(quantile) = self.quantile(parameters, p) {
            return quantile;
        }
        let own = if p <= 0.5 { (Curve::Cdf, p.ln()) } else { (Curve::Survival, (-p).ln_1p()) };
        let untruncated =
            self.downcast::<Truncated>().and_then(|own| own.inner_tail(parameters, p));
        let (family, (curve, ln_tail)) = untruncated.unwrap_or((self, own));
        let sign = if curve == Curve::Cdf { 1.0 } else { -1.0 };
        let (rising, target) = (|x: f64| sign * family.tail(curve, parameters, x), sign * ln_tail);
        // A rounded family's own moments are long sums.
        let unrounded = family.downcast::<Rounded>().map_or(family, Rounded::inner);
        let (mean, variance) = unrounded.moments(parameters);
        let guesses = [
            mean + variance.sqrt() * crate::special::normal_quantile(p),
            mean,
            0.5 * (least + most),
            least + 1.0,
            most - 1.0,
        ];
        let guess = guesses.into_iter().find(|&guess| least < guess && guess < most).unwrap_or(0.0);
        if !self.support().whole {
            return invert_rising(rising, target, guess, least, most);
        }
        // A p that was computed as a CDF must lead back to its own step, whatever its rounding.
        let slack =
            1e-13 * target.abs().max(1.0) + if p > 0.5 { f64::EPSILON / (1.0 - p) } else { 0.0 };
        let passes = |x: f64| {
            Some(rising(x))
                .filter(|log| !log.is_nan())
                .map(|log| x >= least && (x >= most || log >= target - slack))
                .ok_or(())
        };
        first_whole(guess.round(), passes).unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.family.parameters().iter().zip(&self.values);
        let values: Vec<String> = named
            .map(|(parameter, &value)| format!("{} = {:.6}", parameter.name, Number(value)))
            .collect();
        f.write_str(&text::printable(&format!("{}({})", self.family.name(), values.join(", "))))
    }
}
