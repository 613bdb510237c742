//! Tables, formulas, model files and plots for maximum-likelihood fits.
//!
//! ```
//! use mle_io::table::{ReadOptions, Select, TableFile};
//!
//! let file = TableFile::from_reader(&b"1\n0\n1\n"[..], &ReadOptions::default())?;
//! let flips = file.read(&[Select::numbers(file.only_column()?)])?;
//! assert_eq!(flips.numbers("x")?, [1.0, 0.0, 1.0]);
//! # Ok::<(), mle_core::Error>(())
//! ```

pub mod classifier;
mod csv_writer;
pub mod density;
pub mod expression;
mod fit_figure;
pub mod formula;
pub mod model_file;
mod names;
pub mod nonparametric;
pub mod output;
pub mod plot;
pub mod regression;
pub mod table;

pub use csv_writer::CsvWriter;
pub use fit_figure::{data_figure, fit_figure, profile_figure};
pub use names::unknown_name;
pub use regression::regress;

/// If a table lacks a column of a saved model, the fault is the table's, and not the call's.
fn needed(error: mle_core::Error) -> mle_core::Error {
    if error.kind() != mle_core::ErrorKind::InvalidArgument {
        return error;
    }
    mle_core::Error::invalid_data(format!("{}, and the model needs it", error.cause()))
        .with_remedy(error.remedy().unwrap_or("add it"))
}

/// Zeros whose pages are first touched by whichever thread fills them.
fn zeros(count: usize) -> mle_core::Result<Vec<f64>> {
    // `vec!` aborts where memory is short, and only a reservation can report that.
    std::hint::black_box(&mut Vec::<f64>::new()).try_reserve_exact(count).map_err(|_| {
        mle_core::Error::invalid_data(format!("there is not enough memory for {count} numbers"))
            .with_remedy("use fewer rows or columns")
    })?;
    Ok(vec![0.0; count])
}
