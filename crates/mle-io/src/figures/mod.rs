//! The picture of each kind of fit.

mod nonparametric;
mod profiles;
mod regression;
mod scatter;
mod univariate;

use mle_core::text::Number;
use mle_core::{Recorded, Result};
use mle_models::ClassifierMetrics;
use mle_models::nonparametric::{Bin, Histogram};
use mle_optim::{Fit, Fitted, Summary};

use crate::plot::{Figure, Panel, Series};
pub use nonparametric::nonparametric_figure;
pub use regression::regression_figure;

/// Draws a fit to the columns of these names: the data with the fitted density or mass, the CDF, a
/// Q–Q plot, and the profile likelihoods with their cut-off at `level`. A `level` of `None` leaves
/// out the profiles, which for a large mixture take long.
///
/// A truncated sample is compared with the truncated distribution. Censored values have no
/// histogram, so they are compared through Kaplan and Meier's or Turnbull's CDF. Several columns
/// are drawn in pairs, and a log-density of your own gets only the profiles.
///
/// ```
/// use mle_optim::prelude::*;
///
/// let fit = Gamma::fit(&[0.5, 1.25, 2.0, 3.5, 8.0])?;
/// let svg = mle_io::figures::fit_figure(&fit, &["rain"], Some(0.95))?.to_svg();
/// assert!(svg.contains("Profile likelihood of shape"));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` for a level that is not strictly between 0 and 1.
pub fn fit_figure(fit: &Fit, columns: &[impl AsRef<str>], level: Option<f64>) -> Result<Figure> {
    let family = fit.distribution().family();
    if let (Some(_), Some(level)) = (family.downcast::<Recorded>(), level) {
        return profile_figure(fit, level);
    }
    let columns: Vec<&str> = columns.iter().map(AsRef::as_ref).collect();
    let mut remarks = Vec::new();
    let panels = match family.columns() {
        1 => univariate::panels(fit, columns.first().unwrap_or(&"value"), &mut remarks),
        _ => scatter::panels(fit, &columns, &mut remarks),
    };
    let model = &fit.summary().model;
    let title = match columns.len() {
        0 => format!("The {model} fit"),
        1..=4 => format!("The {model} fit to {}", columns.join(", ")),
        count => format!("The {model} fit to {count} columns"),
    };
    let most = if panels.len() == 1 { 5 } else { 6 };
    let profiles =
        level.map_or(Ok(Vec::new()), |level| profiles::panels(fit, level, most, &mut remarks))?;
    Ok(figure(&title, fit.summary(), remarks, panels.into_iter().chain(profiles)))
}

/// Draws the profile likelihood of each estimated parameter, up to twelve, with the cut-off that
/// gives its interval at `level`.
///
/// # Errors
/// `InvalidArgument` for a level that is not strictly between 0 and 1.
pub fn profile_figure(fit: &(impl Fitted + ?Sized), level: f64) -> Result<Figure> {
    let mut remarks = Vec::new();
    let panels = profiles::panels(fit, level, 12, &mut remarks)?;
    Ok(figure("Profile likelihoods", fit.summary(), remarks, panels))
}

/// Draws a confusion matrix, with each cell shaded by its share of the true class. `rows` says
/// which rows were judged, such as "training rows" or "held-out rows".
pub fn confusion_figure(title: &str, metrics: &ClassifierMetrics, rows: &str) -> Figure {
    let classes = metrics.classes();
    let mut predicted = classes.to_vec();
    predicted.extend((metrics.unpredicted() > 0.0).then(|| "(none)".to_owned()));
    let count = |actual, column| match column < classes.len() {
        true => metrics.count(actual, column),
        false => metrics.unpredicted_in(actual),
    };
    let matrix = Series::heat_map(classes, &predicted, count);
    let (accuracy, loss) = (100.0 * metrics.accuracy(), Number(metrics.log_loss()));
    Figure::new(title)
        .subtitle(format!("On the {rows}: accuracy {accuracy:.1}%, log-loss {loss:.3}"))
        .with(Panel::new("").axes("predicted class", "true class").with(matrix))
}

fn figure(
    title: &str,
    summary: &Summary,
    remarks: Vec<String>,
    panels: impl IntoIterator<Item = Panel>,
) -> Figure {
    let Summary { n, log_likelihood, aic, .. } = summary;
    let facts = format!("n = {}, log-likelihood {log_likelihood:.2}, AIC {aic:.2}", Number(*n))
        .replace(" -", " −");
    let penalty = summary.penalty.iter().map(|penalty| format!("with {penalty}"));
    let subtitle: Vec<String> = [facts].into_iter().chain(penalty).chain(remarks).collect();
    panels.into_iter().fold(Figure::new(title).subtitle(subtitle.join("; ")), Figure::with)
}

/// The bins that are drawn, and how many rows lie far outside them.
fn bulk(histogram: &Histogram) -> (Vec<Bin>, f64) {
    let (from, to) = histogram.bulk();
    let (shown, far): (_, Vec<_>) =
        histogram.bins().partition(|bin| from <= bin.lower && bin.upper <= to);
    (shown, far.iter().map(|bin| bin.count).sum())
}
