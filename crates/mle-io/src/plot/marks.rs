//! Each kind of series, drawn.

use mle_core::text::Number;

use super::axis::{Scale, evenly};
use super::series::Shape;
use super::svg::{Area, Paint, Pixel, Svg, Text};
use super::{Color, Series, thin};

/// Up to this many points are drawn one by one.
const MAX_DOTS: usize = 2_000;
const SHADES: usize = 6;
const BAR_OPACITY: f64 = 0.38;
const BAND_OPACITY: f64 = 0.18;
pub(super) const KEY_WIDTH: f64 = 20.0;

/// Where the data are drawn, and on what scales.
pub(super) struct Plane {
    pub(super) area: Area,
    pub(super) scales: [Scale; 2],
}

impl Plane {
    pub(super) fn x(&self, x: f64) -> f64 {
        self.area.left + self.scales[0].fraction(x) * (self.area.right - self.area.left)
    }

    pub(super) fn y(&self, y: f64) -> f64 {
        self.area.bottom - self.scales[1].fraction(y) * (self.area.bottom - self.area.top)
    }

    /// NaN for a point that is not finite.
    fn pixel(&self, (x, y): (f64, f64)) -> Pixel {
        if x.is_finite() && y.is_finite() { (self.x(x), self.y(y)) } else { (f64::NAN, f64::NAN) }
    }

    fn line(&self, svg: &mut Svg, points: impl IntoIterator<Item = (f64, f64)>, paint: Paint) {
        svg.path(thin::runs(points.into_iter().map(|point| self.pixel(point))), paint);
    }

    pub(super) fn draw(&self, svg: &mut Svg, series: &Series) {
        let (color, stroke) = (series.ink(), stroke(series));
        let ([left, right], [bottom, top]) =
            self.scales.map(|scale| [scale.value(0.0), scale.value(1.0)]).into();
        let upright = |&(x, low, high): &(f64, f64, f64)| Area {
            left: self.x(x),
            right: self.x(x),
            top: self.y(high),
            bottom: self.y(low),
        };
        match &series.shape {
            Shape::Line(points) => self.line(svg, points.iter().copied(), stroke),
            Shape::Points(points) => self.points(svg, points, color),
            Shape::Bars(bars) => {
                let bar = |&(left, right, height): &(f64, f64, f64)| Area {
                    right: self.x(right),
                    ..upright(&(left, 0.0, height))
                };
                let with_gap = |bar: Area| match bar.right - bar.left {
                    4.0.. => Area { left: bar.left + 0.5, right: bar.right - 0.5, ..bar },
                    width => Area { right: bar.left + width.max(1.0), ..bar },
                };
                let bars = thin::rectangles(bars.iter().map(bar));
                let outlines = bars.into_iter().map(|bar| with_gap(bar).corners());
                svg.path(outlines, Paint::fill(color, BAR_OPACITY));
            }
            Shape::Band(edges) => {
                let spans = thin::rectangles(edges.iter().map(upright));
                let over = spans.iter().map(|span| (span.left, span.top));
                let under = spans.iter().rev().map(|span| (span.left, span.bottom));
                svg.path([Vec::from_iter(over.chain(under))], Paint::fill(color, BAND_OPACITY));
            }
            Shape::ErrorBars(bars) => {
                let ends = |bar: Area| [(bar.left, bar.top), (bar.left, bar.bottom)];
                svg.path(thin::rectangles(bars.iter().map(upright)).into_iter().map(ends), stroke);
            }
            Shape::Intervals(rows) => self.intervals(svg, rows, color),
            Shape::HeatMap(rows) => self.heat_map(svg, rows, color),
            Shape::Horizontal(y) => self.line(svg, [(left, *y), (right, *y)], stroke),
            Shape::Vertical(x) => self.line(svg, [(*x, bottom), (*x, top)], stroke),
            Shape::Diagonal => {
                let values = evenly(0.0, 1.0, 40).map(|fraction| self.scales[0].value(fraction));
                self.line(svg, values.map(|x| (x, x)), stroke);
            }
        }
    }

