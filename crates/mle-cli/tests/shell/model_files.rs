//! However a model file is damaged, using it gives an answer or an error, and never a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::{Folder, assert_ends, text};

const TABLE: &str = "y,k,x,g\n1,a,1.5,u\n2,b,2.5,v\n4,c,1,u\n3,a,4,v\n6,b,2,u\n2,c,3.5,v\n5,a,3,u\n1,b,0.5,v\n\
                     3,c,2.2,u\n2,a,1.2,v\n";

const FITS: &[&[&str]] = &[
    &["fit", "data.csv", "--column", "x", "--family", "gamma", "--truncate", "0.1,9"],
    &["fit", "data.csv", "--column", "k"],
    &["fit", "data.csv", "--log-density", "ln(r) - r*x", "--start", "r=1"],
    &["fit", "data.csv", "--column", "x,y", "--family", "normal"],
    &["fit", "data.csv", "--column", "x", "--family", "normal", "--components", "2"],
    &["classify", "data.csv", "k ~ x + g"],
    &["regress", "data.csv", "y ~ x * g"],
    &["regress", "data.csv", "g ~ x + k", "--family", "binomial"],
    &["regress", "data.csv", "k ~ x", "--family", "multinomial"],
    &["regress", "data.csv", "y ~ . + offset(log(x))", "--family", "poisson"],
];

/// The JSON pointer of every value inside this one.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(i, item)| (i.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, &format!("{path}/{key}")));
    below.chain([path.to_owned()]).collect()
}

fn damage(model: &mut Value, place: Index, how: Index) {
    let place = place.get(&pointers(model, "")).clone();
    let Some(value) = model.pointer_mut(&place) else { return };
    let options = match &*value {
        Value::Array(items) => json!([[], items.get(1..), ([&items[..], items].concat()), null]),
        Value::Object(fields) => {
            json!([{}, null, fields.clone().into_iter().skip(1).collect::<serde_json::Map<_, _>>()])
        }
        Value::String(_) => {
            json!(["", "x", "y ~ 1", "y ~ x:g", "normal", "binomial", "multinomial"])
        }
        Value::Bool(truth) => json!([!truth]),
        _ => json!([0, 1, -1, 7, 0.5, 1e308, -1e308, 5e-324, u32::MAX, u64::MAX, null]),
    };
    *value = how.get(options.as_array().unwrap()).clone();
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn this into a longer search.
#[test]
fn no_damage_to_a_model_file_causes_a_panic() {
    let folder = Folder::with(TABLE);
    let config = Config { failure_persistence: None, ..Config::default() };
    let config = match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config { cases: 50, rng_seed: RngSeed::Fixed(7), ..config },
    };
    for fit in FITS {
        assert_ends(&folder.run(&[fit, &["--save", "model.json"][..]].concat()), 0, "");
        assert_ends(&folder.run(&["predict", "model.json", "data.csv"]), 0, "");
        let sound: Value = serde_json::from_str(&folder.read("model.json")).unwrap();
        let damages = proptest::collection::vec(any::<(Index, Index)>(), 1..3);
        let outcome = TestRunner::new(config.clone()).run(&damages, |damages| {
            let mut model = sound.clone();
            damages.into_iter().for_each(|(place, how)| damage(&mut model, place, how));
            folder.write("model.json", &model.to_string());
            for call in [
                &["predict", "model.json", "data.csv"][..],
                &["sample", "model.json", "--count", "3", "--seed", "1"],
            ] {
                let output = folder.run(call);
                prop_assert!(
                    matches!(output.status.code(), Some(0..=2)),
                    "{}{model}",
                    text(&output.stderr)
                );
            }
            Ok(())
        });
        outcome.unwrap();
    }
}
