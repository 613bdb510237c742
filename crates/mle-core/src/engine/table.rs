//! A tail function on many rows that share its shapes, from polynomials.
//!
//! The argument's axis is cut into cells. The first row to land in one has the function and its
//! partials computed at Chebyshev's points, and Newton's polynomial through them serves all its
//! rows. A cell whose last coefficients are not lost in rounding is halved, and at last left to the
//! function itself. What a cell holds depends on no row, and so on no order of threads.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::OnceLock;

use super::op::{Entry, Special};
use super::plan::{Register, Source};
use crate::vector::{Lanes, WIDTH};

/// Fewer rows than this would hardly outnumber the nodes.
pub(super) const LEAST_ROWS: usize = 600;
const NODES: usize = 14;
/// The cells lie on both sides of the distribution's centre.
const CELLS: usize = 256;
const HALVINGS: u32 = 3;
/// How large the last coefficients may be: beside the least value in a cell, and beside the largest
/// of a partial. The error is that of the next coefficients, which are smaller still.
const TOLERANCES: [f64; 2] = [2e-15, 2e-14];

/// Up to [`WIDTH`] entries of a jet, side by side.
type Entries = [f64; WIDTH];

pub(crate) struct Table<'a> {
    function: Special,
    entries: &'a [(Entry, Register)],
    shapes: [f64; 2],
    /// Whether the argument is the exponential of its place on the axis.
    is_logarithmic: bool,
    /// The first cell's place, and each cell's width.
    first: f64,
    width: f64,
    /// The operands that hold a row's place and its argument.
    pub(super) operands: [Register; 2],
    cells: Vec<OnceLock<Cell>>,
}

enum Cell {
    Smooth(Box<Polynomial>),
    /// The argument between the halves, and the halves.
    Halved(f64, Box<[Cell; 2]>),
    Rough,
}

/// Newton's form, in (argument − `origin`) × `scale`, which runs from 0 to 4. Over that span,
/// products of distances to the nodes stay near 1.
#[repr(align(64))]
struct Polynomial {
    coefficients: [Entries; NODES],
    nodes: [f64; NODES],
    origin: f64,
    scale: f64,
}

impl<'a> Table<'a> {
    /// The tables for a step, if it is a tail whose shapes are the same in every row.
    pub(super) fn all(
        function: Special,
        entries: &'a [(Entry, Register)],
        operands: [Source; 3],
        slots: &[f64],
    ) -> Vec<Self> {
        use Source::{Register, Slot};
        let slot = |slot: u32| slots[slot as usize];
        // The distribution on the axis has about this centre and variance.
        let (shapes, operands, centre, variance) = match (function, operands) {
            (Special::LnNormalCdf, [Register(z), ..]) => ([0.0; 2], [z, z], 0.0, 1.0),
            (Special::LnGammaP | Special::LnGammaQ, [Slot(a), Register(ln_x), Register(x)]) => {
                ([slot(a), 0.0], [ln_x, x], slot(a).ln(), slot(a).recip())
            }
            (Special::LnBetaCdf, [Slot(a), Slot(b), Register(log_odds)]) => {
                let (a, b) = (slot(a), slot(b));
                ([a, b], [log_odds; 2], (a / b).ln(), a.recip() + b.recip())
            }
            _ => return Vec::new(),
        };
        let width = variance.sqrt().min(0.5);
        let table = |entries| Self {
            function,
            entries,
            shapes,
            is_logarithmic: operands[0] != operands[1],
            first: centre - 0.5 * CELLS as f64 * width,
            width,
            operands,
            cells: (0..CELLS).map(|_| OnceLock::new()).collect(),
        };
        entries.chunks(WIDTH).map(table).collect()
    }

    /// Where the entries go.
    pub(super) fn targets(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|&(_, register)| register as usize)
    }

    #[inline(always)]
    pub(super) fn read(&self, lanes: Lanes, place: f64, argument: f64) -> Entries {
        let index = ((place - self.first) / self.width) as usize;
        let lower = || self.first + index as f64 * self.width;
        let Some(cell) = self.cells.get(index).filter(|_| place >= self.first) else {
            return self.computed(argument);
        };
        let mut cell = cell.get_or_init(|| self.cell(lower(), self.width, HALVINGS));
        while let Cell::Halved(middle, halves) = cell {
            cell = &halves[usize::from(argument > *middle)];
        }
        let Cell::Smooth(polynomial) = cell else { return self.computed(argument) };
        let Polynomial { coefficients, nodes, origin, scale } = &**polynomial;
        let x = (argument - origin) * scale;
        // At huge shapes, a place is too coarse to name the argument's cell.
        if !(-0.01..4.01).contains(&x) {
            return self.computed(argument);
        }
        let mut sum = coefficients[NODES - 1];
        for j in (0..NODES - 1).rev() {
            for lane in 0..WIDTH {
                sum[lane] = lanes.mul_add(sum[lane], x - nodes[j], coefficients[j][lane]);
            }
        }
        sum
    }

    #[inline(never)]
    fn computed(&self, argument: f64) -> Entries {
        let [a, b] = if self.function.variables() == 1 { [argument; 2] } else { self.shapes };
        match self.entries {
            _ if argument.is_nan() => [f64::NAN; WIDTH],
            [(Entry::Value, _)] => [self.function.value(a, b, argument); WIDTH],
            entries => {
                let jet = self.function.jet(a, b, argument);
                from_fn(|lane| entries.get(lane).map_or(0.0, |(entry, _)| entry.of(&jet)))
            }
        }
    }

    #[cold]
    fn cell(&self, lower: f64, width: f64, halvings: u32) -> Cell {
        let argument = |place: f64| if self.is_logarithmic { place.exp() } else { place };
        let (origin, span) = (argument(lower), argument(lower + width) - argument(lower));
        let arguments: [f64; NODES] =
            from_fn(|j| origin + span * (0.5 - 0.5 * (PI * j as f64 / (NODES - 1) as f64).cos()));
        let (scale, values) = (4.0 / span, arguments.map(|argument| self.computed(argument)));
        let (nodes, mut coefficients) = (arguments.map(|x| (x - origin) * scale), values);
        for order in 1..NODES {
            for j in (order..NODES).rev() {
                let (upper, lower) = (coefficients[j], coefficients[j - 1]);
                coefficients[j] =
                    from_fn(|k| (upper[k] - lower[k]) / (nodes[j] - nodes[j - order]));
            }
        }
        // The function rounds an argument or its exponential, which moves it by this much of its slope.
        let grain = f64::EPSILON * scale * if self.is_logarithmic { origin } else { 1.0 };
        let is_settled = |(lane, (entry, _)): (usize, &(Entry, Register))| {
            let sizes = values.map(|entries| entries[lane].abs()).into_iter();
            let allowed = match entry {
                Entry::Value => TOLERANCES[0] * sizes.fold(f64::INFINITY, f64::min),
                _ => TOLERANCES[1] * sizes.fold(0.0, f64::max),
            };
            let size = |j: usize| coefficients[j][lane].abs();
            size(NODES - 1) + size(NODES - 2) <= allowed + grain * size(1)
        };
        if self.entries.iter().enumerate().all(is_settled) {
            return Cell::Smooth(Box::new(Polynomial { coefficients, nodes, origin, scale }));
        }
        let (half, middle) = (0.5 * width, lower + 0.5 * width);
        halvings.checked_sub(1).map_or(Cell::Rough, |left| {
            let halves = [lower, middle].map(|lower| self.cell(lower, half, left));
            Cell::Halved(argument(middle), Box::new(halves))
        })
    }
}
