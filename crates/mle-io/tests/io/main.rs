//! Tables, formulas, model files and figures, through the public API.

mod expressions;
mod figures;
mod fit_figures;
mod formulas;
mod table_faults;
mod table_forms;
mod table_properties;

use mle_core::{Error, Result};
use mle_io::table::{ReadOptions, Select, Table, TableFile};
use proptest::test_runner::{Config, RngSeed};

fn open(bytes: impl AsRef<[u8]>) -> Result<TableFile> {
    TableFile::from_reader(bytes.as_ref(), &ReadOptions::default())
}

/// Every named column, as whatever it holds.
fn read_all(file: &TableFile) -> Result<Table> {
    file.read(&file.names().map(Select::guess).collect::<Vec<_>>())
}

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("expected an error that says {words:?}") };
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} should say {words:?}");
    error
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn a property test into a longer search.
fn seeded(cases: u32) -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config { cases, rng_seed: RngSeed::Fixed(7), ..config },
    }
}

/// The columns of a design, end to end.
fn cells(predictors: &mle_io::formula::Predictors) -> Vec<f64> {
    predictors.x.columns().flat_map(|column| column.into_owned()).collect()
}
