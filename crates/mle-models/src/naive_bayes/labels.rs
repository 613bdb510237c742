//! A column of classes or levels.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;

use mle_core::{Error, Result};

/// What can name a class or a level: text, a whole number, a `bool`, an enum of your own.
pub trait Label: Clone + Ord + Display {}

impl<L: Clone + Ord + Display> Label for L {}

/// A column of labels, held as the distinct labels and each row's index among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels<'a, L = String> {
    pub(super) codes: Cow<'a, [u32]>,
    pub(super) levels: Vec<L>,
}

impl Labels<'_> {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;
}

impl<'a, L: Label> Labels<'a, L> {
    /// One label for each row. The levels are put in rising order.
    pub fn new(labels: impl IntoIterator<Item = L>) -> Self {
        Self::with_missing(labels.into_iter().map(Some))
    }

    /// The same, where `None` is a missing cell.
    pub fn with_missing(labels: impl IntoIterator<Item = Option<L>>) -> Self {
        let mut arrivals = BTreeMap::new();
        let mut code = |label| {
            let next = arrivals.len() as u32;
            *arrivals.entry(label).or_insert(next)
        };
        let mut codes: Vec<u32> =
            labels.into_iter().map(|label| label.map_or(Labels::MISSING, &mut code)).collect();
        let mut ranks = vec![0; arrivals.len()];
        for (rank, &arrival) in arrivals.values().enumerate() {
            ranks[arrival as usize] = rank as u32;
        }
        for code in &mut codes {
            *code = ranks.get(*code as usize).copied().unwrap_or(Labels::MISSING);
        }
        Self { codes: codes.into(), levels: arrivals.into_keys().collect() }
    }

    /// Rows that are already indices into `levels`, or [`Labels::MISSING`]. Borrowed codes are not
    /// copied, and the levels keep their order.
    ///
    /// # Errors
    /// `InvalidData` for a code past the last level, or a level that is given twice.
    pub fn from_codes(
        codes: impl Into<Cow<'a, [u32]>>,
        levels: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        let (codes, levels) = (codes.into(), levels.into_iter().collect::<Vec<_>>());
        check_distinct("level", &levels)?;
        // Adding 1 wraps a missing code round to 0.
        let past_end = |code: &u32| code.wrapping_add(1) as usize > levels.len();
        if let Some(row) = codes.iter().position(past_end) {
            let cause = format!("code {} is past the last of {} levels", codes[row], levels.len());
            return Err(Error::invalid_data(cause).at_row(row));
        }
        Ok(Self { codes, levels })
    }

    /// Each row's index among the levels, or [`Labels::MISSING`].
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The distinct labels.
    pub fn levels(&self) -> &[L] {
        &self.levels
    }
}

pub(super) fn check_distinct<L: Ord + Display>(
    what: &str,
    labels: impl IntoIterator<Item = L>,
) -> Result<()> {
    let mut labels = Vec::from_iter(labels);
    labels.sort_unstable();
    match labels.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(twins) => {
            Err(Error::invalid_data(format!("the {what} `{}` is given twice", twins[0])))
        }
        None => Ok(()),
    }
}

/// For each label in `wanted`, its position in `known`.
pub(super) fn positions<L: Ord>(wanted: &[L], known: &[L]) -> Vec<Option<usize>> {
    if wanted == known {
        return (0..known.len()).map(Some).collect();
    }
    let index: BTreeMap<&L, usize> = known.iter().zip(0..).collect();
    wanted.iter().map(|label| index.get(label).copied()).collect()
}

/// The labels of both lists. The first keeps its order, and so does the second wherever it can.
pub(super) fn union<L: Label>(first: &[L], second: &[L]) -> Vec<L> {
    let mut rest = second.iter();
    if first.iter().all(|label| rest.any(|other| other == label)) {
        return second.to_vec();
    }
    let new = second.iter().zip(positions(second, first)).filter(|(_, at)| at.is_none());
    let mut all: Vec<L> = first.iter().chain(new.map(|(label, _)| label)).cloned().collect();
    if first.is_sorted() && second.is_sorted() {
        all.sort();
    }
    all
}
