//! Response families. One supplies only the terms of a row, given its linear predictors η.
//!
//! To add one, implement [`Response`] in a file here, and give it a variant of [`Family`].

mod binomial;
mod multinomial;
mod normal;
mod poisson;

use mle_core::vector::sums;
use mle_core::{Error, Moments, Result, chunks, vectorize};

use super::rows::frame::Frame;
use super::rows::{Batch, Rows};
use crate::block::Block;

/// The distribution of the response, and how its mean depends on the linear predictor η.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Family {
    /// Least squares: the mean is η.
    Normal,
    /// 0 or 1, or the successes among some trials.
    Binomial(Link),
    /// A class, counted from 0. Each later class has its own η: its log-odds against the first.
    Multinomial,
    /// A count, whose mean is exp η.
    Poisson,
}

/// How the probability of a success depends on the linear predictor η.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Link {
    /// 1 / (1 + exp −η).
    #[default]
    Logit,
    /// Φ(η).
    Probit,
    /// 1 − exp(−exp η).
    Cloglog,
}

impl Family {
    /// The name of the model in reports, such as `logistic regression`.
    pub fn title(self) -> &'static str {
        match self {
            Self::Normal => "least squares",
            Self::Binomial(Link::Logit) => "logistic regression",
            Self::Binomial(Link::Probit) => "probit regression",
            Self::Binomial(Link::Cloglog) => "cloglog regression",
            Self::Multinomial => "multinomial regression",
            Self::Poisson => "Poisson regression",
        }
    }

    /// Whether the response is a class.
    pub fn has_classes(self) -> bool {
        self.response().is_class()
    }

    pub(super) fn response(self) -> &'static dyn Response {
        match self {
            Self::Normal => &normal::Normal,
            Self::Binomial(Link::Logit) => &binomial::Logit,
            Self::Binomial(Link::Probit) => &binomial::Probit,
            Self::Binomial(Link::Cloglog) => &binomial::Cloglog,
            Self::Multinomial => &multinomial::Multinomial,
            Self::Poisson => &poisson::Poisson,
        }
    }
}

/// What a family says of one row, whose `size` is its trials or its precision.
pub(super) trait Response: Sync {
    /// Whether the row is possible, when there are this many classes.
    fn allows(&self, y: f64, size: f64, classes: usize) -> bool;

    /// Why it is not.
    fn refusal(&self, y: f64, size: f64) -> Error;

    /// The log-likelihood of the rows when each is fitted perfectly.
    fn saturated(&self, _batch: Batch<'_>) -> f64 {
        0.0
    }

    /// The classes that the row pulls toward, and how hard. Class 0 has η = 0. The row's likelihood
    /// never falls along a direction that keeps these classes' η the highest.
    fn pulls(&self, y: f64, size: f64) -> [(usize, f64); 2];

    /// Whether the response is a class, or counts of classes.
    fn is_class(&self) -> bool {
        false
    }

    /// From `terms.eta`, each class's log probability plus a constant of the row, class by class.
    fn ln_scores(&self, terms: &Terms) -> Vec<f64> {
        let others = (0..terms.eta.columns()).flat_map(|k| terms.eta.column(k));
        std::iter::repeat_n(0.0, terms.eta.rows()).chain(others.copied()).collect()
    }

    /// The η that fits a class's total pull against that of class 0.
    fn link(&self, pull: f64, base: f64) -> f64 {
        (pull / base).ln()
    }

    /// The one offset that stands for all of them, to start the intercept from.
    fn typical_offset(&self, offsets: &[f64], frequencies: Option<&[f64]>) -> f64 {
        Moments::of(offsets, frequencies).mean
    }

