//! `--components` and `--covariance`.

use mle_core::{AnyFamily, Dirichlet, Error, Mixture, MultivariateNormal, Result};
use mle_models::MixtureFitter;
use mle_models::mixture::{Covariance, Selection};
use mle_optim::{Fit, Fitted, Fitter, IntervalKind, Summary};
use serde_json::json;

use super::choice::{Choice, fixed};
use super::data::Data;
use super::{Args, MODEL};
use crate::shell::{Report, error_json};

/// The work, in multiplications, past which the intervals are Wald's unless profiles are
/// asked for. It is a few seconds' worth.
const MOST_PROFILE_WORK: f64 = 1e10;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct MixtureFlags {
    /// Fit a mixture of so many components, or choose their number by BIC [default family: normal]
    #[arg(long, value_name = "K|auto", value_parser = count, conflicts_with_all = ["log_density", "prior"], help_heading = MODEL)]
    components: Option<Count>,
    /// What the components of a normal mixture have in common [default: full]
    #[arg(long, value_name = "KIND", requires = "components", help_heading = MODEL)]
    covariance: Option<Kind>,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Nothing: each has its own matrix
    Full,
    /// One matrix for all, or in one column one standard deviation
    Tied,
    /// No correlation
    Diagonal,
    /// No correlation, and in each component one variance for all columns
    Spherical,
}

impl MixtureFlags {
    pub(super) fn is_given(&self) -> bool {
        self.components.is_some()
    }

    fn covariance(&self) -> Covariance {
        match self.covariance {
            None | Some(Kind::Full) => Covariance::Full,
            Some(Kind::Tied) => Covariance::Tied,
            Some(Kind::Diagonal) => Covariance::Diagonal,
            Some(Kind::Spherical) => Covariance::Spherical,
        }
    }
}

fn mixture_of(family: &AnyFamily, args: &Args) -> MixtureFitter {
    let plain = MixtureFitter::new(family)
        .covariance(args.mixture.covariance())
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

/// The kind of interval that `fit` gets by default.
pub(super) fn default_intervals(fit: &Fit) -> IntervalKind {
    let (family, sample) = (fit.distribution().family(), fit.sample());
    let free = fit.summary().free_parameters as f64;
    let pass = match family.downcast::<Mixture>() {
        Some(mixture) => {
            // Counts are tallied; normal components have a kernel of their own; tails are slow.
            let rows = sample.len().min(if family.support().whole { 1000 } else { usize::MAX });
            let slowness = match () {
                () if !sample.is_complete() => 40.0,
                () if mixture.inner().name() == "normal" => 1.0,
                () => 5.0,
            };
            slowness * rows as f64 * (0.5 * free * free + 100.0 * mixture.components() as f64)
        }
        // Only with nothing fixed does each of its profiles come from one or two columns.
        None if family.downcast::<MultivariateNormal>().is_some()
            && (free as usize) < family.parameters().len() =>
        {
            0.0
        }
        None if family.downcast::<Dirichlet>().is_some() => 0.0,
        None => return IntervalKind::Profile,
    };
    let hessian = pass + 4.0 * free.powi(3);
    let profiled = fit.summary().parameters.iter().filter(|parameter| !parameter.fixed).count();
    // An interval takes about thirty Hessians.
    if 30.0 * profiled as f64 * hessian > MOST_PROFILE_WORK {
        IntervalKind::Wald
    } else {
        IntervalKind::Profile
    }
}

/// Says why the intervals are not profiles, where the user did not choose so.
pub(super) fn note_intervals(args: &Args, summary: &mut Summary) {
    let is_wald = summary.intervals.is_some_and(|intervals| intervals.kind == IntervalKind::Wald);
    if is_wald
        && !args.robust
        && args.intervals.or(IntervalKind::Profile).kind == IntervalKind::Profile
    {
        let note = "The intervals are Wald's, since profiles of a model of this size take long; \
                    `--interval profile` finds them all the same.";
        summary.notes.push(note.to_owned());
    }
}

/// The report's keys and paragraphs on a mixture.
pub(super) fn add(report: &mut Report, args: &Args, fit: &Fit, selection: Option<&Selection>) {
    let Some(mixture) = fit.distribution().family().downcast::<Mixture>() else { return };
    report.key("components", mixture.components());
    if mixture.inner().name() == "normal" {
        report.key("covariance_kind", args.mixture.covariance());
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
