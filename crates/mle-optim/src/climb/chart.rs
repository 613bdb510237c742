//! Unconstrained coordinates around a point: the logarithm of the distance to a bound, the logit
//! between two bounds, and log-ratios among shares.

use mle_core::{Domain, Evaluation};
use nalgebra::{DMatrix, DVector};

use super::triangle::scaled;

/// The line between two ends, stretched to be infinite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    lower: f64,
    upper: f64,
}

impl Axis {
    pub(crate) fn of(domain: Domain) -> Self {
        let (lower, upper) = domain.ends();
        Self { lower, upper }
    }

    /// Whether the coordinate is a logarithm, and so has no units.
    pub(crate) fn is_bounded(self) -> bool {
        self.lower.is_finite() || self.upper.is_finite()
    }

    /// The end in the direction of `sign`.
    pub(crate) fn end(self, sign: f64) -> f64 {
        if sign > 0.0 { self.upper } else { self.lower }
    }

    pub(crate) fn contains(self, value: f64) -> bool {
        self.lower < value && value < self.upper
    }

    /// Where a step from `value` leads. Small steps lose no digit of the value.
    pub(crate) fn moved(self, value: f64, step: f64) -> f64 {
        let (below, above) = (value - self.lower, self.upper - value);
        let stretched = |distance: f64, end: f64, step: f64| {
            if step.abs() < 0.5 {
                value + distance * step.exp_m1()
            } else {
                end + distance * step.exp()
            }
        };
        match (below.is_finite(), above.is_finite()) {
            (false, false) => value + step,
            (true, false) => stretched(below, self.lower, step),
            (false, true) => stretched(-above, self.upper, -step),
            (true, true) => {
                let (odds, width) = (below / above * step.exp(), self.upper - self.lower);
                if odds < 1.0 {
                    self.lower + width * odds / (1.0 + odds)
                } else {
                    self.upper - width / (1.0 + odds)
                }
            }
        }
    }

    /// The step that leads from one value to another.
    pub(crate) fn step(self, from: f64, to: f64) -> f64 {
        let side = |end: f64| if end.is_finite() { ((to - end) / (from - end)).ln() } else { 0.0 };
        if self.is_bounded() { side(self.lower) - side(self.upper) } else { to - from }
    }

    /// The value's first and second derivative along the coordinate.
    pub(crate) fn slopes(self, value: f64) -> (f64, f64) {
        let (below, above) = (value - self.lower, self.upper - value);
        match (below.is_finite(), above.is_finite()) {
            (false, false) => (1.0, 0.0),
            (true, false) => (below, below),
            (false, true) => (above, -above),
            (true, true) => {
                let slope = below * (above / (below + above));
                (slope, slope * (above - below) / (below + above))
            }
        }
    }
}

/// The coordinates of the free parameters.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    /// Each coordinate's parameter, and its axis.
    pub(crate) axes: Vec<(usize, Axis)>,
    /// The free shares. The first has no coordinate: the others are measured against it.
    shares: Vec<usize>,
}

impl Chart {
    /// `domains` holds `None` for each fixed parameter.
    pub(crate) fn new(domains: &[Option<Domain>], values: &[f64]) -> Self {
        let mut shares: Vec<usize> =
            (0..domains.len()).filter(|&i| domains[i] == Some(Domain::Share)).collect();
        shares.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        let axis = |(index, domain): (usize, &Option<Domain>)| match *domain {
            Some(Domain::Share) => {
                (index != shares[0]).then_some((index, Axis::of(Domain::POSITIVE)))
            }
            domain => domain.map(|domain| (index, Axis::of(domain))),
        };
        Self { axes: domains.iter().enumerate().filter_map(axis).collect(), shares }
    }

    pub(crate) fn len(&self) -> usize {
        self.axes.len()
    }

    fn mass(&self, values: &[f64]) -> f64 {
        self.shares.iter().map(|&share| values[share]).sum()
    }

