//! From what to fit to its fit: the checks of the rows, and the choice of least squares or a climb.

use mle_core::{Error, Result};

use super::climb::Climb;
use super::family::{Census, Family};
use super::fit::RegressionFit;
use super::input::{Predictors, Values};
use super::rows::Rows;
use super::specification::{Penalty, Regression};
use super::squares::Squares;
use super::squares::maximum;
use super::squares::statistics::SquaresStatistics;

impl<'a> Regression<'a> {
    /// Fits the response `y` to the columns of `x`, which has no column of ones.
    ///
    /// # Errors
    /// - `NoMaximum` if the data are separated, naming the columns.
    /// - `NotIdentified` if columns are collinear, naming them, or outnumber the rows.
    /// - `InvalidData` for lengths that differ, or a value that is not finite or not possible.
    /// - `InvalidArgument` for an option that is out of range, or that the family does not take.
    /// - `NotConverged` if the climb was cancelled or cut short.
    pub fn fit(
        &self,
        x: impl Into<Predictors<'a>>,
        y: impl Into<Values<'a>>,
    ) -> Result<RegressionFit<'a>> {
        let (x, y) = (x.into(), y.into());
        let rows = self.rows(&x, &y)?;
        let classes = self.class_names(&rows);
        let census =
            self.census(&rows, if self.family.has_classes() { classes.len() } else { 2 })?;
        let used = if rows.frequency.is_some() {
            (0..rows.len).filter(|&row| rows.counts(row)).count()
        } else {
            rows.len
        };
        self.check_enough(used as f64, rows.x.len())?;
        let maximum = if self.family == Family::Normal {
            let response = rows.response_less_offset();
            let rows = Rows { y: Some(&response), ..rows.clone() }.with_response_last();
            let squares = Squares::of_rows(&rows, self.intercept, &census, &self.names);
            maximum::maximize(&squares, self, &census)?
        } else {
            Climb { regression: self, rows: &rows, census: &census, classes: &classes }
                .maximize()?
        };
        RegressionFit::new(self.clone(), Some((x, y)), census, maximum, classes)
    }

    /// For least squares: the statistics of some rows, with this regression's weights and offset.
    ///
    /// # Errors
    /// `InvalidArgument` for another family, and `InvalidData` as for [`fit`](Self::fit).
    pub fn statistics<'b>(
        &self,
        x: impl Into<Predictors<'b>>,
        y: impl Into<Values<'b>>,
    ) -> Result<SquaresStatistics> {
        self.check_squares()?;
        let (x, y) = (x.into(), y.into());
        let rows = self.rows(&x, &y)?;
        let census = self.census(&rows, 2)?;
        if census.n == 0.0 {
            return Ok(SquaresStatistics::default());
        }
        rows.check_finite(&self.names)?;
        let response = rows.response_less_offset();
        let rows = Rows { y: Some(&response), ..rows.clone() }.with_response_last();
        Ok(SquaresStatistics::of(&rows, self.intercept, &census))
    }

    /// Fits least squares from statistics alone.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and `InvalidArgument` for robust errors, which need the rows.
    pub fn fit_statistics(&self, statistics: &SquaresStatistics) -> Result<RegressionFit<'a>> {
        self.check_squares()?;
        let columns = statistics.frame()?.centre.len() - 1;
        self.check(columns, 2)?;
        if statistics.intercept != self.intercept {
            return Err(Error::invalid_argument(
                "the statistics and the regression disagree about the intercept",
            ));
        }
        let census = Census { n: statistics.n, saturated: statistics.constant, pulls: Vec::new() };
        let squares = Squares::of_statistics(statistics, &self.names);
        let maximum = maximum::maximize(&squares, self, &census)?;
        RegressionFit::new(self.clone(), None, census, maximum, Vec::new())
    }

    fn check_squares(&self) -> Result<()> {
        if self.family != Family::Normal {
            return Err(Error::invalid_argument(
                "only least squares can be fitted from statistics",
            ));
        }
        Ok(())
    }

    pub(super) fn census(&self, rows: &Rows<'_>, classes: usize) -> Result<Census> {
        if rows.len > 0 || self.family != Family::Multinomial {
            self.check(rows.x.len(), classes)?;
        }
        Census::take(self.family.response(), rows, classes)
    }

    fn check_enough(&self, rows: f64, columns: usize) -> Result<()> {
        let size = columns + usize::from(self.intercept);
        if rows == 0.0 {
            return Err(Error::invalid_data("there are no rows to fit"));
        }
        if rows < size as f64 && matches!(self.penalty, Penalty::None | Penalty::Firth) {
            let remedy = if self.family == Family::Normal { "a ridge" } else { "an L2 penalty" };
            return Err(Error::not_identified(format!(
                "there are fewer rows ({rows}) than coefficients ({size})"
            ))
            .with_remedy(format!("leave out columns, or use {remedy}")));
        }
        Ok(())
    }

    /// Empty where the response is no class. Past the limit on classes, one too many stand for all.
    fn class_names(&self, rows: &Rows<'_>) -> Vec<String> {
        let count = match (&self.classes, self.family, rows.y) {
            (Some(classes), ..) => return classes.to_vec(),
            (None, Family::Binomial(_), _) => 2,
            (None, Family::Multinomial, Some(y)) => {
                let classes =
                    (0..rows.len).filter(|&row| rows.counts(row)).map(|row| y[row] as u16);
                (usize::from(classes.max().unwrap_or(0)).min(Self::MAX_CLASSES) + 1).max(2)
            }
            _ => 0,
        };
        (0..count).map(|class| class.to_string()).collect()
    }
}
