//! A recorded log-density, and its sum over a set of rows.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use super::graph::{Graph, Id, ONE};
use super::lift::Lifter;
use super::machine::{BLOCK, Rows, run_pass, run_steps, tables};
use super::op::Op;
use super::plan::{Pass, Plan};
use super::{Expr, Real, Recorder};
use crate::vector::{WIDTH, total};
use crate::{Error, Evaluation, Order, Result, Sample, chunks};

/// Derivatives that need more nodes than this are refused.
const MOST_NODES: usize = 5_000_000;
/// The work, in tenths of a nanosecond, that is worth handing to a thread.
const CHUNK_COST: usize = 600_000;

/// One row's log-density, as a function of parameters and columns. It holds no data, so one
/// program serves any number of samples and threads. Each derivative is compiled on first use.
pub struct Program {
    graph: Graph,
    root: Id,
    passes_nan_on: bool,
    parameters: usize,
    columns: usize,
    /// For sums over the rows, by order.
    summed: [OnceLock<Option<Plan>>; 3],
    /// For each row's value, and for each row's score.
    by_row: [OnceLock<Plan>; 2],
}

impl Program {
    pub(super) fn new(graph: Graph, root: Id, parameters: usize, columns: usize) -> Self {
        let may_absorb =
            |op| matches!(op, Op::Select | Op::Less | Op::AtMost | Op::Pow | Op::Shift);
        let passes_nan_on = graph[root].uses_row
            && !graph.nodes.iter().any(|node| node.uses_row && may_absorb(node.op));
        Self {
            passes_nan_on,
            graph,
            root,
            parameters,
            columns,
            summed: Default::default(),
            by_row: Default::default(),
        }
    }

    /// Records a function of so many parameters and columns.
    pub fn record(
        parameters: usize,
        columns: usize,
        function: impl for<'r> FnOnce(&[Expr<'r>], &[Expr<'r>]) -> Expr<'r>,
    ) -> Self {
        let recorder = Recorder::default();
        let parameters: Vec<Expr> = (0..parameters).map(|_| recorder.parameter()).collect();
        let columns: Vec<Expr> = (0..columns).map(|_| recorder.column()).collect();
        recorder.program(function(&parameters, &columns))
    }

    /// How many parameters it takes.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// How many columns it takes.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether the result depends on any column.
    pub fn reads_data(&self) -> bool {
        self.graph[self.root].uses_row
    }

    /// Whether a NaN in any column that it reads is sure to reach the result.
    pub(crate) fn passes_nan_on(&self) -> bool {
        self.passes_nan_on
    }

    pub(crate) fn is_nan(&self) -> bool {
        self.graph.as_constant(self.root).is_some_and(f64::is_nan)
    }

