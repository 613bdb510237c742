//! Independent draws from a distribution.

pub(crate) mod choice;
mod inverse;
pub(crate) mod shortcuts;
pub(crate) mod variates;

use std::fmt;
use std::sync::Arc;

use mle_core::{Distribution, Error, Result, chunks, vectorize};
use rand::Rng;

use crate::Seed;

/// Fills a buffer with draws. A longer buffer must begin as a shorter one does, which holds for any
/// composition of such functions that gives each part a child seed of its own.
type Fill = Box<dyn Fn(Seed, &mut [f64]) + Send + Sync>;

/// Each piece of this many rows has its own stream, and is one thread's job.
const PIECE: usize = 1 << 13;

/// Draws from one distribution. A seed gives the same draws on any number of threads, and asking for
/// more keeps the earlier ones.
///
/// Every draw is in the support: one that would round to an open end, such as a gamma's 0, is the
/// nearest number inside.
///
/// ```
/// use mle_core::Gamma;
/// use mle_sim::{Sampler, Seed};
///
/// let sampler = Sampler::new(&Gamma::new(4.0, 0.5)?)?;
/// let draws = sampler.draw(1_000, Seed(7));
/// assert_eq!(draws[..10], sampler.draw(10, Seed(7)));
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Sampler {
    fill: Arc<Fill>,
    ends: (f64, f64),
}

impl Sampler {
    /// A sampler for any family that has a CDF or a quantile, a user's own included.
    ///
    /// # Errors
    /// `InvalidArgument` if the family gives neither.
    pub fn new(distribution: &Distribution) -> Result<Self> {
        let family = distribution.family();
        let (support, (least, most)) = (family.support(), family.range(distribution.values()));
        if !family.has_cdf() && distribution.quantile(0.5).is_nan() {
            return Err(Error::invalid_argument(format!(
                "`{}` cannot be sampled, because it has no CDF",
                family.name()
            ))
            .with_remedy("give the family a log-CDF or a quantile function"));
        }
        let ends = (
            if support.contains(least) { least } else { least.next_up() },
            if support.contains(most) { most } else { most.next_down() },
        );
        Ok(Self { fill: Arc::new(shortcuts::univariate(distribution)?), ends })
    }

    /// `count` draws.
    pub fn draw(&self, count: usize, seed: Seed) -> Vec<f64> {
        variates::drawn(count, |out| self.fill(out, seed))
    }

    /// The same draws, into the caller's buffer. For millions of draws, reusing one is much faster
    /// than touching new memory.
    pub fn fill(&self, out: &mut [f64], seed: Seed) {
        chunks::fill(out, PIECE, |start, piece| self.piece(seed.child(start / PIECE), piece));
    }

    /// One stream's draws, on this thread.
    pub(crate) fn piece(&self, seed: Seed, out: &mut [f64]) {
        (self.fill)(seed, out);
        let (least, most) = self.ends;
        vectorize!(|_| {
            for x in out {
                let raised = if *x < least { least } else { *x };
                *x = if raised > most { most } else { raised };
            }
        });
    }
}

/// One draw at a time from any generator. [`Sampler::draw`] is many times faster.
impl rand::distr::Distribution<f64> for Sampler {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let mut draw = [0.0];
        self.piece(Seed(rng.next_u64()), &mut draw);
        draw[0]
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler").finish_non_exhaustive()
    }
}
