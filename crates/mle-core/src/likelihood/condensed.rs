//! A sum over many rows of one column, from a few hundred points.
//!
//! The sorted rows are halved again and again into panels. Each panel has nodes xⱼ and weights
//! Wⱼ = Σᵢ wᵢ ℓⱼ(xᵢ), where the ℓⱼ are Lagrange's polynomials, so Σ Wⱼ g(xⱼ) = Σ wᵢ g(xᵢ) for any
//! polynomial g of lower degree than there are nodes. The weights depend on the data alone.
//!
//! Every evaluation checks afresh, panel by panel, that the log-likelihood and each score are such
//! polynomials to within rounding. Where they are not, as at a corner or near the edge of a support,
//! it tries the halves, and at last the rows themselves. So the sum keeps its digits, and its cost
//! grows with the logarithm of the rows.

use std::array::from_fn;
use std::borrow::Cow;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use crate::engine::Term;
use crate::vector::sums;
use crate::{AnyFamily, Domain, Evaluation, Mixture, Order, Parameter, chunks, vectorize};

const NODES: usize = 16;
/// A panel of at most so many rows has no halves.
const LEAF: usize = 512;
/// How large the last Chebyshev coefficients may be, beside a panel's mean. The sum's own error is
/// hundreds of times smaller: it comes from later coefficients, whose waves cancel over the rows.
const TOLERANCE: f64 = 1e-13;

type Nodes = [f64; NODES];

pub(super) struct Panel {
    rows: Range<usize>,
    /// Chebyshev's extrema, as rounded. The first and the last are rows.
    nodes: Nodes,
    weights: Nodes,
    /// Two divided differences, which give about the last two coefficients.
    checks: [Nodes; 2],
    halves: Vec<Panel>,
}

impl Panel {
    /// Sorts a term's rows and builds their panels, if that costs less than it saves in `passes`.
    pub(super) fn condense(term: &mut Term, passes: usize) -> Option<Self> {
        let [values] = term.columns() else { return None };
        // In tenths of a nanosecond. An evaluation still costs as much as a few thousand rows do.
        let rows = values.len();
        let saved = passes * (rows.checked_sub(6000)? * term.cost()).saturating_sub(600_000);
        if saved <= 40 * rows {
            return None;
        }
        if !values.is_sorted() {
            if saved <= 200 * rows {
                return None;
            }
            term.sort();
        }
        Some(Self::new(&term.columns()[0], term.weights(), 0..rows))
    }

    fn new(values: &[f64], weights: Option<&[f64]>, rows: Range<usize>) -> Self {
        static PLACES: LazyLock<Nodes> =
            LazyLock::new(|| from_fn(|j| 0.5 - 0.5 * (PI * j as f64 / (NODES - 1) as f64).cos()));
        let (least, most) = (values[rows.start], values[rows.end - 1]);
        let mut nodes = PLACES.map(|place| least + place * (most - least));
        nodes[NODES - 1] = most;
        if least == most {
            let count =
                weights.map_or(rows.len() as f64, |all| crate::moments::sum(&all[rows.clone()]));
            let weights = [count / NODES as f64; NODES];
            return Self { rows, nodes, weights, checks: [[0.0; NODES]; 2], halves: Vec::new() };
        }

        let middle = rows.start.midpoint(rows.end);
        let (parts, half) =
            ([rows.start..middle, middle..rows.end], |rows| Self::new(values, weights, rows));
        let halves = match rows.len() {
            ..=LEAF => Vec::new(),
            short if short <= 16_384 => parts.map(half).into(),
            _ => chunks::map(parts, half),
        };
        // The halves' nodes stand for their rows exactly, in a sum of polynomials.
        let joined: [_; 2];
        let points = if let [low, high] = &halves[..] {
            joined = [[low.nodes, high.nodes], [low.weights, high.weights]];
            joined.each_ref().map(|both| both.as_flattened())
        } else {
            let weights = weights.map_or(&[1.0; LEAF][..rows.len()], |all| &all[rows.clone()]);
            [&values[rows.clone()], weights]
        };
        let scale = 1.0 / (most - least);
        let places = nodes.map(|node| (node - least) * scale);
        // Nodes that round to one number make these infinite, so that the panel never passes.
        let barycentric: Nodes = from_fn(|j| {
            (0..NODES).filter(|&k| k != j).map(|k| places[j] - places[k]).product::<f64>().recip()
        });
        let totals = vectorize!(|_| sums(
            points,
            #[inline(always)]
            |[x, weight]| products(&places, (x - least) * scale, weight)
        ));
        let size: f64 = barycentric.iter().map(|weight| weight.abs()).sum();
        let last = barycentric.map(|weight| weight / size);
        let checks = [last, from_fn(|j| last[j] * (2.0 * places[j] - 1.0))];
        Self { rows, nodes, weights: from_fn(|j| barycentric[j] * totals[j]), checks, halves }
    }

