//! However a model file is damaged, using it gives an answer or an error, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mle_core::Result;
use mle_io::classifier::NewRows;
use mle_io::model_file::SavedModel;
use mle_io::nonparametric::Nonparametric;
use mle_io::table::{ReadOptions, TableFile};
use mle_sim::{Sampler, Seed};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::{Folder, assert_ends, text};

const TABLE: &str = "y,k,x,g\n1,a,1.5,u\n2,b,2.5,v\n4,c,1,u\n3,a,4,v\n6,b,2,u\n2,c,3.5,v\n5,a,3,u\n1,b,0.5,v\n\
                     3,c,2.2,u\n2,a,1.2,v\n";

const FITS: &[&str] = &[
    "fit data.csv --column x --family gamma --truncate 0.1,9",
    "fit data.csv --column k",
    "fit data.csv --log-density ln(r)-r*x --start r=1",
    "fit data.csv --column x,y --family normal",
    "fit data.csv --column x --family normal --components 2",
    "fit data.csv --column y --family binomial --fix trials=9",
    "fit data.csv --column y --family poisson --truncate 1,",
    "fit data.csv --column y --family rounded-weibull",
    "fit data.csv --column x --family histogram",
    "fit data.csv --column x --family empirical",
    "fit data.csv --column x --family kernel",
    "classify data.csv k~x+g",
    "regress data.csv y~x*g",
    "regress data.csv g~x+k --family binomial",
    "regress data.csv k~x --family multinomial",
    "regress data.csv y~.+offset(log(x)) --family poisson",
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
    let places = pointers(model, "");
    let other = model.pointer(&places[how.index(places.len())]).cloned();
    let Some(value) = model.pointer_mut(&places[place.index(places.len())]) else { return };
    let mut options = match &*value {
        Value::Array(items) => json!([[], items.get(1..), ([&items[..], items].concat()), null]),
        Value::Object(fields) => {
            json!([{}, null, fields.clone().into_iter().skip(1).collect::<serde_json::Map<_, _>>()])
        }
        Value::String(_) => {
            json!(["", "x", "y ~ 1", "y ~ x:g", "normal", "binomial", "multinomial", "gev", "beta"])
        }
        Value::Bool(truth) => json!([!truth]),
        _ => json!([0, 1, -1, 7, 0.5, 1e308, -1e308, 5e-324, u32::MAX, u64::MAX, null]),
    };
    let options = options.as_array_mut().unwrap();
    options.extend(other);
    *value = options.swap_remove(how.index(1 << 20) % options.len());
}

/// Predicts with the model, and draws from it.
fn try_out(model: &SavedModel, file: &TableFile) -> Result<()> {
    let sampler = match model {
        SavedModel::Density(saved) => {
            _ = saved.scores(file);
            Sampler::new(&saved.distribution()?)?
        }
        SavedModel::NaiveBayes(saved) => {
            let new = NewRows::read(file, &saved.classifier)?;
            let features = new.features()?;
            _ = saved.classifier.predict(&features).map(|found| found.explain(0, None).is_ok());
            Sampler::labelled(&saved.classifier, None)?
        }
        SavedModel::Nonparametric(saved) => {
            let values = [-1e300, 0.0, 2.0, f64::NAN];
            _ = (saved.estimate.cdfs(&values), saved.estimate.ln_densities(&values));
            match &saved.estimate {
                Nonparametric::Histogram(histogram) => histogram.into(),
                Nonparametric::Empirical(empirical) => empirical.try_into()?,
                Nonparametric::Kernel(kernel) => kernel.into(),
            }
        }
        SavedModel::Regression(saved) => {
            let found = saved.recipe.predictors(file)?;
            let (model, x, offset) = (&saved.model, &found.x, found.offset.as_deref());
            _ = (model.predict(x, offset), model.probabilities(x, offset));
            _ = model.intervals(x, offset, 0.95);
            Sampler::responses(model, x, offset, None)?
        }
    };
    sampler.batches(3, Seed(1)).for_each(drop);
    Ok(())
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn this into a longer search.
#[test]
fn no_damage_to_a_model_file_causes_a_panic() {
    let folder = Folder::with(TABLE);
    let config = Config { failure_persistence: None, ..Config::default() };
    let config = match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config { cases: 500, rng_seed: RngSeed::Fixed(7), ..config },
    };
    let file = TableFile::from_reader(TABLE.as_bytes(), &ReadOptions::default()).unwrap();
    let run = |call: &str| folder.run(&call.split(' ').collect::<Vec<_>>());
    for fit in FITS {
        assert_ends(&run(&format!("{fit} --save model.json")), 0, "");
        assert_ends(&folder.run(&["predict", "model.json", "data.csv"]), 0, "");
        let sound: Value = serde_json::from_str(&folder.read("model.json")).unwrap();
        let damages = proptest::collection::vec(any::<(Index, Index)>(), 1..4);
        // Starting the command is slow, so it sees only some of the files that load.
        let cases = (damages, proptest::bool::weighted(0.05));
        let outcome = TestRunner::new(config.clone()).run(&cases, |(damages, by_command)| {
            let mut model = sound.clone();
            damages.into_iter().for_each(|(place, how)| damage(&mut model, place, how));
            let json = model.to_string();
            let Ok(loaded) = SavedModel::from_json(json.as_bytes()) else { return Ok(()) };
            let is_sound = catch_unwind(AssertUnwindSafe(|| try_out(&loaded, &file))).is_ok();
            prop_assert!(is_sound, "{json}");
            if by_command {
                folder.write("model.json", &json);
                let at = if model["model"]["regression"].is_null() { "" } else { " --at data.csv" };
                for call in ["predict model.json data.csv", &format!("sample model.json -n 3{at}")]
                {
                    let output = run(call);
                    let has_ended = matches!(output.status.code(), Some(0..=2));
                    prop_assert!(has_ended, "{}{json}", text(&output.stderr));
                }
            }
            Ok(())
        });
        outcome.unwrap();
    }
}
