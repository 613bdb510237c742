//! One pair of axes, with its title and legend.

use super::axis::{Axis, Scale, TICK_SIZE, Ticks, tick_label};
use super::marks::{self, KEY_WIDTH, Plane};
use super::series::Shape;
use super::svg::{Area, Paint, Pixel, Svg, Text};
use super::{Color, Series};

const INSET: f64 = 12.0;
const TITLE_HEIGHT: f64 = 34.0;
const LEGEND_ROW: f64 = 18.0;
const MAX_LEGEND_ROWS: f64 = 4.0;
const LABEL_SIZE: f64 = 13.0;
/// The widest that a category's name is drawn.
const NAME_WIDTH: f64 = 170.0;
const GRID: Color = Color(0xe8, 0xea, 0xed);

/// Series on one pair of axes. The axes reach all the data, unless their ranges are set.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    title: String,
    axes: [Axis; 2],
    series: Vec<Series>,
    colors_taken: usize,
}

impl Panel {
    /// A panel with nothing in it yet. The title may be empty.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Adds a series, on top of the earlier ones.
    pub fn with(mut self, mut series: Series) -> Self {
        for (axis, names) in self.axes.iter_mut().zip(std::mem::take(&mut series.categories)) {
            if !names.is_empty() {
                axis.categories = names;
            }
        }
        if let Some(omission) = series.omission.take() {
            self.title += &format!(" ({omission})");
        }
        if series.color.is_none() {
            series.color = Some(Color::nth(self.colors_taken));
            self.colors_taken += 1;
        }
        self.series.push(series);
        self
    }

    /// Names the x axis and the y axis.
    pub fn axes(mut self, x: impl Into<String>, y: impl Into<String>) -> Self {
        (self.axes[0].label, self.axes[1].label) = (x.into(), y.into());
        self
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.axes[0].is_log = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.axes[1].is_log = true;
        self
    }

    /// Puts the ticks of the x axis only at whole numbers.
    pub fn whole_x(mut self) -> Self {
        self.axes[0].is_whole = true;
        self
    }

