//! `mle fit` without a family, and `mle predict` on what it saves.

#[path = "../common/mod.rs"]
mod common;

use common::{Run, mle};
use serde_json::json;

const WEEKS: &str = "tests/nonparametric/weeks.csv";

fn fit(family: &str, more: &[&str]) -> Run {
    let call = ["fit", WEEKS, "--column", "weeks", "--frequency", "count", "--family", family];
    mle(&[&call, more].concat(), "")
}

#[test]
fn json_holds_each_estimate() {
    let histogram = fit("histogram", &["--width", "10", "--json"]).json();
    assert_eq!((&histogram["model"], &histogram["rows_dropped"]), (&json!("histogram"), &json!(1)));
    let first = json!({ "lower": -0.5, "upper": 9.5, "count": 4.0, "mass": 0.5, "density": 0.05 });
    assert_eq!(histogram["bins"][0], first);

    // One of 8 fails at 6 weeks, two of 6 at 7, one of 4 at 10, and one of 3 at 13.
    let survival =
        fit("empirical", &["--event", "relapsed", "--quantile", "0.5,0.9", "--json"]).json();
    assert_eq!(survival["steps"]["value"], json!([6.0, 7.0, 10.0, 13.0]));
    assert!((survival["unplaced_mass"].as_f64().unwrap() - 7.0 / 24.0).abs() < 1e-15);
    assert_eq!(
        survival["quantiles"],
        json!([{ "p": 0.5, "estimate": 10.0 }, { "p": 0.9, "estimate": null }])
    );

    assert_eq!(fit("Kernel", &["--bandwidth", "2", "--json"]).json()["bandwidth"], 2.0);
}

/// Each `FAMILY-v1.json` was saved by this call. Every later version must read it.
#[test]
fn saved_estimates_predict_as_the_kept_ones_do() {
    let folder = tempfile::tempdir().unwrap();
    let [model, plot] = ["model.json", "plot.svg"].map(|name| folder.path().join(name));
    let [model, plot] = [&model, &plot].map(|path| path.to_str().unwrap());
    for (family, more, header) in [
        ("histogram", &[][..], "log_density,cdf"),
        ("kernel", &["--bandwidth", "2"], "log_density,cdf"),
        ("empirical", &["--event", "relapsed"], "cdf"),
    ] {
        fit(family, &[more, &["--save", model, "--plot", plot]].concat()).assert_says(0, &[]);
        assert!(std::fs::read_to_string(plot).unwrap().contains("of weeks"));
        let kept = format!("tests/nonparametric/{family}-v1.json");
        let [new, old] = [model, &kept].map(|model| mle(&["predict", model, WEEKS], ""));
        assert_eq!((new.cells(0).join(","), new.out.lines().count()), (header.into(), 8));
        assert_eq!(new.out, old.out);

        let text = std::fs::read_to_string(kept).unwrap();
        let list = if family == "histogram" { "\"edges\": [" } else { "\"values\": [" };
        std::fs::write(model, text.replace(list, &format!("{list}99,"))).unwrap();
        mle(&["predict", model, WEEKS], "").assert_says(1, &["damaged"]);
    }
}

#[test]
fn flags_that_do_not_apply_are_refused() {
    fit("kernel,gamma", &[]).assert_says(2, &["cannot be ranked"]);
    fit("gamma", &["--width", "1"]).assert_says(2, &["--family histogram"]);
    fit("histogram", &["--fix", "shape=1"]).assert_says(2, &["`--fix` does not apply"]);
    fit("histogram", &["--event", "relapsed"]).assert_says(2, &["--family empirical"]);
    fit("kernal", &[]).assert_says(2, &["`kernel`"]);
    mle(&["fit", "-", "--family", "kernel"], "3\n3\n")
        .assert_says(1, &["every value", "--bandwidth"]);
}