    fn points(&self, svg: &mut Svg, points: &[(f64, f64)], color: Color) {
        let pixels = points
            .iter()
            .map(|&point| self.pixel(point))
            .filter(|(x, y)| !x.is_nan() && !y.is_nan());
        if points.len() <= MAX_DOTS {
            let (diameter, opacity) = match points.len() {
                0..=40 => (7.0, 0.9),
                41..=300 => (5.5, 0.65),
                _ => (4.0, 0.45),
            };
            return pixels
                .for_each(|pixel| svg.path([[pixel]], Paint::dots(color, diameter, opacity)));
        }
        let cells = thin::cloud(pixels, self.area);
        let densest = f64::from(cells.iter().map(|cell| cell.1).max().unwrap_or(1)) + 1.0;
        let shade_of = |count: u32| (f64::from(count).ln() / densest.ln() * SHADES as f64) as usize;
        for shade in 0..SHADES {
            let opacity = 0.35 + 0.65 * shade as f64 / (SHADES - 1) as f64;
            let dots = cells.iter().filter(|cell| shade_of(cell.1) == shade).map(|cell| [cell.0]);
            svg.path(dots, Paint::dots(color, 1.5 * thin::CELL, opacity));
        }
    }

    fn intervals(&self, svg: &mut Svg, rows: &[(f64, f64, f64)], color: Color) {
        for (row, &(estimate, lower, upper)) in rows.iter().enumerate() {
            let y = self.y(row as f64);
            let ends = [lower, upper].map(|end| self.x(end).clamp(self.area.left, self.area.right));
            svg.path(thin::runs(ends.into_iter().map(|x| (x, y))), Paint::solid(color, 2.0));
            for (end, x, back) in [(lower, ends[0], 6.0), (upper, ends[1], -6.0)] {
                if !x.is_nan() && self.x(end) != x {
                    svg.path(
                        [[(x + back, y - 4.0), (x, y), (x + back, y + 4.0)]],
                        Paint::solid(color, 2.0),
                    );
                }
            }
            self.points(svg, &[(estimate, row as f64)], color);
        }
    }

    fn heat_map(&self, svg: &mut Svg, rows: &[(Vec<f64>, f64)], color: Color) {
        for (row, (counts, sum)) in (0..).map(f64::from).zip(rows) {
            for (column, &count) in (0..).map(f64::from).zip(counts) {
                let (left, right) = (self.x(column - 0.5) + 0.5, self.x(column + 0.5) - 0.5);
                let (top, bottom) = (self.y(row - 0.5) + 0.5, self.y(row + 0.5) - 0.5);
                let share = if count / sum > 0.0 { (count / sum).min(1.0) } else { 0.0 };
                svg.path(
                    [Area { left, top, right, bottom }.corners()],
                    Paint::fill(color, 0.05 + 0.95 * share),
                );

                let digits = if count.fract() == 0.0 {
                    Number(count).to_string()
                } else {
                    format!("{:.3}", Number(count))
                };
                let mut text = Text::new(&digits, 15.0).centred();
                text.size *=
                    (0.9 * (right - left) / text.width()).min((bottom - top) / 18.0).min(1.0);
                text.color = match share {
                    0.6.. => Color(255, 255, 255),
                    0.0 => Color::GREY,
                    _ => Color::BLACK,
                };
                if text.size >= 7.0 {
                    svg.text(self.x(column), self.y(row) + 0.35 * text.size, &text);
                }
            }
        }
    }
}

fn stroke(series: &Series) -> Paint {
    let width = match series.shape {
        Shape::Horizontal(_) | Shape::Vertical(_) | Shape::Diagonal => 1.2,
        Shape::ErrorBars(_) => 1.5,
        _ if series.is_dashed => 1.8,
        _ => 2.2,
    };
    let paint = if series.is_dashed { Paint::dashed } else { Paint::solid };
    paint(series.ink(), width)
}

/// Draws a series' sample for the legend, to the right of `(x, y)`.
pub(super) fn key(svg: &mut Svg, (x, y): Pixel, series: &Series) {
    let color = series.ink();
    let patch =
        [Area { left: x + 2.0, top: y - 5.5, right: x + KEY_WIDTH - 2.0, bottom: y + 5.5 }
            .corners()];
    match series.shape {
        Shape::Bars(_) | Shape::HeatMap(_) => svg.path(patch, Paint::fill(color, BAR_OPACITY)),
        Shape::Band(_) => svg.path(patch, Paint::fill(color, BAND_OPACITY)),
        Shape::Points(_) => svg.path([[(x + KEY_WIDTH / 2.0, y)]], Paint::dots(color, 7.0, 0.9)),
        _ => svg.path([[(x, y), (x + KEY_WIDTH, y)]], stroke(series)),
    }
}
