//! A log-likelihood given as a plain function, differentiated by finite differences.

use mle_core::{Evaluation, Objective, Order, Parameter, Result};
use nalgebra::{DMatrix, DVector};

use crate::{Fitted, Options, Problem, Summary, Surface};

type Function<'a> = Box<dyn Fn(&[f64]) -> f64 + Send + Sync + 'a>;
type Gradient<'a> = Box<dyn Fn(&[f64]) -> Vec<f64> + Send + Sync + 'a>;

/// A function of the parameters as an [`Objective`], for a likelihood that is no sum over rows: a
/// filter, or the solution of a differential equation.
///
/// Each parameter's step is chosen from the curvature, so no scaling is asked for, and the
/// differences are extrapolated to fourth order. The function must be smooth to about 1e-12 of its
/// size for standard errors to keep five digits.
pub struct Closure<'a> {
    parameters: Vec<Parameter>,
    function: Function<'a>,
    gradient: Option<Gradient<'a>>,
    /// Steps that the caller knows to be right, where the function is no log-likelihood.
    steps: Option<Vec<f64>>,
}

impl<'a> Closure<'a> {
    /// `function` takes the values of `parameters`, in their order.
    pub fn new(
        parameters: &[Parameter],
        function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
    ) -> Self {
        Self {
            parameters: parameters.to_vec(),
            function: Box::new(function),
            gradient: None,
            steps: None,
        }
    }

    /// Supplies the exact gradient. The Hessian is then its finite difference.
    pub fn with_gradient(self, gradient: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'a) -> Self {
        Self { gradient: Some(Box::new(gradient)), ..self }
    }

    /// Climbs from each start, for a log-likelihood of `n` observations.
    ///
    /// # Errors
    /// As for [`Problem::maximize`].
    pub fn maximize(
        self,
        starts: &[Vec<f64>],
        n: f64,
        options: &Options,
    ) -> Result<ClosureFit<'a>> {
        let problem = Problem::new(&self, &self.parameters);
        let summary = problem.summary("closure", n, problem.maximize(starts, options)?);
        Ok(ClosureFit { closure: self, summary })
    }

    /// A parameter whose step is 0 is taken as constant.
    pub(crate) fn with_steps(self, steps: Vec<f64>) -> Self {
        Self { steps: Some(steps), ..self }
    }

    fn shifted(values: &[f64], shifts: &[(usize, f64)]) -> Vec<f64> {
        let mut shifted = values.to_vec();
        shifts.iter().for_each(|&(index, shift)| shifted[index] += shift);
        shifted
    }

    fn at(&self, values: &[f64], shifts: &[(usize, f64)]) -> f64 {
        (self.function)(&Self::shifted(values, shifts))
    }

    /// A step of a few hundredths of a standard error, over which the function is nearly quadratic.
    /// It is 0 on a closed bound.
    fn step(&self, values: &[f64], value: f64, index: usize) -> f64 {
        let (x, (lower, upper)) = (values[index], self.parameters[index].domain.ends());
        let longest = 0.05 * (x - lower).min(upper - x);
        // A power of two, so that x ± step is exact or nearly so.
        let rounded = |step: f64| step.min(longest).log2().floor().exp2();
        if let Some(steps) = &self.steps {
            return rounded(steps[index]);
        }
        if longest == 0.0 {
            return 0.0;
        }
        let bend = |step: f64| {
            self.at(values, &[(index, step)]) + self.at(values, &[(index, -step)]) - 2.0 * value
        };
        let noise = f64::EPSILON * value.abs();
        let wanted = (1e9 * noise).max(1e-4);
        let mut step = rounded(if x == 0.0 { 1e-4 } else { 1e-4 * x.abs() });
        for _ in 0..12 {
            let seen = bend(step).abs();
            let next = rounded(
                step * if seen.is_finite() {
                    (wanted / seen).sqrt().clamp(1e-3, 1e3)
                } else {
                    0.01
                },
            );
            if (0.5..=2.0).contains(&(next / step)) || next == 0.0 {
                break;
            }
            step = next;
        }
        for _ in 0..40 {
            let (whole, half) = (bend(step), bend(0.5 * step));
            if (whole - 4.0 * half).abs() <= 1e-3 * whole.abs() + 64.0 * noise {
                break;
            }
            step *= 0.5;
        }
        step
    }
}

