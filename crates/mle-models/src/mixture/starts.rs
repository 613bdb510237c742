//! Varied ways to share the rows among the components, from which an M step makes a start.
//!
//! The rows are seen in coordinates that have no units, and are shared softly, so that neither
//! rounding nor a tie decides anything.
//!
//! References: Arthur and Vassilvitskii (2007), k-means++; Ueda, Nakano, Ghahramani and Hinton (2000),
//! Neural Computation 12(9), for splitting and merging.

use mle_core::{Moments, Sample};
use nalgebra::{DMatrix, DVector};

use super::digest::{point, scale};

pub(super) struct Starts {
    /// The rows, one in each column: standardised, and then by rank or with no correlation.
    views: [DMatrix<f64>; 2],
    /// Each row's share of the sample.
    shares: DVector<f64>,
    components: usize,
}

impl Starts {
    /// `digest` is in its own order.
    pub(super) fn new(digest: &Sample, components: usize) -> Self {
        let shares = DVector::from_fn(digest.len(), |row, _| digest.weight(row));
        let shares = &shares / shares.sum();
        let first: Vec<f64> = (0..digest.len()).map(|row| point(digest, row)).collect();
        let columns: Vec<&[f64]> =
            [&first[..]].into_iter().chain(digest.columns().skip(1)).collect();
        let moments: Vec<_> = columns.iter().map(|x| Moments::of(x, digest.weights())).collect();
        let standard = DMatrix::from_fn(columns.len(), digest.len(), |j, row| {
            (columns[j][row] - moments[j].mean) * scale(&moments[j])
        });
        let other = if columns.len() == 1 {
            Some(DMatrix::from_vec(1, digest.len(), ranks(&shares)))
        } else {
            let ridge = DMatrix::identity(columns.len(), columns.len()) * 1e-6;
            let factor = (products(&standard, &shares) + ridge).cholesky();
            factor.and_then(|factor| factor.l().solve_lower_triangular(&standard))
        };
        Self { views: [standard.clone(), other.unwrap_or(standard)], shares, components }
    }

    /// The responsibilities of the start with this number.
    pub(super) fn nth(&self, number: usize) -> DMatrix<f64> {
        let (view, k) = (&self.views[number % 2], self.components);
        match number {
            // Equal slices in the digest's order, and then shells around one centre.
            0 => self.slices(|rank| rank),
            1 if view.nrows() == 1 => self.slices(|rank| (2.0 * rank - 1.0).abs()),
            _ => {
                let mut draws = Draws(number as u64);
                match number / 2 % 4 {
                    0 => self.around(&self.centres(view, k, false, &mut draws)),
                    // One wide component lies under the rest.
                    2 if k > 1 => {
                        let narrow = self.around(&self.centres(view, k - 1, false, &mut draws));
                        (narrow * 0.9).insert_column(k - 1, 0.1)
                    }
                    _ => self.around(&self.centres(view, k, true, &mut draws)),
                }
            }
        }
    }

    fn slices(&self, place: impl Fn(f64) -> f64) -> DMatrix<f64> {
        let (ranks, k) = (ranks(&self.shares), self.components as f64);
        let distance = |row: usize, j: usize| (place(ranks[row]) - (j as f64 + 0.5) / k).powi(2);
        self.around(&DMatrix::from_fn(ranks.len(), self.components, distance))
    }

    /// Every row's squared distance from each of `count` rows. Those are drawn by their share or, to
    /// lie `apart`, by their share times their squared distance from the earlier ones, the best of three.
    fn centres(
        &self,
        view: &DMatrix<f64>,
        count: usize,
        apart: bool,
        draws: &mut Draws,
    ) -> DMatrix<f64> {
        let (rows, size) = (view.ncols(), view.nrows());
        let mut distances = DMatrix::zeros(rows, count);
        let mut nearest = DVector::from_element(rows, f64::MAX.sqrt());
        for k in 0..count {
            let pull = |gap: f64| if apart { gap } else { f64::from(gap > 0.0) };
            let odds = self.shares.zip_map(&nearest, |share, gap| share * pull(gap));
            let draw = |_| {
                let centre = view.column(draws.pick(&odds));
                let gaps = view.as_slice().chunks(size).map(|row| {
                    row.iter().zip(&centre).map(|(x, centre)| (x - centre).powi(2)).sum::<f64>()
                });
                let gaps = DVector::from_iterator(rows, gaps);
                (gaps.inf(&nearest).dot(&self.shares), gaps)
            };
            let tries = (0..if apart && k > 0 { 3 } else { 1 }).map(draw);
            if let Some((_, gaps)) =
                tries.reduce(|a, b| if b.0 < a.0 * (1.0 - 1e-6) { b } else { a })
            {
                nearest = nearest.inf(&gaps);
                distances.set_column(k, &gaps);
            }
        }
        distances * size as f64
    }

