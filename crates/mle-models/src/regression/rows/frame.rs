//! The coordinates that a fit works in, so that no answer depends on units or offsets.
//!
//!   z = [1, (x − centre) · scale] · whitening
//!
//! Centres are values of the data and scales are powers of two, so a column of timestamps loses no
//! digit. They come from nine rows: they need only be of the right size.

use nalgebra::DMatrix;

use super::Rows;

/// A linear change of coordinates.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) intercept: bool,
    pub(crate) centre: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    /// Only for columns that are nearly collinear.
    pub(crate) whitening: Option<DMatrix<f64>>,
}

impl Frame {
    /// A shift alone.
    pub(crate) fn centred(intercept: bool, centre: Vec<f64>) -> Self {
        Self { intercept, scale: vec![1.0; centre.len()], centre, whitening: None }
    }

    /// Brings each column to a size near 1, and with `centring` to a middle near 0.
    pub(crate) fn sampled(rows: &Rows<'_>, intercept: bool, centring: bool) -> Self {
        let counted = |from| (from..rows.len).chain(0..from).find(|&row| rows.counts(row));
        let sample: [usize; 9] =
            std::array::from_fn(|k| counted((2 * k + 1) * rows.len / 18).unwrap_or(0));
        let (centre, scale) = (0..rows.x.len())
            .map(|j| {
                let values = sample.map(|row| rows.cell(row, j));
                let centre = if centring { middle(values) } else { 0.0 };
                let distances = values.map(|x| (x - centre).abs());
                let differs = |&row: &usize| rows.cell(row, j) != centre && rows.counts(row);
                let spread = (positive(middle(distances)))
                    .or_else(|| positive(distances.into_iter().fold(0.0, f64::max)))
                    .or_else(|| {
                        (0..rows.len).find(differs).map(|row| (rows.cell(row, j) - centre).abs())
                    });
                (centre, 1.0 / power_of_two(spread.unwrap_or(1.0)))
            })
            .unzip();
        Self { intercept, centre, scale, whitening: None }
    }

    /// The number of coordinates.
    pub(crate) fn size(&self) -> usize {
        self.first_slope() + self.centre.len()
    }

    pub(crate) fn first_slope(&self) -> usize {
        usize::from(self.intercept)
    }

    /// The scale of each coordinate, the intercept included.
    pub(crate) fn scales(&self) -> impl Iterator<Item = f64> + Clone {
        std::iter::repeat_n(1.0, self.first_slope()).chain(self.scale.iter().copied())
    }

    /// Turns coefficients of z into those of [1, x − centre], for one predictor after another.
    pub(crate) fn unscale(&self, coefficients: &mut [f64]) {
        for part in coefficients.chunks_mut(self.size().max(1)) {
            if let Some(whitening) = &self.whitening {
                let mixed = whitening * nalgebra::DVectorView::from_slice(part, part.len());
                part.copy_from_slice(mixed.as_slice());
            }
            part.iter_mut().zip(self.scales()).for_each(|(value, scale)| *value *= scale);
        }
    }

    /// Turns coefficients of z into those of [1, x].
    pub(crate) fn report(&self, coefficients: &mut [f64]) {
        self.unscale(coefficients);
        self.uncentre(coefficients);
    }

    /// The most that a centre is of its column's spread.
    pub(crate) fn remoteness(&self) -> f64 {
        self.centre
            .iter()
            .zip(&self.scale)
            .fold(0.0, |most, (centre, scale)| (centre * scale).abs().max(most))
    }

    /// Whether some spread is so small beside its centre that it may be only rounding.
    pub(crate) fn is_faint(&self) -> bool {
        self.remoteness() > 1e10
    }

    /// Turns coefficients of [1, x − centre] into those of [1, x].
    pub(crate) fn uncentre(&self, coefficients: &mut [f64]) {
        for part in coefficients.chunks_mut(self.size().max(1)).filter(|_| self.intercept) {
            part[0] -= part[1..].iter().zip(&self.centre).map(|(b, c)| b * c).sum::<f64>();
        }
    }
}

/// Tukey's median of three medians, which one or two wild values cannot move.
fn middle([a, b, c, d, e, f, g, h, i]: [f64; 9]) -> f64 {
    let median = |a: f64, b: f64, c: f64| a.min(b).max(a.max(b).min(c));
    median(median(a, d, g), median(b, e, h), median(c, f, i))
}

fn positive(x: f64) -> Option<f64> {
    (x > 0.0).then_some(x)
}

/// A power of two within a factor of √2 of x > 0, whose inverse is finite too.
#[inline(always)]
pub(crate) fn power_of_two(x: f64) -> f64 {
    f64::from_bits((x * std::f64::consts::SQRT_2).clamp(1e-305, 1e305).to_bits() & (0x7ff << 52))
}
