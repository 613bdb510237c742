//! The exact gradient and Hessian of a normal mixture, by Louis's identity.
//!
//! If a row were known to come from component k, its log-likelihood would have score sₖ and Hessian Hₖ.
//! With responsibilities rₖ, its score is g = Σ rₖ sₖ, and its Hessian is
//!
//!   Σ rₖ Hₖ + Σ rₖ sₖ sₖᵀ − g gᵀ.
//!
//! The score is 1/w for the weight, and a single normal's for the rest. Summed over the rows, g and
//! Σ rₖ Hₖ need only the moments that EM uses. The other two terms cost far more, and cancel on a
//! row whose component is certain.
//!
//! Reference: Louis (1982), Journal of the Royal Statistical Society B 44(2).

use mle_core::{CentredSums, Evaluation, Objective, Order, chunks, vectorize};
use nalgebra::DMatrix;

use super::pass::{Sums, Wanted};
use super::{Component, Gaussian};
use crate::block::{Block, Gram};

/// With fewer parameters, the products of the scores cost little more than a step of EM.
const COSTLY_PARAMETERS: usize = 40;

/// A component's terms are its weight, its means, and the covariances of `pairs`, in that order.
pub(super) struct Scoring {
    /// The covariances that are not always 0.
    pairs: Vec<(usize, usize)>,
    /// Each component's weight and precision, and where each of its terms is among the parameters.
    components: Vec<(f64, DMatrix<f64>, Vec<usize>)>,
    parameters: usize,
}

/// Σ rₖ sₖ sₖᵀ for each component, and Σ g gᵀ.
pub(super) struct Scores {
    complete: Vec<Gram>,
    observed: Gram,
}

impl Scores {
    pub(super) fn merged(self, other: Self) -> Self {
        let complete = self.complete.into_iter().zip(other.complete).map(|(a, b)| a.merged(b));
        Self { complete: complete.collect(), observed: self.observed.merged(other.observed) }
    }
}

/// The scores of a block of rows.
pub(super) struct Scorer<'a> {
    scoring: &'a Scoring,
    pull: Block,
    complete: Block,
    /// g, times the row's frequency.
    observed: Block,
    pub(super) sums: Scores,
}

impl Scoring {
    fn new(gaussian: &Gaussian, components: &[Component]) -> Self {
        let layout = &gaussian.layout;
        let pairs =
            gaussian.pairs.iter().copied().filter(|(a, b)| a == b || !gaussian.is_diagonal());
        let component = |((weight, ellipsoid), (first, rest)): (&Component, (_, Vec<_>))| {
            (*weight, ellipsoid.precision(), [first].into_iter().chain(rest).flatten().collect())
        };
        let components =
            components.iter().zip(layout.mixture().split(&layout.places)).map(component);
        Self {
            pairs: pairs.collect(),
            components: components.collect(),
            parameters: layout.parameters.len(),
        }
    }

    /// The most columns that a block of scores has.
    pub(super) fn width(&self) -> usize {
        self.parameters.max(self.components[0].2.len())
    }

    pub(super) fn scorer(&self, rows: usize) -> Scorer<'_> {
        let (size, terms) = (self.components[0].1.nrows(), self.components[0].2.len());
        let complete = self.components.iter().map(|_| Gram::new(terms)).collect();
        Scorer {
            scoring: self,
            pull: Block::new(rows, size),
            complete: Block::new(rows, terms),
            observed: Block::new(rows, self.parameters),
            sums: Scores { complete, observed: Gram::new(self.parameters) },
        }
    }

    /// Adds Σ r s of one component to the gradient and, if there is a Hessian, Σ r H to that.
    fn add_complete(&self, k: usize, own: &CentredSums, to: &mut Evaluation) {
        let (weight, precision, places) = &self.components[k];
        own.add_derivatives(precision, &self.pairs, &places[1..], to);
        to.gradient[places[0]] += own.count / weight;
        if !to.hessian.is_empty() {
            to.hessian[(places[0], places[0])] -= own.count / (weight * weight);
        }
    }
}

impl Scorer<'_> {
    /// `counts` are the component's responsibilities times the frequencies.
    pub(super) fn add_component(&mut self, k: usize, centred: &Block, counts: &[f64]) {
        let (weight, precision, places) = &self.scoring.components[k];
        let Self { scoring, pull, complete, observed, .. } = self;
        pull.set_product(centred, precision.as_slice());
        complete.set_rows(centred.rows());
        observed.set_rows(centred.rows());
        complete.column_mut(0).fill(weight.recip());
        (0..pull.columns())
            .for_each(|j| complete.column_mut(1 + j).copy_from_slice(pull.column(j)));
        vectorize!(|lanes| {
            for (term, &(a, b)) in (1 + pull.columns()..).zip(&scoring.pairs) {
                let (factor, expected) = (CentredSums::half_on_diagonal((a, b)), precision[(a, b)]);
                for ((score, a), b) in
                    complete.column_mut(term).iter_mut().zip(pull.column(a)).zip(pull.column(b))
                {
                    *score = factor * lanes.mul_add(*a, *b, -expected);
                }
            }
            for (term, &place) in places.iter().enumerate() {
                for ((sum, score), count) in
                    observed.column_mut(place).iter_mut().zip(complete.column(term)).zip(counts)
                {
                    *sum = lanes.mul_add(*score, *count, *sum);
                }
            }
        });
        self.sums.complete[k].add(complete, Some(counts));
    }

    pub(super) fn end_block(&mut self, weights: Option<&[f64]>) {
        let once: Option<Vec<f64>> =
            weights.map(|weights| weights.iter().map(|w| w.recip()).collect());
        self.sums.observed.add(&self.observed, once.as_deref());
        self.observed.columns_mut().for_each(|column| column.fill(0.0));
    }
}

