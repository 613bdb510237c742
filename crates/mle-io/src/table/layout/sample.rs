//! The first records under one separator: how well it fits, and where the table begins.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::SAMPLE;
use crate::table::Separator;
use crate::table::cells::{self, Position, Records, Span};
use crate::table::number::{self, is_value, is_word};

/// How many cells at each end of a record they rest on.
const CELLS: usize = 128;

/// How far down a header is looked for.
const MAX_TITLES: usize = 20;

#[derive(Clone)]
pub(super) struct Record<'a> {
    /// Its cells, but for the middle of a very wide record.
    pub(super) cells: Vec<Cow<'a, str>>,
    /// The number of cells, with and without any empty ones at the end.
    pub(super) width: usize,
    pub(super) reach: usize,
    /// Where it begins, and where whatever follows it does.
    pub(super) start: Position,
    pub(super) end: Position,
    pub(super) opens_with_quote: bool,
    after_blank: bool,
}

impl Record<'_> {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// The position in the whole record of one of its `cells`.
    pub(super) fn field(&self, cell: usize) -> usize {
        if cell < CELLS { cell } else { cell + self.width - self.cells.len() }
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Such as `#DIV/0!`, which begins as a comment does.
pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    let is_code =
        text.ends_with(['!', '?']) && !text.contains(|c: char| c.is_lowercase() || c == ' ');
    text.starts_with('#') && (is_code || text == "#N/A")
}

/// The first records under one separator.
pub(super) struct Sample<'a> {
    pub(super) separator: Separator,
    /// The last of the `#` lines at the top.
    comment: Option<Record<'a>>,
    pub(super) records: Vec<Record<'a>>,
}

impl<'a> Sample<'a> {
    pub(super) fn new(head: &'a [u8], separator: Separator, skip: usize) -> Self {
        let mut sample = Self { separator, comment: None, records: Vec::new() };
        let (mut walk, mut after_blank) = (Records::new(head, separator), false);
        let mut spans = Vec::new();
        while !walk.is_done() && !sample.is_full() {
            let start = walk.at;
            spans.clear();
            if walk.next_into(&mut spans).is_err() {
                spans.push(Span { start: start.bytes as u32, end: walk.at.bytes as u32 });
            }
            let width = spans.len();
            let last = spans.iter().rposition(|span| !cells::is_empty(span.of(head)));
            if width > 2 * CELLS {
                spans.drain(CELLS..width - CELLS);
            }
            let record = Record {
                cells: spans.iter().map(|span| cells::text(span.of(head))).collect(),
                width,
                reach: last.map_or(0, |last| last + 1),
                start,
                end: walk.at,
                opens_with_quote: head[start.bytes] == b'"',
                after_blank,
            };
            after_blank = record.reach == 0;
            match head[start.bytes] {
                _ if after_blank || start.lines < skip => {}
                b'#' if sample.records.is_empty() && !is_spreadsheet_error(record.cell(0)) => {
                    sample.comment = Some(record)
                }
                _ => sample.records.push(record),
            }
        }
        sample
    }

    /// A few records will do where they are very wide.
    fn is_full(&self) -> bool {
        let (count, width) = (self.records.len(), self.records.last().map_or(0, |last| last.width));
        count >= SAMPLE || count >= 6 && count * width > 50_000
    }

    /// The commonest number of cells, and how many records have it.
    pub(super) fn width(&self) -> (usize, usize) {
        let mut counts = BTreeMap::new();
        for (index, record) in self.records.iter().enumerate() {
            let (count, last) = counts.entry(record.width).or_insert((0, 0));
            (*count, *last) = (*count + 1, index);
        }
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
        commonest.map_or((0, 0), |(width, (count, _))| (width, count))
    }

    /// How many records speak for this separator.
    pub(super) fn support(&self) -> usize {
        let (width, count) = self.width();
        let cells = || self.records.iter().flat_map(|record| &record.cells);
        let is_refuted = match self.separator {
            _ if width < 2 => true,
            Separator::Whitespace => {
                cells().filter(|cell| cell.ends_with([',', ';'])).count() >= count
                    || self.is_one_column(width)
            }
            Separator::Byte(b',') => self.is_one_column(width),
            Separator::Byte(_) => false,
        };
        if is_refuted { 0 } else { count }
    }

    /// Whether the separator only cuts up the values of one column, such as `1,5` or `New York`.
    fn is_one_column(&self, width: usize) -> bool {
        let first_wide = self.records.iter().position(|record| record.width > 1).unwrap_or(0);
        let header = self.records.iter().find(|record| record.width == width);
        let (rows, last) = (&self.records[first_wide..], &self.records[self.records.len() - 1]);
        let has_numbers = last.cells.iter().any(|cell| is_value(cell));
        let is_named = |header: &Record| header.cells.iter().all(|cell| !is_value(cell));
        let whole = |row: &Record| number::is_number(&row.cells.join(","));
        // Words are cells only if every row has as many, the header included.
        if self.separator == Separator::Whitespace && !has_numbers {
            return rows.iter().any(|row| row.width != width)
                || (first_wide > 0 && !rows[0].opens_with_quote && !rows[0].after_blank);
        }
        // Names above numbers make a table, unless several rows are one number, as under `mass, in kg`.
        if header.is_some_and(is_named) && has_numbers {
            return self.separator == Separator::Byte(b',')
                && header.is_some_and(|header| header.reach > 1)
                && self.records.iter().filter(|row| row.width == 1 && whole(row)).count() > 1;
        }
        // Otherwise some line has one cell, and the first cells are no row names.
        let is_narrow = |row: &Record| row.width == 1;
        let is_cut = self.separator == Separator::Whitespace
            || rows.iter().filter(|row| whole(row)).count() * 2 > rows.len();
        is_cut
            && self.records.iter().any(is_narrow)
            && !(rows[0].opens_with_quote || counts_up(rows))
    }

