//! A normal response of variance 1 / precision. Least squares finds σ, and scales by it.

use mle_core::text::Number;
use mle_core::vector::sums;
use mle_core::{Error, vectorize};

use super::{Batch, Response, Terms};

pub(super) struct Normal;

impl Response for Normal {
    fn allows(&self, y: f64, precision: f64, _: usize) -> bool {
        y.is_finite() & (precision > 0.0) & precision.is_finite()
    }

    fn refusal(&self, y: f64, precision: f64) -> Error {
        let error = Error::invalid_data(if y.is_finite() {
            format!("a precision must be finite and above 0, not {}", Number(precision))
        } else {
            format!("the response is {}, and must be finite", Number(y))
        });
        error.with_remedy("correct or leave out the row")
    }

    /// Less the terms in σ.
    fn saturated(&self, batch: Batch<'_>) -> f64 {
        if !batch.has_sizes {
            return 0.0;
        }
        let [sum] = vectorize!(|lanes| sums(
            [batch.size, batch.frequency],
            #[inline(always)]
            |[precision, frequency]| [frequency * lanes.ln(precision)]
        ));
        0.5 * sum
    }

    fn pulls(&self, _: f64, _: f64) -> [(usize, f64); 2] {
        [(0, 1.0), (1, 1.0)]
    }

    fn terms(&self, batch: Batch<'_>, terms: &mut Terms) {
        vectorize!(|_| terms.set_each(
            batch,
            #[inline(always)]
            |y, precision, eta| {
                let score = precision * (y - eta);
                [-0.5 * score * (y - eta), score, precision]
            }
        ));
    }

    fn means(&self, terms: &mut Terms) {
        terms.set_means(|eta| [0.0, eta]);
    }

    fn residuals(&self, y: f64, precision: f64, mean: &dyn Fn(usize) -> f64) -> [f64; 2] {
        [y - mean(1), (y - mean(1)) * precision.sqrt()]
    }
}
