//! A parameter's name, and the values that it may take.

use std::borrow::Cow;
use std::fmt;

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    /// Strictly between two ends, which may be infinite. A supremum at an end is no maximum.
    Open(f64, f64),
    /// From one end to the other. A maximum may lie on a finite end.
    Closed(f64, f64),
    /// One of several shares that sum to 1. A model has at most one such set.
    Share,
    /// A known whole number above 0, such as a number of trials. It is never estimated.
    Whole,
}

impl Domain {
    /// Any finite number.
    pub const REAL: Self = Self::Open(f64::NEG_INFINITY, f64::INFINITY);
    /// Above 0.
    pub const POSITIVE: Self = Self::Open(0.0, f64::INFINITY);
    /// 0 or above.
    pub const NON_NEGATIVE: Self = Self::Closed(0.0, f64::INFINITY);
    /// Strictly between 0 and 1.
    pub const UNIT: Self = Self::Open(0.0, 1.0);
    /// From 0 to 1.
    pub const PROBABILITY: Self = Self::Closed(0.0, 1.0);

    /// The lower and upper end.
    pub fn ends(self) -> (f64, f64) {
        match self {
            Self::Open(lower, upper) | Self::Closed(lower, upper) => (lower, upper),
            Self::Share => (0.0, 1.0),
            Self::Whole => (1.0, f64::INFINITY),
        }
    }

    /// Whether the parameter may take this value.
    pub fn contains(self, value: f64) -> bool {
        let (lower, upper) = self.ends();
        match self {
            Self::Open(..) => lower < value && value < upper,
            Self::Whole => value >= lower && value.fract() == 0.0,
            _ => lower <= value && value <= upper && value.is_finite(),
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lower, upper) = self.ends();
        match (self, lower.is_finite(), upper.is_finite()) {
            (Self::Whole, ..) => write!(f, "a whole number above 0"),
            (_, false, false) => write!(f, "a finite number"),
            (Self::Open(..), true, false) => write!(f, "a finite number above {lower}"),
            (Self::Open(..), false, true) => write!(f, "a finite number below {upper}"),
            (Self::Open(..), true, true) => write!(f, "strictly between {lower} and {upper}"),
            (_, true, false) => write!(f, "a finite number of at least {lower}"),
            (_, false, true) => write!(f, "a finite number of at most {upper}"),
            (_, true, true) => write!(f, "from {lower} to {upper}"),
        }
    }
}

/// One parameter of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name in reports and errors.
    pub name: Cow<'static, str>,
    /// The values that it may take.
    pub domain: Domain,
}

impl Parameter {
    /// A parameter whose name is known when the program is compiled.
    pub const fn new(name: &'static str, domain: Domain) -> Self {
        Self { name: Cow::Borrowed(name), domain }
    }

    /// A parameter whose name is made at run time.
    pub fn named(name: impl Into<String>, domain: Domain) -> Self {
        Self { name: Cow::Owned(name.into()), domain }
    }

    /// Checks a value against the domain.
    ///
    /// # Errors
    /// `InvalidArgument`, naming the parameter and its domain.
    pub fn check(&self, value: f64) -> crate::Result<()> {
        if self.domain.contains(value) {
            return Ok(());
        }
        let (name, value) = (&self.name, crate::text::Number(value));
        Err(crate::Error::invalid_argument(format!(
            "`{name}` must be {}, but is {value}",
            self.domain
        )))
    }
}
