//! What the subcommands share: flags, reports, the terminal, and how a run ends.

mod exit;
mod flags;
mod input;
mod output;
mod progress;
mod report;
mod terminal;

pub(crate) use exit::{error_json, run, with_flags};
pub(crate) use flags::{IntervalFlags, MethodFlag, one_of, probability};
pub(crate) use input::{Input, load_model};
pub(crate) use output::Output;
pub(crate) use progress::Progress;
pub(crate) use report::Report;
pub(crate) use terminal::{Csv, note, note_rows, notes, print, print_csv};
