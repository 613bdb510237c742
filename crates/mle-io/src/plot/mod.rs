//! Figures as SVG.
//!
//! A [`Figure`] is a grid of [`Panel`]s, and a panel draws its [`Series`] in order on shared axes.
//! The same figure always gives the same bytes. Points closer than the eye can tell are merged, so
//! the file stays small however many there are, and a point that is not finite is left out.
//!
//! ```
//! use mle_io::plot::{Figure, Panel, Series};
//!
//! let likelihood = |p: f64| p.powi(9) * (1.0 - p).powi(11);
//! let panel = Panel::new("9 heads in 20 flips")
//!     .axes("chance of heads", "likelihood")
//!     .with(Series::curve(0.0, 1.0, likelihood))
//!     .with(Series::vertical(0.45).label("maximum"));
//! assert!(Figure::new("A coin").with(panel).to_svg().starts_with("<svg"));
//! ```
//!
//! The SVG is written here, not by a plotting crate, because estimates come at every scale: the
//! best of those crates clamps a log axis at 1e-10 and collapses any range narrower than 1e-16.

mod axis;
mod marks;
mod panel;
mod series;
mod svg;
mod thin;

use std::path::Path;

use mle_core::Result;

pub(crate) use axis::evenly;
pub use panel::Panel;
pub use series::{Color, Series};
use svg::{Area, Svg, Text};

const PANEL_WIDTH: f64 = 460.0;
const PANEL_HEIGHT: f64 = 340.0;
const MARGIN: f64 = 12.0;

/// Panels in a grid, under a title.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    title: String,
    subtitle: String,
    panels: Vec<Panel>,
}

impl Figure {
    /// A figure with no panels yet. The title may be empty.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Sets a line of smaller text under the title.
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    /// Adds a panel. The grid fills row by row, three abreast, or two if there are four.
    pub fn with(mut self, panel: Panel) -> Self {
        self.panels.push(panel);
        self
    }

    /// Writes the SVG file. A failure leaves any old one whole.
    ///
    /// # Errors
    /// `InvalidData` if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::output::write_file(path, self.to_svg().as_bytes())
    }

    /// The text of the SVG file.
    pub fn to_svg(&self) -> String {
        let count = self.panels.len();
        let columns = if count == 4 { 2 } else { count.clamp(1, 3) };
        let zoom = if count == 1 { 1.35 } else { 1.0 };
        let (width, least_height) = (zoom * PANEL_WIDTH, zoom.sqrt() * PANEL_HEIGHT);
        let full_width = columns as f64 * width;

        let (mut svg, mut top) = (Svg::default(), MARGIN);
        for heading in
            [Text::new(&self.title, 19.0).bold(), Text::new(&self.subtitle, 13.0).muted()]
        {
            for line in heading.wrapped(full_width - 2.0 * MARGIN, 3) {
                top += 1.4 * line.size;
                svg.text(2.0 * MARGIN, top - 0.4 * line.size, &line);
            }
        }
        for row in self.panels.chunks(columns) {
            let height = row.iter().map(Panel::least_height).fold(least_height, f64::max);
            let heading = row.iter().map(|panel| panel.heading_height(width)).fold(0.0, f64::max);
            for (column, panel) in row.iter().enumerate() {
                let left = MARGIN + column as f64 * width;
                panel.draw(
                    &mut svg,
                    Area { left, top, right: left + width, bottom: top + height },
                    heading,
                );
            }
            top += height;
        }
        svg.finish(full_width + 2.0 * MARGIN, top + MARGIN, &self.title)
    }
}
