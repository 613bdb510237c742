//! One row, judged by comparing two classes feature by feature.
//!
//! Far from every mean, each class's −z²/2 is so large that their differences drown in rounding, or
//! it overflows. For two classes a and b, the difference −(zₐ − z_b)(zₐ + z_b)/2 does neither, given
//!
//!   zₐ − z_b = (x − μ_b)(σ_b − σₐ)/(σₐσ_b) + (μ_b − μₐ)/σₐ.

use std::fmt::Display;

use mle_core::text::{Number, list, sentence};
use mle_core::vector::{Lanes, WIDTH};
use mle_core::{Error, Result};

use super::features::infinite_cell;
use super::score::Scorer;
use super::{Conditional, Feature};

/// In this unit no z² overflows, and none that overflowed in plain units is lost.
const TINY_UNIT: f64 = 1e-305;
/// How many features an error names.
const MOST_CAUSES: usize = 5;

/// Why one class was chosen over another: the log-odds between them, in parts that add up.
///
/// A part above 0 speaks for `class`, and one of +∞ rules `rival` out.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation<'a, L> {
    /// The predicted class.
    pub class: &'a L,
    /// The class that it is compared with.
    pub rival: &'a L,
    /// ln P(class) − ln P(rival).
    pub prior: f64,
    /// The name of each feature in use, and ln P(cell | class) − ln P(cell | rival). That is 0 for a
    /// missing cell.
    pub features: Vec<(&'a str, f64)>,
}

/// What each feature of one row says of each class.
pub(super) struct Row<'s, 'a> {
    scorer: &'s Scorer<'a>,
    index: usize,
    /// For each term, the log-probability in each class. A Gaussian's is left at 0.
    plain: Vec<f64>,
}

impl<'a> Scorer<'a> {
    pub(super) fn row(&self, index: usize) -> Result<Row<'_, 'a>> {
        let classes = self.ln_priors.len();
        let mut plain = vec![0.0; self.terms.len() * classes];
        for (term, scores) in self.terms.iter().zip(plain.chunks_exact_mut(classes)) {
            let Feature { name, conditional, .. } = term.feature;
            let x = term.column.numbers().map_or(f64::NAN, |values| values[index]);
            if let Conditional::Family { distributions } = conditional {
                let (kind, support) =
                    (distributions[0].family().name(), distributions[0].family().support());
                if !(x.is_nan() || support.contains(x)) {
                    let cause = format!(
                        "`{name}` is {}, but each value of `{kind}` is {support}",
                        Number(x)
                    );
                    return Err(Error::invalid_data(cause).at_row(index));
                }
                term.add_family(index..index + 1, scores)?;
            } else if x.is_infinite() {
                return Err(infinite_cell(name, x, index));
            } else if term.column.numbers().is_none() {
                for (at, scores) in scores.chunks_mut(WIDTH).enumerate() {
                    let mut panel = [[0.0; WIDTH]];
                    term.add_table(
                        Lanes::SCALAR,
                        index..index + 1,
                        classes,
                        at * WIDTH,
                        &mut panel,
                    );
                    scores.copy_from_slice(&panel[0][..scores.len()]);
                }
            }
        }
        Ok(Row { scorer: self, index, plain })
    }
}

