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
//!
//! | modules | job |
//! |---|---|
//! | [`table`] | text to columns, and numbers to CSV |
//! | [`expression`], [`formula`] | arithmetic and model formulas, written as text |
//! | [`density`], [`nonparametric`], [`regression`], [`classifier`] | each kind of model, applied to tables |
//! | [`model_file`], [`output`] | saving models, and writing any file safely |
//! | [`figures`], [`plot`] | the picture of each kind of fit, and the SVG that it is drawn in |

pub mod classifier;
pub mod density;
pub mod expression;
pub mod figures;
pub mod formula;
pub mod model_file;
mod names;
pub mod nonparametric;
pub mod output;
pub mod plot;
pub mod regression;
pub mod table;

pub use names::{position, unknown_name};
pub use regression::regress;

/// Zeros whose pages are first touched by whichever thread fills them.
fn zeros(count: usize) -> mle_core::Result<Vec<f64>> {
    check_room(count).map(|()| vec![0.0; count])
}

/// `vec!` aborts where memory is short, and only a reservation can report that.
fn check_room(count: usize) -> mle_core::Result<()> {
    std::hint::black_box(&mut Vec::<f64>::new()).try_reserve_exact(count).map_err(|_| {
        mle_core::Error::invalid_data(format!("there is not enough memory for {count} numbers"))
            .with_remedy("use fewer rows or columns")
    })
}
