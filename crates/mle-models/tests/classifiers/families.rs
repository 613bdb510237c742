//! Features of other families than the normal and the categorical.

use mle_core::{Bernoulli, Binomial, Cauchy, ErrorKind, LogNormal, Poisson, Result, Uniform};
use mle_models::naive_bayes::{Features, NaiveBayes, Statistics};

use crate::assert_close;
use crate::naive_bayes::letters;

const GAP: f64 = f64::NAN;

fn mixed<'a>(
    visits: &'a [f64],
    income: &'a [f64],
    owner: &'a [f64],
    hits: &'a [f64],
) -> Features<'a> {
    Features::new()
        .family("visits", Poisson, visits)
        .family("income", LogNormal, income)
        .family("owner", Bernoulli, owner)
        .family_knowing("hits", Binomial, &[5.0], hits)
}

const COLUMNS: [[f64; 6]; 4] = [
    [0.0, 2.0, GAP, 5.0, 3.0, 7.0],
    [1.5, 2.5, 4.0, 3.0, 9.0, 8.0],
    [0.0, 0.0, 0.0, 1.0, 0.0, 1.0],
    [1.0, 2.0, 0.0, 4.0, 3.0, 2.0],
];

#[test]
fn a_fit_matches_scipy() -> Result<()> {
    // scipy.stats' logpmf and logpdf at the textbook estimates, with the Bernoulli's counts plus 1.
    let [a, b, c, d] = &COLUMNS;
    let classifier =
        NaiveBayes::new().smoothing(1.0).fit(&mixed(a, b, c, d), &letters("aaabbb"))?;
    assert_close(classifier.log_likelihood(), -34.62405151882176, 1e-14);
    let new = mixed(&[3.0, GAP], &[3.5, GAP], &[1.0, GAP], &[2.0, GAP]);
    let predictions = classifier.predict(&new)?;
    assert_close(predictions.probabilities(0)?[0], 0.16505205405720452, 1e-13);
    assert_eq!(predictions.probabilities(1)?, [0.5, 0.5]);
    assert_close(predictions.explain(0, None)?.features[2].1, 3_f64.ln(), 1e-14);

    let summary = classifier.summary();
    assert_eq!(summary.parameter("rate[visits|b]")?.estimate, 5.0);
    assert_eq!(summary.free_parameters, 1 + 2 * 5);
    assert_eq!(classifier.features()[0].distribution(0), Some(Poisson::new(1.0)?));
    #[cfg(feature = "serde")]
    assert_eq!(
        classifier,
        serde_json::from_str(&serde_json::to_string(&classifier).unwrap()).unwrap()
    );
    Ok(())
}

#[test]
fn batches_give_the_same_estimates() -> Result<()> {
    let batch = |rows: std::ops::Range<usize>| {
        let [a, b, c, d] = COLUMNS.each_ref().map(|column| &column[rows.clone()]);
        Statistics::of(&mixed(a, b, c, d), &letters(&"aaabbb"[rows]), None)
    };
    let mut statistics = batch(4..6)?;
    statistics.merge(&batch(0..4)?)?;
    let [streamed, whole] = [statistics, batch(0..6)?].map(|all| NaiveBayes::new().estimate(all));
    for (part, all) in streamed?.summary().estimates().into_iter().zip(whole?.summary().estimates())
    {
        assert_close(part, all, 1e-14);
    }
    Ok(())
}

#[test]
fn supports_and_maxima_are_respected() -> Result<()> {
    let fit = |features: Features| NaiveBayes::new().fit(&features, &letters("abab"));
    let error = fit(Features::new().family("n", Poisson, &[1.0, 2.0, 0.5, 4.0])).unwrap_err();
    assert_eq!((error.row(), error.cause().contains("`n`")), (Some(2), true));
    let error = fit(Features::new().family("x", LogNormal, &[1.0, 2.0, 1.0, 4.0])).unwrap_err();
    assert_eq!(
        (error.kind(), error.cause().contains("`x` in class `a`")),
        (ErrorKind::NoMaximum, true)
    );
    assert!(fit(Features::new().family("x", Cauchy, &[1.0, 2.0, 3.0, 4.0])).is_err());
    assert!(fit(Features::new().family("x", LogNormal, &[2.0; 4]))?.features()[0].is_ignored());

    // Class a never has a visit, and each class's x has its own range.
    let rows = |n: &'static [f64], x: &'static [f64]| {
        Features::new().family("n", Poisson, n).family("x", Uniform, x)
    };
    let classifier = fit(rows(&[0.0, 1.0, 0.0, 3.0], &[0.0, 1.0, 2.0, 5.0]))?;
    let new = rows(&[1.0, 0.0, 1.0], &[1.5, 0.5, 0.5]);
    let predictions = classifier.predict(&new)?;
    assert_eq!(
        [predictions.probabilities(0)?, predictions.probabilities(1)?],
        [[0.0, 1.0], [1.0, 0.0]]
    );
    assert!(!predictions.is_possible(2));
    assert_eq!(classifier.predict(&rows(&[0.0, -1.0], &[1.5; 2])).unwrap_err().row(), Some(1));
    Ok(())
}
