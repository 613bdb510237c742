//! The CDF that is likeliest among all distributions.
//!
//! For exact values it is the share of the rows at or below x. With right censoring or late entry it
//! is Kaplan and Meier's product over the times t ≤ x at which d rows fail, of r that are at risk:
//!
//!   1 − F(x) = ∏ (1 − d / r),  with Greenwood's variance (1 − F)² Σ d / (r (r − d)).

use mle_core::special::normal_quantile;
use mle_core::text::Number;
use mle_core::{Error, Result, Sample};

use super::points::{Points, check, rise, running_sums, tallied};
use super::turnbull::turnbull;

/// Sums and products of shares may miss a round probability by this much.
const ROUNDING: f64 = 1e-12;

/// A CDF that rises in steps, with no family assumed.
///
/// If the largest values are censored, the CDF stops short of 1: the data say only that the rest of
/// the mass lies beyond them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Steps", into = "Steps"))]
pub struct Empirical(Steps);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Steps {
    method: EmpiricalMethod,
    n: f64,
    last_seen: f64,
    values: Vec<f64>,
    cdf: Vec<f64>,
    /// Only for Kaplan and Meier's estimate.
    std_errors: Vec<f64>,
    /// Only for Turnbull's. `None` is −∞.
    starts: Vec<Option<f64>>,
}

/// Which estimate a sample called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum EmpiricalMethod {
    /// The sample is neither censored nor truncated.
    Plain,
    /// The values are exact or right-censored, and may have entered late.
    KaplanMeier,
    /// Some values are left- or interval-censored.
    Turnbull,
}

/// One rise of an [`Empirical`] CDF.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Step {
    /// The same as `value`, unless censoring says only that the mass lies between the two.
    pub start: f64,
    /// Where the rise is complete.
    pub value: f64,
    /// Its height.
    pub mass: f64,
    /// The probability of at most `value`.
    pub cdf: f64,
    /// The standard error of `cdf`. Turnbull's estimate has none, and nor has a CDF of 1.
    pub std_error: Option<f64>,
}

/// A row whose value is above `lower` and at most `upper`, or exact where they are equal.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub(super) lower: f64,
    pub(super) upper: f64,
    /// The least value that could have been seen.
    pub(super) entry: f64,
    pub(super) weight: f64,
}

impl Step {
    /// A confidence interval for `cdf`, at a level such as 0.95, if it has a standard error. It is
    /// symmetric in ln(−ln(1 − cdf)), which keeps it between 0 and 1.
    pub fn interval(&self, level: f64) -> Option<(f64, f64)> {
        let hazard = -(-self.cdf).ln_1p();
        let spread =
            normal_quantile(0.5 + 0.5 * level) * self.std_error? / ((1.0 - self.cdf) * hazard);
        let end = |spread: f64| -(-hazard * spread.exp()).exp_m1();
        Some((end(-spread), end(spread)))
    }
}

impl Observation {
    fn of(sample: &Sample, row: usize) -> Result<Self> {
        let ((lower, upper), (entry, most)) = (sample.bounds(row), sample.window(row));
        let span = || {
            if lower != upper && !lower.is_nan() && !upper.is_nan() {
                format!("the interval from {} to {}", Number(lower), Number(upper))
            } else {
                Number(sample.values()[row]).to_string()
            }
        };
        let cause = if !(lower <= upper && lower < f64::INFINITY && upper > f64::NEG_INFINITY) {
            format!("{} holds no finite number", span())
        } else if upper < entry || lower > most {
            let (entry, most) = (Number(entry), Number(most));
            format!("{} lies outside the truncation, from {entry} to {most}", span())
        } else {
            return Ok(Self { lower: lower.max(entry), upper, entry, weight: sample.weight(row) });
        };
        Err(Error::invalid_data(cause).at_row(row))
    }
}

