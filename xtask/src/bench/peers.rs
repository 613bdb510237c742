//! `bench --peers`: mle and the fastest peers, on the same data in the same run.

use std::path::Path;
use std::process::Command;
use std::{env, path};

use mle_core::text::Number;
use serde::Deserialize;

use super::clock::Scored;
use super::{duration, workload, workloads};
use crate::{Result, shell, verdict};

/// How much data a workload has.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Size {
    /// Up to 1e7 rows
    Large,
    /// A few hundred rows, as in a bootstrap
    Small,
}

/// A line of `peers time`.
#[derive(Deserialize)]
struct Report {
    peer: String,
    seconds: Option<f64>,
    hand_written: bool,
    reached: bool,
    accepted: (f64, Option<f64>),
}

/// The outcome of one workload at one size.
struct Race {
    ours: f64,
    /// The fastest library, and the fastest hand-written code, among those that reached the answer.
    rivals: [Option<(String, f64)>; 2],
}

impl Race {
    fn judge(ours: &Scored, reports: &[Report]) -> Result<Self> {
        let (lowest, highest) = reports.first().ok_or("no peer ran")?.accepted;
        let accepted = lowest..=highest.unwrap_or(f64::INFINITY);
        if !accepted.contains(&ours.log_likelihood) {
            let found = ours.log_likelihood;
            return Err(format!("our log-likelihood {found} lies outside {accepted:?}").into());
        }
        let fastest = |hand_written| {
            reports
                .iter()
                .filter(|report| report.reached && report.hand_written == hand_written)
                .filter_map(|report| Some((report.peer.clone(), report.seconds?)))
                .min_by(|a, b| a.1.total_cmp(&b.1))
        };
        Ok(Self { ours: ours.cost.seconds, rivals: [false, true].map(fastest) })
    }

    /// The middle time of each entrant, over several races.
    fn median(races: &[Self]) -> Option<Self> {
        let middle = |mut times: Vec<(String, f64)>| {
            times.sort_by(|a, b| a.1.total_cmp(&b.1));
            times.get(times.len() / 2).cloned()
        };
        let (_, ours) = middle(races.iter().map(|race| (String::new(), race.ours)).collect())?;
        let rival =
            |k: usize| middle(races.iter().filter_map(|race| race.rivals[k].clone()).collect());
        Some(Self { ours, rivals: [0, 1].map(rival) })
    }

    /// How many times as long the library, the hand-written code, and the faster of them take.
    fn ratios(&self) -> [Option<f64>; 3] {
        let [library, by_hand] =
            self.rivals.each_ref().map(|rival| rival.as_ref().map(|rival| rival.1 / self.ours));
        [library, by_hand, library.into_iter().chain(by_hand).reduce(f64::min)]
    }

    fn cells(&self) -> String {
        let cells = self.rivals.iter().zip(self.ratios()).map(|pair| match pair {
            (Some((peer, seconds)), Some(ratio)) => {
                format!("{peer} | {} | {:.3}×", duration(*seconds), Number(ratio))
            }
            _ => "| |".to_owned(),
        });
        format!("{} | {}", duration(self.ours), cells.collect::<Vec<_>>().join(" | "))
    }
}

/// Prints a Markdown table for each size. It fails if one of our answers is not the best known.
pub fn compare(peers: &Path, seeds: &[u64], size: Option<Size>, names: &[String]) -> Result {
    let chosen = match names {
        [] => workloads().collect(),
        _ => names.iter().map(|name| workload(name)).collect::<Result<Vec<_>>>()?,
    };
    let sizes: &[&str] = match size {
        Some(Size::Large) => &["large"],
        Some(Size::Small) => &["small"],
        None => &["large", "small"],
    };
    let mut failures = Vec::new();
    for size in sizes {
        println!(
            "| {size} workload | mle | fastest library | time | ratio | hand-written | time | ratio |"
        );
        println!("|---|--:|---|--:|--:|---|--:|--:|");
        let mut ratios = Vec::new();
        for name in chosen.iter().map(|workload| workload.name) {
            let races: Result<Vec<_>> =
                seeds.iter().map(|&seed| race(peers, name, size, seed)).collect();
            match races.and_then(|races| Ok(Race::median(&races).ok_or("there is no seed")?)) {
                Ok(race) => {
                    println!("| `{name}` | {} |", race.cells());
                    ratios.push(race.ratios());
                }
                Err(error) => {
                    println!("| `{name}` | failed | | | | | | |");
                    failures.push(format!("{name}, {size}: {error}"));
                }
            }
        }
        println!("\nGeometric mean of the ratios, with seeds {seeds:?}:\n");
        for (column, rival) in
            ["library", "hand-written code", "peer of any kind"].iter().enumerate()
        {
            let logs: Vec<f64> = ratios.iter().filter_map(|row| row[column]).map(f64::ln).collect();
            if !logs.is_empty() {
                let mean = Number((logs.iter().sum::<f64>() / logs.len() as f64).exp());
                println!("- {mean:.3}× the fastest {rival} (rows: {})", logs.len());
            }
        }
        println!();
    }
    verdict(&failures)
}

fn race(peers: &Path, name: &str, size: &str, seed: u64) -> Result<Race> {
    let (peers, folder) = (path::absolute(peers)?, tempfile::tempdir()?);
    let harness = |task: &str| {
        let mut command = Command::new(shell::root().join("xtask/peers/peers"));
        command.arg("--env").arg(&peers);
        command.args([task, name, "--size", size, "--seed", &seed.to_string()]);
        command
    };
    shell::output(harness("data").arg("--out").arg(folder.path()))?;
    // A process of its own, as each peer has, so that no workload warms the heap for the next.
    let mut ours = Command::new(env::current_exe()?);
    let ours = shell::output(ours.args(["time", name, "--data"]).arg(folder.path()))?;
    let reports = shell::output(harness("time").arg("--fastest"))?;
    let reports = reports.lines().map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?;
    Race::judge(&serde_json::from_str(&ours)?, &reports)
}

#[cfg(test)]
mod tests {
    use super::{Race, Report, Scored};
    use crate::workloads::Cost;

    fn judge(log_likelihood: f64, highest: Option<f64>) -> Option<[Option<f64>; 3]> {
        let report = |seconds, hand_written, reached| Report {
            peer: String::new(),
            seconds: Some(seconds),
            hand_written,
            reached,
            accepted: (-10.0, highest),
        };
        let reports = [
            report(1.0, false, false),
            report(12.0, false, true),
            report(8.0, false, true),
            report(6.0, true, true),
        ];
        let ours = Scored { cost: Cost { seconds: 2.0, peak_bytes: None }, log_likelihood };
        Race::judge(&ours, &reports).ok().map(|race| race.ratios())
    }

    #[test]
    fn only_peers_that_reached_the_answer_count() {
        assert_eq!(judge(-5.0, None), Some([Some(4.0), Some(3.0), Some(3.0)]));
    }

    #[test]
    fn each_entrant_has_its_own_median() {
        let race = |(ours, peer)| Race { ours, rivals: [Some((String::new(), peer)), None] };
        let median = Race::median(&[(1.0, 9.0), (2.0, 3.0), (7.0, 8.0)].map(race)).unwrap();
        assert_eq!(median.ratios(), [Some(4.0), None, Some(4.0)]);
    }

    #[test]
    fn a_wrong_answer_of_ours_gets_no_ratio() {
        assert_eq!(judge(-10.5, None), None);
        assert_eq!(judge(-5.0, Some(-9.0)), None);
        assert_eq!(judge(f64::NAN, None), None);
    }
}
