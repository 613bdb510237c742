//! A regression's predictions as CSV.

use mle_core::{Error, Result};
use mle_io::formula::Predictors;
use mle_io::regression::SavedRegression;
use mle_io::table::{Heading, TableFile};
use mle_models::regression::Family;

use crate::shell;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum IntervalOf {
    /// For the mean or the probability
    Confidence,
    /// For a new response, after least squares
    Prediction,
}

pub(super) fn predict(
    saved: &SavedRegression,
    file: &TableFile,
    interval: Option<IntervalOf>,
    level: f64,
) -> Result<()> {
    let Predictors { x, offset, rows, .. } = saved.recipe.predictors(file)?;
    let (model, offset, classes) = (&saved.model, offset.as_deref(), saved.labels());
    let mut headings = vec![Heading::labels("prediction", classes)];
    let (mut predictions, mut matrices) = (model.predict(&x, offset)?, Vec::new());
    if !classes.is_empty() {
        // A binomial mean rounds to its likelier class, and a multinomial one is that class.
        predictions.iter_mut().for_each(|mean| *mean = (*mean - 0.5).ceil());
        headings.extend(classes.iter().map(super::probability_of));
        matrices.push(model.probabilities(&x, offset)?);
    }
    if let Some(kind) = interval {
        let intervals = model.intervals(&x, offset, level)?;
        matrices.extend(match kind {
            IntervalOf::Confidence => intervals.confidence,
            IntervalOf::Prediction => intervals.prediction.ok_or_else(|| {
                Error::invalid_argument("only least squares has prediction intervals")
                    .with_remedy("use `--interval confidence`")
            })?,
        });
        for end in ["lower", "upper"] {
            // Of two classes, only the success has an interval.
            let bounded = classes.iter().skip(usize::from(model.family() != Family::Multinomial));
            headings.extend(bounded.map(|class| Heading::numbers(format!("{end}[{class}]"))));
            headings.extend(classes.is_empty().then(|| Heading::numbers(end)));
        }
    }
    shell::notes(&rows);
    let text = "a value is missing, so there is no prediction for";
    shell::note_rows(&rows, text, |row| predictions[row].is_nan());
    let others = matrices.iter().flat_map(|matrix| matrix.as_slice().chunks(rows.count()));
    shell::print_csv(
        headings.into_iter().zip([&predictions[..]].into_iter().chain(others)).collect(),
    )
}
