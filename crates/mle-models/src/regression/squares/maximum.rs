//! The Gaussian maximum: the least-squares coefficients, and σ² = RSS / n.
//!
//!   ln L = −(n/2) (ln 2πσ² + 1) + ½ Σ ln precision
//!
//! An L2 penalty of λ on that likelihood is a ridge of λσ² on the sum of squares, and σ depends on
//! the ridge in turn. So its maxima are the stable fixed points of ridge ↦ λ · RSS(ridge) / n.

use std::f64::consts::TAU;

use mle_core::{Error, ErrorKind, Result};

use super::{Solution, Squares};
use crate::regression::family::Census;
use crate::regression::specification::{Penalty, Regression};
use crate::regression::{Maximum, Route};

pub(crate) fn maximize(
    squares: &Squares<'_>,
    regression: &Regression<'_>,
    census: &Census,
) -> Result<Maximum> {
    let (first, n) = (usize::from(regression.intercept), census.n);
    let ridge = match regression.penalty {
        Penalty::Ridge(ridge) => ridge,
        Penalty::L2(lambda) => ridge_of_l2(squares, first, lambda, n)?,
        Penalty::None | Penalty::Firth => 0.0,
    };
    let Solution { centre, centred, raw, residual, explained } = squares.solve(ridge)?;
    // The trace of the hat matrix.
    let size = raw.values.len();
    let shrunk = if ridge > 0.0 {
        (raw.root.rows(first, size - first) * ridge.sqrt()).norm_squared()
    } else {
        0.0
    };
    let std_dev = residual / n.sqrt();
    Ok(Maximum {
        centre,
        centred,
        raw,
        log_likelihood: census.saturated - n * (0.5 * (TAU.ln() + 1.0) + std_dev.ln()),
        deviance: residual * residual,
        residual_df: n - size as f64 + shrunk,
        found_by: Route::Squares { residual, explained },
    })
}

/// The map rises with the ridge, so its iterates from below and from above enclose every fixed
/// point. Where they meet there is only one.
fn ridge_of_l2(squares: &Squares<'_>, first: usize, lambda: f64, n: f64) -> Result<f64> {
    let image = |norm: f64| lambda * norm * norm / n;
    let height = |at: &Solution| {
        -n * at.residual.ln()
            - 0.5 * lambda * at.raw.values[first..].iter().map(|b| b * b).sum::<f64>()
    };
    // The height and the ridge, or nothing if the iterates fall toward σ = 0.
    let settle = |mut ridge: f64| {
        let mut last_step = 0.0;
        for _ in 0..2000 {
            let at = match squares.solve(ridge) {
                Ok(at) if at.residual > 0.0 => at,
                Err(error) if error.kind() != ErrorKind::NotIdentified => return Err(error),
                _ => return Ok(None),
            };
            // Only rounding can turn a monotone sequence round.
            let step = image(at.residual) - ridge;
            if step.abs() <= 1e-14 * ridge || step * last_step < 0.0 {
                return Ok(Some((height(&at), ridge)));
            }
            (ridge, last_step) = (image(at.residual), step);
        }
        Err(Error::not_converged("σ did not settle under the L2 penalty").with_remedy(USE_RIDGE))
    };
    let any = squares.solve(lambda)?;
    let most = image(any.residual.hypot(any.explained));
    let least =
        squares.solve(0.0).map_or(1e-12 * most, |plain| image(plain.residual).max(1e-24 * most));
    let mut maxima = vec![settle(most)?, settle(least)?];
    if let [Some((_, high)), low] = maxima[..] {
        let low = low.map_or(least, |(_, low)| low);
        for step in (1..16).filter(|_| high > 1.001 * low) {
            maxima.push(settle(low * (high / low).powf(f64::from(step) / 16.0))?);
        }
    }
    let best = maxima.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, ridge)| ridge).ok_or_else(|| {
        Error::no_maximum("the columns fit the response exactly, so the penalised likelihood grows without bound as σ falls to 0")
            .with_remedy(USE_RIDGE)
    })
}

const USE_RIDGE: &str = "use a ridge on the sum of squares instead";
