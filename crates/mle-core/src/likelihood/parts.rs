//! A sample sorted by what each row contributes: a density, a tail, or the mass of an interval.
//!
//! A truncated row also takes away the mass of its window, which is one more row of the same kinds.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::family::erased::Curve;
use crate::moments::CHUNK_ROWS;
use crate::sample::reversal;
use crate::support::extent;
use crate::text::Number;
use crate::{Censoring, Error, Result, Sample, Support, chunks, vectorize};

/// Rows of one kind. None has weight 0.
pub(crate) struct Part<'a> {
    pub(crate) curve: Curve,
    pub(crate) columns: Vec<Cow<'a, [f64]>>,
    pub(crate) weights: Option<Cow<'a, [f64]>>,
    /// 1 for observations, and −1 for windows.
    pub(crate) sign: f64,
    /// The sample's row that each came from, if that was asked for.
    pub(crate) rows: Vec<usize>,
}

/// What is wanted of a split.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Sums, so equal rows may be tallied.
    Sum,
    /// A result for each row.
    ByRow,
}

/// The parts of a sample whose shape [`Sample::count`] has checked.
pub(crate) fn split<'a>(
    sample: Sample<'a>,
    family: &str,
    support: Support,
    purpose: Purpose,
) -> Result<Vec<Part<'a>>> {
    let mut parts = Vec::with_capacity(2);
    let whole_window = sample.common_window().filter(|_| purpose == Purpose::Sum);
    if sample.is_truncated() {
        let mut windows = Sorter::new(&sample, support, purpose, -1.0);
        match whole_window {
            Some(window) => windows.push_range(window, sample.count()?, 0),
            None => counted(&sample)
                .for_each(|(row, weight)| windows.push_range(sample.window(row), weight, row)),
        }
        parts.extend(windows.finish());
    }

    let has_ignored_rows = sample.weights().is_some_and(|weights| extent(weights, None).0 == 0.0);
    if sample.censoring().is_none() && sample.common_window().is_some() {
        let (lower, upper) = sample.window(0);
        let mut range = (0.0, 0.0);
        for column in sample.columns() {
            range = support.check(family, column, sample.weights())?;
        }
        // Otherwise the sorter below names the row.
        if lower <= range.0 && range.1 <= upper {
            let rows: Vec<usize> = if has_ignored_rows || purpose == Purpose::ByRow {
                counted(&sample).map(|(row, _)| row).collect()
            } else {
                Vec::new()
            };
            let Sample { columns, weights, .. } =
                if has_ignored_rows { sample.select(&rows) } else { sample };
            let exact = Part { curve: Curve::Density, columns, weights, sign: 1.0, rows };
            parts.push(if support.whole && purpose == Purpose::Sum {
                exact.tallied_counts(range)
            } else {
                exact
            });
            return Ok(parts);
        }
    }

    let mut observations = Sorter::new(&sample, support, purpose, 1.0);
    let is_plain = purpose == Purpose::Sum && !sample.is_truncated() && !has_ignored_rows;
    if !(is_plain && observations.push_by_indicator(&sample)) {
        for (row, weight) in counted(&sample) {
            observations
                .push_row(&sample, row, weight, family)
                .map_err(|error| error.at_row(row))?;
        }
    }
    parts.extend(observations.finish());
    Ok(parts)
}

fn counted<'s>(sample: &'s Sample) -> impl Iterator<Item = (usize, f64)> + 's {
    (0..sample.len()).map(|row| (row, sample.weight(row))).filter(|&(_, weight)| weight != 0.0)
}

/// The values whose indicator is `flag`.
fn picked(values: &[f64], indicators: &[f64], flag: f64) -> Vec<f64> {
    let pieces = || values.chunks(CHUNK_ROWS).zip(indicators.chunks(CHUNK_ROWS));
    let counts = chunks::map(pieces(), |(_, indicators)| {
        vectorize!(|_| indicators.iter().filter(|&&indicator| indicator == flag).count())
    });
    let mut picked = vec![0.0; counts.iter().sum()];
    let mut rest = &mut picked[..];
    let places = counts.iter().filter_map(|&count| rest.split_off_mut(..count));
    chunks::map(places.zip(pieces()), |(places, (values, indicators))| {
        // Each row is written, and kept or not, since a branch would be a guess.
        let mut count = 0;
        for (&value, &indicator) in values.iter().zip(indicators) {
            let Some(place) = places.get_mut(count) else { break };
            *place = value;
            count += usize::from(indicator == flag);
        }
    });
    picked
}

