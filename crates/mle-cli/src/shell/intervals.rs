//! The flags that choose confidence intervals.

use mle_optim::{IntervalKind, Intervals};

#[derive(clap::Args)]
pub(crate) struct IntervalFlags {
    /// How intervals are found [default: profile for `fit`, wald for `regress`]
    #[arg(long, value_name = "KIND", help_heading = "Intervals")]
    interval: Option<Kind>,
    /// Their confidence level
    #[arg(long, default_value_t = 0.95, value_parser = level, help_heading = "Intervals")]
    level: f64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Wald,
    Profile,
}

pub(crate) fn level(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|&level| level > 0.0 && level < 1.0);
    level.ok_or("give a number between 0 and 1, such as 0.95")
}

impl IntervalFlags {
    /// What was asked for, with the subcommand's own kind where none was.
    pub(crate) fn or(&self, default: IntervalKind) -> Intervals {
        let kind = self.interval.map_or(default, |kind| match kind {
            Kind::Wald => IntervalKind::Wald,
            Kind::Profile => IntervalKind::Profile,
        });
        Intervals { kind, level: self.level }
    }
}
