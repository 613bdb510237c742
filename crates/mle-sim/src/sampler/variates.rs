//! Uniform, normal and gamma variates, a batch at a time in vector registers.
//!
//! A batch is always computed whole, so a short request begins as a long one does.

use std::f64::consts::FRAC_PI_2;

use mle_core::vector::Lanes;
use mle_core::vectorize;

use crate::Seed;

/// How many generators run side by side.
const WIDTH: usize = 16;
const BATCH: usize = 2 * WIDTH;

/// Independent copies of xoshiro256++ (Blackman and Vigna, 2021), one in each lane.
struct Generator([[u64; WIDTH]; 4]);

impl Generator {
    #[inline(always)]
    fn new(seed: Seed) -> Self {
        let mut state = [[0; WIDTH]; 4];
        for (index, word) in state.as_flattened_mut().iter_mut().enumerate() {
            *word = seed.word(index as u64);
        }
        Self(state)
    }

    /// Odd multiples of 2⁻⁵³, so that neither u nor 1 − u is ever 0.
    #[inline(always)]
    fn uniform(&mut self, lane: usize) -> f64 {
        let [a, b, c, d] = &mut self.0;
        let bits = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
        let shifted = b[lane] << 17;
        c[lane] ^= a[lane];
        d[lane] ^= b[lane];
        b[lane] ^= c[lane];
        a[lane] ^= d[lane];
        c[lane] ^= shifted;
        d[lane] = d[lane].rotate_left(45);
        f64::from_bits(1.0_f64.to_bits() | bits >> 12) - (1.0 - f64::EPSILON / 2.0)
    }

    #[inline(always)]
    fn uniforms(&mut self) -> [f64; BATCH] {
        let mut batch = [0.0; BATCH];
        for lane in 0..WIDTH {
            (batch[lane], batch[WIDTH + lane]) = (self.uniform(lane), self.uniform(lane));
        }
        batch
    }

    /// By Box and Muller's transform, which has no branch.
    #[inline(always)]
    fn normals(&mut self, lanes: Lanes) -> [f64; BATCH] {
        let mut batch = self.uniforms();
        for lane in 0..WIDTH {
            let radius = (-2.0 * lanes.ln(batch[lane])).sqrt();
            let (sin, cos) = direction(lanes, batch[WIDTH + lane]);
            (batch[lane], batch[WIDTH + lane]) = (radius * sin, radius * cos);
        }
        batch
    }
}

/// The sine and cosine of 2π(u − ½): Taylor's series at a quarter of that angle, doubled twice.
#[inline(always)]
fn direction(lanes: Lanes, u: f64) -> (f64, f64) {
    const SERIES: [f64; 18] = {
        let (mut series, mut k) = ([1.0; 18], 2);
        while k < series.len() {
            series[k] = -series[k - 2] / (k * (k - 1)) as f64;
            k += 1;
        }
        series
    };
    let angle = FRAC_PI_2 * (u - 0.5);
    let (mut sin, mut cos) = (SERIES[17], SERIES[16]);
    for k in (0..8).rev() {
        sin = lanes.mul_add(sin, angle * angle, SERIES[2 * k + 1]);
        cos = lanes.mul_add(cos, angle * angle, SERIES[2 * k]);
    }
    let doubled = |(sin, cos): (f64, f64)| (2.0 * sin * cos, (cos - sin) * (cos + sin));
    doubled(doubled((sin * angle, cos)))
}

#[inline(always)]
fn in_batches(seed: Seed, out: &mut [f64], batch: impl Fn(&mut Generator, Lanes) -> [f64; BATCH]) {
    vectorize!(|lanes| {
        let mut generator = Generator::new(seed);
        for part in out.chunks_mut(BATCH) {
            let batch = batch(&mut generator, lanes);
            match <&mut [f64; BATCH]>::try_from(&mut *part) {
                Ok(whole) => *whole = batch,
                Err(_) => part.copy_from_slice(&batch[..part.len()]),
            }
        }
    });
}

/// Uniform on (0, 1).
pub(crate) fn uniform(seed: Seed, out: &mut [f64]) {
    in_batches(
        seed,
        out,
        #[inline(always)]
        |generator, _| generator.uniforms(),
    );
}

/// Standard normal.
pub(crate) fn normal(seed: Seed, out: &mut [f64]) {
    in_batches(
        seed,
        out,
        #[inline(always)]
        |generator, lanes| generator.normals(lanes),
    );
}

/// Gamma with rate 1 and a shape of at least 1, by Marsaglia and Tsang's rejection (2000): with
/// d = shape − ⅓ and v = (1 + z / 3√d)³, keep dv if ln u < z²/2 + d (ln v − v + 1).
pub(crate) fn gamma(shape: f64, seed: Seed, out: &mut [f64]) {
    let d = shape - 1.0 / 3.0;
    let slope = 1.0 / (3.0 * d.sqrt());
    vectorize!(|lanes| {
        let (mut generator, mut filled) = (Generator::new(seed), 0);
        while filled < out.len() {
            let (mut batch, uniforms) = (generator.normals(lanes), generator.uniforms());
            for (z, u) in batch.iter_mut().zip(uniforms) {
                let root = lanes.mul_add(*z, slope, 1.0);
                let v = root * root * root;
                // A negative v gives NaN, which fails the test.
                let bound = lanes.mul_add(d, lanes.ln(v) - (v - 1.0), 0.5 * *z * *z);
                *z = if lanes.ln(u) < bound { d * v } else { 0.0 };
            }
            for candidate in batch {
                let Some(slot) = out.get_mut(filled) else { break };
                *slot = candidate;
                filled += usize::from(candidate.to_bits() != 0);
            }
        }
    });
}

/// The log of a gamma of any shape, from G(k) = G(k + 1) · U^(1/k). It holds where G underflows.
pub(crate) fn ln_gamma(shape: f64, seed: Seed, out: &mut [f64]) {
    gamma(shape + 1.0, seed.child(0), out);
    let uniforms = drawn(out.len(), |out| uniform(seed.child(1), out));
    vectorize!(|lanes| {
        for (x, &u) in out.iter_mut().zip(&uniforms) {
            *x = (lanes.ln(*x) + lanes.ln(u) / shape).max(f64::MIN);
        }
    });
}

/// A new vector, filled.
pub(crate) fn drawn(count: usize, fill: impl FnOnce(&mut [f64])) -> Vec<f64> {
    let mut values = vec![0.0; count];
    fill(&mut values);
    values
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn each_lane_is_rands_xoshiro() {
        let mut generator = Generator::new(Seed(7));
        let state = generator.0.map(|words| words[3].to_le_bytes());
        let mut reference = Xoshiro256PlusPlus::from_seed(state.as_flattened().try_into().unwrap());
        for _ in 0..100 {
            let expected = ((reference.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON;
            assert_eq!(generator.uniform(3), expected);
        }
    }

    #[test]
    fn directions_match_the_standard_library() {
        for step in 0..=1000 {
            let u = f64::from(step) / 1000.0;
            let ours = direction(Lanes::SCALAR, u);
            let (sin, cos) = (std::f64::consts::TAU * (u - 0.5)).sin_cos();
            assert!((ours.0 - sin).hypot(ours.1 - cos) < 2e-15, "{u}");
        }
    }
}
