//! A regression's predictions as CSV.

use mle_core::{Error, Result};
use mle_io::formula::Predictors;
use mle_io::regression::SavedRegression;
use mle_io::table::{Column, Factor, TableFile};
use mle_models::regression::Family;

use crate::shell;

#[derive(clap::Args)]
#[group(id = "regression")]
#[command(about = None, long_about = None, next_help_heading = "For a regression")]
pub(crate) struct PredictFlags {
    /// Add the ends of an interval
    #[arg(long, value_name = "KIND")]
    interval: Option<Kind>,
    /// Its confidence level [default: 0.95]
    #[arg(long, requires = "interval", value_parser = shell::probability)]
    level: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// For the mean or the probability
    Confidence,
    /// For a new response, after least squares
    Prediction,
}

impl PredictFlags {
    /// Refuses the flags for a model of another kind.
    pub(crate) fn check(&self, is_regression: bool) -> Result<()> {
        if is_regression || self.interval.is_none() {
            return Ok(());
        }
        Err(Error::invalid_argument("`--interval` needs a model from `mle regress`"))
    }

    pub(crate) fn predict(&self, saved: &SavedRegression, file: &TableFile) -> Result<()> {
        let Predictors { x, offset, rows, .. } = saved.predictors(file)?;
        let (model, offset) = (&saved.model, offset.as_deref());
        let classes = saved.labels();
        let mut header = vec!["prediction".to_owned()];
        header.extend(classes.iter().map(|class| format!("p[{class}]")));
        let means = model.predict(&x, offset)?;
        let mut matrices = Vec::new();
        if !classes.is_empty() {
            matrices.push(model.probabilities(&x, offset)?);
        }
        if let Some(kind) = self.interval {
            let intervals = model.intervals(&x, offset, self.level.unwrap_or(0.95))?;
            matrices.extend(match kind {
                Kind::Confidence => intervals.confidence,
                Kind::Prediction => intervals.prediction.ok_or_else(|| {
                    Error::invalid_argument("only least squares has prediction intervals")
                        .with_remedy("use `--interval confidence`")
                })?,
            });
            for end in ["lower", "upper"] {
                let bounded =
                    classes.iter().skip(usize::from(model.family() != Family::Multinomial));
                header.extend(bounded.map(|class| format!("{end}[{class}]")));
                header.extend(classes.is_empty().then(|| end.to_owned()));
            }
        }

        shell::notes(&rows);
        let text = "a value is missing, so there is no prediction for";
        shell::note_rows(&rows, text, |row| means[row].is_nan());
        // A binomial mean rounds to its likelier class, and a multinomial one is that class.
        let code =
            |&mean: &f64| if mean.is_nan() { Factor::MISSING } else { (mean - 0.5).ceil() as u32 };
        let likeliest = (!classes.is_empty())
            .then(|| Factor { levels: classes.to_vec(), codes: means.iter().map(code).collect() });
        let mut columns = vec![likeliest.as_ref().map_or(Column::Numbers(&means), Column::Factor)];
        let numbers = matrices.iter().flat_map(|matrix| matrix.as_slice().chunks(rows.count()));
        columns.extend(numbers.map(Column::Numbers));
        shell::print_csv(&header, &columns)
    }
}
