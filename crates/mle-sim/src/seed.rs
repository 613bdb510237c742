//! Seeds, and the tree of independent streams that grows from each.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// What makes a simulation repeatable. A seed gives the same results on any number of threads. On
/// another kind of processor, the last bits of a draw may differ.
///
/// Two jobs given one seed share their randomness. To keep them apart, give each a [`child`](Self::child).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Seed(pub u64);

impl Seed {
    /// A new seed from the system's randomness. It has at most 12 digits, so that it is easy to
    /// note down, and survives JSON.
    pub fn fresh() -> Self {
        Self(RandomState::new().hash_one(()) % 1_000_000_000_000)
    }

    /// The seed of an independent stream, such as that of one replicate.
    pub fn child(self, index: usize) -> Self {
        Self(Self(self.word(0)).word(index as u64))
    }

    /// A generator for use with `rand` and `rand_distr`.
    pub fn rng(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }

    /// One output of SplitMix64 (Steele, Lea and Flood, 2014), started from this seed.
    #[inline(always)]
    pub(crate) fn word(self, index: u64) -> u64 {
        let z = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
