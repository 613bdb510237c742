//! A graph laid out for running: row-free steps, passes over the rows, then row-free steps again.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, ONE};
use super::lift::Sum;
use super::op::{Entry, Op, Special};

/// A place among the row-free values.
pub(crate) type Slot = u32;
/// A place for one block of rows.
pub(crate) type Register = u32;

/// An operand of a step in a pass.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Slot(Slot),
    Register(Register),
}

/// A step that computes values, into slots or into registers.
pub(crate) enum Step<Operand> {
    Apply(Op, u32, [Operand; 3]),
    /// Several entries of one special function's jet, from one call.
    Jet(Special, Box<[(Entry, u32)]>, [Operand; 3]),
}

pub(crate) enum Instruction {
    /// Reads a column, less the number in a slot if one is given: a location is taken off on the way in.
    Load(Register, usize, Option<Slot>),
    Compute(Step<Source>),
    /// Adds a register, or the product of two, to the sum at this position.
    Accumulate(usize, Register, Option<Register>),
    /// Adds ln(1 + a register) to the sum at this position.
    AccumulateLn1p(usize, Register),
    /// Writes a row's result to the output at this position.
    Store(usize, Source),
}

/// One loop over the rows.
pub(crate) struct Pass {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) registers: usize,
    /// About how many tenths of a nanosecond it takes for each row.
    pub(crate) cost: usize,
    /// Where its sums go.
    pub(crate) sums: Vec<Slot>,
    /// It is skipped while this slot is 0.
    pub(crate) guard: Option<Slot>,
    /// Without any, it need run only once.
    pub(crate) uses_parameters: bool,
}

pub(crate) struct Plan {
    /// The slots at the start: the parameters' places, then constants.
    pub(crate) slots: Vec<f64>,
    pub(crate) before: Vec<Step<Slot>>,
    pub(crate) passes: Vec<Pass>,
    pub(crate) after: Vec<Step<Slot>>,
    /// Where the total weight of the rows goes.
    pub(crate) count: Option<Slot>,
    pub(crate) results: Vec<Slot>,
}

/// What a pass does with the nodes that it computes.
#[derive(Clone, Copy)]
enum Use {
    Accumulate([Id; 2]),
    AccumulateLn1p(Id),
    Store(Id),
}

impl Use {
    fn summing(graph: &Graph, sum: &Sum) -> Self {
        match sum.factors {
            [ONE, id] if graph[id].op == Op::Ln1p => Self::AccumulateLn1p(graph[id].operands[0]),
            factors => Self::Accumulate(factors),
        }
    }

    fn nodes(self) -> [Id; 2] {
        match self {
            Self::Accumulate(factors) => factors,
            Self::AccumulateLn1p(id) | Self::Store(id) => [ONE, id],
        }
    }
}

