//! `mle classify`, and `mle predict` on its models, run as a user runs them.

#[path = "../common/mod.rs"]
mod common;

use common::mle;

const FRUIT: &str = "tests/classify/fruit.csv";
const FORMULA: &str = "fruit ~ grams + skin + factor(seeds) + crate";
/// Saved by `mle classify FRUIT FORMULA`. Every later version must read it.
const MODEL: &str = "tests/classify/fruit-v1.json";

#[track_caller]
fn assert_close(cell: &str, expected: f64) {
    assert!((cell.parse::<f64>().unwrap() - expected).abs() < 1e-14, "{cell} is not {expected}");
}

#[test]
fn the_report_says_what_was_left_out_and_which_rows_were_judged() {
    insta::assert_snapshot!(mle(&["classify", FRUIT, FORMULA], "").out);
    let json = mle(&["classify", FRUIT, FORMULA, "--json"], "").json();
    assert_eq!((&json["n"], &json["rows_dropped"]), (&7.into(), &1.into()));
    assert_eq!(json["training"]["accuracy"], 1.0);
    assert_eq!(json["parameters"][0]["name"], "prior[lime]");
    assert_eq!(json["parameters"][0]["estimate"], 4.0 / 7.0);
    assert!(json.get("accuracy").is_none() && json.get("covariance").is_none());
}

#[test]
fn a_saved_model_predicts_as_the_kept_one_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let path = path.to_str().unwrap();
    mle(&["classify", FRUIT, FORMULA, "--save", path], "").assert_says(0, &[]);
    let [new, kept] = [path, MODEL].map(|model| mle(&["predict", model, FRUIT], "").out);
    assert_eq!((new.lines().count(), &new), (9, &kept));
}

#[test]
fn every_row_is_printed_and_the_doubtful_ones_are_pointed_out() {
    let run = mle(&["predict", MODEL, "-"], "Seeds,skin,grams\n1,rough,\n5,smooth,\n2.0,furry,\n");
    run.assert_says(0, &["line 2", "`skin` rules out `plum`", "--smoothing", "`5`", "`furry`"]);
    run.assert_says(0, &["no row has a value for `grams`"]);
    assert_eq!(run.cells(0), ["prediction", "p[lime]", "p[plum]"]);
    assert_eq!((run.cells(1), run.cells(3)), (vec![""; 3], vec!["lime", "1", "0"]));
    // 4/7 · 1/4 against 3/7 · 1.
    assert_close(run.cells(2)[1], 0.25);
}

#[test]
fn other_priors_show_in_the_explanation() {
    let row = "grams,skin,seeds\nNA,smooth,NA\n";
    let run = mle(&["predict", MODEL, "-", "--explain", "--prior", "lime=0.9"], row);
    let header = "runner_up,prior_log_odds,log_odds[grams],log_odds[skin],log_odds[seeds]";
    assert_eq!(run.cells(0)[3..].join(","), header);
    let cells = run.cells(1);
    assert_eq!([cells[0], cells[3], cells[5]], ["lime", "plum", "0"]);
    for (cell, expected) in [(1, 9.0 / 13.0), (4, 9_f64.ln()), (6, 0.25_f64.ln())] {
        assert_close(cells[cell], expected);
    }
    mle(&["predict", MODEL, "-", "--prior", "lyme=0.9"], row).assert_says(2, &["`lime`"]);
    let too_much = ["predict", MODEL, "-", "--prior", "lime=0.9", "--prior", "plum=0.9"];
    mle(&too_much, row).assert_says(2, &["sum to 1"]);
}

#[test]
fn failures_name_their_cause_and_a_flag_that_helps() {
    let classify = |more: &[&str]| mle(&[&["classify", FRUIT], more].concat(), "");
    classify(&["fruit ~ seeds"]).assert_says(1, &["`seeds`", "`plum`", "--shrinkage"]);
    classify(&["fruit ~ seeds", "--shrinkage", "0.1"]).assert_says(0, &[]);
    classify(&["fruit ~ skin", "--smoothing", "-1"]).assert_says(2, &["smoothing"]);
    classify(&["fruit ~ 1"]).assert_says(2, &["no feature"]);
    classify(&["crate ~ grams"]).assert_says(1, &["two classes"]);
    mle(&["predict", MODEL, "-"], "grams,skin\n1,a\n").assert_says(1, &["`seeds`"]);

    let rows: String = (0..5000).map(|row| format!("r{row},{},{}\n", row % 2, row % 7)).collect();
    let ids = |formula| mle(&["classify", "-", formula], &format!("id,y,x\n{rows}"));
    ids("y ~ .").assert_says(0, &["`id` differs in every row"]);
    ids("id ~ x").assert_says(1, &["5000 classes", "ID"]);
}

#[test]
fn labels_stay_text() {
    let table = "y,x\n=1+1,1\n=1+1,2\n\u{1b}[2J<b>,5\n\u{1b}[2J<b>,7\n";
    let folder = tempfile::tempdir().unwrap();
    let [model, plot] = ["model.json", "plot.svg"].map(|name| folder.path().join(name));
    let [model, plot] = [&model, &plot].map(|path| path.to_str().unwrap());
    let report = mle(&["classify", "-", "y ~ x", "--save", model, "--plot", plot], table).out;
    let predictions = mle(&["predict", model, "-"], table);
    assert!(report.contains("[2J") && !(report + &predictions.out).contains('\u{1b}'));
    assert_eq!(predictions.cells(1)[0], "'=1+1");
    let svg = std::fs::read_to_string(plot).unwrap();
    assert!(svg.contains("&lt;b&gt;") && svg.contains("training rows"));
}

#[test]
fn rows_past_the_first_batch_keep_their_place() {
    let input = format!("seeds,skin,grams\n{}1,rough,\n2,furry,\n", "5,smooth,\n".repeat(100_000));
    let run = mle(&["predict", MODEL, "-"], &input);
    run.assert_says(0, &["line 100002", "`skin` rules out `plum`"]);
    assert_close(run.cells(100_000)[1], 0.25);
    assert_eq!((run.cells(100_001), run.cells(100_002)), (vec![""; 3], vec!["lime", "1", "0"]));
}
