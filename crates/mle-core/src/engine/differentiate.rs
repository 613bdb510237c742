//! Forward differentiation of a graph.
//!
//! A derivative is kept as (row-free) × (data only) × (the rest). The first factor leaves the sum
//! over rows. The second makes the coefficients of a linear predictor share one copy of the third,
//! so that an entry of their Hessian costs one multiplication and one addition for each row.

use super::graph::{Graph, Id, MINUS_ONE, ONE, ZERO};
use super::op::{Entry, Op};

/// The three factors, in that order.
#[derive(Clone, Copy)]
struct Product([Id; 3]);

const UNIT: Product = Product([ONE; 3]);
const NEGATIVE: Product = Product([MINUS_ONE, ONE, ONE]);

impl Graph {
    /// The derivatives of `roots` with respect to a parameter. `order` lists the nodes they need.
    pub(crate) fn derivatives(&mut self, order: &[Id], roots: &[Id], parameter: usize) -> Vec<Id> {
        // `None` is a derivative that is 0 by its form. It is the only 0 that absorbs a NaN.
        let mut slopes: Vec<Option<Product>> =
            vec![None; order.last().map_or(0, |&last| last as usize + 1).max(3)];
        for &id in order {
            let (op, operands) = (self[id].op, self[id].operands);
            let inner = operands.map(|operand| slopes[operand as usize]);
            slopes[id as usize] = match (op, inner) {
                (Op::Parameter(index), _) => (index as usize == parameter).then_some(UNIT),
                (_, [None, None, None]) => None,
                (Op::Select, [_, then, otherwise]) => self.selected(operands[0], then, otherwise),
                _ => (0..3).fold(None, |sum, k| {
                    let term = inner[k].and_then(|slope| Some((self.partial(id, k)?, slope)));
                    let term = term.map(|(partial, slope)| self.times(partial, slope));
                    match (sum, term) {
                        (Some(sum), Some(term)) => Some(self.plus(sum, term)),
                        _ => sum.or(term),
                    }
                }),
            };
        }
        let slope = |root: &Id| slopes.get(*root as usize).copied().flatten();
        roots.iter().map(|root| slope(root).map_or(ZERO, |slope| self.multiplied(slope))).collect()
    }

    /// The partial derivative of a node with respect to its operand at position `k`.
    fn partial(&mut self, id: Id, k: usize) -> Option<Product> {
        let (op, [a, b, c]) = (self[id].op, self[id].operands);
        Some(match (op, k) {
            (Op::Add, _) | (Op::Sub, 0) => UNIT,
            (Op::Sub, _) => NEGATIVE,
            (Op::Mul, _) => self.factor([b, a][k]),
            (Op::Div, 0) => self.inverse(b),
            (Op::Div, _) => self.quotient([MINUS_ONE, id], b),
            (Op::Pow, 0) => {
                let lower = self.sub(b, ONE);
                let power = self.pow(a, lower);
                self.product([b, power])
            }
            (Op::Pow, _) => {
                let ln_base = self.push(Op::Ln, [a]);
                let ln_base = self.push(Op::Select, [a, ln_base, ZERO]);
                self.product([id, ln_base])
            }
            (Op::Abs, _) => {
                let (negative, positive) =
                    (self.push(Op::Less, [a, ZERO]), self.push(Op::Less, [ZERO, a]));
                let sign = self.sub(positive, negative);
                self.factor(sign)
            }
            (Op::Sqrt, _) => {
                let half = self.constant(0.5);
                self.quotient([half], id)
            }
            (Op::Exp, _) => self.factor(id),
            (Op::ExpM1, _) => self.of(Op::Exp, [a]),
            (Op::Ln | Op::LnQuotient, 0) => self.inverse(a),
            (Op::LnQuotient, _) => self.quotient([MINUS_ONE], b),
            (Op::Ln1p | Op::Ln1pMinus, _) => {
                let sum = self.add(ONE, a);
                if op == Op::Ln1p { self.inverse(sum) } else { self.quotient([MINUS_ONE, a], sum) }
            }
            (Op::Sin, _) => self.of(Op::Cos, [a]),
            (Op::Cos, _) => {
                let sine = self.push(Op::Sin, [a]);
                self.product([MINUS_ONE, sine])
            }
            (Op::Atan, _) => {
                let square = self.mul(a, a);
                let sum = self.add(ONE, square);
                self.inverse(sum)
            }
            (Op::Ln1pRatio, _) => self.of(Op::Ln1pRatioSlope, [a, id]),
            (Op::Ln1pRatioSlope, 0) => self.of(Op::Ln1pRatioBend, [a, id]),
            (Op::Bent, 0) => {
                let sum = self.add(ONE, self[c].operands[0]);
                self.inverse(sum)
            }
            (Op::Bent, 1) => {
                let slope = self.push(Op::Ln1pRatioSlope, [self[c].operands[0], c]);
                self.product([a, slope, a])
            }
            (Op::Ln1mExp, _) => {
                let negated = self.neg(a);
                let inverse = self.push(Op::InverseExpM1, [negated]);
                self.product([MINUS_ONE, inverse])
            }
            (Op::InverseExpM1, _) => {
                let sum = self.add(ONE, id);
                self.product([MINUS_ONE, id, sum])
            }
            (Op::LnAddExp, 0 | 1) => {
                let gap = self.sub(a, b);
                let gap = if k == 0 { gap } else { self.neg(gap) };
                self.of(Op::Logistic, [gap, c])
            }
            (Op::Logistic, 0) => {
                let negated = self.neg(a);
                let complement = self.push(Op::Logistic, [negated, b]);
                self.product([id, complement])
            }
            (Op::Special(function, entry), _) if (k as u8) < function.variables() => {
                let next = match entry {
                    Entry::Value => Entry::First(k as u8),
                    Entry::First(i) => Entry::Second(i.min(k as u8), i.max(k as u8)),
                    Entry::Second(..) => return None,
                };
                self.of(Op::Special(function, next), [a, b, c])
            }
            // Steps, and operands that only carry digits.
            _ => return None,
        })
    }

