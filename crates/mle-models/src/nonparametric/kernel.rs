//! A Gaussian kernel density: f(x) = Σ w φ((x − xᵢ) / h) / (n h).

use std::f64::consts::TAU;

use mle_core::special::{invert_rising, normal_quantile};
use mle_core::{Domain, Parameter, Result, Sample, chunks};

use super::bandwidth::{LeaveOneOut, best_bandwidth};
use super::gauss_sums::Cells;
use super::points::{Points, running_sums};

/// The bandwidths whose inverses and multiples are finite.
pub(super) const BANDWIDTHS: Domain = Domain::Open(1e-300, 1e301);

/// A mixture of normal kernels, one on each value, whose standard deviation is the bandwidth.
///
/// It follows any change of units or offset. Fitting takes about linear time, and after that a
/// density takes a microsecond or less, however many values there are.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Saved", into = "Saved"))]
pub struct KernelDensity {
    points: Points,
    running: Vec<f64>,
    cells: Cells,
    leave_one_out: Option<LeaveOneOut>,
}

impl KernelDensity {
    /// Chooses the bandwidth that makes each value likeliest, given the others.
    ///
    /// A value's ties are left out with it, and far outliers have no say: see [`LeaveOneOut`].
    ///
    /// # Errors
    /// `NoMaximum` if all the values are equal, and those of [`Histogram::new`](super::Histogram::new).
    pub fn fit<'a>(sample: impl Into<Sample<'a>>) -> Result<Self> {
        let points = Points::of(&sample.into())?;
        let (bandwidth, evidence) = best_bandwidth(&points)?;
        Self::new(points, bandwidth, Some(evidence))
    }

    /// Uses the bandwidth that is given.
    ///
    /// # Errors
    /// `InvalidArgument` for a bandwidth that is not above 0, and those of
    /// [`Histogram::new`](super::Histogram::new).
    pub fn with_bandwidth<'a>(sample: impl Into<Sample<'a>>, bandwidth: f64) -> Result<Self> {
        Self::new(Points::of(&sample.into())?, bandwidth, None)
    }

    fn new(points: Points, bandwidth: f64, leave_one_out: Option<LeaveOneOut>) -> Result<Self> {
        for domain in [Domain::POSITIVE, BANDWIDTHS] {
            Parameter::new("bandwidth", domain).check(bandwidth)?;
        }
        let running = running_sums(points.weights.iter().copied());
        let cells = Cells::new(&points, bandwidth).expanded(&points);
        Ok(Self { cells, points, running, leave_one_out })
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn n(&self) -> f64 {
        self.points.total
    }

    /// The standard deviation of each kernel.
    pub fn bandwidth(&self) -> f64 {
        self.cells.bandwidth
    }

    /// The evidence for the bandwidth, unless that was given.
    pub fn leave_one_out(&self) -> Option<LeaveOneOut> {
        self.leave_one_out
    }

    /// The kernels' centres: the distinct values, in rising order.
    pub fn values(&self) -> &[f64] {
        &self.points.values
    }

    /// How often each of [`Self::values`] occurred.
    pub fn frequencies(&self) -> &[f64] {
        &self.points.weights
    }

    /// The log-density at `x`. It does not underflow far from the values.
    pub fn ln_density(&self, x: f64) -> f64 {
        if !x.is_finite() {
            return -x.abs();
        }
        self.cells.ln_sum(&self.points, x) - self.n().ln() - (self.bandwidth() * TAU.sqrt()).ln()
    }

    /// The log-density at each of `values`, found on all threads.
    pub fn ln_densities(&self, values: &[f64]) -> Vec<f64> {
        let mut out = values.to_vec();
        chunks::fill(&mut out, 512, |_, piece| {
            piece.iter_mut().for_each(|x| *x = self.ln_density(*x));
        });
        out
    }

    /// The density at `x`.
    pub fn density(&self, x: f64) -> f64 {
        self.ln_density(x).exp()
    }

    /// The probability of at most `x`, to within about 10⁻¹⁴.
    pub fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() {
            return x;
        }
        (self.cells.weight_below(&self.points, &self.running, x) / self.n()).clamp(0.0, 1.0)
    }

    /// The value whose [`Self::cdf`] is `p`. It is NaN unless `p` is from 0 to 1.
    pub fn quantile(&self, p: f64) -> f64 {
        let (values, shift) = (self.values(), self.bandwidth() * normal_quantile(p));
        if !shift.is_finite() {
            return shift;
        }
        // It lies between the same quantiles of the first kernel and of the last.
        let guess = values[self.running.partition_point(|&sum| sum < p * self.n())];
        invert_rising(
            |x| self.cdf(x),
            p,
            guess,
            values[0] + shift,
            values[values.len() - 1] + shift,
        )
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    bandwidth: f64,
    leave_one_out: Option<LeaveOneOut>,
    values: Vec<f64>,
    frequencies: Vec<f64>,
}

#[cfg(feature = "serde")]
impl From<KernelDensity> for Saved {
    fn from(KernelDensity { points, cells, leave_one_out, .. }: KernelDensity) -> Self {
        let Points { values, weights: frequencies, .. } = points;
        Self { bandwidth: cells.bandwidth, leave_one_out, values, frequencies }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Saved> for KernelDensity {
    type Error = mle_core::Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let points = Points::of(&Sample::new(saved.values).weighted(saved.frequencies))?;
        Self::new(points, saved.bandwidth, saved.leave_one_out)
    }
}
