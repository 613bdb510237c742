//! Whether the first record of a table is a header, and what lies just under it.

use std::collections::HashSet;

use mle_core::{Error, Result};

use super::sample::{Record, Sample, counts_up, is_spreadsheet_error};
use crate::names::excerpt;
use crate::table::Separator;
use crate::table::number::{self, is_value, is_word};
use crate::table::rows::place;

/// Words that leave the number beside them a value, and do not make it a name.
const QUALIFIERS: &str = "about above almost approx approximately around at below ca circa est \
    estimated least less max maybe min more most nearly or over roughly so than to under up \
    days dollars euros feet grams hours meters metres miles minutes pounds seconds years";

impl Sample<'_> {
    /// Whether the record at `first` names the columns.
    pub(super) fn has_header(&self, first: usize, notes: &mut Vec<String>) -> Result<bool> {
        let (record, rows) = (&self.records[first], &self.records[first + 1..]);
        let line = record.start.lines + 1;
        if record.width == 1 || record.reach == 1 && rows.iter().all(|row| row.reach <= 1) {
            let name = record.cell(0);
            let is_numeral = name.contains(char::is_numeric) && !name.contains(char::is_alphabetic);
            let recurs = rows.iter().any(|row| row.cell(0) == name);
            if !is_word(name) || is_numeral || is_spreadsheet_error(name) || recurs {
                return Ok(false);
            }
            if self.columns().0.is_empty() {
                let is_alike = |row: &Record| number::unit(row.cell(0)) == number::unit(name);
                return Ok(number::unit(name).is_none() || !rows.iter().any(is_alike));
            }
            return check_name(name, line, notes).map(|()| true);
        }
        if record.cells.iter().any(|cell| is_word(cell))
            || record.cell(0).is_empty() && counts_up(rows)
        {
            return Ok(true);
        }
        let commas = number::is_number(&record.cells.join(","));
        Err(Error::invalid_data("the first row holds only numbers, so the columns have no names")
            .at(place(line, None))
            .with_remedy(if commas && self.separator == Separator::Byte(b',') {
                "say whether there is a header; for one column such as `1,5`, state the decimal mark"
            } else {
                "add their names, or say whether there is a header"
            }))
    }

    /// The field and text of a unit, if this record has no number and has a word above numbers.
    pub(super) fn unit_in(&self, record: &Record) -> Option<(usize, String)> {
        let is_unit = |cell: &str| {
            is_word(cell)
                && !cell.starts_with(|c: char| c.is_ascii_digit() || c == '#')
                && cell.contains(|c: char| c.is_alphabetic() || "%°$€£".contains(c))
        };
        let cell = self.columns().0.into_iter().find(|&cell| is_unit(record.cell(cell)))?;
        (!record.cells.iter().any(|cell| is_value(cell)))
            .then(|| (record.field(cell), excerpt(record.cell(cell))))
    }
}

/// Text above one column of numbers may be its first value, badly written, which must not vanish
/// as a name. `12 kg` and `about 1` are refused, `Week 1` gets a note, and `PM2.5` and `2020 sales`
/// are names.
fn check_name(name: &str, line: usize, notes: &mut Vec<String>) -> Result<()> {
    let has_number = |word: &str| {
        word.starts_with(char::is_numeric)
            || number::is_number(word)
            || number::unit(word).is_some()
    };
    let is_qualifier = |word: &str| {
        let word = word.trim_end_matches('.');
        QUALIFIERS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
    };
    let bare = name.trim_matches(|c: char| "<>=≤≥~≈*?() ".contains(c));
    let words: Vec<&str> = bare.split_whitespace().collect();
    let Some(at) = words.iter().position(|word| has_number(word)) else { return Ok(()) };
    let is_year = matches!(words[at].parse(), Ok(1800..2200));
    let is_value = match number::unit(bare) {
        Some((_, unit)) if unit.chars().count() <= 3 || is_qualifier(unit) => true,
        _ if is_year => false,
        _ if at > 0 => words[..at].iter().all(|word| is_qualifier(word)),
        _ => {
            number::is_number(words[0])
                && (words.len() == 2 || words[1..].iter().any(|word| is_qualifier(word)))
        }
    };
    let name = excerpt(name);
    if is_value {
        let cause =
            format!("`{name}` may be the column's name, or a value that is no plain number");
        return Err(Error::invalid_data(cause)
            .at(format!("line {line}, column 1"))
            .with_remedy("write a plain number, or declare it a header"));
    }
    if !is_year {
        notes.push(format!("line {line}, `{name}`, is taken as the column's name, not as a value"));
    }
    Ok(())
}

/// Whether the rows open with names that the header leaves out, as in R's `write.table`.
pub(super) fn has_row_names(header: &Record, rows: &[Record], separator: Separator) -> bool {
    let width = header.width + 1;
    let names: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    // A subset keeps its row numbers. Between commas, they could be the whole parts of decimals.
    let are_numbered = counts_up(rows)
        || separator != Separator::Byte(b',')
            && rows.iter().all(|row| row.cell(0).parse::<u64>().is_ok());
    rows.iter().any(|row| row.reach == width)
        && 2 * rows.iter().filter(|row| row.width == width).count() > rows.len()
        && names.len() == rows.len()
        && (are_numbered || rows.iter().all(|row| row.opens_with_quote || is_word(row.cell(0))))
}
