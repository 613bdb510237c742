//! The `mle` command: flags in, reports out.
//!
//! Each subcommand is a module with its `Args` and their `run`. [`shell`] holds what they share.

mod classify;
mod fit;
mod predict;
mod regress;
mod sample;
mod shell;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  mle fit rain.csv --family gamma --plot rain.svg
  mle regress trial.csv 'cured ~ dose + site' --family binomial --save trial.json
  mle classify penguins.csv 'species ~ .'
  mle predict trial.json patients.csv
  mle sample trial.json --at patients.csv --seed 7

`mle COMMAND --help` has more. The exit code is 1 if a fit fails, and 2 for a wrong call.";

/// Maximum-likelihood fits of text tables: a verified maximum, or the reason why there is none.
#[derive(Parser)]
#[command(name = "mle", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fit(Box<fit::Args>),
    Regress(regress::Args),
    Classify(classify::Args),
    Predict(predict::Args),
    Sample(sample::Args),
    /// Print the script that completes `mle` in a shell
    #[command(after_help = "Examples:
  mle completions bash > ~/.local/share/bash-completion/completions/mle
  mle completions fish > ~/.config/fish/completions/mle.fish")]
    Completions {
        /// The shell to write for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    shell::run(|cli| match cli.command {
        Command::Fit(args) => args.run(),
        Command::Regress(args) => args.run(),
        Command::Classify(args) => args.run(),
        Command::Predict(args) => args.run(),
        Command::Sample(args) => args.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mle", &mut script);
            shell::print(&String::from_utf8_lossy(&script))
        }
    })
}
