//! A summary as people read it.

use std::fmt;

use mle_core::text::{Number, printable};
use unicode_width::UnicodeWidthStr;

use super::{Estimate, Evidence, IntervalKind, Intervals, Summary};

/// Lays out a header and rows in columns: the first on the left, and the numbers in the others
/// aligned on their decimal points. Control codes are spelled out.
pub fn aligned(header: &[&str], rows: &[Vec<String>]) -> String {
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, title) in header.iter().enumerate() {
        let mut cells: Vec<String> =
            rows.iter().map(|row| printable(row.get(column).map_or("", String::as_str))).collect();
        if column > 0 {
            align_points(&mut cells);
        }
        cells.insert(0, printable(title));
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(&cells) {
            let padding = " ".repeat(width - cell.width());
            line.extend(if column == 0 { ["", cell, &padding] } else { ["  ", &padding, cell] });
        }
    }
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn align_points(cells: &mut [String]) {
    let tail = |cell: &str| {
        cell.parse::<f64>().ok().map(|_| cell.find('.').map_or(0, |at| cell.len() - at))
    };
    let longest = cells.iter().filter_map(|cell| tail(cell)).max().unwrap_or(0);
    for cell in cells {
        if let Some(tail) = tail(cell) {
            cell.push_str(&" ".repeat(longest - tail));
        }
    }
}

impl Estimate {
    /// Five significant digits, or as many as it takes to show the standard error's first two.
    pub fn digits(&self) -> usize {
        let ratio = self
            .std_error
            .filter(|&error| error > 0.0)
            .map_or(1.0, |error| self.estimate.abs() / error);
        (ratio.log10().ceil() + 2.0).clamp(5.0, 15.0) as usize
    }
}

impl Intervals {
    /// The titles of the columns of ends, such as `lower 95%`.
    pub fn titles(level: f64) -> [String; 2] {
        ["lower", "upper"].map(|side| format!("{side} {}%", (level * 1e12).round() / 1e10))
    }
}

impl Summary {
    fn table(&self) -> String {
        let any = |field: fn(&Estimate) -> Option<f64>| {
            self.parameters.iter().any(|p| field(p).is_some())
        };
        let (errors, tests) = (any(|p| p.std_error), any(|p| p.p_value));
        let [lower, upper] =
            Intervals::titles(self.intervals.map_or(0.0, |intervals| intervals.level));
        let titles = ["parameter", "estimate", "std error", &lower, &upper, "statistic", "p-value"];
        let intervals = self.intervals.is_some();
        let errors = errors || self.parameters.iter().any(|p| p.fixed);
        let shown = [true, true, errors, intervals, intervals, tests, tests];

        let row = |p: &Estimate| {
            let cell = |value: Option<f64>, digits: usize, absent: &str| {
                value.map_or(absent.to_owned(), |value| format!("{:.digits$}", Number(value)))
            };
            let unbounded = if p.fixed { "" } else { "none" };
            let cells = [
                p.name.to_string(),
                if p.fixed {
                    Number(p.estimate).to_string()
                } else {
                    cell(Some(p.estimate), p.digits(), "")
                },
                cell(p.std_error, 4, if p.fixed { "fixed" } else { "none" }),
                cell(p.lower, p.digits(), unbounded),
                cell(p.upper, p.digits(), unbounded),
                cell(p.statistic, 4, ""),
                cell(p.p_value, 3, ""),
            ];
            keep(cells, shown)
        };
        aligned(&keep(titles, shown), &self.parameters.iter().map(row).collect::<Vec<_>>())
    }
}

fn keep<T, const N: usize>(cells: [T; N], shown: [bool; N]) -> Vec<T> {
    cells.into_iter().zip(shown).filter_map(|(cell, shown)| shown.then_some(cell)).collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, n = {}\n\n{}", printable(&self.model), Number(self.n), self.table())?;
        let (log_likelihood, aic, bic) =
            (self.log_likelihood + 0.0, self.aic + 0.0, self.bic + 0.0);
        writeln!(f, "log-likelihood {log_likelihood:.3}, AIC {aic:.3}, BIC {bic:.3}")?;
        match self.intervals.map(|intervals| intervals.kind) {
            Some(IntervalKind::Profile) => {
                writeln!(f, "The intervals are profile-likelihood intervals.")?
            }
            Some(IntervalKind::Wald) => writeln!(f, "The intervals are Wald intervals.")?,
            None => {}
        }
        if let Some(penalty) = &self.penalty {
            writeln!(
                f,
                "This is not the plain maximum-likelihood estimate: it uses {}.",
                printable(penalty)
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", printable(note)))?;
        match (self.convergence.evidence, self.convergence.starts) {
            (Evidence::Exact, _) => write!(f, "The maximum is exact."),
            (Evidence::Verified, 0 | 1) => write!(f, "Verified as a local maximum."),
            (Evidence::Verified, starts) => {
                write!(f, "Verified as a local maximum, the best from {starts} starts.")
            }
            (Evidence::Boundary, _) => {
                write!(f, "The maximum lies on a boundary, where there is no standard error.")
            }
            (Evidence::Evaluated, _) => {
                write!(f, "Every parameter is fixed, so nothing was estimated.")
            }
            (Evidence::Unverified, _) => {
                write!(f, "Unverified: the steps asked for need not reach a maximum.")
            }
        }
    }
}
