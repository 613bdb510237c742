//! Mixtures and several columns in `mle fit`, and `mle predict` on their models.

#[path = "../common/mod.rs"]
mod common;

use common::{Run, mle};

const FAITHFUL: &str = "../../docs/data/faithful.csv";
/// Saved by `mle fit FAITHFUL --column eruptions,waiting --components 2`. Every later version must
/// read it.
const MODEL: &str = "tests/mixtures/faithful-v1.json";

fn fit(file: &str, flags: &str, input: &str) -> Run {
    mle(&["fit", file].into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), input)
}

#[test]
fn bic_chooses_two_components_for_old_faithful() {
    let report = fit(FAITHFUL, "--column eruptions,waiting --components auto --json", "").json();
    // scikit-learn's GaussianMixture with reg_covar=0, run to convergence.
    assert!((report["bic"].as_f64().unwrap() - 2322.1917431).abs() < 1e-6);
    assert_eq!(report["components"], 2);
    assert_eq!(report["selection"][1]["bic"], report["bic"]);
    assert_eq!(report["parameters"][4]["name"], "cov[1,eruptions,waiting]");
    assert_eq!(report["intervals"]["kind"], "profile");
}

#[test]
fn a_count_that_collapses_is_an_error_or_is_passed_over() {
    let ties = "1\n1\n1\n2\n2\n";
    let refusal = fit("-", "--components 2", ties);
    refusal.assert_says(1, &["component", "--components auto"]);
    // EM or the last climb may be the first to see the collapse, and each has its own words for it.
    let collapses = ["a component shrinks", "`std_dev[1]` approaches 0"];
    assert!(collapses.iter().any(|words| refusal.err.contains(words)), "{}", refusal.err);
    let report = fit("-", "--components auto --json", ties).json();
    assert_eq!(report["components"], 1);
    assert_eq!(report["selection"][1]["error"]["kind"], "no_maximum");
}

#[test]
fn predictions_hold_the_responsibilities() {
    let run = mle(&["predict", MODEL, "-"], "waiting,eruptions\n67,2.9\n80,\n");
    assert_eq!(run.cells(0), ["log_density", "p[1]", "p[2]"]);
    // SciPy's multivariate_normal at scikit-learn's estimates.
    for (cell, expected) in run.cells(1).iter().zip([-8.647638023, 0.446205964, 0.553794036]) {
        assert!((cell.parse::<f64>().unwrap() - expected).abs() < 1e-6, "{}", run.out);
    }
    assert!(run.cells(2).iter().all(|cell| cell.parse::<f64>().ok().is_none_or(f64::is_nan)));
}

#[test]
fn a_mixture_is_drawn_with_its_components() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fit.svg");
    let flags = ["--column", "eruptions,waiting", "--components", "2", "--covariance", "diagonal"];
    let run = mle(&[&["fit", FAITHFUL, "--plot", path.to_str().unwrap()], &flags[..]].concat(), "");
    run.assert_says(0, &[]);
    assert!(std::fs::read_to_string(path).unwrap().contains("component 2"));
}

#[test]
fn several_columns_make_a_multivariate_family() {
    let counts = "a,b\n1,3\n0,4\n";
    let report = fit("-", "--column a,b --family multinomial --json", counts).json();
    assert_eq!(report["parameters"][0]["estimate"], 0.125);
    let parts = "a,b\n0.5,0.5\n0.7,0.6\n";
    fit("-", "--column a,b --family dirichlet", parts).assert_says(1, &["line 3", "sum to 1.3"]);
    for (flags, word) in [
        ("--column a,b --family gamma", "takes one column"),
        ("--column a --family dirichlet", "several columns"),
        ("--column a --components 33", "from 1 to 32"),
        ("--column a --covariance tied", "--components"),
        ("--column a --family poisson --components 2 --covariance tied", "only `normal`"),
    ] {
        fit("-", flags, counts).assert_says(2, &[word]);
    }
}
