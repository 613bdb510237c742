//! ln P(class) + Σ ln P(cell | class), for blocks of rows.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use mle_core::vector::{Lanes, WIDTH, add};
use mle_core::{Error, Result, vectorize};

use super::classifier::{Conditional, Feature, Model};
use super::features::{Column, Features};
use super::labels::positions;
use crate::metrics::row_maxima;

/// Scores that stay in the cache.
const BLOCK_SCORES: usize = 4096;
/// Terms that are worth a thread.
const CHUNK_TERMS: usize = 1 << 19;
/// A best score below this has lost about 10⁻¹⁰ to rounding, so its row is scored again with care.
const LOWEST_SAFE_SCORE: f64 = -1e5;

/// A model's numbers in the form that scoring reads.
#[derive(Clone, Debug)]
pub(super) struct Logarithms {
    pub(super) priors: Vec<f64>,
    /// For a table, ln P in the same layout, and then zeros for a missing cell and for the lanes
    /// that read past the last class. For a Gaussian, 1 / (σ√2) and ln(σ₀ / σ) of each class.
    features: Vec<Box<[f64]>>,
}

impl Logarithms {
    pub(super) fn of(model: &Model) -> Self {
        let classes = model.class_counts.len();
        let logarithms = |conditional: &Conditional| match conditional {
            Conditional::Gaussian { std_devs, .. } => {
                let pair = |std_dev| [FRAC_1_SQRT_2 / std_dev, f64::ln(std_devs[0] / std_dev)];
                std_devs.iter().copied().flat_map(pair).collect()
            }
            Conditional::Categorical { probabilities, .. }
            | Conditional::Multinomial { probabilities } => ln_table(probabilities, classes).into(),
            _ => Box::default(),
        };
        Self {
            priors: model.priors().into_iter().map(f64::ln).collect(),
            features: model.features.iter().map(|f| logarithms(&f.conditional)).collect(),
        }
    }
}

fn ln_table(probabilities: &[f64], classes: usize) -> Vec<f64> {
    let mut table = vec![0.0; probabilities.len() + classes + WIDTH];
    vectorize!(|lanes| {
        for (ln, &p) in table.iter_mut().zip(probabilities) {
            *ln = lanes.ln(p);
        }
    });
    // A word that no class has shown is left out, like a level that was never seen.
    let unseen = |row: &&mut [f64]| row.iter().all(|&ln| ln == f64::NEG_INFINITY);
    table.chunks_exact_mut(classes).filter(unseen).for_each(|row| row.fill(0.0));
    table
}

/// One feature of a model, beside the column that it reads.
#[derive(Debug)]
pub(super) struct Term<'a> {
    pub(super) feature: &'a Feature,
    pub(super) column: &'a Column<'a>,
    logarithms: &'a [f64],
    /// Where the table's row begins for each of the column's levels, and then for a missing cell.
    pub(super) starts: Box<[usize]>,
}

/// A model, matched to some rows.
#[derive(Debug)]
pub(super) struct Scorer<'a> {
    pub(super) rows: usize,
    pub(super) ln_priors: &'a [f64],
    /// The features that are not ignored.
    pub(super) terms: Vec<Term<'a>>,
    /// Rows that are scored together, and rows that are worth a thread.
    pub(super) block_rows: usize,
    pub(super) chunk_rows: usize,
}

/// One block's scores.
pub(super) struct Scores<'a> {
    /// One column for each class, end to end.
    pub(super) columns: &'a mut [f64],
    /// Each row's best score.
    pub(super) peaks: &'a mut [f64],
}

impl<'a> Scorer<'a> {
    pub(super) fn new(
        model: &'a Model,
        logarithms: &'a Logarithms,
        features: &'a Features<'a>,
        rows: usize,
    ) -> Result<Self> {
        let classes = model.class_counts.len();
        let wanted = model.features.iter().map(|feature| &*feature.name);
        let given = features.names.iter().map(AsRef::as_ref);
        let found = positions(&Vec::from_iter(wanted), &Vec::from_iter(given));
        let mut terms = Vec::with_capacity(found.len());
        for ((feature, logarithms), at) in
            model.features.iter().zip(&logarithms.features).zip(found)
        {
            if !feature.is_ignored() {
                terms.push(Term::new(feature, logarithms, at.map(|at| &features.columns[at]))?);
            }
        }
        let chunk_rows = (CHUNK_TERMS / (features.cells_per_row() * classes)).max(1);
        let block_rows = (BLOCK_SCORES / classes).next_multiple_of(8 * WIDTH);
        let chunk_rows = chunk_rows.next_multiple_of(block_rows);
        Ok(Self { rows, ln_priors: &logarithms.priors, terms, block_rows, chunk_rows })
    }

