//! The families that take several columns.

use mle_core::{AnyFamily, Dirichlet, Error, Multinomial, MultivariateNormal, Result, text};

/// Those that take no fewer than two.
pub(super) const NAMES: [&str; 2] = ["dirichlet", "multinomial"];

/// The family of this name over these columns.
pub(super) fn family(name: &str, columns: &[String]) -> Result<AnyFamily> {
    match name {
        "normal" => MultivariateNormal::new(columns).map(Into::into),
        _ if NAMES.contains(&name) && columns.len() < 2 => {
            Err(Error::invalid_argument(format!("`{name}` takes several columns"))
                .with_remedy("name them, as in `--column a,b,c`"))
        }
        "dirichlet" => Dirichlet::new(columns).map(Into::into),
        "multinomial" => Multinomial::new(columns).map(Into::into),
        _ => Err(Error::invalid_argument(format!(
            "`{name}` takes one column, but {} were named",
            text::list(columns)
        ))
        .with_remedy("name one, or use `normal`, `dirichlet` or `multinomial`")),
    }
}
