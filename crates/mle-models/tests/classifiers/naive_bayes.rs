//! The estimates, and the fits that have none.

use mle_core::{ErrorKind, Result};
use mle_models::naive_bayes::{Conditional, Features, Labels, NaiveBayes, SparseCounts};

use crate::assert_close;

const GAP: f64 = f64::NAN;

pub(crate) fn letters(text: &str) -> Labels<'static, char> {
    Labels::with_missing(text.chars().map(|letter| (letter != '.').then_some(letter)))
}

#[test]
fn mixed_weighted_features_match_scikit_learn() -> Result<()> {
    // predict_joint_log_proba of GaussianNB(var_smoothing=0), CategoricalNB(alpha=0.5) and
    // MultinomialNB(alpha=0.5), added up with the prior counted once.
    let words = SparseCounts::new(
        4,
        &[0, 2, 4, 5, 7, 8, 10, 10],
        &[0, 2, 0, 1, 0, 1, 2, 2, 0, 1],
        &[2.0, 1.0, 1.0, 1.0, 3.0, 2.0, 2.0, 1.0, 1.0, 4.0],
    )?;
    let features = Features::new()
        .gaussian("g", &[1.0, 2.5, 4.0, 3.0, 5.0, 9.0, 4.5])
        .categorical("c", Labels::new([0, 1, 0, 1, 2, 2, 1]))
        .counts("words", words);
    let (classes, weights) = (Labels::new([7, 7, 7, 3, 3, 3, 3]), [1., 2., 1., 3., 1., 0.5, 1.]);
    let classifier =
        NaiveBayes::new().smoothing(0.5).fit_weighted(&features, &classes, &weights)?;

    assert_close(classifier.log_likelihood(), -51.660_253_176_005_58, 1e-14);
    let summary = classifier.summary();
    assert_close(summary.parameter("std_dev[g|3]")?.estimate, 1.735_625_735_639_707_8, 1e-14);
    assert_eq!(summary.free_parameters, 1 + 2 * (2 + 2 + 3));
    let predictions = classifier.predict(&features)?;
    let expected = [0.001912828402476275, 0.13674491921672882, 0.000272744737225209];
    for (row, expected) in expected.into_iter().enumerate() {
        assert_close(predictions.probabilities(row)?[0], expected, 1e-13);
    }
    assert_close(predictions.probabilities(6)?[0], 0.873_644_677_885_525_2, 1e-13);
    assert_eq!((predictions.class(0)?, predictions.class(6)?), (&7, &3));
    let metrics = classifier.evaluate(&features, &classes, Some(&weights))?;
    assert_close(metrics.log_loss(), 0.050_868_773_686_838_64, 1e-13);
    Ok(())
}

#[test]
fn a_missing_cell_leaves_only_its_own_feature() -> Result<()> {
    let features = Features::new()
        .gaussian("x", &[GAP, 1.0, 3.0, 10.0, 14.0, f64::INFINITY])
        .categorical("c", letters("pq.pqz"));
    let summary = NaiveBayes::new().fit(&features, &letters("aaabb."))?.summary();

    let names = ["prior[a]", "mean[x|a]", "std_dev[x|a]", "p[c=p|a]"];
    assert_eq!(names.map(|name| summary.parameter(name).unwrap().estimate), [0.6, 2.0, 1.0, 0.5]);
    assert_close(summary.parameter("mean[x|a]")?.std_error.unwrap(), 0.5_f64.sqrt(), 1e-15);
    assert!(summary.parameter("p[c=z|a]").is_err());
    Ok(())
}

#[test]
fn rows_of_frequency_zero_leave_no_trace() -> Result<()> {
    let fit = |x: &[f64], levels, classes, weights: &[f64]| {
        let features = Features::new().gaussian("x", x).categorical("c", letters(levels));
        NaiveBayes::new().smoothing(1.0).fit_weighted(&features, &letters(classes), weights)
    };
    assert_eq!(
        fit(&[f64::INFINITY, 1.0, 2.0, 4.0, 8.0], "opqpp", "abbcc", &[0.0, 2.0, 2.0, 1.0, 1.0])?,
        fit(&[1.0, 1.0, 2.0, 2.0, 4.0, 8.0], "ppqqpp", "bbbbcc", &[1.0; 6])?
    );
    Ok(())
}

