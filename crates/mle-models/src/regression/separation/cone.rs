//! The point nearest to a target c in the cone {d : aᵢᵀd ≥ 0}, as the walls aᵢ are met one by one.
//!
//! That point is d = c + Σ λᵢaᵢ for the λ ≥ 0 that make it shortest, which is Lawson and Hanson's
//! non-negative least squares (Solving Least Squares Problems, 1974, chapter 23). It works by
//! orthogonal transformations, so d lies on its walls to within rounding.

use nalgebra::DVector;

pub(super) struct Cone {
    target: DVector<f64>,
    /// The walls that d lies on are the columns of Q R, with Q orthonormal and R upper triangular.
    q: Vec<DVector<f64>>,
    r: Vec<Vec<f64>>,
    /// Their λ.
    pressures: Vec<f64>,
}

impl Cone {
    pub(super) fn new(target: DVector<f64>) -> Self {
        Self { target, q: Vec::new(), r: Vec::new(), pressures: Vec::new() }
    }

    /// d.
    pub(super) fn nearest(&self) -> DVector<f64> {
        self.split(self.target.clone()).1
    }

    /// A vector's coordinates in Q, and what is left. The second round removes the first's rounding.
    fn split(&self, mut rest: DVector<f64>) -> (Vec<f64>, DVector<f64>) {
        let mut coordinates = vec![0.0; self.q.len()];
        for _ in 0..2 {
            for (coordinate, q) in coordinates.iter_mut().zip(&self.q) {
                let part = q.dot(&rest);
                rest.axpy(-part, q, 1.0);
                *coordinate += part;
            }
        }
        (coordinates, rest)
    }

    /// Brings d back to a wall that it has crossed, and lets go of walls that no longer press on it.
    pub(super) fn add(&mut self, wall: DVector<f64>) {
        let (mut column, rest) = self.split(wall);
        column.push(rest.norm());
        self.q.push(rest.normalize());
        self.r.push(column);
        self.pressures.push(0.0);
        loop {
            let wanted = self.unconstrained_pressures();
            let limits = (wanted.iter().zip(&self.pressures).enumerate())
                .filter(|(_, (wanted, _))| **wanted < 0.0)
                .map(|(index, (wanted, now))| (index, now / (now - wanted)));
            let Some((index, share)) = limits.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                self.pressures = wanted;
                return;
            };
            for (now, wanted) in self.pressures.iter_mut().zip(wanted) {
                *now = (*now + share * (wanted - *now)).max(0.0);
            }
            self.release(index);
        }
    }

    /// Solves R λ = −Qᵀc.
    fn unconstrained_pressures(&self) -> Vec<f64> {
        let mut values: Vec<f64> = self.q.iter().map(|q| -q.dot(&self.target)).collect();
        for (j, column) in self.r.iter().enumerate().rev() {
            let solved = values[j] / column[j];
            values.iter_mut().zip(&column[..j]).for_each(|(value, r)| *value -= solved * r);
            values[j] = solved;
        }
        values
    }

    /// Takes a column out of R, and rotates the later ones back into a triangle.
    fn release(&mut self, index: usize) {
        self.r.remove(index);
        self.pressures.remove(index);
        for j in index..self.r.len() {
            let length = self.r[j][j].hypot(self.r[j][j + 1]);
            let (cos, sin) = (self.r[j][j] / length, self.r[j][j + 1] / length);
            let rotate = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
            for column in &mut self.r[j..] {
                (column[j], column[j + 1]) = rotate(column[j], column[j + 1]);
            }
            self.r[j].pop();
            let (before, after) = self.q.split_at_mut(j + 1);
            before[j]
                .iter_mut()
                .zip(after[0].iter_mut())
                .for_each(|(a, b)| (*a, *b) = rotate(*a, *b));
        }
        self.q.pop();
    }
}