    /// The function itself. A parameter or column that is not given counts as NaN.
    pub fn call<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        let missing = R::from(f64::NAN);
        let mut values = vec![missing; self.root as usize + 1];
        for id in self.graph.needed([self.root], |_| true) {
            let node = &self.graph[id];
            values[id as usize] = match node.op {
                Op::Constant(bits) => R::from(f64::from_bits(bits)),
                Op::Parameter(index) => parameters.get(index as usize).copied().unwrap_or(missing),
                Op::Column(index) => row.get(index as usize).copied().unwrap_or(missing),
                op => R::apply(op, node.operands.map(|operand| values[operand as usize])),
            };
        }
        values[self.root as usize]
    }

    pub(crate) fn prepare(&self) -> Result<()> {
        self.summed(Order::Hessian).map(|_| ()).ok_or_else(|| {
            Error::invalid_argument(format!(
                "the log-density's Hessian takes over {MOST_NODES} operations for each row"
            ))
            .with_remedy(
                "use fewer parameters, or give the likelihood as a closure with its own gradient",
            )
        })
    }

    fn gradient(&self, graph: &mut Graph) -> Vec<Id> {
        let order = graph.needed([self.root], |node| node.uses_parameters);
        (0..self.parameters)
            .flat_map(|parameter| graph.derivatives(&order, &[self.root], parameter))
            .collect()
    }

    /// Its results are the value's magnitude, the value, the gradient, and the Hessian's lower
    /// triangle by columns.
    fn summed(&self, order: Order) -> Option<&Plan> {
        let compile = || {
            let (mut graph, mut roots) = (self.graph.clone(), vec![self.root]);
            if order >= Order::Gradient {
                graph.reserve(12 * graph.nodes.len());
                roots.extend(self.gradient(&mut graph));
            }
            if order == Order::Hessian {
                let gradient = roots[1..].to_vec();
                let needed = graph.needed(gradient.iter().copied(), |node| node.uses_parameters);
                for parameter in 0..self.parameters {
                    roots.extend(graph.derivatives(&needed, &gradient[parameter..], parameter));
                    if graph.nodes.len() > MOST_NODES {
                        return None;
                    }
                }
            }
            let mut lifter = Lifter::new(&mut graph, &roots);
            let mut results: Vec<Id> = roots.iter().map(|&root| lifter.total(root)).collect();
            // Each row's own terms are taken to be of size 1.
            let count = lifter.total(ONE);
            let sums = lifter.sums;
            let magnitude = graph.magnitude(results[0]);
            results.insert(0, graph.add(magnitude, count));
            Some(Plan::new(&graph, self.parameters, &results, &sums, &[]))
        };
        self.summed[order as usize].get_or_init(compile).as_ref()
    }

    /// Each row's value in one column or, for `scores`, its gradient in a column for each parameter.
    pub(crate) fn by_row(
        &self,
        values: &[f64],
        columns: &[Cow<[f64]>],
        rows: usize,
        scores: bool,
    ) -> DMatrix<f64> {
        let plan = self.by_row[usize::from(scores)].get_or_init(|| {
            let mut graph = self.graph.clone();
            let stored = if scores { self.gradient(&mut graph) } else { vec![self.root] };
            Plan::new(&graph, self.parameters, &[], &[], &stored)
        });
        let slots = self.begin(plan, values);
        let width = if scores { self.parameters } else { 1 };
        let mut out = vec![0.0; rows * width];
        if let Some(pass) = plan.passes.first().filter(|_| rows > 0) {
            let (size, tables) = (chunk_rows(pass), &tables(pass, &slots, rows));
            let mut pieces: Vec<_> =
                out.chunks_mut(rows).map(|column| column.chunks_mut(size)).collect();
            let jobs = (0..rows).step_by(size).map(|start| {
                (start, pieces.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())
            });
            chunks::map(jobs, |(start, mut outputs)| {
                run_pass(
                    pass,
                    &slots,
                    Rows { columns, weights: None, tables },
                    start..rows.min(start + size),
                    &mut [],
                    &mut outputs,
                );
            });
        }
        DMatrix::from_vec(rows, width, out)
    }

    fn begin(&self, plan: &Plan, values: &[f64]) -> Vec<f64> {
        let mut slots = plan.slots.clone();
        for (index, slot) in slots[..self.parameters].iter_mut().enumerate() {
            *slot = values.get(index).copied().unwrap_or(f64::NAN);
        }
        run_steps(&plan.before, &mut slots);
        slots
    }
}

fn chunk_rows(pass: &Pass) -> usize {
    (CHUNK_COST / pass.cost.max(20)).next_multiple_of(BLOCK).max(BLOCK)
}

/// The sums of a pass that holds no parameter, once it has run.
type Statistics = OnceLock<Vec<f64>>;

/// A program summed over rows, times a factor. No row has weight 0.
pub(crate) struct Term<'a> {
    pub(crate) program: Arc<Program>,
    columns: Vec<Cow<'a, [f64]>>,
    weights: Option<Cow<'a, [f64]>>,
    rows: usize,
    count: f64,
    factor: f64,
    /// By order, and then by pass.
    statistics: [OnceLock<Vec<Statistics>>; 3],
}

impl<'a> Term<'a> {
    /// With no columns there is one row, or one for each weight.
    pub(crate) fn new(
        program: Arc<Program>,
        columns: Vec<Cow<'a, [f64]>>,
        weights: Option<Cow<'a, [f64]>>,
        factor: f64,
    ) -> Self {
        let rows = columns.first().or(weights.as_ref()).map_or(1, |column| column.len());
        let count = weights.as_deref().map_or(rows as f64, crate::moments::sum);
        Self { program, columns, weights, rows, count, factor, statistics: Default::default() }
    }

    pub(crate) fn columns(&self) -> &[Cow<'a, [f64]>] {
        &self.columns
    }

    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    pub(crate) fn count(&self) -> f64 {
        self.count
    }

    pub(crate) fn factor(&self) -> f64 {
        self.factor
    }

