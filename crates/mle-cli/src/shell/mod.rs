//! What the subcommands share: flags, reports, the terminal, and how a run ends.

mod exit;
pub(crate) mod flags;
mod input;
mod output;
mod priors;
mod remedies;
mod report;
pub(crate) mod seeded;
mod terminal;

pub(crate) use exit::{error_json, run};
pub(crate) use input::{Input, load_model};
pub(crate) use output::Output;
pub(crate) use priors::Priors;
pub(crate) use remedies::with_flags;
pub(crate) use report::{Report, cell};
pub(crate) use terminal::{Csv, first_notes, note, note_rows, notes, print, print_csv, progress};
