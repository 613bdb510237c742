//! `mle predict`.

use std::path::PathBuf;

use mle_core::Result;
use mle_io::model_file::SavedModel;

use crate::shell::{self, Input};

/// Apply a saved model to each row of a table, and print CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle regress cars.csv 'dist ~ speed' --save cars.json
  mle predict cars.json new-cars.csv > distances.csv")]
pub(crate) struct Args {
    /// A model file, as `--save` writes it
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    classifier: crate::classify::PredictFlags,
    #[command(flatten)]
    regression: crate::regress::PredictFlags,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let model = shell::load_model(&self.model)?;
        let file = self.input.open()?;
        self.classifier.check(matches!(model, SavedModel::NaiveBayes(_)))?;
        self.regression.check(matches!(model, SavedModel::Regression(_)))?;
        match model {
            SavedModel::Density(saved) => crate::fit::predict(&saved, &file),
            SavedModel::Nonparametric(saved) => crate::fit::nonparametric::predict(&saved, &file),
            SavedModel::Regression(saved) => self.regression.predict(&saved, &file),
            SavedModel::NaiveBayes(saved) => self.classifier.predict(saved.classifier, &file),
        }
    }
}
