//! One block of lines, parsed straight into its share of each column.

use mle_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::cells::{self, Records, Span};
use super::layout::Layout;
use super::number::{self, Clues, Style};
use super::rows::{Rows, place};
use super::{Decimal, open_quote};
use crate::names::{counted, excerpt};

/// The cells of a block's rows, row after row.
pub(super) struct Grid<'a> {
    bytes: &'a [u8],
    cells: Vec<Span>,
    width: usize,
    pub(super) rows: Rows,
}

/// What a column of numbers held besides them.
#[derive(Clone, Debug, Default)]
pub(super) struct Oddities {
    pub(super) missing: usize,
    /// Cells that are numbers in no style.
    pub(super) words: usize,
    /// What the numbers in another style show.
    pub(super) clues: Clues,
    /// The line and text of the first cell that could not be read.
    pub(super) first_bad: Option<(usize, String)>,
}

impl Oddities {
    pub(super) fn merge(&mut self, later: Self) {
        self.missing += later.missing;
        self.words += later.words;
        self.clues = self.clues.and(later.clues);
        self.first_bad = self.first_bad.take().or(later.first_bad);
    }
}

impl<'a> Grid<'a> {
    pub(super) fn split(bytes: &'a [u8], first_line: usize, layout: &Layout) -> Result<Self> {
        let width = layout.names.len();
        let mut grid = Self { bytes, cells: Vec::new(), width, rows: Rows::default() };
        let mut records = Records::new(bytes, layout.separator);
        while !records.is_done() {
            let (start, line, before) = (records.at, first_line + records.line, grid.cells.len());
            records.next_into(&mut grid.cells).map_err(|_| open_quote(line))?;
            let record = &grid.cells[before..];
            let is_empty = |span: &Span| cells::is_empty(span.of(bytes));
            let is_comment =
                bytes[start..].starts_with(b"# ") && (record.len() != width || width == 1);
            // Alone on its line, `""` is how a missing value is written.
            let is_blank = record.iter().all(is_empty) && !(width == 1 && bytes[start] == b'"');
            if is_comment || is_blank {
                grid.cells.truncate(before);
                continue;
            }
            if record.len() < width || !record[width..].iter().all(is_empty) {
                return Err(
                    ragged(&bytes[start..records.at], record.len(), layout).at(place(line, None))
                );
            }
            grid.cells.truncate(before + width);
            grid.rows.push(line, 1);
        }
        Ok(grid)
    }

    fn column(&self, field: usize) -> impl Iterator<Item = Span> {
        self.cells.iter().skip(field).step_by(self.width).copied()
    }

    /// The first cell of the last row.
    pub(super) fn last_row_name(&self) -> Option<String> {
        self.column(0).last().map(|span| cells::text(span.of(self.bytes)).into_owned())
    }

    /// Fills `out` with a column's numbers, and NaN where there is none.
    pub(super) fn numbers(
        &self,
        field: usize,
        style: Style,
        infinite: bool,
        out: &mut [f64],
    ) -> Oddities {
        let mut oddities = Oddities::default();
        for (row, (span, out)) in self.column(field).zip(out).enumerate() {
            let cell = span.of(self.bytes);
            if style.decimal == Decimal::Point
                && let Ok(x) = fast_float2::parse::<f64, _>(cell)
                && x.is_finite()
            {
                *out = x;
                continue;
            }
            let text = cells::text(cell);
            let value = style.parse(&text).or_else(|| number::logical(&text));
            *out = value.filter(|x| infinite || x.is_finite()).unwrap_or(f64::NAN);
            if !out.is_nan() {
                continue;
            }
            if number::is_missing(&text) {
                oddities.missing += 1;
                continue;
            }
            match Clues::of(&text) {
                Some(clues) => oddities.clues = oddities.clues.and(clues),
                None => oddities.words += 1,
            }
            oddities.first_bad.get_or_insert_with(|| (self.rows.line(row), excerpt(&text)));
        }
        oddities
    }

    /// Fills `out` with positions among the distinct cells of a column, and returns those.
    pub(super) fn labels(&self, field: usize, out: &mut [u32]) -> Vec<String> {
        let (mut codes, mut labels) = (FxHashMap::default(), Vec::new());
        for (span, out) in self.column(field).zip(out) {
            let cell = span.of(self.bytes);
            *out = *codes.entry(cell).or_insert_with(|| {
                labels.push(cells::text(cell).into_owned());
                labels.len() as u32 - 1
            });
        }
        labels
    }
}

fn ragged(line: &[u8], cells: usize, layout: &Layout) -> Error {
    let (line, width) = (excerpt(String::from_utf8_lossy(line).trim()), layout.names.len());
    let (has, needs) = (counted(cells, "cell"), counted(width, "column"));
    let remedy = if cells > width {
        "put quotes round any cell that holds the separator, or state the separator"
    } else {
        "write `NA` for each missing value, or remove the line"
    };
    Error::invalid_data(format!("the row `{line}` has {has}, but the table has {needs}"))
        .with_remedy(remedy)
}
