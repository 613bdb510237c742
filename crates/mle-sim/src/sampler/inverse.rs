//! Draws by the quantile function, which serves any family that has a CDF.
//!
//! Where the quantile is a search of some microseconds, a table stands in for it, except in the far
//! tails. What a table gives never depends on how many draws were asked for.

use std::f64::consts::PI;
use std::sync::{LazyLock, OnceLock};

use mle_core::Distribution;

use super::choice::Choice;
use super::{Fill, variates};

/// Tables stop where a tail's mass is 2 to the minus this.
const OCTAVES: usize = 17;
const TAIL: f64 = 1.0 / (1 << OCTAVES) as f64;
/// The most masses that are tabulated.
const MOST_COUNTS: f64 = 4096.0;
const DEGREE: usize = 16;
/// How far an interpolant may stray, as a share of the values that it spans.
const TOLERANCE: f64 = 1e-10;
const MOST_HALVINGS: u32 = 7;

pub(super) fn by(quantile: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Fill {
    Box::new(move |seed, out| {
        variates::uniform(seed, out);
        out.iter_mut().for_each(|u| *u = quantile(*u));
    })
}

/// 0, 1, 2, … in proportion to their weights.
pub(super) fn index(weights: &[f64]) -> Fill {
    let choice = Choice::new(weights);
    by(move |u| f64::from(choice.at(u) as u32))
}

/// By the family's formula, or else by a table that grows as it is used.
pub(super) fn general(distribution: &Distribution) -> Fill {
    let distribution = distribution.clone();
    let formula = |of: &Distribution, u| of.family().quantile(of.values(), u);
    if formula(&distribution, 0.5).is_some() {
        return by(move |u| formula(&distribution, u).unwrap_or_else(|| distribution.quantile(u)));
    }
    if distribution.family().support().whole {
        return wide_counts(distribution);
    }
    by(interpolated(move |u| distribution.quantile(u)))
}

/// By a table of masses, if they are few enough.
pub(super) fn counts(distribution: &Distribution) -> Option<Fill> {
    let (first, last) = (distribution.quantile(TAIL), distribution.quantile(1.0 - TAIL));
    if !(last - first < MOST_COUNTS && first.abs() < 1e15) {
        return None;
    }
    let length = (last - first) as usize + 1;
    let masses = (0..length).map(|offset| distribution.density(first + offset as f64));
    let choice = Choice::with_rest([distribution.cdf(first - 1.0)].into_iter().chain(masses));
    let distribution = distribution.clone();
    Some(by(move |u| match choice.at(u) {
        outcome if (1..=length).contains(&outcome) => first + f64::from(outcome as u32 - 1),
        _ => distribution.quantile(u),
    }))
}

/// Counts too many to list. Joining the CDF's steps by straight lines gives a quantile that is
/// nearly smooth. Its interpolant is a guess. Near a step, or if it is rough, the CDF confirms it.
fn wide_counts(distribution: Distribution) -> Fill {
    let exact = distribution.clone();
    let octaves: Vec<[OnceLock<Polynomial>; 2]> =
        (1..OCTAVES).map(|_| Default::default()).collect();
    by(move |u| {
        let Some((octave, side, place)) = locate(u) else { return exact.quantile(u) };
        let guess = octaves[octave][side].get_or_init(|| {
            Polynomial::through(|place| {
                let u = probability(octave, side, place);
                let x = exact.quantile(u);
                x - (exact.cdf(x) - u) / exact.density(x)
            })
        });
        let between = guess.at(place);
        let (x, doubt) = (between.ceil(), 0.01 + 50.0 * guess.error());
        if doubt < x - between && x - between < 1.0 - doubt {
            return x;
        }
        let above = exact.cdf(x) - u;
        if (0.0..exact.density(x)).contains(&above) { x } else { exact.quantile(u) }
    })
}

/// Which octave of which tail u lies in, and its place there from −1 to 1. A quantile is smooth over
/// an octave even where it is infinite at 0 or 1.
#[inline]
fn locate(u: f64) -> Option<(usize, usize, f64)> {
    let bits = u.min(1.0 - u).to_bits();
    let octave = 1021_usize.wrapping_sub((bits >> 52) as usize);
    let mantissa = f64::from_bits(bits << 12 >> 12 | 1.0_f64.to_bits());
    (octave < OCTAVES - 1).then_some((octave, usize::from(u > 0.5), 2.0 * mantissa - 3.0))
}

/// The reverse of [`locate`].
fn probability(octave: usize, side: usize, place: f64) -> f64 {
    let tail = (place + 3.0) / f64::from(8 << octave);
    if side == 0 { tail } else { 1.0 - tail }
}

fn interpolated(quantile: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    let octaves: Vec<[OnceLock<Piece>; 2]> = (1..OCTAVES).map(|_| Default::default()).collect();
    move |u| {
        let Some((octave, side, place)) = locate(u) else { return quantile(u) };
        let (mut cell, mut middle, mut halvings, mut half) = (&octaves[octave][side], 0.0, 0, 1.0);
        loop {
            let exact = |place: f64| quantile(probability(octave, side, middle + half * place));
            match cell.get_or_init(|| Piece::new(exact, halvings)) {
                Piece::Smooth(polynomial) => return polynomial.at((place - middle) / half),
                Piece::Rough => return quantile(u),
                Piece::Halves(halves) => {
                    (halvings, half) = (halvings + 1, half / 2.0);
                    cell = &halves[usize::from(place >= middle)];
                    middle += half.copysign(place - middle);
                }
            }
        }
    }
}

enum Piece {
    Smooth(Polynomial),
    Halves(Box<[OnceLock<Piece>; 2]>),
    /// It holds a corner or a jump, so each draw in it is searched for.
    Rough,
}

impl Piece {
    fn new(exact: impl Fn(f64) -> f64, halvings: u32) -> Self {
        let polynomial = Polynomial::through(exact);
        let [level, slope, ..] = polynomial.0.map(f64::abs);
        if polynomial.error() <= TOLERANCE * slope + 8.0 * f64::EPSILON * level && level.is_finite()
        {
            Self::Smooth(polynomial)
        } else if halvings < MOST_HALVINGS {
            Self::Halves(Box::default())
        } else {
            Self::Rough
        }
    }
}

/// Coefficients of Chebyshev's polynomials.
struct Polynomial([f64; DEGREE + 1]);

impl Polynomial {
    /// Through the extrema of the last polynomial, which include both ends.
    fn through(function: impl Fn(f64) -> f64) -> Self {
        static COSINES: LazyLock<[f64; 2 * DEGREE]> =
            LazyLock::new(|| std::array::from_fn(|j| (PI * j as f64 / DEGREE as f64).cos()));
        let weight = |j: usize| if j.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
        let values: [f64; DEGREE + 1] = std::array::from_fn(|j| function(COSINES[j]));
        let middle = values[DEGREE / 2];
        let mut coefficients: [f64; DEGREE + 1] = std::array::from_fn(|k| {
            let term = |j: usize| weight(j) * (values[j] - middle) * COSINES[j * k % (2 * DEGREE)];
            weight(k) * (0..=DEGREE).map(term).sum::<f64>() * 2.0 / DEGREE as f64
        });
        coefficients[0] += middle;
        Self(coefficients)
    }

    /// About how far it strays, judged by its last terms.
    fn error(&self) -> f64 {
        self.0[DEGREE - 2..].iter().map(|term| term.abs()).sum()
    }

    /// By Clenshaw's recurrence.
    #[inline]
    fn at(&self, x: f64) -> f64 {
        let step = |(near, far): (f64, f64), c: &f64| ((c - far) + 2.0 * x * near, near);
        let (near, far) = self.0[1..].iter().rev().fold((0.0, 0.0), step);
        self.0[0] + (x * near - far)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolants_follow_poles_corners_and_jumps() {
        let quantiles: [fn(f64) -> f64; 4] = [
            |u| (u / (1.0 - u)).ln(),
            |u| (1.0 - u).powi(-7),
            |u| 1.0 + u + (u - 0.3).abs() / 2.0,
            |u| 1.0 + u + f64::from(u > 0.61),
        ];
        for quantile in quantiles {
            let table = interpolated(quantile);
            for u in variates::drawn(100_000, |out| variates::uniform(crate::Seed(1), out)) {
                assert!((table(u) - quantile(u)).abs() <= 1e-9 * quantile(u).abs().max(1.0), "{u}");
            }
        }
    }
}
