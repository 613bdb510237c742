//! Figures from R 4, statsmodels and mpmath, on thirty rows that a formula gives.

use mle_core::Result;
use mle_models::regression::{Link, Robust, TestKind};
use mle_models::{LeastSquares, Logistic, Multinomial, PoissonRegression};
use mle_optim::{Fitted, IntervalKind, Test};
use nalgebra::DMatrix;

use crate::{assert_close, column};

fn each(value: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..30).map(f64::from).map(value).collect()
}
fn a(i: f64) -> f64 {
    i * 7.0 % 11.0 - 4.0 + i / 10.0
}
fn b(i: f64) -> f64 {
    i * i % 13.0 / 2.0 + 20.0
}
fn x() -> DMatrix<f64> {
    DMatrix::from_vec(30, 2, [each(a), each(b)].concat())
}
fn measurements() -> Vec<f64> {
    each(|i| i * 5.0 % 7.0 + 0.5 * a(i) - 0.25 * b(i))
}
fn outcomes() -> Vec<f64> {
    each(|i| f64::from(i * 11.0 % 9.0 + a(i) > 5.0))
}
fn count(i: f64) -> f64 {
    i * 3.0 % 5.0 + 2.0 * f64::from(a(i) > 0.0)
}
fn weights() -> Vec<f64> {
    each(|i| 1.0 + i % 3.0)
}
fn clusters() -> impl Iterator<Item = usize> {
    (0..30).map(|i| i / 5)
}

#[test]
fn weighted_least_squares_matches_r() -> Result<()> {
    // lm(y ~ a + b, weights = w), with summary, predict, anova, confint and the influence measures.
    let fit =
        LeastSquares::new().names(["a", "b"]).precisions(weights()).fit(x(), measurements())?;
    assert_close(fit.coefficients(), &[4.854893882058, 0.3058454801591, -0.3047092102965], 1e-12);
    assert_close(fit.std_errors(), &[4.1536561875964, 0.1062772035787, 0.1775470638698], 1e-12);
    let p: Vec<f64> = fit.summary().parameters.iter().filter_map(|p| p.p_value).collect();
    assert_close(&p, &[0.252690845457896, 0.007735189111923, 0.097576575348898], 1e-11);
    let s = fit.goodness().squares.unwrap();
    assert_close(
        &[
            fit.log_likelihood(),
            s.residual_std_error,
            s.r_squared,
            s.adjusted_r_squared,
            s.f_statistic,
        ],
        &[-63.0552306425247, 2.8128812791053, 0.3484010997457, 0.3001345145417, 7.2182670117024],
        1e-12,
    );

    let d = fit.diagnostics()?;
    assert_close(
        &[
            d.residuals[7],
            d.pearson_residuals[7],
            d.standardized_residuals[7],
            d.leverage[7],
            d.cooks_distance[7],
        ],
        &[
            -3.15710094091682,
            -4.46481496842543,
            -1.64279183343779,
            0.0664468360024,
            0.06402934609114,
        ],
        1e-11,
    );
    let new = DMatrix::from_row_slice(1, 2, &[2.0, 25.0]);
    assert_close(&fit.model().predict(&new, None)?, &[-2.151145415035], 1e-12);
    let intervals = fit.model().intervals(&new, None, 0.9)?;
    assert_close(
        &intervals.confidence.map(|end| end[0]),
        &[-3.026617125634, -1.275673704437],
        1e-11,
    );
    assert_close(
        &intervals.prediction.unwrap().map(|end| end[0]),
        &[-7.021622970355, 2.719332140284],
        1e-11,
    );

    let test = fit.test_columns(["b"])?;
    assert_eq!((test.kind, test.df), (TestKind::F, 1));
    assert_close(&[test.statistic, test.p_value], &[2.9453992634917, 0.0975765753489], 1e-11);
    let wald = fit.wald_interval("b", 0.95)?;
    assert_close(&[wald.lower, wald.upper], &[-0.66900569405596, 0.05958727346303], 1e-11);

    // The likelihood ratio is n ln(1 + F / (n − p)), so its interval has a closed form too.
    let ratio = 30.0 * (test.statistic / 27.0).ln_1p();
    assert_close(&[fit.likelihood_ratio_test(&[("b", 0.0)])?.statistic], &[ratio], 1e-8);
    let reach = 0.1775470638698 * (27.0 * (3.841458820694124_f64 / 30.0).exp_m1()).sqrt();
    assert_close(&[fit.profile_interval("b", 0.95)?.upper - wald.estimate], &[reach], 1e-7);
    let by_function = fit.function_interval(&|beta| beta[0], IntervalKind::Profile, 0.95)?;
    assert_close(&[by_function.upper], &[fit.profile_interval("(Intercept)", 0.95)?.upper], 1e-6);
    Ok(())
}

