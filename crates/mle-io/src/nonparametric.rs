//! Estimates without a family, as model files hold them.

use std::fmt;

use mle_core::{Result, chunks};
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity};
use serde::{Deserialize, Serialize};

use crate::table::{Select, Table, TableFile};

/// An estimate of one column's distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedNonparametric {
    /// The column's name, unless the data were intervals.
    pub column: Option<String>,
    /// The estimate.
    pub estimate: Nonparametric,
}

impl SavedNonparametric {
    /// Its column of a table, with every row kept.
    ///
    /// # Errors
    /// Those of [`TableFile::read`].
    pub fn read(&self, file: &TableFile) -> Result<Table> {
        let name = file.column_like(self.column.as_deref())?;
        file.read_for_model([Select::numbers(name)])
    }
}

/// Any of the estimates that assume no family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Nonparametric {
    /// Counts in bins.
    Histogram(Histogram),
    /// A CDF in steps.
    Empirical(Empirical),
    /// A kernel density.
    Kernel(KernelDensity),
}

impl Nonparametric {
    /// The CDF at each value. NaN gives NaN.
    pub fn cdfs(&self, values: &[f64]) -> Vec<f64> {
        let mut out = values.to_vec();
        let cdf = |x| match self {
            Self::Histogram(histogram) => histogram.cdf(x),
            Self::Empirical(empirical) => empirical.cdf(x),
            Self::Kernel(kernel) => kernel.cdf(x),
        };
        chunks::fill(&mut out, 4096, |_, piece| piece.iter_mut().for_each(|x| *x = cdf(*x)));
        out
    }

    /// The log-density at each value. A CDF in steps has none.
    pub fn ln_densities(&self, values: &[f64]) -> Option<Vec<f64>> {
        match self {
            Self::Histogram(bins) => Some(values.iter().map(|&x| bins.density(x).ln()).collect()),
            Self::Empirical(_) => None,
            Self::Kernel(kernel) => Some(kernel.ln_densities(values)),
        }
    }

    /// The value below which this share of the mass lies, unless censoring hides it.
    pub fn quantile(&self, p: f64) -> Option<f64> {
        match self {
            Self::Histogram(histogram) => Some(histogram.quantile(p)),
            Self::Empirical(empirical) => empirical.quantile(p),
            Self::Kernel(kernel) => Some(kernel.quantile(p)),
        }
    }
}

impl fmt::Display for Nonparametric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Histogram(histogram) => histogram.fmt(f),
            Self::Empirical(empirical) => empirical.fmt(f),
            Self::Kernel(kernel) => kernel.fmt(f),
        }
    }
}
