//! Counts in bins. Among densities that are level within those bins, count / (n · width) is the
//! maximum-likelihood one.

use mle_core::text::Number;
use mle_core::{Domain, Error, Parameter, Result, Sample};

use super::bins::{default_edges, even_edges};
use super::points::{Points, rise, running_sums};

/// A sample counted in bins. Each bin holds its lower edge, and the last holds its upper one too.
///
/// Bins may differ in width, so draw their [`Bin::density`], which allows for that.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Counts", into = "Counts"))]
pub struct Histogram {
    counted: Counts,
    /// The running sum of the counts.
    sums: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Counts {
    edges: Vec<f64>,
    counts: Vec<f64>,
    bulk: (f64, f64),
}

/// One bin of a [`Histogram`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Bin {
    /// Its lower edge.
    pub lower: f64,
    /// Its upper edge.
    pub upper: f64,
    /// How many rows fell in it.
    pub count: f64,
    /// Its share of the rows. The masses sum to 1.
    pub mass: f64,
    /// Its mass over its width. The densities integrate to 1.
    pub density: f64,
}

impl Histogram {
    /// Counts a sample in bins of a round width near Freedman and Diaconis's.
    ///
    /// Whole numbers, and other values on a grid, get edges halfway between the possible values.
    /// Far outliers get bins that double in width, so they cost few bins and blur no others.
    ///
    /// # Errors
    /// `InvalidData` for an empty sample, or a value that is not within ±10³⁰⁰. `InvalidArgument`
    /// for a censored or truncated one.
    pub fn new<'a>(sample: impl Into<Sample<'a>>) -> Result<Self> {
        let points = Points::of(&sample.into())?;
        let (edges, bulk) = default_edges(&points);
        Self::count(&points, edges, Some(bulk))
    }

    /// Counts a sample in bins of one width, with edges at its multiples. If the width and all the
    /// values are whole, the edges lie ½ below those.
    ///
    /// # Errors
    /// As [`Self::new`], and `InvalidArgument` for a width that is not above 0, or that needs more
    /// than a million bins.
    pub fn with_width<'a>(sample: impl Into<Sample<'a>>, width: f64) -> Result<Self> {
        Parameter::new("width", Domain::Open(0.0, 1e300)).check(width)?;
        let points = Points::of(&sample.into())?;
        Self::count(&points, even_edges(&points.values, width)?, None)
    }

    /// Counts a sample between the given edges.
    ///
    /// # Errors
    /// As [`Self::new`], also for a value outside the edges, and `InvalidArgument` unless there are
    /// two or more finite edges that rise.
    pub fn with_edges<'a>(sample: impl Into<Sample<'a>>, edges: &[f64]) -> Result<Self> {
        check_edges(edges)?;
        Self::count(&Points::of(&sample.into())?, edges.to_vec(), None)
    }

    fn count(points: &Points, edges: Vec<f64>, bulk: Option<(f64, f64)>) -> Result<Self> {
        let (values, (first, last)) = (&points.values, (edges[0], edges[edges.len() - 1]));
        let ends = [values[0], values[values.len() - 1]];
        if let Some(value) = ends.into_iter().find(|value| !(first..=last).contains(value)) {
            let [value, first, last] = [value, first, last].map(Number);
            let cause = format!("{value} lies outside the edges, which run from {first} to {last}");
            return Err(Error::invalid_data(cause).with_remedy("add a bin for it"));
        }
        let start = |edge: f64| values.partition_point(|&x| x < edge || edge == last);
        let count = |bin: &[f64]| points.weights[start(bin[0])..start(bin[1])].iter().sum::<f64>();
        let counts = edges.windows(2).map(|bin| count(bin) + 0.0).collect();
        Counts { counts, bulk: bulk.unwrap_or((first, last)), edges }.try_into()
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn n(&self) -> f64 {
        self.sums[self.sums.len() - 1]
    }

    /// The edges, in rising order. There is one more than there are bins.
    pub fn edges(&self) -> &[f64] {
        &self.counted.edges
    }

    /// How many rows fell in each bin.
    pub fn counts(&self) -> &[f64] {
        &self.counted.counts
    }

    /// The bins, in rising order.
    pub fn bins(&self) -> impl ExactSizeIterator<Item = Bin> + Clone + '_ {
        (0..self.sums.len()).map(|index| self.bin(index))
    }

    /// The stretch that is worth drawing: all the bins but the widened ones of far outliers.
    pub fn bulk(&self) -> (f64, f64) {
        self.counted.bulk
    }

    /// The density at `x`. It is 0 outside the edges.
    pub fn density(&self, x: f64) -> f64 {
        self.index_of(x).map_or(if x.is_nan() { x } else { 0.0 }, |index| self.bin(index).density)
    }

    /// The probability of at most `x`, with each bin's mass spread evenly over it.
    pub fn cdf(&self, x: f64) -> f64 {
        let Some(index) = self.index_of(x) else {
            return if x.is_nan() { x } else { f64::from(x > self.edges()[0]) };
        };
        let Bin { lower, upper, count, .. } = self.bin(index);
        (self.below(index) + count * ((x - lower) / (upper - lower))) / self.n()
    }

    /// The least value whose [`Self::cdf`] is `p`. It is NaN unless `p` is from 0 to 1.
    pub fn quantile(&self, p: f64) -> f64 {
        if !(0.0..=1.0).contains(&p) {
            return f64::NAN;
        }
        let index = self.sums.partition_point(|&sum| sum < p * self.n() || sum == 0.0);
        let Bin { lower, upper, count, .. } = self.bin(index);
        upper.min(lower + (upper - lower) * ((p * self.n() - self.below(index)) / count))
    }

    /// The summed log-density of the rows that were counted.
    pub fn log_likelihood(&self) -> f64 {
        self.bins().filter(|bin| bin.count > 0.0).map(|bin| bin.count * bin.density.ln()).sum()
    }

    fn bin(&self, index: usize) -> Bin {
        let (lower, upper) = (self.edges()[index], self.edges()[index + 1]);
        let (count, mass) = (self.counts()[index], self.counts()[index] / self.n());
        Bin { lower, upper, count, mass, density: mass / (upper - lower) }
    }

    fn below(&self, index: usize) -> f64 {
        index.checked_sub(1).map_or(0.0, |previous| self.sums[previous])
    }

    fn index_of(&self, x: f64) -> Option<usize> {
        let (last, lowers) = self.edges().split_last()?;
        lowers.partition_point(|&edge| edge <= x).checked_sub(1).filter(|_| x <= *last)
    }
}

fn check_edges(edges: &[f64]) -> Result<()> {
    if edges.len() >= 2 && rise(edges) && (edges[edges.len() - 1] - edges[0]).is_finite() {
        return Ok(());
    }
    Err(Error::invalid_argument("a histogram needs two or more finite edges, in rising order"))
}

impl TryFrom<Counts> for Histogram {
    type Error = Error;

    fn try_from(counted: Counts) -> Result<Self> {
        let Counts { edges, counts, bulk } = &counted;
        check_edges(edges)?;
        Sample::new(&edges[1..]).weighted(counts).count()?;
        check_edges(&[bulk.0, bulk.1])?;
        Ok(Self { sums: running_sums(counts.iter().copied()), counted })
    }
}

impl From<Histogram> for Counts {
    fn from(histogram: Histogram) -> Self {
        histogram.counted
    }
}
