//! Each row's log-density under a saved fit, as CSV.

use mle_core::Result;
use mle_io::density::{SavedDensity, Scores};
use mle_io::table::{Column, TableFile};

use crate::shell;

pub(crate) fn predict(saved: &SavedDensity, file: &TableFile) -> Result<()> {
    let Scores { ln_densities, responsibilities, rows } = saved.scores(file)?;
    shell::notes(&rows);
    let text = "there is no log-density where a value is missing, or the expression is undefined:";
    shell::note_rows(&rows, text, |row| ln_densities[row].is_nan());
    let text = "the log-density is -inf where the model makes a value impossible:";
    shell::note_rows(&rows, text, |row| ln_densities[row] == f64::NEG_INFINITY);
    let shares = (1..=responsibilities.len()).map(|k| format!("p[{k}]"));
    let header: Vec<String> = ["log_density".to_owned()].into_iter().chain(shares).collect();
    let columns = [&ln_densities].into_iter().chain(&responsibilities);
    shell::print_csv(&header, &columns.map(|numbers| Column::Numbers(numbers)).collect::<Vec<_>>())
}
