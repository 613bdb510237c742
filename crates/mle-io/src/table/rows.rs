//! Where the rows of a table came from.

use mle_core::Error;

/// The file line of every row that was kept, and what was noticed on the way.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    runs: Vec<Run>,
    count: usize,
    pub(super) dropped: usize,
    pub(crate) notes: Vec<String>,
}

/// Up to 64 lines from `line` on, with a bit for each on which a row begins. The first is `row`.
#[derive(Clone, Copy, Debug)]
struct Run {
    row: usize,
    line: usize,
    bits: u64,
}

impl Run {
    fn lines(self) -> impl Iterator<Item = usize> {
        let rests =
            std::iter::successors(Some(self.bits), |bits| Some(bits & bits.wrapping_sub(1)));
        rests
            .take_while(|&bits| bits != 0)
            .map(move |bits| self.line + bits.trailing_zeros() as usize)
    }
}

impl Rows {
    /// How many rows were kept.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many rows were left out for a missing value.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// What the user should know, such as labels that differ only in letter case.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The line of the file on which a kept row begins. The first line is 1.
    pub fn line(&self, row: usize) -> usize {
        let run = self.runs[..self.runs.partition_point(|run| run.row <= row)].last();
        run.and_then(|run| run.lines().nth(row - run.row)).unwrap_or(0)
    }

    /// [`Self::line`] for every row.
    pub fn lines(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().flat_map(|run| run.lines())
    }

    /// Places an error that names a row at "line 23, column `x`". Any other is returned as it is.
    pub fn locate(&self, error: Error, column: Option<&str>) -> Error {
        match error.row().filter(|&row| row < self.count).map(|row| self.line(row)) {
            Some(line) => error.at(place(line, column)),
            None => error,
        }
    }

    /// Places an error at this row's line.
    pub(crate) fn at(&self, row: usize, column: Option<&str>, error: Error) -> Error {
        self.locate(error.at_row(row), column)
    }

    /// Adds `count` rows on consecutive lines.
    pub(super) fn push(&mut self, line: usize, count: usize) {
        for done in (0..count).step_by(64) {
            let (line, count) = (line + done, (count - done).min(64));
            let bits = u64::MAX >> (64 - count);
            match self.runs.last_mut() {
                Some(last) if (last.line..=last.line + 64 - count).contains(&line) => {
                    last.bits |= bits << (line - last.line)
                }
                _ => self.runs.push(Run { row: self.count, line, bits }),
            }
            self.count += count;
        }
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.runs.extend(other.runs.iter().map(|&run| Run { row: self.count + run.row, ..run }));
        self.count += other.count;
    }
}

pub(super) fn place(line: usize, column: Option<&str>) -> String {
    match column {
        Some(column) => format!("line {line}, column `{}`", crate::names::excerpt(column)),
        None => format!("line {line}"),
    }
}
