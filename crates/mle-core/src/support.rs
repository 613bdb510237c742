//! The values that a family can give, and the check of data against them.

use std::fmt;

use crate::moments::CHUNK_ROWS;
use crate::text::Number;
use crate::vector::WIDTH;
use crate::{Domain, Error, Result, chunks, vectorize};

/// The values that a family gives for some choice of its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// The interval that they lie in.
    pub domain: Domain,
    /// Whether they are whole numbers, so that the density is a probability mass.
    pub whole: bool,
}

impl Support {
    /// Every finite number.
    pub const REAL: Self = Self::continuous(Domain::REAL);
    /// The numbers above 0.
    pub const POSITIVE: Self = Self::continuous(Domain::POSITIVE);
    /// 0, 1, 2, ….
    pub const COUNTS: Self = Self::whole(0.0, f64::INFINITY);

    /// Every number in an interval.
    pub const fn continuous(domain: Domain) -> Self {
        Self { domain, whole: false }
    }

    /// The whole numbers from `first` to `last`.
    pub const fn whole(first: f64, last: f64) -> Self {
        Self { domain: Domain::Closed(first, last), whole: true }
    }

    /// Whether `value` is one of them.
    pub fn contains(self, value: f64) -> bool {
        self.domain.contains(value) && (!self.whole || value.floor() == value)
    }

    /// The part from `lower` to `upper`. An end that is NaN cuts nothing.
    pub(crate) fn within(self, (lower, upper): (f64, f64)) -> Self {
        let (least, most) = self.domain.ends();
        match self.domain {
            domain if !(lower > least || upper < most) => Self { domain, ..self },
            // An open end stays open by moving to the next number.
            Domain::Open(..) => {
                let inner = |end: f64, next: f64| if end.is_finite() { next } else { end };
                Self {
                    domain: Domain::Closed(
                        inner(least, least.next_up()).max(lower),
                        inner(most, most.next_down()).min(upper),
                    ),
                    ..self
                }
            }
            _ => Self { domain: Domain::Closed(least.max(lower), most.min(upper)), ..self },
        }
    }

    /// The least and the greatest of the values whose weight is not 0.
    ///
    /// # Errors
    /// `InvalidData` at the first such value that lies outside.
    pub(crate) fn check(
        self,
        family: &str,
        values: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<(f64, f64)> {
        let counts = |row: usize| weights.is_none_or(|weights| weights[row] != 0.0);
        let (least, most, whole) = extent(values, weights);
        if self.domain.contains(least) && self.domain.contains(most) && (whole || !self.whole) {
            return Ok((least, most));
        }
        match (0..values.len()).find(|&row| counts(row) && !self.contains(values[row])) {
            Some(row) => Err(self.refusal(family, values[row]).at_row(row)),
            None => Ok((least, most)),
        }
    }

    pub(crate) fn refusal(self, family: &str, value: f64) -> Error {
        if !value.is_finite() {
            return Error::invalid_data(format!("{value} is not a finite number"))
                .with_remedy("correct it, or leave the row out");
        }
        Error::invalid_data(format!(
            "{} is outside the support of `{family}`, where a value is {self}",
            Number(value)
        ))
        .with_remedy("correct it, or choose a family that allows it")
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lower, upper) = self.domain.ends();
        match (self.whole, lower.is_finite(), upper.is_finite()) {
            (true, true, true) => write!(f, "a whole number from {lower} to {upper}"),
            (true, true, false) => write!(f, "a whole number of at least {lower}"),
            (true, false, true) => write!(f, "a whole number of at most {upper}"),
            (true, false, false) => write!(f, "a whole number"),
            (false, ..) => self.domain.fmt(f),
        }
    }
}

/// The least and greatest of the values whose weight is not 0, both NaN if one of them is, and
/// whether all are whole.
pub(crate) fn extent(values: &[f64], weights: Option<&[f64]>) -> (f64, f64, bool) {
    let chunk = |rows: std::ops::Range<usize>| {
        let counted = weights.map(|weights| {
            values[rows.clone()].iter().zip(&weights[rows.clone()]).filter(|(_, w)| **w != 0.0)
        });
        match counted {
            Some(counted) => extent_of(&counted.map(|(value, _)| *value).collect::<Vec<_>>()),
            None => extent_of(&values[rows]),
        }
    };
    let merge = |a: [f64; 3], b: [f64; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2] + b[2]];
    let [least, most, fractions] = chunks::reduce(values.len(), 2 * CHUNK_ROWS, chunk, merge);
    if fractions.is_nan() { (f64::NAN, f64::NAN, false) } else { (least, most, fractions == 0.0) }
}

/// The least, the greatest, and the sum of the fractional parts, which is NaN unless all are finite.
fn extent_of(values: &[f64]) -> [f64; 3] {
    const STRIDE: usize = 2 * WIDTH;
    vectorize!(|_| {
        let (mut least, mut most, mut fractions) =
            ([f64::INFINITY; STRIDE], [f64::NEG_INFINITY; STRIDE], [0.0; STRIDE]);
        let (strides, rest) = values.as_chunks::<STRIDE>();
        let last = rest
            .first()
            .map(|&first| std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(first)));
        for strides in [strides, last.as_slice()] {
            for x in strides {
                for lane in 0..STRIDE {
                    least[lane] = if x[lane] < least[lane] { x[lane] } else { least[lane] };
                    most[lane] = if x[lane] > most[lane] { x[lane] } else { most[lane] };
                    fractions[lane] += x[lane] - x[lane].floor();
                }
            }
        }
        [
            least.into_iter().fold(f64::INFINITY, f64::min),
            most.into_iter().fold(f64::NEG_INFINITY, f64::max),
            fractions.iter().sum(),
        ]
    })
}
