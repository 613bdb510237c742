//! Simulation studies: how an estimator does when the truth is known.

use std::fmt;

use mle_core::{Distribution, Error, Result, Sample, text};
use mle_optim::{Fitted, Fitter, IntervalKind, aligned};

use crate::replicates::{cell, mean_and_std_dev};
use crate::{Failures, Replicates, Sampler, Seed};

/// A truth, and the sizes of the samples that are drawn from it.
///
/// ```
/// use mle_optim::prelude::*;
/// use mle_sim::{Seed, Study};
///
/// let study = Study::new(&Gamma::new(2.0, 0.5)?)?.sizes([10, 100]).replicates(500);
/// let findings = study.fit(&Fitter::new(Gamma), IntervalKind::Profile, 0.95, Seed(1))?;
/// let [small, large] = &findings.sizes[..] else { unreachable!() };
/// assert!(small.of("shape")?.bias.value > large.of("shape")?.bias.value);
/// println!("{findings}");
/// # Ok::<(), Error>(())
/// ```
pub struct Study<'a, D = Sample<'static>> {
    generate: Box<dyn Fn(usize, Seed) -> Result<D> + Sync + 'a>,
    targets: Vec<(String, f64)>,
    sizes: Vec<usize>,
    replicates: usize,
}

/// What an estimator says of one target, in one replicate.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    target: String,
    label: String,
    estimate: f64,
    interval: Option<(f64, f64)>,
}

impl Outcome {
    /// An estimate of the target of this name.
    pub fn new(target: impl Into<String>, estimate: f64) -> Self {
        let target = target.into();
        Self { label: target.clone(), target, estimate, interval: None }
    }

    /// Adds an interval, whose coverage is then reported. An end may be infinite.
    pub fn within(self, lower: f64, upper: f64) -> Self {
        Self { interval: Some((lower, upper)), ..self }
    }

    /// Reports it under this label, to tell several estimators of one target apart.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }
}

/// What a study finds. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Findings {
    /// The samples drawn at each size, failures included.
    pub replicates: usize,
    /// What repeats them.
    pub seed: Seed,
    /// The results at each size.
    pub sizes: Vec<AtSize>,
}

/// A study's results at one sample size.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct AtSize {
    /// The size.
    pub n: usize,
    /// How each of the estimator's outcomes did, over the replicates that succeeded.
    pub performances: Vec<Performance>,
    /// The other replicates.
    pub failures: Failures,
}

/// How well one target is estimated.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Performance {
    /// The outcome's label, which is its target's name unless it was given another.
    pub label: String,
    /// The target's true value.
    pub truth: f64,
    /// The mean error.
    pub bias: Measured,
    /// The root of the mean squared error.
    pub rmse: Measured,
    /// The share of the intervals that hold the truth, if there were intervals.
    pub coverage: Option<Measured>,
}

/// A figure from a simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Measured {
    /// The figure.
    pub value: f64,
    /// Its Monte Carlo standard error, which falls as 1 / √replicates.
    pub error: f64,
}

impl Measured {
    /// The mean of some replicates' values.
    pub fn mean_of(values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        let (value, std_dev) = mean_and_std_dev(&values);
        Self { value, error: std_dev / (values.len() as f64).sqrt() }
    }
}

impl Study<'_> {
    /// Samples are drawn from `truth`, and its parameters are the targets. There are 1,000 of size
    /// 100, unless that is changed.
    ///
    /// # Errors
    /// As for [`Sampler::new`].
    pub fn new(truth: &Distribution) -> Result<Self> {
        let sampler = Sampler::new(truth)?;
        Ok(Self::generating(move |n, seed| Ok(sampler.draw_sample(n, seed))).targets(truth))
    }

    /// Studies the maximum-likelihood estimate of each free parameter, and its interval.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn fit(
        &self,
        fitter: &Fitter,
        kind: IntervalKind,
        level: f64,
        seed: Seed,
    ) -> Result<Findings> {
        self.run(seed, |sample, _| {
            let fit = fitter.fit(sample)?;
            let outcome = |name: &str| {
                let found = match kind {
                    IntervalKind::Wald => fit.wald_interval(name, level)?,
                    IntervalKind::Profile => fit.profile_interval(name, level)?,
                };
                Ok(Outcome::new(name, found.estimate).within(found.lower, found.upper))
            };
            let free = fit.summary().parameters.iter().filter(|parameter| !parameter.fixed);
            free.map(|parameter| outcome(&parameter.name)).collect::<Result<Vec<_>>>()
        })
    }
}

impl<'a, D> Study<'a, D> {
    /// Data of any kind, made from a size and a seed. Name the true values with [`target`](Self::target).
    pub fn generating(generate: impl Fn(usize, Seed) -> Result<D> + Sync + 'a) -> Self {
        let generate = Box::new(generate);
        Self { generate, targets: Vec::new(), sizes: vec![100], replicates: 1000 }
    }

    /// Adds something to be estimated, with its true value, or replaces the one of that name.
    pub fn target(mut self, name: impl Into<String>, truth: f64) -> Self {
        let name = name.into();
        self.targets.retain(|target| target.0 != name);
        self.targets.push((name, truth));
        self
    }