#[test]
fn no_variance_in_a_class_is_no_maximum_until_it_is_shrunk() -> Result<()> {
    let (features, classes) =
        (Features::new().gaussian("ink", &[0.1, 0.1, 0.1, 1.0, 5.0]), letters("aaabb"));
    let error = NaiveBayes::new().fit(&features, &classes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoMaximum);
    assert!(["`ink`", "`a`", "shrinkage"].iter().all(|word| error.to_string().contains(word)));

    // The pooled variance is 8 / 5, and class b's own is 4.
    let summary = NaiveBayes::new().shrinkage(0.25).fit(&features, &classes)?.summary();
    assert_close(summary.parameter("std_dev[ink|a]")?.estimate, 0.4_f64.sqrt(), 1e-15);
    assert_close(summary.parameter("std_dev[ink|b]")?.estimate, 3.4_f64.sqrt(), 1e-15);
    assert!(summary.penalty.is_some());
    Ok(())
}

#[test]
fn the_report_names_ignored_features_and_zero_counts() -> Result<()> {
    let features = Features::new()
        .gaussian("year", &[0.1, 0.1, GAP, 0.1, 0.1])
        .gaussian("blank", &[GAP; 5])
        .gaussian("time", &[1e9 + 1.0, 1e9 + 2.0, 1e9 + 6.0, 1e9 + 10.0, 1e9 + 14.0])
        .categorical("colour", letters("rggrr"));
    let classifier = NaiveBayes::new().fit(&features, &letters("aaabb"))?;
    assert_eq!(classifier.features()[0].conditional, Conditional::Constant { value: "0.1".into() });
    insta::assert_snapshot!(classifier);
    Ok(())
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let refusal = |options: NaiveBayes, x: &[f64], classes: &str| {
        let features = Features::new().gaussian("x", x);
        let error = options.fit(&features, &letters(classes)).unwrap_err();
        (error.kind(), error.row())
    };
    let (plain, invalid) = (NaiveBayes::new(), ErrorKind::InvalidData);
    let x = [1.0, 2.0, 3.0, 5.0];
    assert_eq!(refusal(plain, &[], ""), (invalid, None));
    assert_eq!(refusal(plain, &x, "aaaa"), (invalid, None));
    assert_eq!(refusal(plain, &x, "aab"), (invalid, None));
    assert_eq!(refusal(plain, &[1.0, 2.0, f64::INFINITY, 5.0], "abab"), (invalid, Some(2)));
    assert_eq!(refusal(plain, &x.map(|x| x * 1e200), "aabb"), (invalid, None));
    assert_eq!(refusal(plain, &x.map(|x| x * 1e-200), "aabb"), (invalid, None));
    assert_eq!(refusal(plain, &[1.0, 2.0, GAP, GAP], "aabb").0, ErrorKind::NotIdentified);
    assert_eq!(refusal(plain.smoothing(-1.0), &x, "aabb").0, ErrorKind::InvalidArgument);
    assert_eq!(refusal(plain.shrinkage(1.5), &x, "aabb").0, ErrorKind::InvalidArgument);

    assert!(Labels::from_codes(&[0, 2], ["a", "b"]).is_err());
    assert!(Labels::from_codes(&[0, 1], ["a", "a"]).is_err());
    assert!(SparseCounts::new(2, &[0, 1], &[2], &[1.0]).is_err());
    assert!(SparseCounts::new(2, &[0, 1], &[0], &[-1.0]).is_err());
    assert!(SparseCounts::new(2, &[0, 2], &[0], &[1.0]).is_err());
    assert!(SparseCounts::new(2, &[], &[], &[]).is_err());
    let vast = SparseCounts::new(usize::MAX, &[0, 0, 0], &[], &[]).unwrap();
    assert!(plain.fit(&Features::new().counts("words", vast), &letters("ab")).is_err());
    let ids = Features::new().categorical("id", Labels::new(0..100_002));
    let error = plain.fit(&ids, &Labels::new((0..100_002).map(|row| row % 2))).unwrap_err();
    assert!(error.cause().contains("`id`"));
}