#[test]
fn logistic_regression_matches_r() -> Result<()> {
    // glm(z ~ a + b, binomial). The profile is from uniroot on refits with `a` in the offset.
    let fit = Logistic::new().names(["a", "b"]).fit(x(), outcomes())?;
    assert_close(fit.coefficients(), &[4.1096080650035, 0.6170039671507, -0.2145063145632], 1e-11);
    assert_close(fit.std_errors(), &[5.5830018619112, 0.2184912618158, 0.242474722968], 1e-7);
    let g = fit.goodness();
    assert_close(
        &[fit.log_likelihood(), g.deviance, g.null_deviance],
        &[-12.03090284412, 24.06180568824, 40.38070002056],
        1e-11,
    );

    let d = fit.diagnostics()?;
    let found = [
        d.residuals,
        d.pearson_residuals,
        d.deviance_residuals,
        d.standardized_residuals,
        d.leverage,
        d.cooks_distance,
    ];
    let expected = [
        0.55085925891987,
        1.10746268288822,
        1.2652422580953,
        1.34715511906531,
        0.11791148864163,
        0.06195391257057,
    ];
    assert_close(&found.map(|values| values[7]), &expected, 1e-7);
    let new = DMatrix::from_row_slice(1, 2, &[2.0, 25.0]);
    assert_close(&fit.model().predict(&new, None)?, &[0.4952396776434], 1e-11);
    let ends = fit.model().intervals(&new, None, 0.9)?.confidence.map(|end| end[0]);
    assert_close(&ends, &[0.2404724497781, 0.7525031516633], 1e-7);

    let test = fit.test_columns(["b"])?;
    assert_close(&[test.statistic, test.p_value], &[0.8128960820928, 0.3672654060847], 1e-8);
    let nested = Logistic::new().fit(column(&each(a)), outcomes())?;
    assert_close(
        &[Test::likelihood_ratio(fit.summary(), nested.summary())?.statistic],
        &[0.8128960820928],
        1e-10,
    );
    let profile = fit.profile_interval("a", 0.95)?;
    assert_close(&[profile.lower, profile.upper], &[0.2628476295652, 1.1588315320468], 1e-6);
    assert_close(&[fit.ratio("a", 0.95)?.estimate], &[0.6170039671507_f64.exp()], 1e-11);
    assert_close(&[fit.training_metrics()?.log_loss()], &[12.03090284412 / 30.0], 1e-11);
    Ok(())
}

