//! Columns parsed, checked, and rid of the rows that are not wanted.

use mle_core::text::Number;
use mle_core::{Error, Result};

use super::columns::Slot;
use super::doubts::{doubt_header, doubt_labels, not_a_number, refuse_totals, refuse_units};
use super::guesses::Guesses;
use super::parse::{Oddities, Parsed, parse};
use super::rows::place;
use super::{Column, Factor, Kind, Rows, Select, Table, TableFile};
use crate::names::{counted, listed};

impl TableFile {
    /// Parses the selected columns, on all threads.
    ///
    /// # Errors
    /// Those of [`Self::find`]. `InvalidData`, with its line, for a ragged row or for a cell that
    /// is no finite number in a column of numbers, and if no row is left.
    pub fn read(&self, selects: &[Select]) -> Result<Table> {
        let mut guesses = Guesses::new(self, selects)?;
        let mut parsed = parse(self, &guesses.plans)?;
        if guesses.revise(&parsed) {
            drop(parsed);
            parsed = parse(self, &guesses.plans)?;
        }
        let Parsed { mut table, oddities, last_row_name } = parsed;
        if table.rows.count() == 0 {
            return Err(Error::invalid_data("the input has a header, but no rows"));
        }
        table.names = selects.iter().map(|select| select.name.clone()).collect();
        table.rows.notes.clone_from(&self.layout.notes);

        self.refuse_bad_cells(&table, selects, &oddities)?;
        guesses.refuse_thousands_points(&table)?;
        refuse_units(&table, &self.layout)?;
        refuse_totals(&table, &last_row_name)?;
        // A table that is scored row by row shows what was taken for a row.
        let is_fitted = selects.iter().all(|select| !select.keeps_missing);
        let header_note = if is_fitted { doubt_header(&table, &self.layout)? } else { None };
        drop_rows(&mut table, selects, &oddities)?;
        for (select, &slot) in selects.iter().zip(&table.slots) {
            let Slot::Factor(column) = slot else { continue };
            let (factor, name) = (&table.factors[column], &select.name);
            table.rows.notes.extend(factor.notes(name));
            if select.kind == Kind::Guess {
                let note = doubt_labels(factor, name)
                    .map_err(|error| table.rows.locate(error, Some(name)))?;
                table.rows.notes.extend(note);
            }
        }
        table.rows.notes.extend(header_note);
        Ok(table)
    }

    /// The error for the earliest cell that is no number, in any column of numbers.
    fn refuse_bad_cells(
        &self,
        table: &Table,
        selects: &[Select],
        oddities: &[Oddities],
    ) -> Result<()> {
        let of_numbers =
            selects.iter().zip(&table.slots).filter(|(_, slot)| matches!(slot, Slot::Numbers(_)));
        let faults = (of_numbers.zip(oddities))
            .filter_map(|((select, _), odd)| Some((odd.first_bad.as_ref()?, select, odd.words)));
        let Some(((line, cell), select, words)) = faults.min_by_key(|((line, _), ..)| *line) else {
            return Ok(());
        };
        let is_first = *line == table.rows.line(0) && words == 1 && table.rows.count() > 1;
        let error = not_a_number(cell, select.kind, is_first && self.layout.has_header);
        Err(error.at(place(*line, Some(&select.name))))
    }
}

/// Leaves out the rows with a missing value, which are counted, and those of frequency 0.
fn drop_rows(table: &mut Table, selects: &[Select], oddities: &[Oddities]) -> Result<()> {
    let has_missing = |index: &usize| match table.slots[*index] {
        _ if selects[*index].keeps_missing => false,
        Slot::Numbers(column) => oddities[column].missing > 0,
        Slot::Factor(column) => table.factors[column].codes.contains(&Factor::MISSING),
    };
    let incomplete: Vec<usize> = (0..selects.len()).filter(has_missing).collect();
    if incomplete.is_empty() && !selects.iter().any(|select| select.is_frequency) {
        return Ok(());
    }
    let mut kept = vec![true; table.rows.count()];
    for (select, (name, column)) in selects.iter().zip(table.columns()) {
        let (true, Column::Numbers(frequencies)) = (select.is_frequency, column) else { continue };
        if let Some(row) = frequencies.iter().position(|&frequency| frequency < 0.0) {
            let cause = format!("the frequency {} is negative", Number(frequencies[row]));
            let error = Error::invalid_data(cause).with_remedy("give how often the row occurred");
            return Err(table.rows.at(row, Some(name), error));
        }
        kept.iter_mut().zip(frequencies).for_each(|(kept, &frequency)| *kept &= frequency != 0.0);
    }
    let occurring = kept.iter().filter(|&&kept| kept).count();
    for column in incomplete.iter().map(|&index| table.column(index)) {
        kept.iter_mut().enumerate().for_each(|(row, kept)| *kept &= !column.is_missing(row));
    }

    let mut rows = Rows::default();
    table
        .rows
        .lines()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .for_each(|(line, _)| rows.push(line, 1));
    (rows.dropped, rows.notes) = (occurring - rows.count(), std::mem::take(&mut table.rows.notes));
    let columns = listed(incomplete.iter().map(|&index| &selects[index].name));
    if occurring == 0 {
        return Err(Error::invalid_data("every row has a frequency of 0"));
    } else if rows.count() == 0 {
        return Err(Error::invalid_data(format!(
            "no row is left: values are missing in {columns}"
        ))
        .with_remedy("leave out the columns that are mostly empty"));
    } else if rows.dropped > 0 {
        let dropped = counted(rows.dropped, "row");
        rows.notes.push(format!("left out {dropped} with a missing value in {columns}"));
    }
    keep_rows(&mut table.numbers, &kept);
    for factor in &mut table.factors {
        keep_rows(&mut factor.codes, &kept);
        factor.drop_unused_levels();
    }
    table.rows = rows;
    Ok(())
}

/// The columns lie end to end.
fn keep_rows<T>(columns: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter().cycle();
    columns.retain(|_| kept.next() == Some(&true));
    columns.shrink_to_fit();
}
