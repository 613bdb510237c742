//! Text tables as people save them.
//!
//! [`TableFile`] finds the encoding, the separator and the header. [`TableFile::read`] then parses
//! only the columns that are selected. What could be read two ways is an error that names its line.
//!
//! ```
//! use mle_io::table::{ReadOptions, Select, TableFile};
//!
//! let text = "Trial 7\n\ndose;group\n1,5;b\n2,25;a\nNA;a\n";
//! let file = TableFile::from_reader(text.as_bytes(), &ReadOptions::default())?;
//! let table = file.read(&[Select::numbers("dose"), Select::guess("group")])?;
//!
//! assert_eq!(table.numbers("dose")?, [1.5, 2.25]);
//! assert_eq!(table.factor("group")?.levels, ["a", "b"]);
//! assert_eq!((table.rows().line(0), table.rows().dropped()), (4, 1));
//! # Ok::<(), mle_core::Error>(())
//! ```

mod block;
mod cells;
mod columns;
mod decimals;
mod doubts;
mod factor;
mod guesses;
mod header;
mod layout;
mod number;
mod parse;
mod quick;
mod read;
mod rows;
mod sample;
mod select;
mod source;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mle_core::{Error, Result, text};

use crate::names::unknown_name;
use cells::{Position, Records};
pub use columns::{Column, Table};
pub use factor::Factor;
use layout::Layout;
pub use rows::Rows;
pub use select::{Kind, Select};
use source::{Block, Source};

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// The longest that a row with line ends inside quotes is sure to be read.
const MAX_QUOTED_BYTES: usize = 1 << 20;

/// What lies between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One ASCII character, such as `b','`.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// What is known of a file. Whatever is left `None` is guessed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// What lies between cells.
    pub separator: Option<Separator>,
    /// The decimal mark. Once it is stated, the other mark may group thousands.
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns. If not, they are `x1`, `x2`…, or `x` alone.
    pub header: Option<bool>,
    /// How many lines come before the header.
    pub skip: Option<usize>,
    /// The encoding, by a name such as `windows-1252`.
    pub encoding: Option<String>,
}

/// A table whose header has been read, and whose columns wait to be.
#[derive(Debug)]
pub struct TableFile {
    source: Source,
    /// The rows, cut between records.
    blocks: Vec<Block>,
    layout: Layout,
    decimal: Option<Decimal>,
}