    /// Scores a block. Each row's scores share an unknown constant, and are all −∞ if the row is
    /// impossible. A row that is not `wanted` may hold anything, and its scores mean nothing.
    pub(super) fn score<'room>(
        &self,
        block: Range<usize>,
        wanted: &dyn Fn(usize) -> bool,
        room: &'room mut Vec<f64>,
    ) -> Result<Scores<'room>> {
        let (rows, classes) = (block.len(), self.ln_priors.len());
        // Vectors that straddle cache lines take twice as long to store.
        room.resize(WIDTH + rows * (WIDTH + classes + 1), 0.0);
        let skip = room.as_ptr().align_offset(size_of::<[f64; WIDTH]>()).min(WIDTH);
        let (panel, rest) = room[skip..].split_at_mut(rows * WIDTH);
        let (columns, peaks) = rest[..rows * (classes + 1)].split_at_mut(rows * classes);
        // For each row, the sums from tables for a few neighbouring classes.
        let panel = panel.as_chunks_mut::<WIDTH>().0;
        vectorize!(|lanes| {
            for (index, columns) in columns.chunks_mut(rows * WIDTH).enumerate() {
                let first = index * WIDTH;
                panel.fill([0.0; WIDTH]);
                for term in &self.terms {
                    term.add_table(lanes, block.clone(), classes, first, panel);
                }
                for (lane, column) in columns.chunks_exact_mut(rows).enumerate().take(WIDTH) {
                    let ln_prior = self.ln_priors[first + lane];
                    for (score, sums) in column.iter_mut().zip(&*panel) {
                        *score = ln_prior + sums[lane];
                    }
                }
            }
            // Four columns at once share each load and store, and are fetched side by side.
            let mut gaussians = self.terms.iter().filter_map(Term::gaussian);
            loop {
                match [(); 4].map(|()| gaussians.next()) {
                    [Some(a), Some(b), Some(c), Some(d)] => {
                        add_gaussians(lanes, [a, b, c, d], block.clone(), columns)
                    }
                    rest => {
                        for one in rest.into_iter().flatten() {
                            add_gaussians(lanes, [one], block.clone(), columns);
                        }
                        break;
                    }
                }
            }
        });
        for term in &self.terms {
            term.add_family(block.clone(), columns)?;
        }
        vectorize!(|_| row_maxima(columns.chunks_exact(rows), peaks));
        for (at, peak) in peaks.iter_mut().enumerate() {
            if *peak < LOWEST_SAFE_SCORE && wanted(block.start + at) {
                let careful = self.row(block.start + at)?.scores();
                *peak = careful.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                let own = columns[at..].iter_mut().step_by(rows);
                own.zip(careful).for_each(|(old, new)| *old = new);
            }
        }
        Ok(Scores { columns, peaks })
    }
}

impl<'a> Term<'a> {
    fn new(
        feature: &'a Feature,
        logarithms: &'a [f64],
        column: Option<&'a Column<'a>>,
    ) -> Result<Self> {
        let classes = feature.counts.len();
        let term = |column, starts| Ok(Self { feature, column, logarithms, starts });
        let needed = match (&feature.conditional, column) {
            (
                Conditional::Categorical { levels, .. },
                Some(column @ Column::Categorical(labels)),
            ) => {
                let rows = positions(&labels.levels, levels).into_iter().chain([None]);
                return term(
                    column,
                    rows.map(|row| row.unwrap_or(levels.len()) * classes).collect(),
                );
            }
            (Conditional::Categorical { .. }, _) => "a column of labels".to_owned(),
            (Conditional::Multinomial { probabilities }, Some(column @ Column::Counts(block)))
                if block.width == probabilities.len() / classes =>
            {
                return term(column, Box::default());
            }
            (Conditional::Multinomial { probabilities }, _) => {
                format!("counts of {} words", probabilities.len() / classes)
            }
            (_, Some(column)) if column.numbers().is_some() => return term(column, Box::default()),
            _ => "a column of numbers".to_owned(),
        };
        Err(Error::invalid_data(format!("the classifier needs `{}` as {needed}", feature.name)))
    }

