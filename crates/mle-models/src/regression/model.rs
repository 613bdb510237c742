//! A fitted regression without its data: what predicts, and what a model file holds.

use mle_core::special::student_t_quantile;
use mle_core::{Error, Result};
use nalgebra::DMatrix;

use super::family::{Family, Terms, pair};
use super::inference::influence::{Influence, split};
use super::input::Predictors;
use super::rows::frame::Frame;
use super::rows::{Batch, Rows};
use super::specification::Regression;
use crate::ClassifierMetrics;
use crate::block::Block;

/// Predicts from new rows, whose columns are those of the fit.
///
/// A row that holds NaN gets NaN. Each method returns `InvalidData` if the columns or the offset do
/// not match the fit's, and a model that was damaged in storage fails to load.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Parts"))]
pub struct RegressionModel(pub(super) Parts);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Parts {
    pub(super) family: Family,
    pub(super) intercept: bool,
    pub(super) offset: bool,
    pub(super) classes: Vec<String>,
    /// The coefficients are those of [1, x − centre], so that far-off columns lose no digits.
    pub(super) centre: Vec<f64>,
    pub(super) centred_coefficients: Vec<f64>,
    /// U, column by column, where U Uᵀ is their covariance.
    pub(super) covariance_root: Option<Vec<f64>>,
    /// For least squares: √(RSS / n), √(RSS / (n − p)), and the degrees of freedom of Student's t.
    pub(super) std_dev: Option<f64>,
    pub(super) residual_std_error: Option<f64>,
    pub(super) df: Option<f64>,
}

impl TryFrom<Parts> for RegressionModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let classes = parts.classes.len();
        let size = (parts.centre.len() + usize::from(parts.intercept)) * (classes.max(2) - 1);
        let root = parts.covariance_root.as_deref();
        let spreads = [parts.std_dev, parts.residual_std_error, parts.df];
        let sound = match parts.family {
            Family::Binomial(_) => classes == 2,
            Family::Multinomial => {
                (2..=Regression::MAX_CLASSES).contains(&classes) && !parts.offset
            }
            _ => classes == 0,
        } && (1..=Regression::MAX_COEFFICIENTS).contains(&size)
            && parts.centred_coefficients.len() == size
            && root.is_none_or(|root| root.len() == size * size)
            && parts.std_dev.is_some() == (parts.family == Family::Normal)
            && spreads.into_iter().flatten().all(|spread| spread >= 0.0);
        if !sound {
            return Err(Error::invalid_data("the parts of the regression do not agree"));
        }
        Ok(Self(parts))
    }
}

/// The ends of intervals, each a column of a value for every row.
#[derive(Clone, Debug, PartialEq)]
pub struct PredictionIntervals {
    /// Of the mean: a Wald interval for the linear predictor, taken through the link. A multinomial
    /// model has a column for each class, from the Wald interval of its log-odds against the rest.
    pub confidence: [DMatrix<f64>; 2],
    /// Of a new response of precision 1, for least squares.
    pub prediction: Option<[DMatrix<f64>; 2]>,
}

impl RegressionModel {
    /// The family of the response.
    pub fn family(&self) -> Family {
        self.0.family
    }

    /// The names of the classes, if the response has any.
    pub fn classes(&self) -> &[String] {
        &self.0.classes
    }

    /// The number of predictors.
    pub fn columns(&self) -> usize {
        self.0.centre.len()
    }

    /// For least squares, the maximum-likelihood σ: √(RSS / n).
    pub fn std_dev(&self) -> Option<f64> {
        self.0.std_dev
    }

