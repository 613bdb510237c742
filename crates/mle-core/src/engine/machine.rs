//! Runs a plan's steps: row-free ones on numbers, and a pass's on blocks of rows, one operation at
//! a time. Nothing here is generic, so its speed does not depend on the caller's build.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::op::{Entry, Op, Special};
use super::plan::{Instruction, Pass, Register, Slot, Source, Step};
use super::table::{self, Table};
use crate::vector::{Lanes, WIDTH, add, prefetch};
use crate::vectorize;

/// Twenty registers of this many rows fit in the first-level cache.
pub(crate) const BLOCK: usize = 256;
/// Rows this far ahead are fetched from memory while a block is computed.
const AHEAD: usize = 6 * BLOCK;

#[derive(Clone)]
#[repr(align(64))]
struct Block([f64; BLOCK]);

impl Default for Block {
    fn default() -> Self {
        Self([0.0; BLOCK])
    }
}

/// A step writes its `result`, which then trades places with the step's register.
#[derive(Default)]
struct Memory {
    #[allow(clippy::vec_box)]
    registers: Vec<Box<Block>>,
    result: Box<Block>,
    spare: Box<[Block; 3]>,
}

thread_local! {
    /// Kept between passes, since clearing it would cost as much as a short pass.
    static MEMORY: Cell<Option<Memory>> = const { Cell::new(None) };
}

pub(crate) fn run_steps(steps: &[Step<Slot>], slots: &mut [f64]) {
    vectorize!(|lanes| {
        for step in steps {
            let (Step::Apply(_, _, [a, b, c]) | Step::Jet(_, _, [a, b, c])) = step;
            let (a, b, c) = (slots[*a as usize], slots[*b as usize], slots[*c as usize]);
            match step {
                Step::Apply(op, slot, _) => slots[*slot as usize] = op.apply(lanes, [a, b, c]),
                Step::Jet(function, entries, _) => {
                    run_jet(*function, entries, [a, b, c], |slot, value| {
                        slots[slot as usize] = value
                    });
                }
            }
        }
    });
}

fn run_jet(
    function: Special,
    entries: &[(Entry, u32)],
    [a, b, c]: [f64; 3],
    mut put: impl FnMut(u32, f64),
) {
    if let [(Entry::Value, place)] = entries {
        return put(*place, function.value(a, b, c));
    }
    let jet = function.jet(a, b, c);
    entries.iter().for_each(|(entry, place)| put(*place, entry.of(&jet)));
}

/// The rows that a pass reads.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) columns: &'a [Cow<'a, [f64]>],
    pub(crate) weights: Option<&'a [f64]>,
    /// What [`tables`] gave.
    pub(crate) tables: &'a [Vec<Table<'a>>],
}

/// The tables of each instruction, for one run of a pass over so many rows.
pub(crate) fn tables<'a>(pass: &'a Pass, slots: &[f64], rows: usize) -> Vec<Vec<Table<'a>>> {
    let tables = |instruction: &'a Instruction| match instruction {
        Instruction::Compute(Step::Jet(function, entries, operands)) => {
            Table::all(*function, entries, *operands, slots)
        }
        _ => Vec::new(),
    };
    if rows < table::LEAST_ROWS {
        Vec::new()
    } else {
        pass.instructions.iter().map(tables).collect()
    }
}

