//! New samples for naive Bayes.

use std::sync::Arc;

use mle_core::{Domain, Error, Result};
use mle_models::naive_bayes::{
    Classifier, Conditional, Feature, Features, Label, Labels, NaiveBayes,
};

use super::{MOST_VALUES, Refit, Refitter, Scheme, refusal, resampler, total};
use crate::{Sampler, Seed};

/// A naive Bayes classifier with the rows that it was fitted to, which the bootstrap needs.
#[derive(Clone, Debug)]
pub struct ClassifierFit<'a, L = String> {
    classifier: Classifier<L>,
    rows: Arc<(Features<'a>, Labels<'a, L>)>,
    /// They are 0 where the class is missing.
    frequencies: Vec<f64>,
}

impl<'a, L: Label> ClassifierFit<'a, L> {
    /// Fits the rows, each as often as its frequency says.
    ///
    /// # Errors
    /// Those of [`NaiveBayes::fit`], and `InvalidData` for a frequency that is not whole.
    pub fn new(
        options: NaiveBayes,
        features: Features<'a>,
        classes: Labels<'a, L>,
        frequencies: Option<&[f64]>,
    ) -> Result<Self> {
        let frequencies = labelled_frequencies(classes.codes(), frequencies)?;
        Self::of(options, Arc::new((features, classes)), frequencies)
    }

    fn of(
        options: NaiveBayes,
        rows: Arc<(Features<'a>, Labels<'a, L>)>,
        frequencies: Vec<f64>,
    ) -> Result<Self> {
        let classifier = options.fit_weighted(&rows.0, &rows.1, &frequencies)?;
        Ok(Self { classifier, rows, frequencies })
    }

    /// The fitted classifier.
    pub fn classifier(&self) -> &Classifier<L> {
        &self.classifier
    }
}

/// Whole frequencies for the rows that have a class, and 0 for the others.
pub(crate) fn labelled_frequencies(
    classes: &[u32],
    frequencies: Option<&[f64]>,
) -> Result<Vec<f64>> {
    total(classes.len(), frequencies)?;
    let frequency = |(row, &class): (usize, &u32)| match class {
        Labels::MISSING => 0.0,
        _ => frequencies.map_or(1.0, |frequencies| frequencies[row]),
    };
    Ok(classes.iter().enumerate().map(frequency).collect())
}

/// New rows from a classifier, ready to be fitted or predicted. Features that it ignores are left out.
///
/// # Errors
/// `InvalidArgument` if it has a block of counts, for which there is [`Sampler::labelled`].
pub fn labelled_rows<L: Label>(
    classifier: &Classifier<L>,
    count: usize,
    seed: Seed,
) -> Result<(Features<'static>, Labels<'static, L>)> {
    let sampler = Sampler::labelled(classifier, None)?;
    let mut columns = sampler.by_column(sampler.draw(count, seed)).into_iter();
    let codes = |column: Vec<f64>| column.into_iter().map(|code| code as u32).collect::<Vec<_>>();
    let classes = Labels::from_codes(
        codes(columns.next().unwrap_or_default()),
        classifier.classes().to_vec(),
    )?;
    let mut features = Features::new();
    for (feature, column) in classifier.features().iter().filter(|f| !f.is_ignored()).zip(columns) {
        features = match &feature.conditional {
            Conditional::Categorical { levels, .. } => features
                .categorical(feature.name.clone(), Labels::from_codes(codes(column), levels)?),
            Conditional::Family { distributions } => {
                let (family, values) = (distributions[0].family(), distributions[0].values());
                let named = family.parameters().iter().zip(values);
                let known = named.filter(|(parameter, _)| parameter.domain == Domain::Whole);
                let known: Vec<f64> = known.map(|(_, &value)| value).collect();
                features.family_knowing(feature.name.clone(), family, &known, column)
            }
            _ => features.gaussian(feature.name.clone(), column),
        };
    }
    Ok((features, classes))
}

/// A replicate fails if it lacks a class or a level, since it then has other parameters. The
/// parametric scheme is refused if cells are missing, or for a block of counts.
impl<L: Label + Send + Sync> Refit for ClassifierFit<'_, L> {
    fn names(&self) -> Vec<String> {
        self.classifier.summary().parameters.into_iter().map(|p| p.name.into_owned()).collect()
    }

    fn estimates(&self) -> Vec<f64> {
        self.classifier.summary().estimates()
    }

    fn refitter(&self, scheme: Scheme) -> Result<Refitter<'_, Self>> {
        let (options, size) = (self.classifier.options(), self.estimates().len());
        let complete = move |fit: Self| match fit.estimates().len() == size {
            true => Ok(fit),
            false => Err(Error::not_identified("the new sample lacks a class or a level")),
        };
        if scheme == Scheme::Nonparametric {
            let resample = resampler(self.frequencies.len(), Some(&self.frequencies))?;
            return Ok(Box::new(move |seed| {
                complete(Self::of(options, self.rows.clone(), resample(seed))?)
            }));
        }
        let (n, features) = (self.frequencies.iter().sum::<f64>(), self.classifier.features());
        for Feature { name, counts, conditional, .. } in features.iter().filter(|f| !f.is_ignored())
        {
            if matches!(conditional, Conditional::Multinomial { .. }) {
                return Err(refusal(format!("it does not say how many words `{name}` has")));
            } else if counts.iter().sum::<f64>() != n {
                return Err(refusal(format!("it does not say where `{name}` is missing")));
            }
        }
        if n > self.frequencies.len() as f64 && n * features.len() as f64 > MOST_VALUES {
            return Err(refusal("the frequencies stand for too many rows to draw one by one"));
        }
        Ok(Box::new(move |seed| {
            let (features, classes) = labelled_rows(&self.classifier, n as usize, seed)?;
            complete(Self::new(options, features, classes, None)?)
        }))
    }
}