    /// Makes each parameter of this distribution a target.
    pub fn targets(self, truth: &Distribution) -> Self {
        let named = truth.family().parameters().iter().zip(truth.values());
        named.fold(self, |study, (parameter, &value)| study.target(&*parameter.name, value))
    }

    /// Sets the sample sizes. The results at one size do not depend on the others.
    pub fn sizes(self, sizes: impl IntoIterator<Item = usize>) -> Self {
        Self { sizes: sizes.into_iter().collect(), ..self }
    }

    /// Sets how many samples are drawn at each size.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Applies `estimator` to every sample. It also gets a seed of its own, for a bootstrap, say. A
    /// replicate fails if it gives an error, or NaN.
    ///
    /// # Errors
    /// `InvalidArgument` for a number of replicates out of range, an unknown target, or outcomes
    /// whose labels differ from one replicate to the next.
    pub fn run<O: Into<Vec<Outcome>>>(
        &self,
        seed: Seed,
        estimator: impl Fn(D, Seed) -> Result<O> + Sync,
    ) -> Result<Findings> {
        let at_size = |&n: &usize| {
            let replicate = |seed: Seed| {
                let data = (self.generate)(n, seed.child(0))?;
                numbers_only(estimator(data, seed.child(1))?.into())
            };
            let Replicates { results, failures } =
                Replicates::run(self.replicates, seed.child(n), replicate)?;
            Ok(AtSize { n, performances: self.performances(&results)?, failures })
        };
        let sizes = self.sizes.iter().map(at_size).collect::<Result<_>>()?;
        Ok(Findings { replicates: self.replicates, seed, sizes })
    }

    fn performances(&self, results: &[Vec<Outcome>]) -> Result<Vec<Performance>> {
        fn form(outcomes: &[Outcome]) -> impl Iterator<Item = (&str, &str, bool)> {
            outcomes
                .iter()
                .map(|outcome| (&*outcome.target, &*outcome.label, outcome.interval.is_some()))
        }
        let first = results.first().map_or(&[][..], Vec::as_slice);
        if !results.iter().all(|outcomes| form(outcomes).eq(form(first))) {
            return Err(Error::invalid_argument(
                "the estimator's outcomes differ between replicates",
            )
            .with_remedy("give the same ones in the same order, or an error"));
        }
        let performance = |(index, outcome): (usize, &Outcome)| {
            let names = self.targets.iter().map(|target| &target.0);
            let truth = self.targets[text::position("target", &outcome.target, names)?].1;
            let errors = || results.iter().map(|outcomes| outcomes[index].estimate - truth);
            let scale = errors().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max).min(f64::MAX);
            let square = Measured::mean_of(errors().map(|error| (error / scale).powi(2)));
            let root = square.value.sqrt();
            // By the delta method.
            let error = if root > 0.0 { scale * square.error / (2.0 * root) } else { 0.0 };
            let intervals = results.iter().filter_map(|outcomes| outcomes[index].interval);
            let hits = intervals.map(|(lower, upper)| f64::from(lower <= truth && truth <= upper));
            Ok(Performance {
                label: outcome.label.clone(),
                truth,
                bias: Measured::mean_of(errors()),
                rmse: Measured { value: scale * root, error },
                coverage: outcome.interval.map(|_| Measured::mean_of(hits)),
            })
        };
        first.iter().enumerate().map(performance).collect()
    }
}

fn numbers_only(outcomes: Vec<Outcome>) -> Result<Vec<Outcome>> {
    let has_nan = |outcome: &&Outcome| {
        outcome.estimate.is_nan() || outcome.interval.is_some_and(|(a, b)| a.is_nan() || b.is_nan())
    };
    match outcomes.iter().find(has_nan) {
        Some(Outcome { label, .. }) => {
            Err(Error::invalid_data(format!("`{label}` is not a number")))
        }
        None => Ok(outcomes),
    }
}

impl AtSize {
    /// The performance of the outcome with this label.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none, as when every replicate failed.
    pub fn of(&self, label: &str) -> Result<&Performance> {
        let labels = self.performances.iter().map(|performance| &performance.label);
        Ok(&self.performances[text::position("outcome", label, labels)?])
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = Vec::new();
        for AtSize { n, performances, failures } in &self.sizes {
            for Performance { label, truth, bias, rmse, coverage } in performances {
                let mut row = vec![label.clone(), n.to_string(), cell(*truth, 4)];
                let cells = |x: &Measured| [cell(x.value, 3), cell(x.error, 2)];
                row.extend([bias, rmse].map(cells).concat());
                row.extend(coverage.as_ref().map(cells).unwrap_or_default());
                row.push(failures.count().to_string());
                rows.push(row);
            }
        }
        let header = ["", "n", "truth", "bias", "±", "RMSE", "±", "coverage", "±", "failed"];
        let Self { replicates, seed, .. } = self;
        write!(
            f,
            "{replicates} replicates at each size, seed {seed}; ± is the Monte Carlo standard error"
        )?;
        write!(f, "\n\n{}", aligned(&header, &rows).trim_end())?;
        for AtSize { n, failures, .. } in self.sizes.iter().filter(|size| size.failures.count() > 0)
        {
            write!(f, "\n\nAt n = {n}:\n{}", failures.to_string().trim_end())?;
        }
        Ok(())
    }
}
