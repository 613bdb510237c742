//! Numbers and names as messages and reports show them.

use std::fmt;

/// Shows a number without long runs of zeros. `{:.4}` rounds it to four significant digits, and
/// `{}` keeps them all.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let x = self.0;
        if x == 0.0 || !x.is_finite() {
            return write!(f, "{}", x + 0.0);
        }
        let Some(digits) = f.precision().map(|digits| digits.max(1)) else {
            return if (1e-5..1e16).contains(&x.abs()) {
                write!(f, "{x}")
            } else {
                write!(f, "{x:e}")
            };
        };
        let scientific = format!("{x:.0$e}", digits - 1);
        let exponent: i32 = scientific.rsplit('e').next().and_then(|e| e.parse().ok()).unwrap_or(0);
        if (-4..digits.max(7) as i32).contains(&exponent) {
            write!(f, "{x:.0$}", (digits as i32 - 1 - exponent).max(0) as usize)
        } else {
            f.write_str(&scientific)
        }
    }
}

/// Names in backticks, as a sentence lists them: `` `a`, `b` and `c` ``.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    sentence(names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect())
}

/// Phrases as a sentence lists them: `a, b and c`.
pub fn sentence(mut phrases: Vec<String>) -> String {
    match phrases.pop() {
        Some(last) if !phrases.is_empty() => format!("{} and {last}", phrases.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The text with its control codes spelled out, so that a terminal shows them and obeys none.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || reorders(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The position of `name` among `names`.
///
/// # Errors
/// `InvalidArgument`, listing the first names that there are. `what` is a noun such as "parameter".
pub fn position<S: AsRef<str>>(
    what: &str,
    name: &str,
    names: impl Iterator<Item = S> + Clone,
) -> crate::Result<usize> {
    names.clone().position(|known| known.as_ref() == name).ok_or_else(|| {
        crate::Error::invalid_argument(format!("there is no {what} `{name}`"))
            .with_remedy(format!("choose among {}", list(names.take(30))))
    })
}
