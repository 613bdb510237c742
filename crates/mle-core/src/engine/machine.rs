//! Runs a plan's steps: row-free ones on numbers, and a pass's on blocks of rows, one operation at
//! a time. Nothing here is generic, so its speed does not depend on the caller's build.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::op::{Entry, Op, Special};
use super::plan::{Instruction, Pass, Register, Slot, Source, Step};
use crate::vector::{Lanes, WIDTH, add};
use crate::vectorize;

/// Twenty registers of this many rows fit in the first-level cache.
pub(crate) const BLOCK: usize = 256;
/// Registers 0 to 2 hold operands that are the same for every row.
const SPREAD: usize = 3;

#[derive(Clone)]
#[repr(align(64))]
struct Block([f64; BLOCK]);

thread_local! {
    /// Kept between passes, since clearing them would cost as much as a short pass.
    static REGISTERS: Cell<Vec<Block>> = const { Cell::new(Vec::new()) };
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
    let mut registers = REGISTERS.take();
    if registers.len() < SPREAD + pass.registers {
        registers.resize(SPREAD + pass.registers, Block([0.0; BLOCK]));
    }
    vectorize!(|lanes| {
        for start in range.clone().step_by(BLOCK) {
            let block = start..range.end.min(start + BLOCK);
            // Whole vectors are computed. What lies past the last row is never summed or stored.
            let (length, padded) = (block.len(), block.len().next_multiple_of(WIDTH));
            let weights = rows.weights.map(|weights| &weights[block.clone()]);
            for instruction in &pass.instructions {
                match instruction {
                    Instruction::Load(register, column) => {
                        let (target, column) =
                            (&mut registers[place(*register)].0, &rows.columns[*column]);
                        target[..length].copy_from_slice(&column[block.clone()]);
                        target[length..padded].fill(column[start]);
                    }
                    Instruction::Compute(Step::Apply(op, register, operands)) => {
                        apply(
                            lanes,
                            *op,
                            &mut registers,
                            place(*register),
                            operands,
                            slots,
                            padded,
                        );
                    }
                    Instruction::Compute(Step::Jet(function, entries, operands)) => {
                        run_jets(*function, entries, operands, &mut registers, slots, length);
                    }
                    Instruction::Accumulate(index, a, b) => {
                        let read = |register: Register| &registers[place(register)].0[..length];
                        let sum = match (b, weights) {
                            (None, None) => dot(lanes, [read(*a)]),
                            (Some(b), None) => dot(lanes, [read(*a), read(*b)]),
                            (None, Some(weights)) => dot(lanes, [read(*a), weights]),
                            (Some(b), Some(weights)) => dot(lanes, [read(*a), read(*b), weights]),
                        };
                        sums[*index] = add(sums[*index], sum);
                    }
                    Instruction::Store(index, source) => {
                        let target = &mut outputs[*index][start - range.start..][..length];
                        match *source {
                            Source::Register(register) => {
                                target.copy_from_slice(&registers[place(register)].0[..length])
                            }
                            Source::Slot(slot) => target.fill(slots[slot as usize]),
                        }
                    }
                }
            }
        }
    });
    REGISTERS.set(registers);
}

#[inline(always)]
fn place(register: Register) -> usize {
    SPREAD + register as usize
}

#[inline(never)]
fn run_jets(
    function: Special,
    entries: &[(Entry, u32)],
    operands: &[Source; 3],
    registers: &mut [Block],
    slots: &[f64],
    rows: usize,
) {
    for row in 0..rows {
        let operands = operands.map(|source| match source {
            Source::Slot(slot) => slots[slot as usize],
            Source::Register(register) => registers[place(register)].0[row],
        });
        run_jet(function, entries, operands, |register, value| {
            registers[place(register)].0[row] = value
        });
    }
}

/// One operation on a block.
#[inline(always)]
fn apply(
    lanes: Lanes,
    op: Op,
    registers: &mut [Block],
    target: usize,
    operands: &[Source; 3],
    slots: &[f64],
    rows: usize,
) {
    let arithmetic = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div);
    let mut places = [0; 3];
    for k in 0..op.operands() {
        places[k] = match operands[k] {
            Source::Register(register) => place(register),
            Source::Slot(_) if arithmetic => k,
            Source::Slot(slot) => {
                registers[k].0[..rows].fill(slots[slot as usize]);
                k
            }
        };
    }
    let (below, rest) = registers.split_at_mut(target);
    let (out, above) = rest.split_at_mut(1);
    let out = &mut out[0].0[..rows];
    let [a, b, c] = [
        read(below, above, places[0]),
        read(below, above, places[1]),
        read(below, above, places[2]),
    ];

    macro_rules! with_a_number {
        ($($op:ident $operator:tt)*) => {
            match (op, operands) {
                $(
                    (Op::$op, &[Source::Slot(slot), ..]) => {
                        let a = slots[slot as usize];
                        for (out, b) in out.iter_mut().zip(b) {
                            *out = a $operator b;
                        }
                    }
                    (Op::$op, &[_, Source::Slot(slot), _]) => {
                        let b = slots[slot as usize];
                        for (out, a) in out.iter_mut().zip(a) {
                            *out = a $operator b;
                        }
                    }
                )*
                _ => op.apply_to_rows(lanes, out, [a, b, c]),
            }
        };
    }
    with_a_number!(Add + Sub - Mul * Div /);
}

/// A register, from among those below and above the one that is being written.
#[inline(always)]
fn read<'r>(below: &'r [Block], above: &'r [Block], place: usize) -> &'r [f64] {
    &(if place < below.len() { &below[place] } else { &above[place - below.len() - 1] }).0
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
