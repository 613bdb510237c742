//! The one grammar of expressions and formulas. From the loosest binding to the tightest:
//!
//!   `+ -`,  `* /`,  `:`,  a leading `-`,  `^` (to the right)
//!
//! A run of operators of one strength is one node, so the tree is only as deep as the nesting.

use mle_core::{Error, Result};
use winnow::Parser;
use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, delimited, opt};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_till, take_while};

use super::{MAX_DEPTH, MAX_LENGTH};
use crate::names::composed;

/// The operators that chain, from the loosest binding to the tightest.
const STRENGTHS: [&[char]; 3] = [&['+', '-'], &['*', '/'], &[':']];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Number(f64),
    Name {
        name: String,
        is_quoted: bool,
    },
    /// A formula's `.`.
    Dot,
    Call {
        function: String,
        argument: Box<Node>,
        source: String,
    },
    Negate(Box<Node>),
    Power(Box<[Node; 2]>),
    /// The first operand, and each further one with the operator before it.
    Chain(Box<Node>, Vec<(char, Node)>),
}

/// A text, and how much of it is still to be parsed.
pub(crate) struct Syntax<'a> {
    /// "expression" or "formula", for messages.
    what: &'static str,
    text: &'a str,
    rest: &'a str,
}

impl<'a> Syntax<'a> {
    pub(crate) fn new(what: &'static str, text: &'a str) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Error::invalid_argument(format!(
                "the {what} is longer than the limit of {MAX_LENGTH} bytes"
            )));
        }
        Ok(Self { what, text, rest: text })
    }

    /// An expression, and its text.
    pub(crate) fn expression(&mut self) -> Result<(Node, &'a str)> {
        let start = self.rest;
        let node = self.chain(0, 0)?;
        Ok((node, self.since(start)))
    }

    pub(crate) fn expect(&mut self, mark: char) -> Result<()> {
        self.token(mark).map(drop).ok_or_else(|| self.expected(&format!("an operator or `{mark}`")))
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("an operator")) }
    }

    fn token<T>(&mut self, mut parser: impl Parser<&'a str, T, EmptyError>) -> Option<T> {
        self.rest = self.rest.trim_start();
        let (rest, token) = parser.parse_peek(self.rest).ok()?;
        self.rest = rest;
        Some(token)
    }

    fn since(&self, start: &'a str) -> &'a str {
        start[..start.len() - self.rest.len()].trim()
    }

    fn chain(&mut self, strength: usize, depth: usize) -> Result<Node> {
        let Some(&operators) = STRENGTHS.get(strength) else { return self.signed(depth) };
        let (first, mut others) = (self.chain(strength + 1, depth)?, Vec::new());
        while let Some(operator) = self.token(operator(operators)) {
            others.push((operator, self.chain(strength + 1, depth)?));
        }
        Ok(if others.is_empty() { first } else { Node::Chain(Box::new(first), others) })
    }

    fn signed(&mut self, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            let cause = format!("the {} is nested deeper than the limit of {MAX_DEPTH}", self.what);
            return Err(Error::invalid_argument(cause));
        }
        match self.token(operator(&['+', '-'])) {
            Some('-') => return Ok(Node::Negate(Box::new(self.signed(depth + 1)?))),
            Some(_) => return self.signed(depth + 1),
            None => {}
        }
        let base = self.operand(depth)?;
        Ok(match self.token(alt(("^", "**"))) {
            Some(_) => Node::Power(Box::new([base, self.signed(depth + 1)?])),
            None => base,
        })
    }

    fn operand(&mut self, depth: usize) -> Result<Node> {
        let start = self.rest;
        if self.token('(').is_some() {
            return self.rest_of_brackets(depth);
        }
        if let Some(number) = self.token(number.parse_to().verify(|x: &f64| x.is_finite())) {
            return Ok(Node::Number(number));
        }
        if let Some(name) = self.token(delimited('`', take_till(1.., '`'), '`')) {
            return Ok(Node::Name { name: composed(name.trim()), is_quoted: true });
        }
        match self.token(name) {
            None => Err(self.expected("a name, a number or `(`")),
            Some(".") => Ok(Node::Dot),
            Some(function) if self.token('(').is_some() => {
                let argument = Box::new(self.rest_of_brackets(depth)?);
                Ok(Node::Call {
                    function: function.into(),
                    argument,
                    source: self.since(start).into(),
                })
            }
            Some(name) => Ok(Node::Name { name: composed(name), is_quoted: false }),
        }
    }

    fn rest_of_brackets(&mut self, depth: usize) -> Result<Node> {
        let inside = self.chain(0, depth + 1)?;
        self.expect(')').map(|()| inside)
    }

    #[cold]
    fn expected(&self, wanted: &str) -> Error {
        let position = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        let found: String = self.rest.chars().take(20).collect();
        let error = Error::invalid_argument(match found.as_str() {
            "" => format!("expected {wanted}, but the {} ends", self.what),
            _ => format!("expected {wanted}, but found `{found}`"),
        })
        .at(format!("character {position} of the {}", self.what));
        match found.chars().next() {
            Some(',') => error.with_remedy("each function takes one argument"),
            Some(c) if c.is_alphanumeric() || "\"'%$".contains(c) => error.with_remedy(
                "write `*` for a product, and backticks round a name with spaces or symbols",
            ),
            _ => error,
        }
    }
}

/// One of these operators. Pasted text may hold a true minus sign.
fn operator<'a>(operators: &'static [char]) -> impl Parser<&'a str, char, EmptyError> {
    winnow::token::any.map(|c| if c == '−' { '-' } else { c }).verify(|c| operators.contains(c))
}

fn number<'a>(input: &mut &'a str) -> Result<&'a str, EmptyError> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    (digits, opt(exponent)).take().parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> Result<&'a str, EmptyError> {
    let is_accent = unicode_normalization::char::is_combining_mark;
    take_while(1.., |c: char| c.is_alphanumeric() || c == '_' || c == '.' || is_accent(c))
        .verify(|name: &str| !name.starts_with(|c: char| c.is_ascii_digit()))
        .parse_next(input)
}