/// The rows gathered for one curve.
#[derive(Default)]
struct Pile {
    ends: [Vec<f64>; 2],
    weights: Vec<f64>,
    rows: Vec<usize>,
}

struct Sorter {
    support: Support,
    purpose: Purpose,
    sign: f64,
    weighted: bool,
    piles: [Pile; 4],
}

impl Sorter {
    fn new(sample: &Sample, support: Support, purpose: Purpose, sign: f64) -> Self {
        Self {
            support,
            purpose,
            sign,
            weighted: sample.weights().is_some() || sign < 0.0,
            piles: Default::default(),
        }
    }

    /// Takes every row at once, if an indicator censors them and all lie well within the support.
    fn push_by_indicator(&mut self, sample: &Sample) -> bool {
        let (tail, observed) = match &sample.censoring {
            Some((Censoring::Right, observed)) => (Curve::Survival, observed),
            Some((Censoring::Left, observed)) => (Curve::Cdf, observed),
            _ => return false,
        };
        let (least, most) = self.cuts(self.support.domain.ends());
        let range = self.support.check("", sample.values(), None);
        if !range.is_ok_and(|range| least < range.0 && range.1 < most) {
            return false;
        }
        for (curve, flag) in [(Curve::Density, 1.0), (tail, 0.0)] {
            let pick = |column| picked(column, observed, flag);
            let pile = &mut self.piles[curve as usize];
            pile.ends[0] = pick(sample.values());
            pile.weights = sample.weights().map(pick).unwrap_or_default();
        }
        true
    }

    #[inline]
    fn push_row(&mut self, sample: &Sample, row: usize, weight: f64, family: &str) -> Result<()> {
        let ((mut lower, upper), (least, most)) = (sample.bounds(row), sample.window(row));
        let value = sample.values()[row];
        let by_indicator = sample.censoring() != Some(Censoring::Interval);
        // A life may be censored at 0, the very start of the support.
        let on_edge = lower < upper && value.is_finite() && value == self.support.domain.ends().0;
        if (by_indicator || lower == upper) && !self.support.contains(value) && !on_edge {
            return Err(self.support.refusal(family, value));
        }
        if lower > upper {
            return Err(reversal("end", (lower, upper)));
        }
        if lower == upper && least <= value && value <= most {
            self.push(Curve::Density, [value, 0.0], weight, row);
            return Ok(());
        }
        if self.support.whole && sample.censoring() == Some(Censoring::Right) && lower < upper {
            lower += 1.0;
        }
        let seen = (lower.max(least), upper.min(most));
        if self.is_empty(seen) {
            return Err(self.emptiness(family, (lower, upper), (least, most)));
        }
        self.push_range(seen, weight, row);
        Ok(())
    }

    /// The ends of a closed range as the CDF sees them: its mass is F(upper) − F(lower).
    #[inline]
    fn cuts(&self, (lower, upper): (f64, f64)) -> (f64, f64) {
        if self.support.whole { (lower.ceil() - 1.0, upper.floor()) } else { (lower, upper) }
    }

    #[inline]
    fn is_empty(&self, range: (f64, f64)) -> bool {
        let ((lower, upper), (least, most)) =
            (self.cuts(range), self.cuts(self.support.domain.ends()));
        lower.max(least) >= upper.min(most)
    }

    #[cold]
    fn emptiness(
        &self,
        family: &str,
        (lower, upper): (f64, f64),
        (least, most): (f64, f64),
    ) -> Error {
        let span = |lower: f64, upper: f64| format!("from {} to {}", Number(lower), Number(upper));
        if lower < upper && self.is_empty((lower, upper)) {
            return Error::invalid_data(format!(
                "`{family}` has no value {}: each is {}",
                span(lower, upper),
                self.support
            ))
            .with_remedy("correct the row, or choose a family that allows it");
        }
        let what = if lower == upper {
            Number(lower).to_string()
        } else {
            format!("a value {}", span(lower, upper))
        };
        Error::invalid_data(format!(
            "{what} could not have been seen, since the sample is truncated {}",
            span(least, most)
        ))
        .with_remedy("correct the row, or widen the limits")
    }

