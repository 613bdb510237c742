//! From rows to a verified maximum, or to the reason for none.
//!
//! Most fits are verified within a few steps. Where columns are nearly collinear, that is done again
//! in coordinates that make the information the identity. Only if the climb fails do the costly
//! diagnoses run. If they find no fault a maximum exists, and the climb goes on in such coordinates.

mod carry;
mod firth;
pub(super) mod likelihood;
mod pass;
mod subsample;

use mle_core::text::Number;
use mle_core::{Domain, Error, Objective, Order, Parameter, Result};
use mle_optim::{Options, Problem};
use nalgebra::{DMatrix, DMatrixViewMut};

use super::elimination::Elimination;
use super::family::{Census, Terms, pair};
use super::rows::frame::{Frame, power_of_two};
use super::rows::{Batch, Rows};
use super::separation::Separation;
use super::specification::{Penalty, Regression};
use super::squares::Squares;
use super::{Estimates, Maximum, Route};
use likelihood::Likelihood;

/// Steps before the diagnoses, and then between changes of coordinates.
const FIRST_STEPS: usize = 15;
const LATER_STEPS: usize = 40;
const MOST_ROUNDS: usize = 8;
/// Past this variance inflation, plain coordinates cost the standard errors too many digits.
const MOST_INFLATION: f64 = 1e5;
/// A value this many spreads from the middle of its column is wild.
const WILD: f64 = 1e12;

pub(super) struct Climb<'a> {
    pub(super) regression: &'a Regression<'a>,
    pub(super) rows: &'a Rows<'a>,
    pub(super) census: &'a Census,
    /// Empty for counts.
    pub(super) classes: &'a [String],
}

/// A verified maximum.
struct Top {
    maximum: mle_optim::Maximum,
    /// A root of its covariance.
    root: DMatrix<f64>,
    /// The most that a coefficient's variance would shrink by if the earlier ones were known.
    inflation: f64,
}

impl<'a> Climb<'a> {
    pub(super) fn maximize(&self) -> Result<Maximum> {
        let Regression { options, penalty, .. } = self.regression;
        if *penalty != Penalty::Firth {
            self.separation().check_totals(self.census)?;
        }
        let mut likelihood = self.likelihood(self.first_frame());
        let mut theta = self.start(&likelihood.frame);
        // A caller who watches or limits the climb gets one climb, from its start.
        let managed = !options.asks_for_a_climb() && options.iteration_limit().is_none();
        if managed && !likelihood.frame.is_faint() {
            let options = || options.clone().max_iterations(FIRST_STEPS);
            match self.ascend(&likelihood, &theta, options()) {
                Ok(top) if top.inflation < MOST_INFLATION => return self.finish(likelihood, top),
                Ok(top) if top.inflation < usable_inflation(&likelihood.frame) => {
                    let frame = self.whitened_by(&likelihood.frame, &top.maximum.covariance);
                    let mut theta = top.maximum.values;
                    convert(&mut theta, &likelihood.frame, &frame);
                    let likelihood = self.likelihood(frame);
                    let top = self.ascend(&likelihood, &theta, options()).ok();
                    if let Some(top) = top.filter(|top| top.inflation < MOST_INFLATION) {
                        return self.finish(likelihood, top);
                    }
                }
                _ => {}
            }
        }
        self.diagnose()?;
        // A subsample that lacked a wild row may have led the climb far below its own start.
        likelihood.evaluate(&theta, Order::Value);
        for round in 1.. {
            theta = likelihood.best().unwrap_or(theta);
            if let Ok(frame) = self.whitened(&likelihood, &theta) {
                convert(&mut theta, &likelihood.frame, &frame);
                likelihood = self.likelihood(frame);
            }
            if round > 3 {
                likelihood.firth = likelihood.firth.and(Some(self.rows.len));
            }
            let last = !managed || round == MOST_ROUNDS;
            let options =
                if managed { options.clone().max_iterations(LATER_STEPS) } else { options.clone() };
            match self.ascend(&likelihood, &theta, options) {
                Ok(top) if top.inflation < MOST_INFLATION || last => {
                    return self.finish(likelihood, top);
                }
                Err(error) if last || self.regression.options.is_cancelled() => {
                    return Err(self.unreached(error));
                }
                _ => {}
            }
        }
        unreachable!("the last round returns")
    }

