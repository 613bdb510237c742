//! Whatever takes a seed: `mle sample`, `--bootstrap` and `--folds`.

mod bootstrap;
mod folds;
mod sample;

use mle_sim::Seed;

pub(crate) use bootstrap::BootstrapFlags;
pub(crate) use folds::FoldFlags;
pub(crate) use sample::Args;

const HEADING: &str = "Simulation";
const SEED_HELP: &str =
    "The same seed gives the same result [default: a new one, which is reported]";

fn seed_or_fresh(given: Option<u64>) -> Seed {
    given.map(Seed).unwrap_or_else(|| {
        let seed = Seed::fresh();
        crate::shell::note(&format!("the seed is {seed}; `--seed {seed}` repeats this run"));
        seed
    })
}

/// A whole number, which may be written as `1e6` or `1_000_000`.
fn count<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let number = text.replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|x| (0.0..=1e15).contains(x) && x.fract() == 0.0);
    let whole = whole.ok_or("give a whole number from 0 to 1e15")?;
    T::try_from(whole as u64).map_err(|_| "that is too many")
}
