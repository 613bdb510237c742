//! `mle classify`.

use mle_core::Result;
use mle_io::classifier::{LabelledTable, SavedClassifier};
use mle_io::figures::confusion_figure;
use mle_io::formula::Formula;
use mle_io::model_file::SavedModel;
use mle_models::naive_bayes::{Classifier, NaiveBayes};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::shell::seeded::FoldFlags;
use crate::shell::{self, Input, Output, Priors, Report};

/// Fit a naive Bayes classifier: number columns are Gaussian, and text columns categorical
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle classify penguins.csv 'species ~ .' --save penguins.json --plot confusion.svg
  mle classify titanic.csv 'survived ~ class + sex' --frequency count
  mle classify cars.csv 'origin ~ weight + factor(cylinders)' --smoothing 1
  mle classify digits.csv 'digit ~ . - id' --shrinkage 0.1")]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    /// The class and its features, such as 'y ~ a + factor(b)' or 'y ~ .'
    formula: String,
    /// A column that says how often each row occurred
    #[arg(long, value_name = "COL")]
    frequency: Option<String>,
    /// Add this to the count of each level in each class
    #[arg(long, value_name = "ALPHA", default_value_t = 0.0, allow_negative_numbers = true)]
    smoothing: f64,
    /// Move each class's variance this share of the way, from 0 to 1, to the feature's pooled one
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, allow_negative_numbers = true)]
    shrinkage: f64,
    #[command(flatten)]
    priors: Priors,
    #[command(flatten)]
    folds: FoldFlags,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let formula = Formula::parse(&self.formula)?;
        let file = self.input.open_for(&self.output)?;
        let progress = shell::progress("reading", None);
        let table = LabelledTable::read(&file, &formula, self.frequency.as_deref())?;
        drop((progress, file));
        shell::notes(table.rows());
        shell::first_notes(table.id_columns(), "such columns", |name| {
            format!(
                "`{name}` differs in every row, which gives the training rows' classes away; if it \
                 is an ID, leave it out of the formula"
            )
        });

        let progress = shell::progress("fitting", None);
        let options = NaiveBayes::new().smoothing(self.smoothing).shrinkage(self.shrinkage);
        let classifier = self.priors.apply(table.fit(options)?)?;
        let training =
            classifier.evaluate(&table.features()?, &table.classes()?, table.frequencies())?;
        drop(progress);
        let validation = self.folds.run(|folds| {
            let (features, classes) = (table.features()?, table.classes()?);
            let judge = |training: &[f64], held_out: &[f64]| {
                let classifier =
                    self.priors.apply(options.fit_weighted(&features, &classes, training)?)?;
                classifier.evaluate(&features, &classes, Some(held_out))
            };
            let found = folds.run(classes.codes(), table.frequencies(), judge);
            found.map_err(|error| table.rows().locate(error, None))
        })?;

        let mut report = Report::new(table.rows().dropped(), &self.output);
        let response = table.response().to_owned();
        drop(table);
        self.output.save(|| {
            let (response, classifier) = (response.clone(), classifier.clone());
            Ok(SavedModel::NaiveBayes(SavedClassifier { response, classifier }))
        })?;
        if let Some(path) = &self.output.plot {
            let title = format!("Naive Bayes for {response}");
            let held_out = validation.as_ref().map(|found| (&found.held_out, "held-out rows"));
            let (metrics, rows) = held_out.unwrap_or((&training, "training rows"));
            confusion_figure(&title, metrics, rows).save(path)?;
        }
        report.key("notes", classifier.notes()).judged(&training, validation.as_ref());
        report.print(&classifier, SummaryKeys::of(&classifier))
    }
}

/// The keys of a classifier's summary. Its parameters are named only as they are written.
#[derive(Serialize)]
struct SummaryKeys<'a> {
    #[serde(flatten)]
    outline: Value,
    #[serde(serialize_with = "estimates")]
    parameters: &'a Classifier,
}

impl<'a> SummaryKeys<'a> {
    fn of(classifier: &'a Classifier) -> Self {
        let mut outline = json!(classifier.outline());
        outline.as_object_mut().and_then(|keys| keys.remove("parameters"));
        Self { outline, parameters: classifier }
    }
}

fn estimates<S: Serializer>(classifier: &Classifier, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(classifier.estimates())
}
