//! How a run ends: its exit code, and its error as text and as JSON.

use std::process::ExitCode;

use clap::Parser;
use mle_core::{Error, ErrorKind, Result};

use super::terminal::{print, to_stderr, write_json};
use super::with_flags;
use crate::Cli;

/// The exit code of a wrong call. That of any other failure is 1.
const WRONG_CALL: u8 = 2;

/// Parses the arguments, does the work, and reports any failure.
pub(crate) fn run(work: impl FnOnce(Cli) -> Result<()>) -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => work(cli),
        Err(help) if !help.use_stderr() => print(&help.render().to_string()),
        Err(usage) => {
            let usage = usage.render().to_string();
            to_stderr(usage.trim_end().lines());
            let cause =
                usage.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            tell_scripts(&Error::invalid_argument(cause));
            return ExitCode::from(WRONG_CALL);
        }
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let error = with_flags(error);
    tell_scripts(&error);
    ExitCode::from(complain(&error))
}

/// Puts the error on standard error, and returns its exit code.
pub(super) fn complain(error: &Error) -> u8 {
    to_stderr([format!("error: {error}").as_str()]);
    if error.kind() == ErrorKind::InvalidArgument { WRONG_CALL } else { 1 }
}

/// Prints the error as JSON if that was asked for, even by a call that could not be parsed.
fn tell_scripts(error: &Error) {
    let mut flags = std::env::args_os().take_while(|argument| argument != "--");
    if flags.any(|flag| flag == "--json") {
        // The run has already failed, so a failure to print changes nothing.
        _ = write_json(&serde_json::json!({ "error": error_json(error) }));
    }
}

pub(crate) fn error_json(error: &Error) -> serde_json::Value {
    serde_json::json!({ "kind": error.kind().name(), "message": error.to_string() })
}
