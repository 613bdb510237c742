//! Families whose rows hold several values, one from each named column.

pub(crate) mod derivatives;
mod dirichlet;
pub(crate) mod ellipsoid;
mod multinomial;
mod normal;
pub(crate) mod scatter;

use std::collections::HashSet;

use nalgebra::{DMatrix, DVector};

pub use dirichlet::Dirichlet;
pub use multinomial::Multinomial;
pub use normal::MultivariateNormal;

use crate::{Domain, Error, Parameter, Result};

/// The most columns that a family takes.
const MOST_COLUMNS: usize = 500;

/// The methods of [`Family`](crate::Family) that describe one with `labels` and `parameters`.
macro_rules! over_columns {
    ($name:literal, $support:expr) => {
        fn name(&self) -> std::borrow::Cow<'static, str> {
            $name.into()
        }

        fn parameters(&self) -> &[Parameter] {
            &self.parameters
        }

        fn support(&self) -> Support {
            $support
        }

        fn columns(&self) -> usize {
            self.labels.len()
        }

        fn labels(&self) -> &[String] {
            &self.labels
        }
    };
}

use over_columns;

/// The names of a family's columns: at least `least` of them, and none twice.
fn column_names<S: Into<String>>(
    family: &str,
    least: usize,
    names: impl IntoIterator<Item = S>,
) -> Result<Vec<String>> {
    let names: Vec<String> = names.into_iter().map(Into::into).collect();
    if !(least..=MOST_COLUMNS).contains(&names.len()) {
        return Err(Error::invalid_argument(format!(
            "`{family}` takes from {least} to {MOST_COLUMNS} columns, not {}",
            names.len()
        )));
    }
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
        return Err(Error::invalid_argument(format!("the column `{name}` is given twice")));
    }
    Ok(names)
}

/// `stem[COL]` for each column.
fn for_each_column(stem: &str, columns: &[String], domain: Domain) -> Vec<Parameter> {
    columns.iter().map(|column| Parameter::named(format!("{stem}[{column}]"), domain)).collect()
}

/// The covariance of one trial with these probabilities: diag(p) − p pᵀ.
fn trial_covariance(p: &DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(p.len(), p.len(), |i, j| p[i] * (f64::from(i == j) - p[j]))
}

/// Σ x.
fn total<R: crate::Real>(terms: impl IntoIterator<Item = R>) -> R {
    terms.into_iter().fold(R::from(0.0), |sum, term| sum + term)
}