    /// Responsibilities under equal normals, as wide as the rows are far from their nearest centre.
    fn around(&self, distances: &DMatrix<f64>) -> DMatrix<f64> {
        let size = self.views[0].nrows() as f64;
        let nearest = DVector::from_fn(distances.nrows(), |row, _| distances.row(row).min());
        let spread = Some(nearest.dot(&self.shares) / size).filter(|&spread| spread > 0.0);
        let spread = spread.unwrap_or(0.1);
        let mut odds =
            distances.map_with_location(|row, _, gap| (-0.5 * (gap - nearest[row]) / spread).exp());
        let totals = odds.column_sum();
        odds.column_iter_mut().for_each(|mut column| column.component_div_assign(&totals));
        odds
    }

    /// Starts near a fit with these responsibilities: two components that overlap become one, and
    /// another is cut across its longest axis. EM cannot move a component so far by itself.
    pub(super) fn rearrangements(&self, fitted: &DMatrix<f64>) -> Vec<DMatrix<f64>> {
        let k = self.components;
        let overlap = products(&fitted.transpose(), &self.shares);
        let mut pairs: Vec<_> = (0..k).flat_map(|i| (0..i).map(move |j| (i, j))).collect();
        // Overlaps that are negligible all count alike, so that rounding does not rank them.
        let cosine = |&(i, j): &(usize, usize)| {
            (overlap[(i, j)] / (overlap[(i, i)] * overlap[(j, j)]).sqrt()).max(1e-9)
        };
        pairs.sort_by(|a, b| cosine(b).total_cmp(&cosine(a)));
        let sides: Vec<_> = (0..k).map(|j| self.side(fitted.column(j).into_owned())).collect();
        let mut found = Vec::new();
        for &(freed, kept) in pairs.iter().take(2) {
            for cut in (0..k).filter(|&j| j != freed && j != kept) {
                let mut moved = fitted.clone();
                moved.set_column(kept, &(fitted.column(kept) + fitted.column(freed)));
                moved.set_column(freed, &sides[cut]);
                moved.set_column(cut, &(fitted.column(cut) - &sides[cut]));
                found.push(moved);
            }
        }
        found
    }

    /// The part of a component's responsibilities that lies on one side of its centre.
    fn side(&self, own: DVector<f64>) -> DVector<f64> {
        let (view, shares) = (&self.views[0], own.component_mul(&self.shares));
        let centre = view * &shares / shares.sum();
        let centred = view.map_with_location(|j, _, x| x - centre[j]);
        let spread = products(&centred, &shares) / shares.sum();
        let first = DVector::from_fn(view.nrows(), |j, _| (j as f64 + 1.0).sin());
        let axis = (0..20).fold(first, |axis, _| (&spread * axis).normalize());
        let along = centred.tr_mul(&axis) / (&spread * &axis).dot(&axis).sqrt();
        own.zip_map(&along, |own, along| own / (1.0 + (3.0 * along).exp()))
    }
}

/// Σ share · x xᵀ over the columns x of `points`.
fn products(points: &DMatrix<f64>, shares: &DVector<f64>) -> DMatrix<f64> {
    points.map_with_location(|_, row, x| x * shares[row]) * points.transpose()
}

/// The share of the sample that comes before the middle of each row.
fn ranks(shares: &DVector<f64>) -> Vec<f64> {
    let mut before = 0.0;
    let rank = |share: &f64| {
        before += share;
        before - 0.5 * share
    };
    shares.iter().map(rank).collect()
}

/// A fixed sequence of well-mixed numbers: Steele, Lea and Flood's SplitMix64.
struct Draws(u64);

impl Draws {
    /// A position, with these odds.
    fn pick(&mut self, odds: &DVector<f64>) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)]
            .into_iter()
            .fold(self.0, |bits, (shift, factor)| (bits ^ (bits >> shift)).wrapping_mul(factor));
        let mut left = odds.sum() * (mixed as f64 / u64::MAX as f64);
        let passes = |odds: &f64| {
            left -= odds;
            left < 0.0
        };
        odds.iter().position(passes).unwrap_or(0)
    }
}
