//! JSON has no NaN or ∞, so these fields say what `null` stands for.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Evidence, Summary};

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Summary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut summary = Self::deserialize(deserializer)?;
        // Fixed parameters may be impossible, but a maximum that is not finite is an exact fit.
        if summary.log_likelihood.is_infinite()
            && summary.convergence.evidence != Evidence::Evaluated
        {
            summary.log_likelihood = f64::INFINITY;
            (summary.aic, summary.bic) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
            summary.aicc = if summary.n > summary.free_parameters as f64 + 1.0 {
                summary.aic
            } else {
                f64::INFINITY
            };
        }
        Ok(summary)
    }
}

pub(super) fn count<S: Serializer>(count: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() && *count == (*count as u64) as f64 {
        serializer.serialize_u64(*count as u64)
    } else {
        serializer.serialize_f64(*count)
    }
}

pub(super) fn or_infinity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

pub(super) fn or_minus_infinity<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NEG_INFINITY))
}

/// A square matrix as a list of rows.
pub(super) mod matrix {
    use nalgebra::DMatrix;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    type Rows = Vec<Vec<Option<f64>>>;

    pub(crate) fn serialize<S: Serializer>(
        matrix: &Option<DMatrix<f64>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let cell = |x: &f64| x.is_finite().then_some(*x);
        let rows = |matrix: &DMatrix<f64>| {
            matrix.row_iter().map(|row| row.iter().map(cell).collect()).collect::<Rows>()
        };
        matrix.as_ref().map(rows).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<DMatrix<f64>>, D::Error> {
        let Some(rows) = Option::<Rows>::deserialize(deserializer)? else { return Ok(None) };
        if rows.iter().any(|row| row.len() != rows.len()) {
            return Err(D::Error::custom("the covariance matrix is not square"));
        }
        Ok(Some(DMatrix::from_fn(rows.len(), rows.len(), |i, j| rows[i][j].unwrap_or(f64::NAN))))
    }
}
