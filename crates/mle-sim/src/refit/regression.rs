//! New samples for a regression.

use mle_core::Result;
use mle_models::regression::{Family, Predictors, Regression, RegressionFit, Values};
use mle_optim::Fitted;

use super::{Refit, Refitter, Scheme, resampler, spelled_out};
use crate::Sampler;

/// The parametric scheme draws new responses at the same predictors, and the nonparametric one
/// draws whole rows.
impl<'a> Refit for RegressionFit<'a> {
    fn names(&self) -> Vec<String> {
        self.summary().parameters.iter().map(|parameter| parameter.name.to_string()).collect()
    }

    fn estimates(&self) -> Vec<f64> {
        self.coefficients().to_vec()
    }

    fn refitter(&self, scheme: Scheme) -> Result<Refitter<'_, Self>> {
        let (mut regression, mut x) = (self.regression().clone(), self.x()?.clone());
        if regression.family() == Family::Multinomial {
            regression = regression.classes(self.model().classes());
        }
        if scheme == Scheme::Nonparametric {
            let (resample, y) =
                (resampler(x.rows(), self.frequencies())?, Values::from(self.y()?.to_vec()));
            return Ok(Box::new(move |seed| {
                regression.clone().frequencies(resample(seed)).fit(x.clone(), y.clone())
            }));
        }

        // A row that occurred several times gets as many responses.
        let rows = spelled_out(x.rows(), self.frequencies(), x.columns().len() + 1)?;
        let repeated = |column: &[f64]| rows.iter().map(|&row| column[row]).collect::<Vec<_>>();
        let [offset, trials, precisions] =
            [self.offset(), self.trials(), self.precisions()].map(|column| column.map(repeated));
        if self.frequencies().is_some() {
            x = Predictors::from_columns(rows.len(), self.x()?.columns().map(|x| repeated(&x)));
            regression = regression.frequencies(vec![1.0; rows.len()]);
            type Setter<'a> = fn(Regression<'a>, Vec<f64>) -> Regression<'a>;
            let setters: [Setter<'a>; 3] =
                [Regression::offset, Regression::trials, Regression::precisions];
            for (set, column) in setters.into_iter().zip([&offset, &trials, &precisions]) {
                regression = column.iter().cloned().fold(regression, set);
            }
        }
        let sizes = trials.or(precisions);
        let responses = Sampler::responses(self.model(), &x, offset.as_deref(), sizes.as_deref())?;
        Ok(Box::new(move |seed| regression.fit(x.clone(), responses.draw(1, seed).into_vec())))
    }
}
