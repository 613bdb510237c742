//! The one error type of the workspace.

use std::fmt;

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum ErrorKind {
    /// The call is wrong whatever the data: an unknown name, or an option out of range.
    InvalidArgument,
    /// The input is unreadable or empty, or a value lies outside the support.
    InvalidData,
    /// The likelihood has no maximum: separation, zero variance, a supremum at infinity.
    NoMaximum,
    /// Many parameter values tie.
    NotIdentified,
    /// A maximum may exist, but none was reached and verified.
    NotConverged,
}

impl ErrorKind {
    /// The name that JSON reports use, such as `no_maximum`.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidArgument => "invalid_argument",
            Self::InvalidData => "invalid_data",
            Self::NoMaximum => "no_maximum",
            Self::NotIdentified => "not_identified",
            Self::NotConverged => "not_converged",
        }
    }
}

/// A failure, with its place, its cause and what to try. It prints as `place: cause; remedy`.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    place: Option<String>,
    row: Option<usize>,
    cause: String,
    remedy: Option<String>,
    is_level: bool,
}

impl Error {
    /// An error that states its cause.
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self(Box::new(Details {
            kind,
            place: None,
            row: None,
            cause,
            remedy: None,
            is_level: false,
        }))
    }

    /// An [`ErrorKind::InvalidArgument`].
    pub fn invalid_argument(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, cause)
    }

    /// An [`ErrorKind::InvalidData`].
    pub fn invalid_data(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidData, cause)
    }

    /// An [`ErrorKind::NoMaximum`].
    pub fn no_maximum(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::NoMaximum, cause)
    }

    /// An [`ErrorKind::NotIdentified`].
    pub fn not_identified(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotIdentified, cause)
    }

    /// An [`ErrorKind::NotConverged`].
    pub fn not_converged(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotConverged, cause)
    }

    /// Puts some words of context before the cause.
    pub fn preceded_by(mut self, context: &str) -> Self {
        self.0.cause = format!("{context} {}", self.0.cause);
        self
    }

    /// Sets what to try.
    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    /// Sets the index of the row at fault. The message counts rows from 1.
    pub fn at_row(mut self, index: usize) -> Self {
        self.0.row = Some(index);
        self
    }

    /// The same error, for a piece of the data that began at row `start`.
    pub(crate) fn rows_later(mut self, start: usize) -> Self {
        self.0.row = self.0.row.map(|row| row + start);
        self
    }

    /// Sets the place in words, such as a file's line. It is printed instead of the row.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place = Some(place.into());
        self
    }

    /// Records whether a climb ended on level ground, as high as the likelihood gets that way.
    #[doc(hidden)]
    pub fn on_level_ground(mut self, is_level: bool) -> Self {
        self.0.is_level = is_level;
        self
    }

    #[doc(hidden)]
    pub fn is_on_level_ground(&self) -> bool {
        self.0.is_level
    }

    /// Which kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The index of the row at fault, if one row is.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }

    /// The place in words, if one was set.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// What went wrong, without the place or the remedy.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to try.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.place(), self.row()) {
            (Some(place), _) => write!(f, "{place}: ")?,
            (None, Some(index)) => write!(f, "row {}: ", index + 1)?,
            (None, None) => {}
        }
        f.write_str(self.cause())?;
        self.remedy().map_or(Ok(()), |remedy| write!(f, "; {remedy}"))
    }
}

/// `main() -> Result` and `unwrap` print this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.kind().name())
    }
}

impl std::error::Error for Error {}
