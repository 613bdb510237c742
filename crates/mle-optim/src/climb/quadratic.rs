//! The quadratic that matches the log-likelihood at one point, in coordinates scaled so that the
//! information has a unit diagonal. No step or verdict then depends on units.

use std::cell::OnceCell;

use mle_core::vectorize;
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::triangle::{cholesky, inverse_root, scaled};

/// An eigenvalue of the scaled information below this is rounding, and its direction is flat.
pub(crate) const FLAT: f64 = 1e-13;

/// What the information says of the surface.
pub(crate) enum Shape {
    /// It is positive definite.
    Peak,
    /// It is not. These are its eigenvalues, and its eigenvectors in the scaled coordinates.
    Other(DVector<f64>, DMatrix<f64>),
}

pub(crate) struct Quadratic {
    /// A scaled coordinate is the chart's divided by this.
    pub(crate) unit: DVector<f64>,
    pub(crate) gradient: DVector<f64>,
    /// The scaled information, with each eigenvalue replaced by its size where some are negative.
    /// Steps by it go uphill, and away from saddles.
    pub(crate) metric: DMatrix<f64>,
    factor: Cholesky<f64, Dyn>,
    /// A root of the metric's inverse.
    root: OnceCell<DMatrix<f64>>,
    pub(crate) shape: Shape,
    /// The undamped step.
    pub(crate) newton: DVector<f64>,
    /// gᵀH⁻¹g: twice the gain still to be had.
    pub(crate) decrement: f64,
}

impl Quadratic {
    /// `reach` gives the length of a long step in each coordinate, for where there is no curvature.
    pub(crate) fn new(
        mut gradient: DVector<f64>,
        information: DMatrix<f64>,
        reach: impl Fn(usize, f64) -> f64,
    ) -> Option<Self> {
        let size = gradient.len();
        let unit = DVector::from_fn(size, |k, _| {
            let own = information[(k, k)].abs();
            let curvature = own.max(gradient[k].abs() / reach(k, own));
            if curvature > 0.0 { curvature.sqrt().recip() } else { 1.0 }
        });
        gradient.component_mul_assign(&unit);
        let information = scaled(information, unit.as_slice());
        let finite =
            |values: &[f64]| vectorize!(|_| values.iter().fold(true, |all, x| all & x.is_finite()));
        if ![unit.as_slice(), gradient.as_slice(), information.as_slice()].into_iter().all(finite) {
            return None;
        }

        let sound = |factor: &Cholesky<f64, Dyn>| least_pivot(factor) > FLAT;
        let (metric, factor, shape) = match cholesky(information.clone()).filter(sound) {
            Some(factor) => (information, factor, Shape::Peak),
            None => {
                let mut eigen = information.try_symmetric_eigen(f64::EPSILON, 100 * size)?;
                let eigenvalues = eigen.eigenvalues.clone();
                let floor = FLAT * eigenvalues.amax().max(1.0);
                eigen.eigenvalues.apply(|value| *value = value.abs().max(floor));
                let metric = eigen.recompose();
                (metric.clone(), cholesky(metric)?, Shape::Other(eigenvalues, eigen.eigenvectors))
            }
        };
        let newton = factor.solve(&gradient);
        let decrement = newton.dot(&gradient);
        decrement.is_finite().then_some(Self {
            unit,
            gradient,
            metric,
            factor,
            root: OnceCell::new(),
            shape,
            newton,
            decrement,
        })
    }

    pub(crate) fn is_peak(&self) -> bool {
        matches!(self.shape, Shape::Peak)
    }

    /// The least share of a coordinate's information that the earlier ones leave, or 0 off a peak.
    pub(crate) fn least_pivot(&self) -> f64 {
        if self.is_peak() { least_pivot(&self.factor) } else { 0.0 }
    }

    /// The Levenberg–Marquardt step, which shortens and turns toward the gradient as damping grows.
    pub(crate) fn step(&self, damping: f64) -> DVector<f64> {
        if damping == 0.0 {
            return self.newton.clone();
        }
        let mut damped = self.metric.clone();
        (0..damped.nrows()).for_each(|k| damped[(k, k)] += damping);
        cholesky(damped)
            .map_or_else(|| &self.gradient / damping, |factor| factor.solve(&self.gradient))
    }

    /// The gain that the quadratic promises for the step of this damping.
    pub(crate) fn promise(&self, step: &DVector<f64>, damping: f64) -> f64 {
        0.5 * (step.dot(&self.gradient) + damping * step.norm_squared())
    }

    /// The least eigenvalue and its direction, unless this is a peak.
    pub(crate) fn weakest(&self) -> Option<(f64, DVector<f64>)> {
        let Shape::Other(values, vectors) = &self.shape else { return None };
        Some((values.min(), vectors.column(values.imin()).into_owned()))
    }

    /// The metric in the chart's coordinates.
    pub(crate) fn information(&self) -> DMatrix<f64> {
        scaled(self.metric.clone(), self.unit.map(f64::recip).as_slice())
    }

    /// The inverse of the scaled information. Its diagonal holds the variance inflation factors.
    pub(crate) fn inverse(&self) -> DMatrix<f64> {
        self.root() * self.root().transpose()
    }

    fn root(&self) -> &DMatrix<f64> {
        self.root.get_or_init(|| inverse_root(&self.factor))
    }

    /// A bound on how far the eigenvalues of H⁻¹H₀ lie from 1, for H here and H₀ at `other`.
    /// It is the root of their summed squares or, if that is not small `enough`, the closer root of
    /// their summed fourth powers.
    pub(crate) fn curvature_change(&self, other: &Self, enough: f64) -> f64 {
        let ratio = self.unit.component_div(&other.unit);
        let change = scaled(other.metric.clone(), ratio.as_slice()) - &self.metric;
        let change = self.root().transpose() * change * self.root();
        Some(change.norm())
            .filter(|&norm| norm <= enough)
            .unwrap_or_else(|| (&change * &change).norm().sqrt())
    }
}

fn least_pivot(factor: &Cholesky<f64, Dyn>) -> f64 {
    let l = factor.l_dirty();
    (0..l.nrows()).map(|k| l[(k, k)].powi(2)).fold(f64::INFINITY, f64::min)
}
