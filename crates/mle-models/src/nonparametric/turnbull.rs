//! The maximum-likelihood CDF of values that are known only to lie in intervals.
//!
//! All the mass lies on the innermost intervals: those from some row's lower end to the very next
//! upper end. Each row covers a run of them, and adds w ln P to the log-likelihood, where P is their
//! mass. With dⱼ = Σ w / P over the rows that cover interval j, concavity shows that no CDF beats the
//! present one by more than max dⱼ − n. The climb ends only when that is negligible.
//!
//! References: Turnbull (1976), JRSS B 38(3), for the estimate; Wellner and Zhan (1997), JASA 92(439),
//! for alternating EM with the iterative convex minorant.

use mle_core::{Error, Result};

use super::empirical::Observation;
use super::points::running_sums;

/// The most log-likelihood for each row that may be left to gain.
const TOLERANCE: f64 = 1e-9;
const MOST_ROUNDS: usize = 2000;

/// Rows that cover the intervals from `start` up to `end`.
struct Cover {
    start: usize,
    end: usize,
    weight: f64,
}

impl Cover {
    /// Its mass, where `cdf` has the mass before each interval and then the whole.
    fn mass(&self, cdf: &[f64]) -> f64 {
        cdf[self.end] - cdf[self.start]
    }
}

/// Each innermost interval's ends, and the CDF at its upper end.
pub(super) fn turnbull(rows: &[Observation], n: f64) -> Result<Vec<(f64, f64, f64)>> {
    let (intervals, covers) = innermost(rows);
    let mut cdf: Vec<f64> =
        (0..=intervals.len()).map(|j| j as f64 / intervals.len() as f64).collect();
    // A mass is a difference of the CDF, so the more masses there are, the fewer digits each has.
    let tolerance = TOLERANCE.max(16.0 * f64::EPSILON * intervals.len() as f64);
    for _ in 0..MOST_ROUNDS {
        let scores = scores(&covers, &cdf);
        if scores.iter().all(|score| *score <= n * (1.0 + tolerance)) {
            return Ok(intervals
                .iter()
                .zip(&cdf[1..])
                .map(|(ends, &p)| (ends.0, ends.1, p))
                .collect());
        }
        let masses = cdf.windows(2).zip(scores).map(|(ends, score)| (ends[1] - ends[0]) * score);
        cdf = running_sums([0.0].into_iter().chain(masses));
        let total = cdf[intervals.len()];
        cdf.iter_mut().for_each(|p| *p /= total);
        newton_step(&covers, &mut cdf);
    }
    Err(Error::not_converged("the estimate of the CDF did not settle")
        .with_remedy("round the intervals' ends, or fit a family"))
}

fn innermost(rows: &[Observation]) -> (Vec<(f64, f64)>, Vec<Cover>) {
    // At one number, an exact value opens first, then upper ends close, and then open ends open.
    const CLOSES: u8 = 1;
    let ends = |(index, row): (usize, &Observation)| {
        [(row.lower, 2 * u8::from(row.lower < row.upper), index), (row.upper, CLOSES, index)]
    };
    let mut ends: Vec<_> = rows.iter().enumerate().flat_map(ends).collect();
    // Adding 0 makes −0 the same end as 0.
    mle_core::chunks::sort_by(&mut ends, |a, b| {
        (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.cmp(&b.1))
    });

    let mut covers: Vec<_> =
        rows.iter().map(|row| Cover { start: 0, end: 0, weight: row.weight }).collect();
    let (mut intervals, mut opened) = (Vec::new(), None);
    for (value, side, index) in ends {
        if side == CLOSES {
            intervals.extend(opened.take().map(|lower| (lower, value)));
            covers[index].end = intervals.len();
        } else {
            (opened, covers[index].start) = (Some(value), intervals.len());
        }
    }
    mle_core::chunks::sort_by(&mut covers, |a, b| (a.start, a.end).cmp(&(b.start, b.end)));
    covers.dedup_by(|next, kept| {
        let same = (next.start, next.end) == (kept.start, kept.end);
        kept.weight += if same { next.weight } else { 0.0 };
        same
    });
    (intervals, covers)
}

/// The first derivative of the log-likelihood by each value of the CDF, and minus the second.
fn derivatives(covers: &[Cover], cdf: &[f64]) -> Vec<(f64, f64)> {
    let mut sums = vec![(0.0, 0.0); cdf.len()];
    for cover in covers {
        let inverse = 1.0 / cover.mass(cdf);
        for (at, sign) in [(cover.start, -1.0), (cover.end, 1.0)] {
            sums[at].0 += sign * cover.weight * inverse;
            sums[at].1 += cover.weight * inverse * inverse;
        }
    }
    sums
}

/// The dⱼ.
fn scores(covers: &[Cover], cdf: &[f64]) -> Vec<f64> {
    running_sums(derivatives(covers, cdf)[..cdf.len() - 1].iter().map(|(slope, _)| -slope))
}

/// Moves toward the rising sequence that is nearest to a Newton step on each value alone.
fn newton_step(covers: &[Cover], cdf: &mut [f64]) {
    // Pooling adjacent violators: each pool has its level, its weight and its length.
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    for (p, (slope, bend)) in cdf.iter().zip(derivatives(covers, cdf)).take(cdf.len() - 1).skip(1) {
        let mut pool = (p + slope / bend, bend, 1);
        while let Some((level, weight, length)) = pools.pop_if(|last| last.0 >= pool.0) {
            let total = weight + pool.1;
            pool = (level + (pool.0 - level) * (pool.1 / total), total, length + pool.2);
        }
        pools.push(pool);
    }
    let levels = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.0.clamp(0.0, 1.0), pool.2));
    let target: Vec<f64> = [0.0].into_iter().chain(levels).chain([1.0]).collect();
    let step: Vec<f64> = target.iter().zip(&*cdf).map(|(new, old)| new - old).collect();
    let changes: Vec<f64> =
        covers.iter().map(|cover| cover.mass(&step) / cover.mass(cdf)).collect();
    let gain = |share: f64, term: fn(f64) -> f64| -> f64 {
        covers.iter().zip(&changes).map(|(cover, change)| cover.weight * term(share * change)).sum()
    };
    // No row may lose nearly all its mass, since rounding could take the rest.
    let (promise, worst) = (gain(1.0, |x| x), changes.iter().copied().fold(0.0, f64::min));
    let good =
        |share: &f64| share * worst > -0.999 && gain(*share, f64::ln_1p) >= 0.1 * share * promise;
    if let Some(share) = (0..30).map(|halvings| 0.5_f64.powi(halvings)).find(good) {
        cdf.iter_mut().zip(target).for_each(|(p, new)| *p = (1.0 - share) * *p + share * new);
    }
}
