//! `mle fit --bootstrap`.

use clap::builder::{PossibleValue, TypedValueParser};
use mle_core::{Error, Result};
use mle_optim::Fit;
use mle_sim::{Bootstrap, MOST_REPLICATES, Refit, Scheme};

use crate::shell::flags::{count, one_of};
use crate::shell::seeded::{SEED_HELP, SIMULATION, seed_or_fresh};
use crate::shell::{self, Report};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct BootstrapFlags {
    /// Refit N new samples, for bias, standard errors, percentile intervals and goodness-of-fit p-values
    #[arg(long, value_name = "N", value_parser = replicates, conflicts_with = "prior", help_heading = SIMULATION)]
    bootstrap: Option<usize>,
    /// Where the new samples come from [default: parametric, wherever that is possible]
    #[arg(long, value_name = "SCHEME", value_parser = schemes(), requires = "bootstrap", help_heading = SIMULATION)]
    resample: Option<Scheme>,
    #[arg(long, value_name = "S", help = SEED_HELP, help_heading = SIMULATION)]
    seed: Option<u64>,
}

fn schemes() -> impl TypedValueParser<Value = Scheme> {
    let scheme = |name, help| PossibleValue::new(name).help(help);
    let fitted = "The fitted distribution, truncated and censored as the data were";
    one_of([
        (scheme("parametric", fitted), Scheme::Parametric),
        (scheme("nonparametric", "The rows, with replacement"), Scheme::Nonparametric),
    ])
}

fn replicates(text: &str) -> Result<usize, String> {
    let count = count(text).ok().filter(|count| (2..=MOST_REPLICATES).contains(count));
    count.ok_or_else(|| format!("give a whole number from 2 to {MOST_REPLICATES}"))
}

impl BootstrapFlags {
    /// Adds the bootstrap of the parameters and of these quantiles, if it was asked for.
    pub(super) fn add_to(
        &self,
        report: &mut Report,
        fit: &Fit,
        quantiles: &[f64],
        level: f64,
        tests_fit: bool,
    ) -> Result<()> {
        let Some(replicates) = self.bootstrap else { return Ok(()) };
        let refusal =
            self.resample.is_none().then(|| fit.refitter(Scheme::Parametric).err()).flatten();
        let possible = if refusal.is_some() { Scheme::Nonparametric } else { Scheme::Parametric };
        let scheme = self.resample.unwrap_or(possible);
        let seed = seed_or_fresh(self.seed);
        let progress = shell::progress("bootstrapping", Some(replicates as u64));
        let advance = || progress.inc(1);
        let bootstrap = Bootstrap::new(scheme, replicates, seed).level(level).observer(&advance);
        let names =
            fit.names().into_iter().chain(quantiles.iter().map(|p| format!("quantile[{p}]")));
        let values = |fit: &Fit| {
            let quantiles = quantiles.iter().map(|&p| fit.distribution().quantile(p));
            Ok(fit.estimates().into_iter().chain(quantiles).collect::<Vec<_>>())
        };
        let spread = if tests_fit && scheme == Scheme::Parametric {
            bootstrap.goodness_of_fit_with(fit, names, values)
        } else {
            bootstrap.run_with(fit, names, values)
        }?;
        report.key("bootstrap", &spread).paragraph(spread.to_string());
        if let Some(why) = refusal.as_ref().map(Error::cause) {
            report.paragraph(format!("The rows were resampled, because {why}."));
        }
        Ok(())
    }
}
