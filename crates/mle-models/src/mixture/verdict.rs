//! What is said of a search that failed, and of components that are hardly there.

use mle_core::text::Number;
use mle_core::{Error, ErrorKind, Result};
use mle_optim::{Evidence, Summary};

use super::layout::Layout;

/// Estimates that lie closer than this share of a standard error are the same.
const SAME: f64 = 1e-3;

/// Refuses a maximum in which a component repeats another, or has no weight. The likelihood is flat
/// there along one weight, which rounding can pass off as a very gentle peak.
pub(super) fn check_distinct(layout: &Layout, summary: &Summary) -> Result<()> {
    if matches!(summary.convergence.evidence, Evidence::Evaluated | Evidence::Unverified) {
        return Ok(());
    }
    let known = summary.parameters.iter().map(|p| (p.estimate, p.std_error.unwrap_or(0.0)));
    let parts: Vec<_> = layout.mixture().split(&known.collect::<Vec<_>>()).collect();
    let same = |(a, b): (&(f64, f64), &(f64, f64))| (a.0 - b.0).abs() <= SAME * a.1.max(b.1);
    for (k, (weight, own)) in parts.iter().enumerate() {
        let twin = parts[..k].iter().position(|(_, other)| own.iter().zip(other).all(same));
        let cause = match twin {
            Some(twin) => format!("components {} and {} coincide", twin + 1, k + 1),
            None if weight.0 < SAME * weight.1 => {
                format!("they say nothing of the weight of component {}", k + 1)
            }
            None => continue,
        };
        return Err(Error::not_identified(cause));
    }
    Ok(())
}

/// A failure in terms of the mixture.
pub(super) fn explained(error: Error, components: usize) -> Error {
    match error.kind() {
        _ if components == 1 || is_fault(&error) => error,
        ErrorKind::NotIdentified => error
            .preceded_by(&format!("the data do not hold {components} distinct components:"))
            .with_remedy("use fewer components"),
        _ => error
            .preceded_by(&format!(
                "no start leads to a maximum with {components} components; from one of them,"
            ))
            .with_remedy(
                "use fewer components, try another family, or look for tied, rounded or stray values",
            ),
    }
}

/// Whether the call or a row is at fault, so that no other number of components could mend it.
pub(super) fn is_fault(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::InvalidData)
}

/// A warning for each component that rests on hardly more rows than it needs to have a spread.
pub(super) fn slight_components(layout: &Layout, summary: &Summary) -> Vec<String> {
    let (values, least) = (summary.estimates(), 2.5 * (layout.family.columns() + 1) as f64);
    let rows = layout.mixture().split(&values).map(|(weight, _)| weight * summary.n);
    let slight = (1..).zip(rows).filter(|&(_, rows)| rows < least && rows < 0.25 * summary.n);
    let note = |(k, rows): (usize, f64)| {
        format!(
            "Component {k} rests on about {:.2} rows, so it may be an accident of the sample.",
            Number(rows)
        )
    };
    slight.map(note).collect()
}
