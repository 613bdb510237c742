//! A classifier's predictions as CSV.

use mle_core::{Result, text};
use mle_io::classifier::NewRows;
use mle_io::table::{Heading, TableFile};
use mle_models::naive_bayes::{Classifier, UnseenLevel};

use crate::shell::{self, Csv};

/// Cells that are held for printing at one time.
const BATCH_CELLS: usize = 1 << 18;

/// Prints each row's class and probabilities. An impossible row's cells are empty.
pub(super) fn predict(classifier: &Classifier, file: &TableFile, explain: bool) -> Result<()> {
    let new = NewRows::read(file, classifier)?;
    let (features, rows, classes) = (new.features()?, new.rows(), classifier.classes());
    let predict =
        |batch| classifier.predict_rows(&features, batch).map_err(|error| rows.locate(error, None));
    shell::notes(rows);
    let empty: Vec<&str> = new.empty_columns().take(10).collect();
    if !empty.is_empty() {
        shell::note(&format!("no row has a value for {}", text::list(empty)));
    }
    shell::first_notes(predict(0..0)?.unseen_levels(), "levels that it never saw", unseen);

    let mut headings = vec![Heading::labels("prediction", classes)];
    headings.extend(classes.iter().map(super::probability_of));
    if explain {
        let used = classifier.features().iter().filter(|feature| !feature.is_ignored());
        headings
            .extend([Heading::labels("runner_up", classes), Heading::numbers("prior_log_odds")]);
        headings
            .extend(used.map(|feature| Heading::numbers(format!("log_odds[{}]", feature.name))));
    }
    let (width, size) = (headings.len(), BATCH_CELLS.div_ceil(headings.len()));
    let (mut csv, mut impossible) = (Csv::new(headings)?, Vec::new());
    for start in (0..rows.count()).step_by(size) {
        let (predictions, mut cells) = (predict(start..start + size)?, Vec::new());
        for row in start..start + predictions.len() {
            if !predictions.is_possible(row) {
                impossible.push(row);
                cells.resize(cells.len() + width, f64::NAN);
                continue;
            }
            cells.push(predictions.index(row)? as f64);
            cells.extend(predictions.probabilities(row)?);
            if explain {
                let why = predictions.explain(row, None)?;
                cells.extend([mle_io::position("class", why.rival, classes)? as f64, why.prior]);
                cells.extend(why.features.iter().map(|(_, log_odds)| log_odds));
            }
        }
        csv.write(predictions.len(), |row, column| cells[row * width + column])?;
    }
    shell::first_notes(impossible, "rows with no prediction", |row| {
        let reason = predict(row..row + 1).and_then(|one| one.index(row)).err();
        let reason = reason.map(|error| shell::with_flags(rows.locate(error, None)).to_string());
        format!("no prediction for {}", reason.unwrap_or_default())
    });
    Ok(())
}

fn unseen(UnseenLevel { feature, level, rows }: UnseenLevel) -> String {
    let rows = if rows == 1 { "1 row".to_owned() } else { format!("{rows} rows") };
    format!("the fit never saw `{level}` in `{feature}`, so that cell is left out of {rows}")
}
