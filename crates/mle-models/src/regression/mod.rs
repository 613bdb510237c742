//! Regression by maximum likelihood: least squares, and binomial, multinomial and Poisson models.
//!
//! A fit is the maximum, or an error that names the columns at fault: separation is
//! [`NoMaximum`](mle_core::ErrorKind::NoMaximum), and collinearity is
//! [`NotIdentified`](mle_core::ErrorKind::NotIdentified). No penalty applies unless it is asked for,
//! and the design matrix is never copied.
//!
//! ```
//! use mle_models::regression::Logistic;
//! use nalgebra::DMatrix;
//!
//! let dose = DMatrix::from_column_slice(6, 1, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
//! let logistic = Logistic::new().names(["dose"]);
//! let fit = logistic.fit(&dose, &[0.0, 0.0, 1.0, 0.0, 1.0, 1.0])?;
//! assert!((fit.coefficients()[1] - 1.214).abs() < 1e-3);
//!
//! let error = logistic.fit(&dose, &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]).unwrap_err();
//! assert!(error.cause().starts_with("`dose` separates the classes"));
//! # Ok::<(), mle_core::Error>(())
//! ```

mod climb;
mod elimination;
mod family;
mod fit;
mod fitting;
mod inference;
mod input;
mod model;
mod report;
mod rows;
mod separation;
mod specification;
mod squares;

use nalgebra::DMatrix;
use rows::frame::{Frame, power_of_two};

pub use family::{Family, Link};
pub use fit::RegressionFit;
pub use inference::diagnostics::Diagnostics;
pub use inference::sandwich::Robust;
pub use inference::{ColumnsTest, TestKind};
pub use input::{Predictors, Values};
pub use model::{PredictionIntervals, RegressionModel};
pub use report::{Goodness, SquaresGoodness};
pub use specification::{LeastSquares, Logistic, Multinomial, PoissonRegression, Regression};
pub use squares::statistics::SquaresStatistics;

/// The name of the constant term.
pub const INTERCEPT: &str = "(Intercept)";

/// Coefficients, for one linear predictor after another, and a root of their covariance: U Uᵀ.
///
/// A root stays in range whatever the units, and variances made from it are sums of squares.
#[derive(Clone, Debug)]
struct Estimates {
    values: Vec<f64>,
    root: DMatrix<f64>,
}

/// What least squares or a climb has found.
#[derive(Clone, Debug)]
struct Maximum {
    /// A point amid the rows, or zeros without an intercept.
    centre: Vec<f64>,
    /// Of [1, x − centre], and of [1, x]. Their covariance is the inverse information, for σ = 1.
    centred: Estimates,
    raw: Estimates,
    log_likelihood: f64,
    deviance: f64,
    residual_df: f64,
    found_by: Route,
}

#[derive(Clone, Debug)]
enum Route {
    /// With √RSS and √(TSS − RSS).
    Squares { residual: f64, explained: f64 },
    /// In these coordinates.
    Climb(Frame, Box<mle_optim::Maximum>),
}

/// The Euclidean length of each row, however large or small its entries.
fn row_norms(matrix: &DMatrix<f64>) -> Vec<f64> {
    let columns = || matrix.as_slice().chunks_exact(matrix.nrows().max(1));
    let (mut scales, mut sums) = (vec![0.0; matrix.nrows()], vec![0.0; matrix.nrows()]);
    mle_core::vectorize!(|_| {
        for column in columns() {
            scales.iter_mut().zip(column).for_each(|(most, x)| *most = x.abs().max(*most));
        }
        scales.iter_mut().for_each(|scale| *scale = 1.0 / power_of_two(*scale));
        for column in columns() {
            for ((sum, x), scale) in sums.iter_mut().zip(column).zip(&scales) {
                *sum += (x * scale) * (x * scale);
            }
        }
        sums.iter_mut().zip(&scales).for_each(|(sum, scale)| *sum = sum.sqrt() / scale);
    });
    sums
}
