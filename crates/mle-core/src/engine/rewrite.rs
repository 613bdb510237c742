//! Safer forms of what users write: logarithms of exponentials, and small whole powers.

use super::graph::{Graph, Id, ONE, ZERO};
use super::op::Op;

/// How many nodes a rewrite may look at.
const BUDGET: usize = 400;

/// coefficient · exp(exponent).
#[derive(Clone, Copy)]
struct Term {
    coefficient: Id,
    exponent: Id,
}

impl Graph {
    /// ln Σ cₖ exp(aₖ) is m + ln Σ cₖ exp(aₖ − m), with m the largest aₖ. A row far from every
    /// component of a mixture then keeps a finite value and finite derivatives, whatever the signs
    /// of the cₖ.
    pub(crate) fn ln(&mut self, of: Id) -> Id {
        let terms = self.terms(of, &mut { BUDGET });
        if terms.iter().all(|term| term.exponent == ZERO) {
            return self.push(Op::Ln, [of]);
        }
        if let [Term { coefficient, exponent }] = terms[..] {
            let ln_coefficient = self.push(Op::Ln, [coefficient]);
            return self.add(exponent, ln_coefficient);
        }

        // A term that the data switch off must not set the shift.
        let switches: Vec<Id> =
            terms.iter().map(|term| self.data_factor(term.coefficient, 8)).collect();
        let lowest = self.constant(f64::MIN);
        let shift = terms.iter().zip(&switches).fold(lowest, |shift, (term, &switch)| {
            let exponent = self.push(Op::Select, [switch, term.exponent, lowest]);
            self.push(Op::Shift, [shift, exponent])
        });
        let sum = terms.iter().zip(&switches).fold(ZERO, |sum, (term, &switch)| {
            let shifted = self.sub(term.exponent, shift);
            let shifted = self.push(Op::Select, [switch, shifted, ZERO]);
            let power = self.push(Op::Exp, [shifted]);
            let product = self.mul(term.coefficient, power);
            self.add(sum, product)
        });
        let ln_sum = self.push(Op::Ln, [sum]);
        self.add(shift, ln_sum)
    }

    /// A node as a sum of terms. A sum with no exponential in it stays one term.
    fn terms(&mut self, id: Id, budget: &mut usize) -> Vec<Term> {
        let whole = vec![Term { coefficient: id, exponent: ZERO }];
        let (op, [a, b, _]) = (self[id].op, self[id].operands);
        if op == Op::Exp {
            return vec![Term { coefficient: ONE, exponent: a }];
        }
        if *budget == 0 || !matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div) {
            return whole;
        }
        *budget -= 1;
        let (left, right) = (self.terms(a, budget), self.terms(b, budget));
        if left.iter().chain(&right).all(|term| term.exponent == ZERO) {
            return whole;
        }
        let mut scaled = |terms: &[Term], by: Term| -> Vec<Term> {
            let on_exponents = if op == Op::Mul { Op::Add } else { Op::Sub };
            let scale = |term: &Term| Term {
                coefficient: self.push(op, [term.coefficient, by.coefficient]),
                exponent: self.push(on_exponents, [term.exponent, by.exponent]),
            };
            terms.iter().map(scale).collect()
        };
        match (op, &left[..], &right[..]) {
            (Op::Mul | Op::Div, terms, &[by]) | (Op::Mul, &[by], terms) => scaled(terms, by),
            (Op::Add, ..) => [left, right].concat(),
            (Op::Sub, ..) => {
                let negated = right
                    .iter()
                    .map(|term| Term { coefficient: self.neg(term.coefficient), ..*term });
                left.into_iter().chain(negated).collect()
            }
            _ => whole,
        }
    }

    /// The product of a node's factors that hold no parameter.
    fn data_factor(&mut self, id: Id, depth: usize) -> Id {
        let node = self[id];
        match node.op {
            _ if !node.uses_row => ONE,
            _ if !node.uses_parameters => id,
            Op::Div if depth > 0 => self.data_factor(node.operands[0], depth - 1),
            Op::Mul if depth > 0 => {
                let [a, b] = [0, 1].map(|k| self.data_factor(node.operands[k], depth - 1));
                self.mul(a, b)
            }
            _ => ONE,
        }
    }

    /// A power, by multiplication or a square root where the exponent allows.
    pub(crate) fn pow(&mut self, base: Id, exponent: Id) -> Id {
        match self.as_constant(exponent) {
            Some(0.0) => ONE,
            Some(0.5) => self.push(Op::Sqrt, [base]),
            Some(power) if power.fract() == 0.0 && power.abs() <= 16.0 => {
                let half = self.constant((0.5 * power.abs()).floor());
                let root = self.pow(base, half);
                let even = self.mul(root, root);
                let product = if power % 2.0 == 0.0 { even } else { self.mul(even, base) };
                if power < 0.0 { self.div(ONE, product) } else { product }
            }
            _ => self.push(Op::Pow, [base, exponent]),
        }
    }
}
