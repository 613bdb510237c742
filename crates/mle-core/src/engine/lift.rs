//! Moves the sum over rows as far inward as it goes: Σ (a·u + b·v) = a Σ u + b Σ v.
//!
//! What is left under a sum often holds no parameter. Such a sum is a sufficient statistic, and is
//! taken once. A square is never expanded, because its terms would cancel.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, ONE, ZERO};
use super::op::Op;

/// Past this depth a node is summed as it stands, which keeps the stack small.
const DEEPEST: usize = 300;

/// The sum over rows of a product of two nodes, needed only while `guard` is not 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sum {
    pub(crate) factors: [Id; 2],
    pub(crate) guard: Id,
}

pub(crate) struct Lifter<'g> {
    graph: &'g mut Graph,
    /// Nodes that are sums of (parameters only) × (data only).
    separable: Vec<bool>,
    /// Nodes that each row computes anyway. Summing them whole is cheaper, and cancels less.
    computed: Vec<bool>,
    lifted: FxHashMap<Sum, Id>,
    summed: FxHashMap<Sum, Id>,
    pub(crate) sums: Vec<Sum>,
}

impl<'g> Lifter<'g> {
    pub(crate) fn new(graph: &'g mut Graph, roots: &[Id]) -> Self {
        let order = graph.needed(roots.iter().copied(), |node| node.is_mixed());
        let (separable, computed) = (
            graph.nodes.iter().map(|node| !node.is_mixed()).collect(),
            vec![false; graph.nodes.len()],
        );
        let mut lifter = Self {
            graph,
            separable,
            computed,
            lifted: FxHashMap::default(),
            summed: FxHashMap::default(),
            sums: Vec::new(),
        };
        for &id in &order {
            lifter.separable[id as usize] = lifter.is_linear(id)
                && lifter.graph[id].operands.iter().all(|&k| lifter.separable[k as usize]);
        }
        for &id in order.iter().rev() {
            if lifter.computed[id as usize] || !lifter.is_linear(id) {
                lifter.graph[id]
                    .operands
                    .iter()
                    .for_each(|&operand| lifter.computed[operand as usize] = true);
            }
        }
        lifter
    }

    /// Whether a sum may pass into this node. It passes a factor of data only if nothing then
    /// remains in the row loop.
    fn is_linear(&self, id: Id) -> bool {
        let [a, b, _] = self.graph[id].operands;
        let passes = |factor: Id, rest: Id| {
            !self.graph[factor].uses_row
                || (!self.graph[factor].uses_parameters && self.separable[rest as usize])
        };
        match self.graph[id].op {
            Op::Add | Op::Sub => true,
            Op::Mul => passes(a, b) || passes(b, a),
            Op::Div => passes(b, a),
            Op::Select => !self.graph[a].uses_row,
            _ => false,
        }
    }

    /// The row-free node that equals the sum of `id` over the rows.
    pub(crate) fn total(&mut self, id: Id) -> Id {
        self.lift(id, ONE, ONE, 0)
    }

    /// The same for `id` × `data`.
    fn lift(&mut self, id: Id, data: Id, guard: Id, depth: usize) -> Id {
        let node = self.graph[id];
        if id == ZERO {
            return ZERO;
        } else if !node.uses_row {
            let sum = self.sum([ONE, data], ONE);
            return self.graph.mul(id, sum);
        } else if !node.uses_parameters {
            return self.sum([id, data], guard);
        }
        let key = Sum { factors: [id, data], guard };
        if let Some(&lifted) = self.lifted.get(&key) {
            return lifted;
        }
        let [a, b, c] = node.operands;
        let inner = |lifter: &mut Self, id, data, guard| lifter.lift(id, data, guard, depth + 1);
        let lifted = match node.op {
            _ if self.computed[id as usize] || depth > DEEPEST => self.sum([id, data], guard),
            Op::Mul if data == ONE && !self.is_linear(id) => self.sum_of_product(a, b, guard),
            _ if !self.is_linear(id) => self.sum([id, data], guard),
            Op::Select => {
                let (taken, passed) = (
                    self.graph.push(Op::Select, [a, guard, ZERO]),
                    self.graph.push(Op::Select, [a, ZERO, guard]),
                );
                let (then, otherwise) = (inner(self, b, data, taken), inner(self, c, data, passed));
                self.graph.push(Op::Select, [a, then, otherwise])
            }
            Op::Mul | Op::Div => {
                let swap =
                    node.op == Op::Mul && (!self.graph[a].uses_row || self.graph[b].is_mixed());
                let (rest, factor) = if swap { (b, a) } else { (a, b) };
                if self.graph[factor].uses_row {
                    let data = self.graph.push(node.op, [data, factor]);
                    inner(self, rest, data, guard)
                } else {
                    let sum = inner(self, rest, data, guard);
                    self.graph.push(node.op, [sum, factor])
                }
            }
            op => {
                let (left, right) = (inner(self, a, data, guard), inner(self, b, data, guard));
                self.graph.push(op, [left, right])
            }
        };
        self.lifted.insert(key, lifted);
        lifted
    }

    /// Σ (xᵢ xⱼ) m is taken as Σ xᵢ (xⱼ m), so that a row of a Hessian shares one product.
    fn sum_of_product(&mut self, a: Id, b: Id, guard: Id) -> Id {
        let (data, mixed) = if self.graph[a].uses_parameters { (b, a) } else { (a, b) };
        let (node, [left, right, _]) = (self.graph[data], self.graph[data].operands);
        if node.op == Op::Mul
            && !node.uses_parameters
            && self.graph[left].uses_row
            && self.graph[right].uses_row
        {
            let shared = self.graph.mul(right, mixed);
            return self.sum([left, shared], guard);
        }
        self.sum([a, b], guard)
    }

    fn sum(&mut self, [a, b]: [Id; 2], guard: Id) -> Id {
        let sum = Sum { factors: [a.min(b), a.max(b)], guard };
        *self.summed.entry(sum).or_insert_with(|| {
            self.sums.push(sum);
            self.graph.push(Op::Sum(self.sums.len() as u32 - 1), [])
        })
    }
}

impl Graph {
    /// Σ|terms| of a row-free node, which times ε is about its rounding error.
    pub(crate) fn magnitude(&mut self, root: Id) -> Id {
        let mut sizes = vec![ZERO; self.nodes.len()];
        for id in self.needed([root], |_| true) {
            let (op, [a, b, c]) = (self[id].op, self[id].operands);
            let size = |id: Id| sizes[id as usize];
            sizes[id as usize] = match op {
                Op::Add | Op::Sub => self.add(size(a), size(b)),
                Op::Mul => self.mul(size(a), size(b)),
                Op::Div => {
                    let divisor = self.push(Op::Abs, [b]);
                    self.div(size(a), divisor)
                }
                Op::Select => self.push(Op::Select, [a, size(b), size(c)]),
                _ => self.push(Op::Abs, [id]),
            };
        }
        sizes[root as usize]
    }
}
