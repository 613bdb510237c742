//! Fits every family to its own draws, over wide ranges of parameters, and checks each outcome.
//!
//! A fit must be at least as likely as the truth or, on five rows of a family whose likelihood is
//! unbounded at an edge, as every interior maximum that an independent search finds. A verdict of `no_maximum` must survive an
//! independent search. From 30 rows on, under 0.1% of a family's fits may be `not_converged`.

mod challenge;
mod draw;

use mle_core::chunks;
use mle_optim::aligned;
use mle_optim::prelude::*;
use mle_sim::Seed;

use crate::Result;

/// The sizes of the full sweep, each with its number of plain fits and of censored ones for each family.
pub const FULL: [(usize, usize); 4] = [(5, 200), (30, 200), (1000, 60), (100_000, 3)];

/// The fitter of a distribution's family, told what cannot be estimated.
pub fn fitter_for(truth: &Distribution) -> Fitter {
    let known = truth
        .family()
        .parameters()
        .iter()
        .zip(truth.values())
        .filter(|(parameter, _)| parameter.domain == Domain::Whole);
    known.fold(Fitter::new(truth.family()), |fitter, (parameter, &value)| {
        fitter.fix(&parameter.name, value)
    })
}

/// What came of one sample.
struct Trial {
    rows: usize,
    refusal: Option<ErrorKind>,
    is_below_truth: bool,
    /// What is wrong with the outcome, if anything is.
    fault: Option<String>,
}

fn trial(family: &AnyFamily, rows: usize, censored: bool, seed: Seed) -> mle_core::Result<Trial> {
    let (truth, sample) = draw::case(family, rows, censored, seed)?;
    let at_truth = truth.log_likelihood(&sample)?;
    let outcome = fitter_for(&truth).fit(&sample);
    let is_below_truth = outcome
        .as_ref()
        .is_ok_and(|fit| !(fit.log_likelihood() >= at_truth - 1e-7 - 1e-12 * at_truth.abs()));
    let fault = match &outcome {
        Ok(_) if !is_below_truth => None,
        // Here the truth may lie on the slope to an unbounded edge, above every interior maximum.
        Ok(fit) if rows < 30 && challenge::has_unbounded_edge(&family.name()) => {
            challenge::interior_maximum(&truth, &sample, seed)
                .filter(|found| {
                    found
                        .log_likelihood(&sample)
                        .is_ok_and(|height| height > fit.log_likelihood() + 1e-6)
                })
                .map(|found| format!("{found} is a higher maximum than {}", fit.distribution()))
        }
        Ok(fit) => Some(format!(
            "{} lies {:.3e} below the truth",
            fit.distribution(),
            at_truth - fit.log_likelihood()
        )),
        Err(error) => match error.kind() {
            ErrorKind::NoMaximum | ErrorKind::NotIdentified => {
                challenge::interior_maximum(&truth, &sample, seed)
                    .map(|found| format!("{found} is a maximum, but: {error}"))
            }
            ErrorKind::NotConverged if rows < 30 => None,
            _ => Some(error.to_string()),
        },
    };
    let shown = if rows <= 5 {
        format!(" {:?}", (0..rows).map(|row| sample.bounds(row)).collect::<Vec<_>>())
    } else {
        String::new()
    };
    let kind = if censored { "censored" } else { "plain" };
    let fault = fault.map(|fault| format!("{truth}, {rows} {kind} rows{shown}: {fault}"));
    Ok(Trial { rows, is_below_truth, refusal: outcome.err().map(|error| error.kind()), fault })
}

/// Sweeps the named families, or all, and returns the table of outcomes and every fault.
pub fn sweep(
    names: &[String],
    sizes: &[(usize, usize)],
    seed: Seed,
) -> Result<(String, Vec<String>)> {
    let (mut table, mut faults) = (Vec::new(), Vec::new());
    for (position, family) in AnyFamily::all().into_iter().enumerate() {
        if !names.is_empty() && !names.iter().any(|name| *name == family.name()) {
            continue;
        }
        let cases = sizes.iter().flat_map(|&(rows, count)| (0..2 * count).map(move |k| (rows, k)));
        let trials = chunks::map(cases, |(rows, k)| {
            trial(&family, rows, k % 2 == 1, seed.child(position).child(rows).child(k))
        });
        let trials = trials.into_iter().collect::<mle_core::Result<Vec<Trial>>>()?;

        let count = |kind: Option<ErrorKind>, least: usize| {
            trials.iter().filter(|trial| trial.refusal == kind && trial.rows >= least).count()
        };
        let unconverged = count(Some(ErrorKind::NotConverged), 30);
        let tolerated = 1000 * unconverged < trials.iter().filter(|trial| trial.rows >= 30).count();
        let counted = trials
            .iter()
            .filter(|trial| !(tolerated && trial.refusal == Some(ErrorKind::NotConverged)));
        let before = faults.len();
        faults.extend(counted.filter_map(|trial| trial.fault.clone()));
        let [no_maximum, tied, stopped] =
            [ErrorKind::NoMaximum, ErrorKind::NotIdentified, ErrorKind::NotConverged]
                .map(|kind| count(Some(kind), 0));
        let numbers = [
            trials.len(),
            count(None, 0),
            trials.iter().filter(|trial| trial.is_below_truth).count(),
            no_maximum,
            tied,
            stopped - unconverged,
            unconverged,
            faults.len() - before,
        ];
        table.push(
            [family.name().into_owned()]
                .into_iter()
                .chain(numbers.map(|number| number.to_string()))
                .collect(),
        );
    }
    let titles = [
        "family",
        "samples",
        "fitted",
        "below the truth",
        "no_maximum",
        "not_identified",
        "not_converged, n = 5",
        "n ≥ 30",
        "faults",
    ];
    Ok((aligned(&titles, &table), faults))
}

/// Prints the full sweep, and fails if it has a fault.
pub fn run(names: &[String], seed: u64) -> Result {
    let (table, faults) = sweep(names, &FULL, Seed(seed))?;
    faults.iter().for_each(|fault| println!("{fault}"));
    println!("{table}");
    if faults.is_empty() {
        Ok(())
    } else {
        Err(format!("the sweep found {} faults", faults.len()).into())
    }
}

#[test]
fn a_slice_of_the_sweep_finds_no_fault() -> Result {
    let (table, faults) = sweep(&[], &[(5, 6), (30, 8), (1000, 2)], Seed(2))?;
    assert!(faults.is_empty(), "{}\n{table}", faults.join("\n"));
    Ok(())
}
