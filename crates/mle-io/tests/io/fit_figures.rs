//! The figure of a fit shows what the sample allows, and says what it leaves out.

use mle_core::Result;
use mle_optim::prelude::*;

use crate::figures::words;

const HOURS: [f64; 8] = [12.0, 30.0, 41.0, 55.0, 58.0, 64.0, 70.0, 70.0];

#[track_caller]
fn assert_shows(fit: &Fit, shown: &[&str], absent: &[&str]) -> Result<()> {
    let text = words(&mle_io::figures::fit_figure(fit, &["hours"], Some(0.9))?.to_svg()).join("\n");
    assert!(shown.iter().all(|words| text.contains(words)), "{text}");
    assert!(!absent.iter().any(|words| text.contains(words)), "{text}");
    Ok(())
}

#[test]
fn a_complete_sample_gets_every_panel() -> Result<()> {
    let titles = [
        "Density\ndata\nfit",
        "Distribution function",
        "Q–Q",
        "of shape",
        "of rate",
        "90% interval",
    ];
    assert_shows(&Gamma::fit(&HOURS)?, &titles, &["censored"])?;
    assert_shows(&Poisson::fit(&HOURS)?, &["Probabilities", "estimate 50.00"], &["Density"])
}

#[test]
fn a_censored_sample_gets_no_histogram() -> Result<()> {
    let failed = [1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0];
    let fit = Weibull::fit(Sample::new(&HOURS).right_censored(&failed))?;
    assert_shows(&fit, &["3 censored", "Kaplan–Meier"], &["\ndata\n"])
}

#[test]
fn a_truncated_sample_gives_its_limits() -> Result<()> {
    assert_shows(
        &Normal::fit(Sample::new(&HOURS).truncated(10.0, 90.0))?,
        &["seen only from 10 to 90"],
        &[],
    )
}

#[test]
fn a_mixture_shows_its_components() -> Result<()> {
    let lengths = [1.0, 1.4, 1.9, 2.3, 2.6, 9.0, 9.7, 10.1, 10.9, 11.4];
    let fit = Fitter::new(mle_core::Mixture::of(Normal, 2)?).fit(&lengths)?;
    assert_shows(&fit, &["component 1", "component 2"], &["component 3"])
}

#[test]
fn a_log_density_gets_only_its_profiles() -> Result<()> {
    let model = Model::new();
    let (rate, hours) = (model.positive("rate", 1.0), model.column(&HOURS));
    assert_shows(
        &model.maximize(rate.ln() - rate * hours)?,
        &["of rate", "estimate 0.02000"],
        &["Q–Q"],
    )
}

#[test]
fn an_estimate_on_a_boundary_is_drawn() -> Result<()> {
    assert_shows(&Bernoulli::fit(&[0.0; 12])?, &["Probabilities", "Profile likelihood of p"], &[])
}
