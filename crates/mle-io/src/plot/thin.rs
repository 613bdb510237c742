//! Fewer points that look the same.

use std::collections::BTreeMap;

use super::svg::{Area, Pixel};

/// The most corners of one series. Only a line that keeps doubling back has more.
const MAX_CORNERS: usize = 20_000;

/// The side of a cloud's cells, in pixels.
pub(super) const CELL: f64 = 3.0;

/// The unbroken runs of a line. Of each stretch within half a pixel of x, only the first, lowest,
/// highest and last points are kept (Jugel and others, 2014, "M4").
pub(super) fn runs(pixels: impl Iterator<Item = Pixel>) -> Vec<Vec<Pixel>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    let mut stretch: Option<[Pixel; 4]> = None;
    for pixel in pixels.chain([(f64::NAN, f64::NAN)]) {
        let is_break = pixel.0.is_nan() || pixel.1.is_nan();
        match &mut stretch {
            Some([first, low, high, last]) if !is_break && (pixel.0 - first.0).abs() < 0.5 => {
                *low = if pixel.1 < low.1 { pixel } else { *low };
                *high = if pixel.1 > high.1 { pixel } else { *high };
                *last = pixel;
                continue;
            }
            Some([first, low, high, last]) => {
                let middle = if first.1 <= last.1 { [*low, *high] } else { [*high, *low] };
                for corner in [*first, middle[0], middle[1], *last] {
                    run.extend((run.last() != Some(&corner)).then_some(corner));
                }
            }
            None => {}
        }
        stretch = (!is_break).then_some([pixel; 4]);
        if is_break && !run.is_empty() {
            runs.push(std::mem::take(&mut run));
        }
    }
    let stride = runs.iter().map(Vec::len).sum::<usize>().div_ceil(MAX_CORNERS).max(1);
    let runs_stride = runs.len().div_ceil(MAX_CORNERS).max(1);
    runs.into_iter()
        .step_by(runs_stride)
        .map(|run| run.into_iter().step_by(stride).collect())
        .collect()
}

/// The mean of the points in each cell of the area that has any, and how many it has.
pub(super) fn cloud(pixels: impl Iterator<Item = Pixel>, area: Area) -> Vec<(Pixel, u32)> {
    let cells = |length: f64| (length / CELL) as usize + 1;
    let width = cells(area.right - area.left);
    let mut grid = vec![((0.0, 0.0), 0u32); width * cells(area.bottom - area.top)];
    for (x, y) in pixels.filter(|(x, y)| {
        (area.left..=area.right).contains(x) && (area.top..=area.bottom).contains(y)
    }) {
        let cell = &mut grid[(cells(y - area.top) - 1) * width + cells(x - area.left) - 1];
        *cell = ((cell.0.0 + x, cell.0.1 + y), cell.1.saturating_add(1));
    }
    let mean =
        |((x, y), count): (Pixel, u32)| ((x / f64::from(count), y / f64::from(count)), count);
    grid.into_iter().filter(|cell| cell.1 > 0).map(mean).collect()
}

/// Rectangles, with those that begin in one column of pixels merged into the one that covers them.
pub(super) fn rectangles(all: impl Iterator<Item = Area>) -> Vec<Area> {
    let mut columns = BTreeMap::new();
    for new in all.filter(|area| area.corners().iter().all(|(x, y)| !x.is_nan() && !y.is_nan())) {
        let (top, bottom) = (new.top.min(new.bottom), new.top.max(new.bottom));
        let old = columns.entry(new.left as i64).or_insert(Area { top, bottom, ..new });
        *old = Area {
            left: old.left,
            top: old.top.min(top),
            right: old.right.max(new.right),
            bottom: old.bottom.max(bottom),
        };
    }
    columns.into_values().collect()
}
