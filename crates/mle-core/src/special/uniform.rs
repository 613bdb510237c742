//! Temme's uniform expansion of the incomplete beta function, near the mean at large shapes.
//!
//! Let p = a / (a + b), q = 1 − p, size ν = a q and offset w = (x − p) / pq. Define η, with the
//! sign of w, by ½ ν η² = a ln(p / x) + b ln(q / (1 − x)). In η the density is proportional to
//! exp(−½ ν η²) f(η), where f = η / w, and
//!
//!   w dw/dη = η (1 + (q − p) w − pq w²)
//!
//! gives the Taylor series of f. Writing f = c + η S − S′ / ν and integrating by parts,
//!
//!   I = Φ(z) − φ(z) S(η) / (c √ν),  where z = η √ν.
//!
//! The incomplete gamma function is the case p = 0, with ν = a and w = x / a − 1.
//!
//! Reference: Gil, Segura and Temme (2012), SIAM Journal on Scientific Computing 34(6).

use std::sync::LazyLock;

use super::jet::Number;
use super::normal::{normal_cdf, normal_density};
use super::tail::{Tail, gap_over_square};

/// Enough for every digit wherever the expansion [`applies`].
const TERMS: usize = 19;

/// Whether the size is large and the point within four standard deviations of the mean. Further
/// out, the continued fractions converge quickly at any size.
pub(super) fn applies(size: f64, offset: f64) -> bool {
    size >= 100.0 && size * offset * offset <= 16.0
}

pub(super) fn gamma_tail<R: Number>(size: R, offset: R) -> Tail<R> {
    static SERIES: LazyLock<[f64; TERMS]> = LazyLock::new(|| density_series(0.0));
    let series = &*SERIES;
    tail(size, offset, gap_over_square(offset), |k| R::constant(series[k]))
}

pub(super) fn beta_tail<R: Number>(size: R, offset: R, p: R, q: R) -> Tail<R> {
    let series = density_series(p.line());
    let gap = q * gap_over_square(q * offset) + p * gap_over_square(-p * offset);
    tail(size, offset, gap, |k| p.lift(series[k]))
}

/// The Taylor coefficients of f, from those of w / η and of its square.
fn density_series<R: Number>(p: R) -> [R; TERMS] {
    let (skew, spread) = (p * -2.0 + 1.0, p - p * p);
    let zero = R::constant(0.0);
    let [mut ratio, mut square, mut density] = [[R::constant(1.0); TERMS]; 3];
    for k in 1..TERMS {
        let earlier = if k >= 2 { square[k - 2] } else { zero };
        square[k] = (skew * ratio[k - 1] - spread * earlier) * (2.0 / (k + 2) as f64);
        let (cross, known) = (1..k).fold((zero, zero), |(cross, known), i| {
            (cross + ratio[i] * ratio[k - i], known + ratio[i] * density[k - i])
        });
        ratio[k] = (square[k] - cross) * 0.5;
        density[k] = -(known + ratio[k]);
    }
    density
}

/// `gap` is η² / 2w², which unlike η² has a smooth root at the mean.
#[inline(always)]
fn tail<R: Number>(size: R, offset: R, gap: R, density: impl Fn(usize) -> R) -> Tail<R> {
    let eta = offset * (gap * 2.0).sqrt();
    let inverse = size.recip();
    // The coefficients of S are sₖ₋₁ = fₖ + (k + 1) sₖ₊₁ / ν, and c is s₋₁.
    let [mut sum, mut next, mut after] = [R::constant(0.0); 3];
    for k in (0..TERMS).rev() {
        sum = sum * eta + next;
        (next, after) = (density(k) + after * (inverse * (k + 1) as f64), next);
    }
    let root = size.sqrt();
    let (z, correction) = (eta * root, sum * (next * root).recip());
    let ln_lower = |z: R, correction: R| {
        let at = z.value();
        let height = normal_density(at);
        let normal = z.chain(normal_cdf(at), || (height, -at * height));
        let slope = z.chain(height, || (-at * height, (at * at - 1.0) * height));
        (normal - slope * correction).ln()
    };
    if z.value() <= 0.0 {
        Tail::Lower(ln_lower(z, correction))
    } else {
        Tail::Upper(ln_lower(-z, -correction))
    }
}
