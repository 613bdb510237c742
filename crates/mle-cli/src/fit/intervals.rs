//! Profile intervals are the default, unless a model is so large that they would take long.

use mle_core::{Dirichlet, Mixture, MultivariateNormal};
use mle_optim::{Fit, Fitted, IntervalKind, Summary};

use super::Args;

/// The work, in multiplications, past which the intervals are Wald's. It is a few seconds' worth.
const MOST_PROFILE_WORK: f64 = 1e10;

/// The kind of interval that `fit` gets by default.
pub(super) fn default_kind(fit: &Fit) -> IntervalKind {
    let (family, sample) = (fit.distribution().family(), fit.sample());
    let free = fit.summary().free_parameters as f64;
    let pass = match family.downcast::<Mixture>() {
        Some(mixture) => {
            // Counts are tallied; normal components have a kernel of their own; tails are slow.
            let rows = sample.len().min(if family.support().whole { 1000 } else { usize::MAX });
            let slowness = match (sample.is_complete(), &*mixture.inner().name()) {
                (false, _) => 40.0,
                (true, "normal") => 1.0,
                (true, _) => 5.0,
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
    let work = 30.0 * profiled as f64 * hessian;
    if work > MOST_PROFILE_WORK { IntervalKind::Wald } else { IntervalKind::Profile }
}

/// Says why the intervals are not profiles, where the user did not choose so.
pub(super) fn note_kind(args: &Args, summary: &mut Summary) {
    let is_wald = summary.intervals.is_some_and(|intervals| intervals.kind == IntervalKind::Wald);
    let was_chosen =
        args.robust || args.intervals.or(IntervalKind::Profile).kind == IntervalKind::Wald;
    if is_wald && !was_chosen {
        let note = "The intervals are Wald's, since profiles of a model of this size take long; \
                    `--interval profile` finds them all the same.";
        summary.notes.push(note.to_owned());
    }
}
