//! From the flags that name columns to a sample.

use mle_core::{Error, ErrorKind, Result, Sample};
use mle_io::density::codes;
use mle_io::table::{Column, Kind, Select, Table, TableFile};

use super::values::limits;
use crate::shell;

const HEADING: &str = "The data";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct DataFlags {
    /// The column of values, or several for a multivariate family [default: the only one]
    #[arg(long, value_name = "A[,B…]", help_heading = HEADING)]
    column: Vec<String>,
    /// A column that says how often each row occurred
    #[arg(long, value_name = "COL", help_heading = HEADING)]
    frequency: Option<String>,
    /// A column with 1 for an observed value, and 0 for a right-censored one
    #[arg(long, value_name = "COL", help_heading = HEADING)]
    event: Option<String>,
    /// A column of lower ends, in place of values; an empty cell is an open end
    #[arg(long, value_name = "COL", requires = "upper", conflicts_with_all = ["column", "event"], help_heading = HEADING)]
    lower: Option<String>,
    /// A column of upper ends; equal ends are an exact value
    #[arg(long, value_name = "COL", requires = "lower", help_heading = HEADING)]
    upper: Option<String>,
    /// Only values within these limits could have been seen; either may be empty
    #[arg(long, value_name = "LO,HI", value_parser = limits, allow_hyphen_values = true, help_heading = HEADING)]
    truncate: Option<(f64, f64)>,
}

impl DataFlags {
    /// The columns of values: those named, or the only one that has no other use.
    pub(super) fn value_columns(&self, file: &TableFile) -> Result<Vec<String>> {
        if self.lower.is_some() {
            return Ok(Vec::new());
        }
        if !self.column.is_empty() {
            // A comma parts two names, unless the file has a column with it in its name.
            let names = self.column.iter().flat_map(|names| {
                let is_one = file.find(names).is_ok();
                names.split(move |c| c == ',' && !is_one)
            });
            return names.map(|name| file.find(name).map(str::to_owned)).collect();
        }
        let used = self.frequency.iter().chain(&self.event).map(|name| file.find(name));
        let used = used.collect::<Result<Vec<_>>>()?;
        match file.names().filter(|name| !used.contains(name)).take(2).collect::<Vec<_>>()[..] {
            [only] => Ok(vec![only.to_owned()]),
            _ => file.only_column().map(|only| vec![only.to_owned()]).map_err(|error| {
                let remedy = format!("{}, with `--column`", error.remedy().unwrap_or_default());
                error.with_remedy(remedy)
            }),
        }
    }
}

/// The columns of one table that a fit uses.
pub(super) struct Data {
    table: Table,
    names: Vec<String>,
    /// The levels of a column of labels, and each row's position among them.
    labels: Option<(Vec<String>, Vec<f64>)>,
    /// How many intervals have neither end, and so count as missing, and the frequencies without them.
    open_rows: Option<(usize, Vec<f64>)>,
    /// Positions in the table, after the values or the two ends.
    event: Option<usize>,
    frequency: Option<usize>,
    truncate: Option<(f64, f64)>,
}

impl Data {
    /// Reads `names` as values of this kind, or the flags' two ends if there are no names.
    pub(super) fn read(
        file: &TableFile,
        flags: &DataFlags,
        names: Vec<String>,
        kind: Kind,
    ) -> Result<Self> {
        let mut selected: Vec<Select> = names.iter().map(|name| Select::new(name, kind)).collect();
        selected.extend(flags.lower.iter().chain(&flags.upper).map(Select::bound));
        let mut add = |select: Select| {
            selected.push(select);
            selected.len() - 1
        };
        let event = flags.event.as_ref().map(Select::numbers).map(&mut add);
        let frequency = flags.frequency.as_ref().map(Select::frequency).map(add);
        let table = file.read(&selected)?;
        let (factor, truncate) = (table.column(0).factor(), flags.truncate);
        let labels = factor.map(|factor| (factor.levels.clone(), codes(factor, &factor.levels)));
        if labels.is_some() && (event.is_some() || truncate.is_some()) {
            return Err(Error::invalid_argument(
                "labels have no order, so they cannot be censored or truncated",
            ));
        }
        let data = Self { table, names, labels, open_rows: None, event, frequency, truncate };
        let open_rows = data.names.is_empty().then(|| open_rows(&data.sample())).flatten();
        Ok(Self { open_rows, ..data })
    }

