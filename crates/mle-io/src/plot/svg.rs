//! The few SVG elements that figures are made of. Only [`Svg::text`] takes a user's words.

use mle_core::text::printable;

use super::Color;

/// A position on the page.
pub(super) type Pixel = (f64, f64);

/// A rectangle on the page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub(super) left: f64,
    pub(super) top: f64,
    pub(super) right: f64,
    pub(super) bottom: f64,
}

impl Area {
    pub(super) fn corners(self) -> [Pixel; 4] {
        [
            (self.left, self.top),
            (self.right, self.top),
            (self.right, self.bottom),
            (self.left, self.bottom),
        ]
    }
}

/// A coordinate, to a tenth of a pixel.
fn tenths(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0 + 0.0
}

/// One line of words, and how they are set.
#[derive(Clone, Debug)]
pub(super) struct Text {
    words: String,
    /// A raised number at the end.
    exponent: Option<i32>,
    pub(super) size: f64,
    pub(super) color: Color,
    is_bold: bool,
    anchor: &'static str,
    /// Degrees anticlockwise.
    turn: u32,
}

impl Text {
    pub(super) fn new(words: &str, size: f64) -> Self {
        // XML allows neither control codes nor these two.
        let words = printable(words).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        Self {
            words,
            exponent: None,
            size,
            color: Color::BLACK,
            is_bold: false,
            anchor: "start",
            turn: 0,
        }
    }

    pub(super) fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    pub(super) fn muted(self) -> Self {
        Self { color: Color(0x57, 0x60, 0x6a), ..self }
    }

    pub(super) fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub(super) fn ending(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub(super) fn turned(self, turn: u32) -> Self {
        Self { turn, ..self }
    }

    /// Ends the text with `before`, and then 10 to this power.
    pub(super) fn power_of_ten(self, before: &str, exponent: i32) -> Self {
        Self { words: format!("{}{before}10", self.words), exponent: Some(exponent), ..self }
    }

    /// About how wide a character is in Helvetica or Arial.
    fn advance(&self, c: char) -> f64 {
        let ems = match c {
            ' ' | '.' | ',' | ':' | ';' | '[' | ']' | '(' | ')' | '|' | 'i' | 'j' | 'l' | 't'
            | 'f' | 'r' | 'I' => 0.31,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.87,
            '\u{1100}'..='\u{1fff}' | '\u{2e80}'.. | '…' => 1.0,
            _ if c.is_uppercase() => 0.7,
            _ => 0.57,
        };
        ems * self.size * if self.is_bold { 1.08 } else { 1.0 }
    }

    pub(super) fn width(&self) -> f64 {
        let raised = self.exponent.map_or(0, |exponent| exponent.to_string().len());
        self.words.chars().map(|c| self.advance(c)).sum::<f64>() + 0.43 * self.size * raised as f64
    }

    /// The bytes of the words that fit in this width.
    fn fitting(&self, mut width: f64) -> usize {
        let overflows = |&(_, c): &(usize, char)| {
            width -= self.advance(c);
            width < 0.0
        };
        self.words.char_indices().find(overflows).map_or(self.words.len(), |(at, _)| at)
    }

    /// Cut short with `…`, if it is wider than this.
    pub(super) fn within(mut self, width: f64) -> Self {
        if self.fitting(width) < self.words.len() {
            self.words.truncate(self.fitting(width - self.size));
            self.words.push('…');
        }
        self
    }

    /// Broken at spaces into at most this many lines.
    pub(super) fn wrapped(mut self, width: f64, most: usize) -> Vec<Self> {
        let mut lines = Vec::new();
        while lines.len() + 1 < most && self.fitting(width) < self.words.len() {
            let Some(space) = self.words[..self.fitting(width)].rfind(' ') else { break };
            let rest = self.words.split_off(space + 1);
            lines.push(self.clone());
            self.words = rest;
        }
        lines.extend((!self.words.is_empty()).then(|| self.within(width)));
        lines
    }
}

/// How a path is painted, as its attributes.
pub(super) struct Paint(String);

impl Paint {
    pub(super) fn solid(color: Color, width: f64) -> Self {
        Self(format!(r#"stroke="{color}" stroke-width="{width}""#))
    }

    pub(super) fn dashed(color: Color, width: f64) -> Self {
        Self(Self::solid(color, width).0 + r#" stroke-dasharray="6 4""#)
    }

    pub(super) fn fill(color: Color, opacity: f64) -> Self {
        Self(format!(r#"fill="{color}" fill-opacity="{opacity:.2}""#))
    }

    /// Round ends, for paths that are single points.
    pub(super) fn dots(color: Color, diameter: f64, opacity: f64) -> Self {
        let Self(stroke) = Self::solid(color, diameter);
        Self(format!(r#"{stroke} stroke-opacity="{opacity:.2}" stroke-linecap="round""#))
    }
}

#[derive(Default)]
pub(super) struct Svg(String);

impl Svg {
    /// One element that holds all these runs of joined points.
    pub(super) fn path<R: AsRef<[Pixel]>>(
        &mut self,
        runs: impl IntoIterator<Item = R>,
        paint: Paint,
    ) {
        let mut runs = runs.into_iter().filter(|run| !run.as_ref().is_empty()).peekable();
        if runs.peek().is_none() {
            return;
        }
        self.0 += "<path d=\"";
        for run in runs {
            let places = run.as_ref().iter().map(|&(x, y)| format!("{} {}", tenths(x), tenths(y)));
            let dot = if run.as_ref().len() == 1 { "h0" } else { "" };
            self.0 += &format!("M{}{dot}", places.collect::<Vec<_>>().join(" "));
        }
        self.0 += &format!("\" {}/>\n", paint.0);
    }

    /// Sets text on a baseline through `(x, y)`.
    pub(super) fn text(&mut self, x: f64, y: f64, text: &Text) {
        let Text { words, size, color, anchor, turn, .. } = text;
        if words.is_empty() {
            return;
        }
        let [x, y, size] = [x, y, *size].map(tenths);
        self.0 += &format!(
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{color}" text-anchor="{anchor}""#
        );
        self.0 += if text.is_bold { r#" font-weight="bold""# } else { "" };
        if *turn != 0 {
            self.0 += &format!(r#" transform="rotate(-{turn} {x} {y})""#);
        }
        self.0 += &format!(">{}", escaped(words));
        if let Some(exponent) = text.exponent {
            let exponent = exponent.to_string().replace('-', "−");
            self.0 += &format!(r#"<tspan dy="-5" font-size="75%">{exponent}</tspan>"#);
        }
        self.0 += "</text>\n";
    }

    /// Hides whatever `draw` puts outside the area.
    pub(super) fn clipped(&mut self, area: Area, draw: impl FnOnce(&mut Self)) {
        let [x, y, width, height] =
            [area.left, area.top, area.right - area.left, area.bottom - area.top].map(tenths);
        let frame = format!("x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"");
        self.0 += &format!("<svg {frame} viewBox=\"{x} {y} {width} {height}\">\n");
        draw(self);
        self.0 += "</svg>\n";
    }

    pub(super) fn finish(self, width: f64, height: f64, title: &str) -> String {
        let (width, height) = (width.ceil(), height.ceil());
        let title = escaped(&Text::new(title, 1.0).within(200.0).words);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             fill=\"none\" stroke-linejoin=\"round\">\n<title>{title}</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}</svg>\n",
            self.0
        )
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
