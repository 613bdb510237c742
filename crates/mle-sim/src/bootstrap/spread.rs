//! What a bootstrap finds.

use std::fmt;

use mle_core::{Result, chunks, text};
use mle_optim::{Estimate, Intervals, aligned};

use crate::replicates::{cell, mean_and_std_dev};
use crate::{Failures, Scheme, Seed};

/// How some quantities vary over a bootstrap's replicates. It prints as a table.
///
/// Every figure comes from the replicates that succeeded. If many failed, those are no fair sample.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Spread {
    /// Where the new samples came from.
    pub scheme: Scheme,
    /// How many were drawn, failures included.
    pub replicates: usize,
    /// What repeats them.
    pub seed: Seed,
    /// The level of the intervals.
    pub level: f64,
    /// Each parameter, or each value of the function.
    pub quantities: Vec<Quantity>,
    /// The tests of goodness of fit, if they were asked for.
    pub goodness: Vec<GoodnessTest>,
    /// The replicates that gave no values.
    pub failures: Failures,
}

/// One quantity's bootstrap distribution.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Quantity {
    /// Its name.
    pub name: String,
    /// Its value in the original fit.
    pub estimate: f64,
    /// The replicates' mean, less the estimate.
    pub bias: f64,
    /// Their standard deviation. It is NaN if any is infinite.
    pub std_error: f64,
    /// The lower end of the percentile interval: of B replicates, the (B + 1)(1 − level)/2-th
    /// smallest, interpolated. It is NaN if B is too small to reach it.
    pub lower: f64,
    /// The upper end, likewise.
    pub upper: f64,
    /// Its value in each replicate, in the same order for every quantity.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub values: Vec<f64>,
}

/// A goodness-of-fit statistic, with its p-value.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct GoodnessTest {
    /// Its name in [`Goodness`](mle_core::Goodness), such as `anderson_darling`.
    pub name: String,
    /// Its value for the data.
    pub statistic: f64,
    /// The share of the samples that fit at least as badly, counting the data as one.
    pub p_value: f64,
}

impl Quantity {
    pub(super) fn new(name: String, estimate: f64, values: Vec<f64>, level: f64) -> Self {
        let (mean, std_error) = mean_and_std_dev(&values);
        let mut sorted = values.clone();
        chunks::sort(&mut sorted);
        let count = sorted.len();
        // The slack lets 39 replicates reach 95%, whatever the rounding of the level.
        let rank = (count + 1) as f64 * (0.5 - 0.5 * level) + 1e-9;
        let (whole, part) = (rank as usize, (rank.fract() - 2e-9).max(0.0));
        let between = |outer: f64, inner: f64| {
            if part == 0.0 || outer.is_infinite() { outer } else { outer + part * (inner - outer) }
        };
        let (lower, upper) = match whole {
            0 => (f64::NAN, f64::NAN),
            _ => (
                between(sorted[whole - 1], sorted[whole]),
                between(sorted[count - whole], sorted[count - whole - 1]),
            ),
        };
        Self { name, estimate, bias: mean - estimate, std_error, lower, upper, values }
    }
}

impl GoodnessTest {
    pub(super) fn new(Quantity { name, estimate, values, .. }: Quantity) -> Self {
        // Counts tie, and rounding must not break a tie.
        let worse = values.iter().filter(|&&value| value >= estimate * (1.0 - 1e-10)).count();
        Self { name, statistic: estimate, p_value: (worse + 1) as f64 / (values.len() + 1) as f64 }
    }
}

impl Spread {
    /// The quantity of this name.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none.
    pub fn quantity(&self, name: &str) -> Result<&Quantity> {
        let names = self.quantities.iter().map(|quantity| &quantity.name);
        Ok(&self.quantities[text::position("quantity", name, names)?])
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scheme, replicates, seed, .. } = self;
        let mut parts =
            vec![format!("{scheme:?} bootstrap: {replicates} replicates, seed {seed}\n")];
        let row = |quantity: &Quantity| {
            let Quantity { estimate, bias, std_error, lower, upper, .. } = *quantity;
            let digits =
                Estimate { std_error: Some(std_error), ..Estimate::new("", estimate) }.digits();
            let [estimate, lower, upper] = [estimate, lower, upper].map(|x| cell(x, digits));
            vec![quantity.name.clone(), estimate, cell(bias, 2), cell(std_error, 3), lower, upper]
        };
        if !self.quantities.is_empty() {
            let [lower, upper] = Intervals::titles(self.level);
            let rows: Vec<_> = self.quantities.iter().map(row).collect();
            parts.push(aligned(&["", "estimate", "bias", "std error", &lower, &upper], &rows));
        }
        if self.quantities.iter().any(|quantity| quantity.lower.is_nan()) {
            let needed = (2.0 / (1.0 - self.level) - 1.0 - 1e-6).ceil();
            parts.push(format!("Intervals at this level need at least {needed} replicates.\n"));
        }
        if !self.goodness.is_empty() {
            let row = |test: &GoodnessTest| {
                let title = match test.name.as_str() {
                    "ks" => "Kolmogorov–Smirnov",
                    "cramer_von_mises" => "Cramér–von Mises",
                    "anderson_darling" => "Anderson–Darling",
                    _ => "χ²",
                };
                vec![title.to_owned(), cell(test.statistic, 4), cell(test.p_value, 2)]
            };
            let rows: Vec<_> = self.goodness.iter().map(row).collect();
            parts.push(aligned(&["goodness of fit", "statistic", "p-value"], &rows));
        }
        if self.failures.count() > 0 {
            let used = replicates - self.failures.count();
            parts.push(format!(
                "These figures rest on the {used} replicates that succeeded.\n{}",
                self.failures
            ));
        }
        f.write_str(parts.join("\n").trim_end())
    }
}
