//! Columns written as CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use mle_core::chunks;
use mle_core::text::printable;

use crate::table::Column;

/// The cells that one thread formats at a time, and the pieces that are held at once.
const PIECE_CELLS: usize = 1 << 13;
const PIECES: usize = 32;

/// Writes CSV whose numbers round-trip, and whose labels stay text.
///
/// A missing value is an empty cell, or `NA` where it would leave a blank line. A label that a
/// spreadsheet would run as a formula gets a leading apostrophe, and control codes are spelled out.
///
/// ```
/// use mle_io::{CsvWriter, table::Column};
///
/// let mut text = Vec::new();
/// CsvWriter::new(&mut text, &["=x"])?.write(&[Column::Numbers(&[0.1, 3.0, f64::NAN])])?;
/// assert_eq!(text, b"'=x\n0.1\n3\nNA\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header. `out` needs no buffer.
    pub fn new(mut out: W, header: &[impl AsRef<str>]) -> io::Result<Self> {
        let names: Vec<String> = header.iter().map(|name| label_cell(name.as_ref())).collect();
        out.write_all((names.join(",") + "\n").as_bytes())?;
        Ok(Self { out })
    }

    /// Appends the rows of these columns, formatted on all threads. It may be called many times.
    pub fn write(&mut self, columns: &[Column]) -> io::Result<()> {
        let rows = columns.iter().map(Column::len).max().unwrap_or(0);
        let labels: Vec<Vec<String>> = (columns.iter())
            .map(|column| match column {
                Column::Factor(factor) => {
                    factor.levels.iter().map(|label| label_cell(label)).collect()
                }
                Column::Numbers(_) => Vec::new(),
            })
            .collect();
        let piece = PIECE_CELLS.div_ceil(columns.len().max(1));
        for first in (0..rows).step_by(piece * PIECES) {
            let starts = (first..rows).step_by(piece).take(PIECES);
            for text in chunks::map(starts, |start| {
                format_rows(columns, &labels, start..rows.min(start + piece))
            }) {
                self.out.write_all(&text)?;
            }
        }
        self.out.flush()
    }
}

fn format_rows(
    columns: &[Column],
    labels: &[Vec<String>],
    rows: std::ops::Range<usize>,
) -> Vec<u8> {
    let mut text = Vec::with_capacity(rows.len() * columns.len() * 21);
    let mut digits = zmij::Buffer::new();
    let missing = if columns.len() == 1 { "NA" } else { "" };
    for row in rows {
        for (index, (column, labels)) in columns.iter().zip(labels).enumerate() {
            let cell = match column {
                Column::Numbers(numbers) => numbers.get(row).filter(|x| !x.is_nan()).map(|&x| {
                    let number = digits.format(x);
                    number.strip_suffix(".0").unwrap_or(number)
                }),
                Column::Factor(factor) => factor
                    .codes
                    .get(row)
                    .and_then(|&code| labels.get(code as usize))
                    .map(String::as_str),
            };
            text.extend_from_slice(cell.unwrap_or(missing).as_bytes());
            text.push(if index + 1 == columns.len() { b'\n' } else { b',' });
        }
    }
    text
}

fn label_cell(label: &str) -> String {
    let label = printable(label);
    let is_number = label.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = label.trim_start().starts_with(['=', '+', '-', '@'])
        && !is_number
        && label != "+"
        && label != "-";
    let label: Cow<str> = if is_formula { format!("'{label}").into() } else { label.into() };
    // Where a spreadsheet splits at semicolons, the text after one would begin a cell of its own.
    if label.contains([',', '"', ';']) {
        format!("\"{}\"", label.replace('"', "\"\""))
    } else {
        label.into_owned()
    }
}
