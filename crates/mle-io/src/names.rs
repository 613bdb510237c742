//! Names as people type them: in another letter case, with other accents, or misspelt.

use mle_core::{Error, text};
use unicode_normalization::UnicodeNormalization;

/// The most names that a message lists.
const LISTED: usize = 30;

/// The error for a name that is not among `known`. It suggests the nearest, or lists them.
///
/// ```
/// let error = mle_io::unknown_name("family", "gama", ["normal", "gamma"]);
/// assert_eq!(error.to_string(), "there is no family `gama`; did you mean `gamma`?");
/// ```
pub fn unknown_name<S: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> Error {
    let known: Vec<String> = known.into_iter().map(|name| excerpt(name.as_ref())).collect();
    let name = excerpt(name);
    let wanted = folded(&name);
    let distance = |other: &str| strsim::osa_distance(&wanted, &folded(other));
    let nearest = known.iter().map(|other| (distance(other), other)).min_by_key(|pair| pair.0);
    let remedy = match nearest {
        Some((edits, other)) if edits <= wanted.chars().count() / 3 => {
            format!("did you mean `{other}`?")
        }
        _ if known.len() > LISTED => format!("the first are {}", text::list(&known[..LISTED])),
        _ => format!("choose among {}", text::list(&known)),
    };
    Error::invalid_argument(format!("there is no {what} `{name}`")).with_remedy(remedy)
}

/// The text with its accents composed, so that equal words have equal bytes.
pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// What is left of a name when letter case does not count.
pub(crate) fn folded(text: &str) -> String {
    composed(text).to_lowercase()
}

/// As much of a user's text as a message should quote.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A count with its noun: `1 row`, `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Finds names exactly or, failing that, in another letter case.
#[derive(Debug, Default)]
pub(crate) struct NameIndex {
    by_folded: std::collections::HashMap<String, Vec<usize>>,
    names: Vec<String>,
}

impl NameIndex {
    pub(crate) fn new(names: Vec<String>) -> Self {
        let mut index = Self { names, ..Self::default() };
        for (position, name) in index.names.iter().enumerate() {
            index.by_folded.entry(folded(name)).or_default().push(position);
        }
        index
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The positions that `name` could mean.
    pub(crate) fn matches(&self, name: &str) -> Vec<usize> {
        let name = composed(name.trim());
        let alike = self.by_folded.get(&folded(&name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> = alike.iter().copied().filter(|&i| self.names[i] == name).collect();
        if exact.is_empty() { alike.to_vec() } else { exact }
    }
}
