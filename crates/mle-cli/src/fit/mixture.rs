//! `--components` and `--covariance`.

use clap::builder::{PossibleValue, TypedValueParser};
use mle_core::{AnyFamily, Error, Mixture, Result};
use mle_models::MixtureFitter;
use mle_models::mixture::{Covariance, Selection};
use mle_optim::{Fit, Fitted, Fitter};
use serde_json::json;

use super::choice::{Choice, fixed};
use super::data::Data;
use super::{Args, MODEL};
use crate::shell::{Report, error_json, one_of};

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
    let spherical = "No correlation, and in each component one variance for all columns";
    one_of([
        (kind("full", "Nothing: each has its own matrix"), Covariance::Full),
        (
            kind("tied", "One matrix for all, or in one column one standard deviation"),
            Covariance::Tied,
        ),
        (kind("diagonal", "No correlation"), Covariance::Diagonal),
        (kind("spherical", spherical), Covariance::Spherical),
    ])
}

impl MixtureFlags {
    pub(super) fn is_given(&self) -> bool {
        self.components.is_some()
    }
}

fn mixture_of(family: &AnyFamily, args: &Args) -> MixtureFitter {
    let plain = MixtureFitter::new(family)
        .covariance(args.mixture.covariance.unwrap_or_default())
        .options(args.method.options());
    fixed(args).fold(plain, |fitter, (name, value)| fitter.fix(name, *value))
}

/// A fitter for each family, if `--components` gave a number.
pub(super) fn fitters(args: &Args, families: &[AnyFamily]) -> Option<Result<Vec<Fitter>>> {
    let Count::Exactly(count) = args.mixture.components? else { return None };
    Some(families.iter().map(|family| mixture_of(family, args).fitter(count)).collect())
}

/// The fits of each number of components, if `--components` is `auto`.
pub(super) fn select<'a>(
    args: &Args,
    choice: &Choice,
    data: &'a Data,
) -> Result<Option<Selection<'a>>> {
    let Some(Count::Auto) = args.mixture.components else { return Ok(None) };
    match &choice.families(data)?[..] {
        [family] => mixture_of(family, args).select(data.sample()).map(Some),
        _ => Err(Error::invalid_argument("`--components auto` needs one family")
            .with_remedy("name one, or give the number of components")),
    }
}

/// The report's keys and paragraphs on a mixture.
pub(super) fn add(report: &mut Report, args: &Args, fit: &Fit, selection: Option<&Selection>) {
    let Some(mixture) = fit.distribution().family().downcast::<Mixture>() else { return };
    report.key("components", mixture.components());
    if mixture.inner().name() == "normal" {
        report.key("covariance_kind", args.mixture.covariance.unwrap_or_default());
    }
    let Some(selection) = selection else { return };
    let entry = |(count, fit): (usize, Result<&Fit, &Error>)| match fit.map(Fit::summary) {
        Ok(summary) => json!({
            "components": count, "free_parameters": summary.free_parameters,
            "log_likelihood": summary.log_likelihood, "aic": summary.aic, "bic": summary.bic,
        }),
        Err(error) => json!({
            "components": count, "reason": error.to_string(),
            "error": error_json(error),
        }),
    };
    report.key("selection", selection.tried().map(entry).collect::<Vec<_>>());
    report.paragraph(selection.to_string());
}
