//! The flag that chooses how to climb.

use mle_optim::{Method, Options};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct MethodFlag {
    /// How to climb; whatever it reaches is verified in the same way
    #[arg(long, default_value = "newton", help_heading = "The model")]
    method: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    Newton,
    GradientAscent,
    Lbfgs,
    NelderMead,
}

impl MethodFlag {
    pub(crate) fn options(&self) -> Options {
        Options::new().method(match self.method {
            Name::Newton => Method::Newton,
            Name::GradientAscent => Method::GradientAscent,
            Name::Lbfgs => Method::Lbfgs,
            Name::NelderMead => Method::NelderMead,
        })
    }
}
