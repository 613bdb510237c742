//! Cells and rows that were read, but may not be what they seem.

use mle_core::{Error, Result};

use super::layout::Layout;
use super::number::{self, Clues, Style, is_value};
use super::rows::place;
use super::{Column, Factor, Kind, Table};
use crate::names::excerpt;

pub(super) fn not_a_number(cell: &str, kind: Kind, is_under_header: bool) -> Error {
    let (cause, remedy) = if Style::PLAIN.parse(cell).is_some_and(f64::is_infinite) {
        ("is not a finite number", "correct it, or leave the cell empty")
    } else if Clues::of(cell) == Some(Clues::default()) {
        (
            "can be read two ways, with a decimal mark or with a thousands mark",
            "state the decimal mark",
        )
    } else if number::is_number(cell) {
        ("has another decimal mark than the other numbers", "write them all one way")
    } else if is_under_header && !cell.starts_with(|c: char| c.is_ascii_digit() || c == '#') {
        let remedy = "remove that line or, if it names the columns, state how many lines to skip";
        ("is not a number, and may be a unit or a second header", remedy)
    } else if kind == Kind::Guess {
        let remedy = "write a plain number, or leave the cell empty; if the column holds labels, \
                      write `factor(…)` round its name in a formula";
        ("is not a number", remedy)
    } else {
        ("is not a number", "write a plain number, or leave the cell empty")
    };
    Error::invalid_data(format!("`{cell}` {cause}")).with_remedy(remedy)
}

/// Text was taken as labels. An error or a note, if it may have been meant as numbers.
pub(super) fn doubt_labels(factor: &Factor, name: &str) -> Result<Option<String>> {
    let counts = factor.counts();
    let present: usize = counts.iter().sum();
    let numeric =
        || factor.levels.iter().zip(&counts).filter(|(label, _)| number::is_number(label));
    let numbers: usize = numeric().map(|(_, count)| count).sum();
    let first_word = (0..factor.codes.len()).find_map(|row| {
        factor.label(row).filter(|label| !number::is_number(label)).map(|label| (row, label))
    });
    let Some((row, word)) = first_word else { return Ok(None) };

    // A few doses such as `10 mg` and `20 mg`, each on several rows, are labels.
    let are_varied = factor.levels.len() > 10 || 2 * factor.levels.len() > present;
    let unit = number::unit(word);
    let is_quantity = |label: &String| number::unit(label) == unit || number::is_number(label);
    let are_quantities = unit.is_some() && factor.levels.iter().all(is_quantity);
    if 2 * numbers >= present
        || numeric().count() > 10 && 10 * numbers > present
        || are_quantities && are_varied
    {
        return Err(not_a_number(&excerpt(word), Kind::Guess, false).at_row(row));
    }
    Ok((numbers > 0 || are_quantities).then(|| {
        format!("`{name}` is read as labels, because `{}` is not a number", excerpt(word))
    }))
}

/// A spreadsheet's last row of sums would otherwise be fitted as one more observation.
pub(super) fn refuse_totals(table: &Table, last_row_name: &str) -> Result<()> {
    let name = last_row_name.trim_end_matches(':').to_lowercase();
    let is_sum = |column: &[f64]| {
        let (last, others) = (column[column.len() - 1], &column[..column.len() - 1]);
        let sum: f64 = others.iter().filter(|x| !x.is_nan()).sum();
        others.len() > 1 && (sum - last).abs() < 1e-3 * last.abs()
    };
    if ["total", "totals", "grand total", "sum", "all"].contains(&name.as_str())
        && table.numbers.chunks(table.rows.count()).any(is_sum)
    {
        let error =
            Error::invalid_data(format!("the row `{last_row_name}` sums the rows above it"));
        return Err(table.rows.at(table.rows.count() - 1, None, error.with_remedy("remove it")));
    }
    Ok(())
}

/// A row of units shows in a column that is not in use too. In the others it would pass for a
/// missing value, or for a label that no other row has.
pub(super) fn refuse_units(table: &Table, layout: &Layout) -> Result<()> {
    let is_no_data =
        |column: Column| column.is_missing(0) || column.factor().is_some_and(opens_alone);
    match &layout.unit {
        Some((field, unit))
            if *field < layout.names.len()
                && table.columns().all(|(_, column)| is_no_data(column)) =>
        {
            let place = place(table.rows.line(0), Some(layout.names.name(*field)));
            Err(not_a_number(unit, Kind::Numbers, true).at(place))
        }
        _ => Ok(()),
    }
}

/// In one column of labels, a header looks like a label that occurs once. So the line that was taken
/// for it may be a label, and the first label may be the header, under a title. The share of the rows
/// with such a label is the chance that a true one comes first.
pub(super) fn doubt_header(table: &Table, layout: &Layout) -> Result<Option<String>> {
    let (1, [factor, ..]) = (layout.names.len(), &table.factors[..]) else { return Ok(None) };
    let (header, first) = (layout.names.name(0), factor.label(0).unwrap_or_default());
    let singles = factor.counts().into_iter().filter(|&count| count == 1).count();
    let is_rare = |singles: usize| 20 * singles <= factor.codes.len();
    if layout.may_be_title && opens_alone(factor) && first.starts_with(char::is_alphabetic) {
        let place = place(table.rows.line(0), Some(header));
        let cause =
            format!("`{}` occurs only here, and may be a header under a title", excerpt(first));
        if is_rare(singles) || singles == 1 && header.split_whitespace().count() > 2 {
            let remedy = "remove the title, or state how many lines to skip, which may be 0";
            return Err(Error::invalid_data(cause).at(place).with_remedy(remedy));
        }
        let name = excerpt(header);
        return Ok(Some(format!("{place}: {cause}; it counts as a label, and `{name}` does not")));
    }
    let are_words = !factor.levels.iter().all(|label| is_value(label));
    Ok((layout.may_be_row && are_words && !is_rare(singles + 1))
        .then(|| format!("`{}` is taken as the column's name, not as a label", excerpt(header))))
}

/// Whether no other row has the first row's label.
fn opens_alone(factor: &Factor) -> bool {
    factor.codes.split_first().is_some_and(|(first, others)| !others.contains(first))
}
