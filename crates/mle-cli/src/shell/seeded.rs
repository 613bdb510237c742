//! `--seed`, and `--folds` for the classifiers.

use mle_core::Result;
use mle_sim::{CrossValidation, Folds, Seed};

pub(crate) const SIMULATION: &str = "Simulation";
pub(crate) const SEED_HELP: &str =
    "The same seed gives the same result [default: a new one, which is reported]";

pub(crate) fn seed_or_fresh(given: Option<u64>) -> Seed {
    given.map(Seed).unwrap_or_else(|| {
        let seed = Seed::fresh();
        super::note(&format!("the seed is {seed}; `--seed {seed}` repeats this run"));
        seed
    })
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct FoldFlags {
    /// Judge the classifier on held-out rows, by stratified K-fold cross-validation
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(2..), help_heading = SIMULATION)]
    folds: Option<u32>,
    #[arg(long, value_name = "S", requires = "folds", help = SEED_HELP, help_heading = SIMULATION)]
    seed: Option<u64>,
}

impl FoldFlags {
    pub(crate) fn are_given(&self) -> bool {
        self.folds.is_some()
    }

    /// Cross-validates, if that was asked for.
    pub(crate) fn run(
        &self,
        validate: impl FnOnce(Folds) -> Result<CrossValidation>,
    ) -> Result<Option<CrossValidation>> {
        let Some(count) = self.folds else { return Ok(None) };
        let seed = seed_or_fresh(self.seed);
        let progress = super::progress("cross-validating", Some(count.into()));
        validate(Folds::new(count as usize, seed).observer(&|| progress.inc(1))).map(Some)
    }
}