/// The verified maximum of a [`Closure`].
pub struct ClosureFit<'a> {
    closure: Closure<'a>,
    summary: Summary,
}

impl Fitted for ClosureFit<'_> {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn surface(&self) -> Result<Surface<'_>> {
        Surface::around(&self.summary, Box::new(&self.closure), &self.closure.parameters)
    }
}

impl std::fmt::Display for ClosureFit<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.summary.fmt(f)
    }
}

/// Richardson's extrapolation of a central difference, from a step and its half.
fn extrapolated<T>(difference: impl Fn(f64) -> T) -> T
where
    T: std::ops::Mul<f64, Output = T> + std::ops::Sub<Output = T>,
{
    (difference(0.5) * 4.0 - difference(1.0)) * (1.0 / 3.0)
}

impl Objective for Closure<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let (size, value) = (values.len(), (self.function)(values));
        let mut at = Evaluation {
            value,
            noise: 4.0 * f64::EPSILON * value.abs(),
            ..Evaluation::zero(size, order)
        };
        if order == Order::Value || !value.is_finite() {
            return at;
        }
        let exact = self.gradient.as_ref().map(|gradient| {
            move |values: &[f64]| {
                let found = gradient(values);
                DVector::from_fn(size, |index, _| found.get(index).copied().unwrap_or(f64::NAN))
            }
        });
        if let (Some(exact), Order::Gradient) = (&exact, order) {
            return Evaluation { gradient: exact(values), ..at };
        }

        let steps: Vec<f64> = (0..size).map(|index| self.step(values, value, index)).collect();
        let moving = || (0..size).filter(|&index| steps[index] > 0.0);
        if let Some(exact) = exact {
            at.gradient = exact(values);
            let mut hessian = DMatrix::zeros(size, size);
            for i in moving() {
                let side = |step: f64| exact(&Self::shifted(values, &[(i, step)]));
                hessian.set_column(
                    i,
                    &extrapolated(|part| {
                        (side(part * steps[i]) - side(-part * steps[i])) / (2.0 * part * steps[i])
                    }),
                );
            }
            at.hessian = (&hessian + hessian.transpose()) * 0.5;
            return at;
        }
        for i in 0..size {
            let side = |step: f64| self.at(values, &[(i, step)]);
            at.gradient[i] = match steps[i] {
                0.0 if self.steps.is_some() => 0.0,
                // On a bound only the sign of the one-sided slope matters.
                0.0 => {
                    let inward =
                        if values[i] == self.parameters[i].domain.ends().0 { 1e-7 } else { -1e-7 }
                            * values[i].abs().max(1.0);
                    (side(inward) - value) / inward
                }
                step => extrapolated(|part| {
                    (side(part * step) - side(-part * step)) / (2.0 * part * step)
                }),
            };
        }
        for (i, j) in moving()
            .flat_map(|i| moving().map(move |j| (i, j)))
            .filter(|(i, j)| order == Order::Hessian && j <= i)
        {
            at.hessian[(i, j)] = extrapolated(|part| {
                let (a, b) = (part * steps[i], part * steps[j]);
                let corner = |a: f64, b: f64| self.at(values, &[(i, a), (j, b)]);
                (corner(a, b) - corner(a, -b) - corner(-a, b) + corner(-a, -b)) / (4.0 * a * b)
            });
            at.hessian[(j, i)] = at.hessian[(i, j)];
        }
        at
    }
}