    /// From `terms.eta`, sets the values, the scores and the observed information.
    fn terms(&self, batch: Batch<'_>, terms: &mut Terms);

    /// From `terms.eta`, sets the means.
    fn means(&self, terms: &mut Terms);

    /// The response less its mean, and that over its standard deviation.
    fn residuals(&self, y: f64, size: f64, mean: &dyn Fn(usize) -> f64) -> [f64; 2];

    /// After `terms`, puts the expected information in place of the observed.
    fn expect(&self, _batch: Batch<'_>, _terms: &mut Terms) {}

    /// After `terms`, adds the derivatives of ½ ln det I to the scores and, nearly, to the
    /// information. `forms` holds zᵀI⁻¹z for each pair of predictors.
    fn add_firth(&self, _batch: Batch<'_>, _forms: &Block, _terms: &mut Terms) {}

    /// A bound on how fast the log of a row's information changes with the largest change of η.
    fn curvature_rate(&self) -> Option<f64> {
        None
    }

    /// Checks and totals a batch. Each family has its own copy, with the row's methods inlined.
    fn count(&self, batch: Batch<'_>, census: &mut Census) -> Result<()> {
        let classes = census.pulls.len();
        let [refused, n, first, second] = vectorize!(|_| sums(
            [batch.y, batch.size, batch.frequency],
            #[inline(always)]
            |[y, size, frequency]| {
                let [(a, on_a), (b, on_b)] = self.pulls(y, size);
                let on = |class| {
                    frequency * (f64::from(a == class) * on_a + f64::from(b == class) * on_b)
                };
                [f64::from(!self.allows(y, size, classes)), frequency, on(0), on(1)]
            }
        ));
        let rows = || (0..batch.y.len()).map(|row| (row, batch.y[row], batch.size[row]));
        if refused > 0.0
            && let Some((row, y, size)) =
                rows().find(|&(_, y, size)| !self.allows(y, size, classes))
        {
            return Err(self.refusal(y, size).at_row(batch.first + row));
        }
        census.n += n;
        census.saturated += self.saturated(batch);
        if let [base, other] = &mut census.pulls[..] {
            (*base, *other) = (*base + first, *other + second);
            return Ok(());
        }
        for (row, y, size) in rows() {
            for (class, pull) in self.pulls(y, size).into_iter().filter(|pull| pull.1 > 0.0) {
                census.pulls[class] += batch.frequency[row] * pull;
            }
        }
        Ok(())
    }
}

/// The totals of the response.
#[derive(Clone)]
pub(crate) struct Census {
    /// Σ frequency.
    pub(super) n: f64,
    /// The log-likelihood of a perfect fit.
    pub(super) saturated: f64,
    /// For each class.
    pub(super) pulls: Vec<f64>,
}

impl Census {
    /// Fails at the first row that the family does not allow.
    pub(super) fn take(response: &dyn Response, rows: &Rows<'_>, classes: usize) -> Result<Self> {
        let start = || Ok(Self { n: 0.0, saturated: 0.0, pulls: vec![0.0; classes] });
        let add = |census: &mut Result<Self>, batch: Batch<'_>| {
            if let Ok(Err(error)) = census.as_mut().map(|census| response.count(batch, census)) {
                *census = Err(error);
            }
        };
        let merge = |a: Result<Self>, b: Result<Self>| {
            let (a, b) = (a?, b?);
            let pulls = chunks::add_up(a.pulls, b.pulls);
            Ok(Self { n: a.n + b.n, saturated: a.saturated + b.saturated, pulls })
        };
        let frame = Frame::centred(false, Vec::new());
        rows.without_x().fold(&frame, start, add, |census| census, merge)
    }
}

/// The terms of a batch of rows, each times the row's frequency.
pub(super) struct Terms {
    /// A column for each linear predictor.
    pub(super) eta: Block,
    /// The log-likelihood less the saturated one: −½ the deviance.
    pub(super) values: Block,
    /// Its derivative in each η.
    pub(super) scores: Block,
    /// Minus its second derivative in each of the [`pairs`] of η.
    pub(super) information: Block,
    /// The probability of each class, or else the mean in column 1. No frequency enters these.
    pub(super) means: Block,
}

impl Terms {
    pub(super) fn new(rows: usize, predictors: usize) -> Self {
        let [eta, values, scores, information, means] =
            [predictors, 1, predictors, pairs(predictors).count(), predictors + 1]
                .map(|columns| Block::new(rows, columns));
        Self { eta, values, scores, information, means }
    }

    /// Sets η = Zθ + offset.
    pub(super) fn predict(&mut self, batch: Batch<'_>, theta: &[f64]) {
        self.predict_by(batch, |eta| batch.z.multiply(theta, eta));
    }

    /// The same, where `multiply` finds Zθ.
    pub(super) fn predict_by(&mut self, batch: Batch<'_>, multiply: impl FnOnce(&mut Block)) {
        multiply(&mut self.eta);
        vectorize!(|_| {
            self.eta
                .column_mut(0)
                .iter_mut()
                .zip(batch.offset)
                .for_each(|(eta, offset)| *eta += offset);
        });
        for block in [&mut self.values, &mut self.scores, &mut self.information, &mut self.means] {
            block.set_rows(batch.y.len());
        }
    }

    /// For one predictor: sets each row's value, score and information from its y, size and η.
    #[inline(always)]
    fn set_each(&mut self, batch: Batch<'_>, terms: impl Fn(f64, f64, f64) -> [f64; 3]) {
        let inputs = batch.y.iter().zip(batch.size).zip(self.eta.column(0)).zip(batch.frequency);
        let outputs = (self.values.column_mut(0).iter_mut())
            .zip(self.scores.column_mut(0))
            .zip(self.information.column_mut(0));
        for ((((&y, &size), &eta), &frequency), ((value, score), weight)) in inputs.zip(outputs) {
            let [v, s, w] = terms(y, size, eta);
            (*value, *score, *weight) = (frequency * v, frequency * s, frequency * w);
        }
    }

    /// For one predictor: sets each row's two means from its η.
    #[inline(always)]
    fn set_means(&mut self, means: impl Fn(f64) -> [f64; 2]) {
        let mut columns = self.means.columns_mut();
        let (Some(bases), Some(others)) = (columns.next(), columns.next()) else { return };
        for ((base, other), &eta) in bases.iter_mut().zip(others).zip(self.eta.column(0)) {
            [*base, *other] = means(eta);
        }
    }
}

/// Each (a, b) with b ≤ a < `predictors`, row by row.
pub(super) fn pairs(predictors: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..predictors).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

/// The position of (a, b) or (b, a) among the [`pairs`].
pub(super) fn pair(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// Whether x is a whole number, at least 0, that `f64` can count to.
#[inline(always)]
fn is_count(x: f64) -> bool {
    (x == x.abs().floor()) & (x < 1e18)
}
