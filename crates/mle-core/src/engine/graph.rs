//! An expression as a list of nodes, each after its operands, and none of them twice.

use rustc_hash::FxHashMap;

use super::op::Op;

/// A node's place in its graph.
pub(crate) type Id = u32;

/// The constants that every graph starts with. `ZERO` also fills the operands that an op lacks.
pub(crate) const ZERO: Id = 0;
pub(crate) const ONE: Id = 1;
pub(crate) const MINUS_ONE: Id = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) operands: [Id; 3],
    pub(crate) uses_parameters: bool,
    /// Whether it differs from row to row.
    pub(crate) uses_row: bool,
    /// Whether it must wait for a sum over the rows.
    pub(crate) uses_sums: bool,
}

impl Node {
    /// Whether it must be computed afresh for each row at each step of a climb.
    pub(crate) fn is_mixed(&self) -> bool {
        self.uses_parameters && self.uses_row
    }
}

#[derive(Clone)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    known: FxHashMap<(Op, [Id; 3]), Id>,
}

impl Default for Graph {
    fn default() -> Self {
        let leaf = |value: f64| Node {
            op: Op::Constant(value.to_bits()),
            operands: [ZERO; 3],
            uses_parameters: false,
            uses_row: false,
            uses_sums: false,
        };
        let nodes = [0.0, 1.0, -1.0].map(leaf).to_vec();
        let known =
            nodes.iter().zip(0..).map(|(node, id)| ((node.op, node.operands), id)).collect();
        Self { nodes, known }
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Graph {
    /// Makes room for the nodes that derivatives usually add.
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.known.reserve(nodes);
    }

    pub(crate) fn constant(&mut self, value: f64) -> Id {
        self.intern(Op::Constant(value.to_bits()), [ZERO; 3])
    }

    pub(crate) fn as_constant(&self, id: Id) -> Option<f64> {
        if let Op::Constant(bits) = self[id].op { Some(f64::from_bits(bits)) } else { None }
    }

    /// The node for an operation. Only identities that hold for NaN and ∞ too are applied.
    pub(crate) fn push<const N: usize>(&mut self, op: Op, given: [Id; N]) -> Id {
        let operands: [Id; 3] = std::array::from_fn(|k| given.get(k).copied().unwrap_or(ZERO));
        let is_leaf = matches!(op, Op::Constant(_) | Op::Parameter(_) | Op::Column(_) | Op::Sum(_));
        match (op, operands, operands.map(|id| self.as_constant(id))) {
            (Op::Add, [ZERO, x, _] | [x, ZERO, _], _)
            | (Op::Mul, [ONE, x, _] | [x, ONE, _], _)
            | (Op::Sub, [x, ZERO, _], _)
            | (Op::Div, [x, ONE, _], _)
            | (Op::Select, [ONE, x, _] | [ZERO, _, x], _) => x,
            (_, _, [Some(a), Some(b), Some(c)]) if !is_leaf => self.constant(op.compute([a, b, c])),
            (Op::Mul, [MINUS_ONE, x, _] | [x, MINUS_ONE, _], _) if self.is_negation(x) => {
                self[x].operands[1]
            }
            (Op::Add, [a, x, _] | [x, a, _], _) if self.is_negation(x) => {
                self.sub(a, self[x].operands[1])
            }
            (Op::Add | Op::Mul, [a, b, _], _) => self.intern(op, [a.min(b), a.max(b), ZERO]),
            _ => self.intern(op, operands),
        }
    }

    fn is_negation(&self, id: Id) -> bool {
        self[id].op == Op::Mul && self[id].operands[0] == MINUS_ONE
    }

    fn intern(&mut self, op: Op, operands: [Id; 3]) -> Id {
        let nodes = &mut self.nodes;
        *self.known.entry((op, operands)).or_insert_with(|| {
            let any =
                |uses: fn(&Node) -> bool| operands.iter().any(|&id| uses(&nodes[id as usize]));
            let node = Node {
                op,
                operands,
                uses_parameters: matches!(op, Op::Parameter(_)) || any(|node| node.uses_parameters),
                uses_row: matches!(op, Op::Column(_)) || any(|node| node.uses_row),
                uses_sums: matches!(op, Op::Sum(_)) || any(|node| node.uses_sums),
            };
            nodes.push(node);
            (nodes.len() - 1) as Id
        })
    }

    pub(crate) fn add(&mut self, a: Id, b: Id) -> Id {
        self.push(Op::Add, [a, b])
    }

    pub(crate) fn sub(&mut self, a: Id, b: Id) -> Id {
        self.push(Op::Sub, [a, b])
    }

    pub(crate) fn mul(&mut self, a: Id, b: Id) -> Id {
        self.push(Op::Mul, [a, b])
    }

    pub(crate) fn div(&mut self, a: Id, b: Id) -> Id {
        self.push(Op::Div, [a, b])
    }

    pub(crate) fn neg(&mut self, a: Id) -> Id {
        self.mul(MINUS_ONE, a)
    }

    /// The nodes that `roots` need, operands first. The search stops at nodes that `enter` refuses.
    pub(crate) fn needed(
        &self,
        roots: impl IntoIterator<Item = Id>,
        enter: impl Fn(&Node) -> bool,
    ) -> Vec<Id> {
        let mut needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| needed[root as usize] = true);
        let mut ids = Vec::new();
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if needed[id] && enter(node) {
                node.operands.iter().for_each(|&operand| needed[operand as usize] = true);
                ids.push(id as Id);
            }
        }
        ids.reverse();
        ids
    }
}
