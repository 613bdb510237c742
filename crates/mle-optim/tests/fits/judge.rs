//! What the judge must refuse, and what it must not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use mle_optim::prelude::*;
use mle_optim::{Closure, Evidence};

use crate::{Outcome, assert_close, rainfall};

/// Maximises a function of two real parameters, `a` and `b`, by each method in turn.
fn climbs(
    start: [f64; 2],
    function: for<'r> fn(Expr<'r>, Expr<'r>) -> Expr<'r>,
) -> Vec<Result<Fit<'static>, Error>> {
    let model = Model::new();
    let fitter = model
        .compile(
            function(model.real("a", start[0]), model.real("b", start[1])) + model.column(&[0.0]),
        )
        .unwrap();
    let by = |method| {
        fitter
            .clone()
            .options(Options::new().method(method).max_iterations(500))
            .fit(model.sample())
    };
    [Method::Newton, Method::GradientAscent, Method::Lbfgs, Method::NelderMead].map(by).into()
}

#[track_caller]
fn assert_refused(outcomes: Vec<Result<Fit, Error>>, kind: ErrorKind, words: &[&str]) {
    assert!(outcomes.iter().all(Result::is_err), "{outcomes:?}");
    let error = outcomes[0].as_ref().unwrap_err();
    assert!(
        error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)),
        "{error:?}"
    );
}

#[test]
fn a_saddle_with_a_negative_diagonal_is_no_maximum() {
    // At 0 the gradient vanishes and both second derivatives are −2, yet it rises along a = b.
    assert_refused(
        climbs([0.0, 0.0], |a, b| -a * a - b * b + 3.0 * a * b),
        ErrorKind::NoMaximum,
        &["`a`", "`b`"],
    );
    // With a wall added, the maxima are at a = b = ±½.
    let walled = climbs([0.0, 0.0], |a, b| -a * a - b * b + 3.0 * a * b - a.pow(4.0) - b.pow(4.0));
    assert_close(walled[0].as_ref().unwrap().estimate("a").unwrap().abs(), 0.5, 1e-9);
}

#[test]
fn a_slope_that_levels_off_is_no_maximum() {
    assert_refused(
        climbs([0.0, 1.0], |a, b| -(-a).softplus() - b * b),
        ErrorKind::NoMaximum,
        &["`a` grows"],
    );
    assert_refused(
        climbs([0.0, 1.0], |a, b| -(a + b).exp() - (a - b).square()),
        ErrorKind::NoMaximum,
        &["`a` falls", "`b` falls"],
    );
    assert_refused(
        climbs([1.0, 1.0], |a, b| a.ln_normal_cdf() - b * b),
        ErrorKind::NoMaximum,
        &["`a` grows"],
    );
    assert_refused(
        climbs([1.0, 1.0], |a, b| a.atan() - b * b),
        ErrorKind::NoMaximum,
        &["`a` grows"],
    );
}

#[test]
fn ties_name_their_parameters() {
    assert_refused(
        climbs([0.3, 2.0], |a, b| -(a + b - 1.0).square()),
        ErrorKind::NotIdentified,
        &["`a`", "`b`"],
    );
    assert_refused(
        climbs([0.3, 2.0], |a, b| -(a * b - 1.0).square()),
        ErrorKind::NotIdentified,
        &["`a`", "`b`"],
    );
    assert_refused(climbs([0.3, 2.0], |a, _| -a * a), ErrorKind::NotIdentified, &["`b`"]);
    assert_refused(
        climbs([0.3, 2.0], |a, b| -a.pow(4.0) - b * b),
        ErrorKind::NotIdentified,
        &["`a`"],
    );
}

#[test]
fn walls_of_nan_and_infinity_end_the_climb() {
    assert_refused(climbs([-1.0, 0.0], |a, b| a.ln() - b * b), ErrorKind::InvalidData, &["start"]);
    assert_refused(
        climbs([0.0, 0.0], |a, b| a.below(1.0).select(a, f64::NAN) - b * b),
        ErrorKind::NotConverged,
        &["a = "],
    );
    assert!(
        climbs([0.0, 0.0], |a, b| a.below(1.0).select(a, f64::INFINITY) - b * b)
            .iter()
            .all(Result::is_err)
    );
    // A wall on the way is stepped back from.
    for fit in climbs([30.0, 1.0], |a, b| a.ln() - a - b * b) {
        assert_close(fit.unwrap().estimate("a").unwrap(), 1.0, 1e-9);
    }
}

#[test]
fn a_curved_valley_and_a_start_far_away_are_no_obstacle() -> Outcome {
    let rosenbrock = climbs([-1.2, 1.0], |a, b| -100.0 * (b - a * a).square() - (1.0 - a).square());
    assert_close(rosenbrock[0].clone()?.estimate("b")?, 1.0, 1e-9);
    let rain = rainfall();
    for start in [[1e-6, 1e-30], [40.0, 0.1], [0.01, 1e30]] {
        assert_close(
            Fitter::new(Weibull).start(start).fit(&rain)?.estimate("scale")?,
            Weibull::fit(&rain)?.estimate("scale")?,
            1e-9,
        );
    }
    Ok(())
}

