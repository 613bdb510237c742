//! `cargo xtask coverage`: how often each family's 95% profile intervals hold the truth.

use std::ops::RangeInclusive;

use mle_optim::prelude::*;
use mle_sim::{AtSize, Performance, Sampler, Seed, Study};

use super::{Table, page};
use crate::Result;

const ROWS: usize = 200;
const REPLICATES: usize = 4000;
const ACCEPTED: RangeInclusive<f64> = 0.93..=0.97;

/// A member of each regular family. The uniform's ends and the Pareto's scale are edges of the
/// support, where the χ² cutoff does not hold.
fn truths() -> Result<Vec<Distribution>> {
    let abc = ["a", "b", "c"];
    Ok(vec![
        Bernoulli::new(0.3)?,
        Binomial::new(0.3, 12.0)?,
        Distribution::new(Categorical::new(abc)?, [0.2, 0.3, 0.5])?,
        Poisson::new(4.0)?,
        Geometric::new(0.25)?,
        NegativeBinomial::new(6.0, 2.0)?,
        Normal::new(10.0, 2.0)?,
        LogNormal::new(1.0, 0.5)?,
        Exponential::new(0.5)?,
        Gamma::new(2.5, 0.5)?,
        Weibull::new(1.5, 3.0)?,
        Beta::new(2.0, 5.0)?,
        StudentT::new(1.0, 2.0, 4.0)?,
        Laplace::new(1.0, 2.0)?,
        Cauchy::new(1.0, 2.0)?,
        Logistic::new(1.0, 2.0)?,
        Gumbel::new(1.0, 2.0)?,
        LogLogistic::new(3.0, 2.0)?,
        InverseGaussian::new(2.0, 5.0)?,
        Pareto::new(1.0, 2.5)?,
        Gev::new(1.0, 2.0, 0.1)?,
        GeneralizedPareto::new(2.0, 0.2)?,
        Distribution::new(AnyFamily::named("rounded-gamma")?, [4.0, 0.5])?,
        Distribution::new(MultivariateNormal::new(["a", "b"])?, [0.0, 1.0, 4.0, 1.0, 2.0])?,
        Distribution::new(Dirichlet::new(abc)?, [2.0, 3.0, 5.0])?,
        Distribution::new(Multinomial::new(abc)?, [0.2, 0.3, 0.5])?,
    ])
}

/// Runs the study, writes its table, and fails if any coverage is outside 93–97%.
pub fn run(seed: u64) -> Result {
    let mut table = Table::new(["family", "parameter", "truth", "coverage, %", "failed"]);
    let mut misses = Vec::new();
    for (index, truth) in truths()?.iter().enumerate() {
        let family = truth.family();
        let name = family.name();
        let (fitter, sampler) = match &*name {
            "pareto" => {
                (Fitter::new(family).fix("scale", truth.parameter("scale")?), Sampler::new(truth)?)
            }
            "multinomial" => (Fitter::new(family), Sampler::with_total(truth, 12)?),
            _ => (crate::sweep::fitter_for(truth), Sampler::new(truth)?),
        };
        let study = Study::generating(|rows, seed| Ok(sampler.draw_sample(rows, seed)));
        let study = study.targets(truth).sizes([ROWS]).replicates(REPLICATES);
        let found = study.fit(&fitter, IntervalKind::Profile, 0.95, Seed(seed).child(index))?;

        let AtSize { performances, failures, .. } = &found.sizes[0];
        misses.extend(performances.is_empty().then(|| format!("no fit of `{name}` succeeded")));
        for Performance { label, truth, coverage, .. } in performances {
            let share = coverage.map_or(f64::NAN, |coverage| coverage.value);
            let (label, percent) = (format!("`{label}`"), format!("{:.1}", 100.0 * share));
            if !ACCEPTED.contains(&share) {
                misses.push(format!("{label} of `{name}` is covered {percent}% of the time"));
            }
            table.named_row(
                &name,
                [label, truth.to_string(), percent, failures.count().to_string()],
            );
        }
        table.remarks.extend(failures.to_string().lines().map(|line| format!("`{name}`: {line}.")));
    }
    page::write("coverage", &[table], None, seed)?;
    crate::verdict(&misses)
}
