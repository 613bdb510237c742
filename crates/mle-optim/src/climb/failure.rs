//! The ways in which a climb ends without a maximum, and their messages.

use mle_core::text::{Number, list, sentence};
use mle_core::{Error, Parameter};

use crate::Method;

/// Parameters by index, each with the end of its domain that it heads for.
pub(crate) type Heading = Vec<(usize, f64)>;

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// The log-likelihood or a derivative is not finite at the start.
    ImpossibleStart,
    /// The log-likelihood levels off as parameters run away.
    Asymptote(Heading),
    /// The log-likelihood has not levelled off as parameters run away.
    Unbounded(Heading),
    /// A combination of these parameters does not change the log-likelihood.
    Tie(Vec<usize>),
    /// The information in these parameters vanishes at the top.
    Degenerate(Vec<usize>),
    /// No step gains, or the steps ran out.
    StoppedShort {
        iterations: usize,
        moving: Heading,
    },
    /// The chosen method ended this far below a maximum that Newton's method went on to verify.
    FellShort {
        method: Method,
        gap: f64,
    },
    Cancelled,
}

impl Failure {
    /// Of the failures from several starts, the one with the highest rank is reported.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::ImpossibleStart => 0,
            Self::StoppedShort { .. } => 1,
            Self::Unbounded(_) => 2,
            Self::Asymptote(_) | Self::Tie(_) | Self::Degenerate(_) => 3,
            Self::FellShort { .. } => 4,
            Self::Cancelled => 5,
        }
    }

    /// Whether the climb ended as high as the log-likelihood gets that way.
    pub(crate) fn is_level(&self) -> bool {
        matches!(self, Self::Asymptote(_) | Self::Tie(_) | Self::Degenerate(_))
    }

    /// The parameters that run away.
    pub(crate) fn heading(&self) -> &[(usize, f64)] {
        match self {
            Self::Asymptote(heading) | Self::Unbounded(heading) => heading,
            _ => &[],
        }
    }

    pub(crate) fn error(&self, parameters: &[Parameter], values: &[f64]) -> Error {
        let names = |indices: &[usize]| list(indices.iter().map(|&index| &parameters[index].name));
        let courses = |heading: &Heading| {
            let course = |&(index, end): &(usize, f64)| match (&parameters[index].name, end) {
                (name, f64::INFINITY) => format!("`{name}` grows toward infinity"),
                (name, f64::NEG_INFINITY) => format!("`{name}` falls toward minus infinity"),
                (name, end) => format!("`{name}` approaches {}", Number(end)),
            };
            sentence(heading.iter().map(course).collect())
        };
        let place = || {
            let shown = parameters.iter().zip(values).take(12);
            shown
                .map(|(parameter, &value)| format!("{} = {:.5}", parameter.name, Number(value)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let error = match self {
            Self::ImpossibleStart => Error::invalid_data(format!(
                "the log-likelihood or its slope is not finite at the start ({})",
                place()
            ))
            .with_remedy("choose a start at which every row is possible"),
            Self::Asymptote(heading) => Error::no_maximum(format!(
                "the likelihood has no maximum: it keeps rising as {}",
                courses(heading)
            ))
            .with_remedy("fix that parameter, or fit the simpler model that this one tends to"),
            Self::Unbounded(heading) => Error::no_maximum(format!(
                "the likelihood has no maximum: it is still rising as {}",
                courses(heading)
            ))
            .with_remedy("look for tied values, an exact fit or a term that the data do not need, or fix that parameter"),
            Self::Tie(indices) if indices.len() == 1 => Error::not_identified(format!(
                "the likelihood does not change with {} near {}",
                names(indices),
                place()
            ))
            .with_remedy("fix it, leave it out, or start where it matters"),
            Self::Tie(indices) => Error::not_identified(format!(
                "the data cannot tell {} apart: many of their values give the same likelihood",
                names(indices)
            ))
            .with_remedy("centre any covariate that lies far from 0, fix one of them, or restate the model with fewer parameters"),
            Self::Degenerate(indices) => Error::not_identified(format!(
                "the likelihood has no curvature in {} at its top, near {}",
                names(indices),
                place()
            ))
            .with_remedy(
                "fix such a parameter there, or restate the model so that it enters to first order",
            ),
            Self::StoppedShort { iterations, moving } => {
                let still = if moving.is_empty() {
                    String::new()
                } else {
                    format!(", while {}", courses(moving))
                };
                Error::not_converged(format!(
                    "no maximum was verified after {iterations} steps, at {}{still}",
                    place()
                ))
                .with_remedy(
                    "try another start, and check the log-density for a corner or a jump there",
                )
            }
            Self::FellShort { method, gap } => Error::not_converged(format!(
                "{method:?} stopped {:.2} below the maximum log-likelihood",
                Number(*gap)
            ))
            .with_remedy("use Newton's method, or allow more iterations"),
            Self::Cancelled => Error::not_converged("the climb was cancelled"),
        };
        error.on_level_ground(self.is_level())
    }
}
