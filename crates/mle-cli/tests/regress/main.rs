//! `mle regress`, and `mle predict` on its models, run as a user runs them.

#[path = "../common/mod.rs"]
mod common;

use common::{Run, mle};
use mle_io::model_file::SavedModel;
use mle_io::table::TableFile;
use mle_models::PoissonRegression;

/// Made-up rows. Line 9 has no dose.
const TRIAL: &str = "tests/regress/trial.csv";
const POISSON: &str = "visits ~ dose + site + offset(log(weeks))";
/// For each family, a formula whose fit is kept in FAMILY-v1.json. Every later version must read it.
const KEPT: [(&str, &str); 4] = [
    ("normal", "gain ~ dose * site"),
    ("binomial", "cured ~ log(dose) + site"),
    ("multinomial", "grade ~ dose"),
    ("poisson", POISSON),
];

fn regress(formula: &str, flags: &str) -> Run {
    mle(&[vec!["regress", TRIAL, formula], flags.split_whitespace().collect()].concat(), "")
}

fn predict(family: &str, flags: &str, table: &str) -> Run {
    let model = format!("tests/regress/{family}-v1.json");
    mle(&[vec!["predict", &model, "-"], flags.split_whitespace().collect()].concat(), table)
}

fn numbers(run: &Run, column: usize) -> Vec<f64> {
    (1..run.out.lines().count())
        .map(|line| run.cells(line)[column].parse().unwrap_or(f64::NAN))
        .collect()
}

#[track_caller]
fn assert_close(actual: &serde_json::Value, expected: f64) {
    assert!((actual.as_f64().unwrap() / expected - 1.0).abs() < 1e-7, "{actual} is not {expected}");
}

#[test]
fn reports_are_aligned_and_say_what_was_done() {
    for (family, formula) in KEPT {
        insta::assert_snapshot!(
            family,
            regress(formula, &format!("--family {family} --test-each")).out
        );
    }
    insta::assert_snapshot!(
        "firth",
        regress("cured ~ dose", "--family binomial --firth --success no --interval profile").out
    );
    insta::assert_snapshot!(
        "robust",
        regress("gain ~ I(dose * 1e9) + site", "--robust hc3 --test site --level 0.9").out
    );
}

#[test]
fn tests_ratios_and_intervals_match_r() {
    // anova(test = "LRT") and exp(coef) of glm, and predict.lm(interval = "prediction", level = 0.9).
    let json = regress(POISSON, "--family poisson --test dose,site --json").json();
    assert_eq!((&json["tests"][0]["df"], &json["rows_dropped"]), (&3.into(), &1.into()));
    assert_close(&json["tests"][0]["statistic"], 17.104833607);
    assert_close(&json["rate_ratios"][0]["estimate"], 1.2518655315);
    let run = predict("normal", "--interval prediction --level 0.9", "site,dose\nwest,2.5\n");
    assert_eq!(run.cells(0), ["prediction", "lower", "upper"]);
    assert_close(&numbers(&run, 2)[0].into(), 9.4125035998);
    // cooks.distance of the eighth row that has a dose.
    let run = regress("gain ~ dose * site", "--diagnostics");
    assert_eq!((run.cells(0)[7], run.cells(8)[0]), ("cooks_distance", "10"));
    assert_close(&numbers(&run, 7)[7].into(), 0.081365902226);
}

#[test]
fn every_method_and_either_success_give_the_same_fit() {
    let slope = |flags| {
        regress("cured ~ dose + site", &format!("--family binomial --json {flags}")).json()["parameters"][1]["estimate"].clone()
    };
    let newton = slope("").as_f64().unwrap();
    assert_close(&slope("--method gradient-ascent"), newton);
    assert_close(&slope("--method lbfgs"), newton);
    assert_close(&slope("--success no"), -newton);
}

