//! `mle sample`, `--bootstrap` and `--folds`.

use std::fs;
use std::process::Command;

use mle_sim::{Sampler, Seed};
use serde_json::Value;
use tempfile::TempDir;

const TRIAL: &str = "dose,site,cured,days,ended\n1,a,no,3.5,1\n2,a,no,1.25,1\n3,a,yes,8,0\n4,a,no,2,1\n\
5,a,yes,0.5,1\n6,a,yes,4.25,1\n1,b,no,8,0\n2,b,yes,2.75,1\n3,b,no,6,1\n4,b,yes,1.5,1\n5,b,no,3,1\n6,b,yes,5.5,1\n";

/// A scratch folder that holds `trial.csv`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("trial.csv"), TRIAL).unwrap();
        Self(folder)
    }

    /// The exit code, standard output and standard error.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mle"));
        let output = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [out, said] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        (output.status.code().unwrap(), out, said)
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        let (code, out, said) = self.run(line);
        assert_eq!(code, 0, "{said}");
        out
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &str) {
        let (code, out, said) = self.run(line);
        assert!(code == 2 && out.is_empty() && said.contains(words), "{code}: {said}");
    }
}

#[test]
fn the_command_draws_what_the_library_does() -> mle_core::Result<()> {
    let folder = Folder::new();
    let fit =
        folder.json("fit trial.csv --column days --family gamma --truncate 0.25,9 --save m.json");
    let [shape, rate] = [0, 1].map(|index| fit["parameters"][index]["estimate"].as_f64().unwrap());
    let sampler = Sampler::new(&mle_core::Gamma::new(shape, rate)?.truncated(0.25, 9.0)?)?;
    let printed = folder.text("sample m.json --count 6e5 --seed 7");
    let draws =
        printed.strip_prefix("days\n").unwrap().lines().map(|line| line.parse::<f64>().unwrap());
    assert!(draws.eq(sampler.draw(600_000, Seed(7))));
    assert_eq!(folder.text("sample m.json --count 0"), "days\n");
    Ok(())
}

#[test]
fn a_drawn_seed_is_reported_and_repeats_the_run() {
    let folder = Folder::new();
    folder.text("fit trial.csv --column days --family kernel --save m.json");
    for line in [
        "sample m.json --count 5",
        "fit trial.csv --column days --family gamma --bootstrap 50",
        "classify trial.csv cured~dose --folds 3",
    ] {
        let (_, first, said) = folder.run(line);
        let flag = said.split('`').find(|part| part.starts_with("--seed")).unwrap();
        assert_eq!(folder.run(&format!("{line} {flag}")), (0, first.clone(), String::new()));
        assert_ne!(folder.text(line), first);
    }
}

#[test]
fn every_kind_of_model_is_sampled() {
    let folder = Folder::new();
    let drawn = [
        ("fit trial.csv --column cured", "--count 3"),
        ("classify trial.csv cured~site", "--count 3"),
        ("regress trial.csv cured~dose --family binomial", "--at trial.csv"),
        ("regress trial.csv dose~site --family poisson", "--at trial.csv --count 2"),
        (
            "regress trial.csv ended~site --family binomial --trials dose",
            "--at trial.csv --trials dose",
        ),
    ];
    let tables = drawn.map(|(fit, flags)| {
        folder.text(&format!("{fit} --save m.json"));
        folder
            .text(&format!("sample m.json --seed 1 {flags}"))
            .lines()
            .collect::<Vec<_>>()
            .join(" ")
    });
    insta::assert_snapshot!(tables.join("\n"));
    folder.refuses("sample m.json --at trial.csv", "--trials COL");
    folder.refuses("sample m.json --count 3", "--at FILE");
    folder.text("fit trial.csv --column days --family histogram --save m.json");
    folder.refuses("sample m.json --at trial.csv", "mle regress");
    folder.refuses("sample m.json --count 1.5", "whole number");
    folder.refuses("sample m.json", "--count");
}

#[test]
fn the_bootstrap_is_reported() {
    let folder = Folder::new();
    let line = "fit trial.csv --column days --family gamma --quantile 0.9 --bootstrap 999 --seed 1";
    let text = folder.text(line);
    insta::assert_snapshot!(text[text.find("Parametric bootstrap").unwrap()..]);
    let report = folder.json(line);
    let bootstrap = &report["bootstrap"];
    assert_eq!(bootstrap["quantities"][2]["estimate"], report["quantiles"][0]["estimate"]);
    assert_eq!(bootstrap["goodness"][0]["statistic"], report["ks"]);
}

#[test]
fn rows_are_resampled_only_where_the_model_cannot_be_drawn_from() {
    let folder = Folder::new();
    let scheme = |flags| {
        folder.json(&format!("fit trial.csv {flags} --bootstrap 50"))["bootstrap"]["scheme"].clone()
    };
    assert_eq!(scheme("--column days --event ended --family weibull"), "parametric");
    let own = "--log-density ln(r)-r*days --start r=1 --positive r";
    assert_eq!(scheme(own), "nonparametric");
    folder.refuses(
        &format!("fit trial.csv {own} --bootstrap 50 --resample parametric"),
        "--resample nonparametric",
    );
    folder.refuses("fit trial.csv --column days --bootstrap 1", "from 2 to");
}

#[test]
fn classifiers_are_cross_validated() {
    let folder = Folder::new();
    let text = folder.text("classify trial.csv cured~dose+site --folds 3 --seed 1");
    insta::assert_snapshot!(text[text.find("On held-out").unwrap()..]);
    // Left out alone, the rows do not depend on the seed, and each makes its own class the rarer.
    let report = folder.json("regress trial.csv cured~1 --family binomial --folds 12");
    let found = &report["cross_validation"];
    assert_eq!(found["accuracy"], 0.0);
    assert!((found["log_loss"].as_f64().unwrap() - (11.0_f64 / 5.0).ln()).abs() < 1e-9);
    folder.refuses("regress trial.csv days~dose --folds 3", "--family binomial");
    folder.refuses("classify trial.csv cured~dose --folds 13", "from 2 to 12 folds");
}