    /// A Gaussian feature's values, means and logarithms.
    #[inline(always)]
    fn gaussian(&self) -> Option<[&[f64]; 3]> {
        let Conditional::Gaussian { means, .. } = &self.feature.conditional else { return None };
        Some([self.column.numbers()?, means, self.logarithms])
    }

    /// Adds a table's logarithms for the classes from `first` on, one lane for each.
    #[inline(always)]
    pub(super) fn add_table(
        &self,
        lanes: Lanes,
        rows: Range<usize>,
        classes: usize,
        first: usize,
        panel: &mut [[f64; WIDTH]],
    ) {
        match self.column {
            Column::Categorical(labels) => {
                let (table, starts) = (&self.logarithms[first..], &*self.starts);
                let missing = starts.len() - 1;
                for (sums, &code) in panel.iter_mut().zip(&labels.codes[rows]) {
                    *sums = add(*sums, lanes_at(table, starts[missing.min(code as usize)]));
                }
            }
            Column::Counts(block) => {
                let table = &self.logarithms[first..];
                for (sums, row) in panel.iter_mut().zip(rows) {
                    let mut total = *sums;
                    for (word, count) in block.row(row) {
                        // A stored 0 must not meet ln 0.
                        if count > 0.0 {
                            let ln = lanes_at(table, word * classes);
                            total = std::array::from_fn(|c| lanes.mul_add(count, ln[c], total[c]));
                        }
                    }
                    *sums = total;
                }
            }
            Column::Gaussian(_) | Column::Family { .. } => {}
        }
    }

    /// Adds a family's log-densities to each class's column. Outside its support they are −∞.
    pub(super) fn add_family(&self, rows: Range<usize>, columns: &mut [f64]) -> Result<()> {
        let Conditional::Family { distributions } = &self.feature.conditional else {
            return Ok(());
        };
        let values = self.column.numbers().unwrap_or_default();
        let (values, support) = (&values[rows], distributions[0].family().support());
        let inside: Vec<bool> = values.iter().map(|&x| support.contains(x)).collect();
        let valid: Vec<f64> = values.iter().zip(&inside).filter(|x| *x.1).map(|x| *x.0).collect();
        for (column, distribution) in columns.chunks_exact_mut(values.len()).zip(distributions) {
            let found =
                if valid.is_empty() { Vec::new() } else { distribution.ln_densities(&valid)? };
            let mut found = found.into_iter();
            for ((score, x), &inside) in column.iter_mut().zip(values).zip(&inside) {
                let otherwise = if x.is_nan() { 0.0 } else { f64::NEG_INFINITY };
                *score += inside.then(|| found.next()).flatten().unwrap_or(otherwise);
            }
        }
        Ok(())
    }
}

/// Adds the log-densities of N Gaussian features to each class's column.
#[inline(always)]
fn add_gaussians<const N: usize>(
    lanes: Lanes,
    features: [[&[f64]; 3]; N],
    rows: Range<usize>,
    columns: &mut [f64],
) {
    for (class, column) in columns.chunks_exact_mut(rows.len()).enumerate() {
        let mut terms = [(&[][..], 0.0, 0.0, 0.0); N];
        for (term, [values, means, constants]) in terms.iter_mut().zip(features) {
            let values = &values[rows.start..][..column.len()];
            *term = (values, means[class], constants[2 * class], constants[2 * class + 1]);
        }
        for row in 0..column.len() {
            let mut score = column[row];
            for &(values, mean, slope, height) in &terms {
                let z = (values[row] - mean) * slope;
                score += if z.is_nan() { 0.0 } else { lanes.mul_add(-z, z, height) };
            }
            column[row] = score;
        }
    }
}

#[inline(always)]
fn lanes_at(table: &[f64], start: usize) -> [f64; WIDTH] {
    let cells = &table[start..start + WIDTH];
    std::array::from_fn(|lane| cells[lane])
}
