//! Exit codes, errors, flags, and what reaches the terminal.

use std::fs::File;

use serde_json::Value;

use crate::{Folder, TABLE, assert_ends, text};

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

#[test]
fn a_wrong_call_is_exit_2_and_a_failed_fit_exit_1() {
    let folder = Folder::with("kind;size\na;1,234\nb;2\n");
    for (arguments, code, kind, words) in [
        (["data.csv", "kind ~ size"], 1, "invalid_data", "state the decimal mark (--decimal"),
        (["absent.csv", "kind ~ size"], 1, "invalid_data", "absent.csv"),
        (["data.csv", "kind ~ sise"], 2, "invalid_argument", "did you mean `size`?"),
        (["data.csv", "--nonsense"], 2, "invalid_argument", "--nonsense"),
    ] {
        let output = folder.run(&["classify", arguments[0], arguments[1], "--json"]);
        assert_ends(&output, code, words);
        let error = &json(&output.stdout)["error"];
        assert!(
            error["kind"] == kind && error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
    }
}

#[test]
fn flags_and_standard_input_give_the_clean_result() {
    let clean = Folder::with(TABLE).fit(&["--json"]).stdout;
    let folder = Folder::with("x:y\nkind:size\na:1,000\na:2,000\nb:4,000\nb:6,000\n");
    let flags = ["--json", "--skip", "1", "--separator", ":", "--decimal", "comma"];
    let mut command = folder.mle(&[&["classify", "-", "kind ~ size"], &flags[..]].concat());
    let output =
        command.stdin(File::open(folder.0.path().join("data.csv")).unwrap()).output().unwrap();
    assert_eq!(json(&output.stdout), json(&clean));
}

#[test]
fn dropped_rows_are_counted_in_the_report_and_on_standard_error() {
    let folder = Folder::with(&format!("{TABLE}NA,3\n\n,5\n"));
    let output = folder.fit(&["--json"]);
    assert_ends(&output, 0, "left out 2 rows");
    assert_eq!(json(&output.stdout)["rows_dropped"], 2);
    assert!(text(&folder.fit(&[]).stdout).contains("2 rows with a missing value"));
}

#[test]
fn no_control_code_reaches_the_terminal() {
    let folder = Folder::with(&TABLE.replace("\na", "\na\u{1b}[2J\u{9b}\u{202e}z"));
    for output in [
        folder.fit(&["--save", "model.json"]),
        folder.fit(&["--json"]),
        folder.run(&["predict", "model.json", "data.csv"]),
        folder.run(&["classify", "data.csv", "kind ~ `\u{1b}[2J`"]),
        folder.run(&["classify", "data.csv", "kind ~ size", "--skip", "\u{9b}[2J"]),
    ] {
        let shown = [text(&output.stdout), text(&output.stderr)].concat();
        assert!(
            shown.contains("[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
}

#[test]
fn a_label_is_never_a_spreadsheet_formula() {
    let labels = ["=1+1", "@x", "-2", "+", "-a"];
    let rows = labels.iter().zip(1..).map(|(label, i)| format!("{label},{i}0\n{label},{i}1\n"));
    let folder = Folder::with(&format!("kind,size\n{}", rows.collect::<String>()));
    assert_ends(&folder.fit(&["--save", "model.json"]), 0, "");
    let output = folder.run(&["predict", "model.json", "data.csv"]);
    let first_cells =
        text(&output.stdout).lines().skip(1).step_by(2).filter_map(|line| line.split(',').next());
    assert_eq!(first_cells.collect::<Vec<_>>(), ["'=1+1", "'@x", "-2", "+", "'-a"]);
}

#[test]
fn a_damaged_or_newer_model_file_is_named_as_such() {
    let folder = Folder::with(TABLE);
    folder.fit(&["--save", "model.json"]);
    let model = folder.read("model.json");
    for (contents, words) in [
        (&model[..model.len() / 2], "damaged"),
        (&model.replace("\"version\": 1", "\"version\": 2"), "newer"),
        ("{\"model\": \"gamma\"}", "not a model file"),
        (TABLE, "not a model file"),
    ] {
        folder.write("other.json", contents);
        assert_ends(&folder.run(&["predict", "other.json", "data.csv"]), 1, words);
    }
    folder.write("other.json", &format!("{model}{}", " ".repeat(5000)));
    let other = File::options().write(true).open(folder.0.path().join("other.json")).unwrap();
    other.set_len(mle_io::model_file::MAX_BYTES + 1).unwrap();
    assert_ends(&folder.run(&["predict", "other.json", "data.csv"]), 1, "limit");
}

#[test]
fn help_has_examples_and_completions_have_flags() {
    let folder = Folder::with(TABLE);
    assert!(text(&folder.run(&["--help"]).stdout).contains("Examples:"));
    assert!(text(&folder.run(&["completions", "bash"]).stdout).contains("--separator"));
}

#[test]
fn a_remedy_names_its_flag() {
    let (tied, spread, classes) = ("x\n1\n1\n", "x\n1\n2\n1\n", "y,x\na,1\na,1\nb,3\nb,4\n");
    let numbers = "y,x\n0.5,0\n2,0\n1,0\n1,4\n";
    for (table, call, flags) in [
        ("1,2\n3,4\n", "fit", "--header"),
        ("about 1\n2\n3\n", "fit", "--header"),
        ("x\nkg\n2\n3\n", "fit", "--skip"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "fit --column a", "--separator"),
        ("x\0\n\0", "fit", "--encoding"),
        (tied, "fit --family normal", "--fix"),
        (tied, "fit --family kernel", "--bandwidth"),
        (spread, "fit --family kernel --truncate 0,5", "--family"),
        (spread, "fit --family binomial", "--fix"),
        (spread, "fit --family normal --components 3", "--components"),
        (spread, "fit --family normal --truncate 0,1.5", "--truncate"),
        (spread, "fit --log-density ln(a)-a*x --start a=-1", "--start"),
        (spread, "fit --log-density -(x-a-b)^2 --start a=1,b=1", "--fix"),
        (spread, "fit --log-density -x*exp(-a) --start a=1", "--fix"),
        (classes, "regress y~x", "--family"),
        (classes, "regress y~x --family binomial", "--firth --l2"),
        ("x\n1\n2\n3\n", "fit --family student-t", "--fix"),
        (numbers, "regress y~x --family binomial", "--family --trials"),
        (numbers, "regress y~x --family poisson", "`offset"),
        (numbers, "regress y~x --robust hc3", "--robust"),
        (numbers, "regress y~x --ridge 1 --interval profile", "--interval"),
        (classes, "classify y~x", "--shrinkage `factor"),
    ] {
        let mut arguments: Vec<&str> = call.split(' ').collect();
        arguments.insert(1, "data.csv");
        let said = Folder::with(table).run(&arguments).stderr;
        for flag in flags.split(' ') {
            assert!(text(&said).contains(&format!(" ({flag}")), "{call}: {}", text(&said));
        }
    }
}

#[test]
fn a_message_names_no_flag_that_the_subcommand_lacks() {
    let folder = Folder::with("from,to\n1,2\n2,4\n3,7\n5,6\n");
    let flags = "fit data.csv --lower from --upper to --family normal --save model.json";
    assert_ends(&folder.run(&flags.split(' ').collect::<Vec<_>>()), 0, "");
    assert_ends(&folder.run(&["fit", "data.csv"]), 2, "`--column`");
    let output = folder.run(&["predict", "model.json", "data.csv"]);
    assert_ends(&output, 1, "fitted to intervals");
    assert!(!text(&output.stderr).contains("--"));
}

#[test]
fn held_out_rows_that_are_dropped_are_counted_too() {
    let folder = Folder::with("x\n1\n2\n4\n");
    folder.write("new.csv", "x\n3\nNA\n");
    let output = folder.run(&["fit", "data.csv", "--family", "normal", "--holdout", "new.csv"]);
    assert_ends(&output, 0, "1 of the held-out rows");
}
