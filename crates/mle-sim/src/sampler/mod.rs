//! Independent draws from a distribution.

mod choice;
pub(crate) mod counts;
#[cfg(feature = "models")]
mod fitted;
mod inverse;
mod rows;
mod shortcuts;
pub(crate) mod variates;

use std::fmt;
use std::sync::Arc;

use mle_core::{
    Buffer, Distribution, Error, Mixture, Multinomial, Result, Sample, chunks, vectorize,
};
use rand::Rng;

use crate::Seed;

/// Fills a buffer with draws. A longer buffer must begin as a shorter one does, which holds for any
/// composition of such functions that gives each part a child seed of its own.
type Fill = Box<dyn Fn(Seed, &mut [f64]) + Send + Sync>;

/// A piece has its own stream, and is one thread's job. It holds at most so many rows and values.
const PIECE_ROWS: usize = 1 << 13;
const PIECE_VALUES: usize = 1 << 18;

/// Draws from one distribution. A seed gives the same draws on any number of threads, and asking for
/// more keeps the earlier ones.
///
/// Every draw is in the support: one that would round to an open end, such as a gamma's 0, is the
/// nearest number inside. A draw of several [`columns`](Self::columns) is a row, and rows follow one
/// another.
///
/// ```
/// use mle_core::Gamma;
/// use mle_sim::{Sampler, Seed};
///
/// let sampler = Sampler::new(&Gamma::new(4.0, 0.5)?)?;
/// let draws = sampler.draw(1_000, Seed(7));
/// assert_eq!(sampler.draw(10, Seed(7)), draws[..10]);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Sampler {
    fill: Arc<Fill>,
    columns: usize,
    ends: (f64, f64),
}

impl Sampler {
    /// A sampler for any built-in family, and for any of your own that has a CDF or a quantile.
    ///
    /// # Errors
    /// `InvalidArgument` if the family gives neither, and for a multinomial, which needs
    /// [`with_total`](Self::with_total).
    pub fn new(distribution: &Distribution) -> Result<Self> {
        let family = distribution.family();
        let fill = if family.downcast::<Mixture>().is_some() {
            rows::mixture(distribution)?
        } else if let Some(fill) = rows::multivariate(distribution)? {
            fill
        } else {
            shortcuts::univariate(distribution)?
        };
        let (support, (least, most)) = (family.support(), family.range(distribution.values()));
        let ends = (
            if support.contains(least) { least } else { least.next_up() },
            if support.contains(most) { most } else { most.next_down() },
        );
        Ok(Self { ends, ..Self::of(family.columns(), fill) })
    }

    /// A sampler for a multinomial's rows of counts, each of which sums to `total`.
    ///
    /// # Errors
    /// `InvalidArgument` for any other family.
    pub fn with_total(distribution: &Distribution, total: u32) -> Result<Self> {
        let family = distribution.family();
        if family.downcast::<Multinomial>().is_none() {
            let name = family.name();
            return Err(Error::invalid_argument(format!("the rows of `{name}` have no total")));
        }
        Ok(rows::multinomial(distribution.values().to_vec(), total))
    }

    fn of(columns: usize, fill: Fill) -> Self {
        Self { fill: Arc::new(fill), columns, ends: (f64::MIN, f64::MAX) }
    }

    /// How many values make one draw.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// `count` draws. For more than memory holds, there is [`batches`](Self::batches).
    pub fn draw(&self, count: usize, seed: Seed) -> Buffer {
        let mut draws = Buffer::zeros(count.saturating_mul(self.columns));
        self.fill(&mut draws, seed);
        draws
    }

    /// The same draws, column by column, ready to be fitted.
    pub fn draw_sample(&self, count: usize, seed: Seed) -> Sample<'static> {
        Sample::from_columns(self.by_column(self.draw(count, seed)))
    }

    /// The same draws, into the caller's buffer. Reusing one spares touching new memory.
    /// Room past the last whole row is left alone.
    pub fn fill(&self, out: &mut [f64], seed: Seed) {
        self.fill_from(0, out, seed);
    }

    /// The same draws, a few megabytes at a time, so that any number takes constant memory.
    pub fn batches(&self, count: u64, seed: Seed) -> impl Iterator<Item = Vec<f64>> {
        let pieces = (2 * PIECE_VALUES / (self.piece_rows() * self.columns)).max(1);
        let rows = pieces * self.piece_rows();
        (0..count).step_by(rows).enumerate().map(move |(batch, first)| {
            let length = (count - first).min(rows as u64) as usize * self.columns;
            variates::drawn(length, |out| self.fill_from(batch * pieces, out, seed))
        })
    }

    /// Rearranges draws that lie row after row.
    pub fn by_column(&self, draws: impl Into<Vec<f64>>) -> Vec<Vec<f64>> {
        let draws = draws.into();
        if self.columns == 1 {
            return vec![draws];
        }
        let column = |j| draws.chunks_exact(self.columns).map(|row| row[j]).collect();
        (0..self.columns).map(column).collect()
    }

    fn piece_rows(&self) -> usize {
        (PIECE_VALUES / self.columns).clamp(1, PIECE_ROWS)
    }

    fn fill_from(&self, first_piece: usize, out: &mut [f64], seed: Seed) {
        let (size, length) = (self.piece_rows() * self.columns, out.len());
        chunks::fill(&mut out[..length - length % self.columns], size, |start, piece| {
            self.piece(seed.child(first_piece + start / size), piece);
        });
    }

    /// One stream's draws, on this thread.
    fn piece(&self, seed: Seed, out: &mut [f64]) {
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

/// One value at a time from any generator; of several columns, the first. [`Sampler::draw`] is many
/// times faster.
impl rand::distr::Distribution<f64> for Sampler {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.draw(1, Seed(rng.next_u64()))[0]
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler").field("columns", &self.columns).finish_non_exhaustive()
    }
}
