//! From statistics to estimates, or to the reason why there are none.

use std::f64::consts::TAU;

use mle_core::text::Number;
use mle_core::vector::sums;
use mle_core::{Bernoulli, Error, Estimator, Moments, Result, Sample, vectorize};

use super::classifier::{Classifier, Conditional, Feature, Model};
use super::tally::Sums;
use super::{Label, NaiveBayes, Statistics};

/// The squares of smaller differences than this lose digits to underflow.
const SMALLEST_SCALE: f64 = 1e-140;
/// Rows of a table that are turned into probabilities together.
const PIECE_ROWS: usize = 128;

impl NaiveBayes {
    /// The classifier that some statistics give.
    ///
    /// # Errors
    /// - `NoMaximum` if a Gaussian feature has no variance in a class, or a family no maximum there.
    /// - `NotIdentified` if a feature is missing throughout a class.
    /// - `InvalidData` for fewer than two classes, or numbers too large or small to square.
    /// - `InvalidArgument` for an option out of range.
    pub fn estimate<L: Label>(&self, statistics: Statistics<L>) -> Result<Classifier<L>> {
        self.check()?;
        statistics.check()?;
        let Statistics { classes, names, levels, tally } = statistics.observed();
        let class_names: Vec<String> = classes.iter().map(L::to_string).collect();
        if classes.len() < 2 {
            return Err(Error::invalid_data(match class_names.first() {
                Some(class) => format!("every row is of class `{class}`"),
                None => "there are no rows to fit".to_owned(),
            })
            .with_remedy("give rows of at least two classes"));
        }
        let mut features = Vec::with_capacity(names.len());
        for ((name, levels), sums) in names.into_iter().zip(levels).zip(tally.features) {
            let estimation = Estimation { options: self, classes: &class_names, name };
            features.push(estimation.feature(levels, sums)?);
        }
        let model =
            Model { options: *self, class_counts: tally.class_counts, priors: None, features };
        Classifier::new(classes, model)
    }
}

/// The estimation of one feature.
struct Estimation<'a> {
    options: &'a NaiveBayes,
    classes: &'a [String],
    name: String,
}

/// A feature's distributions, and the log-likelihood of its cells under them if that is known.
type Fitted = (Conditional, Option<f64>);