#[test]
fn a_positive_parameter_climbs_out_of_the_plain_below_its_maximum() -> Outcome {
    for start in [1e-10, 1e-13, 1e9] {
        let model = Model::new();
        assert_close(
            model
                .maximize(-(model.column(&[4.0, 6.0]) - model.positive("a", start)).square())?
                .estimate("a")?,
            5.0,
            1e-9,
        );
    }
    Ok(())
}

#[test]
fn vanishing_derivatives_at_the_start_are_not_taken_for_a_tie() -> Outcome {
    assert_close(
        climbs([0.0, 0.0], |a, b| -(8.0 - a.pow(3.0)).square() - b * b)[0]
            .clone()?
            .estimate("a")?,
        2.0,
        1e-9,
    );
    assert_close(
        climbs([0.0, 0.0], |a, b| -(2.0 - a.abs()).square() - b * b)[0]
            .clone()?
            .estimate("a")?
            .abs(),
        2.0,
        1e-9,
    );
    assert_refused(
        climbs([0.0, 0.0], |a, b| -a.abs() - b * b),
        ErrorKind::NotConverged,
        &["corner"],
    );
    Ok(())
}

#[test]
fn a_closed_bound_holds_only_if_the_score_points_out() -> Outcome {
    for (centre, estimate, evidence) in [
        (3.0, 2.0, Evidence::Boundary),
        (-5.0, -1.0, Evidence::Boundary),
        (1.999, 1.999, Evidence::Verified),
    ] {
        let model = Model::new();
        let (a, b) = (model.bounded("a", -1.0, 2.0, 2.0), model.real("b", 0.0));
        let fit = model.maximize(-(a - model.column(vec![centre])).square() - (b - a).square())?;
        assert_close(fit.estimate("b")?, estimate, 1e-8);
        assert_eq!(fit.summary().convergence.evidence, evidence);
        assert_eq!(fit.summary().parameters[0].std_error.is_none(), evidence == Evidence::Boundary);
    }
    Ok(())
}

#[test]
fn the_best_of_several_starts_wins() -> Outcome {
    let x = [0.0, 0.1, 20.0, 20.1, 20.2];
    let narrow = Fitter::new(Cauchy).fix("scale", 0.5);
    assert!(narrow.clone().start([0.0, 0.5]).fit(&x)?.estimate("location")? < 1.0);
    assert!(
        narrow.clone().start([0.0, 0.5]).start([19.0, 0.5]).fit(&x)?.estimate("location")? > 19.0
    );
    assert!(narrow.fit(&x)?.estimate("location")? > 19.0);
    Ok(())
}

#[test]
fn an_observer_can_cancel_the_climb() {
    let (flag, steps) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    let (stop, counter) = (flag.clone(), steps.clone());
    let options = Options::new().cancel_on(flag).observer(move |step| {
        counter.fetch_add(1, Ordering::Relaxed);
        stop.store(step.iteration == 2, Ordering::Relaxed);
    });
    let error =
        Fitter::new(Weibull).start([0.1, 0.1]).options(options).fit(rainfall()).unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), steps.load(Ordering::Relaxed)),
        ("the climb was cancelled", 3)
    );
}

#[test]
fn a_closure_needs_no_derivatives_and_no_scaling() -> Outcome {
    let x: Vec<f64> = rainfall().iter().map(|inches| 5e3 + inches * 1e-3).collect();
    let exact = Normal::fit(&x)?;
    let plain = || {
        Closure::new(Normal.parameters(), |p| {
            x.iter().map(|&x| Normal::ln_density([p[0], p[1]], x)).sum()
        })
    };
    let gradient = |p: &[f64]| {
        vec![
            x.iter().map(|x| (x - p[0]) / p[1].powi(2)).sum(),
            x.iter().map(|x| (x - p[0]).powi(2) / p[1].powi(3) - 1.0 / p[1]).sum(),
        ]
    };
    for closure in [plain(), plain().with_gradient(gradient)] {
        let fit = closure.maximize(&[vec![0.0, 1.0]], 70.0, &Options::new())?;
        assert_close(fit.estimate("std_dev")?, exact.estimate("std_dev")?, 1e-7);
        assert_close(crate::std_error(&fit, "mean"), crate::std_error(&exact, "mean"), 1e-5);
        assert_close(
            fit.profile_interval("std_dev", 0.95)?.upper,
            exact.profile_interval("std_dev", 0.95)?.upper,
            1e-6,
        );
    }
    let runaway = Closure::new(Normal.parameters(), |p| -(-p[0]).exp() - p[1].ln().powi(2));
    assert!(runaway.maximize(&[vec![0.0, 2.0]], 1.0, &Options::new()).is_err());
    Ok(())
}
