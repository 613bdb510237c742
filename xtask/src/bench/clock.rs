//! The median time of a call, taken as the peers' is.

use std::ffi::OsStr;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::{Result, shell};

/// Roughly the seconds spent on samples. A call that takes longer is not repeated.
static BUDGET: OnceLock<f64> = OnceLock::new();

/// Makes every later timing in this process brief, for a survey of hundreds.
pub(super) fn hurry() {
    BUDGET.get_or_init(|| 0.1);
}

/// What one call costs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    /// The median time.
    pub seconds: f64,
    /// The most memory that the process held, its data included. Only Linux tells.
    pub peak_bytes: Option<u64>,
}

/// A call's cost and what it returned.
pub struct Timed<T> {
    /// What it cost.
    pub cost: Cost,
    /// What it returned.
    pub answer: T,
}

/// A workload's cost, and the quality of its answer.
#[derive(Serialize, Deserialize)]
pub struct Scored {
    /// What it cost.
    #[serde(flatten)]
    pub cost: Cost,
    /// As `xtask/peers/harness/referee.py` defines it for the workload.
    pub log_likelihood: f64,
}

impl<T> Timed<T> {
    /// Finds the answer's log-likelihood, outside the timer.
    pub fn score(self, log_likelihood: impl FnOnce(&T) -> Result<f64>) -> Result<Scored> {
        Ok(Scored { cost: self.cost, log_likelihood: log_likelihood(&self.answer)? })
    }
}

/// Times a call of the library. Dropping its answer counts too.
pub fn time<T>(call: impl FnMut() -> mle_core::Result<T>) -> Result<Timed<T>> {
    let (seconds, answer) = median_seconds(call)?;
    Ok(Timed { cost: Cost { seconds, peak_bytes: peak_bytes("self") }, answer })
}

/// The same where the answer is of no interest.
pub fn cost<T>(call: impl FnMut() -> mle_core::Result<T>) -> Result<Cost> {
    Ok(time(call)?.cost)
}

/// Times whole runs of the `mle` command. The answer is what it prints.
pub fn time_command(
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Timed<String>> {
    let mut command = Command::new(shell::mle_binary()?);
    command.args(arguments);
    let (seconds, answer) = median_seconds(|| shell::output(&mut command))?;

    // A process's peak vanishes with it, so a further run is watched until it ends.
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = peak.max(peak_bytes(&child.id().to_string()));
        thread::sleep(Duration::from_micros(100));
    }
    Ok(Timed { cost: Cost { seconds, peak_bytes: peak }, answer })
}

fn median_seconds<T, E>(mut call: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let (budget, start) = (*BUDGET.get_or_init(|| 1.2), Instant::now());
    let (answer, seconds) = (call()?, start.elapsed().as_secs_f64());
    if seconds > budget {
        return Ok((seconds, answer));
    }
    // That call paid for starting threads and filling caches.
    drop(answer);
    let mut sample = |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(black_box(&mut call)()?);
        }
        Ok(start.elapsed().as_secs_f64() / f64::from(calls))
    };
    // Quick calls are timed in batches.
    let (mut calls, mut seconds) = (1, sample(1)?);
    while seconds * f64::from(calls) < budget / 120.0 {
        calls *= 2;
        seconds = sample(calls)?;
    }
    let count = ((budget / (seconds * f64::from(calls))) as usize).clamp(3, 21) | 1;
    let mut samples = (0..count).map(|_| sample(calls)).collect::<Result<Vec<_>, E>>()?;
    samples.sort_by(f64::total_cmp);
    Ok((samples[count / 2], call()?))
}

fn peak_bytes(process: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024 * line.trim_end_matches("kB").trim().parse::<u64>().ok()?)
}
