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

// `source` cuts the bytes into blocks of UTF-8, and `layout` guesses the separator and the header from
// the first of them. `read` has `guesses` choose each column's kind, `parse` fill the columns, and
// `doubts` question the result.
mod cells;
mod columns;
mod doubts;
mod factor;
mod guesses;
mod layout;
mod number;
mod parse;
mod read;
mod rows;
mod select;
mod source;
mod write;

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use mle_core::{Error, Result, text};

use crate::names::{excerpt, listed, nearest, unknown_name};
use cells::{Position, Records, open_quote};
pub use columns::{Column, Table};
pub use factor::Factor;
use layout::Layout;
pub use rows::Rows;
pub use select::{Kind, Select};
use source::{Block, Source};
pub use write::{CsvWriter, Heading};

/// The longest line that is read.
const MAX_LINE_BYTES: usize = 16 << 20;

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
        let (path, encoding) = (path.as_ref(), source::encoding(options)?);
        let source = Source::from_path(path, encoding);
        Self::new(source.map_err(|error| error.at(path.display().to_string()))?, options)
    }

    /// [`Self::open_with`] for standard input, or for bytes in memory.
    pub fn from_reader(reader: impl Read, options: &ReadOptions) -> Result<Self> {
        Self::new(Source::from_reader(reader, source::encoding(options)?)?, options)
    }

    fn new(source: Source, options: &ReadOptions) -> Result<Self> {
        let (source, mut blocks) = source.into_text(source::encoding(options)?)?;
        let head = head(&blocks, options.skip.unwrap_or(0));
        let mut layout = Layout::guess(&source.get(head.clone())?, options)?;
        layout.body.bytes += head.start;

        // The blocks are made to begin with the first row.
        let above = blocks.iter().take_while(|block| block.bytes.end <= layout.body.bytes).count();
        let lines_above: usize = blocks.drain(..above).map(|block| block.line_ends).sum();
        if let Some(first) = blocks.first_mut() {
            first.bytes.start = layout.body.bytes;
            first.line_ends = first.line_ends.saturating_sub(layout.body.lines - lines_above);
        }
        let mut file = Self { source, blocks, layout, decimal: options.decimal };
        file.cut_between_records()?;
        Ok(file)
    }

    /// Hands a record whose quoted cell runs past the end of a block to the next block.
    fn cut_between_records(&mut self) -> Result<()> {
        let mut line = self.layout.body.lines + 1;
        for index in 1..self.blocks.len() {
            if let [block, next] = &mut self.blocks[index - 1..=index]
                && block.odd_quotes
                && let Some(open) =
                    open_record(&self.source.get(block.bytes.clone())?, self.layout.separator)
            {
                if block.bytes.len() - open.bytes > MAX_QUOTED_BYTES {
                    return Err(open_quote(line + open.lines));
                }
                block.bytes.end = block.bytes.start + open.bytes;
                next.bytes.start = block.bytes.end;
                next.line_ends += block.line_ends.saturating_sub(open.lines);
                (block.line_ends, next.odd_quotes) = (open.lines, true);
            }
            line += self.blocks[index - 1].line_ends;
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
            (_, count) => Err(Error::invalid_argument(format!("the table has {count} columns"))
                .with_remedy(format!("choose one among {}", listed(self.names())))),
        }
    }

    /// The column for a model that was fitted to one of this name, or to intervals. A lone column
    /// without a header is called `x`, and stands for any other.
    pub(crate) fn column_like<'a>(&'a self, fitted: Option<&'a str>) -> Result<&'a str> {
        match (fitted, self.only_column()) {
            (Some(name), Ok(only)) if name == "x" || only == "x" => Ok(only),
            (Some(name), _) => Ok(name),
            (None, only) => only.map_err(|error| {
                Error::invalid_data(format!(
                    "the model was fitted to intervals, and {}",
                    error.cause()
                ))
                .with_remedy("give a table of just the values")
            }),
        }
    }

    /// Every row of the columns that a saved model needs. If one is absent, the fault is the table's.
    pub(crate) fn read_for_model(
        &self,
        selects: impl IntoIterator<Item = Select>,
    ) -> Result<Table> {
        let selects: Vec<Select> = selects.into_iter().map(Select::keep_missing).collect();
        let is_absent = |name: &&str| self.layout.names.matches(name).is_empty();
        let Some(name) = selects.iter().map(Select::name).find(is_absent) else {
            return self.read(&selects);
        };
        let remedy = match nearest(name, self.names()) {
            Some(other) => format!("if `{}` is meant, rename it", excerpt(other)),
            None => format!("add it, for the table has only {}", listed(self.names())),
        };
        let cause = format!("there is no column `{}`, and the model needs it", excerpt(name));
        Err(Error::invalid_data(cause).with_remedy(remedy))
    }
}

/// The bytes that the layout is guessed from. Fewer records will do where they are very long.
fn head(blocks: &[Block], skip: usize) -> Range<usize> {
    let start = blocks.first().map_or(0, |block| block.bytes.start);
    let (mut end, mut lines) = (start, 0usize);
    for block in blocks {
        let enough = if end > MAX_QUOTED_BYTES { 8 } else { layout::SAMPLE };
        if lines.saturating_sub(skip) >= enough || end > 8 * MAX_LINE_BYTES {
            break;
        }
        (end, lines) = (block.bytes.end, lines + block.line_ends);
    }
    start..end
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
