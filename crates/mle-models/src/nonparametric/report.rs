//! The three estimates as people read them.

use std::fmt;

use mle_core::text::Number;
use mle_optim::aligned;

use super::{Empirical, EmpiricalMethod, Histogram, KernelDensity, Step};
use crate::metrics::shown_count;

/// A CDF with more steps than this is shown by its quantiles.
const MOST_STEPS: usize = 60;
const PROBABILITIES: [f64; 9] = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99];

fn rounded(x: f64) -> String {
    format!("{:.4}", Number(x))
}

/// The significant digits that show `x` to the first `digits` of `scale`.
fn digits_at(x: f64, scale: f64, digits: f64) -> usize {
    ((x.abs() / scale).log10().ceil().max(0.0) + digits).min(17.0) as usize
}

/// An edge, without the last digits that arithmetic leaves in it.
fn edge(x: f64, width: f64) -> String {
    Number(format!("{x:.*e}", digits_at(x, width, 4.0)).parse().unwrap_or(x)).to_string()
}

/// Where a step lies.
fn place(Step { start, value, .. }: Step) -> String {
    match start {
        f64::NEG_INFINITY => format!("up to {}", Number(value)),
        _ if start < value => format!("{} to {}", Number(start), Number(value)),
        _ => Number(value).to_string(),
    }
}

fn quantile_table(cell: impl Fn(f64) -> String) -> String {
    aligned(&["probability", "quantile"], &PROBABILITIES.map(|p| vec![format!("{p:.2}"), cell(p)]))
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.bins().map(|bin| {
            let [lower, upper] = [bin.lower, bin.upper].map(|x| edge(x, bin.upper - bin.lower));
            let bin_name = format!("{lower} to {upper}");
            vec![bin_name, shown_count(bin.count), rounded(bin.mass), rounded(bin.density)]
        });
        let table = aligned(&["bin", "count", "mass", "density"], &rows.collect::<Vec<_>>());
        writeln!(f, "histogram, n = {}\n\n{table}", shown_count(self.n()))?;
        write!(f, "A value on an edge counts in the bin above it.")?;
        if self.bulk() != (self.edges()[0], self.edges()[self.counts().len()]) {
            write!(f, "\nFar outliers have wider bins, so compare the densities.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Empirical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, errors) = match self.method() {
            EmpiricalMethod::Plain => ("", true),
            EmpiricalMethod::KaplanMeier => (" (Kaplan–Meier)", true),
            EmpiricalMethod::Turnbull => (" (Turnbull)", false),
        };
        writeln!(f, "empirical CDF{name}, n = {}\n", shown_count(self.n()))?;
        let quantile = |p: f64| {
            let step = self.quantile(p).and_then(|x| self.steps().find(|step| step.value == x));
            step.map_or("not reached".into(), place)
        };
        if self.steps().len() > MOST_STEPS {
            write!(f, "{}\nThe CDF has {} steps.", quantile_table(quantile), self.steps().len())?;
        } else {
            let rows = self.steps().map(|step| {
                let error = step.std_error.map_or("none".into(), rounded);
                vec![
                    place(step),
                    rounded(step.mass),
                    rounded(step.cdf),
                    rounded(1.0 - step.cdf),
                    error,
                ]
            });
            let header =
                &["value", "mass", "CDF", "survival", "std error"][..4 + usize::from(errors)];
            let median = quantile(0.5);
            write!(f, "{}\nThe median is {median}.", aligned(header, &rows.collect::<Vec<_>>()))?;
        }
        if self.unplaced_mass() > 0.0 {
            let mass = rounded(self.unplaced_mass());
            write!(f, "\nCensoring hides where the last {mass} of the mass lies.")?;
        }
        Ok(())
    }
}

impl fmt::Display for KernelDensity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = quantile_table(|p| {
            let x = self.quantile(p);
            format!("{:.*}", digits_at(x, self.bandwidth(), 3.0), Number(x))
        });
        writeln!(f, "kernel density, n = {}\n\n{table}", shown_count(self.n()))?;
        write!(f, "Gaussian kernels, with bandwidth {:.5}", Number(self.bandwidth()))?;
        let Some(evidence) = self.leave_one_out() else { return write!(f, " as given.") };
        let log_likelihood = evidence.log_likelihood;
        write!(f, ".\nThat maximises the leave-one-out log-likelihood, at {log_likelihood:.3}.")?;
        if evidence.isolated > 0.0 {
            write!(
                f,
                "\nFar outliers with no say in the bandwidth: {}.",
                shown_count(evidence.isolated)
            )?;
        }
        Ok(())
    }
}
