//! What the benchmarks time, in one file an area.
//!
//! A [`Workload`] has peers, and is defined in `xtask/peers/README.md`. A [`Job`] has none: it makes
//! its own data of any size. Both prepare outside the timer, and end by calling [`time`] or [`cost`] on the
//! public API at its defaults, or [`time_command`].
//!
//! ```
//! use xtask::workloads::{Area, Job, Workload, cost, time};
//!
//! const AREA: Area = Area {
//!     name: "sums",
//!     workloads: &[Workload::new("sum", |data| {
//!         let x = data.vector("x")?;
//!         time(|| Ok(x.iter().sum::<f64>()))?.score(|sum| Ok(*sum))
//!     })],
//!     jobs: &[Job::new("sum", 10_000_000, |rows| {
//!         let x = vec![1.0; rows];
//!         cost(|| Ok(x.iter().sum::<f64>()))
//!     })],
//! };
//! ```

mod command;
mod distributions;
mod mixtures;
mod naive_bayes;
mod nonparametric;
mod regression;
mod sampling;

pub use crate::bench::clock::{Cost, Scored, cost, time, time_command};
pub use crate::bench::npy::Data;

use mle_core::Distribution;
use mle_sim::{Sampler, Seed};

use crate::Result;

const MILLION: usize = 1_000_000;
const MOST: usize = 10 * MILLION;

/// Every area. A new one is a `mod` line above and its `AREA` here.
pub const AREAS: &[Area] = &[
    command::AREA,
    distributions::AREA,
    mixtures::AREA,
    naive_bayes::AREA,
    nonparametric::AREA,
    regression::AREA,
    sampling::AREA,
];

/// The benchmarks of one part of the product.
pub struct Area {
    /// What `bench --wide` calls it.
    pub name: &'static str,
    /// The rows of `bench --peers`.
    pub workloads: &'static [Workload],
    /// The rows of `bench --wide`.
    pub jobs: &'static [Job],
}

/// Something that the peers do too.
pub struct Workload {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Data) -> Result<Scored>,
}

impl Workload {
    /// `name` is the peers' name for it.
    pub const fn new(name: &'static str, run: fn(&Data) -> Result<Scored>) -> Self {
        Self { name, run }
    }
}

/// Something whose cost is followed across sizes.
pub struct Job {
    pub(crate) name: &'static str,
    pub(crate) least_rows: usize,
    pub(crate) most_rows: usize,
    pub(crate) run: fn(usize) -> Result<Cost>,
}

impl Job {
    /// `run` is given 20, 1e3 and 1e5 rows, as far as they are below `most_rows`, and then that.
    pub const fn new(name: &'static str, most_rows: usize, run: fn(usize) -> Result<Cost>) -> Self {
        Self { name, least_rows: 0, most_rows, run }
    }

    /// The same from 1e3 rows on, for a model that 20 rows cannot fit.
    pub const fn large(self) -> Self {
        Self { least_rows: 1000, ..self }
    }
}

fn drawn(truth: &Distribution, rows: usize, seed: u64) -> Result<Vec<f64>> {
    Ok(Sampler::new(truth)?.draw(rows, Seed(seed)).into_vec())
}
