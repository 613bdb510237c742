//! Standard output and standard error. Nothing else in the command writes to them.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use mle_core::text::printable;
use mle_core::{Error, Result};
use mle_io::table::{CsvWriter, Heading, Rows};
use serde::Serialize;

/// The most notes of one kind that are printed.
const MOST_NOTES: usize = 20;
/// Work that is done sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

/// A reader that has seen enough, as `head` has, ends the run quietly. Any other fault is an error.
fn written<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => std::process::exit(0),
        _ => Error::invalid_data(format!("the output cannot be written: {error}")),
    })
}

/// Prints lines of text, with any control codes in them spelled out.
pub(crate) fn print(text: &str) -> Result<()> {
    written(write_lines(io::stdout().lock(), text.lines()))
}

fn write_lines<'a>(out: impl Write, lines: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    out.flush()
}

/// Writes JSON as it is made, for it may be far larger than what it tells of.
pub(super) fn write_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = Escaping(BufWriter::with_capacity(1 << 16, io::stdout().lock()));
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

/// Escapes the control codes that `serde_json` leaves: all but the first 32. It writes whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for c in String::from_utf8_lossy(bytes).chars() {
            match c.to_string() {
                text if printable(&text) == text => write!(self.0, "{c}")?,
                _ => write!(self.0, "\\u{:04x}", u32::from(c))?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    written(write_json(value))
}

pub(super) fn to_stderr<'a>(lines: impl IntoIterator<Item = &'a str>) {
    // There is nowhere left to report a failure of standard error.
    _ = write_lines(io::stderr().lock(), lines);
}

/// Tells the user something on standard error.
pub(crate) fn note(text: &str) {
    to_stderr([format!("note: {text}").as_str()]);
}

/// Notes the first of these items, and then how many more `kind` there are.
pub(crate) fn first_notes<T>(
    items: impl IntoIterator<Item = T>,
    kind: &str,
    text: impl Fn(T) -> String,
) {
    let mut items = items.into_iter();
    items.by_ref().take(MOST_NOTES).for_each(|item| note(&text(item)));
    if let more @ 1.. = items.count() {
        note(&format!("and {more} more {kind}"));
    }
}

/// Tells the user what the reader noticed, and how many rows it left out.
pub(crate) fn notes(rows: &Rows) {
    first_notes(rows.notes(), "notes", String::clone);
}

/// Says this of the rows to which it applies, if there are any: the first by its line.
pub(crate) fn note_rows(rows: &Rows, text: &str, applies: impl Fn(usize) -> bool) {
    let mut found = (0..rows.count()).filter(|&row| applies(row));
    match (found.next().map(|row| rows.line(row)), found.count()) {
        (None, _) => {}
        (Some(line), 0) => note(&format!("{text} line {line}")),
        (Some(line), more) => note(&format!("{text} line {line} and {more} more")),
    }
}

/// CSV on standard output, written in as many batches as it takes.
pub(crate) struct Csv(CsvWriter<StdoutLock<'static>>);

impl Csv {
    pub(crate) fn new(headings: Vec<Heading>) -> Result<Self> {
        written(CsvWriter::new(io::stdout().lock(), headings)).map(Self)
    }

    pub(crate) fn write(
        &mut self,
        rows: usize,
        cell: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<()> {
        written(self.0.write(rows, cell))
    }
}

/// Prints whole columns as CSV.
pub(crate) fn print_csv(columns: Vec<(Heading, &[f64])>) -> Result<()> {
    let (headings, columns): (_, Vec<_>) = columns.into_iter().unzip();
    Csv::new(headings)?.write(columns[0].len(), |row, column| columns[column][row])
}

/// A bar of `steps` on standard error, if that is a terminal, or a clock where their number is not
/// known. Drop it before printing, and it is wiped.
pub(crate) fn progress(task: &'static str, steps: Option<u64>) -> ProgressBar {
    let line = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let done = "█".repeat((30.0 * state.fraction()) as usize);
        _ = match steps {
            _ if state.elapsed() < PATIENCE => Ok(()),
            Some(_) => write!(out, "{task} {done:░<30} {:#} left", HumanDuration(state.eta())),
            None => write!(out, "{task}, {:#}", HumanDuration(state.elapsed())),
        };
    };
    let style = ProgressStyle::with_template("{line}").expect("the template is sound");
    let bar = ProgressBar::new(steps.unwrap_or(0)).with_style(style.with_key("line", line));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
