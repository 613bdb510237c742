//! Arithmetic written as text: a log-density, or the inside of a formula's `I(…)`.

pub(crate) mod syntax;

use std::collections::HashMap;
use std::f64::consts::{LN_2, LN_10, PI};

use mle_core::{Error, Real, Result, chunks};

use crate::position;
use syntax::{Node, Syntax};

/// The longest expression or formula, in bytes.
pub const MAX_LENGTH: usize = 1 << 20;

/// How deeply brackets, signs and powers may nest.
pub const MAX_DEPTH: usize = 200;

/// A function's name, and its value.
type Function<R> = (&'static str, fn(R) -> R);

fn functions<R: Real>() -> [Function<R>; 15] {
    [
        ("ln", R::ln),
        ("log", R::ln),
        ("log2", |x| x.ln() / LN_2),
        ("log10", |x| x.ln() / LN_10),
        ("ln_1p", R::ln_1p),
        ("log1p", R::ln_1p),
        ("exp", R::exp),
        ("sqrt", R::sqrt),
        ("abs", R::abs),
        ("ln_gamma", R::ln_gamma),
        ("lgamma", R::ln_gamma),
        ("sin", R::sin),
        ("cos", R::cos),
        ("atan", R::atan),
        ("I", |x| x),
    ]
}

/// An expression over named values, with `+ - * / ^`, `pi`, and functions such as `ln` and `exp`.
///
/// ```
/// use mle_io::expression::Expression;
///
/// let density = Expression::parse("ln(rate) - rate * `wait time`")?;
/// assert_eq!(density.names(), ["rate", "wait time"]);
/// assert_eq!(density.evaluate(&[1.0, 3.0]), -3.0);
/// # Ok::<(), mle_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    names: Vec<String>,
    /// In postfix order.
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Constant(f64),
    Value(usize),
    Negate,
    /// By its position among the [`functions`].
    Apply(usize),
    Combine(char),
}

impl Expression {
    /// Parses the text.
    ///
    /// # Errors
    /// `InvalidArgument` for bad syntax, with its position, for an unknown function, and past
    /// [`MAX_LENGTH`] or [`MAX_DEPTH`].
    pub fn parse(text: &str) -> Result<Self> {
        let mut syntax = Syntax::new("expression", text)?;
        let (node, _) = syntax.expression()?;
        syntax.finish()?;
        Self::compile(&node)
    }

    /// The names of its columns and parameters, in the order in which they first appear.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Its value, given one for each of [`Self::names`]. A value that is not given is NaN.
    ///
    /// With `f64` it is computed, and with [`mle_core::Expr`] it is recorded as a log-density.
    pub fn evaluate<R: Real>(&self, values: &[R]) -> R {
        self.run(|index| values.get(index).copied().unwrap_or(f64::NAN.into()), &mut Vec::new())
    }

    /// The same arithmetic on other names.
    pub(crate) fn renamed(&self, rename: impl Fn(&String) -> String) -> Self {
        Self { names: self.names.iter().map(rename).collect(), steps: self.steps.clone() }
    }

    /// Fills `out` with its value in each row, given a column for each name.
    pub(crate) fn evaluate_rows(&self, columns: &[&[f64]], out: &mut [f64]) {
        chunks::fill(out, 1 << 14, |first, out| {
            let mut stack = Vec::new();
            for (row, out) in (first..).zip(out) {
                *out = self.run(|index| columns[index][row], &mut stack);
            }
        });
    }

    fn run<R: Real>(&self, value: impl Fn(usize) -> R, stack: &mut Vec<R>) -> R {
        let pop = |stack: &mut Vec<R>| stack.pop().unwrap_or(f64::NAN.into());
        for step in &self.steps {
            let result = match *step {
                Step::Constant(x) => x.into(),
                Step::Value(index) => value(index),
                Step::Negate => -pop(stack),
                Step::Apply(index) => functions::<R>()[index].1(pop(stack)),
                Step::Combine(operator) => match (pop(stack), operator, pop(stack)) {
                    (right, '+', left) => left + right,
                    (right, '-', left) => left - right,
                    (right, '*', left) => left * right,
                    (right, '/', left) => left / right,
                    (exponent, _, base) => base.pow(exponent),
                },
            };
            stack.push(result);
        }
        pop(stack)
    }

    pub(crate) fn compile(node: &Node) -> Result<Self> {
        let mut expression = Self { names: Vec::new(), steps: Vec::new() };
        expression.push(node, &mut HashMap::new())?;
        Ok(expression)
    }

    fn push<'a>(&mut self, node: &'a Node, known: &mut HashMap<&'a str, usize>) -> Result<()> {
        let step = match node {
            Node::Number(x) => Step::Constant(*x),
            Node::Name { name, is_quoted: false } if name == "pi" => Step::Constant(PI),
            Node::Name { name, .. } => Step::Value(*known.entry(name).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            })),
            Node::Dot => return Err(only_in_formulas('.')),
            Node::Call { function, argument, .. } => {
                let names = functions::<f64>().map(|(name, _)| name);
                let index = position("function", function, names)?;
                self.push(argument, known)?;
                Step::Apply(index)
            }
            Node::Negate(operand) => match **operand {
                Node::Number(x) => Step::Constant(-x),
                _ => self.push(operand, known).map(|()| Step::Negate)?,
            },
            Node::Power(operands) => {
                operands.iter().try_for_each(|operand| self.push(operand, known))?;
                Step::Combine('^')
            }
            Node::Chain(first, others) => {
                self.push(first, known)?;
                for (operator, operand) in others {
                    if *operator == ':' {
                        return Err(only_in_formulas(':'));
                    }
                    self.push(operand, known)?;
                    self.steps.push(Step::Combine(*operator));
                }
                return Ok(());
            }
        };
        self.steps.push(step);
        Ok(())
    }
}

fn only_in_formulas(mark: char) -> Error {
    Error::invalid_argument(format!("`{mark}` has no meaning in arithmetic"))
        .with_remedy("it belongs among the terms of a formula")
}
