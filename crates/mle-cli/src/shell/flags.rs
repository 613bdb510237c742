//! The headings of the help, parsers of flags' values, and the flags that choose a climb and intervals.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use mle_optim::{IntervalKind, Intervals, Method, Options};

pub(crate) const MODEL: &str = "The model";
pub(crate) const INFERENCE: &str = "Inference";
pub(crate) const INTERVALS: &str = "Intervals";

/// Parses one of these names into the value beside it. Help and completions list the names.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(impl Into<PossibleValue>, T); N],
) -> impl TypedValueParser<Value = T> {
    let choices: [(PossibleValue, T); N] = choices.map(|(name, value)| (name.into(), value));
    PossibleValuesParser::new(choices.clone().map(|(name, _)| name)).try_map(move |typed| {
        let choice = choices.iter().find(|(name, _)| name.matches(&typed, true));
        choice.map(|(_, value)| *value).ok_or("that is not among the choices")
    })
}

pub(crate) fn probability(text: &str) -> Result<f64, &'static str> {
    let p = text.trim().parse().ok().filter(|&p| p > 0.0 && p < 1.0);
    p.ok_or("give a number between 0 and 1, such as 0.95")
}

/// A whole number, which may be written as `1e6` or `1_000_000`.
pub(crate) fn count<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let number = text.replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|x| (0.0..=1e15).contains(x) && x.fract() == 0.0);
    let whole = whole.ok_or("give a whole number from 0 to 1e15")?;
    T::try_from(whole as u64).map_err(|_| "that is too many")
}

const METHODS: [(&str, Method); 4] = [
    ("newton", Method::Newton),
    ("gradient-ascent", Method::GradientAscent),
    ("lbfgs", Method::Lbfgs),
    ("nelder-mead", Method::NelderMead),
];

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct MethodFlag {
    /// How to climb; whatever it reaches is verified in the same way
    #[arg(long, default_value = "newton", value_parser = one_of(METHODS), help_heading = MODEL)]
    method: Method,
}

impl MethodFlag {
    pub(crate) fn options(&self) -> Options {
        Options::new().method(self.method)
    }
}

const KINDS: [(&str, IntervalKind); 2] =
    [("wald", IntervalKind::Wald), ("profile", IntervalKind::Profile)];

#[derive(clap::Args)]
pub(crate) struct IntervalFlags {
    /// How intervals are found [default: profile for `fit`, wald for `regress`]
    #[arg(long, value_name = "KIND", value_parser = one_of(KINDS), help_heading = INTERVALS)]
    interval: Option<IntervalKind>,
    /// Their confidence level
    #[arg(long, default_value_t = 0.95, value_parser = probability, help_heading = INTERVALS)]
    level: f64,
}

impl IntervalFlags {
    /// What was asked for, with the subcommand's own kind where none was.
    pub(crate) fn or(&self, default: IntervalKind) -> Intervals {
        Intervals { kind: self.interval.unwrap_or(default), level: self.level }
    }
}
