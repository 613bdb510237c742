//! A continuous value rounded to the nearest whole number: P(x) = F(x + ½) − F(x − ½).

use std::borrow::Cow;

use super::erased::Curve;
use super::kit::*;
use crate::{AnyFamily, Parameter, Sample};

/// A continuous family whose values were rounded to whole numbers, named like `rounded-gamma`. It is
/// a probability mass, so it can be ranked against the families of counts.
pub struct Rounded(AnyFamily);

impl Rounded {
    /// # Errors
    /// `InvalidArgument` unless the family is continuous, univariate, and has a CDF.
    pub fn new(family: impl Into<AnyFamily>) -> Result<Self> {
        let family = family.into();
        if family.support().whole || !family.has_cdf() {
            return Err(Error::invalid_argument(format!(
                "`{}` cannot be rounded: it is no continuous family with a CDF",
                family.name()
            )));
        }
        Ok(Self(family))
    }

    /// The family before rounding.
    pub fn inner(&self) -> &AnyFamily {
        &self.0
    }
}

/// The whole numbers that values strictly between two ends round to.
fn rounded((lower, upper): (f64, f64)) -> (f64, f64) {
    ((lower + 0.5).floor(), (upper - 0.5).ceil())
}

impl Family for Rounded {
    fn name(&self) -> Cow<'static, str> {
        format!("rounded-{}", self.0.name()).into()
    }

    fn parameters(&self) -> &[Parameter] {
        self.0.parameters()
    }

    fn support(&self) -> Support {
        let (first, last) = rounded(self.0.support().domain.ends());
        Support::whole(first, last)
    }

    /// The inner family's starts, for values spread over the intervals that they stand for.
    fn starts(&self, sample: &Sketch) -> Vec<Vec<f64>> {
        let ((values, weights), (least, most)) = (sample.values(), self.0.support().domain.ends());
        let (low, high) = sample.range();
        let weighted = values
            .iter()
            .enumerate()
            .map(|(row, &x)| (x, weights.map_or(1.0, |weights| weights[row])));
        let spread = weighted.chain([(low, 1e-9), (high, 1e-9)]).flat_map(|(x, weight)| {
            let (lower, upper) = ((x - 0.5).max(least), (x + 0.5).min(most));
            [0.25, 0.75].map(|part| (lower + part * (upper - lower), 0.5 * weight))
        });
        let (values, weights): (Vec<f64>, Vec<f64>) = spread.unzip();
        let fixed: Vec<Option<f64>> =
            (0..self.parameters().len()).map(|index| sample.fixed(index)).collect();
        let inner = crate::Likelihood::new(&self.0, Sample::new(values).weighted(weights));
        inner.map_or_else(|_| self.0.starts(sample), |inner| self.0.starts(&inner.sketch(&fixed)))
    }

    fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let (lower, upper) = (row[0] - 0.5, row[0] + 0.5);
        let has_corners = (0..parameters.len()).any(|parameter| self.has_corners(parameter));
        if has_corners || self.0.downcast::<crate::Mixture>().is_some() {
            return self.0.mass(parameters, lower, upper);
        }
        // Where the density is nearly level over a unit, Simpson's rule is exact to rounding. Such
        // data have many distinct values, so their tails are spared: those return at once for NaN.
        let density = |x: R| self.0.unguarded(Curve::Density, parameters, &[x]);
        let (middle, (least, most)) = (density(row[0]), self.0.support().domain.ends());
        let [left, right] = [lower, upper].map(|x| density(x) - middle);
        let is_level = (right - left).abs().below(1e-3)
            * (right + left).abs().below(1e-7)
            * lower.above(least)
            * upper.below(most);
        let [lower, upper] = [lower, upper].map(|x| is_level.select(f64::NAN, x));
        is_level.select(
            middle + ((left.exp_m1() + right.exp_m1()) / 6.0).ln_1p(),
            self.0.mass(parameters, lower, upper),
        )
    }

    fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.0.tail(Curve::Cdf, parameters, x + 0.5)
    }

    fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.0.tail(Curve::Survival, parameters, x + 0.5)
    }

    /// By summation, or by Sheppard's correction where the values are too many to sum.
    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (mean, variance) = self.0.moments(parameters);
        let [first, last] = [1e-16, 1.0 - f64::EPSILON]
            .map(|p| self.0.invert(parameters, p).round().max(self.support().domain.ends().0));
        if !(last - first < 1e5 && variance.is_finite()) {
            return (mean, variance + 1.0 / 12.0);
        }
        let mut moments = Moments::default();
        for x in (0..=(last - first) as u32).map(|offset| first + f64::from(offset)) {
            moments.push(x, Family::ln_density(self, parameters, &[x]).exp());
        }
        (moments.mean, moments.variance())
    }

    fn range(&self, parameters: &[f64]) -> (f64, f64) {
        rounded(self.0.range(parameters))
    }

    fn check_parameters(&self, parameters: &[f64]) -> Result<()> {
        self.0.check_parameters(parameters)
    }

    fn is_smooth(&self) -> bool {
        self.0.is_smooth()
    }

    fn has_corners(&self, parameter: usize) -> bool {
        self.0.has_corners(parameter)
    }

    fn explain(&self, parameters: &[f64], sample: &Sketch) -> Option<Error> {
        // A probability is never unbounded, so only a limit that is another family carries over.
        self.0
            .explain(parameters, sample)
            .filter(|_| self.0.range(parameters) == self.0.support().domain.ends())
    }
}
