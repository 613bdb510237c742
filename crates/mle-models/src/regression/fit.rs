//! What a fit holds.

use std::sync::OnceLock;

use mle_core::{Error, Result};
use mle_optim::{Step, Summary};
use nalgebra::DMatrix;

use super::family::{Census, Family};
use super::inference::sandwich::{Errors, Sandwich};
use super::input::{Predictors, Values};
use super::model::{Parts, RegressionModel};
use super::rows::Rows;
use super::rows::frame::Frame;
use super::specification::Regression;
use super::{Maximum, Route, row_norms};
use crate::ClassifierMetrics;

/// A verified maximum, with the data that it was fitted to.
///
/// It prints as a table, and implements [`Fitted`](mle_optim::Fitted) for intervals and tests. A
/// method that needs the rows returns `InvalidArgument` if the fit was made from statistics.
#[derive(Clone)]
pub struct RegressionFit<'a> {
    pub(super) regression: Regression<'a>,
    data: Option<(Predictors<'a>, Values<'a>)>,
    pub(super) census: Census,
    pub(super) maximum: Maximum,
    pub(super) model: RegressionModel,
    /// A root of the reported covariance.
    pub(super) root: DMatrix<f64>,
    std_errors: Vec<f64>,
    pub(super) summary: OnceLock<Summary>,
}

impl<'a> RegressionFit<'a> {
    pub(super) fn new(
        regression: Regression<'a>,
        data: Option<(Predictors<'a>, Values<'a>)>,
        census: Census,
        maximum: Maximum,
        classes: Vec<String>,
    ) -> Result<Self> {
        let Regression { family, intercept, .. } = regression;
        let residual = match maximum.found_by {
            Route::Squares { residual, .. } => Some(residual),
            Route::Climb(..) => None,
        };
        let mut df = residual.map(|_| maximum.residual_df).filter(|&df| df > 0.0);
        let residual_std_error = residual.zip(df).map(|(residual, df)| residual / df.sqrt());
        let spread = if residual.is_some() { residual_std_error.unwrap_or(f64::NAN) } else { 1.0 };
        let roots = [&maximum.centred.root, &maximum.raw.root];
        let [centred, root] = if matches!(regression.errors, Errors::Model) || !(spread > 0.0) {
            roots.map(|root| root * spread)
        } else {
            let (rows, frame) =
                (rows_of(&regression, &data)?, Frame::centred(intercept, maximum.centre.clone()));
            let sandwich = Sandwich::of(
                &regression.errors,
                family.response(),
                &rows,
                &frame,
                &maximum,
                [census.n, spread],
            )?;
            df = df.map(|df| sandwich.df.unwrap_or(df));
            roots.map(|root| root * &sandwich.factor)
        };
        let std_errors = row_norms(&root);
        if !maximum.raw.values.iter().chain(&maximum.centred.values).all(|value| value.is_finite())
        {
            return Err(Error::invalid_data("a coefficient is too large to hold")
                .with_remedy("change the units"));
        }
        let model = RegressionModel(Parts {
            family,
            intercept,
            offset: regression.offset.is_some(),
            classes,
            centre: maximum.centre.clone(),
            centred_coefficients: maximum.centred.values.clone(),
            covariance_root: std_errors
                .iter()
                .all(|error| error.is_finite())
                .then(|| centred.data.into()),
            std_dev: residual.map(|residual| residual / census.n.sqrt()),
            residual_std_error,
            df,
        });
        Ok(Self {
            regression,
            data,
            census,
            maximum,
            model,
            root,
            std_errors,
            summary: OnceLock::new(),
        })
    }

    /// The estimates, any intercept first. A multinomial fit has them for each class after the first.
    pub fn coefficients(&self) -> &[f64] {
        &self.maximum.raw.values
    }

    /// Their standard errors, which are NaN if least squares has no rows to spare.
    pub fn std_errors(&self) -> &[f64] {
        &self.std_errors
    }

    /// The model, which predicts new rows and can be saved.
    pub fn model(&self) -> &RegressionModel {
        &self.model
    }

