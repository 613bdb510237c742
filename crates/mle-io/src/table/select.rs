//! Which columns to read, and as what.

/// What a column is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Numbers if it holds numbers or `TRUE` and `FALSE`, and labels if it holds text.
    #[default]
    Guess,
    /// Numbers. `TRUE` is 1 and `FALSE` is 0.
    Numbers,
    /// Labels, even where they look like numbers.
    Labels,
}

/// A column to read. Unless told otherwise, a row in which it is missing is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Select {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) keeps_missing: bool,
    pub(super) allows_infinite: bool,
    pub(super) is_frequency: bool,
    pub(crate) logicals_are_labels: bool,
}

impl Select {
    /// The column of this name, read as `kind`.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    /// A column read as whatever it holds.
    pub fn guess(name: impl Into<String>) -> Self {
        Self::new(name, Kind::Guess)
    }

    /// A column that must hold numbers.
    pub fn numbers(name: impl Into<String>) -> Self {
        Self::new(name, Kind::Numbers)
    }

    /// A column read as labels.
    pub fn labels(name: impl Into<String>) -> Self {
        Self::new(name, Kind::Labels)
    }

    /// How often each row occurred. A row with 0 is ignored, and does not count as dropped.
    pub fn frequency(name: impl Into<String>) -> Self {
        Self { is_frequency: true, ..Self::numbers(name) }
    }

    /// One end of an interval: numbers that may be missing or infinite.
    pub fn bound(name: impl Into<String>) -> Self {
        Self { allows_infinite: true, ..Self::numbers(name).keep_missing() }
    }

    /// Keeps the rows in which this column is missing, with NaN or [`super::Factor::MISSING`].
    pub fn keep_missing(self) -> Self {
        Self { keeps_missing: true, ..self }
    }

    /// The column's name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }
}
