//! Whole runs of the `mle` command, from a CSV file to the report.

use std::ffi::OsString;
use std::fs::File;
use std::process::Command;

use mle_io::table::{CsvWriter, Heading};
use mle_optim::prelude::*;

use super::{Area, Cost, Job, MILLION, MOST, time_command};
use crate::{Result, shell};

/// Each line gives a job's name, its most rows, the columns of `data.csv`, and the calls.
macro_rules! jobs {
    ($($name:literal $most:expr, $columns:expr => $calls:expr $(, $size:ident)?;)*) => {
        &[$(Job::new($name, $most, |rows| run(rows, &$columns, &$calls))$(.$size())?),*]
    };
}

pub(super) const AREA: Area = Area {
    name: "command",
    workloads: &[],
    jobs: jobs! {
        "start-up" 20, "life" => "--version";
        "fit" MOST, "life" => "fit data.csv --family weibull";
        "fit-gamma" MILLION, "life" => "fit data.csv --family gamma --quantile 0.99";
        "fit-censored-t" MILLION, "heavy event" => "fit data.csv --column heavy --event event --family student-t";
        "fit-truncated" MILLION, "life" => "fit data.csv --family log-normal --truncate 0,50";
        "fit-robust" MILLION, "life" => "fit data.csv --family weibull --robust";
        "fit-plot" MILLION, "life" => "fit data.csv --family weibull --plot fit.svg";
        "fit-50-parameters" MILLION / 10, format!("heavy {}", terms("z#", " ")) => format!(
            "fit data.csv --log-density -ln(s)-3*ln_1p(((heavy-{})/s)^2) --start s=1,{} --positive s --interval wald",
            terms("b#*z#", "-"), terms("b#=0", ",")), large;
        "bootstrap" MILLION / 10, "life" => "fit data.csv --family weibull --bootstrap 100 --seed 1";
        "rank" MOST, "life" => "fit data.csv";
        "rank-json" MILLION, "life" => "fit data.csv --json";
        "rank-whole" MILLION, "whole" => "fit data.csv";
        "rank-thousands" MILLION, "thousands" => "fit data.csv --json";
        "rank-censored" MILLION, "life event" => "fit data.csv --column life --event event";
        "kernel" MILLION, "life" => "fit data.csv --family kernel";
        "mixture" MILLION, "twin" => "fit data.csv --family normal --components 2";
        "regress" MILLION, "event life heavy z1" => "regress data.csv event~. --family binomial";
        "regress-firth" MILLION, "event life heavy z1" => "regress data.csv event~. --family binomial --firth";
        "regress-hc3" MILLION, "life heavy z1" => "regress data.csv life~. --robust hc3";
        "regress-300-levels" MILLION / 10, "life z1 level" => "regress data.csv life~z1+factor(level)";
        "regress-plot" MILLION, "life heavy z1" => "regress data.csv life~. --plot fit.svg";
        "classify" MILLION, "event life heavy z1" => "classify data.csv event~.";
        "predict" MILLION, "event life heavy z1" =>
            "regress data.csv event~. --family binomial --save fit.json; predict fit.json data.csv";
        "sample" MILLION, "life" => "fit data.csv --family gamma --save fit.json; sample fit.json --seed 1 --count ROWS";
    },
};

/// 49 copies of a pattern, each with its number in place of `#`.
fn terms(pattern: &str, between: &str) -> String {
    (1..50).map(|k| pattern.replace('#', &k.to_string())).collect::<Vec<_>>().join(between)
}

fn column(name: &str, rows: usize, seed: usize) -> Result<Vec<f64>> {
    let truth = match name {
        "life" => Weibull::new(1.7, 3.0),
        "heavy" => StudentT::new(1.0, 2.0, 4.0),
        "whole" => NegativeBinomial::new(1e8, 2.5),
        "thousands" => NegativeBinomial::new(3e3, 2.5),
        "event" => Bernoulli::new(0.7),
        "level" => return Ok((0..rows).map(|row| (row % 300.min(rows / 4)) as f64).collect()),
        "twin" => {
            mle_core::Mixture::new([(0.4, Normal::new(0.0, 1.0)?), (0.6, Normal::new(4.0, 1.0)?)])
        }
        _ => Normal::new(0.0, 1.0),
    };
    super::drawn(&truth?, rows, seed as u64)
}

/// Times the last of the calls, which `;` parts. A word that names a file gets a temporary folder.
fn run(rows: usize, names: &str, calls: &str) -> Result<Cost> {
    let (folder, names) = (tempfile::tempdir()?, names.split(' ').collect::<Vec<_>>());
    let columns = names.iter().enumerate().map(|(seed, name)| column(name, rows, seed));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    CsvWriter::new(
        File::create(folder.path().join("data.csv"))?,
        names.iter().map(Heading::numbers),
    )?
    .write(rows, |row, column| columns[column][row])?;

    let word = |word: &str| match word.rsplit_once('.') {
        Some((_, "csv" | "json" | "svg")) => folder.path().join(word).into(),
        _ => OsString::from(word.replace("ROWS", &rows.to_string())),
    };
    let mut calls: Vec<Vec<_>> =
        calls.split(';').map(|call| call.split_whitespace().map(word).collect()).collect();
    let last = calls.pop().unwrap_or_default();
    for call in calls {
        shell::output(Command::new(shell::mle_binary()?).args(call))?;
    }
    Ok(time_command(last)?.cost)
}
