//! A family confined to a window: f(x) / P(lower ≤ X ≤ upper).

use std::borrow::Cow;

use super::erased::Curve;
use super::kit::*;
use crate::{AnyFamily, Parameter};

/// The values of a family that fall within two limits. See
/// [`Distribution::truncated`](crate::Distribution::truncated).
///
/// To fit truncated data, say so on the [`Sample`](crate::Sample), which also allows limits by row.
pub struct Truncated {
    family: AnyFamily,
    lower: f64,
    upper: f64,
}

impl Truncated {
    /// Both limits are included, and either may be infinite.
    ///
    /// # Errors
    /// `InvalidArgument` if the family has no CDF, or no value within the limits.
    pub fn new(family: impl Into<AnyFamily>, lower: f64, upper: f64) -> Result<Self> {
        let family = family.into();
        let whole = family.support().whole;
        let (lower, upper) = if whole { (lower.ceil(), upper.floor()) } else { (lower, upper) };
        let (least, most) = family.support().within((lower, upper)).domain.ends();
        if !(family.has_cdf() && lower <= upper && (least < most || (whole && least == most))) {
            return Err(Error::invalid_argument(format!(
                "`{}` cannot be truncated to the values from {lower} to {upper}",
                family.name()
            ))
            .with_remedy(
                "give a univariate family, and limits in rising order that overlap its support",
            ));
        }
        Ok(Self { family, lower, upper })
    }

    /// The family before truncation.
    pub fn inner(&self) -> &AnyFamily {
        &self.family
    }

    /// The lower and upper limit.
    pub fn limits(&self) -> (f64, f64) {
        (self.lower, self.upper)
    }

    /// The point at or below which the window holds nothing.
    fn before(&self) -> f64 {
        self.lower - f64::from(self.family.support().whole)
    }

    pub(crate) fn ln_window<R: Real>(&self, parameters: &[R]) -> R {
        self.family.mass(parameters, self.before().into(), self.upper.into())
    }

    /// The smaller tail of the inner family at the quantile `p`, with its logarithm. That is far
    /// cheaper to search than a share of the window, unless so little of it lies within the window
    /// that digits would be lost.
    pub(crate) fn inner_tail(
        &self,
        parameters: &[f64],
        p: f64,
    ) -> Option<(&AnyFamily, (Curve, f64))> {
        let window = self.ln_window(parameters);
        let (below, above) = (window + p.ln(), window + (-p).ln_1p());
        let tail = |curve, limit, inside| {
            (curve, self.family.tail(curve, parameters, limit).ln_add_exp(inside))
        };
        let (cdf, survival) =
            (tail(Curve::Cdf, self.before(), below), tail(Curve::Survival, self.upper, above));
        let smaller = if cdf.1 < survival.1 { cdf } else { survival };
        (below.min(above) - smaller.1 > 1e-3_f64.ln()).then_some((&self.family, smaller))
    }
}

impl Family for Truncated {
    fn name(&self) -> Cow<'static, str> {
        format!("truncated-{}", self.family.name()).into()
    }

    fn parameters(&self) -> &[Parameter] {
        self.family.parameters()
    }

    fn support(&self) -> Support {
        self.family.support().within(self.limits())
    }

    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        self.family.starts(sample)
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        self.family.unguarded(Curve::Density, parameters, row) - self.ln_window(parameters)
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.family.mass(parameters, self.before().into(), x) - self.ln_window(parameters)
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.family.mass(parameters, x, self.upper.into()) - self.ln_window(parameters)
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        let (least, most) = self.family.range(parameters);
        (least.max(self.lower), most.min(self.upper))
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        self.family.check_parameters(parameters)?;
        if self.ln_window(parameters).is_finite() {
            return Ok(());
        }
        Err(Error::invalid_argument(format!(
            "the distribution has no mass from {} to {}",
            self.lower, self.upper
        ))
        .with_remedy("widen the limits"))
    }

    fn is_smooth(&self) -> bool {
        self.family.is_smooth()
    }

    fn has_corners(&self, parameter: usize) -> bool {
        self.family.has_corners(parameter)
    }
}