    /// select(c, a, b)′ = select(c, a′, b′). Only a factor that cannot be NaN or ∞ moves outside.
    fn selected(
        &mut self,
        condition: Id,
        then: Option<Product>,
        otherwise: Option<Product>,
    ) -> Option<Product> {
        let data = then.or(otherwise)?.0[1];
        let shared = [then, otherwise].iter().flatten().all(|branch| branch.0[1] == data);
        let outside = if shared && self[condition].uses_row && self.is_product_of_columns(data, 2) {
            data
        } else {
            ONE
        };
        let [then, otherwise] = [then, otherwise].map(|branch| {
            let inside = |Product([scalar, data, mixed])| {
                Product([scalar, if outside == ONE { data } else { ONE }, mixed])
            };
            branch.map_or(ZERO, |branch| self.multiplied(inside(branch)))
        });
        let chosen = self.of(Op::Select, [condition, then, otherwise]);
        Some(self.times(chosen, Product([ONE, outside, ONE])))
    }

    fn is_product_of_columns(&self, id: Id, depth: usize) -> bool {
        let [a, b, _] = self[id].operands;
        match self[id].op {
            Op::Column(_) => true,
            Op::Mul => {
                depth > 0
                    && self.is_product_of_columns(a, depth - 1)
                    && self.is_product_of_columns(b, depth - 1)
            }
            _ => false,
        }
    }

    fn factor(&self, id: Id) -> Product {
        let mut product = UNIT;
        product.0[usize::from(self[id].uses_row) + usize::from(self[id].is_mixed())] = id;
        product
    }

    fn of<const N: usize>(&mut self, op: Op, operands: [Id; N]) -> Product {
        let id = self.push(op, operands);
        self.factor(id)
    }

    fn product<const N: usize>(&mut self, factors: [Id; N]) -> Product {
        factors.into_iter().fold(UNIT, |product, id| self.times(product, self.factor(id)))
    }

    fn inverse(&mut self, id: Id) -> Product {
        self.of(Op::Div, [ONE, id])
    }

    fn quotient<const N: usize>(&mut self, factors: [Id; N], divisor: Id) -> Product {
        let (product, inverse) = (self.product(factors), self.inverse(divisor));
        self.times(product, inverse)
    }

    fn times(&mut self, a: Product, b: Product) -> Product {
        Product(std::array::from_fn(|k| self.mul(a.0[k], b.0[k])))
    }

    /// A sum, with the factors that both terms have kept outside it.
    fn plus(&mut self, a: Product, b: Product) -> Product {
        let split = |of: Product, common: bool| {
            Product(std::array::from_fn(
                |k| if (a.0[k] == b.0[k]) == common { of.0[k] } else { ONE },
            ))
        };
        let (left, right) = (self.multiplied(split(a, false)), self.multiplied(split(b, false)));
        let sum = self.of(Op::Add, [left, right]);
        self.times(split(a, true), sum)
    }

    fn multiplied(&mut self, Product([scalar, data, mixed]): Product) -> Id {
        let row = self.mul(data, mixed);
        self.mul(scalar, row)
    }
}
