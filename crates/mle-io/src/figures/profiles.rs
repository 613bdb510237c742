//! A panel for each parameter's profile likelihood.

use mle_core::special::normal_quantile;
use mle_core::text::Number;
use mle_core::{Domain, Parameter, Result, chunks};
use mle_optim::{Estimate, Fitted};

use crate::plot::{Color, Panel, Series, evenly};

/// The refits on each side of an estimate.
const STEPS: usize = 16;

pub(super) fn panels(
    fit: &(impl Fitted + ?Sized),
    level: f64,
    most: usize,
    remarks: &mut Vec<String>,
) -> Result<Vec<Panel>> {
    Parameter::new("level", Domain::UNIT).check(level)?;
    let estimated: Vec<&Estimate> =
        fit.summary().parameters.iter().filter(|parameter| !parameter.fixed).collect();
    let panels = chunks::map(estimated.iter().take(most), |parameter| panel(fit, parameter, level));
    let panels: Vec<Panel> = panels.into_iter().flatten().collect();
    if panels.len() < estimated.len() {
        remarks.push(format!("profiles of {} of the {} parameters", panels.len(), estimated.len()));
    }
    Ok(panels)
}

/// `None` where the profile cannot be followed at all.
fn panel(fit: &(impl Fitted + ?Sized), parameter: &Estimate, level: f64) -> Option<Panel> {
    let Estimate { name, estimate, .. } = parameter;
    let fall = |level: f64| 0.5 * normal_quantile(0.5 - 0.5 * level).powi(2);
    let wide_level = 1.0 - 0.1 * (1.0 - level);
    let (below, above) = reaches(fit, parameter, wide_level)?;
    let mut values: Vec<f64> = evenly(estimate - below, *estimate, STEPS)
        .chain(evenly(*estimate, estimate + above, STEPS))
        .collect();
    values.dedup();
    let heights = fit.profile_curve(name, &values).ok()?;
    let curve = values
        .into_iter()
        .zip(heights)
        .map(|(value, height)| (value, height - fit.log_likelihood()));

    let shown =
        format!("estimate {:.1$}", Number(*estimate), parameter.digits() - 1).replace(" -", " −");
    let percent = Number((level * 1e12).round() / 1e10);
    let panel = Panel::new(format!("Profile likelihood of {name}"))
        .axes(&**name, "log-likelihood − maximum")
        .y_range(-fall(wide_level), None)
        .with(Series::line(curve).color(Color::RED))
        .with(Series::points([(*estimate, 0.0)]).color(Color::RED).label(shown));
    Some(panel.with(
        Series::horizontal(-fall(level)).label(format!("cut-off of the {percent}% interval")),
    ))
}

/// How far below and above the estimate the curve is drawn.
fn reaches(fit: &(impl Fitted + ?Sized), parameter: &Estimate, level: f64) -> Option<(f64, f64)> {
    let interval = fit
        .profile_interval(&parameter.name, level)
        .or_else(|_| fit.wald_interval(&parameter.name, level))
        .ok()?;
    let (below, above) = (interval.estimate - interval.lower, interval.upper - interval.estimate);
    // A side with no end, or a very far one, is cut short, so that the peak can still be seen.
    let nearest = [below, above].into_iter().filter(|reach| reach.is_normal()).reduce(f64::min);
    let farthest = 12.0 * nearest.or(parameter.std_error)?;
    Some((below.min(farthest), above.min(farthest)))
}
