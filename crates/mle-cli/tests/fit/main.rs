//! `mle fit`, and `mle predict` on its models, run as a user runs them.

#[path = "../common/mod.rs"]
mod common;

use common::{Run, mle};
use serde_json::Value;

const RAIN: &str = "../../docs/data/precip.csv";
const LUNG: &str = "../../docs/data/lung.csv";

fn fit(file: &str, flags: &str, input: &str) -> Run {
    mle(&[vec!["fit", file], flags.split_whitespace().collect()].concat(), input)
}

#[track_caller]
fn assert_close(actual: &Value, expected: f64) {
    assert!((actual.as_f64().unwrap() / expected - 1.0).abs() < 1e-7, "{actual} is not {expected}");
}

#[test]
fn reports_are_aligned_and_say_what_was_done() {
    insta::assert_snapshot!(
        "ranking",
        fit(RAIN, "--family gamma,normal,beta,student-t --quantile 0.5,0.99", "").out
    );
    insta::assert_snapshot!(
        "censored",
        fit(LUNG, "--event died --family weibull --test shape=1 --level 0.9", "").out
    );
    insta::assert_snapshot!("prior", fit("-", "--family bernoulli --prior 2,2", "1\n1\n1\n").out);
    insta::assert_snapshot!(
        "boundary",
        fit("-", "--family binomial --fix trials=4", "0\n0\nNA\n0\n").out
    );
}

#[test]
fn a_log_density_reaches_events_over_exposure() {
    let json = fit(
        "-",
        "--log-density died*ln(rate)-rate*days --start rate=1 --positive rate --json",
        "days,died\n2,1\n6,0\n4,1\n",
    )
    .json();
    assert_close(&json["parameters"][0]["estimate"], 2.0 / 12.0);
    assert_close(&json["parameters"][0]["std_error"], 2.0_f64.sqrt() / 12.0);
    assert_eq!(json["convergence"]["evidence"], "verified");
}

