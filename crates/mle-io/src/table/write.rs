//! Numbers and labels written as CSV.

use std::io::{self, Write};
use std::ops::Range;

use mle_core::chunks;
use mle_core::text::printable;

/// The cells that one thread formats at a time, and the pieces that are held at once.
const PIECE_CELLS: usize = 1 << 13;
const PIECES: usize = 32;

/// A column's name, and the labels that its numbers stand for, if they stand for any.
#[derive(Clone, Debug)]
pub struct Heading {
    name: String,
    labels: Vec<String>,
}

impl Heading {
    /// A column of numbers.
    pub fn numbers(name: impl AsRef<str>) -> Self {
        Self::labels(name, &[])
    }

    /// A column whose numbers are positions among these labels. With no labels, they are printed.
    pub fn labels(name: impl AsRef<str>, labels: &[String]) -> Self {
        let labels = labels.iter().map(|label| label_cell(label)).collect();
        Self { name: label_cell(name.as_ref()), labels }
    }
}

/// Writes CSV whose numbers round-trip, and whose labels stay text.
///
/// NaN is an empty cell, or `NA` where it would leave a blank line. A label that a spreadsheet would
/// run as a formula gets a leading apostrophe, and control codes are spelled out.
///
/// ```
/// use mle_io::table::{CsvWriter, Heading};
///
/// let (mut text, x) = (Vec::new(), [0.1, 3.0, f64::NAN]);
/// CsvWriter::new(&mut text, [Heading::numbers("=x")])?.write(3, |row, _| x[row])?;
/// assert_eq!(text, b"'=x\n0.1\n3\nNA\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
    headings: Vec<Heading>,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header. `out` needs no buffer.
    pub fn new(mut out: W, headings: impl IntoIterator<Item = Heading>) -> io::Result<Self> {
        let headings = Vec::from_iter(headings);
        let names: Vec<&str> = headings.iter().map(|heading| &*heading.name).collect();
        out.write_all((names.join(",") + "\n").as_bytes())?;
        Ok(Self { out, headings })
    }

    /// Appends so many rows of `cell(row, column)`, formatted on all threads.
    pub fn write(
        &mut self,
        rows: usize,
        cell: impl Fn(usize, usize) -> f64 + Sync,
    ) -> io::Result<()> {
        let (headings, piece) = (&self.headings, PIECE_CELLS.div_ceil(self.headings.len().max(1)));
        let format = |start| format_rows(headings, start..rows.min(start + piece), &cell);
        for first in (0..rows).step_by(piece * PIECES) {
            let texts = chunks::map((first..rows).step_by(piece).take(PIECES), format);
            texts.iter().try_for_each(|text| self.out.write_all(text))?;
        }
        self.out.flush()
    }
}

fn format_rows(
    headings: &[Heading],
    rows: Range<usize>,
    cell: &dyn Fn(usize, usize) -> f64,
) -> Vec<u8> {
    let mut text = Vec::with_capacity(rows.len() * headings.len() * 21);
    let mut digits = zmij::Buffer::new();
    let missing = if headings.len() == 1 { "NA" } else { "" };
    for row in rows {
        for (column, Heading { labels, .. }) in headings.iter().enumerate() {
            let shown = match cell(row, column) {
                x if x.is_nan() => missing,
                x if labels.is_empty() => {
                    let number = digits.format(x);
                    number.strip_suffix(".0").unwrap_or(number)
                }
                x => labels.get(x as usize).map_or(missing, String::as_str),
            };
            text.extend_from_slice(shown.as_bytes());
            text.push(if column + 1 == headings.len() { b'\n' } else { b',' });
        }
    }
    text
}

fn label_cell(label: &str) -> String {
    let label = printable(label);
    let is_number = label.parse::<f64>().is_ok_and(f64::is_finite);
    let is_plain = is_number || label == "+" || label == "-";
    let is_formula = !is_plain && label.trim_start().starts_with(['=', '+', '-', '@']);
    let label = if is_formula { format!("'{label}") } else { label };
    // Where a spreadsheet splits at semicolons, the text after one would begin a cell of its own.
    if label.contains([',', '"', ';']) {
        format!("\"{}\"", label.replace('"', "\"\""))
    } else {
        label
    }
}
