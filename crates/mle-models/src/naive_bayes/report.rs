//! A classifier's estimates, named and laid out.

use std::fmt;

use mle_core::text::{Number, list, printable, sentence};
use mle_core::{Bernoulli, Domain};
use mle_optim::{Convergence, Estimate, Summary, aligned};

use super::{Classifier, Conditional, Feature, Label};
use crate::metrics::{MOST_CLASSES_SHOWN, shown_count};

/// The most lines of estimates that are printed.
const MOST_LINES: usize = 80;
/// The most features or levels that a note names.
const MOST_NAMED: usize = 5;

/// One parameter of a feature, in every class.
struct Line {
    /// Such as `mean` or `p`.
    parameter: String,
    /// Such as `length` or `colour=red`.
    subject: String,
    /// The estimate in each class, and its variance times the count that it rests on.
    values: Vec<(f64, f64)>,
}

impl Feature {
    fn lines(&self) -> Box<dyn Iterator<Item = Line> + '_> {
        let line = |parameter: &str, values| Line {
            parameter: parameter.to_owned(),
            subject: self.name.clone(),
            values,
        };
        let shares = |level: &dyn fmt::Display, row: &[f64]| Line {
            parameter: "p".to_owned(),
            subject: format!("{}={level}", self.name),
            values: row.iter().map(|&p| (p, p * (1.0 - p))).collect(),
        };
        let classes = self.counts.len();
        match &self.conditional {
            Conditional::Gaussian { means, std_devs } => {
                let mean = means.iter().zip(std_devs).map(|(&mean, s)| (mean, s * s));
                let std_dev = std_devs.iter().map(|&s| (s, s * s / 2.0));
                Box::new(
                    [line("mean", mean.collect()), line("std_dev", std_dev.collect())].into_iter(),
                )
            }
            Conditional::Categorical { levels, probabilities } => {
                let rows = levels.iter().zip(probabilities.chunks(classes));
                Box::new(rows.map(move |(level, row)| shares(level, row)))
            }
            Conditional::Multinomial { probabilities } => {
                let rows = probabilities.chunks(classes).enumerate();
                Box::new(rows.map(move |(word, row)| shares(&word, row)))
            }
            Conditional::Family { distributions } => {
                let parameters = distributions[0].family().parameters().iter().enumerate();
                Box::new(parameters.map(move |(at, parameter)| {
                    let values = distributions.iter().map(|own| (own.values()[at], 0.0));
                    line(&parameter.name, values.collect())
                }))
            }
            Conditional::Constant { .. } | Conditional::Empty => Box::new(std::iter::empty()),
        }
    }

    fn table(&self) -> Option<&[f64]> {
        match &self.conditional {
            Conditional::Categorical { probabilities, .. }
            | Conditional::Multinomial { probabilities } => Some(probabilities),
            _ => None,
        }
    }

    fn is_bernoulli(&self) -> bool {
        matches!(&self.conditional, Conditional::Family { distributions }
            if distributions[0].family().downcast::<Bernoulli>().is_some())
    }

    /// How many parameters it estimates freely in each class.
    fn free_parameters(&self) -> usize {
        let Conditional::Family { distributions } = &self.conditional else {
            return self.line_count() - usize::from(self.table().is_some());
        };
        let parameters = distributions[0].family().parameters();
        let count = |domain| parameters.iter().filter(|p| p.domain == domain).count();
        parameters.len() - count(Domain::Whole) - count(Domain::Share).min(1)
    }

    fn line_count(&self) -> usize {
        self.table().map_or_else(|| self.lines().count(), |table| table.len() / self.counts.len())
    }
}

impl<L: Label> Classifier<L> {
    /// Every estimate by name: `prior[CLASS]`, `mean[COL|CLASS]`, `std_dev[COL|CLASS]` and
    /// `p[COL=LEVEL|CLASS]`. There is no covariance matrix, and no standard error for an estimate
    /// that was smoothed or shrunk, that is 0 or 1, or that belongs to another family.
    pub fn summary(&self) -> Summary {
        Summary { parameters: self.estimates().collect(), ..self.outline() }
    }

    /// The parameters of the summary, one at a time: there may be millions.
    pub fn estimates(&self) -> impl Iterator<Item = Estimate> {
        let estimate = |name: String, value: f64, variance: f64| Estimate {
            std_error: (variance > 0.0).then(|| variance.sqrt()),
            ..Estimate::new(name, value)
        };
        let (n, options, fixed) = (self.model.n(), self.options(), self.model.priors.is_some());
        let prior = move |(class, p): (&L, f64)| {
            let variance = if fixed { 0.0 } else { p * (1.0 - p) / n };
            Estimate { fixed, ..estimate(format!("prior[{class}]"), p, variance) }
        };
        let of_feature = move |(feature, line): (&Feature, Line)| -> Vec<Estimate> {
            let exact = match feature.conditional {
                Conditional::Gaussian { .. } => options.shrinkage == 0.0,
                _ => options.smoothing == 0.0,
            };
            let Line { parameter, subject, values } = line;
            let cells = self.classes.iter().zip(&feature.counts).zip(values);
            let named = cells.map(|((class, count), (value, variance))| {
                let variance = if exact { variance / count } else { 0.0 };
                estimate(format!("{parameter}[{subject}|{class}]"), value, variance)
            });
            named.collect()
        };
        let lines = self.features().iter().flat_map(|f| f.lines().map(move |line| (f, line)));
        self.classes.iter().zip(self.priors()).map(prior).chain(lines.flat_map(of_feature))
    }

