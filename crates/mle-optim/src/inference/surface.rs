//! The log-likelihood around a maximum, from which intervals and tests are read.

use mle_core::{Error, Evaluation, Objective, Order, Parameter};
use nalgebra::{DMatrix, DVector};

use crate::climb::corners;
use crate::climb::judge::Standard;
use crate::climb::terrain::Terrain;
use crate::{Closure, Options, Problem, Summary};

/// What a model hands over so that [`Fitted`](super::Fitted) can refit it under constraints.
pub struct Surface<'a> {
    /// The function that was maximised.
    pub objective: Box<dyn Objective + 'a>,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The value of each fixed parameter, by position. It may be empty.
    pub fixed: Vec<Option<f64>>,
    /// The maximum.
    pub values: Vec<f64>,
    /// The inverse of the information there, with NaN where a parameter is fixed or on a boundary.
    pub covariance: DMatrix<f64>,
    /// The matrix that turns these parameters into the summary's, where they differ: a regression
    /// climbs in centred and scaled coordinates.
    pub reported: Option<DMatrix<f64>>,
}

impl<'a> Surface<'a> {
    /// The surface of an objective whose parameters are those of the summary.
    ///
    /// # Errors
    /// `InvalidArgument` if the summary has no covariance matrix.
    pub fn around(
        summary: &Summary,
        objective: Box<dyn Objective + 'a>,
        parameters: &[Parameter],
    ) -> mle_core::Result<Self> {
        let covariance = summary.covariance.clone();
        Ok(Self {
            objective,
            parameters: parameters.to_vec(),
            fixed: summary
                .parameters
                .iter()
                .map(|parameter| parameter.fixed.then_some(parameter.estimate))
                .collect(),
            values: summary.estimates(),
            covariance: covariance.ok_or_else(|| {
                Error::invalid_argument("the fit has no covariance matrix to start from")
            })?,
            reported: None,
        })
    }

    pub(crate) fn peak(&self) -> f64 {
        self.objective.evaluate(&self.values, Order::Value).value
    }

    pub(crate) fn is_fixed(&self, index: usize) -> bool {
        self.fixed.get(index).is_some_and(Option::is_some)
    }

    /// The parameter here of which the summary's is a multiple, and the factor; or else its weights.
    pub(crate) fn multiple_of_one(&self, reported: usize) -> Result<(usize, f64), DVector<f64>> {
        let Some(map) = &self.reported else { return Ok((reported, 1.0)) };
        let weights = map.row(reported).transpose();
        match weights.iter().filter(|&&weight| weight != 0.0).count() {
            1 => Ok((weights.iamax(), weights[weights.iamax()])),
            _ => Err(weights),
        }
    }

    /// Whether a parameter was estimated, and lies on a boundary or a corner.
    pub(crate) fn is_pinned(&self, index: usize) -> bool {
        self.covariance[(index, index)].is_nan() && !self.is_fixed(index)
    }

    /// A length for a parameter that has no standard error.
    pub(crate) fn spacing(&self, index: usize) -> f64 {
        corners::spacing(self.objective.corners(index), self.values[index], 4)
    }

    /// The covariance, with 0 for parameters that have no standard error.
    pub(crate) fn spread(&self) -> DMatrix<f64> {
        self.covariance.map(|entry| if entry.is_nan() { 0.0 } else { entry })
    }

    /// The highest that `objective` gets with `pinned` fixed too, and where. A limit that the other
    /// parameters run away to counts, as does a ridge on which they tie.
    pub(crate) fn highest(
        &self,
        objective: &dyn Objective,
        pinned: &[(usize, f64)],
        start: &[f64],
    ) -> Option<(f64, Vec<f64>)> {
        let mut fixed = self.fixed.clone();
        fixed.resize(self.values.len(), None);
        pinned.iter().for_each(|&(index, value)| fixed[index] = Some(value));
        let (problem, options) =
            (Problem::new(objective, &self.parameters).fixing(&fixed), Options::new());
        let terrain = Terrain::new(objective, problem.domains(), &options, Standard::Height);
        match terrain.climb(problem.with_fixed_values(start), None) {
            Ok(top) => Some((top.value, top.values)),
            Err(fall) => fall.failure.is_level().then_some((fall.value, fall.values)),
        }
    }

    /// A function of the summary's parameters, as an objective over the surface's.
    pub(crate) fn function<'f>(
        &'f self,
        function: &'f (dyn Fn(&[f64]) -> f64 + Sync),
    ) -> Closure<'f> {
        let of_reported = move |values: &[f64]| match &self.reported {
            Some(map) => function((map * DVector::from_column_slice(values)).as_slice()),
            None => function(values),
        };
        let step = |index: usize| match self.covariance[(index, index)].sqrt() {
            _ if self.is_fixed(index) => 0.0,
            error => 0.02 * if error.is_nan() { self.spacing(index) } else { error },
        };
        let steps = (0..self.values.len()).map(step).collect();
        Closure::new(&self.parameters, of_reported).with_steps(steps)
    }
}

/// A linear function of the parameters.
pub(crate) struct Linear(pub(crate) DVector<f64>);

impl Objective for Linear {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let value = self.0.iter().zip(values).map(|(weight, value)| weight * value).sum();
        let gradient = if order == Order::Value { DVector::default() } else { self.0.clone() };
        Evaluation { value, gradient, ..Evaluation::zero(values.len(), order) }
    }
}
