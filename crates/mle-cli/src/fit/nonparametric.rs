//! `mle fit` without a family: `--family histogram`, `empirical` and `kernel`.

use clap::parser::ValueSource;
use clap::{Args as _, Command};
use mle_core::text::Number;
use mle_core::{Error, Result, Sample};
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::{Nonparametric, SavedNonparametric};
use mle_io::table::{Column, Kind, TableFile};
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity, Step};
use mle_optim::aligned;
use serde_json::{Value, json};

use super::Args;
use super::choice::unranked;
use super::data::{Data, DataFlags};
use crate::shell::{self, Input, Output, Progress, Report};

/// What `--family` calls the estimates.
pub(super) const NAMES: [&str; 3] = ["histogram", "empirical", "kernel"];

const HEADING: &str = "Without a family (--family histogram, empirical or kernel)";

/// The flags that carry out the library's remedies.
const REMEDIES: [(&str, &str); 2] =
    [("give a bandwidth", "--bandwidth"), ("use the empirical CDF", "--family empirical")];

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
        let chosen = unranked(families, &NAMES, "has no AIC")?;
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
    let groups = [
        DataFlags::augment_args,
        Input::augment_args,
        Output::augment_args,
        NonparametricFlags::augment_args,
    ];
    let accepted = groups.into_iter().fold(Command::new("fit"), |command, add| add(command));
    let all = Args::augment_args(Command::new("fit"));
    let Ok(matches) = all.clone().try_get_matches_from(std::env::args_os().skip(1)) else {
        return Ok(());
    };
    let typed = all.get_arguments().filter(|flag| {
        matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
            && accepted.get_arguments().all(|known| known.get_id() != flag.get_id())
    });
    match typed
        .filter_map(|flag| flag.get_long())
        .find(|flag| !["family", "quantile"].contains(flag))
    {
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
    let progress = Progress::new("fitting", None);
    let estimate = (args.nonparametric.estimate(name, data.sample()))
        .map_err(|error| shell::with_flags(data.locate(error), &REMEDIES))?;
    drop(progress);

    let column = data.names().first();
    args.output.save(|| {
        let saved = SavedNonparametric { column: column.cloned(), estimate: estimate.clone() };
        Ok(SavedModel::Nonparametric(Box::new(saved)))
    })?;
    if let Some(path) = &args.output.plot {
        estimate.figure(column.map_or("the value", String::as_str))?.save(path)?;
    }
    let mut report = Report::new(data.rows_dropped(), &args.output);
    add_quantiles(&mut report, &estimate, &args.quantile);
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

fn add_quantiles(report: &mut Report, estimate: &Nonparametric, probabilities: &[f64]) {
    if probabilities.is_empty() {
        return;
    }
    let found: Vec<_> = probabilities.iter().map(|&p| (p, estimate.quantile(p))).collect();
    let entries = found.iter().map(|(p, value)| json!({ "p": p, "estimate": value }));
    report.key("quantiles", entries.collect::<Vec<_>>());
    let rows = found.iter().map(|(p, value)| {
        vec![p.to_string(), value.map_or("not reached".into(), |x| format!("{:.6}", Number(x)))]
    });
    report.paragraph(aligned(&["quantile", "estimate"], &rows.collect::<Vec<_>>()));
}

/// Prints each row's log-density, if the estimate has one, and its CDF.
pub(crate) fn predict(saved: &SavedNonparametric, file: &TableFile) -> Result<()> {
    let table = saved.read(file)?;
    shell::notes(table.rows());
    let values = table.numbers(&table.names()[0])?;
    let cdfs = saved.estimate.cdfs(values);
    match saved.estimate.ln_densities(values) {
        Some(logs) => shell::print_csv(
            &["log_density", "cdf"],
            &[Column::Numbers(&logs), Column::Numbers(&cdfs)],
        ),
        None => shell::print_csv(&["cdf"], &[Column::Numbers(&cdfs)]),
    }
}
