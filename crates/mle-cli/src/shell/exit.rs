//! How a run ends: its exit code, and its error as text and as JSON.

use std::process::ExitCode;

use mle_core::{Error, ErrorKind, Result};

use super::terminal::{print, to_stderr, write_json};

/// The flags that carry out the remedies of the table reader.
const READER_FLAGS: [(&str, &str); 7] = [
    ("state the decimal mark", "--decimal point|comma"),
    ("state the separator", "--separator"),
    ("state the encoding", "--encoding utf-16le"),
    ("state how many lines to skip", "--skip"),
    ("say whether there is one", "--header yes|no"),
    ("choose a column", "--column"),
    ("the file of a saved model", "--save"),
];

/// Parses the arguments, does the work, and reports any failure.
pub(crate) fn run<Cli: clap::Parser>(work: impl FnOnce(Cli) -> Result<()>) -> ExitCode {
    let error = match Cli::try_parse() {
        Ok(cli) => work(cli).err(),
        Err(help) if !help.use_stderr() => print(&help.render().to_string()).err(),
        Err(usage) => {
            let usage = usage.render().to_string();
            to_stderr(usage.trim_end().lines());
            let cause =
                usage.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            return fail(&Error::invalid_argument(
                cause.split_whitespace().collect::<Vec<_>>().join(" "),
            ));
        }
    };
    error.map_or(ExitCode::SUCCESS, |error| {
        let error = with_flags(error, &READER_FLAGS);
        to_stderr([format!("error: {error}").as_str()]);
        fail(&error)
    })
}

fn fail(error: &Error) -> ExitCode {
    if std::env::args_os()
        .take_while(|argument| argument != "--")
        .any(|argument| argument == "--json")
    {
        let json = serde_json::json!({ "error": { "kind": error.kind().name(), "message": error.to_string() } });
        // The failure is already on standard error, so one more to print it changes nothing.
        _ = write_json(&json);
    }
    ExitCode::from(if error.kind() == ErrorKind::InvalidArgument { 2 } else { 1 })
}

/// Adds flags to a library's remedy: `("Firth's correction", "--firth")` puts ` (--firth)` after
/// that phrase, if the remedy has it.
pub(crate) fn with_flags(error: Error, flags: &[(&str, &str)]) -> Error {
    let Some(remedy) = error.remedy() else { return error };
    let add = |remedy: String, (phrase, flag): &(&str, &str)| {
        remedy.replacen(phrase, &format!("{phrase} ({flag})"), 1)
    };
    let remedy = flags.iter().fold(remedy.to_owned(), add);
    error.with_remedy(remedy)
}