    /// The summary without its parameters.
    pub fn outline(&self) -> Summary {
        let (classes, options) = (self.classes.len(), self.options());
        let free = classes * self.features().iter().map(Feature::free_parameters).sum::<usize>()
            + if self.model.priors.is_some() { 0 } else { classes - 1 };
        let any = |test: fn(&Feature) -> bool| self.features().iter().any(test);
        let mut penalties = Vec::new();
        if options.smoothing > 0.0
            && any(|feature| feature.table().is_some() || feature.is_bernoulli())
        {
            penalties.push(format!("smoothing of {}", Number(options.smoothing)));
        }
        if options.shrinkage > 0.0 && any(|f| matches!(f.conditional, Conditional::Gaussian { .. }))
        {
            penalties.push(format!("variance shrinkage of {}", Number(options.shrinkage)));
        }
        let (n, value) = (self.model.n(), self.log_likelihood());
        Summary {
            penalty: (!penalties.is_empty()).then(|| sentence(penalties)),
            ..Summary::new("naive-bayes", n, value, free, Vec::new(), Convergence::default())
        }
    }

    /// What a reader should know of the fit, a sentence each: features that are ignored, missing
    /// cells, and counts of 0, which rule a class out.
    pub fn notes(&self) -> Vec<String> {
        let (features, n) = (self.features().iter(), self.model.n());
        let name = |feature: &Feature| list([&feature.name]);
        let constant =
            features.clone().filter(|f| matches!(f.conditional, Conditional::Constant { .. }));
        let empty = features.clone().filter(|feature| feature.conditional == Conditional::Empty);

        let missing = |feature: &Feature| n - feature.counts.iter().sum::<f64>();
        let with_gaps = features.clone().filter(|feature| {
            let has_cells = !matches!(feature.conditional, Conditional::Multinomial { .. });
            has_cells && !feature.is_ignored() && missing(feature) > 1e-12 * n
        });
        let gap = |f: &Feature| format!("{} in `{}`", shown_count(missing(f)), f.name);

        let with_zeros = features.filter(|f| f.table().is_some_and(|table| table.contains(&0.0)));
        let is_seen = |line: &Line| line.values.iter().any(|value| value.0 > 0.0);
        let zeros = with_zeros.flat_map(Feature::lines).filter(is_seen).flat_map(|line| {
            let ruled_out = self.classes.iter().zip(line.values).filter(|(_, p)| p.0 == 0.0);
            ruled_out.map(move |(class, _)| (line.subject.clone(), class))
        });
        let zero = |(level, class): (String, &L)| format!("`{level}` in `{class}`");

        let notes = [
            note("Ignored, being the same in every row", constant, name),
            note("Ignored, being missing in every row", empty, name),
            note("Missing cells, left out of their own feature alone", with_gaps, gap),
            note("Without smoothing, a zero count rules its class out", zeros, zero),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// A sentence that names the first few items and counts the rest, if there are any.
fn note<T>(
    opening: &str,
    mut items: impl Iterator<Item = T>,
    name: impl Fn(T) -> String,
) -> Option<String> {
    let mut names: Vec<String> = items.by_ref().take(MOST_NAMED).map(name).collect();
    if let more @ 1.. = items.count() {
        names.push(format!("{more} more"));
    }
    (!names.is_empty()).then(|| format!("{opening}: {}.", sentence(names)))
}

/// The estimates with a column for each class, then the likelihood and the notes.
impl<L: Label> fmt::Display for Classifier<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { model, n, log_likelihood, aic, bic, penalty, .. } = self.outline();
        let shown = self.classes.len().min(MOST_CLASSES_SHOWN);
        let row = |name: String, cells: Vec<String>| -> Vec<String> {
            [name].into_iter().chain(cells.into_iter().take(shown)).collect()
        };
        let prior = if self.model.priors.is_some() { "prior (given)" } else { "prior" };
        let priors = self.priors().into_iter().map(|p| format!("{:.4}", Number(p)));
        let mut rows = vec![
            row("rows".into(), self.model.class_counts.iter().copied().map(shown_count).collect()),
            row(prior.into(), priors.collect()),
        ];
        for line in self.features().iter().flat_map(Feature::lines).take(MOST_LINES) {
            let cells = line.values.iter().map(|&(value, variance)| {
                // A mean that is far from 0 keeps the digits in which the classes can differ.
                let is_mean = line.parameter == "mean" && variance > 0.0;
                let ratio = if is_mean { value.abs() / variance.sqrt() } else { 1.0 };
                let digits = (ratio.log10().ceil() + 2.0).clamp(4.0, 15.0) as usize;
                format!("{:.digits$}", Number(value))
            });
            rows.push(row(format!("{}[{}]", line.parameter, line.subject), cells.collect()));
        }
        let header = row("class".into(), self.classes.iter().map(L::to_string).collect());
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        writeln!(f, "{model}, n = {}\n\n{}", shown_count(n), aligned(&header, &rows))?;

        let lines: usize = self.features().iter().map(Feature::line_count).sum();
        let hidden =
            [(lines.saturating_sub(MOST_LINES), "lines"), (self.classes.len() - shown, "classes")];
        for (count, what) in hidden.into_iter().filter(|hidden| hidden.0 > 0) {
            writeln!(f, "The table leaves out {count} more {what}.")?;
        }
        write!(f, "joint log-likelihood {log_likelihood:.3}, AIC {aic:.3}, BIC {bic:.3}")?;
        if let Some(penalty) = penalty {
            write!(f, "\nThis is not the plain maximum-likelihood estimate: it uses {penalty}.")?;
        }
        self.notes().iter().try_for_each(|note| write!(f, "\n{}", printable(note)))
    }
}
