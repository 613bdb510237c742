//! `--components` and `--covariance`.

use clap::builder::{PossibleValue, TypedValueParser};
use mle_core::{AnyFamily, Error, Mixture, Result};
use mle_models::MixtureFitter;
use mle_models::mixture::{Covariance, Selection};
use mle_optim::{Fit, Fitted};
use serde_json::json;

use super::choice::fit_each;
use super::data::Data;
use super::{Args, Fits};
use crate::shell::flags::{MODEL, one_of};
use crate::shell::{Report, error_json};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct MixtureFlags {
    /// Fit a mixture of so many components, or choose their number by BIC [default family: normal]
    #[arg(long, value_name = "K|auto", value_parser = count, conflicts_with_all = ["log_density", "prior"], help_heading = MODEL)]
    components: Option<Count>,
    /// What the components of a normal mixture have in common [default: full]
    #[arg(long, value_name = "KIND", value_parser = covariances(), requires = "components", help_heading = MODEL)]
    covariance: Option<Covariance>,
}

#[derive(Clone, Copy)]
enum Count {
    Auto,
    Exactly(usize),
}

fn count(text: &str) -> Result<Count, String> {
    match text.trim().parse() {
        Ok(count @ 1..=Mixture::MOST_COMPONENTS) => Ok(Count::Exactly(count)),
        _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Count::Auto),
        _ => Err(format!("give a whole number from 1 to {}, or `auto`", Mixture::MOST_COMPONENTS)),
    }
}

fn covariances() -> impl TypedValueParser<Value = Covariance> {
    let kind = |name, help| PossibleValue::new(name).help(help);
    let tied = "One matrix for all, or in one column one standard deviation";
    let spherical = "No correlation, and in each component one variance for all columns";
    one_of([
        (kind("full", "Nothing: each has its own matrix"), Covariance::Full),
        (kind("tied", tied), Covariance::Tied),
        (kind("diagonal", "No correlation"), Covariance::Diagonal),
        (kind("spherical", spherical), Covariance::Spherical),
    ])
}

impl MixtureFlags {
    pub(super) fn is_given(&self) -> bool {
        self.components.is_some()
    }

    /// Adds the report's keys on a mixture, if the fit is one.
    pub(super) fn add_to(&self, report: &mut Report, fit: &Fit) {
        let Some(mixture) = fit.distribution().family().downcast::<Mixture>() else { return };
        report.key("components", mixture.components());
        if mixture.inner().name() == "normal" {
            report.key("covariance_kind", self.covariance.unwrap_or_default());
        }
    }
}

/// A mixture of each family, or of one family with each number of components.
pub(super) fn fit<'a>(args: &Args, families: &[AnyFamily], data: &'a Data) -> Result<Fits<'a>> {
    let mixture_of = |family: &AnyFamily| {
        let covariance = args.mixture.covariance.unwrap_or_default();
        let plain =
            MixtureFitter::new(family).covariance(covariance).options(args.method.options());
        args.fixed().fold(plain, |fitter, (name, value)| fitter.fix(name, *value))
    };
    match (args.mixture.components, families) {
        (Some(Count::Exactly(count)), _) => {
            let fitters = families.iter().map(|family| mixture_of(family).fitter(count));
            fit_each(&fitters.collect::<Result<Vec<_>>>()?, data)
        }
        (_, [family]) => {
            mixture_of(family).select(data.sample()).map(Box::new).map(Fits::Components)
        }
        _ => Err(Error::invalid_argument("`--components auto` needs one family")
            .with_remedy("name one, or give a number in place of `auto`")),
    }
}

pub(super) fn add_selection(report: &mut Report, selection: &Selection) {
    let entry = |(count, fit): (usize, Result<&Fit, &Error>)| match fit.map(Fit::summary) {
        Ok(summary) => json!({
            "components": count, "free_parameters": summary.free_parameters,
            "log_likelihood": summary.log_likelihood, "aic": summary.aic, "bic": summary.bic,
        }),
        Err(error) => {
            json!({ "components": count, "reason": error.to_string(), "error": error_json(error) })
        }
    };
    report.key("selection", selection.tried().map(entry).collect::<Vec<_>>());
    report.paragraph(selection.to_string());
}
