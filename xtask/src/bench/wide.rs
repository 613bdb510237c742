//! `bench --wide`: the time and memory of many jobs across sizes, to show where cost jumps.

use std::env;
use std::process::Command;

use mle_core::text::Number;

use super::{duration, verdict};
use crate::workloads::{AREAS, Cost, Job};
use crate::{Result, shell};

const SIZES: [usize; 4] = [20, 1_000, 100_000, 10_000_000];

/// Every job, by its full name.
fn jobs() -> impl Iterator<Item = (String, &'static Job)> {
    AREAS
        .iter()
        .flat_map(|area| area.jobs.iter().map(|job| (format!("{}/{}", area.name, job.name), job)))
}

/// Prints a Markdown table of the jobs whose name holds one of the `filters`, or of all of them.
pub fn survey(filters: &[String]) -> Result {
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|text| name.contains(text));
    let chosen: Vec<_> = jobs().filter(|(name, _)| wanted(name)).collect();
    if chosen.is_empty() {
        return Err(format!("no job's name holds any of {filters:?}").into());
    }
    println!("| job | rows | time | ns per row | peak MB |\n|---|--:|--:|--:|--:|");
    let mut failures = Vec::new();
    for (name, job) in chosen {
        let smaller = SIZES.into_iter().filter(|&rows| rows < job.most_rows);
        for rows in smaller.chain([job.most_rows]) {
            let cells = cells(&name, rows).unwrap_or_else(|error| {
                failures.push(error.to_string());
                "failed | |".to_owned()
            });
            println!("| {name} | {rows} | {cells} |");
        }
    }
    verdict(&failures)
}

/// Runs the job in a process of its own, so that the peak of memory is its own too.
fn cells(name: &str, rows: usize) -> Result<String> {
    let line =
        shell::output(Command::new(env::current_exe()?).args(["job", name, &rows.to_string()]))?;
    let Cost { seconds, peak_bytes } = serde_json::from_str(&line)?;
    let peak = peak_bytes.map(|bytes| format!("{:.3}", Number(bytes as f64 / 1e6)));
    let per_row = Number(1e9 * seconds / rows as f64);
    Ok(format!("{} | {per_row:.3} | {}", duration(seconds), peak.unwrap_or_default()))
}

/// Runs one job at one size, and prints its cost as a line of JSON.
pub fn print_job(name: &str, rows: usize) -> Result {
    let found = jobs().find(|(known, _)| known == name);
    let (_, job) =
        found.ok_or_else(|| format!("there is no job `{name}`; name it as AREA/NAME"))?;
    println!("{}", serde_json::to_string(&(job.run)(rows)?)?);
    Ok(())
}