impl Empirical {
    /// Estimates the CDF, by the [`EmpiricalMethod`] that the sample calls for. For a truncated
    /// sample it is the CDF given that a value lies within the widest limits.
    ///
    /// An interval holds its upper end and not its lower, as the time between two visits does. A row
    /// is at risk from the very time of its entry, to the very time when it is censored.
    ///
    /// # Errors
    /// - `InvalidData` for an empty sample, or a row that holds no finite value within its limits.
    /// - `InvalidArgument` for upper limits that differ by row, or for late entry together with
    ///   left or interval censoring.
    /// - `NotIdentified` if all the rows at risk fail before some others enter.
    pub fn new<'a>(sample: impl Into<Sample<'a>>) -> Result<Self> {
        Self::of(&sample.into())
    }

    fn of(sample: &Sample) -> Result<Self> {
        let n = check(sample)?;
        if sample.is_complete() {
            return Points::of_values(sample).map(Self::plain);
        }
        let counted = || (0..sample.len()).filter(|&row| sample.weight(row) > 0.0);
        let rows = counted().map(|row| Observation::of(sample, row)).collect::<Result<Vec<_>>>()?;
        let late_entry = rows.iter().any(|row| row.entry != rows[0].entry);
        let has_intervals = rows.iter().any(|row| row.lower < row.upper && row.upper.is_finite());
        let limits = || counted().map(|row| sample.window(row).1);
        if late_entry && has_intervals || limits().zip(limits().skip(1)).any(|(a, b)| a != b) {
            return Err(Error::invalid_argument(
                "the empirical CDF allows limits that differ by row only for late entry, and only \
                 with exact or right-censored values",
            )
            .with_remedy("fit a family"));
        }
        let ends = rows.iter().map(|row| if row.upper.is_finite() { row.upper } else { row.lower });
        let last_seen = ends.fold(f64::MIN, f64::max);
        if has_intervals {
            Self::turnbull(&rows, n, last_seen)
        } else {
            Self::kaplan_meier(&rows, n, last_seen)
        }
    }

    fn plain(Points { values, weights, total: n }: Points) -> Self {
        let mut cdf = running_sums(weights.into_iter());
        cdf.iter_mut().for_each(|sum| *sum /= n);
        let (method, last_seen) = (EmpiricalMethod::Plain, values[values.len() - 1]);
        Self(Steps {
            method,
            n,
            last_seen,
            values,
            cdf,
            std_errors: Vec::new(),
            starts: Vec::new(),
        })
    }

    fn kaplan_meier(rows: &[Observation], n: f64, last_seen: f64) -> Result<Self> {
        let tally = |time: fn(&Observation) -> Option<f64>| {
            tallied(rows.iter().filter_map(|row| Some((time(row)?, row.weight))).collect())
        };
        let failures = tally(|row| (row.lower == row.upper).then_some(row.lower));
        let mut censored = tally(|row| (row.lower < row.upper).then_some(row.lower));
        let mut entries = tally(|row| row.entry.is_finite().then_some(row.entry));

        // Counting from the end keeps the small risk sets there free of rounding.
        let (mut staying, mut still_to_enter) = (0.0, 0.0);
        let mut survivors = vec![0.0; failures.len()];
        for (survivors, &(time, failed)) in survivors.iter_mut().zip(&failures).rev() {
            while let Some((_, weight)) = censored.pop_if(|last| last.0 >= time) {
                staying += weight;
            }
            while let Some((_, weight)) = entries.pop_if(|last| last.0 > time) {
                still_to_enter += weight;
            }
            *survivors = staying - still_to_enter;
            if still_to_enter > 0.0 && *survivors <= ROUNDING * staying {
                return Err(Error::not_identified(format!(
                    "every row at risk fails at {}, so nothing links the rows that enter later to \
                     those before",
                    Number(time)
                ))
                .with_remedy(
                    "start from a later time, when more rows are at risk, or fit a family",
                ));
            }
            staying += failed;
        }
        let (mut survival, mut greenwood) = (1.0, 0.0);
        let step = |(&(_, failed), survivors): (&(f64, f64), f64)| {
            survival *= survivors / (survivors + failed);
            greenwood +=
                if survivors > 0.0 { failed / (survivors + failed) / survivors } else { 0.0 };
            (1.0 - survival, survival * f64::sqrt(greenwood))
        };
        let (cdf, std_errors) = failures.iter().zip(survivors).map(step).unzip();
        let (values, method) =
            (failures.iter().map(|at| at.0).collect(), EmpiricalMethod::KaplanMeier);
        Ok(Self(Steps { method, n, last_seen, values, cdf, std_errors, starts: Vec::new() }))
    }

    fn turnbull(rows: &[Observation], n: f64, last_seen: f64) -> Result<Self> {
        let (mut starts, mut values, mut cdf) = (Vec::new(), Vec::new(), Vec::new());
        for (start, value, sum) in turnbull(rows, n)? {
            if value.is_finite() && sum > cdf.last().unwrap_or(&0.0) + ROUNDING {
                starts.push(start.is_finite().then_some(start));
                values.push(value);
                cdf.push(sum.min(1.0));
            }
        }
        let method = EmpiricalMethod::Turnbull;
        Ok(Self(Steps { method, n, last_seen, values, cdf, std_errors: Vec::new(), starts }))
    }

    /// The number of rows, or the sum of their frequencies.
    pub fn n(&self) -> f64 {
        self.0.n
    }

    /// Which estimate this is.
    pub fn method(&self) -> EmpiricalMethod {
        self.0.method
    }

    /// The steps, in rising order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step> + Clone + '_ {
        let Steps { method, n, values, cdf, std_errors, starts, .. } = &self.0;
        values.iter().zip(cdf).enumerate().map(move |(index, (&value, &p))| {
            let binomial = (*method == EmpiricalMethod::Plain).then(|| (p * (1.0 - p) / n).sqrt());
            Step {
                start: starts.get(index).map_or(value, |start| start.unwrap_or(f64::NEG_INFINITY)),
                value,
                mass: p - self.after(index),
                cdf: p,
                std_error: binomial.or(std_errors.get(index).copied()).filter(|_| p < 1.0),
            }
        })
    }

    /// The largest finite value in the sample, censored or not. The data say nothing past it.
    pub fn last_seen(&self) -> f64 {
        self.0.last_seen
    }

    /// The mass that lies beyond the last step, at values that censoring hides.
    pub fn unplaced_mass(&self) -> f64 {
        1.0 - self.after(self.0.cdf.len())
    }

    /// The probability of at most `x`. Where censoring leaves a range, this is its lower end.
    pub fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { self.after(self.0.values.partition_point(|&value| value <= x)) }
    }

    /// The least value whose [`Self::cdf`] is at least `p`. There is none if the CDF stops short of
    /// `p`, or if `p` is not from 0 to 1.
    pub fn quantile(&self, p: f64) -> Option<f64> {
        let index = self.0.cdf.partition_point(|&sum| sum < p - ROUNDING);
        self.0.values.get(index).copied().filter(|_| (0.0..=1.0).contains(&p))
    }

    /// The CDF after this many steps.
    fn after(&self, steps: usize) -> f64 {
        steps.checked_sub(1).map_or(0.0, |last| self.0.cdf[last])
    }
}

impl TryFrom<Steps> for Empirical {
    type Error = Error;

    fn try_from(steps: Steps) -> Result<Self> {
        let Steps { n, values, cdf, std_errors, starts, .. } = &steps;
        let lengths_fit = cdf.len() == values.len()
            && [std_errors.len(), starts.len()]
                .iter()
                .all(|length| [0, cdf.len()].contains(length));
        let rises = [0.0].iter().chain(cdf).chain(&[1.0]).is_sorted();
        if *n > 0.0 && lengths_fit && rises && rise(values) {
            return Ok(Self(steps));
        }
        Err(Error::invalid_data("the steps are not those of a CDF"))
    }
}

impl From<Empirical> for Steps {
    fn from(empirical: Empirical) -> Self {
        empirical.0
    }
}