    /// Whether the weights sum a function that has these values at the nodes. Errors that are
    /// small beside `floor` do not count.
    fn sums_exactly(&self, values: &[f64], floor: f64) -> bool {
        let count: f64 = self.weights.iter().sum();
        let roughness: f64 = self.checks.iter().map(|check| dot(check, values).abs()).sum();
        // Weights of both signs lose digits, where a few rows lie far from the rest.
        let terms: f64 = self.weights.iter().zip(values).map(|(w, value)| (w * value).abs()).sum();
        let size = dot(&self.weights, values).abs() + count * floor;
        size.is_finite() && count * roughness <= TOLERANCE * (size - 0.25 * terms)
    }

    /// Whether a peak from `lower` to `upper` could lie unseen between two nodes.
    fn may_hide(&self, [lower, upper]: [f64; 2]) -> bool {
        let (least, most) = (self.nodes[0], self.nodes[NODES - 1]);
        !(upper < least || most < lower || most - least <= NODES as f64 * (upper - lower))
    }

    /// Adds the term, whose rows these are, and its derivatives to `total`.
    pub(super) fn add_to(
        &self,
        total: &mut Evaluation,
        term: &Term,
        (family, values): (&AnyFamily, &[f64]),
        order: Order,
    ) {
        let at_nodes = |panels: &[&Self], scores: bool| {
            let nodes: Vec<f64> = panels.iter().flat_map(|panel| panel.nodes).collect();
            term.program.by_row(values, &[Cow::Borrowed(&nodes)], nodes.len(), scores)
        };
        // A score's error is weighed against its mean size, or its effect on the value where a
        // parameter is its own scale. Whole parameters have none.
        let floor = |(parameter, value): (&Parameter, &f64)| match parameter.domain {
            Domain::Whole => None,
            domain => Some(if domain == Domain::POSITIVE { value.recip() } else { 0.0 }),
        };
        let mut floors: Vec<_> = family.parameters().iter().zip(values).map(floor).collect();
        let peaks = peaks(family, values);

        // Panels wait for the check of their values, and then for that of their scores.
        let (mut open, mut smooth) = (vec![self], Vec::new());
        let (mut points, mut weights, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        while !(open.is_empty() && smooth.is_empty()) {
            let mut rough = Vec::new();
            if !open.is_empty() {
                for (&panel, found) in
                    open.iter().zip(at_nodes(&open, false).as_slice().chunks(NODES))
                {
                    // One impossible row settles the sum.
                    if let Some(end) =
                        [found[0], found[NODES - 1]].iter().find(|end| !end.is_finite())
                    {
                        return total.value += term.factor() * end;
                    }
                    let passes = panel.sums_exactly(found, 1.0)
                        && !peaks.iter().any(|&peak| panel.may_hide(peak));
                    if passes { &mut smooth } else { &mut rough }.push(panel);
                }
            } else {
                let mut passes = vec![true; smooth.len()];
                let scores = (order > Order::Value).then(|| at_nodes(&smooth, true));
                let columns = scores.iter().flat_map(|all| all.as_slice().chunks(all.nrows()));
                for (column, floor) in columns.zip(&mut floors) {
                    let Some(floor) = floor else { continue };
                    let found = || smooth.iter().zip(column.chunks(NODES));
                    let sizes = found().map(|(panel, scores)| dot(&panel.weights, scores).abs());
                    *floor = floor
                        .max(sizes.filter(|size| size.is_finite()).sum::<f64>() / term.count());
                    for ((panel, scores), passes) in found().zip(&mut passes) {
                        *passes &= panel.sums_exactly(scores, *floor);
                    }
                }
                for (panel, passes) in smooth.drain(..).zip(passes) {
                    if passes {
                        points.extend(panel.nodes);
                        weights.extend(panel.weights);
                    } else {
                        rough.push(panel);
                    }
                }
            }
            leaves.extend(
                rough.iter().filter(|panel| panel.halves.is_empty()).map(|leaf| &leaf.rows),
            );
            // Copying so many rows would cost more than summing them all where they lie.
            if 4 * leaves.iter().map(|rows| rows.len()).sum::<usize>() > self.rows.len() {
                return term.add_to(total, values, order);
            }
            open = rough.iter().flat_map(|panel| &panel.halves).collect();
        }
        for rows in leaves {
            points.extend(&term.columns()[0][rows.clone()]);
            weights.extend(rows.clone().map(|row| term.weights().map_or(1.0, |all| all[row])));
        }
        term.on(points, weights).add_to(total, values, order);
    }
}

/// The quartiles of each component of a mixture. Any other smooth family shows its peak from afar.
fn peaks(family: &AnyFamily, values: &[f64]) -> Vec<[f64; 2]> {
    let Some(mixture) = family.downcast::<Mixture>() else { return Vec::new() };
    mixture
        .split(values)
        .map(|(_, own)| [0.25, 0.75].map(|p| mixture.inner().invert(&own, p)))
        .collect()
}

fn dot(weights: &Nodes, values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

/// For each node, `weight` times the product of the distances from x to all the others.
#[inline(always)]
fn products(nodes: &Nodes, x: f64, weight: f64) -> Nodes {
    let (mut products, mut after) = ([weight; NODES], 1.0);
    for j in 1..NODES {
        products[j] = products[j - 1] * (x - nodes[j - 1]);
    }
    for j in (0..NODES).rev() {
        products[j] *= after;
        after *= x - nodes[j];
    }
    products
}
