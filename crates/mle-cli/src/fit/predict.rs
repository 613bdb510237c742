//! Each row's log-density under a saved fit, as CSV.

use mle_core::Result;
use mle_io::density::{SavedDensity, Scores};
use mle_io::table::{Column, TableFile};

use crate::shell;

pub(crate) fn predict(saved: &SavedDensity, file: &TableFile) -> Result<()> {
    let Scores { ln_densities, responsibilities, rows } = saved.scores(file)?;
    shell::notes(&rows);
    let note = |what: &str, applies: fn(f64) -> bool| {
        let mut found = (0..rows.count()).filter(|&row| applies(ln_densities[row]));
        if let Some(first) = found.next() {
            let more = Some(found.count())
                .filter(|&more| more > 0)
                .map_or(String::new(), |more| format!(" and {more} more"));
            shell::note(&format!("{what}: line {}{more}", rows.line(first)));
        }
    };
    note(
        "there is no log-density where a value is missing, or the expression is undefined",
        f64::is_nan,
    );
    note("the log-density is -inf where the model makes a value impossible", |log| {
        log == f64::NEG_INFINITY
    });
    let shares = (1..=responsibilities.len()).map(|k| format!("p[{k}]"));
    let header: Vec<String> = ["log_density".to_owned()].into_iter().chain(shares).collect();
    let columns = [&ln_densities].into_iter().chain(&responsibilities);
    shell::print_csv(&header, &columns.map(|numbers| Column::Numbers(numbers)).collect::<Vec<_>>())
}
