//! The table that a subcommand reads, and the flags that override what is guessed about it.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, TypedValueParser};
use mle_core::Result;
use mle_io::model_file::SavedModel;
use mle_io::table::{Decimal, ReadOptions, Separator, TableFile};

use super::Output;
use super::flags::one_of;
use super::output::guard_from_stdout;

const HEADING: &str = "Reading the table (each is guessed unless given)";

#[derive(Clone, clap::Args)]
pub(crate) struct Input {
    /// A text table such as CSV, or `-` for standard input
    file: PathBuf,
    /// One character, or `tab`, or `space` for any run of spaces and tabs
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = HEADING)]
    separator: Option<Separator>,
    /// The decimal mark; the other may then group thousands
    #[arg(long, value_name = "MARK", value_parser = marks(), help_heading = HEADING)]
    decimal: Option<Decimal>,
    /// Whether the first row names the columns; if not, they are x1, x2, …
    #[arg(long, value_name = "ANSWER", value_parser = one_of([("yes", true), ("no", false)]), help_heading = HEADING)]
    header: Option<bool>,
    /// How many lines come before the header
    #[arg(long, value_name = "LINES", help_heading = HEADING)]
    skip: Option<usize>,
    /// Such as utf-8, utf-16le or windows-1252
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<String>,
}

fn marks() -> impl TypedValueParser<Value = Decimal> {
    let mark = |name, sign| PossibleValue::new(name).alias(sign);
    one_of([(mark("point", "."), Decimal::Point), (mark("comma", ","), Decimal::Comma)])
}

fn separator(text: &str) -> Result<Separator, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(Separator::Byte(b'\t')),
        b"space" | b" " => Ok(Separator::Whitespace),
        b"comma" => Ok(Separator::Byte(b',')),
        b"semicolon" => Ok(Separator::Byte(b';')),
        &[byte] if byte.is_ascii_punctuation() && byte != b'"' => Ok(Separator::Byte(byte)),
        _ => Err("give one punctuation mark, `tab` or `space`"),
    }
}

impl Input {
    /// Checks that the outputs can be written and overwrite nothing in use, and opens the table.
    pub(crate) fn open_for(&self, output: &Output) -> Result<TableFile> {
        // First, because even the error of a later check may not go there.
        guard_from_stdout("the input", self.path());
        output.check(self.path())?;
        self.open()
    }

    /// Opens the table, for a subcommand that writes only to standard output.
    pub(crate) fn open(&self) -> Result<TableFile> {
        guard_from_stdout("the input", self.path());
        let Self { separator, decimal, header, skip, encoding, .. } = self.clone();
        let options = ReadOptions { separator, decimal, header, skip, encoding };
        if self.file != Path::new("-") {
            return TableFile::open_with(&self.file, &options);
        }
        if io::stdin().is_terminal() {
            super::note("reading the table from the terminal; end it with Ctrl-D");
        }
        TableFile::from_reader(io::stdin().lock(), &options)
    }

    /// Another table, to be read with the same flags.
    pub(crate) fn with_file(&self, file: &Path) -> Self {
        Self { file: file.to_owned(), ..self.clone() }
    }

    fn path(&self) -> &Path {
        if self.file == Path::new("-") { Path::new("/dev/stdin") } else { &self.file }
    }
}

/// Loads a model file that standard output is not about to be appended to.
pub(crate) fn load_model(path: &Path) -> Result<SavedModel> {
    guard_from_stdout("the model file", path);
    SavedModel::load(path)
}