    fn separation(&self) -> Separation<'_> {
        let Regression { family, intercept, ref names, .. } = *self.regression;
        Separation { family, rows: self.rows, intercept, names, classes: self.classes }
    }

    fn likelihood(&self, frame: Frame) -> Likelihood<'a> {
        let Regression { family, penalty, .. } = *self.regression;
        Likelihood::new(self.rows, frame, family.response(), self.census, penalty)
    }

    fn l2(&self) -> f64 {
        if let Penalty::L2(lambda) = self.regression.penalty { lambda } else { 0.0 }
    }

    fn first_frame(&self) -> Frame {
        let intercept = self.regression.intercept;
        let mut frame = Frame::sampled(self.rows, intercept, intercept);
        // A column whose spread is less than this is governed by the penalty.
        let least = power_of_two((self.l2() / self.census.n).sqrt());
        frame.scale.iter_mut().for_each(|scale| *scale = scale.min(1.0 / least));
        frame
    }

    /// The maximum of the intercepts alone.
    fn start(&self, frame: &Frame) -> Vec<f64> {
        let (pulls, response) = (&self.census.pulls, self.regression.family.response());
        let prior = if pulls.contains(&0.0) { 0.5 } else { 0.0 };
        let mut theta = vec![0.0; frame.size() * (pulls.len() - 1)];
        for (part, pull) in
            theta.chunks_mut(frame.size()).zip(&pulls[1..]).filter(|_| frame.intercept)
        {
            part[0] = response.link(pull + prior, pulls[0] + prior);
            part[0] -= self
                .rows
                .offset
                .map_or(0.0, |offsets| response.typical_offset(offsets, self.rows.frequency));
        }
        theta
    }

    fn ascend(
        &self,
        likelihood: &Likelihood<'_>,
        start: &[f64],
        mut options: Options,
    ) -> Result<Top> {
        if options.asks_for_a_climb() {
            let frame = likelihood.frame.clone();
            options = options.reporting(move |values| frame.report(values));
        }
        let parameters = vec![Parameter::new("coefficient", Domain::REAL); start.len()];
        let maximum =
            Problem::new(likelihood, &parameters).maximize(&[start.to_vec()], &options)?;
        let elimination = Elimination::of(&maximum.covariance);
        let inflation = |(j, &pivot): (usize, &f64)| {
            if pivot > 0.0 { maximum.covariance[(j, j)] / pivot } else { f64::INFINITY }
        };
        let inflation = elimination.pivots.iter().enumerate().map(inflation).fold(0.0, f64::max);
        Ok(Top { maximum, root: elimination.root(), inflation })
    }

    /// Fails if the data are at fault.
    fn diagnose(&self) -> Result<()> {
        let Regression { intercept, penalty, ref names, .. } = *self.regression;
        self.rows.check_finite(names)?;
        if self.l2() == 0.0 {
            Squares::of_rows(&self.rows.with_response_last(), intercept, self.census, names)
                .solve(0.0)?;
        }
        if penalty == Penalty::None { self.separation().check() } else { Ok(()) }
    }

    /// Coordinates in which the first predictor's `covariance` is the identity over n.
    fn whitened_by(&self, frame: &Frame, covariance: &DMatrix<f64>) -> Frame {
        // Eliminating from the last row up gives an upper triangle, which keeps the intercept apart.
        let (size, scales) = (frame.size(), Vec::from_iter(frame.scales()));
        let reversed = |matrix: &DMatrix<f64>| {
            DMatrix::from_fn(size, size, |i, j| matrix[(size - 1 - i, size - 1 - j)])
        };
        let root = reversed(&Elimination::of(&reversed(covariance)).root()) * self.census.n.sqrt();
        let whitening = Some(root.map_with_location(|i, _, entry| entry * scales[i]));
        Frame { whitening, ..Frame::centred(frame.intercept, frame.centre.clone()) }
    }

    /// Coordinates in which the information at θ is about a multiple of the identity.
    fn whitened(&self, likelihood: &Likelihood<'_>, theta: &[f64]) -> Result<Frame> {
        let (rows, predictors) = (self.rows, likelihood.predictors());
        let fill = |terms: &mut Terms, batch: Batch<'_>, out: &mut [&mut [f64]]| {
            terms.predict(batch, theta);
            likelihood.response.terms(batch, terms);
            for k in 0..predictors {
                out[0]
                    .iter_mut()
                    .zip(terms.information.column(pair(k, k)))
                    .for_each(|(sum, w)| *sum += w);
            }
        };
        let mut weights =
            rows.tabulate(&likelihood.frame, 1, || Terms::new(rows.batch_rows(), predictors), fill);
        let total: f64 = weights.iter().sum();
        // No row is let go of altogether, lest the rest be collinear.
        for (row, weight) in weights.iter_mut().enumerate() {
            *weight += if rows.counts(row) { 1e-24 * total } else { 0.0 };
        }
        let weighted = Rows { size: None, frequency: Some(&weights), ..rows.with_response_last() };
        let Regression { intercept, ref names, .. } = *self.regression;
        let solution =
            Squares::of_rows(&weighted, intercept, self.census, names).solve(self.l2())?;
        let whitening = Some(solution.centred.root * total.sqrt());
        Ok(Frame { whitening, ..Frame::centred(intercept, solution.centre) })
    }

    /// The driver's own diagnosis speaks of other coordinates, and a maximum is known to exist.
    fn unreached(&self, error: Error) -> Error {
        let options = &self.regression.options;
        if options.is_cancelled() {
            return error;
        }
        let cause = "the data show no separation and no collinearity";
        if options.asks_for_a_climb() || options.iteration_limit().is_some() {
            let cause = format!("the climb stopped short of the maximum, though {cause}");
            return Error::not_converged(cause)
                .with_remedy("use Newton's method, with no limit on its steps");
        }
        self.wild_value().unwrap_or_else(|| {
            Error::not_converged(format!("{cause}, yet no maximum was verified"))
                .with_remedy("look for a wild value or offset, or use an L2 penalty")
        })
    }

    /// Names a value so far from the rest of its column that rounding hides the way past its row.
    fn wild_value(&self) -> Option<Error> {
        let (rows, frame) = (self.rows, Frame::sampled(self.rows, false, true));
        let distance = |row, j: usize| (rows.cell(row, j) - frame.centre[j]).abs() * frame.scale[j];
        let is_wild = |row, j| rows.counts(row) && distance(row, j) > WILD;
        let (row, j) = (0..rows.x.len())
            .find_map(|j| Some(((0..rows.len).find(|&row| is_wild(row, j))?, j)))?;
        let (name, value) = (self.regression.names.get(j), Number(rows.cell(row, j)));
        let cause = format!(
            "`{name}` is {value}, too far from its other values for a maximum to be verified"
        );
        Some(
            Error::not_converged(cause)
                .at_row(row)
                .with_remedy("if it stands for a missing value, leave out the row"),
        )
    }

    fn finish(&self, likelihood: Likelihood<'_>, top: Top) -> Result<Maximum> {
        let Top { maximum: top, mut root, .. } = top;
        let mut half_deviance = self.census.saturated - top.value;
        match self.regression.penalty {
            Penalty::None => {}
            Penalty::Firth => {
                let plain = likelihood.unpenalised(self.rows, &top.values, Order::Hessian);
                let elimination = Elimination::of(&-plain.hessian);
                if !elimination.is_regular() {
                    return Err(Error::not_converged(
                        "the information is singular at Firth's estimate",
                    ));
                }
                (half_deviance, root) = (-plain.value, elimination.inverse_root());
            }
            _ => {
                half_deviance = -likelihood.unpenalised(self.rows, &top.values, Order::Value).value
            }
        }
        let frame = likelihood.frame;
        let mut centred = Estimates { values: top.values.clone(), root };
        frame.unscale(&mut centred.values);
        frame.unscale(centred.root.as_mut_slice());
        let mut raw = centred.clone();
        frame.uncentre(&mut raw.values);
        frame.uncentre(raw.root.as_mut_slice());
        // A class is one draw, but a binomial row of no trials is none.
        let empty = |trials: &[f64]| {
            let empty = (0..trials.len()).filter(|&row| trials[row] == 0.0);
            empty.map(|row| self.rows.frequency.map_or(1.0, |frequency| frequency[row])).sum()
        };
        let draws = (self.census.n - self.rows.size.map_or(0.0, empty))
            * (self.census.pulls.len() - 1) as f64;
        Ok(Maximum {
            centre: frame.centre.clone(),
            log_likelihood: self.census.saturated - half_deviance,
            deviance: 2.0 * half_deviance.max(0.0),
            residual_df: draws - top.values.len() as f64,
            found_by: Route::Climb(frame, Box::new(top)),
            centred,
            raw,
        })
    }
}

/// Up to this inflation, a verified maximum needs no diagnoses: its curvature held, which rules out
/// separation. At 1e11 its covariance still has five digits to whiten by. And the columns cancel only
/// to 1/√inflation of their spread, which is then 1e-13 of their size or more: too much for a tie.
fn usable_inflation(frame: &Frame) -> f64 {
    (1e13 / frame.remoteness()).powi(2).min(1e11)
}

/// Restates coefficients in a whitened frame.
fn convert(theta: &mut [f64], from: &Frame, to: &Frame) {
    from.unscale(theta);
    let shift = from.centre.iter().zip(&to.centre).map(|(from, to)| from - to).collect();
    Frame::centred(from.intercept, shift).uncentre(theta);
    let predictors = theta.len() / to.size();
    if let Some(whitening) = &to.whitening {
        whitening.solve_upper_triangular_mut(&mut DMatrixViewMut::from_slice(
            theta,
            to.size(),
            predictors,
        ));
    }
}
