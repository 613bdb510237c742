//! What a panel draws.

/// A colour. Those of the palette are Okabe and Ito's, which colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub u8, pub u8, pub u8);

impl Color {
    /// The first colour of the palette.
    pub const BLUE: Self = Self(0x00, 0x72, 0xb2);
    /// The second.
    pub const RED: Self = Self(0xd5, 0x5e, 0x00);
    /// For what is only there to compare with.
    pub const GREY: Self = Self(0x70, 0x76, 0x7d);
    /// The colour of text.
    pub const BLACK: Self = Self(0x1f, 0x23, 0x28);

    /// The palette's colour at this position, counted from 0. It repeats after seven.
    pub fn nth(index: usize) -> Self {
        let (green, pink) = (Self(0x00, 0x9e, 0x73), Self(0xcc, 0x79, 0xa7));
        let (orange, sky) = (Self(0xe6, 0x9f, 0x00), Self(0x56, 0xb4, 0xe9));
        [Self::BLUE, Self::RED, green, pink, orange, sky, Self::BLACK][index % 7]
    }
}

impl std::fmt::Display for Color {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

/// The most rows of intervals, and the most rows or columns of a heat map, that are drawn.
const MAX_LABELS: usize = 60;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Line(Vec<(f64, f64)>),
    Points(Vec<(f64, f64)>),
    /// Left, right and height.
    Bars(Vec<(f64, f64, f64)>),
    /// x, lower and upper.
    Band(Vec<(f64, f64, f64)>),
    ErrorBars(Vec<(f64, f64, f64)>),
    /// Estimate, lower and upper, from the top row down.
    Intervals(Vec<(f64, f64, f64)>),
    /// Rows of counts, from the top down, each with its sum.
    HeatMap(Vec<(Vec<f64>, f64)>),
    Horizontal(f64),
    Vertical(f64),
    Diagonal,
}

/// Marks of one kind and colour. Unless it is given one, it takes the panel's next colour.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) shape: Shape,
    pub(super) label: String,
    pub(super) color: Option<Color>,
    pub(super) is_dashed: bool,
    /// Names for the positions 0, 1, 2… of the x axis and of the y axis.
    pub(super) categories: [Vec<String>; 2],
    /// What was too much to draw.
    pub(super) omission: Option<String>,
}

impl Series {
    fn new(shape: Shape) -> Self {
        let (label, categories) = Default::default();
        Self { shape, label, color: None, is_dashed: false, categories, omission: None }
    }

    /// A line through `(x, y)` points. It breaks at a point that is not finite.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Line(points.into_iter().collect()))
    }

    /// The graph of a function, at 401 evenly spaced points.
    pub fn curve(from: f64, to: f64, function: impl Fn(f64) -> f64) -> Self {
        Self::line(super::axis::evenly(from, to, 400).map(|x| (x, function(x))))
    }

    /// A line that keeps each point's `y` until the next point's `x`, as a CDF does.
    pub fn steps(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = Vec::from_iter(points);
        let corners = points.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]);
        Self::line(points.first().copied().into_iter().chain(corners))
    }

    /// A dot at each `(x, y)`. Many thousands become a cloud that is darker where they are denser.
    pub fn points(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Points(points.into_iter().collect()))
    }

    /// Bars that rise from 0, each `(left, right, height)`, as in a histogram.
    pub fn bars(bars: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Shape::Bars(bars.into_iter().collect()))
    }

    /// The shaded region between two curves, through `(x, lower, upper)`.
    pub fn band(edges: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Shape::Band(edges.into_iter().collect()))
    }

    /// An upright stroke at each `(x, lower, upper)`.
    pub fn error_bars(bars: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Shape::ErrorBars(bars.into_iter().collect()))
    }

    /// Rows of `(name, estimate, lower, upper)`, from the top down, as in a forest plot. An
    /// infinite end is an arrow, and a NaN one is not drawn. Past 60 rows, the panel says so.
    pub fn intervals<S: Into<String>>(rows: impl IntoIterator<Item = (S, f64, f64, f64)>) -> Self {
        let mut rows =
            rows.into_iter().map(|(name, x, lower, upper)| (name.into(), (x, lower, upper)));
        let (names, shown): (Vec<String>, _) = rows.by_ref().take(MAX_LABELS).unzip();
        let omission = omission(names.len() + rows.count());
        Self { categories: [Vec::new(), names], omission, ..Self::new(Shape::Intervals(shown)) }
    }

    /// A table of `count(row, column)`, such as a confusion matrix. Each cell shows its count, and
    /// is shaded by its share of its row. Past 60 rows or columns, the panel says so.
    pub fn heat_map(
        rows: &[impl AsRef<str>],
        columns: &[impl AsRef<str>],
        count: impl Fn(usize, usize) -> f64,
    ) -> Self {
        fn first(names: &[impl AsRef<str>]) -> Vec<String> {
            names.iter().take(MAX_LABELS).map(|name| name.as_ref().to_owned()).collect()
        }
        let row = |row| {
            let counts = || (0..columns.len()).map(|column| count(row, column));
            (counts().take(MAX_LABELS).collect(), counts().sum())
        };
        let shape = Shape::HeatMap((0..rows.len().min(MAX_LABELS)).map(row).collect());
        let omission = omission(rows.len().max(columns.len()));
        Self { categories: [first(columns), first(rows)], omission, ..Self::new(shape) }
    }

    /// A dashed grey line across the panel at this height.
    pub fn horizontal(y: f64) -> Self {
        Self::new(Shape::Horizontal(y)).color(Color::GREY).dashed()
    }

    /// A dashed grey line up the panel at this position.
    pub fn vertical(x: f64) -> Self {
        Self::new(Shape::Vertical(x)).color(Color::GREY).dashed()
    }

    /// The dashed grey line y = x.
    pub fn diagonal() -> Self {
        Self::new(Shape::Diagonal).color(Color::GREY).dashed()
    }

    /// Names it in the panel's legend.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Sets its colour.
    pub fn color(self, color: Color) -> Self {
        Self { color: Some(color), ..self }
    }

    /// Draws a line with dashes.
    pub fn dashed(self) -> Self {
        Self { is_dashed: true, ..self }
    }

    pub(super) fn ink(&self) -> Color {
        self.color.unwrap_or(Color::BLUE)
    }

    /// Visits each `(x, y)` that the axes should reach. NaN stands for no demand on an axis.
    pub(super) fn reach(&self, mut visit: impl FnMut((f64, f64))) {
        match &self.shape {
            Shape::Line(points) | Shape::Points(points) => points
                .iter()
                .copied()
                .filter(|(x, y)| x.is_finite() && y.is_finite())
                .for_each(visit),
            Shape::Bars(bars) => bars
                .iter()
                .flat_map(|&(left, right, top)| [(left, 0.0), (right, top)])
                .for_each(visit),
            Shape::Band(spans) | Shape::ErrorBars(spans) => {
                spans.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).for_each(visit)
            }
            Shape::Intervals(rows) => rows
                .iter()
                .flat_map(|&row| <[f64; 3]>::from(row))
                .for_each(|x| visit((x, f64::NAN))),
            Shape::Horizontal(y) => visit((f64::NAN, *y)),
            Shape::Vertical(x) => visit((*x, f64::NAN)),
            Shape::HeatMap(_) | Shape::Diagonal => {}
        }
    }
}

fn omission(count: usize) -> Option<String> {
    (count > MAX_LABELS).then(|| format!("the first {MAX_LABELS} of {count}"))
}
