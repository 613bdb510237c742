//! A fit's report, as text or as JSON.

use std::fmt::Display;

use mle_core::Result;
use mle_core::text::Number;
use mle_models::ClassifierMetrics;
use mle_optim::aligned;
use mle_sim::CrossValidation;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Output;
use super::terminal::{print, print_json};

/// What follows a fit's own part of a report: further keys of the JSON, and paragraphs of the text.
#[derive(Default, Serialize)]
pub(crate) struct Report<'a> {
    rows_dropped: usize,
    #[serde(flatten, serialize_with = "in_order")]
    keys: Vec<(String, Value)>,
    // These two are not copied into `keys`, because a confusion matrix may have millions of cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    training: Option<&'a ClassifierMetrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cross_validation: Option<&'a CrossValidation>,
    #[serde(skip)]
    paragraphs: Vec<String>,
    #[serde(skip)]
    as_json: bool,
}

#[derive(Serialize)]
struct Joined<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    rest: B,
}

fn in_order<S: Serializer>(keys: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().map(|(key, value)| (key, value)))
}

impl<'a> Report<'a> {
    pub(crate) fn new(rows_dropped: usize, output: &Output) -> Self {
        Self { rows_dropped, as_json: output.json, ..Self::default() }
    }

    /// Whether the keys will be printed, and so are worth any work.
    pub(crate) fn is_json(&self) -> bool {
        self.as_json
    }

    /// Adds a top-level key to the JSON. A number that is not finite becomes `null`.
    pub(crate) fn key(&mut self, name: &'static str, value: impl Serialize) -> &mut Self {
        if self.as_json {
            self.keys.push((name.to_owned(), serde_json::to_value(value).unwrap_or_default()));
        }
        self
    }

    /// Adds each field of a struct as a top-level key.
    pub(crate) fn keys_of(&mut self, fields: impl Serialize) -> &mut Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.keys.extend(fields);
        }
        self
    }

    /// Adds a paragraph to the text, below the summary.
    pub(crate) fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.paragraphs.push(text.into());
        self
    }

    /// Adds a table to the text, unless it has no rows.
    pub(crate) fn table<R: Into<Vec<String>>>(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = R>,
    ) {
        let rows: Vec<Vec<String>> = rows.into_iter().map(Into::into).collect();
        self.paragraphs.extend((!rows.is_empty()).then(|| aligned(header, &rows)));
    }

    /// Adds how well a classifier predicts.
    pub(crate) fn judged(
        &mut self,
        training: &'a ClassifierMetrics,
        validation: Option<&'a CrossValidation>,
    ) {
        (self.training, self.cross_validation) = (Some(training), validation);
        self.paragraph(format!("On the training rows, which flatter the model: {training}"));
        self.paragraphs.extend(validation.map(CrossValidation::to_string));
    }

    /// Prints the fit's own text or keys, and then the rest.
    pub(crate) fn print(&self, text: impl Display, keys: impl Serialize) -> Result<()> {
        if self.as_json {
            return print_json(&Joined { first: keys, rest: self });
        }
        let mut text = text.to_string();
        match self.rows_dropped {
            0 => {}
            1 => text += "\n1 row with a missing value was left out.",
            rows => text += &format!("\n{rows} rows with a missing value were left out."),
        }
        text.extend(self.paragraphs.iter().flat_map(|paragraph| ["\n\n", paragraph.trim_end()]));
        print(&text)
    }
}

/// A number for a table, to so many significant digits.
pub(crate) fn cell(value: impl Into<Option<f64>>, digits: usize) -> String {
    let value = value.into().filter(|value| !value.is_nan());
    value.map_or("none".to_owned(), |value| format!("{:.digits$}", Number(value)))
}
