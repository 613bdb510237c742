//! Conjugate priors, for when the maximum-likelihood estimate is too sure of itself.
//!
//! | family | prior | posterior |
//! |---|---|---|
//! | Bernoulli, binomial | beta(a, b) | beta(a + successes, b + failures) |
//! | categorical | Dirichlet(α) | Dirichlet(α + counts) |
//! | Poisson | gamma(k, β) | gamma(k + Σx, β + n) |

use mle_core::text::Number;
use mle_core::{Beta, Distribution, Error, Estimator, Gamma, Result};
use mle_optim::{Convergence, Estimate, Evidence, Fit, Fitted, Summary};

/// A conjugate prior. Its numbers must all be above 0.
///
/// ```
/// use mle_models::Prior;
/// use mle_optim::prelude::*;
///
/// let three_heads = Bernoulli::fit(&[1.0, 1.0, 1.0])?;
/// let posterior = Prior::Beta(2.0, 2.0).update(&three_heads)?;
/// assert_eq!(posterior.mode.parameter("p")?, 4.0 / 5.0);
/// assert_eq!(posterior.mean.parameter("p")?, 5.0 / 7.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Prior {
    /// For the `p` of a Bernoulli or a binomial: pseudo-counts of successes, and of failures.
    Beta(f64, f64),
    /// For a categorical: a pseudo-count for each label, or one for all.
    Dirichlet(Vec<f64>),
    /// For a Poisson's rate: a shape and a rate, which are a pseudo-total and a pseudo-count of rows.
    Gamma(f64, f64),
}

/// What is believed after the data.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// The member of the family at the posterior's mode.
    pub mode: Distribution,
    /// The member at the posterior's mean.
    pub mean: Distribution,
    /// The posterior of each estimated parameter on its own, whose quantiles are credible intervals.
    pub marginals: Vec<Distribution>,
    /// The mode as a fit, with the plain log-likelihood there, and the prior named as its penalty.
    pub summary: Summary,
}

impl Prior {
    /// The posterior, given the plain fit of a complete sample.
    ///
    /// # Errors
    /// `InvalidArgument` if the prior is not the family's own, if one of its numbers is not above 0,
    /// or if the fit was censored, truncated, penalised or had its parameter fixed.
    pub fn update(&self, fit: &Fit) -> Result<Posterior> {
        let (family, summary) = (fit.distribution().family(), fit.summary());
        let estimated = summary.parameters.iter().take_while(|parameter| !parameter.fixed).count();
        let known = &fit.distribution().values()[estimated..];
        let is_plain = fit.sample().is_complete() && summary.penalty.is_none();
        let mut estimator = Estimator::knowing(family, known).ok().filter(|_| is_plain);
        estimator.iter_mut().try_for_each(|estimator| estimator.update(fit.sample()))?;
        let sums = estimator.as_ref().map_or(&[][..], |estimator| &estimator.statistics().sums);
        let n = summary.n;

        // For each parameter: its mode, its mean, and its own posterior.
        let beliefs = match (self, &*family.name(), sums) {
            _ if !self.numbers().iter().all(|x| x.is_finite() && *x > 0.0) => {
                return Err(Error::invalid_argument(format!(
                    "the numbers of {self} must all be above 0"
                )));
            }
            (&Self::Beta(a, b), "bernoulli" | "binomial", &[successes]) => {
                let failures = n * known.first().unwrap_or(&1.0) - successes;
                shares(&[a + successes, b + failures])?[..1].to_vec()
            }
            (Self::Dirichlet(alpha), "categorical", counts @ [_, _, ..])
                if [1, counts.len()].contains(&alpha.len()) =>
            {
                let updated = counts.iter().zip(alpha.iter().cycle()).map(|(k, alpha)| k + alpha);
                shares(&updated.collect::<Vec<_>>())?
            }
            (&Self::Gamma(shape, rate), "poisson", &[total]) => {
                let (shape, rate) = (shape + total, rate + n);
                vec![((shape - 1.0).max(0.0) / rate, shape / rate, Gamma::new(shape, rate)?)]
            }
            _ => {
                let cause = format!("{self} is not conjugate to this fit of `{}`", family.name());
                return Err(Error::invalid_argument(cause).with_remedy(
                    "give complete data, and a beta prior for `bernoulli` or `binomial`, a gamma for \
                     `poisson`, or a Dirichlet with one number, or one a label, for `categorical`",
                ));
            }
        };
        let (mode, mean, marginals): (Vec<f64>, Vec<f64>, _) = beliefs.into_iter().collect();
        let ends = family.parameters().iter().map(|parameter| parameter.domain.ends());
        let on_boundary =
            mode.iter().zip(ends).any(|(&x, (lower, upper))| x == lower || x == upper);
        let member = |estimated: Vec<f64>| Distribution::new(family, [&estimated, known].concat());
        let (mode, mean) = (member(mode)?, member(mean)?);

        let at_mode = |(plain, &value): (&Estimate, &f64)| Estimate {
            fixed: plain.fixed,
            ..Estimate::new(plain.name.clone(), value)
        };
        let estimates = summary.parameters.iter().zip(mode.values()).map(at_mode).collect();
        let evidence = if on_boundary { Evidence::Boundary } else { Evidence::Exact };
        let convergence = Convergence { evidence, ..Convergence::default() };
        let (height, free) = (mode.log_likelihood(fit.sample())?, summary.free_parameters);
        let mut summary = Summary::new(family.name(), n, height, free, estimates, convergence);
        summary.penalty = Some(self.to_string());
        Ok(Posterior { mode, mean, marginals, summary })
    }

    fn numbers(&self) -> Vec<f64> {
        match self {
            &Self::Beta(a, b) | &Self::Gamma(a, b) => vec![a, b],
            Self::Dirichlet(alpha) => alpha.clone(),
        }
    }
}

/// Each share of a Dirichlet. Below 1, a pseudo-count puts its mode at 0.
fn shares(alpha: &[f64]) -> Result<Vec<(f64, f64, Distribution)>> {
    let excess = |alpha: &f64| (alpha - 1.0).max(0.0);
    let (total, total_excess) = (alpha.iter().sum::<f64>(), alpha.iter().map(excess).sum::<f64>());
    if total_excess == 0.0 {
        return Err(Error::no_maximum("the posterior has no single mode")
            .with_remedy("use pseudo-counts of at least 1"));
    }
    let share = |a: &f64| Ok((excess(a) / total_excess, a / total, Beta::new(*a, total - a)?));
    alpha.iter().map(share).collect()
}

impl std::fmt::Display for Prior {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match self {
            Self::Beta(..) => "beta",
            Self::Dirichlet(_) => "Dirichlet",
            Self::Gamma(..) => "gamma",
        };
        let numbers: Vec<String> = self.numbers().iter().map(|&x| Number(x).to_string()).collect();
        write!(f, "a {name}({}) prior", numbers.join(", "))
    }
}