    /// What was fitted. With other weights, it can be fitted again.
    pub fn regression(&self) -> &Regression<'a> {
        &self.regression
    }

    /// The steps of the climb, if the options asked for them.
    pub fn trace(&self) -> &[Step] {
        match &self.maximum.found_by {
            Route::Climb(_, top) => &top.trace,
            Route::Squares { .. } => &[],
        }
    }

    /// The predictors.
    pub fn x(&self) -> Result<&Predictors<'a>> {
        Ok(&data_of(&self.data)?.0)
    }

    /// The response.
    pub fn y(&self) -> Result<&[f64]> {
        Ok(&data_of(&self.data)?.1)
    }

    /// How often each row occurred, if that was given.
    pub fn frequencies(&self) -> Option<&[f64]> {
        self.regression.frequencies.as_deref()
    }

    /// Each row's precision, if that was given.
    pub fn precisions(&self) -> Option<&[f64]> {
        self.regression.precisions.as_deref()
    }

    /// Each row's trials, if those were given.
    pub fn trials(&self) -> Option<&[f64]> {
        self.regression.trials.as_deref()
    }

    /// Each row's offset, if that was given.
    pub fn offset(&self) -> Option<&[f64]> {
        self.regression.offset.as_deref()
    }

    /// [`RegressionModel::predict`] of the fit's own rows, those of frequency 0 included.
    pub fn fitted(&self) -> Result<Vec<f64>> {
        self.model.predict(self.x()?, self.offset())
    }

    /// [`RegressionModel::probabilities`] of the same.
    pub fn probabilities(&self) -> Result<DMatrix<f64>> {
        self.model.probabilities(self.x()?, self.offset())
    }

    /// The same regression and predictors, fitted to another response.
    pub fn refit<'b>(&'b self, y: impl Into<Values<'b>>) -> Result<RegressionFit<'b>> {
        self.again().fit(self.x()?.clone(), y)
    }

    /// The same regression and rows, fitted with other frequencies.
    pub fn refit_with_frequencies<'b>(
        &'b self,
        frequencies: impl Into<Values<'b>>,
    ) -> Result<RegressionFit<'b>> {
        self.again().frequencies(frequencies).fit(self.x()?.clone(), self.y()?)
    }

    /// The regression with the classes of this fit, even if other rows lack one.
    pub(super) fn again(&self) -> Regression<'_> {
        let regression = self.regression.clone();
        match self.regression.family {
            Family::Multinomial => regression.classes(self.model.classes()),
            _ => regression,
        }
    }

    /// The confusion matrix, accuracy and log-loss on the rows that were fitted, which flatter the
    /// model. Each trial of a grouped response counts as a row.
    ///
    /// # Errors
    /// `InvalidArgument` if the response has no classes.
    pub fn training_metrics(&self) -> Result<ClassifierMetrics> {
        self.model.metrics(&self.rows()?)
    }

    /// The same with other frequencies for the fit's rows, such as those of a fold that was held out.
    pub fn metrics_with_frequencies(&self, frequencies: &[f64]) -> Result<ClassifierMetrics> {
        let regression = self.again().frequencies(frequencies);
        let rows = regression.rows(self.x()?, self.y()?)?;
        regression.census(&rows, self.model.predictors() + 1)?;
        self.model.metrics(&rows)
    }

    pub(super) fn rows(&self) -> Result<Rows<'_>> {
        rows_of(&self.regression, &self.data)
    }

    /// The same maximum with other standard errors.
    pub(super) fn with_errors(&self, errors: Errors) -> Result<Self> {
        let regression = Regression { errors, ..self.regression.clone() };
        let classes = self.model.classes().to_vec();
        Self::new(regression, self.data.clone(), self.census.clone(), self.maximum.clone(), classes)
    }
}

fn data_of<T>(data: &Option<T>) -> Result<&T> {
    data.as_ref().ok_or_else(|| {
        Error::invalid_argument("this needs the rows, but the fit was made from statistics")
    })
}

fn rows_of<'b>(
    regression: &'b Regression<'_>,
    data: &'b Option<(Predictors<'_>, Values<'_>)>,
) -> Result<Rows<'b>> {
    let (x, y) = data_of(data)?;
    regression.rows(x, y)
}
