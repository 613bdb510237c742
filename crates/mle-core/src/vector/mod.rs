//! Loops compiled for the widest vector instructions that the processor has, chosen at run time.
//!
//! Write an ordinary loop inside [`vectorize!`](crate::vectorize), and the compiler makes one copy
//! of it for each instruction set. The functions of [`Lanes`] have no branches, so a loop that
//! calls them still vectorises. Whatever the loop calls must be `#[inline(always)]`.
//!
//! ```
//! let mut values = [1.0, 2.0, 4.0];
//! mle_core::vectorize!(|lanes| {
//!     for value in &mut values {
//!         *value = lanes.ln(*value);
//!     }
//! });
//! assert_eq!(values[0], 0.0);
//! ```
//!
//! The environment variable `MLE_VECTOR=avx2` or `baseline` caps the choice, so that one machine
//! can test every kernel.

mod elementary;

use std::sync::LazyLock;

pub(crate) use elementary::atanh_series;
#[doc(hidden)]
pub use fearless_simd::{Level, Simd};

/// How many partial sums a reduction keeps. It is fixed, so the order of additions is too.
pub const WIDTH: usize = 8;

/// The arithmetic of one instruction set, handed out by [`vectorize!`](crate::vectorize).
#[derive(Clone, Copy)]
pub struct Lanes {
    /// A constant in each copy of a loop, so the test on it costs nothing.
    fused: bool,
}

impl Lanes {
    /// For code outside any vectorised loop.
    pub const SCALAR: Self =
        Self { fused: cfg!(any(target_feature = "fma", target_arch = "aarch64")) };
    #[doc(hidden)]
    pub const FUSED: Self = Self { fused: true };

    /// a · b + c, in one rounding where the processor has that instruction.
    #[inline(always)]
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }
}

/// The instruction set in use.
#[doc(hidden)]
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| match std::env::var("MLE_VECTOR").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
            _ => Level::new(),
        });
    *LEVEL
}

/// Runs `|lanes| body` compiled for the widest vector instructions at hand. See [`vector`](self).
#[macro_export]
macro_rules! vectorize {
    (|$lanes:pat_param| $body:expr) => {
        $crate::vector::dispatch(
            #[inline(always)]
            |$lanes: $crate::vector::Lanes| $body,
        )
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn dispatch<T>(body: impl FnOnce(Lanes) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    match level() {
        Level::Avx512(simd) => {
            return simd.vectorize(
                #[inline(always)]
                || body(Lanes::FUSED),
            );
        }
        Level::Avx2(simd) => {
            return simd.vectorize(
                #[inline(always)]
                || body(Lanes::FUSED),
            );
        }
        _ => {}
    }
    body(Lanes::SCALAR)
}

/// Adds partial sums pairwise.
#[inline(always)]
pub fn total(lanes: [f64; WIDTH]) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// N sums over the rows of C equally long columns, in [`WIDTH`] lanes. Call it inside
/// [`vectorize!`](crate::vectorize), with an `#[inline(always)]` closure.
///
/// Each sum is taken over a block that stays in the cache, because the compiler vectorises a plain
/// map far more reliably than a map fused with several reductions.
#[inline(always)]
pub fn sums<const C: usize, const N: usize>(
    columns: [&[f64]; C],
    terms: impl Fn([f64; C]) -> [f64; N],
) -> [f64; N] {
    const BLOCK: usize = 128;
    let rows = columns[0].len();
    let mut partial = [[0.0; WIDTH]; N];
    let mut block = [[0.0; BLOCK]; N];
    for start in (0..rows).step_by(BLOCK) {
        let length = BLOCK.min(rows - start);
        let parts: [&[f64]; C] = std::array::from_fn(|c| &columns[c][start..start + length]);
        for row in 0..length {
            let values = terms(std::array::from_fn(|c| parts[c][row]));
            for (block, value) in block.iter_mut().zip(values) {
                block[row] = value;
            }
        }
        for (partial, block) in partial.iter_mut().zip(&mut block) {
            block[length..].fill(0.0);
            let mut sum = [0.0; WIDTH];
            for lanes in block.as_chunks::<WIDTH>().0 {
                sum = add(sum, *lanes);
            }
            *partial = add(*partial, sum);
        }
    }
    partial.map(total)
}

/// Lane by lane.
#[inline(always)]
pub fn add(a: [f64; WIDTH], b: [f64; WIDTH]) -> [f64; WIDTH] {
    std::array::from_fn(|lane| a[lane] + b[lane])
}