    /// The columns that mostly hold numbers, and how many columns hold anything.
    pub(super) fn columns(&self) -> (Vec<usize>, usize) {
        let rows = &self.records[self.records.len() / 2..];
        let rows = &rows[rows.len().saturating_sub(8)..];
        let count = |column, test: fn(&str) -> bool| {
            rows.iter().filter(|row| test(row.cell(column))).count()
        };
        let width = self.width().0.min(2 * CELLS);
        let numeric = (0..width).filter(|&j| count(j, is_value) > count(j, is_word)).collect();
        (numeric, (0..width).filter(|&j| count(j, |cell| !cell.is_empty()) > 0).count())
    }

    /// The first record that is no title: of those above the first row of data, the one that names
    /// the most columns.
    pub(super) fn first_of_table(&self) -> usize {
        let (numeric, used) = self.columns();
        let top = &self.records[..self.records.len().min(MAX_TITLES)];
        let is_data = |record: &Record| {
            2 * record.filled() > used && numeric.iter().any(|&j| is_value(record.cell(j)))
        };
        let names_all = |record: &Record| {
            record.filled() >= used && numeric.iter().all(|&j| is_word(record.cell(j)))
        };
        let is_remark =
            |record: &Record| is_word(record.cell(0)) && (record.filled() <= 2 || !is_data(record));
        if used == 1 && self.width().0 == 1 {
            return self.first_of_column(!numeric.is_empty());
        }
        // `Source,Lab 3`, a blank line, and then the header.
        let remarks = top.iter().take_while(|record| is_remark(record)).count();
        let start = (1..top.len().min(remarks + 1))
            .filter(|&i| top[..i].iter().all(|above| above.cells != top[i].cells))
            .rfind(|&i| !numeric.is_empty() && top[i].after_blank && names_all(&top[i]))
            .unwrap_or(0);
        let data = (start..top.len()).find(|&i| is_data(&top[i]));
        // A column of row names counts as named.
        let named = |i: usize| {
            let rows = &self.records[i + 1..];
            let heads_row_names = top[i].cells.len() + 1 == used
                && data.map_or(counts_up(rows), |data| data == i + 1);
            used.min(top[i].filled() + usize::from(top[i].cell(0).is_empty() || heads_row_names))
        };
        let fullest = (start..data.unwrap_or(top.len())).rev().max_by_key(|&i| named(i));
        fullest.filter(|&i| 2 * named(i) > used).or(data).unwrap_or(start)
    }

    /// With one column only its words tell a title: several of them, above a line that is a name.
    fn first_of_column(&self, is_numeric: bool) -> usize {
        let is_name = |text: &str| is_word(text) && text.starts_with(char::is_alphabetic);
        let is_title = |pair: &[Record]| {
            let title = pair[0].cells.join(" ");
            let (is_phrase, is_set_off) = (title.contains(' '), pair[1].after_blank);
            let could_be = if is_numeric { is_word(&title) } else { is_phrase };
            could_be && (is_set_off || is_phrase && is_numeric)
        };
        let titles = self.records.windows(2).take(MAX_TITLES).take_while(|pair| is_title(pair));
        (1..=titles.count()).rfind(|&i| is_name(self.records[i].cell(0))).unwrap_or(0)
    }

    /// Takes `# x,y` as the header where the rows follow it at once, as NumPy writes them.
    pub(super) fn promote_comment(&mut self, head: &'a [u8]) {
        let Some(comment) = self.comment.take() else { return };
        let width = self.width().0;
        let marks =
            head[comment.start.bytes..].iter().take_while(|byte| b"# ".contains(byte)).count();
        let mut start = comment.start.bytes + marks;
        if self.separator != Separator::Whitespace && comment.width > width {
            // As in `#,x,y` above two columns.
            start += usize::from(comment.cell(0).trim_matches(['#', ' ']).is_empty());
        }
        let line = &head[start.min(comment.end.bytes)..comment.end.bytes];
        let Some(bare) = Sample::new(line, self.separator, 0).records.pop() else { return };
        let is_data =
            |first: &Record| first.width == width && first.cells.iter().any(|cell| is_value(cell));
        if self.records.first().is_some_and(is_data)
            // In `# x y`, the `#` may head a column of row numbers.
            && (bare.width == width || comment.width == width)
            && (width > 1 || !bare.cell(0).contains(' '))
        {
            let start = Position { bytes: start, ..comment.start };
            self.records.insert(0, Record { start, end: comment.end, ..bare });
        }
    }
}

/// Whether the first cells run 0, 1, 2… or 1, 2, 3….
pub(super) fn counts_up(rows: &[Record]) -> bool {
    let from = |first: usize| rows.iter().zip(first..).all(|(row, n)| row.cell(0).parse() == Ok(n));
    rows.len() > 1 && (from(0) || from(1))
}
