//! A regression as a model file holds it.

use mle_core::{Error, Result};
use mle_models::regression::RegressionModel;
use mle_optim::Summary;
use serde::{Deserialize, Serialize};

use crate::formula::{Predictors, Recipe};
use crate::table::TableFile;

/// A fitted regression, with its formula and its factors' levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRegression {
    /// The left side of the formula.
    pub response: String,
    /// Whether a binomial response counted successes among trials, and so has no labels.
    pub counts_successes: bool,
    /// How to make the predictors from a table.
    pub recipe: Recipe,
    /// What predicts from them.
    pub model: RegressionModel,
    /// The estimates and their uncertainty.
    pub summary: Summary,
}

impl SavedRegression {
    /// The labels of the response. Numbers and counts of successes have none.
    pub fn labels(&self) -> &[String] {
        if self.counts_successes { &[] } else { self.model.classes() }
    }

    /// [`RegressionModel::predict`] of every row of a table. A row with a missing value gets NaN.
    ///
    /// # Errors
    /// Those of [`Recipe::predictors`].
    pub fn predict(&self, file: &TableFile) -> Result<Vec<f64>> {
        let Predictors { x, offset, .. } = self.recipe.predictors(file)?;
        self.model.predict(x, offset.as_deref())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.recipe.names()?.len() != self.model.columns() {
            return Err(Error::invalid_data("its formula and its coefficients do not agree"));
        }
        Ok(())
    }
}
