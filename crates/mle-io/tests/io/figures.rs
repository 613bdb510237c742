//! Figures stay sound at any scale, with any words, and with any number of points.

use mle_io::plot::{Color, Figure, Panel, Series};
use proptest::prelude::*;

use crate::seeded;

/// The text of every `<text>` element.
pub(crate) fn words(svg: &str) -> Vec<String> {
    let inside =
        |line: &str| line.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
    svg.lines().filter(|line| line.starts_with("<text")).map(inside).collect()
}

fn alone(panel: Panel) -> String {
    Figure::new("").with(panel).to_svg()
}

#[test]
fn ticks_are_round_and_distinct_at_any_scale() {
    let diagonal = |from: f64, to: f64| {
        Panel::new("").axes("x", "y").with(Series::line([(from, from), (to, to)]))
    };
    for (panel, wanted) in [
        (diagonal(0.0, 0.3), ["0.10", "0.30", "x"]),
        (diagonal(1e-12, 5e-12), ["1.0", "5.0", "x, ×10−12"]),
        (diagonal(-2e12, 3e12), ["−2", "3", "x, ×1012"]),
        (diagonal(1e-300, 5e-300), ["1.0", "5.0", "x, ×10−300"]),
        (diagonal(10_000_000.1, 10_000_000.3), ["10000000.10", "10000000.30", "x"]),
        (diagonal(1e-14, 1e-11).log_x().log_y(), ["10−14", "10−11", "x"]),
    ] {
        let words = words(&alone(panel));
        assert!(wanted.iter().all(|word| words.iter().any(|found| found == word)), "{words:?}");
    }
}

#[test]
fn labels_stay_text() {
    let label = "<b>$x$ & \u{1b}[2J";
    let panel = Panel::new(label)
        .axes(label, label)
        .with(Series::heat_map(&[label], &[label], |_, _| 1.0).label(label));
    let svg = Figure::new(label).subtitle(label).with(panel).to_svg();
    assert!(!svg.contains("<b>") && !svg.contains('\u{1b}'));
    assert!(words(&svg).contains(&"&lt;b&gt;$x$ &amp; \\u{1b}[2J".to_owned()));
}

#[test]
fn a_million_points_give_a_small_file_that_keeps_the_outlier() {
    let points =
        || (0..1_000_000).map(f64::from).map(|x| (x, if x == 5e5 { 10.0 } else { (x * x).sin() }));
    let spans = || points().map(|(x, y)| (x, y - 1.0, y));
    for series in [
        Series::line(points()),
        Series::steps(points()),
        Series::points(points()),
        Series::band(spans()),
    ] {
        let svg = alone(Panel::new("").y_range(-2.0, 10.0).with(series));
        assert!(svg.len() < 200_000, "{} bytes", svg.len());
        // The top of the axis is 30 pixels down the page.
        assert!(svg.rsplit("viewBox").next().unwrap().contains(" 30"));
    }
}

fn every_series(values: &[(f64, f64, f64)]) -> Vec<Series> {
    let (pairs, triples) = (|| values.iter().map(|v| (v.0, v.1)), || values.iter().copied());
    let (x, y, _) = values[0];
    vec![
        Series::line(pairs()),
        Series::steps(pairs()),
        Series::points(pairs()),
        Series::bars(triples()),
        Series::band(triples()),
        Series::error_bars(triples()),
        Series::intervals(triples().map(|v| ("row", v.0, v.1, v.2))),
        Series::heat_map(&["a"], &["b", "c"], |_, column| [x, y][column]),
        Series::horizontal(x),
        Series::vertical(x).color(Color::RED),
        Series::diagonal(),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_numbers_spoil_the_svg(values in proptest::collection::vec([proptest::num::f64::ANY; 3], 1..4), is_log: bool, is_ranged: bool) {
        for series in every_series(&values.iter().map(|&v| v.into()).collect::<Vec<_>>()) {
            let panel = Panel::new("").with(series);
            let panel = if is_log { panel.log_x().log_y() } else { panel };
            let svg = alone(if is_ranged { panel.x_range(values[0][1], values[0][2]) } else { panel });
            let tags: String = svg.split('<').filter_map(|tag| tag.split('>').next()).collect();
            prop_assert!(!tags.contains("NaN") && !tags.contains("inf") && svg.len() < 20_000, "{svg}");
        }
    }
}
