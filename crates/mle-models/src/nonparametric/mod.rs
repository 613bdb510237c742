//! Distributions without a family: histograms, the empirical CDF and kernel densities.

mod bandwidth;
mod bins;
mod empirical;
mod gauss_sums;
mod histogram;
mod kernel;
mod points;
mod report;
mod turnbull;

pub use bandwidth::LeaveOneOut;
pub use empirical::{Empirical, EmpiricalMethod, Step};
pub use histogram::{Bin, Histogram};
pub use kernel::KernelDensity;