impl TableFile {
    /// Opens a file, guessing how it is written.
    ///
    /// # Errors
    /// `InvalidData` if it is unreadable, empty or binary, or has several columns and no header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ReadOptions::default())
    }

    /// [`Self::open`], guessing only what the options leave open.
    pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let source = File::open(&path).map_err(source::unreadable).and_then(Source::from_file);
        Self::new(source.map_err(|error| error.at(path.as_ref().display().to_string()))?, options)
    }

    /// [`Self::open_with`] for standard input, or for bytes in memory.
    pub fn from_reader(reader: impl Read, options: &ReadOptions) -> Result<Self> {
        Self::new(Source::from_reader(reader)?, options)
    }

    fn new(source: Source, options: &ReadOptions) -> Result<Self> {
        let (source, mut blocks) = source.into_text(options.encoding.as_deref())?;
        let start = blocks.first().map_or(0, |block| block.bytes.start);
        let (mut end, mut lines) = (start, 0usize);
        for block in &blocks {
            // Fewer records will do where they are very long.
            let enough = if end > MAX_QUOTED_BYTES { 8 } else { sample::SAMPLE };
            if lines.saturating_sub(options.skip.unwrap_or(0)) >= enough || end > 8 * MAX_LINE_BYTES
            {
                break;
            }
            (end, lines) = (block.bytes.end, lines + block.line_ends);
        }
        let mut layout = Layout::guess(&source.get(start..end)?, options)?;
        layout.body.bytes += start;

        let Position { bytes: body, lines: mut lines_before } = layout.body;
        let above = blocks.iter().take_while(|block| block.bytes.end <= body).count();
        lines_before -= blocks.drain(..above).map(|block| block.line_ends).sum::<usize>();
        if let Some(first) = blocks.first_mut() {
            first.bytes.start = body;
            first.line_ends = first.line_ends.saturating_sub(lines_before);
        }
        if layout.names.names().next().is_none() {
            return Err(Error::invalid_data("no column has a name").with_remedy("add a header"));
        }
        let mut file = Self { source, blocks, layout, decimal: options.decimal };
        file.cut_between_records()?;
        Ok(file)
    }

    /// Hands a record whose quoted cell runs past the end of a block to the next block.
    fn cut_between_records(&mut self) -> Result<()> {
        let mut line = self.layout.body.lines + 1;
        for next in 1..self.blocks.len() {
            let block = &self.blocks[next - 1];
            if block.odd_quotes {
                let bytes = self.source.get(block.bytes.clone())?;
                if let Some(Position { bytes: at, lines }) =
                    open_record(&bytes, self.layout.separator)
                {
                    if bytes.len() - at > MAX_QUOTED_BYTES {
                        return Err(open_quote(line + lines));
                    }
                    let (cut, moved) =
                        (block.bytes.start + at, block.line_ends.saturating_sub(lines));
                    (self.blocks[next - 1].bytes.end, self.blocks[next - 1].line_ends) =
                        (cut, lines);
                    let next = &mut self.blocks[next];
                    (next.bytes.start, next.line_ends, next.odd_quotes) =
                        (cut, next.line_ends + moved, true);
                }
            }
            line += self.blocks[next - 1].line_ends;
        }
        Ok(())
    }

    /// The names of the columns. Row names and an index are not among them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.layout.names.names()
    }

    /// The file's spelling of a name, which may be given in another letter case.
    ///
    /// # Errors
    /// `InvalidArgument`, with a suggestion, if there is no such column, and `InvalidData` if there
    /// are several.
    pub fn find(&self, name: &str) -> Result<&str> {
        Ok(self.layout.names.name(self.field(name)?))
    }

    fn field(&self, name: &str) -> Result<usize> {
        match self.layout.names.matches(name)[..] {
            [] => Err(unknown_name("column", name, self.names())),
            [field] => Ok(field),
            ref several => {
                let columns = several.iter().take(10).map(|field| (field + 1).to_string());
                let columns = text::sentence(columns.collect());
                Err(Error::invalid_data(format!(
                    "the name `{name}` is a duplicate: columns {columns} have it"
                ))
                .at(rows::place(self.layout.body.lines.max(1), None))
                .with_remedy("give each column a name of its own"))
            }
        }
    }

    /// The name of the file's one column.
    ///
    /// # Errors
    /// `InvalidArgument`, listing the columns, if there are several.
    pub fn only_column(&self) -> Result<&str> {
        match (self.names().next(), self.names().count()) {
            (Some(name), 1) => Ok(name),
            (_, count) => {
                Err(Error::invalid_argument(format!("the table has {count} columns")).with_remedy(
                    format!("choose a column among {}", text::list(self.names().take(30))),
                ))
            }
        }
    }

    /// The column for a model that was fitted to one of this name, or to intervals. A lone column
    /// without a header is called `x`, and stands for any other.
    ///
    /// # Errors
    /// Those of [`Self::only_column`], if there is no name.
    pub(crate) fn column_like<'a>(&'a self, fitted: Option<&'a str>) -> Result<&'a str> {
        match (fitted, self.only_column()) {
            (Some(name), Ok(only)) if name == "x" || only == "x" => Ok(only),
            (Some(name), _) => Ok(name),
            (None, only) => only,
        }
    }

    /// Parses the selected columns, on all threads.
    ///
    /// # Errors
    /// Those of [`Self::find`]. `InvalidData`, with its line, for a ragged row or for a cell that
    /// is no finite number in a column of numbers, and if no row is left.
    pub fn read(&self, columns: &[Select]) -> Result<Table> {
        read::read(self, columns)
    }
}

/// Where the first record that leaves a quote open begins.
fn open_record(bytes: &[u8], separator: Separator) -> Option<Position> {
    let (mut records, mut cells) = (Records::new(bytes, separator), Vec::new());
    while !records.is_done() {
        let start = records.at;
        cells.clear();
        if records.next_into(&mut cells).is_err() {
            return Some(start);
        }
    }
    None
}

fn open_quote(line: usize) -> Error {
    Error::invalid_data("a cell opens with a quote that is never closed")
        .at(rows::place(line, None))
        .with_remedy("close it, and double any quote inside a quoted cell")
}
