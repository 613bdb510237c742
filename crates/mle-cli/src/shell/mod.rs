//! What the subcommands share: flags, reports, the terminal, and how a run ends.

mod exit;
mod input;
mod intervals;
mod method;
mod output;
mod progress;
mod report;
mod terminal;

pub(crate) use exit::{error_json, run, with_flags};
pub(crate) use input::{Input, load_model};
pub(crate) use intervals::{IntervalFlags, level};
pub(crate) use method::MethodFlag;
pub(crate) use output::Output;
pub(crate) use progress::Progress;
pub(crate) use report::Report;
pub(crate) use terminal::{Csv, note, note_rows, notes, print, print_csv};
