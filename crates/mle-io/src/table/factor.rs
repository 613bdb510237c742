//! Columns of labels.

use std::collections::HashMap;

use mle_core::text::{self, Number};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::number::{self, Style};
use crate::names::{composed, excerpt, folded, hash};

/// A column of labels: the distinct ones, and which of them each row has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Factor {
    /// The labels in byte order or, if all of them are numbers, in rising order.
    pub levels: Vec<String>,
    /// The position of each row's label among the levels, or [`Self::MISSING`].
    pub codes: Vec<u32>,
}

impl Factor {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// The label of a row, unless it is missing.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.levels.get(*self.codes.get(row)? as usize).map(String::as_str)
    }

    /// The position of each of these levels among `known`, such as those a model was fitted to.
    /// `3.0` is `3`, and `true` is `TRUE`.
    pub fn positions_in(&self, known: &[String]) -> Vec<Option<u32>> {
        let value = |label: &str| match number::logical(label) {
            Some(truth) => truth.to_string(),
            None => canonical(label, Style::PLAIN),
        };
        let exact: HashMap<&str, u32> = known.iter().map(String::as_str).zip(0..).collect();
        let alike: HashMap<String, u32> = known.iter().map(|label| value(label)).zip(0..).collect();
        let find = |label: &String| exact.get(label.as_str()).or_else(|| alike.get(&value(label)));
        self.levels.iter().map(|label| find(label).copied()).collect()
    }

    /// The same rows, whose first levels are `known`. Any others follow them.
    pub(crate) fn with_levels(&self, known: &[String]) -> Self {
        let mut factor = Self { levels: known.to_vec(), codes: self.codes.clone() };
        let mut new_codes = Vec::new();
        for (position, label) in self.positions_in(known).into_iter().zip(&self.levels) {
            new_codes.push(position.unwrap_or(factor.levels.len() as u32));
            factor.levels.extend(position.is_none().then(|| label.clone()));
        }
        factor.recode(&new_codes);
        factor
    }

    /// Finite numbers taken as labels.
    pub(crate) fn of_numbers(numbers: &[f64]) -> Self {
        let mut distinct = numbers.to_vec();
        mle_core::chunks::sort(&mut distinct);
        distinct.dedup();
        let codes =
            numbers.iter().map(|x| distinct.partition_point(|level| level < x) as u32).collect();
        Self { levels: distinct.iter().map(|&x| Number(x).to_string()).collect(), codes }
    }

    /// Makes levels of the cells as they were written, each with its code, and in any order.
    pub(super) fn set_levels(&mut self, cells: FxHashMap<Box<str>, u32>, style: Style) {
        let present = || cells.keys().map(|cell| &**cell).filter(|cell| !number::is_missing(cell));
        let any = present().next().is_some();
        let are_numbers = any && present().all(|label| style.parse(label).is_some());
        let are_logical = any && present().all(|label| number::logical(label).is_some());
        let spellings = [0.0, 1.0].map(|truth| {
            present().filter(|label| number::logical(label) == Some(truth)).min().map(str::to_owned)
        });
        let tidied = |label: Box<str>| match &*label {
            "" | "NA" | "NaN" | "nan" | "#N/A" => None,
            _ if (are_numbers || are_logical) && number::is_missing(&label) => None,
            _ if are_numbers => Some(canonical(&label, style)),
            _ if are_logical => {
                spellings[usize::from(number::logical(&label) == Some(1.0))].clone()
            }
            _ if label.is_ascii() => Some(label.into()),
            _ => Some(composed(&label)),
        };
        let rank = |label: &str| match (are_numbers, are_logical) {
            (true, _) => Style::PLAIN.parse(label),
            (_, true) => number::logical(label),
            _ => None,
        };
        let mut new_codes = vec![Self::MISSING; cells.len()];
        let mut sorted: Vec<(f64, Box<str>, u32)> = Vec::with_capacity(cells.len());
        for (label, old) in cells.into_iter().filter_map(|(cell, old)| Some((tidied(cell)?, old))) {
            sorted.push((rank(&label).unwrap_or(0.0), label.into(), old));
        }
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));

        self.levels.reserve_exact(sorted.len());
        for (_, label, old) in sorted {
            if self.levels.last().is_none_or(|last| **last != *label) {
                self.levels.push(label.into());
            }
            new_codes[old as usize] = self.levels.len() as u32 - 1;
        }
        self.recode(&new_codes);
    }

    fn recode(&mut self, new_codes: &[u32]) {
        for code in &mut self.codes {
            *code = new_codes.get(*code as usize).copied().unwrap_or(Self::MISSING);
        }
    }

    /// How many rows have each level.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        for &code in self.codes.iter().filter(|&&code| code != Self::MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    pub(super) fn drop_unused_levels(&mut self) {
        let mut new_codes = Vec::new();
        let counts = self.counts();
        for (label, count) in std::mem::take(&mut self.levels).into_iter().zip(counts) {
            new_codes.push(self.levels.len() as u32);
            self.levels.extend((count > 0).then_some(label));
        }
        self.recode(&new_codes);
    }

    /// Points out labels that were probably meant to be one, or to be missing.
    pub(super) fn notes(&self, column: &str) -> Vec<String> {
        let gist = |label: &str| folded(&label.trim_end_matches('.').nfkc().collect::<String>());
        let mut seen = HashMap::with_capacity(self.levels.len());
        let twins = self.levels.iter().find_map(|label| {
            let own = gist(label);
            seen.insert(hash(&own), label)
                .filter(|other| gist(other) == own)
                .map(|other| [other, label])
        });
        let twins = twins.map(|[a, b]| {
            let likeness =
                if folded(a) == folded(b) { "differ only in letter case" } else { "look alike" };
            let pair = text::list([excerpt(a), excerpt(b)]);
            format!("in `{column}`, {pair} {likeness}, and count as two labels")
        });
        let absent = self.levels.iter().find(|label| number::is_missing(label)).map(|label| {
            format!("in `{column}`, `{label}` counts as a label; an empty cell or `NA` is missing")
        });
        twins.into_iter().chain(absent).collect()
    }
}

/// One spelling for each number. A code such as `007`, or one too long for a float, stays as it is.
fn canonical(label: &str, style: Style) -> String {
    let digits = label.strip_prefix('-').unwrap_or(label);
    let is_code = digits.bytes().all(|byte| byte.is_ascii_digit())
        && (digits.len() > 15 || label.len() > 1 && label.starts_with('0'));
    style.parse(label).filter(|_| !is_code).map_or(label.to_owned(), |x| Number(x).to_string())
}
