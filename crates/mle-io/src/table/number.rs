//! Numbers as people write them.

use super::Decimal;

/// What stands for a missing value in a column of numbers, in any letter case.
const MISSING: [&str; 8] = ["", "NA", "NaN", "-NaN", "N/A", "#N/A", "null", "."];

/// Marks that only ever group thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

pub(super) fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub(super) fn logical(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|i| i as f64)
}

/// Whether the text is a number in any style.
pub(super) fn is_number(text: &str) -> bool {
    Clues::of(text).is_some()
}

pub(super) fn is_value(text: &str) -> bool {
    is_number(text) || logical(text).is_some()
}

pub(super) fn is_word(text: &str) -> bool {
    !is_value(text) && !is_missing(text)
}

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) decimal: Decimal,
    /// Whether the other of point and comma may group thousands.
    pub(super) grouped: bool,
}

impl Style {
    pub(super) const PLAIN: Self = Self { decimal: Decimal::Point, grouped: false };

    /// The style that a column's own cells show or, where they leave it open, the file's do.
    pub(super) fn choose(stated: Option<Decimal>, column: Clues, file: Clues) -> Self {
        if let Some(decimal) = stated {
            return Self { decimal, grouped: true };
        }
        let commas = if column.point || column.comma { column } else { file };
        let decimal = if commas.comma && !commas.point { Decimal::Comma } else { Decimal::Point };
        Self { decimal, grouped: column.grouped }
    }

    pub(super) fn parse(self, text: &str) -> Option<f64> {
        let (decimal, grouper) = match self.decimal {
            Decimal::Point => ('.', ','),
            Decimal::Comma => (',', '.'),
        };
        let (sign, digits) = match text.strip_prefix(['-', '−']) {
            Some(digits) => (-1.0, digits),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
            let infinite = ["inf", "infinity", "∞"].iter().any(|w| w.eq_ignore_ascii_case(digits));
            return infinite.then_some(sign * f64::INFINITY);
        }
        let (whole, rest) =
            digits.split_at(digits.find([decimal, 'e', 'E']).unwrap_or(digits.len()));
        let is_mark = |c| SPACERS.contains(&c) || (self.grouped && c == grouper);
        if whole.contains(is_mark) && !is_grouping(whole.split(is_mark)) {
            return None;
        }
        let plain = whole.chars().filter(|&c| !is_mark(c)).chain(rest.chars()).map(|c| match c {
            '−' => '-',
            _ if c == decimal => '.',
            _ if c == grouper => '?',
            _ => c,
        });
        fast_float2::parse::<f64, _>(plain.collect::<String>()).ok().map(|x| sign * x)
    }
}

fn is_grouping<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3)
}

/// What some cells prove about their style. `1,234` and `1.234` prove nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Clues {
    pub(super) point: bool,
    comma: bool,
    grouped: bool,
}

impl Clues {
    /// `None` if the text is a number in no style.
    pub(super) fn of(text: &str) -> Option<Self> {
        let reads = |decimal, grouped| Style { decimal, grouped }.parse(text).is_some();
        if !text.contains(['.', ',']) {
            return reads(Decimal::Point, false).then(Self::default);
        }
        let only = |decimal| Self {
            point: decimal == Decimal::Point,
            comma: decimal == Decimal::Comma,
            grouped: !reads(decimal, false),
        };
        match (reads(Decimal::Point, true), reads(Decimal::Comma, true)) {
            (true, true) => Some(Self::default()),
            (true, false) => Some(only(Decimal::Point)),
            (false, true) => Some(only(Decimal::Comma)),
            (false, false) => None,
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            point: self.point || other.point,
            comma: self.comma || other.comma,
            grouped: self.grouped || other.grouped,
        }
    }
}

/// The unit of a quantity such as `12 kg`, `$5` or `40%`.
pub(super) fn unit(text: &str) -> Option<(&str, &str)> {
    let start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let (before, after) = (text[..start].trim_matches(['-', '+', ' ']), text[end..].trim());
    let is_currency = before.chars().all(|c| "$€£¥₹".contains(c));
    let has_unit = !before.is_empty() || !after.is_empty();
    (is_currency && has_unit && is_number(&text[start..end])).then_some((before, after))
}
