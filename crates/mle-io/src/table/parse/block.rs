//! One block of lines, parsed straight into its share of each column.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mle_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::{decimals, quick};
use crate::names::{counted, excerpt};
use crate::table::cells::{self, Records, Span, open_quote};
use crate::table::layout::Layout;
use crate::table::number::{self, Clues, Style};
use crate::table::rows::{Rows, place};
use crate::table::{Decimal, Separator};

/// The cells of a block's rows, row after row.
pub(super) struct Grid<'a> {
    bytes: &'a [u8],
    cells: Vec<Span>,
    width: usize,
    pub(super) rows: Rows,
}

/// The distinct cells of a column, numbered in the order in which the threads met them.
pub(super) type Codes = Mutex<FxHashMap<Box<str>, u32>>;

/// What a column of numbers held besides them.
#[derive(Clone, Debug, Default)]
pub(in crate::table) struct Oddities {
    pub(in crate::table) missing: usize,
    /// Cells that are numbers in no style.
    pub(in crate::table) words: usize,
    /// What the numbers in another style show.
    pub(in crate::table) clues: Clues,
    /// The line and text of the first cell that could not be read.
    pub(in crate::table) first_bad: Option<(usize, String)>,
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
    pub(super) fn split(bytes: &'a [u8], lines: Range<usize>, layout: &Layout) -> Result<Self> {
        let width = layout.names.len();
        let mut grid = Self { bytes, cells: Vec::new(), width, rows: Rows::default() };
        let separator = match layout.separator {
            Separator::Byte(byte) => Some(byte),
            // Single spaces, as programs write them, split like any other separator.
            Separator::Whitespace => memchr::memchr(b'\t', bytes).is_none().then_some(b' '),
        };
        let is_sound = |cells: &Vec<Span>| {
            layout.separator != Separator::Whitespace
                || cells.iter().all(|cell| cell.start < cell.end)
        };
        let cells =
            separator.and_then(|separator| quick::split(bytes, separator, width, lines.len()));
        if let Some(cells) = cells.filter(is_sound) {
            grid.rows.push(lines.start, lines.len());
            return Ok(Self { cells, ..grid });
        }
        let mut records = Records::new(bytes, layout.separator);
        while !records.is_done() {
            let (start, line, before) =
                (records.at.bytes, lines.start + records.at.lines, grid.cells.len());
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
                return Err(ragged(&bytes[start..records.at.bytes], record.len(), layout)
                    .at(place(line, None)));
            }
            grid.cells.truncate(before + width);
            grid.rows.push(line, 1);
        }
        Ok(grid)
    }

    fn column(&self, field: usize) -> impl Iterator<Item = Span> {
        self.cells.chunks_exact(self.width).map(move |row| row[field])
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
        let mark = if style.decimal == Decimal::Point { b'.' } else { b',' };
        let out = &mut out[..self.rows.count()];
        decimals::parse(self.bytes, self.column(field), mark, out);
        for (row, out) in out.iter_mut().enumerate().filter(|(_, out)| out.is_nan()) {
            *out = self.number(row, field, style, infinite, &mut oddities);
        }
        oddities
    }

    fn number(
        &self,
        row: usize,
        field: usize,
        style: Style,
        infinite: bool,
        oddities: &mut Oddities,
    ) -> f64 {
        let cell = self.cells[row * self.width + field].of(self.bytes).trim_ascii();
        let bare =
            cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\"")).unwrap_or(cell);
        if style.decimal == Decimal::Point
            && let Ok(x) = fast_float2::parse::<f64, _>(bare)
            && x.is_finite()
        {
            return x;
        }
        let text = cells::text(cell);
        if number::is_missing(&text) {
            oddities.missing += 1;
            return f64::NAN;
        }
        let value = number::logical(&text).or_else(|| style.parse(&text));
        value.filter(|x| infinite || x.is_finite()).unwrap_or_else(|| {
            match Clues::of(&text) {
                Some(clues) => oddities.clues = oddities.clues.and(clues),
                None => oddities.words += 1,
            }
            oddities.first_bad.get_or_insert_with(|| (self.rows.line(row), excerpt(&text)));
            f64::NAN
        })
    }

    /// Fills `out` with the codes of a column's cells, and adds the new ones to `known`.
    pub(super) fn labels(&self, field: usize, known: &Codes, out: &mut [u32]) {
        let (mut positions, mut labels) = (FxHashMap::default(), Vec::new());
        for (span, out) in self.column(field).zip(&mut *out) {
            let cell = span.of(self.bytes);
            *out = *positions.entry(cell).or_insert_with(|| {
                labels.push(cells::text(cell));
                labels.len() as u32 - 1
            });
        }
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let code = |label: &str| {
            let next = known.len() as u32;
            known.get(label).copied().unwrap_or_else(|| *known.entry(label.into()).or_insert(next))
        };
        let codes: Vec<u32> = labels.iter().map(AsRef::as_ref).map(code).collect();
        drop(known);
        out[..self.rows.count()].iter_mut().for_each(|out| *out = codes[*out as usize]);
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