#[test]
fn grouped_responses_match_r_under_each_link() -> Result<()> {
    // glm(cbind(k, n − k) ~ a + b, binomial(link)): the coefficients, log-likelihood and deviance.
    for (link, expected) in [
        (
            Link::Logit,
            [
                -0.046223395749558,
                0.089099288572873,
                0.006132017178207,
                -40.893585929046,
                21.053102112193,
            ],
        ),
        (
            Link::Probit,
            [
                -0.033028880498626,
                0.05515487847439,
                0.004032513127557,
                -40.901000557384,
                21.067931368869,
            ],
        ),
        (
            Link::Cloglog,
            [
                -0.392647221141603,
                0.057166449895247,
                0.004299110946507,
                -40.952498990086,
                21.170928234272,
            ],
        ),
    ] {
        let fit = Logistic::new()
            .link(link)
            .trials(each(|i| count(i) + 1.0 + i % 4.0))
            .fit(x(), each(count))?;
        let goodness = fit.goodness();
        assert_close(
            &[fit.coefficients(), &[fit.log_likelihood(), goodness.deviance]].concat(),
            &expected,
            1e-10,
        );
        assert_close(&[goodness.null_deviance], &[24.251508251248], 1e-12);
    }
    // statsmodels' Probit, which takes the observed information.
    let probit = Logistic::new().link(Link::Probit).fit(x(), outcomes())?;
    assert_close(probit.std_errors(), &[3.20138953084, 0.112597468028, 0.139434750057], 1e-7);
    Ok(())
}

#[test]
fn poisson_regression_with_an_offset_matches_r() -> Result<()> {
    // glm(k ~ a + b + offset(log(w)), poisson).
    let fit =
        PoissonRegression::new().offset(each(|i| (1.0 + i % 3.0).ln())).fit(x(), each(count))?;
    assert_close(
        fit.coefficients(),
        &[-0.48132614437283, 0.07407988406197, 0.0355781414024],
        1e-11,
    );
    assert_close(fit.std_errors(), &[1.16131984368865, 0.02986146502152, 0.04908406990635], 1e-7);
    let g = fit.goodness();
    assert_close(
        &[fit.log_likelihood(), g.deviance, g.null_deviance],
        &[-70.222177568802, 53.620877662788, 59.983367156009],
        1e-12,
    );
    assert_close(&[fit.fitted()?.iter().sum()], &[each(count).iter().sum()], 1e-12);
    Ok(())
}

#[test]
fn multinomial_regression_matches_statsmodels() -> Result<()> {
    // MNLogit, and its HC0 covariance.
    let classes = each(|i| (i * i + (a(i) / 2.0).floor()).rem_euclid(3.0));
    let fit = Multinomial::new().names(["a", "b"]).classes(["u", "v", "w"]).fit(x(), classes)?;
    let expected = [
        -0.474074307252,
        0.183444536119,
        0.00688645299239,
        2.2264564315,
        0.15783453627,
        -0.117391964352,
    ];
    assert_close(fit.coefficients(), &expected, 1e-10);
    let expected = [
        4.96718011457,
        0.141131259144,
        0.212850648605,
        5.16637275789,
        0.144697950764,
        0.224976468001,
    ];
    assert_close(fit.std_errors(), &expected, 1e-7);
    assert_close(
        &[fit.log_likelihood(), fit.estimate("w/a")?],
        &[-31.6033704392, 0.15783453627],
        1e-10,
    );
    let new = DMatrix::from_row_slice(1, 2, &[2.0, 25.0]);
    let probabilities = fit.model().probabilities(&new, None)?;
    assert_close(
        probabilities.as_slice(),
        &[0.364646418514, 0.389126412023, 0.246227169464],
        1e-10,
    );
    assert_eq!(fit.model().predict(&new, None)?, [1.0]);
    let robust: Vec<f64> =
        fit.with_sandwich_errors()?.parameters.iter().filter_map(|p| p.std_error).collect();
    let expected = [
        5.47988885775,
        0.150263122008,
        0.229103902326,
        4.94756614623,
        0.144781070288,
        0.218291955027,
    ];
    assert_close(&robust, &expected, 1e-7);
    assert_close(&[fit.diagnostics()?.leverage.iter().sum()], &[6.0], 1e-7);
    assert_eq!(fit.test_columns(["a"])?.df, 2);

    // The delta method on one class's log-odds against the rest.
    let log_odds = |beta: &[f64]| {
        let [v, w] = [0, 3].map(|k| beta[k] + 2.0 * beta[k + 1] + 25.0 * beta[k + 2]);
        w - v.exp().ln_1p()
    };
    let upper = fit.function_interval(&log_odds, IntervalKind::Wald, 0.9)?.upper;
    assert_close(
        &[fit.model().intervals(&new, None, 0.9)?.confidence[1][2]],
        &[1.0 / (1.0 + (-upper).exp())],
        1e-6,
    );
    Ok(())
}

