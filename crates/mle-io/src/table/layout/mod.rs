//! What the first lines show: the separator, the header, and where the rows begin.

mod header;
mod sample;

use mle_core::{Error, Result};

use super::cells::{self, Position, Records};
use super::number::Clues;
use super::{ReadOptions, Separator};
use crate::names::{NameIndex, composed};
use header::has_row_names;
use sample::{Record, Sample};

/// How many records the guesses rest on.
pub(super) const SAMPLE: usize = 60;

/// In order of preference: a comma inside cells is common, and a tab is not.
const SEPARATORS: [Separator; 5] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b','),
    Separator::Byte(b'|'),
    Separator::Whitespace,
];

/// Splits nothing, for a file of one column.
const WHOLE_LINES: Separator = Separator::Byte(b'\n');

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) separator: Separator,
    /// A name for each cell of a row. That of row names or an index is empty.
    pub(super) names: NameIndex,
    pub(super) has_header: bool,
    /// Where the first row begins.
    pub(super) body: Position,
    /// The length in bytes of the first rows, and what they show of the decimal mark.
    pub(super) sampled: usize,
    pub(super) clues: Clues,
    /// The field and text of a unit, if the first row seems to be one of units.
    pub(super) unit: Option<(usize, String)>,
    /// Whether it was only guessed that the header is no title, and that it is no row.
    pub(super) may_be_title: bool,
    pub(super) may_be_row: bool,
    pub(super) notes: Vec<String>,
}

/// The separator that a first line such as `sep=;` declares.
fn declared_separator(head: &[u8]) -> Option<Separator> {
    match head.strip_prefix(b"\"").unwrap_or(head) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, ..] if byte.is_ascii() => {
            Some(Separator::Byte(*byte))
        }
        _ => None,
    }
}

impl Layout {
    pub(super) fn guess(head: &[u8], options: &ReadOptions) -> Result<Self> {
        let declared = declared_separator(head);
        let skip = options.skip.unwrap_or(0).max(usize::from(declared.is_some()));
        let mut sample = match options.separator.or(declared) {
            Some(separator) => Sample::new(head, separator, skip),
            None => best_sample(head, options, skip),
        };
        if options.header != Some(false) {
            sample.promote_comment(head);
        }
        if sample.records.is_empty() {
            return Err(Error::invalid_data("the input is empty"));
        }
        let first = if options.skip.is_some() { 0 } else { sample.first_of_table() };
        let mut notes = Vec::new();
        let has_header = options.header.map_or_else(|| sample.has_header(first, &mut notes), Ok)?;
        let (header, rows) =
            (&sample.records[first], &sample.records[first + usize::from(has_header)..]);

        let row_names = has_header && has_row_names(header, rows, sample.separator);
        let names = match (has_header, sample.width().0) {
            (true, _) => header_names(head, header, sample.separator, row_names),
            (false, _) if rows.iter().all(|row| row.reach <= 1) => NameIndex::new(["x"]),
            (false, width) => NameIndex::new((1..=width).map(|column| format!("x{column}"))),
        };
        if names.names().next().is_none() {
            return Err(Error::invalid_data("no column has a name").with_remedy("add a header"));
        }
        if first > 0 {
            let line = header.start.lines + 1;
            notes.push(format!(
                "the table begins on line {line}; the text above it was passed over"
            ));
        }
        if row_names {
            let note =
                "the header has one name too few, so each row's first cell is taken as its name";
            notes.push(note.to_owned());
        }
        let body = if has_header { header.end } else { header.start };
        let cells = rows.iter().flat_map(|row| &row.cells);
        Ok(Self {
            separator: sample.separator,
            has_header,
            body,
            sampled: rows.last().map_or(0, |last| last.end.bytes - body.bytes),
            clues: cells.filter_map(|cell| Clues::of(cell)).fold(Clues::default(), Clues::and),
            unit: rows.first().filter(|_| has_header).and_then(|row| sample.unit_in(row)),
            may_be_title: has_header && options.skip.is_none(),
            may_be_row: has_header && options.header.is_none(),
            names,
            notes,
        })
    }
}

fn header_names(head: &[u8], header: &Record, separator: Separator, row_names: bool) -> NameIndex {
    let (bytes, mut spans) = (&head[header.start.bytes..header.end.bytes], Vec::new());
    if Records::new(bytes, separator).next_into(&mut spans).is_err() {
        spans.push(cells::Span { start: 0, end: bytes.len() as u32 });
    }
    let names =
        spans.iter().take(header.reach).map(|span| column_name(&cells::text(span.of(bytes))));
    NameIndex::new(row_names.then(String::new).into_iter().chain(names))
}

fn best_sample<'a>(head: &'a [u8], options: &ReadOptions, skip: usize) -> Sample<'a> {
    let commas_are_decimal = options.decimal == Some(super::Decimal::Comma);
    let mut best: Option<(usize, Sample)> = None;
    for separator in SEPARATORS {
        let is_possible = match separator {
            Separator::Byte(b',') if commas_are_decimal && !head.contains(&b'"') => false,
            Separator::Byte(byte) => head.contains(&byte),
            Separator::Whitespace => memchr::memchr2(b' ', b'\t', head).is_some(),
        };
        if !is_possible {
            continue;
        }
        let sample = Sample::new(head, separator, skip);
        let support = sample.support();
        if support > best.as_ref().map_or(0, |best| best.0) {
            best = Some((support, sample));
        }
    }
    best.map_or_else(|| Sample::new(head, WHOLE_LINES, skip), |best| best.1)
}

/// pandas calls its index `Unnamed: 0` once a file has been read and written again.
fn column_name(cell: &str) -> String {
    if cell.starts_with("Unnamed: 0") { String::new() } else { composed(cell) }
}
