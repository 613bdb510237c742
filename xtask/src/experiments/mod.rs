//! A tour of maximum likelihood, which `docs/experiments.md` shows.
//!
//! An experiment is one function from a seed to its tables and its figure, on the public API alone.
//! To add one, copy a file here, list it in `EXPERIMENTS`, and put its two markers in the page.

mod binomial;
mod coin;
mod consistency;
pub mod coverage;
mod haggis;
mod least_squares;
mod logistic;
mod naive_bayes;
mod name_lengths;
mod page;

use std::fmt::{self, Display};

use mle_core::text::{self, Number};
use mle_io::plot::Figure;
use mle_io::table::{Select, TableFile};
use mle_sim::{Failures, Measured, Seed};

use crate::{Result, shell};

/// The seed of the committed results.
pub const SEED: u64 = 1;

type Experiment = fn(Seed) -> Result<(Vec<Table>, Figure)>;

const EXPERIMENTS: [(&str, Experiment); 8] = [
    ("coin", coin::run),
    ("binomial", binomial::run),
    ("name-lengths", name_lengths::run),
    ("haggis", haggis::run),
    ("least-squares", least_squares::run),
    ("logistic", logistic::run),
    ("naive-bayes", naive_bayes::run),
    ("consistency", consistency::run),
];

/// Reruns one experiment or all. It writes their results, or with `check` holds the committed ones
/// to them.
pub fn run(name: Option<&str>, seed: u64, check: bool) -> Result {
    let names = EXPERIMENTS.map(|(name, _)| name);
    let only = name.map(|name| text::position("experiment", name, names.iter())).transpose()?;
    let mut faults = Vec::new();
    for (name, experiment) in only.map_or(&EXPERIMENTS[..], |index| &EXPERIMENTS[index..=index]) {
        let (tables, figure) =
            experiment(Seed(seed)).map_err(|error| format!("`{name}`: {error}"))?;
        match check {
            true => faults.extend(page::check(name, &tables, &figure)?),
            false => page::write(name, &tables, Some(&figure), seed)?,
        }
    }
    if check && faults.is_empty() {
        println!("The committed results match a rerun.");
    }
    crate::verdict(&faults)
}

/// One column of a file in `docs/data/`.
fn data(file: &str, column: &str) -> Result<Vec<f64>> {
    let file = TableFile::open(shell::root().join("docs/data").join(file))?;
    Ok(file.read(&[Select::numbers(column)])?.numbers(column)?.to_vec())
}

/// A number to so many significant digits.
fn digits(value: f64, count: usize) -> String {
    format!("{:.count$}", Number(value))
}

/// A simulated figure and its Monte Carlo error, to so many decimals.
fn measured(Measured { value, error }: Measured, decimals: usize) -> String {
    format!("{value:.decimals$} ± {error:.decimals$}")
}

/// A table in Markdown. Its first column is on the left, and the others on the right.
struct Table {
    rows: Vec<Vec<String>>,
    /// Paragraphs below it.
    remarks: Vec<String>,
}

impl Table {
    fn new(header: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self { rows: Vec::new(), remarks: Vec::new() };
        table.row(header);
        table.row((0..table.rows[0].len()).map(|column| if column == 0 { "---" } else { "--:" }));
        table
    }

    fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// Adds a row that begins with its name.
    fn named_row(&mut self, name: impl Display, cells: impl IntoIterator<Item = impl Display>) {
        self.row(
            [name.to_string()].into_iter().chain(cells.into_iter().map(|cell| cell.to_string())),
        );
    }

    /// Adds a row of simulated figures that ends with the count of failures, whose causes go below.
    fn simulated_row(
        &mut self,
        name: impl Display,
        cells: impl IntoIterator<Item = String>,
        failures: &Failures,
    ) {
        self.named_row(name, cells.into_iter().chain([failures.count().to_string()]));
        self.remarks
            .extend((failures.count() > 0).then(|| failures.to_string().trim_end().to_owned()));
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.iter().try_for_each(|cells| writeln!(f, "| {} |", cells.join(" | ")))?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "\n{remark}"))
    }
}
