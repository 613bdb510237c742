//! One pass over all blocks, on all threads.

use std::ops::Range;

use mle_core::{Error, Result, chunks};

use super::block::{Grid, Oddities};
use super::number::Style;
use super::{Factor, Rows, TableFile};

/// How one column is parsed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    /// Its position in a row.
    pub(super) field: usize,
    pub(super) as_labels: bool,
    pub(super) style: Style,
    pub(super) allows_infinite: bool,
}

/// Every row of the planned columns. Those of each kind keep the order of the plans.
pub(super) struct Parsed {
    /// The columns of numbers, end to end.
    pub(super) numbers: Vec<f64>,
    pub(super) oddities: Vec<Oddities>,
    pub(super) factors: Vec<Factor>,
    pub(super) rows: Rows,
    pub(super) last_row_name: String,
}

/// A block, and its share of each column.
struct Job<'a> {
    bytes: Range<usize>,
    /// Those that end in it.
    lines: Range<usize>,
    capacity: usize,
    numbers: Vec<&'a mut [f64]>,
    codes: Vec<&'a mut [u32]>,
}

struct Done {
    rows: Rows,
    /// For the columns that had any.
    oddities: Vec<(usize, Oddities)>,
    labels: Vec<Vec<String>>,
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
    for column in numbers.chunks_mut(capacity) {
        jobs.iter_mut()
            .zip(shares(column, &capacities))
            .for_each(|(job, share)| job.numbers.push(share));
    }
    for factor in &mut factors {
        factor.codes = vec![0; capacity];
        jobs.iter_mut()
            .zip(shares(&mut factor.codes, &capacities))
            .for_each(|(job, share)| job.codes.push(share));
    }
    let done = chunks::map(jobs, |job| job.run(file, &number_plans, &label_plans));

    let (mut rows, mut filled, mut start) = (Rows::default(), Vec::new(), 0);
    let mut oddities = vec![Oddities::default(); number_plans.len()];
    let mut last_row_name = None;
    for (done, capacity) in done.into_iter().zip(capacities) {
        let done = done?;
        let range = start..start + done.rows.count();
        for (factor, labels) in factors.iter_mut().zip(done.labels) {
            let known = factor.levels.len() as u32;
            factor.codes[range.clone()].iter_mut().for_each(|code| *code += known);
            factor.levels.extend(labels);
        }
        done.oddities.into_iter().for_each(|(column, more)| oddities[column].merge(more));
        rows.append(&done.rows);
        last_row_name = done.last_row_name.or(last_row_name);
        filled.push(range);
        start += capacity;
    }
    keep_ranges(&mut numbers, capacity, &filled);
    chunks::map(factors.iter_mut().zip(&label_plans), |(factor, plan)| {
        keep_ranges(&mut factor.codes, capacity, &filled);
        factor.tidy(plan.style);
    });
    Ok(Parsed {
        numbers,
        oddities,
        factors,
        rows,
        last_row_name: last_row_name.unwrap_or_default(),
    })
}

fn jobs<'a>(file: &TableFile) -> Vec<Job<'a>> {
    let mut first_line = file.layout.body.1 + 1;
    let job = |block: &super::source::Block| {
        let lines = block.line_ends + usize::from(block.is_unterminated);
        // A row takes a byte for each column, so blank lines reserve no more than their size.
        let capacity = lines.min((block.bytes.len() + 1) / file.layout.names.len());
        let (numbers, codes) = Default::default();
        let job = Job {
            bytes: block.bytes.clone(),
            lines: first_line..first_line + block.line_ends,
            capacity,
            numbers,
            codes,
        };
        first_line += block.line_ends;
        job
    };
    file.blocks.iter().map(job).collect()
}

fn shares<'a, T>(mut column: &'a mut [T], sizes: &[usize]) -> impl Iterator<Item = &'a mut [T]> {
    sizes.iter().filter_map(move |&size| column.split_off_mut(..size))
}

impl Job<'_> {
    fn run(self, file: &TableFile, numbers: &[Plan], labels: &[Plan]) -> Result<Done> {
        let bytes = file.source.get(self.bytes)?;
        let grid = Grid::split(&bytes, self.lines, &file.layout)?;
        if grid.rows.count() > self.capacity {
            return Err(Error::invalid_data("the file changed while it was being read"));
        }
        let oddities = (numbers.iter().zip(self.numbers))
            .map(|(plan, out)| grid.numbers(plan.field, plan.style, plan.allows_infinite, out))
            .enumerate()
            .filter(|(_, oddities)| oddities.missing > 0 || oddities.first_bad.is_some())
            .collect();
        let labels =
            labels.iter().zip(self.codes).map(|(plan, out)| grid.labels(plan.field, out)).collect();
        Ok(Done { oddities, labels, last_row_name: grid.last_row_name(), rows: grid.rows })
    }
}

/// Keeps these rising ranges of rows in each column of `length` rows, and closes the gaps.
pub(super) fn keep_ranges<T: Copy>(columns: &mut Vec<T>, length: usize, ranges: &[Range<usize>]) {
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
}
