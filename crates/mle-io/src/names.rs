//! Names as people type them: in another letter case, with other accents, or misspelt.

use std::hash::BuildHasher;

use mle_core::{Error, Result, text};
use rustc_hash::FxBuildHasher;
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
    let remedy = match nearest(&name, known.iter().map(String::as_str)) {
        Some(other) => format!("did you mean `{other}`?"),
        None => format!("choose among {}", listed(&known)),
    };
    Error::invalid_argument(format!("there is no {what} `{name}`")).with_remedy(remedy)
}

/// The position of `name` among `known`.
///
/// # Errors
/// That of [`unknown_name`].
pub fn position<S: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = S> + Clone,
) -> Result<usize> {
    let found = known.clone().into_iter().position(|known| known.as_ref() == name);
    found.ok_or_else(|| unknown_name(what, name, known))
}

/// The known name that this one may be a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = folded(&excerpt(name));
    let edits = |other: &str| strsim::osa_distance(&wanted, &folded(&excerpt(other)));
    known
        .min_by_key(|other| edits(other))
        .filter(|other| edits(other) <= wanted.chars().count() / 3)
}

/// The first names as a sentence lists them, and how many more there are.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let quoted = |name: &str| format!("`{}`", excerpt(name));
    let mut shown: Vec<_> = names.by_ref().take(LISTED).map(|name| quoted(name.as_ref())).collect();
    if let more @ 1.. = names.count() {
        shown.push(format!("{more} more"));
    }
    text::sentence(shown)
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

/// Finds names exactly or, failing that, in another letter case. A header may have a million, so
/// they lie end to end.
#[derive(Debug, Default)]
pub(crate) struct NameIndex {
    text: String,
    ends: Vec<u32>,
    /// The hash of each folded name, with its position, in order. An empty name is not among them.
    hashes: Vec<(u32, u32)>,
}

impl NameIndex {
    pub(crate) fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut index = Self::default();
        for (name, position) in names.into_iter().zip(0..) {
            let name = name.as_ref();
            index.text += name;
            index.ends.push(index.text.len() as u32);
            index.hashes.extend((!name.is_empty()).then(|| (hash(&folded(name)) as u32, position)));
        }
        index.hashes.sort_unstable();
        index
    }

    /// The number of positions, those without a name too.
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn name(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[position] as usize]
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.name(position)).filter(|name| !name.is_empty())
    }

    /// The positions that `name` could mean.
    pub(crate) fn matches(&self, name: &str) -> Vec<usize> {
        let (name, wanted) = (composed(name.trim()), folded(name.trim()));
        let key = hash(&wanted) as u32;
        let rest = &self.hashes[self.hashes.partition_point(|entry| entry.0 < key)..];
        let (exact, alike): (Vec<_>, Vec<_>) = (rest.iter().take_while(|entry| entry.0 == key))
            .map(|entry| entry.1 as usize)
            .filter(|&position| folded(self.name(position)) == wanted)
            .partition(|&position| self.name(position) == name);
        if exact.is_empty() { alike } else { exact }
    }
}

pub(crate) fn hash(text: &str) -> u64 {
    FxBuildHasher.hash_one(text)
}
