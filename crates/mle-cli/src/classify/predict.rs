//! A classifier's predictions as CSV.

use std::ops::Range;

use mle_core::{Error, Result, text};
use mle_io::classifier::NewRows;
use mle_io::table::{Column, Factor, TableFile};
use mle_models::naive_bayes::{Classifier, Predictions, UnseenLevel};

use super::{Priors, REMEDIES};
use crate::shell::{self, Csv};

/// Cells that are held for printing at one time.
const BATCH_CELLS: usize = 1 << 18;
/// The most rows or levels that get a note of their own.
const MOST_NOTES: usize = 10;

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "For a classifier")]
pub(crate) struct PredictFlags {
    /// Add the runner-up, and the parts of the log-odds against it: the prior's and each feature's
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    priors: Priors,
}

impl PredictFlags {
    /// Refuses the flags for a model of another kind.
    pub(crate) fn check(&self, is_classifier: bool) -> Result<()> {
        if is_classifier || !(self.explain || self.priors.are_given()) {
            return Ok(());
        }
        Err(Error::invalid_argument("`--explain` and `--prior` need a model from `mle classify`"))
    }

    pub(crate) fn predict(&self, classifier: Classifier, file: &TableFile) -> Result<()> {
        let classifier = self.priors.apply(classifier)?;
        let new = NewRows::read(file, &classifier)?;
        let (features, rows) = (new.features()?, new.rows());
        let predict = |batch| {
            classifier.predict_rows(&features, batch).map_err(|error| rows.locate(error, None))
        };
        let unseen = predict(0..0)?.unseen_levels();
        shell::notes(rows);
        let empty: Vec<&str> = new.empty_columns().take(MOST_NOTES).collect();
        if !empty.is_empty() {
            shell::note(&format!("no row has a value for {}", text::list(empty)));
        }
        note_unseen(&unseen);

        let classes = classifier.classes();
        let mut header = vec!["prediction".to_owned()];
        header.extend(classes.iter().map(|class| format!("p[{class}]")));
        if self.explain {
            let used = classifier.features().iter().filter(|feature| !feature.is_ignored());
            header.extend(["runner_up".to_owned(), "prior_log_odds".to_owned()]);
            header.extend(used.map(|feature| format!("log_odds[{}]", feature.name)));
        }
        let (mut csv, batch) = (Csv::new(&header)?, BATCH_CELLS.div_ceil(header.len()));
        let mut impossible = 0;
        for start in (0..rows.count()).step_by(batch) {
            let batch = start..rows.count().min(start + batch);
            let predictions = predict(batch.clone())?;
            for row in batch.clone().filter(|&row| !predictions.is_possible(row)) {
                impossible += 1;
                if impossible <= MOST_NOTES
                    && let Err(error) = predictions.index(row)
                {
                    let error = shell::with_flags(rows.locate(error, None), &REMEDIES);
                    shell::note(&format!("no prediction for {error}"));
                }
            }
            self.write(&mut csv, &predictions, classes, batch, header.len())?;
        }
        if impossible > MOST_NOTES {
            shell::note(&format!("and no prediction for {} more rows", impossible - MOST_NOTES));
        }
        Ok(())
    }

    /// Writes some rows, `width` cells wide. An impossible row's cells are empty.
    fn write(
        &self,
        csv: &mut Csv,
        predictions: &Predictions,
        classes: &[String],
        rows: Range<usize>,
        width: usize,
    ) -> Result<()> {
        let no_class =
            Factor { levels: classes.to_vec(), codes: vec![Factor::MISSING; rows.len()] };
        let (mut best, mut runner_up) = (no_class.clone(), no_class);
        let mut numbers = vec![vec![f64::NAN; rows.len()]; width - 1 - usize::from(self.explain)];
        for (at, row) in rows.enumerate().filter(|&(_, row)| predictions.is_possible(row)) {
            best.codes[at] = predictions.index(row)? as u32;
            let mut cells = numbers.iter_mut().map(|column| &mut column[at]);
            let mut put = |number| cells.next().into_iter().for_each(|cell| *cell = number);
            predictions.probabilities(row)?.iter().copied().for_each(&mut put);
            if self.explain {
                let why = predictions.explain(row, None)?;
                runner_up.codes[at] = classes.iter().take_while(|&c| c != why.rival).count() as u32;
                put(why.prior);
                why.features.iter().for_each(|feature| put(feature.1));
            }
        }
        let mut columns = vec![Column::Factor(&best)];
        columns.extend(numbers.iter().map(|column| Column::Numbers(column)));
        if self.explain {
            columns.insert(1 + classes.len(), Column::Factor(&runner_up));
        }
        csv.write(&columns)
    }
}

fn note_unseen(unseen: &[UnseenLevel]) {
    for UnseenLevel { feature, level, rows } in unseen.iter().take(MOST_NOTES) {
        let rows = if *rows == 1 { "1 row".to_owned() } else { format!("{rows} rows") };
        shell::note(&format!(
            "the fit never saw `{level}` in `{feature}`, so that cell is left out of {rows}"
        ));
    }
    if unseen.len() > MOST_NOTES {
        shell::note(&format!("and {} more levels that it never saw", unseen.len() - MOST_NOTES));
    }
}
