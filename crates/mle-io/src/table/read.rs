//! Columns parsed, checked, and rid of the rows that are not wanted.

use mle_core::text::{self, Number};
use mle_core::{Error, Result};

use super::block::Oddities;
use super::columns::Slot;
use super::doubts::{doubt_labels, doubt_title, not_a_number, refuse_totals, refuse_units};
use super::guesses::Guesses;
use super::parse::{Parsed, Plan, parse};
use super::rows::place;
use super::{Column, Factor, Kind, Rows, Select, Table, TableFile};
use crate::names::counted;

pub(super) fn read(file: &TableFile, selects: &[Select]) -> Result<Table> {
    let mut guesses = Guesses::new(file, selects)?;
    let mut parsed = parse(file, &guesses.plans)?;
    if guesses.revise(&parsed) {
        drop(parsed);
        parsed = parse(file, &guesses.plans)?;
    }
    let Parsed { numbers, oddities, factors, mut rows, last_row_name } = parsed;
    if rows.count() == 0 {
        return Err(Error::invalid_data("the input has a header, but no rows"));
    }
    rows.notes.clone_from(&file.layout.notes);
    let slots = slots(&guesses.plans);
    let names = selects.iter().map(|select| select.name.clone()).collect();
    let mut table = Table { names, slots, numbers, factors, rows };

    let mut incomplete = Vec::new();
    let mut faults = Vec::new();
    for (index, select) in selects.iter().enumerate() {
        let has_missing = match table.slots[index] {
            Slot::Numbers(column) => {
                let Oddities { first_bad, words, missing, .. } = &oddities[column];
                faults.extend(first_bad.as_ref().map(|(line, cell)| (*line, cell, select, *words)));
                *missing > 0
            }
            Slot::Factor(column) => table.factors[column].codes.contains(&Factor::MISSING),
        };
        incomplete.extend((has_missing && !select.keeps_missing).then_some(index));
    }
    if let Some((line, cell, select, words)) = faults.into_iter().min_by_key(|fault| fault.0) {
        let is_first = line == table.rows.line(0) && words == 1 && table.rows.count() > 1;
        let error = not_a_number(cell, select.kind, is_first && file.layout.has_header);
        return Err(error.at(place(line, Some(&select.name))));
    }
    guesses.refuse_thousands_points(&table)?;
    refuse_units(&table, &file.layout)?;
    refuse_totals(&table, &last_row_name)?;
    if file.layout.may_be_title && selects.iter().all(|select| !select.keeps_missing) {
        table.rows.notes.extend(doubt_title(&table, file.only_column()?)?);
    }
    drop_rows(&mut table, selects, &incomplete)?;
    for (select, slot) in selects.iter().zip(&table.slots) {
        if let Slot::Factor(column) = *slot {
            let factor = &table.factors[column];
            let mut notes = factor.notes(&select.name);
            if select.kind == Kind::Guess {
                let located = |error| table.rows.locate(error, Some(&select.name));
                notes.extend(doubt_labels(factor, &select.name).map_err(located)?);
            }
            table.rows.notes.extend(notes);
        }
    }
    Ok(table)
}

fn slots(plans: &[Plan]) -> Vec<Slot> {
    let (mut numbers, mut factors) = (0.., 0..);
    let slot = |plan: &Plan| match plan.as_labels {
        true => factors.next().map(Slot::Factor),
        false => numbers.next().map(Slot::Numbers),
    };
    plans.iter().filter_map(slot).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Dropped,
    Ignored,
}

fn fates(table: &Table, selects: &[Select], incomplete: &[usize]) -> Result<Vec<Fate>> {
    let mut fates = vec![Fate::Kept; table.rows.count()];
    for column in incomplete.iter().map(|&index| table.column(index)) {
        let rows = fates.iter_mut().enumerate().filter(|(row, _)| column.is_missing(*row));
        rows.for_each(|(_, fate)| *fate = Fate::Dropped);
    }
    for (index, select) in selects.iter().enumerate().filter(|(_, select)| select.is_frequency) {
        let Column::Numbers(frequencies) = table.column(index) else { continue };
        for (row, &frequency) in frequencies.iter().enumerate() {
            if frequency < 0.0 {
                let error =
                    Error::invalid_data(format!("the frequency {} is negative", Number(frequency)));
                let error = error.with_remedy("give how often the row occurred").at_row(row);
                return Err(table.rows.locate(error, Some(&select.name)));
            } else if frequency == 0.0 {
                fates[row] = Fate::Ignored;
            }
        }
    }
    Ok(fates)
}

fn drop_rows(table: &mut Table, selects: &[Select], incomplete: &[usize]) -> Result<()> {
    if incomplete.is_empty() && !selects.iter().any(|select| select.is_frequency) {
        return Ok(());
    }
    let fates = fates(table, selects, incomplete)?;
    let mut rows = Rows::default();
    let kept = table.rows.lines().zip(&fates).filter(|(_, fate)| **fate == Fate::Kept);
    kept.for_each(|(line, _)| rows.push(line, 1));
    rows.dropped = fates.iter().filter(|&&fate| fate == Fate::Dropped).count();
    rows.notes = std::mem::take(&mut table.rows.notes);
    let mut columns: Vec<String> =
        incomplete.iter().take(10).map(|&i| format!("`{}`", selects[i].name)).collect();
    columns.extend((incomplete.len() > 10).then(|| "others".to_owned()));
    let columns = text::sentence(columns);
    match (rows.count(), rows.dropped) {
        (0, 0) => return Err(Error::invalid_data("every row has a frequency of 0")),
        (0, _) => {
            return Err(Error::invalid_data(format!(
                "no row is left: values are missing in {columns}"
            ))
            .with_remedy("leave out the columns that are mostly empty"));
        }
        (_, 0) => {}
        (_, dropped) => rows.notes.push(format!(
            "left out {} with a missing value in {columns}",
            counted(dropped, "row")
        )),
    }
    keep_rows(&mut table.numbers, &fates);
    for factor in &mut table.factors {
        keep_rows(&mut factor.codes, &fates);
        factor.drop_unused_levels();
    }
    table.rows = rows;
    Ok(())
}

/// The columns lie end to end.
fn keep_rows<T>(columns: &mut Vec<T>, fates: &[Fate]) {
    let mut fates = fates.iter().cycle();
    columns.retain(|_| fates.next() == Some(&Fate::Kept));
    columns.shrink_to_fit();
}