impl Gaussian<'_> {
    /// The places of the standard deviations, whose squares the formulas are written in.
    fn std_devs(&self) -> impl Iterator<Item = usize> {
        let parameters = if self.has_std_dev() { &self.layout.parameters[..] } else { &[] };
        (0..parameters.len()).filter(|&at| parameters[at].domain == mle_core::Domain::POSITIVE)
    }

    fn in_std_devs(&self, values: &[f64], matrix: &mut DMatrix<f64>) {
        for at in self.std_devs() {
            matrix.row_mut(at).scale_mut(2.0 * values[at]);
            matrix.column_mut(at).scale_mut(2.0 * values[at]);
        }
    }

    /// What a pass's sums amount to.
    fn evaluation(
        &self,
        values: &[f64],
        order: Order,
        scoring: Option<Scoring>,
        sums: Sums,
    ) -> Evaluation {
        let mut at = Evaluation::zero(values.len(), order);
        let terms = self.sample.len() * self.size();
        (at.value, at.noise) = (sums.value, f64::EPSILON * (sums.magnitude + terms as f64));
        let Some(scoring) = scoring else { return at };

        sums.moments.iter().enumerate().for_each(|(k, own)| scoring.add_complete(k, own, &mut at));
        if let Some(scores) = sums.scores {
            for ((.., places), gram) in scoring.components.iter().zip(&scores.complete) {
                for (j, &right) in places.iter().enumerate() {
                    places
                        .iter()
                        .enumerate()
                        .for_each(|(i, &left)| at.hessian[(left, right)] += gram.get(i, j));
                }
            }
            at.hessian -= scores.observed.matrix();
            self.in_std_devs(values, &mut at.hessian);
            self.std_devs()
                .for_each(|place| at.hessian[(place, place)] += 2.0 * at.gradient[place]);
        }
        self.std_devs().for_each(|place| at.gradient[place] *= 2.0 * values[place]);
        at
    }
}

impl Objective for Gaussian<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        let Ok(components) = self.components(&self.layout.reported(values)) else {
            return Evaluation { value: f64::NAN, ..Evaluation::zero(values.len(), order) };
        };
        let scoring = (order > Order::Value).then(|| Scoring::new(self, &components));
        let sums = self.pass(
            &components,
            match &scoring {
                None => Wanted::Value,
                Some(scoring) if order == Order::Hessian => Wanted::Scores(scoring),
                Some(_) => Wanted::Moments,
            },
        );
        self.evaluation(values, order, scoring, sums)
    }

    /// The scores of only the rows in doubt, if that spares many.
    fn evaluate_roughly(&self, values: &[f64]) -> Option<Evaluation> {
        let reported = (values.len() >= COSTLY_PARAMETERS).then(|| self.layout.reported(values))?;
        let components = self.components(&reported).ok()?;
        let (scoring, sums) =
            (Scoring::new(self, &components), self.pass(&components, Wanted::Doubts));
        let rows = Some(&sums.doubtful).filter(|rows| 3 * rows.len() < 2 * self.sample.len())?;
        let doubtful = Gaussian::unchecked(self.layout.clone(), self.sample.select(rows));
        let scores = doubtful.pass(&components, Wanted::Scores(&scoring)).scores;
        Some(self.evaluation(values, Order::Hessian, Some(scoring), Sums { scores, ..sums }))
    }

    fn subsample(&self) -> Option<Box<dyn Objective + '_>> {
        let rows = self.sample.len();
        let wanted = (rows / 16).clamp(2048, 65_536).max(50 * self.layout.parameters.len());
        let few = (rows >= 4 * wanted).then(|| Vec::from_iter(chunks::spread(rows, wanted)))?;
        let few = self.sample.select(&few);
        let scale = self.sample.count().ok()? / few.count().ok()?;
        let weights: Vec<f64> = (0..wanted).map(|row| scale * few.weight(row)).collect();
        Some(Box::new(Gaussian::unchecked(self.layout.clone(), few.weighted(weights))))
    }

    fn hessian_cost(&self) -> f64 {
        16.0 + self.layout.parameters.len() as f64
    }

    fn score_products(&self, values: &[f64]) -> Option<DMatrix<f64>> {
        let components = self.components(&self.layout.reported(values)).ok()?;
        let scoring = Scoring::new(self, &components);
        let mut products =
            self.pass(&components, Wanted::Scores(&scoring)).scores?.observed.matrix();
        self.in_std_devs(values, &mut products);
        Some(products)
    }
}
