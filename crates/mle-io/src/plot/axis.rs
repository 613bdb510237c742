//! An axis: its range, and ticks that read well at any scale.

use super::svg::Text;

pub(super) const TICK_SIZE: f64 = 12.0;

/// The share of the data's range that is left free at each end.
const PADDING: f64 = 0.04;

/// What the caller has said of an axis.
#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    pub(super) label: String,
    pub(super) is_log: bool,
    pub(super) is_whole: bool,
    pub(super) ends: [Option<f64>; 2],
    pub(super) categories: Vec<String>,
}

/// An axis fitted to its data. On a log axis, the ends are logarithms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    is_log: bool,
    start: f64,
    end: f64,
}

#[derive(Default)]
pub(super) struct Ticks {
    pub(super) marks: Vec<(f64, Text)>,
    /// The power of ten that the labels leave out.
    pub(super) exponent: i32,
}

/// `steps + 1` evenly spaced values, both ends included.
pub(crate) fn evenly(from: f64, to: f64, steps: usize) -> impl Iterator<Item = f64> {
    (0..=steps).map(move |i| i as f64 / steps as f64).map(move |t| from * (1.0 - t) + to * t)
}

impl Axis {
    /// Whether the axis has a place for this value.
    pub(super) fn holds(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_log)
    }

    /// The scale for data in `low..=high`. With `rests_on_zero`, an end at 0 is not padded.
    pub(super) fn scale(&self, low: f64, high: f64, rests_on_zero: bool) -> Scale {
        let position =
            |value: f64| if self.is_log { value.log10() } else { value.clamp(-1e307, 1e307) };
        let [start, end] = self.ends.map(|end| end.filter(|&end| self.holds(end)).map(position));
        let (low, high) = if low <= high { (position(low), position(high)) } else { (0.0, 1.0) };
        let (low, high) = (start.unwrap_or(low), end.unwrap_or(high));
        let padding = |end: f64| match end == 0.0 && rests_on_zero && !self.is_log {
            true => 0.0,
            false => PADDING * (high - low),
        };
        let (start, end) =
            (start.unwrap_or(low - padding(low)), end.unwrap_or(high + padding(high)));
        if high - low > (1e-14 * low.abs()).max(1e-305) {
            return Scale { is_log: self.is_log, start, end };
        }
        let room = if self.is_log || low.abs() < 1e-300 { 1.0 } else { 0.1 * low.abs() };
        Scale { is_log: self.is_log, start: low - room, end: low + room }
    }
}

impl Scale {
    /// For positions 0, 1, 2… with names. `downward` puts the first at the top of a y axis.
    pub(super) fn of_categories(count: usize, downward: bool) -> Self {
        let (first, last) = (-0.5, count as f64 - 0.5);
        let (start, end) = if downward { (last, first) } else { (first, last) };
        Self { is_log: false, start, end }
    }

    /// How far along the axis a value lies, from 0 to 1. Far outside, it is held to a finite range.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let position = if self.is_log { value.log10() } else { value };
        ((position - self.start) / (self.end - self.start)).clamp(-100.0, 100.0)
    }

    pub(super) fn value(&self, fraction: f64) -> f64 {
        let position = self.start + fraction * (self.end - self.start);
        if self.is_log { 10f64.powf(position) } else { position }
    }

    /// As many round ticks as leave `room(label)` pixels for each on an axis of this length.
    pub(super) fn ticks(&self, is_whole: bool, length: f64, room: impl Fn(&Text) -> f64) -> Ticks {
        let fits = |ticks: &Ticks| {
            ticks.marks.windows(2).all(|pair| {
                let gap = length * (self.fraction(pair[1].0) - self.fraction(pair[0].0));
                gap >= (room(&pair[0].1) + room(&pair[1].1)) / 2.0
            })
        };
        let ticks = |most| match self.is_log && self.end - self.start >= 0.8 {
            true => self.log_ticks(most),
            false => linear_ticks(self.value(0.0), self.value(1.0), most, is_whole),
        };
        (2..=9).rev().map(ticks).find(fits).unwrap_or_else(|| ticks(1))
    }

    fn log_ticks(&self, most: usize) -> Ticks {
        let decades = self.end - self.start;
        let digits: &[i64] = match most as f64 / decades {
            2.5.. => &[1, 2, 5],
            1.8.. => &[1, 3],
            _ => &[1],
        };
        let is_wide_enough = |stride: &i32| f64::from(*stride) >= decades / most as f64;
        let stride = [1, 2, 3, 5, 10, 20, 50, 100].into_iter().find(is_wide_enough).unwrap_or(200);
        let is_plain = self.start > -4.5 && self.end < 5.5;
        let mut marks = Vec::new();
        for power in
            (self.start.floor() as i32..=self.end.ceil() as i32).filter(|power| power % stride == 0)
        {
            for &digit in digits {
                let label = match (is_plain, digit) {
                    (true, _) => tick_label(&decimal(digit, power)),
                    (false, 1) => tick_label("").power_of_ten("", power),
                    (false, _) => tick_label(&digit.to_string()).power_of_ten("×", power),
                };
                marks.push((value(digit, power), label));
            }
        }
        marks.retain(|mark| (-1e-9..=1.0 + 1e-9).contains(&self.fraction(mark.0)));
        Ticks { marks, exponent: 0 }
    }
}

pub(super) fn tick_label(text: &str) -> Text {
    Text::new(text, TICK_SIZE).muted()
}

/// Multiples of 1, 2 or 5 times a power of ten. Their digits come from integers, and so are exact.
fn linear_ticks(start: f64, end: f64, most: usize, is_whole: bool) -> Ticks {
    let least_step = ((end - start) / most as f64).max(if is_whole { 1.0 } else { 0.0 });
    if !least_step.is_normal() {
        return Ticks::default();
    }
    let power = least_step.log10().floor() as i32;
    let (digit, power) = [1, 2, 5]
        .into_iter()
        .find(|&digit| value(digit, power) >= least_step)
        .map_or((1, power + 1), |digit| (digit, power));
    let step = value(digit, power);
    let multiples = (start / step - 1e-9).ceil() as i64..=(end / step + 1e-9).floor() as i64;

    let magnitude = start.abs().max(end.abs()).log10().floor() as i32;
    let exponent =
        if (-3..6).contains(&magnitude) || magnitude > 0 && power < 3 { 0 } else { magnitude };
    let mark = |multiple: i64| {
        (value(multiple * digit, power), tick_label(&decimal(multiple * digit, power - exponent)))
    };
    Ticks { marks: multiples.take(2 * most + 1).map(mark).collect(), exponent }
}

fn value(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(f64::NAN)
}

/// `digits` × 10^`power`, written out.
fn decimal(digits: i64, power: i32) -> String {
    let (sign, places) = (if digits < 0 { "−" } else { "" }, power.unsigned_abs() as usize);
    match digits.unsigned_abs() {
        0 => "0".to_owned(),
        digits if power >= 0 => format!("{sign}{digits}{}", "0".repeat(places)),
        digits => {
            let digits = format!("{digits:00$}", places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{sign}{whole}.{fraction}")
        }
    }
}