    /// Each row's mean: for a binomial response the probability of a success, and for a multinomial
    /// one the number of the likeliest class.
    pub fn predict<'a>(
        &self,
        x: impl Into<Predictors<'a>>,
        offset: Option<&[f64]>,
    ) -> Result<Vec<f64>> {
        self.tabulate(&x.into(), offset, 1, |means, out| {
            if self.0.family != Family::Multinomial {
                return out[0].copy_from_slice(means.column(1));
            }
            for (row, out) in out[0].iter_mut().enumerate() {
                let p = |class: usize| means.column(class)[row];
                let best = (1..means.columns())
                    .fold(0, |best, class| if p(class) > p(best) { class } else { best });
                *out = if p(best).is_nan() { f64::NAN } else { best as f64 };
            }
        })
    }

    /// The probability of each class, in a column each.
    ///
    /// # Errors
    /// `InvalidArgument` if the response has no classes.
    pub fn probabilities<'a>(
        &self,
        x: impl Into<Predictors<'a>>,
        offset: Option<&[f64]>,
    ) -> Result<DMatrix<f64>> {
        let (x, classes) = (x.into(), self.class_count()?);
        let table = self.tabulate(&x, offset, classes, |means, out| {
            (0..classes).for_each(|class| out[class].copy_from_slice(means.column(class)));
        })?;
        Ok(DMatrix::from_vec(x.rows(), classes, table))
    }

    /// Confidence and prediction intervals.
    ///
    /// # Errors
    /// `InvalidArgument` for a level outside (0, 1), or if the fit has no standard errors.
    pub fn intervals<'a>(
        &self,
        x: impl Into<Predictors<'a>>,
        offset: Option<&[f64]>,
        level: f64,
    ) -> Result<PredictionIntervals> {
        mle_core::Parameter::new("level", mle_core::Domain::UNIT).check(level)?;
        let (x, size) = (x.into(), self.0.centred_coefficients.len());
        let root = self.0.covariance_root.as_ref().ok_or_else(|| {
            Error::invalid_argument("the fit has no standard errors, so it gives no intervals")
        })?;
        let (rows, quantile) = (self.rows(&x, offset)?, self.quantile(level));
        let roots = split(&DMatrix::from_column_slice(size, size, root), self.predictors());
        let multinomial = self.0.family == Family::Multinomial;
        let width = if multinomial { self.0.classes.len() } else { 1 };
        let noises: Vec<f64> = [0.0].into_iter().chain(self.0.residual_std_error).collect();

        let fill = |(terms, influence): &mut (Terms, Influence),
                    batch: Batch<'_>,
                    out: &mut [&mut [f64]]| {
            influence.load(batch.z.block());
            for (index, out) in out.chunks_mut(width).enumerate() {
                let reach = if index % 2 == 0 { -quantile } else { quantile };
                terms.predict(batch, &self.0.centred_coefficients);
                if multinomial {
                    self.0.family.response().means(terms);
                    class_ends(terms, influence, reach, out);
                    continue;
                }
                for (eta, variance) in
                    terms.eta.column_mut(0).iter_mut().zip(influence.forms.column(0))
                {
                    *eta += reach * (variance + noises[index / 2].powi(2)).sqrt();
                }
                self.0.family.response().means(terms);
                out[0].copy_from_slice(terms.means.column(1));
            }
        };
        let start = || {
            (Terms::new(rows.batch_rows(), roots.len()), Influence::new(rows.batch_rows(), &roots))
        };
        let table = rows.tabulate(&self.frame(), 2 * width * noises.len(), start, fill);
        let cells = rows.len * width;
        let ends = |first| {
            [first, first + 1].map(|end| {
                DMatrix::from_column_slice(rows.len, width, &table[end * cells..][..cells])
            })
        };
        Ok(PredictionIntervals {
            confidence: ends(0),
            prediction: (noises.len() > 1).then(|| ends(2)),
        })
    }

    /// Tallies the predictions for rows whose response is known. Each trial counts as a row.
    ///
    /// # Errors
    /// `InvalidArgument` if the response has no classes, and `InvalidData` for a row that is not valid.
    pub(super) fn metrics(&self, rows: &Rows<'_>) -> Result<ClassifierMetrics> {
        let (classes, response) = (self.class_count()?, self.0.family.response());
        let add = |(terms, tally): &mut (Terms, Result<ClassifierMetrics>), batch: Batch<'_>| {
            terms.predict(batch, &self.0.centred_coefficients);
            let scores = response.ln_scores(terms);
            for side in 0..if batch.has_sizes { 2 } else { 1 } {
                let pull = |row: usize| match batch.has_sizes {
                    true => response.pulls(batch.y[row], batch.size[row])[side],
                    false => (batch.y[row] as usize, 1.0),
                };
                let (actual, counts): (Vec<u32>, Vec<f64>) = (0..batch.y.len())
                    .map(|row| (pull(row).0 as u32, pull(row).1 * batch.frequency[row]))
                    .unzip();
                if let Ok(Err(error)) =
                    tally.as_mut().map(|tally| tally.update(&actual, &scores, Some(&counts)))
                {
                    *tally = Err(error
                        .row()
                        .map_or(error.clone(), |row| error.at_row(batch.first + row)));
                }
            }
        };
        let merge = |a: Result<ClassifierMetrics>, b: Result<ClassifierMetrics>| {
            let mut a = a?;
            a.merge(&b?).map(|()| a)
        };
        let start = || {
            (Terms::new(rows.batch_rows(), classes - 1), ClassifierMetrics::new(&self.0.classes))
        };
        rows.fold(&self.frame(), start, add, |(_, tally)| tally, merge)
    }

    /// How many standard errors a Wald interval reaches on each side.
    pub(super) fn quantile(&self, level: f64) -> f64 {
        -student_t_quantile(0.5 - 0.5 * level, self.0.df.unwrap_or(f64::INFINITY))
    }

    pub(super) fn frame(&self) -> Frame {
        Frame::centred(self.0.intercept, self.0.centre.clone())
    }

    pub(super) fn predictors(&self) -> usize {
        self.0.classes.len().max(2) - 1
    }

    fn class_count(&self) -> Result<usize> {
        let classes = Some(self.0.classes.len()).filter(|&classes| classes > 0);
        classes.ok_or_else(|| {
            Error::invalid_argument(format!("{} has no classes", self.0.family.title()))
        })
    }

    fn rows<'a>(&self, x: &'a Predictors<'_>, offset: Option<&'a [f64]>) -> Result<Rows<'a>> {
        let rows = Rows::of(x, offset)?;
        let cause = match (self.0.offset, offset) {
            _ if rows.x.len() != self.columns() => {
                format!("there are {} columns, but the fit had {}", rows.x.len(), self.columns())
            }
            (true, None) => "the fit had an offset, so its predictions need one".to_owned(),
            (false, Some(_)) => "the fit had no offset, so its predictions take none".to_owned(),
            _ => return Ok(rows),
        };
        Err(Error::invalid_data(cause))
    }

    /// `width` numbers for each row, which `fill` makes from the means.
    fn tabulate(
        &self,
        x: &Predictors<'_>,
        offset: Option<&[f64]>,
        width: usize,
        fill: impl Fn(&Block, &mut [&mut [f64]]) + Sync,
    ) -> Result<Vec<f64>> {
        let rows = self.rows(x, offset)?;
        let start = || Terms::new(rows.batch_rows(), self.predictors());
        Ok(rows.tabulate(&self.frame(), width, start, |terms, batch, out| {
            terms.predict(batch, &self.0.centred_coefficients);
            self.0.family.response().means(terms);
            fill(&terms.means, out);
        }))
    }
}

/// One end for each class. The log-odds of class c has the gradient eᶜ − p / (1 − pᶜ) in η, where
/// the p of c itself is left out.
fn class_ends(terms: &Terms, influence: &Influence<'_>, reach: f64, out: &mut [&mut [f64]]) {
    let classes = out.len();
    for (class, out) in out.iter_mut().enumerate() {
        for (row, out) in out.iter_mut().enumerate() {
            let p = |class: usize| terms.means.column(class)[row];
            let rest: f64 = (0..classes).filter(|&other| other != class).map(p).sum();
            let slope = |k: usize| {
                if k + 1 == class { 1.0 } else { -p(k + 1) / rest.max(f64::MIN_POSITIVE) }
            };
            let part = |a: usize| {
                (0..classes - 1)
                    .map(move |b| slope(a) * slope(b) * influence.forms.column(pair(a, b))[row])
            };
            let variance: f64 = (0..classes - 1).flat_map(part).sum();
            *out =
                1.0 / (1.0 + (rest.ln() - p(class).ln() - reach * variance.max(0.0).sqrt()).exp());
        }
    }
}