    /// Where a step leads, unless rounding carries it onto a bound.
    pub(crate) fn moved(&self, values: &[f64], step: &[f64]) -> Option<Vec<f64>> {
        let mut moved = values.to_vec();
        for (&(index, axis), &step) in self.axes.iter().zip(step) {
            moved[index] =
                Some(axis.moved(values[index], step)).filter(|&value| axis.contains(value))?;
        }
        let shrink = self.mass(values) / self.mass(&moved);
        self.shares.iter().for_each(|&share| moved[share] *= shrink);
        Some(moved)
    }

    /// The parameters that move with coordinate `k`, each with its rate: a column of the Jacobian.
    pub(crate) fn rates<'a>(
        &'a self,
        values: &'a [f64],
        k: usize,
    ) -> impl Iterator<Item = (usize, f64)> + 'a {
        let (index, axis) = self.axes[k];
        let shares = if self.shares.contains(&index) { &self.shares[..] } else { &[] };
        let part = if shares.is_empty() { 0.0 } else { values[index] / self.mass(values) };
        let yielded = shares.iter().map(move |&share| (share, -values[share] * part));
        std::iter::once((index, axis.slopes(values[index]).0)).chain(yielded)
    }

    /// The gradient in these coordinates.
    pub(crate) fn gradient(&self, values: &[f64], at: &Evaluation) -> DVector<f64> {
        DVector::from_fn(self.len(), |k, _| {
            self.rates(values, k).map(|(i, rate)| rate * at.gradient[i]).sum()
        })
    }

    /// The negative Hessian in these coordinates, given their `gradient`.
    pub(crate) fn information(
        &self,
        values: &[f64],
        at: &Evaluation,
        gradient: &DVector<f64>,
    ) -> DMatrix<f64> {
        let mut information = if self.shares.is_empty() {
            let slopes: Vec<f64> =
                self.axes.iter().map(|&(index, axis)| axis.slopes(values[index]).0).collect();
            let free = if self.len() == values.len() {
                DMatrix::from_vec(
                    self.len(),
                    self.len(),
                    at.hessian.as_slice().iter().map(|h| -h).collect(),
                )
            } else {
                let entry = |a: usize, b: usize| -at.hessian[(self.axes[a].0, self.axes[b].0)];
                DMatrix::from_fn(self.len(), self.len(), entry)
            };
            scaled(free, &slopes)
        } else {
            let along = |i: usize, k: usize| {
                self.rates(values, k).map(|(j, rate)| at.hessian[(i, j)] * rate).sum()
            };
            let half = DMatrix::<f64>::from_fn(values.len(), self.len(), along);
            let entry = |a: usize, b: usize| {
                self.rates(values, a).map(|(i, rate)| rate * half[(i, b)]).sum::<f64>()
            };
            DMatrix::from_fn(self.len(), self.len(), |a, b| -entry(a, b))
        };
        // The coordinates bend, which adds the score times their second derivatives.
        let mass = self.mass(values);
        for (a, &(i, axis)) in self.axes.iter().enumerate() {
            let (slope, bend) = axis.slopes(values[i]);
            information[(a, a)] -= gradient[a] * (bend / slope);
            if self.shares.contains(&i) {
                for (b, &(j, _)) in
                    self.axes.iter().enumerate().filter(|(_, (j, _))| self.shares.contains(j))
                {
                    information[(a, b)] +=
                        (values[i] * gradient[b] + values[j] * gradient[a]) / mass;
                }
            }
        }
        information
    }

    /// The parameters' covariance from the coordinates', with NaN for those that do not move.
    pub(crate) fn covariance(&self, values: &[f64], inverse: &DMatrix<f64>) -> DMatrix<f64> {
        let mut covariance = DMatrix::from_element(values.len(), values.len(), f64::NAN);
        let rates: Vec<(usize, usize, f64)> = (0..self.len())
            .flat_map(|k| self.rates(values, k).map(move |(i, rate)| (k, i, rate)))
            .collect();
        for &(b, j, right) in &rates {
            for &(a, i, left) in &rates {
                let entry = &mut covariance[(i, j)];
                *entry = if entry.is_nan() { 0.0 } else { *entry } + left * inverse[(a, b)] * right;
            }
        }
        covariance.fill_upper_triangle_with_lower_triangle();
        covariance
    }
}