    #[inline]
    fn push_range(&mut self, range: (f64, f64), weight: f64, row: usize) {
        let ((lower, upper), (least, most)) =
            (self.cuts(range), self.cuts(self.support.domain.ends()));
        match (lower > least, upper < most) {
            (true, true) => self.push(Curve::Mass, [lower, upper], weight, row),
            (true, false) => self.push(Curve::Survival, [lower, 0.0], weight, row),
            (false, true) => self.push(Curve::Cdf, [upper, 0.0], weight, row),
            (false, false) => {}
        }
    }

    #[inline]
    fn push(&mut self, curve: Curve, [first, second]: [f64; 2], weight: f64, row: usize) {
        let pile = &mut self.piles[curve as usize];
        pile.ends[0].push(first);
        if curve == Curve::Mass {
            pile.ends[1].push(second);
        }
        if self.weighted {
            pile.weights.push(weight);
        }
        if self.purpose == Purpose::ByRow {
            pile.rows.push(row);
        }
    }

    fn finish<'a>(self) -> impl Iterator<Item = Part<'a>> {
        let Self { support, purpose, sign, weighted, piles } = self;
        Curve::ALL.into_iter().zip(piles).filter(|(_, pile)| !pile.ends[0].is_empty()).map(
            move |(curve, pile)| {
                let columns =
                    pile.ends.into_iter().filter(|ends| !ends.is_empty()).map(Cow::Owned).collect();
                let part = Part {
                    curve,
                    columns,
                    weights: weighted.then_some(Cow::Owned(pile.weights)),
                    sign,
                    rows: pile.rows,
                };
                // Censoring times repeat, and a tail costs more than a density.
                if purpose == Purpose::Sum && (support.whole || curve != Curve::Density) {
                    part.tallied()
                } else {
                    part
                }
            },
        )
    }
}

impl Part<'_> {
    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Equal rows merged, unless the first of them show that few are equal.
    fn tallied(self) -> Self {
        let rows = self.columns[0].len();
        let looks = [8 * rows.isqrt(), rows / 16 + 8];
        let (mut places, mut firsts, mut weights) = (FxHashMap::default(), Vec::new(), Vec::new());
        for row in 0..rows {
            // The low bits of round numbers are all 0, which the hash would not spread.
            let key = |column: Option<&Cow<[f64]>>| {
                column.map(|column| column[row].to_bits().rotate_left(29))
            };
            let place = *places
                .entry((key(self.columns.first()), key(self.columns.get(1))))
                .or_insert(firsts.len());
            if place == firsts.len() {
                firsts.push(row);
                weights.push(0.0);
            }
            weights[place] += self.weight(row);
            // If each of the rows has three twins, the first m hold about 1.5 m² / rows repeats.
            let repeats = row + 1 - firsts.len();
            if looks.contains(&row) && repeats * rows < row * (3 * row / 2).min(rows / 10) {
                return self;
            }
        }
        let columns = self
            .columns
            .iter()
            .map(|column| firsts.iter().map(|&row| column[row]).collect())
            .collect();
        Self { columns, weights: Some(weights.into()), ..self }
    }

    /// The same for whole numbers within `least..=most`, by a table where that is small.
    fn tallied_counts(self, (least, most): (f64, f64)) -> Self {
        let [values] = &self.columns[..] else { return self };
        if most - least > (values.len() as f64).clamp(512.0, 1e5) {
            return self.tallied();
        }
        let table = tally(values, self.weights.as_deref(), least, (most - least) as usize + 1);
        let seen = table.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        let (values, weights): (Vec<f64>, Vec<f64>) =
            seen.map(|(offset, weight)| (least + offset as f64, weight)).unzip();
        Self { columns: vec![values.into()], weights: Some(weights.into()), ..self }
    }
}

/// The total weight of each of `size` whole numbers from `least` on. Other values are passed over.
pub(crate) fn tally(values: &[f64], weights: Option<&[f64]>, least: f64, size: usize) -> Vec<f64> {
    let chunk = |rows: std::ops::Range<usize>| {
        let mut table = vec![0.0; size];
        for row in rows {
            if let Some(cell) = table.get_mut((values[row] - least) as i32 as usize) {
                *cell += weights.map_or(1.0, |weights| weights[row]);
            }
        }
        table
    };
    chunks::reduce(values.len(), (8 * size).max(1 << 16), chunk, chunks::add_up)
}