    /// The same columns of another table, with its labels coded as these are.
    pub(super) fn read_alike(&self, file: &TableFile, flags: &DataFlags) -> Result<Self> {
        let kind = if self.labels.is_some() { Kind::Labels } else { Kind::Numbers };
        let mut other = Self::read(file, flags, self.names.clone(), kind).map_err(held_out)?;
        if let (Some(levels), Column::Factor(factor)) = (self.labels(), other.table.column(0)) {
            other.labels = Some((levels.to_vec(), codes(factor, levels)));
        }
        if let count @ 1.. = other.rows_dropped() {
            shell::note(&format!(
                "{count} of the held-out rows had a missing value, and were left out"
            ));
        }
        Ok(other)
    }

    pub(super) fn sample(&self) -> Sample<'_> {
        let numbers = |index: usize| self.table.column(index).numbers().unwrap_or_default();
        let mut sample = match &self.labels {
            Some((_, codes)) => Sample::new(codes),
            None if self.names.is_empty() => Sample::between(numbers(0), numbers(1)),
            None => Sample::from_columns((0..self.names.len()).map(numbers)),
        };
        if let Some(event) = self.event {
            sample = sample.right_censored(numbers(event));
        }
        let without_open_rows = self.open_rows.as_ref().map(|(_, weights)| &weights[..]);
        if let Some(weights) = without_open_rows.or(self.frequency.map(numbers)) {
            sample = sample.weighted(weights);
        }
        match self.truncate {
            Some((lower, upper)) => sample.truncated(lower, upper),
            None => sample,
        }
    }

    /// The names of the columns of values. Intervals have none.
    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn labels(&self) -> Option<&[String]> {
        self.labels.as_ref().map(|(levels, _)| &levels[..])
    }

    pub(super) fn rows_dropped(&self) -> usize {
        self.table.rows().dropped() + self.open_rows.as_ref().map_or(0, |(count, _)| *count)
    }

    /// Tells the user what the reader noticed, and which rows were left out.
    pub(super) fn print_notes(&self) {
        shell::notes(self.table.rows());
        if let Some((count, _)) = self.open_rows {
            shell::note(&format!("{count} of the rows had neither end, and were left out"));
        }
    }

    /// Places a fit's error at its line, or else at the column of values.
    pub(super) fn locate(&self, error: Error) -> Error {
        let is_at_fault = |event: usize| {
            let cell = error.row().and_then(|row| self.table.column(event).numbers()?.get(row));
            cell.is_some_and(|&cell| cell != 0.0 && cell != 1.0)
        };
        let column = match (&self.names[..], self.event) {
            (_, Some(event)) if is_at_fault(event) => Some(&self.table.names()[event]),
            ([only], _) => Some(only),
            _ => None,
        };
        let is_about_data =
            !matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::InvalidData);
        match column {
            _ if error.place().is_some() => error,
            Some(column) if error.row().is_none() && is_about_data => {
                error.at(format!("column `{column}`"))
            }
            _ => self.table.rows().locate(error, column.map(String::as_str)),
        }
    }
}

fn open_rows(sample: &Sample) -> Option<(usize, Vec<f64>)> {
    let is_open = |row: usize| sample.bounds(row) == (f64::NEG_INFINITY, f64::INFINITY);
    let count = (0..sample.len()).filter(|&row| is_open(row)).count();
    let weight = |row| if is_open(row) { 0.0 } else { sample.weight(row) };
    (count > 0).then(|| (count, (0..sample.len()).map(weight).collect()))
}

/// An error of the held-out table, which must not pass for one of the fitted table.
pub(super) fn held_out(error: Error) -> Error {
    let place = error.place().map_or(String::new(), |place| format!(", {place}"));
    error.at(format!("the held-out table{place}"))
}
