//! Special functions that stay accurate in log space, in the far tails and at large shapes.
//!
//! None of them panics or runs for long. An argument that is NaN or outside the domain gives NaN,
//! and 0 and ∞ give the limit. A function whose name ends in `_jet` also returns the first and
//! second partial derivatives, which need shapes between 1e-150 and 1e150.
//!
//! ```
//! use mle_core::special::ln_gamma_q;
//!
//! // The exponential's survival function, long after e⁻ˣ has underflowed.
//! assert!((ln_gamma_q(1.0, 5000.0) + 5000.0).abs() < 1e-11);
//! ```

mod gamma;
mod incomplete_beta;
mod incomplete_gamma;
mod invert;
mod jet;
mod normal;
mod significance;
mod tail;
mod uniform;

pub use gamma::{
    digamma, ln_beta, ln_beta_jet, ln_gamma, stirling_error, stirling_error_jet, trigamma,
};
pub use incomplete_beta::{ln_beta_cdf, ln_beta_cdf_jet};
pub use incomplete_gamma::{ln_gamma_p, ln_gamma_p_jet, ln_gamma_q, ln_gamma_q_jet};
pub use invert::{first_whole, invert_rising};
pub use jet::Jet;
pub use normal::{ln_normal_cdf, ln_normal_cdf_jet, normal_cdf, normal_quantile};
pub use significance::{
    chi_squared_quantile, chi_squared_survival, f_survival, student_t_quantile, student_t_two_sided,
};

/// ½ ln 2π.
const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
