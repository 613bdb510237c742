//! The values of `mle fit`'s flags.

pub(super) fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|x: &f64| x.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a finite number"))
}

pub(super) fn assignment(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.rsplit_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.trim().trim_matches('`').to_owned(), finite(value)?))
}

/// Several of `NAME=VALUE`, between commas.
#[derive(Clone)]
pub(super) struct Assignments(pub(super) Vec<(String, f64)>);

/// A name may hold commas too, as `cov[a,b]` does, so only one after a value ends an assignment.
pub(super) fn assignments(text: &str) -> Result<Assignments, String> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (end, _) in text.match_indices(',') {
        if let Ok(whole) = assignment(&text[start..end]) {
            found.push(whole);
            start = end + 1;
        }
    }
    found.push(assignment(&text[start..])?);
    Ok(Assignments(found))
}

/// `LO,HI`, where an empty end is open.
pub(super) fn limits(text: &str) -> Result<(f64, f64), String> {
    let (lower, upper) =
        text.split_once(',').ok_or("write LO,HI, and leave an open end empty, as in `5,`")?;
    let end = |text: &str, open: f64| {
        let is_open = text.trim().is_empty() || text.trim().parse() == Ok(open);
        if is_open { Ok(open) } else { finite(text) }
    };
    let (lower, upper) = (end(lower, f64::NEG_INFINITY)?, end(upper, f64::INFINITY)?);
    (lower < upper)
        .then_some((lower, upper))
        .ok_or("the lower limit must be below the upper".into())
}