/// Runs a pass over `range`, adding to `sums` and writing `outputs`, which start at the range's start.
pub(crate) fn run_pass(
    pass: &Pass,
    slots: &[f64],
    rows: Rows,
    range: Range<usize>,
    sums: &mut [[f64; WIDTH]],
    outputs: &mut [&mut [f64]],
) {
    let mut memory = MEMORY.take().unwrap_or_default();
    let Memory { registers, result, spare } = &mut memory;
    registers.resize_with(pass.registers.max(registers.len()), Box::default);
    let registers = &mut registers[..];
    // Each instruction fetches a share, since a burst of requests would make the processor wait.
    let first_column = rows.columns.first().map_or(&[][..], |column| column);
    let share = BLOCK.div_ceil(pass.instructions.len().max(1)).next_multiple_of(WIDTH);
    vectorize!(|lanes| {
        for start in range.clone().step_by(BLOCK) {
            let block = start..range.end.min(start + BLOCK);
            // Whole vectors are computed. What lies past the last row is never summed or stored.
            let (length, padded) = (block.len(), block.len().next_multiple_of(WIDTH));
            let weights = rows.weights.map(|weights| &weights[block.clone()]);
            let ahead = first_column.get(start + AHEAD..start + AHEAD + BLOCK).unwrap_or_default();
            let mut ahead = ahead.chunks(share);
            for (position, instruction) in pass.instructions.iter().enumerate() {
                prefetch(ahead.next().unwrap_or_default());
                match instruction {
                    Instruction::Load(register, column, less) => {
                        let (target, column) =
                            (&mut registers[*register as usize].0, &rows.columns[*column]);
                        let less = less.map_or(0.0, |slot| slots[slot as usize]);
                        for (target, value) in target.iter_mut().zip(&column[block.clone()]) {
                            *target = value - less;
                        }
                        target[length..padded].fill(column[start] - less);
                    }
                    Instruction::Compute(Step::Apply(op, register, operands)) => {
                        apply(
                            lanes,
                            *op,
                            operands,
                            &mut result.0[..padded],
                            registers,
                            spare,
                            slots,
                        );
                        std::mem::swap(result, &mut registers[*register as usize]);
                    }
                    Instruction::Compute(Step::Jet(function, entries, operands)) => {
                        match rows.tables.get(position).filter(|tables| !tables.is_empty()) {
                            Some(tables) => read_tables(tables, registers, spare, length),
                            None => {
                                run_jets(*function, entries, operands, registers, slots, length)
                            }
                        }
                    }
                    Instruction::Accumulate(index, a, b) => {
                        let read = |register: Register| &registers[register as usize].0[..length];
                        let sum = match (b, weights) {
                            (None, None) => dot(lanes, [read(*a)]),
                            (Some(b), None) => dot(lanes, [read(*a), read(*b)]),
                            (None, Some(weights)) => dot(lanes, [read(*a), weights]),
                            (Some(b), Some(weights)) => dot(lanes, [read(*a), read(*b), weights]),
                        };
                        sums[*index] = add(sums[*index], sum);
                    }
                    Instruction::AccumulateLn1p(index, register) => {
                        let sum = sum_of_ln_1p(
                            lanes,
                            &registers[*register as usize].0[..length],
                            weights,
                            &mut result.0,
                        );
                        sums[*index] = add(sums[*index], sum);
                    }
                    Instruction::Store(index, source) => {
                        let target = &mut outputs[*index][start - range.start..][..length];
                        match *source {
                            Source::Register(register) => {
                                target.copy_from_slice(&registers[register as usize].0[..length])
                            }
                            Source::Slot(slot) => target.fill(slots[slot as usize]),
                        }
                    }
                }
            }
        }
    });
    MEMORY.set(Some(memory));
}

#[inline(never)]
fn run_jets(
    function: Special,
    entries: &[(Entry, u32)],
    operands: &[Source; 3],
    registers: &mut [Box<Block>],
    slots: &[f64],
    rows: usize,
) {
    for row in 0..rows {
        let operands = operands.map(|source| match source {
            Source::Slot(slot) => slots[slot as usize],
            Source::Register(register) => registers[register as usize].0[row],
        });
        run_jet(function, entries, operands, |register, value| {
            registers[register as usize].0[row] = value
        });
    }
}

#[inline(never)]
fn read_tables(
    tables: &[Table],
    registers: &mut [Box<Block>],
    spare: &mut [Block; 3],
    rows: usize,
) {
    // An entry may take the register of an operand.
    let [places, arguments, _] = spare;
    places.0 = registers[tables[0].operands[0] as usize].0;
    arguments.0 = registers[tables[0].operands[1] as usize].0;
    let mut found = [[0.0; WIDTH]; BLOCK];
    for table in tables {
        vectorize!(|lanes| {
            for (row, found) in found[..rows].iter_mut().enumerate() {
                *found = table.read(lanes, places.0[row], arguments.0[row]);
            }
        });
        for (lane, target) in table.targets().enumerate() {
            let pairs = registers[target].0.iter_mut().zip(&found[..rows]);
            pairs.for_each(|(target, found)| *target = found[lane]);
        }
    }
}

/// One operation on a block. `spare` takes an operand that is the same for every row, if need be.
#[inline(always)]
fn apply(
    lanes: Lanes,
    op: Op,
    operands: &[Source; 3],
    out: &mut [f64],
    registers: &[Box<Block>],
    spare: &mut [Block; 3],
    slots: &[f64],
) {
    macro_rules! with_a_number {
        ($register:expr, $slot:expr, |$x:ident, $number:ident| $formula:expr) => {{
            let $number = slots[$slot as usize];
            for (out, &$x) in out.iter_mut().zip(&registers[$register as usize].0) {
                *out = $formula;
            }
        }};
    }
    use Source::{Register, Slot};
    match (op, *operands) {
        (Op::Mul, [Slot(s), Register(r), _] | [Register(r), Slot(s), _]) => {
            with_a_number!(r, s, |x, number| x * number)
        }
        (Op::Add, [Slot(s), Register(r), _] | [Register(r), Slot(s), _]) => {
            with_a_number!(r, s, |x, number| x + number)
        }
        (Op::Sub, [Slot(s), Register(r), _]) => with_a_number!(r, s, |x, number| number - x),
        (Op::Sub, [Register(r), Slot(s), _]) => with_a_number!(r, s, |x, number| x - number),
        (Op::Div, [Register(r), Slot(s), _])
            if lanes.is_fused() && (1e-150..1e150).contains(&slots[s as usize].abs()) =>
        {
            // The exact remainder corrects the product to the quotient.
            let inverse = 1.0 / slots[s as usize];
            with_a_number!(r, s, |x, number| {
                let rough = x * inverse;
                if rough.is_finite() {
                    lanes.mul_add(lanes.mul_add(-rough, number, x), inverse, rough)
                } else {
                    rough
                }
            });
        }
        _ => {
            let ([a, b, c], count, rows) = (spare, op.operands(), out.len());
            let a = read(operands[0], registers, a, slots, rows);
            let b = if count > 1 { read(operands[1], registers, b, slots, rows) } else { a };
            let c = if count > 2 { read(operands[2], registers, c, slots, rows) } else { a };
            op.apply_to_rows(lanes, out, [a, b, c]);
        }
    }
}