impl Estimation<'_> {
    fn feature(self, levels: Option<Vec<String>>, sums: Sums) -> Result<Feature> {
        let counts = match &sums {
            Sums::Gaussian(moments) => moments.iter().map(|moments| moments.count).collect(),
            Sums::Table(table) => class_totals(table, self.classes.len()),
            Sums::Family(all) => {
                all.iter().map(|own| own.as_ref().map_or(0.0, Estimator::count)).collect()
            }
        };
        let (conditional, log_likelihood) = match (sums, levels) {
            _ if counts.iter().all(|&count| count == 0.0) => (Conditional::Empty, Some(0.0)),
            (_, Some(mut levels)) if levels.len() == 1 => {
                (Conditional::Constant { value: levels.swap_remove(0) }, Some(0.0))
            }
            (Sums::Table(table), levels) => self.table(table, &counts, levels)?,
            (Sums::Family(estimators), _) => self.family(estimators)?,
            (Sums::Gaussian(moments), _) => self.gaussian(&moments)?,
        };
        Ok(Feature { name: self.name, counts, log_likelihood, conditional })
    }

    fn table(
        &self,
        mut table: Vec<f64>,
        totals: &[f64],
        levels: Option<Vec<String>>,
    ) -> Result<Fitted> {
        let (alpha, classes) = (self.options.smoothing, totals.len());
        let added = alpha * (table.len() / classes) as f64;
        if let Some(class) = totals.iter().position(|total| total + added == 0.0) {
            return Err(self.absent(class).with_remedy("leave the feature out, or use smoothing"));
        }
        if !totals.iter().all(|total| (total + added).is_finite()) {
            return Err(self.out_of_range("large"));
        }
        // Repeating the denominators lets the division run along the table, and vectorise.
        let denominators = totals.iter().map(|total| total + added).collect::<Vec<_>>();
        let denominators = denominators.repeat(PIECE_ROWS.min(table.len() / classes));
        let (mut shares, mut log_likelihood) = (denominators.clone(), 0.0);
        vectorize!(|lanes| {
            for counts in table.chunks_mut(shares.len()) {
                for ((p, count), total) in shares.iter_mut().zip(&*counts).zip(&denominators) {
                    *p = (count + alpha) / total;
                }
                log_likelihood += sums(
                    [counts, &shares],
                    #[inline(always)]
                    |[count, p]| [if count > 0.0 { count * lanes.ln(p) } else { 0.0 }],
                )[0];
                counts.copy_from_slice(&shares[..counts.len()]);
            }
        });
        let probabilities = table;
        let conditional = match levels {
            Some(levels) => Conditional::Categorical { levels, probabilities },
            None => Conditional::Multinomial { probabilities },
        };
        Ok((conditional, Some(log_likelihood)))
    }

    fn gaussian(&self, moments: &[Moments]) -> Result<Fitted> {
        let present = || moments.iter().filter(|class| class.count > 0.0);
        let all = present().copied().fold(Moments::default(), Moments::merged);
        if !all.spread.is_finite() {
            return Err(self.out_of_range("large"));
        }
        let underflows = |class: &Moments| {
            let scale = class.mean.abs().max(class.variance().sqrt());
            0.0 < scale && scale < SMALLEST_SCALE
        };
        if present().any(underflows) {
            return Err(self.out_of_range("small"));
        }
        if all.spread == 0.0 {
            return Ok(constant(all.mean));
        }
        if let Some(class) = moments.iter().position(|class| class.count == 0.0) {
            return Err(self.absent(class));
        }
        let total = |part: fn(&Moments) -> f64| moments.iter().map(part).sum::<f64>();
        let pooled = total(|class| class.spread) / total(|class| class.count);
        let share = self.options.shrinkage;
        let (mut std_devs, mut log_likelihood) = (Vec::with_capacity(moments.len()), 0.0);
        for (class, own) in self.classes.iter().zip(moments) {
            let variance = (1.0 - share) * own.variance() + share * pooled;
            if !(variance > 0.0) {
                return Err(self.no_variance(class, own, pooled));
            }
            log_likelihood -= 0.5 * (own.count * (TAU * variance).ln() + own.spread / variance);
            std_devs.push(variance.sqrt());
        }
        let means = moments.iter().map(|class| class.mean).collect();
        Ok((Conditional::Gaussian { means, std_devs }, Some(log_likelihood)))
    }

    fn family(&self, estimators: Vec<Option<Estimator>>) -> Result<Fitted> {
        let mut ends =
            estimators.iter().flatten().flat_map(|e| [e.statistics().min, e.statistics().max]);
        if let Some(first) = ends.next().filter(|&first| ends.all(|end| end == first)) {
            return Ok(constant(first));
        }
        let (mut distributions, mut log_likelihood) = (Vec::new(), Some(0.0));
        for (class, estimator) in estimators.into_iter().enumerate() {
            let subject = format!("`{}` in class `{}`:", self.name, self.classes[class]);
            let mut estimator = estimator.ok_or_else(|| self.absent(class))?;
            let solution = estimator.solution().map_err(|error| error.preceded_by(&subject))?;
            let (mut own, mut fitted) = (solution.log_likelihood, estimator.estimate()?);
            if self.options.smoothing > 0.0 && fitted.family().downcast::<Bernoulli>().is_some() {
                let (n, share) = (estimator.count(), fitted.mean());
                let counted = |counts: [f64; 2]| Sample::new(&[0.0, 1.0]).weighted(counts.to_vec());
                estimator.update(counted([self.options.smoothing; 2]))?;
                fitted = estimator.estimate()?;
                own = Some(fitted.log_likelihood(counted([n * (1.0 - share), n * share]))?);
            }
            distributions.push(fitted);
            log_likelihood = log_likelihood.zip(own).map(|(sum, own)| sum + own);
        }
        Ok((Conditional::Family { distributions }, log_likelihood))
    }

    fn no_variance(&self, class: &str, own: &Moments, pooled: f64) -> Error {
        let fact = match own.count {
            1.0 => format!("class `{class}` has only one row with a `{}`", self.name),
            _ => format!("`{}` is always {} in class `{class}`", self.name, Number(own.mean)),
        };
        Error::no_maximum(format!(
            "{fact}, so the likelihood grows without bound as the variance there falls to 0"
        ))
        .with_remedy(if pooled > 0.0 {
            "use shrinkage toward the feature's pooled variance, make the feature categorical, or \
             leave it out"
        } else {
            "no class has a variance to share, so make the feature categorical, or leave it out"
        })
    }

    fn absent(&self, class: usize) -> Error {
        Error::not_identified(format!(
            "`{}` has no value in any row of class `{}`, so every distribution fits it there",
            self.name, self.classes[class]
        ))
        .with_remedy("leave the feature out")
    }

    fn out_of_range(&self, size: &str) -> Error {
        let cause = format!("the sums of `{}` are too {size} for floating point", self.name);
        Error::invalid_data(cause).with_remedy("give it, or the frequencies, in other units")
    }
}

fn constant(value: f64) -> Fitted {
    (Conditional::Constant { value: Number(value).to_string() }, Some(0.0))
}

/// Each class's sum over the rows of a table.
pub(super) fn class_totals(table: &[f64], classes: usize) -> Vec<f64> {
    let mut partial = vec![0.0; 8 * classes];
    for piece in table.chunks(partial.len()) {
        partial.iter_mut().zip(piece).for_each(|(sum, count)| *sum += count);
    }
    (0..classes).map(|class| partial[class..].iter().step_by(classes).sum()).collect()
}
