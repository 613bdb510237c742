//! Columns settled as numbers or labels, checked, and rid of the rows that are not wanted.

use std::ops::Range;

use mle_core::text::{self, Number};
use mle_core::{Error, Result};

use super::block::Oddities;
use super::columns::Slot;
use super::number::{self, Clues, Style};
use super::parse::{Parsed, Plan, keep_ranges, parse};
use super::rows::place;
use super::{Column, Factor, Kind, Rows, Select, Table, TableFile};
use crate::names::{counted, excerpt};

const AS_LABELS: &str = "if the column holds labels, write `factor(…)` round its name in a formula";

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
    refuse_totals(&table, &last_row_name)?;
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
    /// What each cell of a row has shown of its decimal mark.
    clues: Vec<Clues>,
}

impl<'a> Guesses<'a> {
    fn new(file: &'a TableFile, selects: &'a [Select]) -> Result<Self> {
        let layout = &file.layout;
        let plan = |select: &Select| {
            let field = file.field(&select.name)?;
            let is_number = |cell: &&str| {
                number::is_number(cell)
                    || !select.logicals_are_labels && number::logical(cell).is_some()
            };
            let present = || layout.cells(field).filter(|cell| !number::is_missing(cell));
            let as_labels = match select.kind {
                Kind::Guess => 2 * present().filter(is_number).count() < present().count(),
                kind => kind == Kind::Labels,
            };
            Ok(Plan {
                field,
                as_labels,
                style: Style::PLAIN,
                allows_infinite: select.allows_infinite,
            })
        };
        let plans = selects.iter().map(plan).collect::<Result<_>>()?;
        let clues = (0..layout.names.len()).map(|field| layout.clues(field)).collect();
        let mut guesses = Self { file, selects, plans, clues };
        guesses.choose_styles();
        Ok(guesses)
    }

    fn choose_styles(&mut self) {
        let all = self.clues.iter().copied().fold(Clues::default(), Clues::and);
        for plan in &mut self.plans {
            plan.style = Style::choose(self.file.decimal, self.clues[plan.field], all);
        }
    }

    /// Semicolons go with decimal commas. So among them `1.010` may be a thousand and ten, unless some
    /// number shows that the point is a decimal mark.
    fn refuse_thousands_points(&self, table: &Table) -> Result<()> {
        let is_open = self.file.decimal.is_none() && !self.clues.iter().any(|clues| clues.point);
        if !is_open || self.file.layout.separator != super::Separator::Byte(b';') {
            return Ok(());
        }
        let is_whole = |x: f64| (x - x.round()).abs() < 1e-6;
        let may_be_grouped = |x: &f64| {
            x.is_nan()
                || x.fract() == 0.0
                || (1.0..1000.0).contains(&x.abs()) && is_whole(x * 1000.0)
        };
        for (plan, (name, column)) in self.plans.iter().zip(table.columns()) {
            let Some(numbers) = column
                .numbers()
                .filter(|numbers| plan.style == Style::PLAIN && numbers.iter().all(may_be_grouped))
            else {
                continue;
            };
            // Past the sampled cells, only a third decimal shows that three were written.
            let was_seen = self
                .file
                .layout
                .cells(plan.field)
                .any(|cell| cell.contains('.') && number::is_number(cell));
            if let Some(row) = numbers
                .iter()
                .position(|&x| x.is_finite() && !is_whole(if was_seen { x } else { x * 100.0 }))
            {
                let error = not_a_number(&format!("{:.3}", numbers[row]), Kind::Numbers, false);
                return Err(table.rows.locate(error.at_row(row), Some(name)));
            }
        }
        Ok(())
    }

    /// Learns from the whole file, and says whether that changed a plan.
    fn revise(&mut self, parsed: &Parsed) -> bool {
        let before = self.plans.clone();
        let numbers = self.plans.iter_mut().zip(self.selects).filter(|(plan, _)| !plan.as_labels);
        for ((plan, select), Oddities { missing, words, clues, .. }) in
            numbers.zip(&parsed.oddities)
        {
            plan.as_labels =
                select.kind == Kind::Guess && 2 * words > parsed.rows.count() - missing;
            self.clues[plan.field] = self.clues[plan.field].and(*clues);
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

fn not_a_number(cell: &str, kind: Kind, is_under_header: bool) -> Error {
    let (cause, remedy) = if Style::PLAIN.parse(cell).is_some_and(f64::is_infinite) {
        ("is not a finite number", "correct it, or leave the cell empty".to_owned())
    } else if Clues::of(cell) == Some(Clues::default()) {
        (
            "can be read two ways, with a decimal mark or with a thousands mark",
            "state the decimal mark".to_owned(),
        )
    } else if number::is_number(cell) {
        ("has another decimal mark than the other numbers", "write them all one way".to_owned())
    } else if is_under_header && !cell.starts_with(|c: char| c.is_ascii_digit() || c == '#') {
        (
            "is not a number, and may be a unit or a second header",
            "remove that line or, if it is the header, state how many lines to skip".to_owned(),
        )
    } else {
        let or_labels = if kind == Kind::Guess { format!("; {AS_LABELS}") } else { String::new() };
        ("is not a number", format!("write a plain number, or leave the cell empty{or_labels}"))
    };
    Error::invalid_data(format!("`{cell}` {cause}")).with_remedy(remedy)
}

/// Text was taken as labels. An error or a note, if it may have been meant as numbers.
fn doubt_labels(factor: &Factor, name: &str) -> Result<Option<String>> {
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
fn refuse_totals(table: &Table, last_row_name: &str) -> Result<()> {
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
        return Err(table
            .rows
            .locate(error.with_remedy("remove it").at_row(table.rows.count() - 1), None));
    }
    Ok(())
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
    let (mut rows, mut kept) = (Rows::default(), Vec::<Range<usize>>::new());
    for row in (0..fates.len()).filter(|&row| fates[row] == Fate::Kept) {
        rows.push(table.rows.line(row), 1);
        match kept.last_mut() {
            Some(range) if range.end == row => range.end += 1,
            _ => kept.push(row..row + 1),
        }
    }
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
    keep_ranges(&mut table.numbers, fates.len(), &kept);
    for factor in &mut table.factors {
        keep_ranges(&mut factor.codes, fates.len(), &kept);
        factor.drop_unused_levels();
    }
    table.rows = rows;
    Ok(())
}