#[test]
fn sandwiches_match_statsmodels() -> Result<()> {
    // WLS, Logit and Poisson, with cov_type HC0, HC1, HC3 and cluster.
    let weighted = || LeastSquares::new().precisions(weights());
    for (regression, y, expected) in [
        (
            weighted().robust(Robust::Hc0),
            measurements(),
            [3.89347803224, 0.110156739958, 0.16405451113],
        ),
        (
            weighted().robust(Robust::Hc1),
            measurements(),
            [4.10408620057, 0.116115399295, 0.172928638532],
        ),
        (
            weighted().robust(Robust::Hc3),
            measurements(),
            [4.44551906496, 0.129960608845, 0.186772536858],
        ),
        (
            weighted().clustered(clusters()),
            measurements(),
            [1.71454554956, 0.111731302175, 0.0752223842976],
        ),
        (
            Logistic::new().robust(Robust::Hc0),
            outcomes(),
            [5.51721434333, 0.21509682194, 0.234224675934],
        ),
        (
            PoissonRegression::new().clustered(clusters()),
            each(count),
            [1.05903994476, 0.0335998231951, 0.0420557740565],
        ),
    ] {
        assert_close(regression.fit(x(), y)?.std_errors(), &expected, 1e-7);
    }
    Ok(())
}

#[test]
fn firth_estimates_match_mpmath_on_separated_data() -> Result<()> {
    // mpmath, 40 digits: the root of the numerical gradient of ln L + ½ ln det I.
    let x = column(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let split = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0];
    for (regression, y, expected) in [
        (Logistic::new(), split, &[-3.61222742077, 1.01883822635][..]),
        (Logistic::new().link(Link::Probit), split, &[-2.23166861576, 0.621442971689]),
        (Logistic::new().link(Link::Cloglog), split, &[-2.19272379844, 0.522538807111]),
        (
            PoissonRegression::new(),
            [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0],
            &[-11.7324357215, 1.6120294855],
        ),
        (
            Multinomial::new(),
            [0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 2.0, 2.0],
            &[-1.715053975, 0.433858194148, -5.81891225707, 1.22496151081],
        ),
    ] {
        assert!(regression.fit(&x, y.to_vec()).is_err());
        assert_close(regression.firth().fit(&x, y.to_vec())?.coefficients(), expected, 1e-9);
    }
    Ok(())
}

#[test]
fn penalised_least_squares_matches_numpy_and_mpmath() -> Result<()> {
    // NumPy's solve of (XᵀX + 40 I) β = Xᵀy, and mpmath's maximum of −(n/2) ln RSS − 20 ‖slopes‖².
    let ridge = LeastSquares::new().ridge(40.0).fit(x(), measurements())?;
    assert_close(ridge.coefficients(), &[2.82871871664, 0.358180928309, -0.228327330783], 1e-11);
    let l2 = LeastSquares::new().l2(40.0).fit(x(), measurements())?;
    assert_close(l2.coefficients(), &[0.950333915235, 0.268826200671, -0.136213716216], 1e-11);
    let rss: f64 = ridge.diagnostics()?.residuals.iter().map(|r| r * r).sum();
    let hat: f64 = ridge.diagnostics()?.leverage.iter().sum();
    assert_close(
        &[ridge.goodness().deviance, ridge.goodness().residual_df],
        &[rss, 30.0 - hat],
        1e-12,
    );
    Ok(())
}
