//! `mle fit` without a family: `--family histogram`, `empirical` and `kernel`.

use clap::parser::ValueSource;
use clap::{Args as _, Command};
use mle_core::{Error, Result, Sample};
use mle_io::figures::nonparametric_figure;
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::{Nonparametric, SavedNonparametric};
use mle_io::table::Kind;
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity, Step};
use serde_json::{Value, json};

use super::data::Data;
use super::{Args, OWN};
use crate::shell::flags::{INFERENCE, INTERVALS, MODEL};
use crate::shell::seeded::SIMULATION;
use crate::shell::{self, Report, cell};

const HEADING: &str = "Without a family (--family histogram, empirical or kernel)";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct NonparametricFlags {
    /// The width of a histogram's bins [default: a round one near 2 IQR / ∛n]
    #[arg(long, value_name = "W", allow_negative_numbers = true, help_heading = HEADING)]
    width: Option<f64>,
    /// The standard deviation of each kernel [default: the likeliest, leaving one out]
    #[arg(long, value_name = "H", allow_negative_numbers = true, help_heading = HEADING)]
    bandwidth: Option<f64>,
}

impl NonparametricFlags {
    /// Which estimate `--family` asks for, if it asks for one.
    pub(super) fn chosen(&self, families: &[String]) -> Result<Option<&'static str>> {
        let chosen =
            ["histogram", "empirical", "kernel"].into_iter().find(|name| families == [*name]);
        for (value, flag, owner) in
            [(self.width, "--width", "histogram"), (self.bandwidth, "--bandwidth", "kernel")]
        {
            if value.is_some() && chosen != Some(owner) {
                return Err(Error::invalid_argument(format!("`{flag}` needs `--family {owner}`")));
            }
        }
        Ok(chosen)
    }

    fn estimate(&self, name: &str, sample: Sample) -> Result<Nonparametric> {
        use Nonparametric as Estimate;
        match (name, self.width, self.bandwidth) {
            (_, Some(width), _) => Histogram::with_width(sample, width).map(Estimate::Histogram),
            (_, _, Some(h)) => KernelDensity::with_bandwidth(sample, h).map(Estimate::Kernel),
            ("histogram", ..) => Histogram::new(sample).map(Estimate::Histogram),
            ("kernel", ..) => KernelDensity::fit(sample).map(Estimate::Kernel),
            _ => Empirical::new(sample).map(Estimate::Empirical),
        }
    }
}

/// Refuses the flags that are about a family's parameters. `Args` cannot tell a default from a value
/// that was typed, so the command line is asked.
fn refuse_other_flags(name: &str) -> Result<()> {
    let command = Args::augment_args(Command::new("fit"));
    let matches = command.clone().get_matches_from(std::env::args_os().skip(1));
    let is_refused = |flag: &&clap::Arg| {
        let (id, heading) = (flag.get_id().as_str(), flag.get_help_heading().unwrap_or_default());
        matches.value_source(id) == Some(ValueSource::CommandLine)
            && [MODEL, OWN, INFERENCE, INTERVALS, SIMULATION].contains(&heading)
            && !["family", "quantile"].contains(&id)
    };
    match command.get_arguments().filter(is_refused).find_map(clap::Arg::get_long) {
        Some(flag) => {
            Err(Error::invalid_argument(format!("`--{flag}` does not apply to `{name}`")))
        }
        None => Ok(()),
    }
}

pub(super) fn fit(args: &Args, name: &'static str) -> Result<()> {
    refuse_other_flags(name)?;
    let file = args.input.open_for(&args.output)?;
    let data = Data::read(&file, &args.data, args.data.value_columns(&file)?, Kind::Numbers)?;
    data.print_notes();
    let progress = shell::progress("fitting", None);
    let estimate =
        args.nonparametric.estimate(name, data.sample()).map_err(|error| data.locate(error))?;
    drop(progress);

    let column = data.names().first();
    args.output.save(|| {
        let saved = SavedNonparametric { column: column.cloned(), estimate: estimate.clone() };
        Ok(SavedModel::Nonparametric(Box::new(saved)))
    })?;
    if let Some(path) = &args.output.plot {
        nonparametric_figure(&estimate, column.map_or("the value", String::as_str))?.save(path)?;
    }
    let mut report = Report::new(data.rows_dropped(), &args.output);
    if !args.quantile.is_empty() {
        let found: Vec<_> = args.quantile.iter().map(|&p| (p, estimate.quantile(p))).collect();
        let entries = found.iter().map(|(p, x)| json!({ "p": p, "estimate": x }));
        let rows = found
            .iter()
            .map(|(p, x)| [p.to_string(), x.map_or("not reached".into(), |x| cell(x, 6))]);
        report.key("quantiles", Vec::from_iter(entries)).table(&["quantile", "estimate"], rows);
    }
    report.print(&estimate, report.is_json().then(|| keys(name, &estimate)))
}

fn keys(name: &str, estimate: &Nonparametric) -> Value {
    match estimate {
        Nonparametric::Histogram(histogram) => json!({
            "model": name, "n": histogram.n(), "log_likelihood": histogram.log_likelihood(),
            "bins": histogram.bins().collect::<Vec<_>>(),
        }),
        Nonparametric::Kernel(kernel) => json!({
            "model": name, "n": kernel.n(), "bandwidth": kernel.bandwidth(),
            "leave_one_out": kernel.leave_one_out(),
        }),
        Nonparametric::Empirical(cdf) => {
            // There may be millions of steps, so each of their fields is one list.
            let list = |field: fn(Step) -> f64| cdf.steps().map(field).collect::<Vec<_>>();
            json!({
                "model": name, "n": cdf.n(), "method": cdf.method(), "unplaced_mass": cdf.unplaced_mass(),
                "steps": {
                    "start": list(|step| step.start),
                    "value": list(|step| step.value),
                    "cdf": list(|step| step.cdf),
                    "std_error": list(|step| step.std_error.unwrap_or(f64::NAN)),
                },
            })
        }
    }
}
