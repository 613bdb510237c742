//! A fit's report, as text or as JSON.

use mle_core::Result;
use mle_optim::Summary;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Output;
use super::terminal::{print, print_json};

/// A summary, with the further keys of its JSON and the further paragraphs of its text.
#[derive(Serialize)]
pub(crate) struct Report<'a> {
    #[serde(flatten)]
    summary: Option<&'a Summary>,
    rows_dropped: usize,
    #[serde(flatten, serialize_with = "in_order")]
    keys: Vec<(String, Value)>,
    #[serde(skip)]
    paragraphs: Vec<String>,
    #[serde(skip)]
    opening: Option<String>,
    #[serde(skip)]
    as_json: bool,
}

fn in_order<S: Serializer>(keys: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().map(|(key, value)| (key, value)))
}

impl<'a> Report<'a> {
    /// An estimate without parameters has no summary, and needs an [`Self::opening`].
    pub(crate) fn new(summary: Option<&'a Summary>, rows_dropped: usize, output: &Output) -> Self {
        let (keys, paragraphs) = (Vec::new(), Vec::new());
        Self { summary, rows_dropped, keys, paragraphs, opening: None, as_json: output.json }
    }

    /// Whether the keys will be printed, and so are worth any work.
    pub(crate) fn is_json(&self) -> bool {
        self.as_json
    }

    /// Opens the text with this, in place of the summary's own table.
    pub(crate) fn opening(&mut self, text: String) -> &mut Self {
        self.opening = Some(text);
        self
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

    /// Adds a paragraph or a table to the text, below the summary.
    pub(crate) fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.paragraphs.push(text.into());
        self
    }

    pub(crate) fn print(&self) -> Result<()> {
        if self.as_json {
            return print_json(self);
        }
        let mut text = self
            .opening
            .clone()
            .or_else(|| self.summary.map(Summary::to_string))
            .unwrap_or_default();
        match self.rows_dropped {
            0 => {}
            1 => text += "\n1 row with a missing value was left out.",
            rows => text += &format!("\n{rows} rows with a missing value were left out."),
        }
        text.extend(self.paragraphs.iter().flat_map(|paragraph| ["\n\n", paragraph.trim_end()]));
        print(&text)
    }
}
