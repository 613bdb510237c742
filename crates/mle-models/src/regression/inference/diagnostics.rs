//! Residuals and influence, row by row.

use mle_core::Result;

use super::influence::{Influence, split};
use crate::regression::family::Terms;
use crate::regression::fit::RegressionFit;
use crate::regression::rows::Batch;

/// A value for each row, in order. A row of frequency 0 has NaN, and a row that occurred several
/// times has the values of one occurrence. For a multinomial response, residuals are those of the
/// row's own class.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostics {
    /// The response less its mean. Successes are taken as a share of their trials.
    pub residuals: Vec<f64>,
    /// That over the response's standard deviation, for σ = 1.
    pub pearson_residuals: Vec<f64>,
    /// The signed root of the row's part of the deviance.
    pub deviance_residuals: Vec<f64>,
    /// The deviance residual over its own standard error: σ √(1 − leverage).
    pub standardized_residuals: Vec<f64>,
    /// The row's share of the observed information. Leverages sum to the number of coefficients.
    pub leverage: Vec<f64>,
    /// How far one Newton step would move the coefficients if the row were left out: the squared
    /// distance in standard errors, over their number. It is NaN at a leverage of 1.
    pub cooks_distance: Vec<f64>,
}

impl RegressionFit<'_> {
    /// Each row's residuals, leverage and Cook's distance.
    pub fn diagnostics(&self) -> Result<Diagnostics> {
        let (rows, response) = (self.rows()?, self.model.family().response());
        let centred = &self.maximum.centred;
        let roots = split(&centred.root, self.model.predictors());
        let parts = &self.model.0;
        let spread = parts.std_dev.map_or(1.0, |_| parts.residual_std_error.unwrap_or(f64::NAN));
        let fill = |(terms, influence): &mut (Terms, Influence),
                    batch: Batch<'_>,
                    out: &mut [&mut [f64]]| {
            terms.predict(batch, &centred.values);
            response.terms(batch.once(), terms);
            response.means(terms);
            influence.load(batch.z.block());
            influence.leave_out(terms);
            for row in 0..batch.y.len() {
                let mean = |class| terms.means.column(class)[row];
                let [residual, pearson] = response.residuals(batch.y[row], batch.size[row], &mean);
                let deviance =
                    (-2.0 * terms.values.column(0)[row]).max(0.0).sqrt().copysign(residual);
                let leverage = influence.leverage(terms, row);
                let distance = influence.squared_score(terms, row)
                    / (spread * spread * centred.values.len() as f64);
                let share = 1.0 - leverage / roots.len() as f64;
                let standardized =
                    if distance.is_nan() { f64::NAN } else { deviance / (spread * share.sqrt()) };
                let values = [residual, pearson, deviance, standardized, leverage, distance];
                for (out, value) in out.iter_mut().zip(values) {
                    out[row] = if batch.frequency[row] > 0.0 { value } else { f64::NAN };
                }
            }
        };
        let start = || {
            (Terms::new(rows.batch_rows(), roots.len()), Influence::new(rows.batch_rows(), &roots))
        };
        let zeros = || vec![0.0; rows.len];
        let mut found = Diagnostics {
            residuals: zeros(),
            pearson_residuals: zeros(),
            deviance_residuals: zeros(),
            standardized_residuals: zeros(),
            leverage: zeros(),
            cooks_distance: zeros(),
        };
        let columns = [
            &mut found.residuals,
            &mut found.pearson_residuals,
            &mut found.deviance_residuals,
            &mut found.standardized_residuals,
            &mut found.leverage,
            &mut found.cooks_distance,
        ];
        rows.fill(&self.model.frame(), columns.into_iter().map(Vec::as_mut_slice), start, fill);
        Ok(found)
    }
}
