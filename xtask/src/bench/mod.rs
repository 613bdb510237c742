//! Times the [`workloads`](crate::workloads).

pub mod clock;
pub mod npy;
pub mod peers;
pub mod wide;

use std::path::Path;

use mle_core::text::{self, Number};

use crate::Result;
use crate::workloads::{AREAS, Data, Workload};

fn workloads() -> impl Iterator<Item = &'static Workload> + Clone {
    AREAS.iter().flat_map(|area| area.workloads)
}

fn workload(name: &str) -> Result<&'static Workload> {
    let position = text::position("workload", name, workloads().map(|workload| workload.name))?;
    Ok(workloads().nth(position).expect("the position was just found"))
}

/// Times one workload on the files in `folder`, and prints a line of JSON.
pub fn print_time(name: &str, folder: &Path) -> Result {
    let scored = (workload(name)?.run)(&Data::new(folder))?;
    println!("{}", serde_json::to_string(&scored)?);
    Ok(())
}

/// A time to three digits, in the unit that suits it.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{:.3} {unit}", Number(seconds / size))
}
