//! Designs, held to R's `model.matrix`.

use mle_core::{ErrorKind, Result};
use mle_io::formula::{Design, Formula, Recipe, Response};
use mle_io::table::{Kind, Select};

use crate::{assert_says, cells, open};

const TABLE: &str = "y,a,b,g,h\n1,2,10,u,p\n2,3,9,v,q\n4,5,10,w,p\n3,7,9,u,q\n";

fn design(formula: &str, table: &str) -> Result<Design> {
    Formula::parse(formula)?.design(&open(table)?, Kind::Guess, &[])
}

#[test]
fn columns_are_those_of_r() -> Result<()> {
    // R 4: colnames(model.matrix(formula, table)), with each level put in brackets.
    for (formula, wanted) in [
        ("y ~ .", "1 a b g[v] g[w] h[q]"),
        ("y ~ . - b - g", "1 a h[q]"),
        ("y ~ g + h - 1", "g[u] g[v] g[w] h[q]"),
        ("y ~ 0 + a + h", "a h[p] h[q]"),
        ("y ~ -1 + a", "a"),
        ("y ~ 1", "1"),
        ("y ~ g*h", "1 g[v] g[w] h[q] g[v]:h[q] g[w]:h[q]"),
        ("y ~ a:h", "1 a:h[p] a:h[q]"),
        ("y ~ a + h:a", "1 a a:h[q]"),
        ("y ~ h + h:g", "1 h[q] h[p]:g[v] h[q]:g[v] h[p]:g[w] h[q]:g[w]"),
        ("y ~ a:h + g - 1", "g[u] g[v] g[w] a:h[p] a:h[q]"),
        ("y ~ a*factor(b) + log(a)", "1 a factor(b)[10] log(a) a:factor(b)[10]"),
        ("y ~ (a + b + h)^2 - a:b", "1 a b h[q] a:h[q] b:h[q]"),
        ("y ~ (a + b):h + a + a", "1 a a:h[q] b:h[p] b:h[q]"),
        ("log(y) ~ . - g - h + I(a^2)", "1 a b I(a^2)"),
    ] {
        let predictors = design(formula, TABLE)?.predictors;
        let names =
            predictors.intercept.then(|| "1".to_owned()).into_iter().chain(predictors.names);
        assert_eq!(names.collect::<Vec<_>>().join(" "), wanted, "{formula}");
    }
    Ok(())
}

#[test]
fn a_design_holds_its_products_offset_and_terms() -> Result<()> {
    let Design { predictors, response, .. } =
        design("I(2*y) ~ g + a:h + offset(b) + offset(-a)", TABLE)?;
    let columns = [[0., 1., 0., 0.], [0., 0., 1., 0.], [2., 0., 5., 0.], [0., 3., 0., 7.]];
    assert_eq!(cells(&predictors), columns.concat());
    assert_eq!(predictors.offset, Some(vec![8.0, 6.0, 5.0, 2.0]));
    assert_eq!((&predictors.terms[1].name[..], predictors.terms[1].columns.clone()), ("a:h", 2..4));
    assert_eq!(response, Response::Numbers(vec![2.0, 4.0, 8.0, 6.0]));
    Ok(())
}

#[test]
fn a_high_power_is_right_to_the_last_bit() -> Result<()> {
    // Python: float(Fraction(-6.860120914) ** 10).
    let x = cells(&design("y ~ I(x^10)", "y,x\n1,-6.860120914\n")?.predictors)[0];
    assert!((x / 230843528.99180478 - 1.0).abs() <= f64::EPSILON);
    Ok(())
}

#[test]
fn dot_leaves_out_the_weights_and_their_empty_rows() -> Result<()> {
    let file = open("y,g,n,`\n1,u,2,5\n2,v,0,6\n3,w,1,7\n4,z,1,NA\n")?;
    let design =
        Formula::parse("Y ~ .")?.design(&file, Kind::Numbers, &[Select::frequency("N")])?;
    assert_eq!(design.predictors.names, ["g[w]", "`"]);
    assert_eq!((design.extras, design.predictors.rows.dropped()), (vec![vec![2.0, 1.0]], 1));
    Ok(())
}

#[test]
fn a_saved_recipe_reads_new_data_by_name() -> Result<()> {
    let json = serde_json::to_string(&design("y ~ . - h - b + factor(b)", TABLE)?.recipe).unwrap();
    let recipe: Recipe = serde_json::from_str(&json).unwrap();
    let x = cells(&recipe.predictors(&open("g,B,a\nw,10.0,1\n,9,2\n")?)?);
    assert_eq!([x[0], x[2], x[4], x[6]], [1.0, 0.0, 1.0, 1.0]);
    assert!(x[3].is_nan());
    assert_says(recipe.predictors(&open("g,b,a\nw,9,1\nz,9,2\n")?), &["line 3, column `g`", "`z`"]);
    Ok(())
}

#[test]
fn a_column_is_one_variable_in_any_letter_case() -> Result<()> {
    for formula in
        ["y ~ a + b - B", "y ~ a + A:h", "y ~ factor(b) - factor(B)", "y ~ log(a) - log(A)"]
    {
        let (mixed, plain) = (design(formula, TABLE)?, design(&formula.to_lowercase(), TABLE)?);
        assert_eq!(cells(&mixed.predictors), cells(&plain.predictors), "{formula}");
        assert_eq!(
            cells(&mixed.recipe.predictors(&open(TABLE)?)?),
            cells(&plain.predictors),
            "{formula}"
        );
    }
    Ok(())
}

#[test]
fn a_classifier_gets_each_column_once() -> Result<()> {
    let file = open("y,a,t\n1,2,TRUE\n2,3,false\n")?;
    let (class, features) = Formula::parse("y ~ . + factor(a)")?.features(&file, &[])?;
    assert_eq!(class, Select::labels("y"));
    let table = file.read(&features)?;
    assert_eq!(
        table.columns().map(|(_, column)| column.factor().is_some()).collect::<Vec<_>>(),
        [true; 2]
    );
    assert_says(Formula::parse("y ~ a:t")?.features(&file, &[]), &["`a:t`"]);
    Ok(())
}

#[test]
fn mistakes_are_named() {
    assert_says(design("y ~ a^2", TABLE), &["I(x^2)"]);
    assert_says(design("y ~ . - gg", TABLE), &["no column `gg`"]);
    assert_says(design("y ~ y + a", TABLE), &["both sides"]);
    assert_says(design("y ~ log(a - 3)", TABLE), &["line 2", "`log(a - 3)`", "`a` is 2"]);
    assert_says(design("y ~ log(g)", TABLE), &["line 2, column `g`"]);
    assert_says(design("y ~ g", "y,g\n1,u\n2,u\n"), &["`g` has only one level"]);
    assert_says(design("y = a", TABLE), &["`~`"]);
}

#[test]
fn an_id_column_is_named_as_the_cause() {
    let table =
        |rows| (0..rows).fold("y,x,id\n".to_owned(), |text, i| text + &format!("{i},{i},P{i}\n"));
    assert_eq!(
        assert_says(design("y ~ .", &table(50)), &["`id`", "ID"]).kind(),
        ErrorKind::NotIdentified
    );
    assert_says(design("y ~ .", &table(20_000)), &["`id`", "20000 levels", "limit"]);
    let product = (0..60).map(|i| format!("I(x + {i})")).collect::<Vec<_>>().join("*");
    assert_says(design(&format!("y ~ {product}"), &table(5)), &["too many terms"]);
}
