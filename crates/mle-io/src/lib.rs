//! Tables, formulas, model files and plots for maximum-likelihood fits.