impl Plan {
    /// The plan for row-free `results`, in which `Op::Sum(k)` stands for `sums[k]`; or, with no
    /// sums, for writing each row's `stored` values.
    pub(crate) fn new(
        graph: &Graph,
        parameters: usize,
        results: &[Id],
        sums: &[Sum],
        stored: &[Id],
    ) -> Self {
        let in_sums = sums.iter().flat_map(|sum| [sum.factors[0], sum.factors[1], sum.guard]);
        let order =
            graph.needed(results.iter().chain(stored).copied().chain(in_sums).chain([0]), |_| true);

        let mut slots = vec![0.0; parameters + sums.len()];
        let mut slot_of = vec![0; graph.nodes.len()];
        let mut computed = Vec::new();
        for id in order.into_iter().filter(|&id| !graph[id].uses_row) {
            slot_of[id as usize] = match graph[id].op {
                Op::Parameter(index) => index,
                Op::Sum(index) => parameters as Slot + index,
                _ => {
                    let constant = graph.as_constant(id);
                    computed.extend(constant.is_none().then_some(id));
                    slots.push(constant.unwrap_or(0.0));
                    slots.len() as Slot - 1
                }
            };
        }
        let slot = |id: Id| slot_of[id as usize];
        let steps = |late: bool| {
            let ids: Vec<Id> =
                computed.iter().copied().filter(|&id| graph[id].uses_sums == late).collect();
            grouped(graph, &ids)
                .iter()
                .map(|group| step(graph, group, slot, graph[group[0]].operands.map(slot)))
                .collect()
        };

        let sum_slot = |index: usize| (parameters + index) as Slot;
        let count = sums.iter().position(|sum| sum.factors == [ONE; 2]).map(sum_slot);
        let kind = |sum: &Sum| (sum.guard, sum.factors.iter().any(|&id| graph[id].uses_parameters));
        let mut kinds: Vec<(Id, bool)> =
            sums.iter().filter(|sum| sum.factors != [ONE; 2]).map(kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let summing = kinds.into_iter().map(|(guard, uses_parameters)| {
            let members = sums.iter().enumerate().filter(|(_, sum)| {
                sum.factors != [ONE; 2] && kind(sum) == (guard, uses_parameters)
            });
            let (sums, uses): (_, Vec<Use>) =
                members.map(|(index, sum)| (sum_slot(index), Use::summing(graph, sum))).unzip();
            Pass {
                sums,
                guard: (guard != ONE).then(|| slot(guard)),
                uses_parameters,
                ..Pass::new(graph, &uses, &slot_of)
            }
        });
        let stores: Vec<Use> = stored.iter().copied().map(Use::Store).collect();
        let passes = summing
            .chain((!stores.is_empty()).then(|| Pass::new(graph, &stores, &slot_of)))
            .collect();
        Self {
            before: steps(false),
            passes,
            after: steps(true),
            count,
            results: results.iter().map(|&id| slot(id)).collect(),
            slots,
        }
    }
}

/// The nodes in order, with the entries of one jet gathered at the first of them.
fn grouped(graph: &Graph, ids: &[Id]) -> Vec<Vec<Id>> {
    let mut groups: Vec<Vec<Id>> = Vec::with_capacity(ids.len());
    let mut jets = FxHashMap::default();
    for &id in ids {
        let position = match graph[id].op {
            Op::Special(function, _) => {
                *jets.entry((function, graph[id].operands)).or_insert(groups.len())
            }
            _ => groups.len(),
        };
        match groups.get_mut(position) {
            Some(group) => group.push(id),
            None => groups.push(vec![id]),
        }
    }
    groups
}

fn step<Operand>(
    graph: &Graph,
    group: &[Id],
    place: impl Fn(Id) -> u32,
    operands: [Operand; 3],
) -> Step<Operand> {
    let entry = |&id: &Id| {
        if let Op::Special(_, entry) = graph[id].op { Some((entry, place(id))) } else { None }
    };
    match graph[group[0]].op {
        Op::Special(function, _) => {
            Step::Jet(function, group.iter().filter_map(entry).collect(), operands)
        }
        op => Step::Apply(op, place(group[0]), operands),
    }
}

impl Pass {
    /// Each use follows as soon as its nodes are ready, and a register is reused once its node is
    /// dead, so that the live blocks stay in the first-level cache.
    fn new(graph: &Graph, uses: &[Use], slot_of: &[Slot]) -> Self {
        let order = graph.needed(uses.iter().flat_map(|used| used.nodes()), |node| node.uses_row);
        let groups = grouped(graph, &order);
        let mut readers = vec![0_u32; graph.nodes.len()];
        let read = groups
            .iter()
            .flat_map(|group| graph[group[0]].operands)
            .chain(uses.iter().flat_map(|used| used.nodes()));
        read.for_each(|id| readers[id as usize] += 1);

        let mut ready_at = vec![0; graph.nodes.len()];
        for (position, group) in groups.iter().enumerate() {
            group.iter().for_each(|&id| ready_at[id as usize] = position + 1);
        }
        let ready = |used: &Use| {
            used.nodes().map(|id| ready_at[id as usize]).into_iter().max().unwrap_or(0)
        };
        let mut waiting: Vec<(usize, Use)> = uses.iter().copied().enumerate().collect();
        waiting.sort_by_key(|(_, used)| std::cmp::Reverse(ready(used)));

        let mut file = Registers {
            graph,
            slot_of,
            readers,
            register_of: vec![0; graph.nodes.len()],
            free: Vec::new(),
            count: 0,
        };
        let mut instructions = Vec::with_capacity(groups.len() + uses.len());
        for position in 0..=groups.len() {
            while let Some((index, used)) = waiting.pop_if(|(_, used)| ready(used) == position) {
                instructions.push(match (used, used.nodes().map(|id| file.read(id))) {
                    (Use::Accumulate(_), [Source::Register(a), Source::Register(b)]) => {
                        Instruction::Accumulate(index, a, Some(b))
                    }
                    (Use::Accumulate(_), [_, Source::Register(a)]) => {
                        Instruction::Accumulate(index, a, None)
                    }
                    (Use::AccumulateLn1p(_), [_, Source::Register(a)]) => {
                        Instruction::AccumulateLn1p(index, a)
                    }
                    (_, [_, source]) => Instruction::Store(index, source),
                });
            }
            let Some(group) = groups.get(position) else { break };
            let operands = graph[group[0]].operands.map(|id| file.read(id));
            group.iter().for_each(|&id| file.claim(id));
            instructions.push(match graph[group[0]].op {
                Op::Column(column) => {
                    Instruction::Load(file.register_of[group[0] as usize], column as usize, None)
                }
                _ => Instruction::Compute(step(
                    graph,
                    group,
                    |id| file.register_of[id as usize],
                    operands,
                )),
            });
        }
        instructions.dedup_by(|next, load| match (load, &*next) {
            (
                Instruction::Load(loaded, _, less @ None),
                &Instruction::Compute(Step::Apply(
                    Op::Sub,
                    target,
                    [Source::Register(read), Source::Slot(slot), _],
                )),
            ) if *loaded == read && read == target => less.replace(slot).is_none(),
            _ => false,
        });
        let cost = groups.iter().map(|group| graph[group[0]].op.cost()).sum::<usize>() + uses.len();
        Self {
            instructions,
            registers: file.count as usize,
            cost,
            sums: Vec::new(),
            guard: None,
            uses_parameters: true,
        }
    }
}

/// Which node is in which register.
struct Registers<'a> {
    graph: &'a Graph,
    slot_of: &'a [Slot],
    /// How many more times each node will be read.
    readers: Vec<u32>,
    register_of: Vec<Register>,
    free: Vec<Register>,
    count: Register,
}

impl Registers<'_> {
    fn claim(&mut self, id: Id) {
        self.register_of[id as usize] = self.free.pop().unwrap_or(self.count);
        self.count = self.count.max(self.register_of[id as usize] + 1);
    }

    fn read(&mut self, id: Id) -> Source {
        if !self.graph[id].uses_row {
            return Source::Slot(self.slot_of[id as usize]);
        }
        self.readers[id as usize] -= 1;
        if self.readers[id as usize] == 0 {
            self.free.push(self.register_of[id as usize]);
        }
        Source::Register(self.register_of[id as usize])
    }
}