impl<'a> Row<'_, 'a> {
    /// Each class's log-odds against the best. All are −∞ if the row is impossible.
    pub(super) fn scores(&self) -> Vec<f64> {
        let classes = 0..self.scorer.ln_priors.len();
        let possible = |class: &usize| self.veto(*class).is_none();
        let Some(best) = self.best_of(classes.clone().filter(possible)) else {
            return vec![f64::NEG_INFINITY; classes.len()];
        };
        let score =
            |class| if possible(&class) { self.log_odds(class, best) } else { f64::NEG_INFINITY };
        // Only rounding can put a class above the best, and it must not do so by ∞.
        classes.map(|class| score(class).min(0.0)).collect()
    }

    /// The likeliest class but `class`.
    pub(super) fn runner_up(&self, class: usize) -> usize {
        let others = (0..self.scorer.ln_priors.len()).filter(|&other| other != class);
        let possible = others.filter(|&other| self.veto(other).is_none());
        self.best_of(possible).unwrap_or(usize::from(class == 0))
    }

    fn best_of(&self, classes: impl Iterator<Item = usize>) -> Option<usize> {
        classes.reduce(|best, class| if self.log_odds(class, best) > 0.0 { class } else { best })
    }

    /// What gives a class probability 0, if anything does: a feature's name, or else its prior.
    fn veto(&self, class: usize) -> Option<Option<&'a str>> {
        let scores = self.plain.iter().skip(class).step_by(self.scorer.ln_priors.len());
        match self.scorer.terms.iter().zip(scores).find(|(_, ln)| **ln == f64::NEG_INFINITY) {
            Some((term, _)) => Some(Some(&term.feature.name)),
            None => (self.scorer.ln_priors[class] == f64::NEG_INFINITY).then_some(None),
        }
    }

    /// ln P(a | row) − ln P(b | row), for two possible classes.
    fn log_odds(&self, a: usize, b: usize) -> f64 {
        let mut features: f64 = self.parts(a, b).map(|(_, part)| part).sum();
        if features.is_nan() {
            // Parts overflowed in both directions.
            let tiny: f64 = self.scaled_parts(a, b, TINY_UNIT).map(|(_, part)| part).sum();
            features = tiny / TINY_UNIT / TINY_UNIT;
        }
        self.scorer.ln_priors[a] - self.scorer.ln_priors[b] + features
    }

    /// Each feature's ln P(cell | a) − ln P(cell | b).
    fn parts(&self, a: usize, b: usize) -> impl Iterator<Item = (&'a str, f64)> {
        let both = self.scaled_parts(a, b, 1.0).zip(self.scaled_parts(a, b, TINY_UNIT));
        both.map(|((name, plain), (_, tiny))| {
            (name, if plain.is_nan() { tiny / TINY_UNIT / TINY_UNIT } else { plain + 0.0 })
        })
    }

    /// The same, times unit².
    fn scaled_parts(&self, a: usize, b: usize, unit: f64) -> impl Iterator<Item = (&'a str, f64)> {
        let plain = self.plain.chunks_exact(self.scorer.ln_priors.len());
        self.scorer.terms.iter().zip(plain).map(move |(term, scores)| {
            let x = term.column.numbers().map_or(f64::NAN, |values| values[self.index]);
            let part = match &term.feature.conditional {
                Conditional::Gaussian { means, std_devs } if !x.is_nan() => {
                    normal_log_odds(x, (means[a], std_devs[a]), (means[b], std_devs[b]), unit)
                }
                _ => (scores[a] - scores[b]) * unit * unit,
            };
            (&*term.feature.name, part)
        })
    }

    pub(super) fn explain<L>(&self, classes: &'a [L], a: usize, b: usize) -> Explanation<'a, L> {
        Explanation {
            class: &classes[a],
            rival: &classes[b],
            prior: self.scorer.ln_priors[a] - self.scorer.ln_priors[b],
            features: self.parts(a, b).collect(),
        }
    }

    /// Why the row has no prediction.
    pub(super) fn impossible(&self, classes: &[impl Display]) -> Error {
        let mut causes: Vec<(Option<&str>, Vec<String>)> = Vec::new();
        for (index, class) in classes.iter().enumerate() {
            let veto = self.veto(index).flatten();
            match causes.iter_mut().find(|(cause, _)| *cause == veto) {
                Some((_, ruled_out)) => ruled_out.push(class.to_string()),
                None => causes.push((veto, vec![class.to_string()])),
            }
        }
        let phrase = |(veto, ruled_out): &(Option<&str>, Vec<String>)| {
            let cause = veto.map_or("a prior of 0".to_owned(), |name| format!("its `{name}`"));
            match ruled_out.len() {
                ..=MOST_CAUSES => format!("{cause} rules out {}", list(ruled_out)),
                count => format!("{cause} rules out {count} classes"),
            }
        };
        let mut phrases: Vec<String> = causes.iter().take(MOST_CAUSES).map(phrase).collect();
        phrases.extend((causes.len() > MOST_CAUSES).then(|| "other features the rest".to_owned()));
        Error::invalid_data(format!("the row is impossible in every class: {}", sentence(phrases)))
            .at_row(self.index)
            .with_remedy("fit with smoothing, so that no count of 0 rules a class out")
    }
}

/// ln φ(x; a) − ln φ(x; b), times unit², for two normals that are each a mean and a standard deviation.
fn normal_log_odds(x: f64, a: (f64, f64), b: (f64, f64), unit: f64) -> f64 {
    let (sign, narrow, wide) = if a.1 <= b.1 { (1.0, a, b) } else { (-1.0, b, a) };
    let [z_narrow, z_wide] =
        [narrow, wide].map(|(mean, std_dev)| (x * unit - mean * unit) / std_dev);
    let excess = (wide.1 - narrow.1) / narrow.1;
    // The formula cancels in its turn once the widths are far apart.
    let gap = if excess > 1.0 {
        z_narrow - z_wide
    } else {
        z_wide * excess + (wide.0 - narrow.0) * unit / narrow.1
    };
    sign * (excess.ln_1p() * unit * unit - 0.5 * gap * (z_narrow + z_wide))
}
