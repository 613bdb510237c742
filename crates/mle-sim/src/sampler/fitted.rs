//! Samplers for what `mle-models` fits.

use mle_core::{Domain, Error, Parameter, Result};
use mle_models::naive_bayes::{Classifier, Conditional, Feature, Label};
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity};
use mle_models::regression::{Family, Predictors, RegressionModel};
use rand::rngs::Xoshiro256PlusPlus;

use super::choice::Choice;
use super::counts::{binomial, poisson};
use super::variates::{drawn, normal, uniform};
use super::{Fill, Sampler, inverse, rows};
use crate::Seed;

/// One of several places by its weight, moved by some noise.
fn jittered(
    weights: &[f64],
    noise: fn(Seed, &mut [f64]),
    place: impl Fn(usize, f64) -> f64 + Send + Sync + 'static,
) -> Sampler {
    let choice = Choice::new(weights);
    let fill = move |seed: Seed, out: &mut [f64]| {
        noise(seed.child(0), out);
        let uniforms = drawn(out.len(), |out| uniform(seed.child(1), out));
        out.iter_mut().zip(uniforms).for_each(|(x, u)| *x = place(choice.at(u), *x));
    };
    Sampler::of(1, Box::new(fill))
}

/// A bin by its count, and then evenly within it.
impl From<&Histogram> for Sampler {
    fn from(histogram: &Histogram) -> Self {
        let edges = histogram.edges().to_vec();
        let place = move |bin: usize, u| edges[bin] + u * (edges[bin + 1] - edges[bin]);
        jittered(histogram.counts(), uniform, place)
    }
}

/// One of the values, plus its kernel's noise.
impl From<&KernelDensity> for Sampler {
    fn from(kernel: &KernelDensity) -> Self {
        let (values, bandwidth) = (kernel.values().to_vec(), kernel.bandwidth());
        jittered(kernel.frequencies(), normal, move |index, z| values[index] + bandwidth * z)
    }
}

/// One of the steps. It is `InvalidArgument` if censoring hides where some of the mass lies.
impl TryFrom<&Empirical> for Sampler {
    type Error = Error;

    fn try_from(empirical: &Empirical) -> Result<Self> {
        if empirical.unplaced_mass() > 1e-12
            || empirical.steps().any(|step| step.start != step.value)
        {
            return Err(Error::invalid_argument(
                "censoring hides where some of the empirical distribution's mass lies",
            )
            .with_remedy("fit a family, and draw from that"));
        }
        let (values, masses): (Vec<f64>, Vec<f64>) =
            empirical.steps().map(|step| (step.value, step.mass)).unzip();
        let choice = Choice::new(&masses);
        Ok(Self::of(1, inverse::by(move |u| values[choice.at(u)])))
    }
}

impl Sampler {
    /// Labelled rows from naive Bayes: the index of a class, and then each feature that is not
    /// ignored. A categorical feature is the index of its level. A block of counts has a column for
    /// each word, and shares `words` among them.
    ///
    /// # Errors
    /// `InvalidArgument` for a block of counts without `words`.
    pub fn labelled<L: Label>(classifier: &Classifier<L>, words: Option<u32>) -> Result<Self> {
        let row_of = |class: usize| {
            let label = Self::of(1, Box::new(move |_, out| out.fill(class as f64)));
            let used = classifier.features().iter().filter(|feature| !feature.is_ignored());
            let features = used.map(|feature| Self::of_feature(feature, class, words));
            [Ok(label)].into_iter().chain(features).collect::<Result<_>>().map(rows::side_by_side)
        };
        let classes: Vec<Self> =
            (0..classifier.classes().len()).map(row_of).collect::<Result<_>>()?;
        Ok(Self::of(classes[0].columns, rows::one_of(&classifier.priors(), classes)))
    }

