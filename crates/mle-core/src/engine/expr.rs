//! Numbers that record what is done to them.

use std::cell::{Cell, RefCell};
use std::ops;

use super::graph::{Graph, Id};
use super::op::Op;
use super::{Program, Real};
use crate::family::erased::{Curve, Erased};
use crate::{Error, Result};

/// Where a log-density is recorded. It hands out parameters and columns as [`Expr`]s.
#[derive(Default)]
pub struct Recorder {
    graph: RefCell<Graph>,
    parameters: Cell<u32>,
    columns: Cell<u32>,
    /// Set if a part came from another recorder.
    mixed_up: Cell<bool>,
}

impl Recorder {
    /// The next parameter.
    pub fn parameter(&self) -> Expr<'_> {
        self.leaf(Op::Parameter(self.parameters.replace(self.parameters.get() + 1)))
    }

    /// The next column of data.
    pub fn column(&self) -> Expr<'_> {
        self.leaf(Op::Column(self.columns.replace(self.columns.get() + 1)))
    }

    fn leaf(&self, op: Op) -> Expr<'_> {
        Expr(Kind::Node(self, self.graph.borrow_mut().push(op, [])))
    }

    /// The program that computes `result` from the parameters and columns handed out so far.
    ///
    /// # Errors
    /// `InvalidArgument` if it uses an expression of another recorder.
    pub fn finish(&self, result: Expr<'_>) -> Result<Program> {
        let program = self.program(result);
        if self.mixed_up.get() {
            return Err(Error::invalid_argument(
                "the log-density mixes expressions of different models",
            )
            .with_remedy("take all its parameters and columns from one model"));
        }
        Ok(program)
    }

    pub(crate) fn program(&self, result: Expr<'_>) -> Program {
        let root = self.id(result);
        Program::new(
            self.graph.borrow().clone(),
            root,
            self.parameters.get() as usize,
            self.columns.get() as usize,
        )
    }

    fn id(&self, expr: Expr<'_>) -> Id {
        match expr.0 {
            Kind::Node(recorder, id) if std::ptr::eq(recorder, self) => id,
            Kind::Constant(value) => self.graph.borrow_mut().constant(value),
            Kind::Node(..) => {
                self.mixed_up.set(true);
                self.id(Expr::from(f64::NAN))
            }
        }
    }
}

/// An expression in parameters and columns. Combine it with the usual operators, with numbers on
/// either side, and with the methods of [`Real`].
#[derive(Clone, Copy)]
pub struct Expr<'r>(Kind<'r>);

#[derive(Clone, Copy)]
enum Kind<'r> {
    Constant(f64),
    Node(&'r Recorder, Id),
}

impl From<f64> for Expr<'_> {
    fn from(value: f64) -> Self {
        Self(Kind::Constant(value))
    }
}

impl Expr<'_> {
    /// Records an operation, or computes it if every operand is a constant.
    fn record<const N: usize>(
        operands: [Self; N],
        record: impl FnOnce(&mut Graph, [Id; N]) -> Id,
        compute: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        let mut constants = [0.0; N];
        for (constant, operand) in constants.iter_mut().zip(operands) {
            match operand.0 {
                Kind::Constant(value) => *constant = value,
                Kind::Node(recorder, _) => {
                    let ids = operands.map(|operand| recorder.id(operand));
                    return Self(Kind::Node(
                        recorder,
                        record(&mut recorder.graph.borrow_mut(), ids),
                    ));
                }
            }
        }
        Self::from(compute(constants))
    }
}

impl Real for Expr<'_> {
    fn apply<const N: usize>(op: Op, operands: [Self; N]) -> Self {
        Self::record(operands, |graph, ids| graph.push(op, ids), |values| f64::apply(op, values))
    }

    fn curve_of(family: &dyn Erased, curve: Curve, parameters: &[Self], row: &[Self]) -> Self {
        family.record(curve, parameters, row)
    }

    fn pow(self, exponent: impl Into<Self>) -> Self {
        Self::record([self, exponent.into()], |graph, [a, b]| graph.pow(a, b), |[a, b]| a.powf(b))
    }

    fn ln(self) -> Self {
        Self::record([self], |graph, [a]| graph.ln(a), |[a]| a.ln())
    }
}

macro_rules! operators {
    ($($op:ident::$method:ident),*) => {$(
        impl ops::$op for Expr<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::apply(Op::$op, [self, other])
            }
        }

        impl ops::$op<f64> for Expr<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                Self::apply(Op::$op, [self, other.into()])
            }
        }

        impl<'r> ops::$op<Expr<'r>> for f64 {
            type Output = Expr<'r>;

            fn $method(self, other: Expr<'r>) -> Expr<'r> {
                Expr::apply(Op::$op, [self.into(), other])
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl std::iter::Sum for Expr<'_> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::from(0.0), |sum, term| sum + term)
    }
}