#[inline(always)]
fn read<'r>(
    source: Source,
    registers: &'r [Box<Block>],
    spare: &'r mut Block,
    slots: &[f64],
    rows: usize,
) -> &'r [f64] {
    match source {
        Source::Register(register) => &registers[register as usize].0,
        Source::Slot(slot) => {
            spare.0[..rows].fill(slots[slot as usize]);
            &spare.0
        }
    }
}

/// Σ w ln(1 + u), in lanes. Without weights, one logarithm serves up to 32 rows, by
/// (1 + a)(1 + b) − 1 = a + b + ab, which cannot cancel while no u is negative.
#[inline(always)]
fn sum_of_ln_1p(
    lanes: Lanes,
    values: &[f64],
    weights: Option<&[f64]>,
    spare: &mut [f64; BLOCK],
) -> [f64; WIDTH] {
    const STRIDE: usize = 4 * WIDTH;
    let joined = |a: f64, b: f64| lanes.mul_add(a, b, a + b);
    let (strides, rest) = values.as_chunks::<STRIDE>();
    let mut products = [0.0; STRIDE];
    for values in strides {
        for lane in 0..STRIDE {
            let value = if values[lane] >= 0.0 { values[lane] } else { f64::NAN };
            products[lane] = joined(products[lane], value);
        }
    }
    for (lane, product) in spare[..WIDTH].iter_mut().enumerate() {
        let part = |k: usize| products[k * WIDTH + lane];
        *product = joined(joined(part(0), part(1)), joined(part(2), part(3)));
    }
    let is_sound =
        spare[..WIDTH].iter().fold(weights.is_none(), |all, product| all & product.is_finite());
    let (first, rest) = if is_sound && !strides.is_empty() { (WIDTH, rest) } else { (0, values) };
    let count = first + rest.len();
    spare[first..count].copy_from_slice(rest);
    for value in &mut spare[..count.next_multiple_of(WIDTH)] {
        *value = lanes.ln_1p(*value);
    }
    match weights {
        None => dot(lanes, [&spare[..count]]),
        Some(weights) => dot(lanes, [&spare[..count], weights]),
    }
}

/// The sum over rows of the product of N columns, in lanes.
#[inline(always)]
fn dot<const N: usize>(lanes: Lanes, factors: [&[f64]; N]) -> [f64; WIDTH] {
    let rows = factors[0].len();
    let (mut wide, mut sum, mut last) = ([0.0; 4 * WIDTH], [0.0; WIDTH], [0.0]);
    let done = accumulate(lanes, &mut wide, factors, 0..rows);
    let done = accumulate(lanes, &mut sum, factors, done..rows);
    accumulate(lanes, &mut last, factors, done..rows);
    let [a, b, c, d] = wide.as_chunks().0 else { return sum };
    add(add(add(*a, *b), add(*c, *d)), add(sum, [last[0], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]))
}

/// Adds as many whole strides of products to `sums` as the rows hold, and returns the first row left.
#[inline(always)]
fn accumulate<const N: usize, const STRIDE: usize>(
    lanes: Lanes,
    sums: &mut [f64; STRIDE],
    factors: [&[f64]; N],
    rows: Range<usize>,
) -> usize {
    let a = factors[0][rows.clone()].as_chunks::<STRIDE>().0;
    let b = factors[1.min(N - 1)][rows.clone()].as_chunks::<STRIDE>().0;
    let c = factors[N - 1][rows.clone()].as_chunks::<STRIDE>().0;
    for ((a, b), c) in a.iter().zip(b).zip(c) {
        for lane in 0..STRIDE {
            sums[lane] = match N {
                1 => a[lane] + sums[lane],
                2 => lanes.mul_add(a[lane], b[lane], sums[lane]),
                _ => lanes.mul_add(a[lane] * b[lane], c[lane], sums[lane]),
            };
        }
    }
    rows.start + a.len() * STRIDE
}
