//! The bootstrap, for any fit and any function of it.

mod spread;

use mle_core::{Domain, Error, Goodness, Parameter, Result};
use mle_optim::Fit;

pub use spread::{GoodnessTest, Quantity, Spread};

use crate::{Refit, Replicates, Scheme, Seed};

/// The most numbers that a bootstrap may keep, over all replicates and quantities.
const MOST_VALUES: usize = 100_000_000;

/// Refits many new samples, to see how estimates vary.
///
/// ```
/// use mle_optim::prelude::*;
/// use mle_sim::{Bootstrap, Seed};
///
/// let fit = Gamma::fit(&[0.5, 1.25, 2.0, 3.5, 8.0, 2.2, 4.1, 0.9])?;
/// let spread = Bootstrap::parametric(2_000, Seed(7)).run(&fit)?;
/// assert!(spread.quantity("shape")?.bias > 0.0);
///
/// let median = |fit: &Fit| Ok([fit.distribution().quantile(0.5)]);
/// println!("{}", Bootstrap::nonparametric(2_000, Seed(7)).run_with(&fit, ["median"], median)?);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Bootstrap<'a> {
    scheme: Scheme,
    replicates: usize,
    seed: Seed,
    level: f64,
    observer: &'a (dyn Fn() + Sync),
}

impl<'a> Bootstrap<'a> {
    /// So many new samples by this scheme, with 95% intervals.
    pub fn new(scheme: Scheme, replicates: usize, seed: Seed) -> Self {
        Self { scheme, replicates, seed, level: 0.95, observer: &|| () }
    }

    /// New samples are drawn from the fitted model.
    pub fn parametric(replicates: usize, seed: Seed) -> Self {
        Self::new(Scheme::Parametric, replicates, seed)
    }

    /// New samples are drawn from the rows, with replacement.
    pub fn nonparametric(replicates: usize, seed: Seed) -> Self {
        Self::new(Scheme::Nonparametric, replicates, seed)
    }

    /// Sets the level of the percentile intervals.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Calls `observer` after each replicate, from any thread.
    pub fn observer(self, observer: &'a (dyn Fn() + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// The spread of each estimated parameter.
    ///
    /// # Errors
    /// As for [`run_with`](Self::run_with).
    pub fn run<F: Refit>(&self, fit: &F) -> Result<Spread> {
        self.run_with(fit, fit.names(), |fit| Ok(fit.estimates()))
    }

    /// The spread of any function of the fit, which gives a value for each of `names`. A replicate
    /// fails if its fit or its function does, or if a value is NaN.
    ///
    /// # Errors
    /// - `InvalidArgument` for a level or a number of replicates out of range, or where the scheme
    ///   cannot make new samples for this fit: see [`Refit`].
    /// - The function's error for the fit itself, or the commonest one if under two replicates succeed.
    pub fn run_with<F: Refit, V: Into<Vec<f64>>>(
        &self,
        fit: &F,
        names: impl IntoIterator<Item = impl Into<String>>,
        function: impl Fn(&F) -> Result<V> + Sync,
    ) -> Result<Spread> {
        Parameter::new("level", Domain::UNIT).check(self.level)?;
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len().saturating_mul(self.replicates.min(crate::MOST_REPLICATES)) > MOST_VALUES {
            return Err(Error::invalid_argument(format!(
                "{} replicates of {} quantities are past the limit of {MOST_VALUES} numbers",
                self.replicates,
                names.len()
            ))
            .with_remedy("use fewer replicates"));
        }
        let values_of = |fit: &F| checked(&names, function(fit)?.into());
        let (estimates, refit) = (values_of(fit)?, fit.refitter(self.scheme)?);
        let Replicates { results, failures } =
            Replicates::run(self.replicates, self.seed, |seed| {
                let values = refit(seed).and_then(|fit| values_of(&fit));
                (self.observer)();
                values
            })?;
        if let Some(commonest) = failures.causes().first().filter(|_| results.len() < 2) {
            let (failed, all, cause) = (failures.count(), self.replicates, &commonest.cause);
            let cause =
                format!("{failed} of the {all} replicates failed, most often because {cause}");
            return Err(Error::new(commonest.kind, cause));
        }
        let quantity = |(index, (name, estimate))| {
            let values = results.iter().map(|values: &Vec<f64>| values[index]).collect();
            Quantity::new(name, estimate, values, self.level)
        };
        let quantities = names.into_iter().zip(estimates).enumerate().map(quantity).collect();
        let Self { scheme, replicates, seed, level, .. } = *self;
        Ok(Spread { scheme, replicates, seed, level, quantities, goodness: Vec::new(), failures })
    }

    /// [`run`](Self::run), with the p-value of each goodness-of-fit statistic. Each new sample is
    /// measured against its own fit, so they are valid although parameters were estimated.
    ///
    /// # Errors
    /// As for [`run_with`](Self::run_with) and [`Fit::goodness_of_fit`], and `InvalidArgument` for
    /// the nonparametric scheme, whose samples do not come from the model.
    pub fn goodness_of_fit(&self, fit: &Fit) -> Result<Spread> {
        self.goodness_of_fit_with(fit, fit.names(), |fit| Ok(fit.estimates()))
    }

    /// [`run_with`](Self::run_with), with the p-values of [`goodness_of_fit`](Self::goodness_of_fit).
    pub fn goodness_of_fit_with<'data, V: Into<Vec<f64>>>(
        &self,
        fit: &Fit<'data>,
        names: impl IntoIterator<Item = impl Into<String>>,
        function: impl Fn(&Fit<'data>) -> Result<V> + Sync,
    ) -> Result<Spread> {
        if self.scheme != Scheme::Parametric {
            return Err(Error::invalid_argument(
                "goodness of fit is tested on samples from the model",
            )
            .with_remedy("use the parametric bootstrap"));
        }
        let (tests, _) = statistics(fit)?;
        let names = names.into_iter().map(Into::into).chain(tests.iter().map(|&name| name.into()));
        let mut spread = self
            .run_with(fit, names, |fit| Ok([function(fit)?.into(), statistics(fit)?.1].concat()))?;
        let statistics = spread.quantities.split_off(spread.quantities.len() - tests.len());
        spread.goodness = statistics.into_iter().map(GoodnessTest::new).collect();
        Ok(spread)
    }
}

fn statistics(fit: &Fit) -> Result<(&'static [&'static str], Vec<f64>)> {
    Ok(match fit.goodness_of_fit()? {
        Goodness::Density { ks, cramer_von_mises, anderson_darling } => (
            &["ks", "cramer_von_mises", "anderson_darling"],
            vec![ks, cramer_von_mises, anderson_darling],
        ),
        Goodness::Counts { chi_squared, .. } => (&["chi_squared"], vec![chi_squared]),
    })
}

fn checked(names: &[String], values: Vec<f64>) -> Result<Vec<f64>> {
    if values.len() != names.len() {
        let cause = format!("there are {} values for {} names", values.len(), names.len());
        return Err(Error::invalid_argument(cause));
    }
    match values.iter().position(|value| value.is_nan()) {
        Some(index) => Err(Error::invalid_data(format!("`{}` is not a number", names[index]))),
        None => Ok(values),
    }
}
