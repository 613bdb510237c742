//! A bracketed root search over the whole range of floating-point numbers.
//!
//! It interpolates while that makes progress. Otherwise it counts in representable numbers, where
//! 64 halvings narrow any bracket to one number, whatever the scale of the root.

/// Interpolation gets this many evaluations. After them only the bracket is trusted.
const MOST_INTERPOLATIONS: u32 = 50;
/// The first step, in representable numbers: about a thousandth of the guess.
const FIRST_STRIDE: u64 = 1 << 42;
/// A factor of about 16, in representable numbers.
const WIDE: u64 = 4 << 52;

/// The x between `lower` and `upper` at which a non-decreasing `f` reaches `target`.
///
/// The result either gives the target exactly, or is the first number to pass it. It is the nearer
/// end if `f` never crosses the target, and NaN if `f` or the target is. The ends may be infinite,
/// and are never evaluated; `f` may return ±∞. A good `guess` costs about seven evaluations, and no
/// search takes more than 130.
///
/// ```
/// let root = mle_core::special::invert_rising(f64::ln, -600.0, 1.0, 0.0, f64::INFINITY);
/// assert!((root / (-600.0_f64).exp() - 1.0).abs() < 1e-12);
/// ```
pub fn invert_rising(
    f: impl Fn(f64) -> f64,
    target: f64,
    guess: f64,
    lower: f64,
    upper: f64,
) -> f64 {
    if target.is_nan() || !(lower <= upper) {
        f64::NAN
    } else if target.is_infinite() {
        target.clamp(lower, upper)
    } else {
        search(&|x| f(x) - target, guess, lower, upper)
    }
}

fn search(miss: &dyn Fn(f64) -> f64, guess: f64, lower: f64, upper: f64) -> f64 {
    let (mut low, mut high) = (rank(lower), rank(upper));
    let mut at = if lower < guess && guess < upper { rank(guess) } else { low.midpoint(high) };
    // The last three points with their misses, newest first.
    let mut points = [(f64::NAN, f64::NAN); 3];
    let mut steps = [f64::INFINITY; 2];
    let (mut stride, mut growth) = (FIRST_STRIDE, 1_u64);
    let mut evaluations = 0;
    while high.abs_diff(low) > 1 {
        let x = number(at);
        let missed = miss(x);
        if missed == 0.0 || missed.is_nan() {
            return x + missed;
        }
        evaluations += 1;
        *(if missed < 0.0 { &mut low } else { &mut high }) = at;
        points = [(x, missed), points[0], points[1]];

        let width = high.abs_diff(low);
        let proposal = interpolate(points);
        let step = (proposal - x).abs();
        // A line says little about a root that may lie at any of many scales.
        let spans_scales =
            width > WIDE && (low > 0 || high < 0) && number(low) > lower && number(high) < upper;
        let inside = proposal == x || number(low) < proposal && proposal < number(high);
        if inside && step < 0.5 * steps[1] && !spans_scales && evaluations < MOST_INTERPOLATIONS {
            (stride, growth) = (rank(proposal).abs_diff(at).max(1), 2);
            steps = [step, steps[0]];
        } else {
            // Ever longer strides cross a nearby root sooner than halving would, and end as halving.
            stride = stride.saturating_mul(growth).min(width / 2).max(1);
            growth = growth.saturating_mul(growth).max(4);
            let reached = number(advance(at, stride, missed));
            steps = if evaluations == 1 { steps } else { [(reached - x).abs(); 2] };
        }
        at = advance(at, stride, missed);
    }
    if low == rank(lower) { lower } else { number(high) }
}

/// Moves towards the root, from a point with this miss.
fn advance(at: i64, stride: u64, missed: f64) -> i64 {
    if missed < 0.0 {
        at.saturating_add_unsigned(stride)
    } else {
        at.saturating_sub_unsigned(stride)
    }
}

/// Where the miss is 0, by the inverse parabola through the points, or else the line through two.
fn interpolate([(x0, y0), (x1, y1), (x2, y2)]: [(f64, f64); 3]) -> f64 {
    let (near, far) = ((x0 - x1) / (y0 - y1), (x1 - x2) / (y1 - y2));
    let (step, bend) = (-y0 * near, y0 / (y0 - y2) * y1 * (near - far));
    if y1.is_infinite() {
        f64::NAN
    } else if bend.abs() < 0.5 * step.abs() {
        x0 + (step + bend)
    } else {
        x0 + step
    }
}

/// A number's place among all floating-point numbers, counted from 0.
fn rank(x: f64) -> i64 {
    let place = x.abs().to_bits().cast_signed();
    if x < 0.0 { -place } else { place }
}

fn number(rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}

/// The least whole number that passes a test which all larger ones pass too. It is infinite if none
/// does. The search doubles its stride away from `guess`, and then bisects.
///
/// # Errors
/// The first error of the test.
pub fn first_whole<E>(guess: f64, passes: impl Fn(f64) -> Result<bool, E>) -> Result<f64, E> {
    let (mut below, mut above) = (guess - 1.0, guess);
    let mut stride = 1.0_f64.max(f64::EPSILON * guess.abs());
    while above.is_finite() && !passes(above)? {
        (below, above, stride) = (above, above + stride, 2.0 * stride);
    }
    while below.is_finite() && above <= guess && passes(below)? {
        (below, above, stride) = (below - stride, below, 2.0 * stride);
    }
    loop {
        let middle = (0.5 * below + 0.5 * above).floor();
        if !(below < middle && middle < above) {
            return Ok(above);
        }
        (below, above) = if passes(middle)? { (below, middle) } else { (middle, above) };
    }
}
