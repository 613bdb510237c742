//! One pass over all blocks, on all threads.

mod block;
mod decimals;
mod quick;

use std::ops::Range;
use std::sync::PoisonError;

use mle_core::{Error, Result, chunks};
use rustc_hash::FxHashMap;

use super::columns::Slot;
use super::number::Style;
use super::{Factor, Rows, Table, TableFile};
pub(super) use block::Oddities;
use block::{Codes, Grid};
pub(super) use quick::has_odd_quotes;

/// How one column is parsed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    /// Its position in a row.
    pub(super) field: usize,
    pub(super) as_labels: bool,
    pub(super) style: Style,
    pub(super) allows_infinite: bool,
}

/// Every row of the planned columns, as yet without their names.
pub(super) struct Parsed {
    pub(super) table: Table,
    /// For each column of numbers.
    pub(super) oddities: Vec<Oddities>,
    pub(super) last_row_name: String,
}

/// A share of a column takes the room of two numbers, so very wide rows are parsed several to a job.
const FEWEST_ROWS: usize = 16;

/// Consecutive blocks, and their share of each column.
#[derive(Default)]
struct Job<'a> {
    /// The bytes of each, and the lines that end in it.
    blocks: Vec<(Range<usize>, Range<usize>)>,
    capacity: usize,
    numbers: Vec<&'a mut [f64]>,
    codes: Vec<&'a mut [u32]>,
}

#[derive(Default)]
struct Done {
    rows: Rows,
    /// For the columns that had any.
    oddities: FxHashMap<usize, Oddities>,
    last_row_name: Option<String>,
}

pub(super) fn parse(file: &TableFile, plans: &[Plan]) -> Result<Parsed> {
    let (label_plans, number_plans): (Vec<Plan>, Vec<Plan>) =
        plans.iter().partition(|plan| plan.as_labels);
    let mut jobs = jobs(file);
    let capacities: Vec<usize> = jobs.iter().map(|job| job.capacity).collect();
    let capacity = capacities.iter().sum::<usize>().max(1);
    let mut numbers = crate::zeros(capacity * number_plans.len())?;
    let mut factors = vec![Factor::default(); label_plans.len()];
    for mut column in numbers.chunks_mut(capacity) {
        jobs.iter_mut().for_each(|job| job.numbers.extend(column.split_off_mut(..job.capacity)));
    }
    for factor in &mut factors {
        factor.codes = vec![0; capacity];
        let mut column = &mut factor.codes[..];
        jobs.iter_mut().for_each(|job| job.codes.extend(column.split_off_mut(..job.capacity)));
    }
    let label_plans: Vec<_> =
        label_plans.into_iter().map(|plan| (plan, Codes::default())).collect();
    let done = chunks::map(jobs, |job| job.run(file, &number_plans, &label_plans));

    let (mut rows, mut filled, mut start) = (Rows::default(), Vec::new(), 0);
    let mut oddities = vec![Oddities::default(); number_plans.len()];
    let mut last_row_name = None;
    for (done, capacity) in done.into_iter().zip(capacities) {
        let done = done?;
        done.oddities.into_iter().for_each(|(column, more)| oddities[column].merge(more));
        rows.append(&done.rows);
        last_row_name = done.last_row_name.or(last_row_name);
        filled.push(start..start + done.rows.count());
        start += capacity;
    }
    keep_ranges(&mut numbers, capacity, &filled);
    chunks::map(factors.iter_mut().zip(label_plans), |(factor, (plan, codes))| {
        keep_ranges(&mut factor.codes, capacity, &filled);
        let cells = codes.into_inner().unwrap_or_else(PoisonError::into_inner);
        factor.set_levels(cells, plan.style);
    });
    let (mut number_slots, mut factor_slots) = ((0..).map(Slot::Numbers), (0..).map(Slot::Factor));
    let slot = |plan: &Plan| if plan.as_labels { factor_slots.next() } else { number_slots.next() };
    let slots = plans.iter().filter_map(slot).collect();
    let table = Table { names: Vec::new(), slots, numbers, factors, rows };
    Ok(Parsed { table, oddities, last_row_name: last_row_name.unwrap_or_default() })
}

fn jobs<'a>(file: &TableFile) -> Vec<Job<'a>> {
    let (mut jobs, mut first_line) = (Vec::new(), file.layout.body.lines + 1);
    for block in &file.blocks {
        let mut job = jobs.pop_if(|job: &mut Job| job.capacity < FEWEST_ROWS).unwrap_or_default();
        let lines = block.line_ends + usize::from(block.is_unterminated);
        // A row takes a byte for each column, so blank lines reserve no more than their size.
        job.capacity += lines.min((block.bytes.len() + 1) / file.layout.names.len());
        job.blocks.push((block.bytes.clone(), first_line..first_line + block.line_ends));
        jobs.push(job);
        first_line += block.line_ends;
    }
    jobs
}

impl Job<'_> {
    fn run(mut self, file: &TableFile, numbers: &[Plan], labels: &[(Plan, Codes)]) -> Result<Done> {
        let mut done = Done::default();
        for (bytes, lines) in self.blocks {
            let bytes = file.source.get(bytes)?;
            let (grid, start) = (Grid::split(&bytes, lines, &file.layout)?, done.rows.count());
            if start + grid.rows.count() > self.capacity {
                return Err(Error::invalid_data("the file changed while it was being read"));
            }
            for (column, (plan, out)) in numbers.iter().zip(&mut self.numbers).enumerate() {
                let found =
                    grid.numbers(plan.field, plan.style, plan.allows_infinite, &mut out[start..]);
                if found.missing > 0 || found.first_bad.is_some() {
                    done.oddities.entry(column).or_default().merge(found);
                }
            }
            for ((plan, known), out) in labels.iter().zip(&mut self.codes) {
                grid.labels(plan.field, known, &mut out[start..]);
            }
            done.rows.append(&grid.rows);
            done.last_row_name = grid.last_row_name().or(done.last_row_name);
        }
        Ok(done)
    }
}

/// Keeps these rising ranges of rows in each column of `length` rows, and closes the gaps.
fn keep_ranges<T: Copy>(columns: &mut Vec<T>, length: usize, ranges: &[Range<usize>]) {
    let mut end = 0;
    for column in (0..columns.len()).step_by(length.max(1)) {
        for range in ranges {
            if column + range.start != end {
                columns.copy_within(column + range.start..column + range.end, end);
            }
            end += range.len();
        }
    }
    columns.truncate(end);
    columns.shrink_to_fit();
}
