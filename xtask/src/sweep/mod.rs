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
const FULL: [(usize, usize); 4] = [(5, 200), (30, 200), (1000, 60), (100_000, 3)];

/// The fitter of a distribution's family, told what cannot be estimated.
pub fn fitter_for(truth: &Distribution) -> Fitter {
    let named = truth.family().parameters().iter().zip(truth.values());
    let known = named.filter(|(parameter, _)| parameter.domain == Domain::Whole);
    known
        .fold(Fitter::new(truth.family()), |fitter, (known, &value)| fitter.fix(&known.name, value))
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
    let floor = at_truth - 1e-7 - 1e-12 * at_truth.abs();
    let is_below_truth = outcome.as_ref().is_ok_and(|fit| !(fit.log_likelihood() >= floor));
    let rival = || challenge::interior_maximum(&truth, &sample, seed);
    let fault = match outcome.as_ref().map(|fit| (fit.distribution(), fit.log_likelihood())) {
        Ok(_) if !is_below_truth => None,
        // Here the truth may lie on the slope to an unbounded edge, above every interior maximum.
        Ok((fitted, height)) if rows < 30 && challenge::has_unbounded_edge(&family.name()) => {
            rival()
                .filter(|found| found.log_likelihood(&sample).is_ok_and(|own| own > height + 1e-6))
                .map(|found| format!("{found} is a higher maximum than {fitted}"))
        }
        Ok((fitted, height)) => {
            Some(format!("{fitted} lies {:.3e} below the truth", at_truth - height))
        }
        Err(error) => match error.kind() {
            ErrorKind::NoMaximum | ErrorKind::NotIdentified => {
                rival().map(|found| format!("{found} is a maximum, but: {error}"))
            }
            ErrorKind::NotConverged if rows < 30 => None,
            _ => Some(error.to_string()),
        },
    };
    let bounds = || (0..rows).map(|row| sample.bounds(row)).collect::<Vec<_>>();
    let shown = if rows <= 5 { format!(" {:?}", bounds()) } else { String::new() };
    let kind = if censored { "censored" } else { "plain" };
    let fault = fault.map(|fault| format!("{truth}, {rows} {kind} rows{shown}: {fault}"));
    Ok(Trial { rows, is_below_truth, refusal: outcome.err().map(|error| error.kind()), fault })
}

/// Sweeps the named families, or all, and returns the table of outcomes and every fault.
fn sweep(names: &[String], sizes: &[(usize, usize)], seed: Seed) -> Result<(String, Vec<String>)> {
    let (mut titles, mut table, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for (position, family) in AnyFamily::all().into_iter().enumerate() {
        if !names.is_empty() && !names.iter().any(|name| *name == family.name()) {
            continue;
        }
        let cases = sizes.iter().flat_map(|&(rows, count)| (0..2 * count).map(move |k| (rows, k)));
        let trials = chunks::map(cases, |(rows, k)| {
            trial(&family, rows, k % 2 == 1, seed.child(position).child(rows).child(k))
        });
        let trials = trials.into_iter().collect::<mle_core::Result<Vec<Trial>>>()?;

        let count =
            |test: &dyn Fn(&Trial) -> bool| trials.iter().filter(|trial| test(trial)).count();
        let refused = |kind| count(&|trial| trial.refusal == kind);
        let has_stopped = |trial: &Trial| trial.refusal == Some(ErrorKind::NotConverged);
        let stopped = count(&|trial| has_stopped(trial) && trial.rows >= 30);
        let tolerated = 1000 * stopped < count(&|trial| trial.rows >= 30);
        let judged = trials.iter().filter(|trial| !(tolerated && has_stopped(trial)));
        let own: Vec<String> = judged.filter_map(|trial| trial.fault.clone()).collect();
        let columns = [
            ("samples", trials.len()),
            ("fitted", refused(None)),
            ("below the truth", count(&|trial| trial.is_below_truth)),
            ("no_maximum", refused(Some(ErrorKind::NoMaximum))),
            ("not_identified", refused(Some(ErrorKind::NotIdentified))),
            ("not_converged, n = 5", count(&has_stopped) - stopped),
            ("n ≥ 30", stopped),
            ("faults", own.len()),
        ];
        titles = [&["family"][..], &columns.map(|(title, _)| title)].concat();
        table.push(
            [&[family.name().into_owned()][..], &columns.map(|(_, n)| n.to_string())].concat(),
        );
        faults.extend(own);
    }
    Ok((aligned(&titles, &table), faults))
}

/// Prints the full sweep, and fails if it has a fault.
pub fn run(names: &[String], seed: u64) -> Result {
    let (table, faults) = sweep(names, &FULL, Seed(seed))?;
    println!("{table}");
    crate::verdict(&faults)
}

#[test]
fn a_slice_of_the_sweep_finds_no_fault() -> Result {
    let (table, faults) = sweep(&[], &[(5, 6), (30, 8), (1000, 2)], Seed(2))?;
    assert!(faults.is_empty(), "{}\n{table}", faults.join("\n"));
    Ok(())
}