    /// Names the positions 0, 1, 2… of the x axis.
    pub fn x_categories<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.axes[0].categories = names.into_iter().map(Into::into).collect();
        self
    }

    /// Sets the ends of the x axis. An end that is `None` follows the data.
    pub fn x_range(mut self, low: impl Into<Option<f64>>, high: impl Into<Option<f64>>) -> Self {
        self.axes[0].ends = [low.into(), high.into()];
        self
    }

    /// Sets the ends of the y axis. An end that is `None` follows the data.
    pub fn y_range(mut self, low: impl Into<Option<f64>>, high: impl Into<Option<f64>>) -> Self {
        self.axes[1].ends = [low.into(), high.into()];
        self
    }

    pub(super) fn least_height(&self) -> f64 {
        110.0 + 17.0 * self.axes[1].categories.len() as f64
    }

    /// The height of the title and the legend.
    pub(super) fn heading_height(&self, width: f64) -> f64 {
        let legend = self.legend(width).last().map_or(0.0, |((_, y), ..)| y + LEGEND_ROW);
        legend + if self.title.is_empty() { INSET } else { TITLE_HEIGHT } + 6.0
    }

    /// The labelled series, flowed into rows above the data, where they hide nothing.
    fn legend(&self, width: f64) -> Vec<(Pixel, Text, &Series)> {
        let (width, mut x, mut y) = (width - 2.0 * INSET, 0.0, 0.0);
        let labelled = self.series.iter().filter(|series| !series.label.is_empty());
        let entries = labelled.map(|series| {
            let text = Text::new(&series.label, TICK_SIZE).within(width - KEY_WIDTH - 5.0);
            let entry_width = KEY_WIDTH + 5.0 + text.width();
            if x > 0.0 && x + entry_width > width {
                (x, y) = (0.0, y + LEGEND_ROW);
            }
            let place = (x, y);
            x += entry_width + 14.0;
            (place, text, series)
        });
        entries.take_while(|((_, y), ..)| *y < MAX_LEGEND_ROWS * LEGEND_ROW).collect()
    }

    fn scales(&self) -> [Scale; 2] {
        let mut ranges = [(f64::INFINITY, f64::NEG_INFINITY); 2];
        let is_shown = |x: f64| {
            let [low, high] = self.axes[0].ends;
            !(low.is_some_and(|low| x < low) || high.is_some_and(|high| x > high))
        };
        for series in &self.series {
            series.reach(|(x, y)| {
                for ((range, axis), value) in ranges.iter_mut().zip(&self.axes).zip([x, y]) {
                    if axis.holds(value) && is_shown(x) {
                        *range = (range.0.min(value), range.1.max(value));
                    }
                }
            });
        }
        let has_bars = self.series.iter().any(|series| matches!(series.shape, Shape::Bars(_)));
        [0, 1].map(|i| match self.axes[i].categories.len() {
            0 => self.axes[i].scale(ranges[i].0, ranges[i].1, has_bars && i == 1),
            count => Scale::of_categories(count, i == 1),
        })
    }

    /// `room` is the length of axis that a label needs.
    fn ticks(&self, index: usize, scale: Scale, length: f64, room: impl Fn(&Text) -> f64) -> Ticks {
        let Axis { categories, is_whole, .. } = &self.axes[index];
        if categories.is_empty() {
            return scale.ticks(*is_whole, length, room);
        }
        let stride = (categories.len() as f64 * 1.1 * TICK_SIZE / length).ceil().max(1.0) as usize;
        let names = categories.iter().enumerate().step_by(stride);
        let widest = if index == 0 { NAME_WIDTH / 2.0 } else { NAME_WIDTH };
        Ticks {
            marks: names.map(|(i, name)| (i as f64, tick_label(name).within(widest))).collect(),
            exponent: 0,
        }
    }

    pub(super) fn draw(&self, svg: &mut Svg, frame: Area, heading_height: f64) {
        self.draw_heading(svg, frame);
        let scales = self.scales();
        let widest =
            |ticks: &Ticks| ticks.marks.iter().map(|mark| mark.1.width()).fold(0.0, f64::max);
        let (top, right) = (frame.top + heading_height, frame.right - 2.0 * INSET);
        let y_ticks = self.ticks(1, scales[1], frame.bottom - top - 56.0, |_| 28.0);
        let has_y_label = !self.axes[1].label.is_empty() || y_ticks.exponent != 0;
        let left =
            frame.left + INSET + widest(&y_ticks).max(20.0) + if has_y_label { 30.0 } else { 8.0 };
        let x_ticks =
            self.ticks(0, scales[0], right - left, |label| label.width().max(26.0) + 20.0);
        let is_crowded = !self.axes[0].categories.is_empty()
            && (widest(&x_ticks) + 6.0) * x_ticks.marks.len() as f64 > right - left;
        let bottom = frame.bottom - 56.0 - if is_crowded { 0.7 * widest(&x_ticks) } else { 0.0 };
        let plane = Plane { area: Area { left, top, right, bottom }, scales };

        self.draw_grid(svg, &plane, [&x_ticks, &y_ticks]);
        for (y, label) in &y_ticks.marks {
            svg.text(left - 7.0, plane.y(*y) + 0.35 * TICK_SIZE, &label.clone().ending());
        }
        for (x, label) in &x_ticks.marks {
            match is_crowded {
                true => {
                    svg.text(plane.x(*x) + 4.0, bottom + 14.0, &label.clone().ending().turned(45))
                }
                false => svg.text(plane.x(*x), bottom + 18.0, &label.clone().centred()),
            }
        }
        let label = |axis: &Axis, ticks: &Ticks, length: f64| {
            let text = Text::new(&axis.label, LABEL_SIZE).centred();
            match ticks.exponent {
                0 => text.within(length),
                power => text
                    .within(length - 60.0)
                    .power_of_ten(if axis.label.is_empty() { "×" } else { ", ×" }, power),
            }
        };
        svg.text(
            (left + right) / 2.0,
            frame.bottom - 17.0,
            &label(&self.axes[0], &x_ticks, right - left),
        );
        let y_label = label(&self.axes[1], &y_ticks, bottom - top + 30.0).turned(90);
        svg.text(frame.left + INSET + LABEL_SIZE, (top + bottom) / 2.0, &y_label);

        // A little beyond the axes, so that a mark on an end is drawn whole.
        let clip =
            Area { left: left - 3.5, top: top - 3.5, right: right + 3.5, bottom: bottom + 3.5 };
        svg.clipped(clip, |svg| self.series.iter().for_each(|series| plane.draw(svg, series)));
    }

    fn draw_heading(&self, svg: &mut Svg, frame: Area) {
        let (left, width) = (frame.left + INSET, frame.right - frame.left);
        let title = Text::new(&self.title, 14.0).bold().within(width - 2.0 * INSET);
        svg.text(left, frame.top + TITLE_HEIGHT - 9.0, &title);
        let top = frame.top + if self.title.is_empty() { INSET } else { TITLE_HEIGHT } + 7.0;
        for ((x, y), text, series) in self.legend(width) {
            marks::key(svg, (left + x, top + y), series);
            svg.text(left + x + KEY_WIDTH + 5.0, top + y + 0.35 * TICK_SIZE, &text);
        }
    }

    fn draw_grid(&self, svg: &mut Svg, plane: &Plane, [x_ticks, y_ticks]: [&Ticks; 2]) {
        if self.series.iter().any(|series| matches!(series.shape, Shape::HeatMap(_))) {
            return;
        }
        let Area { left, top, right, bottom } = plane.area;
        let uprights = |from: f64| {
            x_ticks
                .marks
                .iter()
                .map(move |mark| [(plane.x(mark.0), from), (plane.x(mark.0), bottom)])
        };
        let levels =
            y_ticks.marks.iter().map(|mark| [(left, plane.y(mark.0)), (right, plane.y(mark.0))]);
        let uprights_if_measured = uprights(top).filter(|_| self.axes[0].categories.is_empty());
        svg.path(levels.chain(uprights_if_measured), Paint::solid(GRID, 1.0));
        svg.path(
            uprights(bottom + 4.0).chain([[(left, bottom), (right, bottom)]]),
            Paint::solid(Color::GREY, 1.0),
        );
    }
}