#[test]
fn a_ranking_has_weights_reasons_and_held_out_likelihoods() {
    let json = fit(
        "-",
        &format!("--family normal,exponential,beta --holdout {RAIN} --json"),
        "inches\n10.5\n30\n49.5\n",
    )
    .json();
    let [best, second, beta] = &json["ranking"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!(
        (&json["model"], &best["model"], &beta["error"]["kind"]),
        (&"exponential".into(), &"exponential".into(), &"invalid_data".into())
    );
    assert_close(
        &best["weight"],
        1.0 / (1.0 + (-0.5 * second["delta_aic"].as_f64().unwrap()).exp()),
    );
    // The 70 cities have 2,442 inches between them.
    assert_close(&json["held_out"]["log_likelihood"], -70.0 * 30.0_f64.ln() - 2442.0 / 30.0);
    assert!(second["ks"].is_number() && second["held_out_log_likelihood"].is_number());
}

#[test]
fn whole_numbers_are_ranked_among_masses_and_text_is_categorical() {
    let json = fit("-", "--json", "3\n5\n4\n9\n6\n").json();
    let names: Vec<&str> = json["ranking"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["model"].as_str().unwrap())
        .collect();
    assert!(
        names.contains(&"poisson") && names.contains(&"rounded-gamma") && !names.contains(&"gamma")
    );
    assert_eq!(fit("-", "--json", "pet\ncat\ndog\ncat\n").json()["model"], "categorical");
    fit("-", "--family poisson,gamma", "3\n5\n").assert_says(2, &["rounded-gamma"]);
}

#[test]
fn priors_follow_their_conjugate_formulas() {
    let poisson = fit("-", "--family poisson --prior 3,0.5 --json", "2\n4\n").json();
    assert_close(&poisson["parameters"][0]["estimate"], 8.0 / 2.5);
    assert_close(&poisson["posterior"][0]["mean"], 9.0 / 2.5);
    let binomial = fit("-", "--family binomial --fix trials=5 --prior 1,3 --json", "2\n4\n").json();
    assert_close(&binomial["parameters"][0]["estimate"], 6.0 / 12.0);
    let labels =
        fit("-", "--family categorical --prior 2 --json", "pet\ncat\ndog\ncat\nemu\n").json();
    assert_close(&labels["parameters"][0]["estimate"], 3.0 / 7.0);
    assert_close(&labels["posterior"][2]["mean"], 3.0 / 10.0);
    fit(RAIN, "--family gamma --prior 1,1", "").assert_says(2, &["not conjugate"]);
    fit("-", "--family bernoulli --prior 0,1", "1\n").assert_says(2, &["above 0"]);
}

#[test]
fn faults_name_their_line_and_their_remedy() {
    fit("-", "--family gamma", "x\n1\nNA\n\n-2\n").assert_says(1, &["line 5", "`x`", "support"]);
    fit("-", "--event e --family gamma", "x,e\n1,1\n2,2\n").assert_says(1, &["line 3", "`e`"]);
    fit("-", "--family normal --truncate 0,5", "1\n7\n").assert_says(1, &["line 2", "--truncate"]);
    fit("-", "--family binomial", "1\n2\n").assert_says(2, &["--fix trials=VALUE"]);
    fit(RAIN, "--family gama", "").assert_says(2, &["did you mean `gamma`"]);
    fit(RAIN, "--family gamma --fix shap=1", "").assert_says(2, &["did you mean `shape`"]);
    fit(RAIN, "--log-density -(inchs-m)^2 --start m=0", "")
        .assert_says(2, &["did you mean `inches`"]);
    fit(RAIN, "--log-density ln(inches-m) --start m=60", "").assert_says(1, &["line 3", "--start"]);
}

#[test]
fn an_interval_with_neither_end_is_missing() {
    let json =
        fit("-", "--lower a --upper b --family exponential --json", "a,b,id\n2,2,p\n,,q\n4,,r\n")
            .json();
    assert_eq!((&json["n"], &json["rows_dropped"]), (&2.into(), &1.into()));
    assert_close(&json["parameters"][0]["estimate"], 1.0 / 6.0);
}

/// Each NAME-v1.json was saved by the flags here, from the table here. Every later version must read it.
#[test]
fn kept_models_predict_their_formulas() {
    let folder = tempfile::tempdir().unwrap();
    for (name, flags, table, rows, expected) in [
        (
            "truncated",
            "--family exponential --truncate 1,",
            "x\n2\n4\n",
            "x\n3\n0.5\nNA\n",
            [0.5_f64.ln() - 1.0, f64::NEG_INFINITY, f64::NAN],
        ),
        (
            "categorical",
            "",
            "pet\ncat\ndog\ncat\ncat\n",
            "id,pet\n1,dog\n2,emu\n3,\n",
            [0.25_f64.ln(), f64::NEG_INFINITY, f64::NAN],
        ),
        (
            "log-density",
            "--log-density -(y-b*x)^2 --start b=0",
            "x,y\n1,2\n2,4\n",
            "y,x\n5,1\n2,1\n,1\n",
            [-9.0, 0.0, f64::NAN],
        ),
    ] {
        let (kept, fresh) = (format!("tests/fit/{name}-v1.json"), folder.path().join(name));
        let fresh = fresh.to_str().unwrap();
        assert_eq!(
            mle(
                &[vec!["fit", "-", "--save", fresh], flags.split_whitespace().collect()].concat(),
                table
            )
            .code,
            0
        );
        for model in [&kept, fresh] {
            let run = mle(&["predict", model, "-"], rows);
            assert_eq!(run.cells(0), ["log_density"], "{}", run.err);
            for (line, want) in (1..).zip(expected) {
                let got: f64 = run.cells(line)[0].parse().unwrap_or(f64::NAN);
                assert!(
                    got == want || (got - want).abs() < 1e-9 || (got.is_nan() && want.is_nan()),
                    "{name}: {got} is not {want}"
                );
            }
        }
    }
}
