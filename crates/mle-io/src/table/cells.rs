//! Lines cut into cells.

use std::borrow::Cow;

use memchr::memchr;
use mle_core::Error;

use super::Separator;
use super::rows::place;
use super::source::line_ends;

/// Where a cell lies in its block, with any quotes and spaces round it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    pub(super) fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }
}

/// A place between records: the bytes and the line ends before it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub(super) bytes: usize,
    pub(super) lines: usize,
}

/// A cell opens with a quote that nothing closes.
#[derive(Debug)]
pub(super) struct OpenQuote;

pub(super) fn open_quote(line: usize) -> Error {
    Error::invalid_data("a cell opens with a quote that is never closed")
        .at(place(line, None))
        .with_remedy("close it, and double any quote inside a quoted cell")
}

/// Walks the records of a block. A record is a line, unless a quoted cell holds a line end.
pub(super) struct Records<'a> {
    bytes: &'a [u8],
    separator: Separator,
    /// Where the next record begins.
    pub(super) at: Position,
}

impl<'a> Records<'a> {
    pub(super) fn new(bytes: &'a [u8], separator: Separator) -> Self {
        Self { bytes, separator, at: Position::default() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.at.bytes >= self.bytes.len()
    }

    /// Appends the cells of the next record. After an error it has moved on by one line.
    pub(super) fn next_into(&mut self, cells: &mut Vec<Span>) -> Result<(), OpenQuote> {
        let (separator, other) = match self.separator {
            Separator::Byte(byte) => (byte, byte),
            Separator::Whitespace => (b' ', b'\t'),
        };
        let runs = self.separator == Separator::Whitespace;
        let is_padding = |byte| matches!(byte, b' ' | b'\t') && (runs || byte != separator);
        let ends_cell = |byte| byte == separator || byte == other || is_line_end(byte);
        let (mut at, mut inner_lines) = (self.at.bytes, 0);
        loop {
            let start = self.find(at, |byte| !is_padding(byte));
            at = start;
            if self.bytes.get(at) == Some(&b'"') {
                let Some((end, lines)) = self.quoted(at, ends_cell) else {
                    self.end_line(self.find(self.at.bytes, is_line_end));
                    return Err(OpenQuote);
                };
                (at, inner_lines) = (end, inner_lines + lines);
            }
            at = self.find(at, ends_cell);
            if !runs || at > start {
                cells.push(Span { start: start as u32, end: at as u32 });
            }
            if self.bytes.get(at).is_none_or(|&byte| is_line_end(byte)) {
                self.at.lines += inner_lines;
                self.end_line(at);
                return Ok(());
            }
            at += 1;
        }
    }

    /// The end of the quotation that opens at `start`, and the line ends inside it.
    fn quoted(&self, start: usize, ends_cell: impl Fn(u8) -> bool) -> Option<(usize, usize)> {
        let mut end = start + 1;
        loop {
            end += memchr(b'"', &self.bytes[end..])? + 1;
            if self.bytes.get(end) != Some(&b'"') {
                break;
            }
            end += 1;
        }
        let inside = &self.bytes[start..end];
        if !inside.iter().any(|&byte| is_line_end(byte)) {
            return Some((end, 0));
        }
        // Two stray quotes on different lines must not swallow the rows between them.
        let rest = &self.bytes[end..self.find(end, ends_cell)];
        rest.trim_ascii().is_empty().then(|| (end, line_ends(inside)))
    }

    fn find(&self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = &self.bytes[from..];
        from + rest.iter().position(|&byte| wanted(byte)).unwrap_or(rest.len())
    }

    fn end_line(&mut self, at: usize) {
        let length = if self.bytes[at..].starts_with(b"\r\n") { 2 } else { 1 };
        self.at.lines += usize::from(at < self.bytes.len());
        self.at.bytes = (at + length).min(self.bytes.len());
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// What a cell says, without its quotes and the spaces round it.
pub(super) fn text(cell: &[u8]) -> Cow<'_, str> {
    fn trim(text: &str) -> &str {
        // 0x1a ends a DOS file, and files joined end to end keep their byte-order marks.
        text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c))
    }
    let Ok(cell) = str::from_utf8(cell) else { return String::from_utf8_lossy(cell) };
    let cell = trim(cell);
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map(trim) {
        Some(inside) if inside.contains(['"', '\r']) => {
            inside.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into()
        }
        inside => inside.unwrap_or(cell).into(),
    }
}

pub(super) fn is_empty(cell: &[u8]) -> bool {
    !cell.first().is_some_and(|&byte| byte > b'"' && byte.is_ascii()) && text(cell).is_empty()
}
