//! What the first lines show: the separator, the header, and what each column seems to hold.

use mle_core::{Error, Result};

use super::number::Clues;
use super::sample::{Sample, has_row_names};
use super::{ReadOptions, Separator};
use crate::names::composed;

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
    pub(super) names: Vec<String>,
    pub(super) has_header: bool,
    /// The bytes and the lines before the first row.
    pub(super) body: (usize, usize),
    /// The first rows.
    pub(super) sample: Vec<Vec<String>>,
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
            sample.promote_comment();
        }
        if sample.records.is_empty() {
            return Err(Error::invalid_data("the input is empty"));
        }
        let first = if options.skip.is_some() { 0 } else { sample.first_of_table() };
        let has_header = options.header.map_or_else(|| sample.has_header(first), Ok)?;
        let (header, rows) =
            (&sample.records[first], &sample.records[first + usize::from(has_header)..]);

        let row_names = has_header && has_row_names(header, rows, sample.separator);
        let names = match (has_header, sample.width().0) {
            (true, _) => {
                let named = header.cells[..header.reach()].iter().map(|cell| column_name(cell));
                row_names.then(String::new).into_iter().chain(named).collect()
            }
            (false, _) if rows.iter().all(|row| row.reach() <= 1) => vec!["x".to_owned()],
            (false, width) => (1..=width).map(|column| format!("x{column}")).collect(),
        };
        let line = header.start.1 + 1;
        let titles = format!("the table begins on line {line}; the text above it was passed over");
        let short =
            "the header has one name too few, so each row's first cell is taken as its name";
        let notes = [(first > 0, titles), (row_names, short.to_owned())];
        Ok(Self {
            separator: sample.separator,
            names,
            has_header,
            body: if has_header { header.end } else { header.start },
            sample: rows
                .iter()
                .map(|row| row.cells.iter().map(|cell| cell.to_string()).collect())
                .collect(),
            notes: notes
                .into_iter()
                .filter_map(|(applies, note)| applies.then_some(note))
                .collect(),
        })
    }

    /// The cells of one column in the first rows.
    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().filter_map(move |row| row.get(column).map(String::as_str))
    }

    /// What the first rows of one column show of its decimal mark.
    pub(super) fn clues(&self, column: usize) -> Clues {
        self.cells(column).filter_map(Clues::of).fold(Clues::default(), Clues::and)
    }
}

fn best_sample<'a>(head: &'a [u8], options: &ReadOptions, skip: usize) -> Sample<'a> {
    let commas_are_decimal = options.decimal == Some(super::Decimal::Comma);
    let mut best: Option<(usize, Sample)> = None;
    for separator in SEPARATORS {
        if let Separator::Byte(byte) = separator
            && (!head.contains(&byte)
                || byte == b',' && commas_are_decimal && !head.contains(&b'"'))
        {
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
