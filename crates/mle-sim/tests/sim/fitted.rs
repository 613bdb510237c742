use mle_core::{Binomial, Normal, Poisson, Result, Sample};
use mle_models::naive_bayes::{Features, Labels, NaiveBayes, SparseCounts};
use mle_models::nonparametric::{Empirical, Histogram, KernelDensity};
use mle_models::regression::{LeastSquares, Logistic, Multinomial, PoissonRegression, Predictors};
use mle_sim::{Sampler, Seed, labelled_rows};

use crate::assert_near;
use crate::sampling::assert_follows;

const DRAWS: usize = 50_000;

#[test]
fn estimates_without_a_family_follow_their_cdfs() -> Result<()> {
    let values = [1.0, 1.5, 1.5, 2.25, 7.0, 7.5, 20.0];
    let histogram = Histogram::with_edges(&values, &[0.0, 2.0, 3.0, 6.0, 30.0])?;
    assert_follows(
        Sampler::from(&histogram).draw(DRAWS, Seed(1)).into_vec(),
        |x| histogram.cdf(x),
        "histogram",
    );
    let kernel = KernelDensity::with_bandwidth(&values, 0.7)?;
    assert_follows(
        Sampler::from(&kernel).draw(DRAWS, Seed(2)).into_vec(),
        |x| kernel.cdf(x),
        "kernel",
    );
    let steps = Empirical::new(&values)?;
    assert_follows(
        Sampler::try_from(&steps)?.draw(DRAWS, Seed(3)).into_vec(),
        |x| steps.cdf(x),
        "steps",
    );
    let censored = Empirical::new(Sample::new(&[1.0, 2.0]).right_censored(&[1.0, 0.0]))?;
    assert!(Sampler::try_from(&censored).is_err());
    Ok(())
}

#[test]
fn rows_from_naive_bayes_give_it_back() -> Result<()> {
    let classes = Labels::new(["a", "a", "a", "a", "b", "b"]);
    let features = Features::new()
        .gaussian("size", &[1.0, 2.0, 3.0, 4.0, 10.0, 14.0])
        .categorical("skin", Labels::new(["x", "y", "y", "z", "x", "z"]))
        .family("spots", Poisson, &[0.0, 1.0, 2.0, 1.0, 7.0, 5.0]);
    let truth = NaiveBayes::new().fit(&features, &classes)?;
    let (features, classes) = labelled_rows(&truth, DRAWS, Seed(4))?;
    let found = NaiveBayes::new().fit(&features, &classes)?.summary();
    for truth in truth.summary().parameters {
        let found = found.parameter(&truth.name)?;
        // Without a standard error it is a Poisson's rate, from at least a third of the rows, or 0.
        let error = found.std_error.unwrap_or((3.0 * truth.estimate / DRAWS as f64).sqrt());
        assert_near(found.estimate, truth.estimate, 4.0 * error);
    }
    Ok(())
}

#[test]
fn words_follow_their_class() -> Result<()> {
    let words = SparseCounts::new(2, &[0, 2, 3], &[0, 1, 1], &[3.0, 1.0, 5.0])?;
    let classifier =
        NaiveBayes::new().fit(&Features::new().counts("words", words), &Labels::new([0, 1]))?;
    assert!(Sampler::labelled(&classifier, None).is_err());
    let draws = Sampler::labelled(&classifier, Some(8))?.draw(DRAWS, Seed(5));
    assert!(draws.chunks(3).all(|row| row[1] + row[2] == 8.0 && row[0] * row[1] == 0.0));
    let first = draws.chunks(3).filter(|row| row[0] == 0.0).map(|row| row[1]).collect();
    let expected = Binomial::new(0.75, 8.0)?;
    assert_follows(first, |x| expected.cdf(x), "words");
    Ok(())
}

#[test]
fn responses_follow_the_fit_at_each_row() -> Result<()> {
    // With one predictor of 0 and 1, each fitted mean is its group's mean.
    let x = || Predictors::from_columns(6, [&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]]);
    let draw = |model: &_, sizes: Option<&[f64]>| -> Result<Vec<f64>> {
        let at = Predictors::from_columns(3, [&[0.0, f64::NAN, 1.0]]);
        let sampler = Sampler::responses(model, at, None, sizes)?;
        let mut columns = sampler.by_column(sampler.draw(DRAWS, Seed(6)));
        assert!(columns[1].iter().all(|y| y.is_nan()));
        Ok(columns.remove(2))
    };
    let (y, sizes) = ([1.0, 0.0, 2.0, 0.0, 1.0, 2.0], [1.0, 1.0, 4.0]);
    let thirds = |x: f64| (x + 1.0) / 3.0;
    let (normal, counts) = (Normal::new(1.0, (1.0_f64 / 6.0).sqrt())?, Poisson::new(1.0)?);
    let successes = Binomial::new(0.2, 4.0)?;
    assert_follows(
        draw(LeastSquares::new().fit(x(), &y)?.model(), Some(&sizes))?,
        |x| normal.cdf(x),
        "normal",
    );
    assert_follows(
        draw(PoissonRegression::new().fit(x(), &y)?.model(), None)?,
        |x| counts.cdf(x),
        "counts",
    );
    assert_follows(draw(Multinomial::new().fit(x(), &y)?.model(), None)?, thirds, "classes");
    let logistic = Logistic::new().trials(&[5.0; 6]).fit(x(), &y)?;
    assert_follows(draw(logistic.model(), Some(&sizes))?, |x| successes.cdf(x), "successes");
    assert_eq!(draw(logistic.model(), Some(&[1.0, 1.0, 0.5])).unwrap_err().row(), Some(2));
    Ok(())
}
