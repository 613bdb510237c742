//! The command line of `cargo xtask`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use xtask::bench::peers::Size;
use xtask::{Result, bench, check, experiments, package};

/// Experiments, benchmarks and checks of the mle workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the layering, formatting, lints, docs and feature combinations
    Check,
    /// Rerun one experiment or all, and write the tables and figures of docs/experiments.md
    Experiment {
        name: Option<String>,
        /// With any other seed, the results go to target/experiments/
        #[arg(long, default_value_t = experiments::SEED)]
        seed: u64,
        /// Write nothing, and fail if the committed results differ beyond rounding
        #[arg(long, conflicts_with = "seed")]
        check: bool,
    },
    /// Check that every regular family's 95% profile intervals cover 93–97% of the time
    Coverage {
        /// With any other seed, the table goes to target/experiments/
        #[arg(long, default_value_t = experiments::SEED)]
        seed: u64,
    },
    /// Time one workload, and print its seconds and log-likelihood as JSON
    Time {
        workload: String,
        /// A folder that `xtask/peers/peers data` wrote
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// Time mle beside the fastest peers, or with --wide across jobs and sizes
    Bench {
        /// The folder that `xtask/peers/setup` filled
        #[arg(long, value_name = "DIR", required_unless_present = "wide")]
        peers: Option<PathBuf>,
        /// The seed of the workloads' data. With several, each time is the median over them
        #[arg(long, default_value = "1", value_delimiter = ',')]
        seed: Vec<u64>,
        /// Only this size [default: both]
        #[arg(long)]
        size: Option<Size>,
        /// Time the jobs that have no peer, at 20 to 1e7 rows, with their peak memory
        #[arg(long, conflicts_with_all = ["peers", "seed", "size"])]
        wide: bool,
        /// With --wide, the gain from one thread to two at each job's largest size
        #[arg(long, requires = "wide")]
        threads: bool,
        /// Only these workloads; with --wide, the jobs whose AREA/NAME holds one of these texts
        names: Vec<String>,
    },
    /// Run one job of `bench --wide` at one size, in this process
    Job { name: String, rows: usize },
    /// Fit every family to over 20,000 of its own samples, and check each outcome
    Sweep {
        /// Only these families
        names: Vec<String>,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Install the command and build a downstream program, by git URL and from packaged crates
    Package,
}

fn run(task: Task) -> Result {
    match task {
        Task::Check => check::run(),
        Task::Experiment { name, seed, check } => experiments::run(name.as_deref(), seed, check),
        Task::Coverage { seed } => experiments::coverage::run(seed),
        Task::Time { workload, data } => bench::print_time(&workload, &data),
        Task::Bench { peers: Some(peers), seed, size, names, .. } => {
            bench::peers::compare(&peers, &seed, size, &names)
        }
        Task::Bench { peers: None, names, threads, .. } => bench::wide::survey(&names, threads),
        Task::Job { name, rows } => bench::wide::print_job(&name, rows),
        Task::Sweep { names, seed } => xtask::sweep::run(&names, seed),
        Task::Package => package::run(),
    }
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