    /// The same program and factor, on other rows of one column.
    pub(crate) fn on(&self, values: Vec<f64>, weights: Vec<f64>) -> Term<'static> {
        Term::new(self.program.clone(), vec![values.into()], Some(weights.into()), self.factor)
    }

    /// Puts the rows of its one column in rising order.
    pub(crate) fn sort(&mut self) {
        let Some(weights) = &self.weights else { return chunks::sort(self.columns[0].to_mut()) };
        let (values, weights) = Sample::new(&*self.columns[0]).weighted(&**weights).sorted();
        (self.columns[0], self.weights) = (values.into(), weights.map(Cow::Owned));
    }

    /// About how many tenths of a nanosecond every Hessian takes for each row.
    pub(crate) fn cost(&self) -> usize {
        let passes = self.program.summed(Order::Hessian).into_iter().flat_map(|plan| &plan.passes);
        passes
            .filter(|pass| pass.uses_parameters && pass.guard.is_none())
            .map(|pass| pass.cost)
            .sum()
    }

    /// Adds the term and its derivatives to `total`.
    pub(crate) fn add_to(&self, total: &mut Evaluation, values: &[f64], order: Order) {
        let Some(plan) = self.program.summed(order) else {
            total.value = f64::NAN;
            return;
        };
        let mut slots = self.program.begin(plan, values);
        plan.count.iter().for_each(|&slot| slots[slot as usize] = self.count);
        let statistics = || {
            self.statistics[order as usize]
                .get_or_init(|| plan.passes.iter().map(|_| OnceLock::new()).collect())
        };
        for (index, pass) in plan.passes.iter().enumerate() {
            if pass.guard.is_some_and(|guard| slots[guard as usize] == 0.0) {
                continue;
            }
            // No lock is held while the pass runs: its thread may take up other work meanwhile.
            let kept = (!pass.uses_parameters).then(|| &statistics()[index]);
            let sums = kept
                .and_then(OnceLock::get)
                .map_or_else(|| Cow::Owned(self.sums(pass, &slots)), Cow::Borrowed);
            pass.sums.iter().zip(sums.iter()).for_each(|(&slot, &sum)| slots[slot as usize] = sum);
            if let (Cow::Owned(sums), Some(kept)) = (sums, kept) {
                let _ = kept.set(sums);
            }
        }
        run_steps(&plan.after, &mut slots);

        let mut results = plan.results.iter().map(|&slot| self.factor * slots[slot as usize]);
        let mut next = || results.next().unwrap_or(f64::NAN);
        total.noise += f64::EPSILON * next().abs();
        total.value += next();
        total.gradient.iter_mut().for_each(|entry| *entry += next());
        for j in 0..total.hessian.ncols() {
            for i in j..total.hessian.nrows() {
                total.hessian[(i, j)] += next();
                total.hessian[(j, i)] = total.hessian[(i, j)];
            }
        }
    }

    fn sums(&self, pass: &Pass, slots: &[f64]) -> Vec<f64> {
        let tables = &tables(pass, slots, self.rows);
        let rows = Rows { columns: &self.columns, weights: self.weights.as_deref(), tables };
        let chunk = |range| {
            let mut sums = vec![[0.0; WIDTH]; pass.sums.len()];
            run_pass(pass, slots, rows, range, &mut sums, &mut []);
            // The totals take the place of the lanes, which saves an allocation in every short pass.
            let mut sums = sums.into_flattened();
            for index in 0..pass.sums.len() {
                sums[index] = total(sums.as_chunks().0[index]);
            }
            sums.truncate(pass.sums.len());
            sums
        };
        chunks::reduce(self.rows, chunk_rows(pass), chunk, chunks::add_up)
    }

    /// How many rows a subsample takes: all of them, unless fewer would make a climb much cheaper.
    fn subsample_rows(&self) -> usize {
        let wanted = (self.rows / 32).clamp(2048, 65_536).max(100 * self.program.parameters);
        if self.rows >= 4 * wanted && self.cost() > 0 { wanted } else { self.rows }
    }

    pub(crate) fn gains_by_a_subsample(&self) -> bool {
        self.subsample_rows() < self.rows
    }

    /// The term on a subsample, scaled up to the same total weight.
    pub(crate) fn subsample(&self) -> Term<'_> {
        let picked: Option<Vec<usize>> = self
            .gains_by_a_subsample()
            .then(|| chunks::spread(self.rows, self.subsample_rows()).collect());
        let pick = |column| picked_from(column, picked.as_deref());
        let (columns, weights) = (
            self.columns.iter().map(|column| pick(column)).collect(),
            self.weights.as_deref().map(pick),
        );
        let term = Term::new(self.program.clone(), columns, weights, 1.0);
        Term { factor: self.factor * self.count / term.count, ..term }
    }
}

fn picked_from<'a>(column: &'a [f64], rows: Option<&[usize]>) -> Cow<'a, [f64]> {
    rows.map_or(Cow::Borrowed(column), |rows| rows.iter().map(|&row| column[row]).collect())
}
