//! `bench --wide`: the time and memory of many jobs across sizes, to show where cost jumps.

use std::env;
use std::process::Command;

use mle_core::text::Number;

use super::{clock, duration};
use crate::workloads::{AREAS, Cost, Job};
use crate::{Result, shell, verdict};

/// The sizes that a job runs at, before its own largest.
const SIZES: [usize; 3] = [20, 1_000, 100_000];

/// Every job, by its full name.
fn jobs() -> impl Iterator<Item = (String, &'static Job)> {
    AREAS
        .iter()
        .flat_map(|area| area.jobs.iter().map(|job| (format!("{}/{}", area.name, job.name), job)))
}

/// Prints a Markdown table of the jobs whose name holds one of the `filters`, or of all of them.
/// With `threads`, each job runs only at its largest size, on one thread and on two.
pub fn survey(filters: &[String], threads: bool) -> Result {
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|text| name.contains(text));
    let chosen: Vec<_> = jobs().filter(|(name, _)| wanted(name)).collect();
    if chosen.is_empty() {
        return Err(format!("no job's name holds any of {filters:?}").into());
    }
    let (header, cells): (&[&str], fn(&str, &Job) -> _) = if threads {
        (&["rows", "1 thread", "2 threads", "gain"], by_threads)
    } else {
        (&["20 rows", "1e3", "1e5", "most rows", "time", "ns a row", "peak MB"], by_size)
    };
    println!("| job | {} |\n|---|{}", header.join(" | "), "--:|".repeat(header.len()));
    let mut failures = Vec::new();
    for (name, job) in chosen {
        let cells = cells(&name, job).unwrap_or_else(|error| {
            failures.push(error.to_string());
            vec!["failed".to_owned()]
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    verdict(&failures)
}

fn by_size(name: &str, job: &Job) -> Result<Vec<String>> {
    let (most, Cost { seconds, peak_bytes }) = (job.most_rows, cost(name, job.most_rows, None)?);
    let smaller = SIZES.map(|rows| match (job.least_rows..most).contains(&rows) {
        true => Ok(duration(cost(name, rows, None)?.seconds)),
        false => Ok(String::new()),
    });
    let largest = [
        format!("{most:e}"),
        duration(seconds),
        format!("{:.3}", Number(1e9 * seconds / most as f64)),
        peak_bytes.map_or(String::new(), |bytes| bytes.div_ceil(1_000_000).to_string()),
    ];
    smaller.into_iter().chain(largest.map(Ok)).collect()
}

fn by_threads(name: &str, job: &Job) -> Result<Vec<String>> {
    let on = |threads| cost(name, job.most_rows, Some(threads)).map(|cost| cost.seconds);
    let (one, two) = (on("1")?, on("2")?);
    let gain = format!("{:.2}×", one / two);
    Ok(vec![format!("{:e}", job.most_rows), duration(one), duration(two), gain])
}

/// Runs the job in a process of its own, so that the peak of memory is its own too.
fn cost(name: &str, rows: usize, threads: Option<&str>) -> Result<Cost> {
    let mut command = Command::new(env::current_exe()?);
    command.envs(threads.map(|threads| ("RAYON_NUM_THREADS", threads)));
    Ok(serde_json::from_str(&shell::output(command.args(["job", name, &rows.to_string()]))?)?)
}

/// Runs one job at one size, and prints its cost as a line of JSON.
pub fn print_job(name: &str, rows: usize) -> Result {
    let found = jobs().find(|(known, _)| known == name);
    let (_, job) =
        found.ok_or_else(|| format!("there is no job `{name}`; name it as AREA/NAME"))?;
    clock::hurry();
    println!("{}", serde_json::to_string(&(job.run)(rows)?)?);
    Ok(())
}
