//! Fitted models as versioned JSON.
//!
//! A file is `{"format": "mle-model", "version": 1, "model": {KIND: …}}`. Its numbers round-trip, so
//! a model predicts the same bits after loading as before saving.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use mle_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The version that is written, and the newest that is read.
pub const VERSION: u64 = 1;

/// The largest model file, in bytes.
pub const MAX_BYTES: u64 = 1 << 30;

const FORMAT: &str = "mle-model";

/// A fitted model, with what it needs to read new data.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedModel {
    /// A distribution, or a log-density written as text.
    Density(Box<crate::density::SavedDensity>),
    /// A naive Bayes classifier.
    NaiveBayes(crate::classifier::SavedClassifier),
    /// A histogram, an empirical CDF or a kernel density.
    Nonparametric(Box<crate::nonparametric::SavedNonparametric>),
    /// A regression of any family.
    Regression(Box<crate::regression::SavedRegression>),
}

#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format: String,
    version: u64,
    model: M,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Label {
    format: Option<String>,
    version: Option<u64>,
}

impl SavedModel {
    /// Checks what its types cannot, such as that its dimensions agree, so that no use of it panics.
    fn validate(&self) -> Result<()> {
        match self {
            Self::Density(saved) => saved.distribution().map(|_| ()),
            // They check themselves as they are read.
            Self::NaiveBayes(_) | Self::Nonparametric(_) => Ok(()),
            Self::Regression(saved) => saved.validate(),
        }
    }

    /// Writes the file. A failure leaves any old one whole.
    ///
    /// # Errors
    /// `InvalidData` if it cannot be written, or would be larger than [`MAX_BYTES`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let envelope = Envelope { format: FORMAT.to_owned(), version: VERSION, model: self };
        crate::output::write_with(path.as_ref(), |out| {
            serde_json::to_writer_pretty(&mut *out, &envelope)?;
            out.write_all(b"\n")?;
            out.flush()?;
            check_size(out.get_ref().metadata()?.len()).map_err(io::Error::other)
        })
    }

    /// Reads a file that [`Self::save`] wrote.
    ///
    /// # Errors
    /// `InvalidData`, naming the file, if it is unreadable, damaged, newer than [`VERSION`] or
    /// larger than [`MAX_BYTES`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let model = read(path).and_then(|bytes| Self::from_json(&bytes));
        model.map_err(|error| error.at(path.display().to_string()))
    }

    /// [`Self::load`] for bytes in memory.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let json = object(bytes)?;
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::invalid_data(format!("the model file is damaged: {cause}"))
                .with_remedy("fit and save the model again")
        };
        let label: Label = serde_json::from_str(&json).map_err(|error| damaged(&error))?;
        match label.version {
            _ if label.format.as_deref() != Some(FORMAT) => return Err(not_a_model()),
            None | Some(0) => return Err(damaged(&"it has no version")),
            Some(1..=VERSION) => {}
            Some(newer) => {
                let cause = format!(
                    "the model file has version {newer}, which is newer than this program's {VERSION}"
                );
                return Err(
                    Error::invalid_data(cause).with_remedy("upgrade, or fit the model again")
                );
            }
        }
        let envelope: Envelope<Self> =
            serde_json::from_str(&json).map_err(|error| damaged(&error))?;
        envelope.model.validate().map_err(|error| damaged(&error.cause()))?;
        Ok(envelope.model)
    }
}

/// The text, if it begins as a JSON object does. An editor may have added a byte-order mark.
fn object(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.trim_start().starts_with('{') { Ok(text) } else { Err(not_a_model()) }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| Error::invalid_data(format!("the model file cannot be read: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    (&file).take(4096).read_to_end(&mut bytes).map_err(unreadable)?;
    object(&bytes)?;
    check_size(file.metadata().map_err(unreadable)?.len())?;
    (&file).take(MAX_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len() as u64).map(|()| bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Error::invalid_data(format!(
        "the model file is larger than the limit of {} MB",
        MAX_BYTES >> 20
    )))
}

fn not_a_model() -> Error {
    Error::invalid_data("this is not a model file").with_remedy("give the file of a saved model")
}