    fn of_feature(feature: &Feature, class: usize, words: Option<u32>) -> Result<Self> {
        let Feature { name, counts, conditional, .. } = feature;
        let own =
            |all: &[f64]| all[class..].iter().step_by(counts.len()).copied().collect::<Vec<_>>();
        match (conditional, words) {
            (Conditional::Categorical { probabilities, .. }, _) => {
                Ok(Self::of(1, inverse::index(&own(probabilities))))
            }
            (Conditional::Multinomial { probabilities }, Some(words)) => {
                Ok(rows::multinomial(own(probabilities), words))
            }
            _ => Self::new(&feature.distribution(class).ok_or_else(|| {
                Error::invalid_argument(format!("`{name}` does not say how many words a row has"))
                    .with_remedy("give the number of words")
            })?),
        }
    }

    /// A regression's responses at these predictors. One draw has a column for each row of `x`, and
    /// is NaN where that row holds NaN. `sizes` are the trials of a binomial response, or the
    /// precisions of a normal one, and are otherwise 1.
    ///
    /// # Errors
    /// Those of [`RegressionModel::predict`]; `InvalidData` for no rows or an impossible size; and
    /// `InvalidArgument` for sizes that the family does not take.
    pub fn responses<'a>(
        model: &RegressionModel,
        x: impl Into<Predictors<'a>>,
        offset: Option<&[f64]>,
        sizes: Option<&[f64]>,
    ) -> Result<Self> {
        let x = x.into();
        let (means, rows) = (model.predict(&x, offset)?, x.rows());
        let sizes = checked_sizes(model.family(), rows, sizes)?;
        let fill: Fill = match (model.family(), model.std_dev()) {
            (_, Some(std_dev)) => Box::new(move |seed, out| {
                normal(seed, out);
                for (z, (mean, precision)) in out.iter_mut().zip(means.iter().zip(&sizes).cycle()) {
                    *z = mean + *z * std_dev / precision.sqrt();
                }
            }),
            (Family::Binomial(_), _) => {
                each(rows, move |row, rng| binomial(sizes[row], means[row], rng))
            }
            (Family::Poisson, _) => each(rows, move |row, rng| poisson(means[row], rng)),
            (Family::Multinomial, _) => {
                let table = model.probabilities(&x, offset)?;
                each(rows, move |row, rng| {
                    let mut u: f64 = rand::RngExt::random(rng);
                    let class = table.row(row).iter().position(|p| {
                        u -= p;
                        u < 0.0
                    });
                    // Rounding may leave a sliver to no class. The likeliest takes it.
                    class.map_or(means[row], |class| class as f64)
                })
            }
            (family, _) => {
                return Err(Error::invalid_argument(format!(
                    "{} cannot be sampled",
                    family.title()
                )));
            }
        };
        Ok(Self::of(rows, fill))
    }
}

fn each(
    rows: usize,
    draw: impl Fn(usize, &mut Xoshiro256PlusPlus) -> f64 + Send + Sync + 'static,
) -> Fill {
    Box::new(move |seed, out| {
        let mut rng = seed.rng();
        out.iter_mut().zip((0..rows).cycle()).for_each(|(y, row)| *y = draw(row, &mut rng));
    })
}

fn checked_sizes(family: Family, rows: usize, sizes: Option<&[f64]>) -> Result<Vec<f64>> {
    if rows == 0 {
        return Err(Error::invalid_data("there are no rows to draw responses at"));
    }
    let Some(sizes) = sizes else { return Ok(vec![1.0; rows]) };
    let size = match family {
        Family::Normal => Parameter::new("precision", Domain::POSITIVE),
        Family::Binomial(_) => Parameter::new("trials", Domain::Whole),
        _ => {
            let title = family.title();
            return Err(Error::invalid_argument(format!("{title} takes no trials or precisions")));
        }
    };
    if sizes.len() != rows {
        return Err(Error::invalid_data(format!(
            "there are {} sizes for {rows} rows",
            sizes.len()
        )));
    }
    for (row, &value) in sizes.iter().enumerate() {
        if !(value.is_nan() || value == 0.0 && family != Family::Normal) {
            size.check(value).map_err(|error| Error::invalid_data(error.cause()).at_row(row))?;
        }
    }
    Ok(sizes.to_vec())
}
