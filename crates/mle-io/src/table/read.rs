//! Columns settled as numbers or labels, checked, and rid of the rows that are not wanted.

use mle_core::text::{self, Number};
use mle_core::{Error, Result};

use super::block::Oddities;
use super::cells::{self, Records};
use super::columns::Slot;
use super::doubts::{doubt_labels, doubt_title, not_a_number, refuse_totals, refuse_units};
use super::number::{self, Clues, Style};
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
                faults.extend(
                    oddities[column].first_bad.as_ref().map(|bad| (bad, select, &oddities[column])),
                );
                oddities[column].missing > 0
            }
            Slot::Factor(column) => table.factors[column].codes.contains(&Factor::MISSING),
        };
        incomplete.extend((has_missing && !select.keeps_missing).then_some(index));
    }
    if let Some(((line, cell), select, oddities)) = faults.into_iter().min_by_key(|fault| fault.0.0)
    {
        let is_first = *line == table.rows.line(0) && oddities.words == 1 && table.rows.count() > 1;
        let error = not_a_number(cell, select.kind, is_first && file.layout.has_header);
        return Err(error.at(place(*line, Some(&select.name))));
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

/// The plans that the first rows suggest.
struct Guesses<'a> {
    file: &'a TableFile,
    selects: &'a [Select],
    plans: Vec<Plan>,
    seen: Vec<Seen>,
}

/// What the first rows of a column hold.
#[derive(Clone, Copy, Default)]
struct Seen {
    numbers: u32,
    words: u32,
    has_point: bool,
    clues: Clues,
}

impl Seen {
    fn add(&mut self, cell: &str, select: &Select) {
        if let Some(clues) = Clues::of(cell) {
            self.clues = self.clues.and(clues);
            self.has_point |= cell.contains('.');
            self.numbers += 1;
        } else if !select.logicals_are_labels && number::logical(cell).is_some() {
            self.numbers += 1;
        } else if !number::is_missing(cell) {
            self.words += 1;
        }
    }
}

impl<'a> Guesses<'a> {
    fn new(file: &'a TableFile, selects: &'a [Select]) -> Result<Self> {
        let layout = &file.layout;
        let fields = selects.iter().map(|select| file.field(&select.name));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let bytes = file.source.get(layout.body.0..layout.body.0 + layout.sampled)?;
        let (mut records, mut spans) = (Records::new(&bytes, layout.separator), Vec::new());
        let mut seen = vec![Seen::default(); selects.len()];
        while !records.is_done() {
            spans.clear();
            // A quote that is never closed is reported when the rows are parsed.
            _ = records.next_into(&mut spans);
            for ((seen, select), &field) in seen.iter_mut().zip(selects).zip(&fields) {
                let Some(span) = spans.get(field) else { continue };
                seen.add(&cells::text(span.of(&bytes)), select);
            }
        }
        let plan = |((select, seen), field): ((&Select, &Seen), usize)| Plan {
            field,
            as_labels: select.kind == Kind::Labels
                || select.kind == Kind::Guess && seen.words > seen.numbers,
            style: Style::PLAIN,
            allows_infinite: select.allows_infinite,
        };
        let plans = selects.iter().zip(&seen).zip(fields).map(plan).collect();
        let mut guesses = Self { file, selects, plans, seen };
        guesses.choose_styles();
        Ok(guesses)
    }

    /// What the whole file has shown of its decimal mark.
    fn clues(&self) -> Clues {
        self.seen.iter().map(|seen| seen.clues).fold(self.file.layout.clues, Clues::and)
    }

    fn choose_styles(&mut self) {
        let all = self.clues();
        for (plan, seen) in self.plans.iter_mut().zip(&self.seen) {
            plan.style = Style::choose(self.file.decimal, seen.clues, all);
        }
    }

    /// Semicolons go with decimal commas. So among them `1.010` may be a thousand and ten, unless some
    /// number shows that the point is a decimal mark.
    fn refuse_thousands_points(&self, table: &Table) -> Result<()> {
        let is_open = self.file.decimal.is_none() && !self.clues().point;
        if !is_open || self.file.layout.separator != super::Separator::Byte(b';') {
            return Ok(());
        }
        let is_whole = |x: f64| (x - x.round()).abs() < 1e-6;
        let may_be_grouped = |x: &f64| {
            x.is_nan()
                || x.fract() == 0.0
                || (1.0..1000.0).contains(&x.abs()) && is_whole(x * 1000.0)
        };
        for ((plan, seen), (name, column)) in self.plans.iter().zip(&self.seen).zip(table.columns())
        {
            let Some(numbers) = column
                .numbers()
                .filter(|numbers| plan.style == Style::PLAIN && numbers.iter().all(may_be_grouped))
            else {
                continue;
            };
            // Past the sampled cells, only a third decimal shows that three were written.
            if let Some(row) = numbers.iter().position(|&x| {
                x.is_finite() && !is_whole(if seen.has_point { x } else { x * 100.0 })
            }) {
                let error = not_a_number(&format!("{:.3}", numbers[row]), Kind::Numbers, false);
                return Err(table.rows.locate(error.at_row(row), Some(name)));
            }
        }
        Ok(())
    }

    /// Learns from the whole file, and says whether that changed a plan.
    fn revise(&mut self, parsed: &Parsed) -> bool {
        let before = self.plans.clone();
        let columns = self.plans.iter_mut().zip(self.selects).zip(&mut self.seen);
        let numbers = columns.filter(|((plan, _), _)| !plan.as_labels);
        for (((plan, select), seen), Oddities { missing, words, clues, .. }) in
            numbers.zip(&parsed.oddities)
        {
            plan.as_labels =
                select.kind == Kind::Guess && 2 * words > parsed.rows.count() - missing;
            seen.clues = seen.clues.and(*clues);
        }
        self.choose_styles();
        self.plans != before
    }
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