#[test]
fn a_saved_model_predicts_as_the_kept_one_does_and_has_a_figure() {
    let (folder, table) = (tempfile::tempdir().unwrap(), std::fs::read_to_string(TRIAL).unwrap());
    let [model, plot] =
        ["model.json", "plot.svg"].map(|name| folder.path().join(name).display().to_string());
    for (family, formula) in KEPT {
        mle(
            &["regress", TRIAL, formula, "--family", family, "--save", &model, "--plot", &plot],
            "",
        )
        .assert_says(0, &[]);
        let new = mle(&["predict", &model, TRIAL, "--interval", "confidence"], "");
        let kept = predict(family, "--interval confidence", &table);
        kept.assert_says(0, &["no prediction for line 9"]);
        assert_eq!((new.cells(0), new.out.lines().count()), (kept.cells(0), 37));
        assert!(kept.cells(8).iter().all(|cell| cell.is_empty()));
        for column in 1..kept.cells(0).len() {
            let pairs = numbers(&new, column).into_iter().zip(numbers(&kept, column));
            assert_eq!(pairs.filter(|(new, kept)| (new / kept - 1.0).abs() < 1e-6).count(), 35);
        }
        let svg = std::fs::read_to_string(&plot).unwrap();
        assert!(
            svg.contains("95% Wald") && (svg.contains("Calibration") != svg.contains("leverage"))
        );
    }
}

#[test]
fn the_command_predicts_the_same_bits_as_the_fit_in_memory() -> mle_core::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (fit, path) = (
        mle_io::regress(TRIAL, POISSON, PoissonRegression::new())?,
        folder.path().join("model.json"),
    );
    SavedModel::Regression(Box::new(fit.saved())).save(&path)?;
    let printed = numbers(&mle(&["predict", path.to_str().unwrap(), TRIAL], ""), 0);
    for mut means in [printed, fit.saved().predict(&TableFile::open(TRIAL)?)?] {
        assert!(means.remove(7).is_nan());
        assert_eq!(means, fit.fitted()?);
    }
    Ok(())
}

#[test]
fn new_rows_are_matched_by_name_and_never_guessed_at() {
    let run = predict("binomial", "", "note,Site,dose\nx,north,6\ny,west,1\n");
    assert_eq!([run.cells(0)[2], run.cells(1)[0], run.cells(2)[0]], ["p[yes]", "yes", "no"]);
    predict("binomial", "", "site,dose\neast,1\nsouth,2\n").assert_says(1, &["line 3", "`south`"]);
    predict("poisson", "", "site,dose\neast,1\n")
        .assert_says(1, &["`weeks`", "the model needs it"]);
    predict("binomial", "--interval prediction", "site,dose\neast,1\n")
        .assert_says(2, &["only least squares"]);
}

#[test]
fn a_fault_names_its_place_and_the_flag_to_try() {
    let fit = |table: &str, flags: &str| {
        mle(&[vec!["regress", "-", "y ~ ."], flags.split_whitespace().collect()].concat(), table)
    };
    let binomial = "--family binomial";
    fit("y,g\nno,a\nyes,a\nno,b\nno,b\n", binomial)
        .assert_says(1, &["`g[b]` separates", "always `no`", "--firth"]);
    fit("y,x\nno,1\nyes,2\nno,3\nyse,4\nyes,5\n", binomial)
        .assert_says(1, &["line 5", "`yse`", "--family multinomial"]);
    fit("y,x\n0,1\n0,2\n0,3\n", binomial).assert_says(1, &["never `1`", "--firth"]);
    fit("y,x\n0,1\n0,2\n0,3\n", "--family binomial --firth").assert_says(0, &[]);
    fit("y,x,n\n1,1,2\n\n3,2,2\n0,3,2\n", "--family binomial --trials n")
        .assert_says(1, &["line 4", "among 2 trials"]);
    fit("y,x\n1,1\n2.5,2\n", "--family poisson").assert_says(1, &["line 3", "no count"]);
    fit("y,a,b\n1,1,2\n3,2,4\n2,3,6\n5,4,8\n", "").assert_says(1, &["`b` is a multiple of `a`"]);
    regress("cured ~ dose", "").assert_says(1, &["--family"]);
    regress("cured ~ dose", "--family binomial --success maybe").assert_says(2, &["`maybe`"]);
    regress("gain ~ dose", "--test dos").assert_says(2, &["`dose`"]);
    for flags in [
        "--firth",
        "--link probit",
        "--l2 -1",
        "--l2 1 --ridge 1",
        "--robust hc1 --interval profile",
        "--family poison",
    ] {
        regress("gain ~ dose", flags).assert_says(2, &[]);
    }
}
