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

    #[inline(always)]
    pub(crate) fn is_fused(self) -> bool {
        self.fused
    }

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

/// Asks for the whole lines of these values to be brought into the cache, while other work goes on.
#[inline(always)]
pub fn prefetch(_values: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    {
        fearless_simd::kernel!(
            #[inline]
            fn fetch(_sse2: Sse2, values: &[f64]) {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                for line in values.as_chunks::<WIDTH>().0 {
                    _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast());
                }
            }
        );
        if let Some(sse2) = Level::baseline().as_sse2() {
            fetch(sse2, _values);
        }
    }
}

/// Adds partial sums pairwise.
#[inline(always)]
pub fn total(lanes: [f64; WIDTH]) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// N sums over the rows of C equally long columns, in a fixed order. Call it inside
/// [`vectorize!`](crate::vectorize), with an `#[inline(always)]` closure.
///
/// Rows are added into a block of running sums, because the compiler vectorises a plain map of fixed
/// length far more reliably than a reduction.
#[inline(always)]
pub fn sums<const C: usize, const N: usize>(
    columns: [&[f64]; C],
    terms: impl Fn([f64; C]) -> [f64; N],
) -> [f64; N] {
    // Starting afresh after this many rows keeps the rounding of long sums small.
    const SPAN: usize = 64 * BLOCK;
    let rows = columns[0].len();
    let mut totals = [0.0; N];
    for start in (0..rows).step_by(SPAN) {
        let length = SPAN.min(rows - start);
        let split: [_; C] =
            std::array::from_fn(|c| columns[c][start..][..length].as_chunks::<BLOCK>());
        let Aligned(block) = &mut Aligned([[0.0; BLOCK]; N]);
        for index in 0..length / BLOCK {
            let parts: [&[f64; BLOCK]; C] = std::array::from_fn(|c| &split[c].0[index]);
            for row in 0..BLOCK {
                add_row(block, row, terms(parts.map(|part| part[row])));
            }
        }
        for row in 0..length % BLOCK {
            add_row(block, row, terms(std::array::from_fn(|c| split[c].1[row])));
        }
        for (total, block) in totals.iter_mut().zip(block) {
            *total += block_total(&{ *block });
        }
    }
    totals
}

/// How many running sums [`sums`] keeps of each term.
const BLOCK: usize = 4 * WIDTH;

/// Inlined, this tempts the compiler to vectorise across the N sums instead of along the rows.
#[inline(never)]
fn block_total(block: &[f64; BLOCK]) -> f64 {
    total(block.as_chunks().0.iter().fold([0.0; WIDTH], |sum, lanes| add(sum, *lanes)))
}

/// On a cache line's boundary, so that no vector straddles two.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

#[inline(always)]
fn add_row<const N: usize>(block: &mut [[f64; BLOCK]; N], row: usize, terms: [f64; N]) {
    for (sums, term) in block.iter_mut().zip(terms) {
        sums[row] += term;
    }
}

/// Lane by lane.
#[inline(always)]
pub fn add(mut a: [f64; WIDTH], b: [f64; WIDTH]) -> [f64; WIDTH] {
    for lane in 0..WIDTH {
        a[lane] += b[lane];
    }
    a
}
