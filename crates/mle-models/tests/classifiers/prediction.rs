//! Probabilities, explanations and priors. Expected values are worked out in the comments.

use mle_core::Result;
use mle_models::naive_bayes::{Classifier, Features, NaiveBayes, SparseCounts, UnseenLevel};

use crate::assert_close;
use crate::naive_bayes::letters;

/// Gaussian features `0`, `1`, …, each with two rows of class `a` and two of class `b`.
fn fitted(columns: &[[f64; 4]]) -> Result<Classifier<char>> {
    let add = |features: Features<'static>, (name, column): (usize, &[f64; 4])| {
        features.gaussian(name.to_string(), column.to_vec())
    };
    NaiveBayes::new().fit(&columns.iter().enumerate().fold(Features::new(), add), &letters("aabb"))
}

fn chance_of_a(classifier: &Classifier<char>, row: &[f64]) -> Result<f64> {
    let add = |features: Features<'static>, (name, &x): (usize, &f64)| {
        features.gaussian(name.to_string(), vec![x])
    };
    let features = row.iter().enumerate().fold(Features::new(), add);
    Ok(classifier.predict(&features)?.probabilities(0)?[0])
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Unit variances, and means of 0 and 1: the log-odds of `a` are ½ − x.
const SHIFTED: [f64; 4] = [-1.0, 1.0, 0.0, 2.0];
const ALIKE: [f64; 4] = [-1.0, 1.0, -1.0, 1.0];

#[test]
fn an_outlier_in_one_feature_does_not_drown_another() -> Result<()> {
    let classifier = fitted(&[ALIKE, SHIFTED])?;
    for outlier in [0.0, 400.0, 1e4, 1e9, -1e160, f64::MAX] {
        assert_close(chance_of_a(&classifier, &[outlier, 2.0])?, logistic(-1.5), 1e-10);
    }
    assert_eq!(chance_of_a(&classifier, &[f64::INFINITY, 2.0]).unwrap_err().row(), Some(0));
    Ok(())
}

#[test]
fn far_outliers_go_to_the_nearer_or_the_wider_class() -> Result<()> {
    let shifted = fitted(&[SHIFTED])?;
    assert_eq!([chance_of_a(&shifted, &[1e20])?, chance_of_a(&shifted, &[-1e300])?], [0.0, 1.0]);

    // Both squares overflow, and the larger outlier decides.
    let opposed = fitted(&[[-3.0, 3.0, -1.0, 1.0], [-1.0, 1.0, -3.0, 3.0]])?;
    assert_eq!(chance_of_a(&opposed, &[2e200, 1e200])?, 1.0);
    assert_eq!(chance_of_a(&opposed, &[1e200, -1e308])?, 0.0);
    Ok(())
}

#[test]
fn thousands_of_features_keep_a_moderate_probability() -> Result<()> {
    for distance in [3.0, 50.0] {
        let mut row = [0.5 + distance, 0.5 - distance].repeat(2500);
        row[0] -= 0.75;
        assert_close(chance_of_a(&fitted(&[SHIFTED; 5000])?, &row)?, logistic(0.75), 1e-9);
    }
    Ok(())
}

#[test]
fn no_probability_depends_on_units() -> Result<()> {
    let column = [1.0, 2.0, 2.5, 6.0];
    let plain = chance_of_a(&fitted(&[column, SHIFTED])?, &[2.25, 1.0])?;
    for (scale, offset) in [(1e-100, 0.0), (1e100, 0.0), (1.0, 1e12)] {
        let classifier = fitted(&[column.map(|x| x * scale + offset), SHIFTED])?;
        assert_close(chance_of_a(&classifier, &[2.25 * scale + offset, 1.0])?, plain, 1e-13);
    }
    Ok(())
}

#[test]
fn an_impossible_row_has_a_cause_and_spoils_no_other() -> Result<()> {
    let rows = |first, second| {
        Features::new().categorical("cap", letters(first)).categorical("stem", letters(second))
    };
    let classifier = NaiveBayes::new().fit(&rows("pppq", "xyxx"), &letters("aabb"))?;
    let new = rows("qp?.", "yxx.");
    let predictions = classifier.predict(&new)?;

    assert_eq!(
        predictions.class(0).unwrap_err().cause(),
        "the row is impossible in every class: its `cap` rules out `a` and its `stem` rules out `b`"
    );
    // 1 · ½ against ½ · 1 is a tie. The unseen cap leaves ½ against 1, and no cells leave the priors.
    assert_eq!([predictions.class(1)?, predictions.class(2)?], [&'a', &'b']);
    assert_close(predictions.probabilities(2)?[0], 1.0 / 3.0, 1e-15);
    assert_eq!(predictions.probabilities(3)?, [0.5, 0.5]);
    assert_eq!(predictions.unseen_levels(), [UnseenLevel { feature: "cap", level: "?", rows: 1 }]);
    assert_eq!(classifier.evaluate(&new, &letters("aabb"), None)?.unpredicted(), 1.0);
    assert!(predictions.class(4).is_err());
    assert!(classifier.predict(&Features::new().gaussian("cap", &[1.0])).is_err());
    Ok(())
}

#[test]
fn unseen_words_and_stored_zeros_say_nothing() -> Result<()> {
    let seen = SparseCounts::new(3, &[0, 2, 3], &[0, 1, 0], &[1.0, 1.0, 5.0])?;
    let classifier = NaiveBayes::new().fit(&Features::new().counts("w", seen), &letters("ab"))?;
    let new = SparseCounts::new(3, &[0, 3], &[0, 1, 2], &[2.0, 0.0, 7.0])?;
    let new = Features::new().counts("w", new);
    // (½)² against 1².
    assert_close(classifier.predict(&new)?.probabilities(0)?[0], 0.2, 1e-15);
    Ok(())
}

#[test]
fn an_explanation_adds_up_to_the_log_odds_under_new_priors() -> Result<()> {
    let classifier = fitted(&[SHIFTED, [-4.0, 4.0, -1.0, 1.0], ALIKE])?.with_priors(&[9.0, 1.0])?;
    let row = Features::new().gaussian("2", &[GAP]).gaussian("1", &[1.0]).gaussian("0", &[1.0]);
    let predictions = classifier.predict(&row)?;
    let why = predictions.explain(0, None)?;

    let parts = [-0.5, 0.5 - 1.0 / 32.0 - 4_f64.ln(), 0.0];
    assert_eq!((why.class, why.rival), (&'a', &'b'));
    assert_close(why.prior, 9_f64.ln(), 1e-15);
    why.features.iter().zip(parts).for_each(|(part, right)| assert_close(part.1, right, 1e-15));
    let log_odds = why.prior + parts.iter().sum::<f64>();
    assert_close(predictions.probabilities(0)?[0], logistic(log_odds), 1e-14);
    assert!(classifier.summary().parameter("prior[a]")?.fixed);
    for wrong in [&[1.0][..], &[0.0, 0.0], &[-1.0, 2.0], &[GAP, 1.0]] {
        assert!(classifier.clone().with_priors(wrong).is_err());
    }
    Ok(())
}

const GAP: f64 = f64::NAN;
