//! Whether each column holds numbers or labels, and how it writes its numbers.

use mle_core::Result;

use super::cells::{self, Records};
use super::doubts::not_a_number;
use super::number::{self, Clues, Style};
use super::parse::{Oddities, Parsed, Plan};
use super::{Column, Kind, Select, Table, TableFile};

/// The plans that the first rows suggest.
pub(super) struct Guesses<'a> {
    file: &'a TableFile,
    selects: &'a [Select],
    pub(super) plans: Vec<Plan>,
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
    pub(super) fn new(file: &'a TableFile, selects: &'a [Select]) -> Result<Self> {
        let layout = &file.layout;
        let fields = selects.iter().map(|select| file.field(&select.name));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let bytes = file.source.get(layout.body.bytes..layout.body.bytes + layout.sampled)?;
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
    pub(super) fn refuse_thousands_points(&self, table: &Table) -> Result<()> {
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
        for (index, (name, column)) in table.columns().enumerate() {
            let Column::Numbers(numbers) = column else { continue };
            // Past the sampled cells, only a third decimal shows that three were written.
            let scale = if self.seen[index].has_point { 1.0 } else { 100.0 };
            if self.plans[index].style == Style::PLAIN
                && numbers.iter().all(may_be_grouped)
                && let Some(row) =
                    numbers.iter().position(|x| x.is_finite() && !is_whole(scale * x))
            {
                let error = not_a_number(&format!("{:.3}", numbers[row]), Kind::Numbers, false);
                return Err(table.rows.at(row, Some(name), error));
            }
        }
        Ok(())
    }

    /// Learns from the whole file, and says whether that changed a plan.
    pub(super) fn revise(&mut self, parsed: &Parsed) -> bool {
        let before = self.plans.clone();
        let columns = self.plans.iter_mut().zip(self.selects).zip(&mut self.seen);
        let numbers = columns.filter(|((plan, _), _)| !plan.as_labels);
        for (((plan, select), seen), Oddities { missing, words, clues, .. }) in
            numbers.zip(&parsed.oddities)
        {
            plan.as_labels =
                select.kind == Kind::Guess && 2 * words > parsed.table.rows.count() - missing;
            seen.clues = seen.clues.and(*clues);
        }
        self.choose_styles();
        self.plans != before
    }
}
