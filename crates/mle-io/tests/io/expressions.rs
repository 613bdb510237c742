//! The grammar of arithmetic, and its limits.

use mle_core::Result;
use mle_io::expression::{Expression, MAX_DEPTH, MAX_LENGTH};
use mle_io::formula::Formula;
use mle_io::table::Kind;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{assert_says, open, seeded};

#[test]
fn operators_bind_as_in_mathematics() -> Result<()> {
    for (text, wanted) in [
        ("-x^2", -9.0),
        ("2^-x", 0.125),
        ("2^x^2", 512.0),
        ("2**x*2", 16.0),
        ("x - 2 - 1", 0.0),
        ("x / 2 / 3", 0.5),
        ("1 + x * -2", -5.0),
        ("(1 + x) * .5e1", 20.0),
        ("log(exp(x - 3)) + sqrt(abs(-x - 1))", 2.0),
        ("cos(pi) − ln_gamma(x - 2)", -1.0),
        ("`pi` * 2", 6.0),
    ] {
        assert_eq!(Expression::parse(text)?.evaluate(&[3.0]), wanted, "{text}");
    }
    Ok(())
}

#[test]
fn a_syntax_error_gives_its_position() {
    assert_says(Expression::parse("2 * (é + 1"), &["character 11", "`)`"]);
    assert_says(Expression::parse("2 x"), &["character 3", "`*`"]);
    assert_says(Expression::parse("sqr(x)"), &["did you mean `sqrt`?"]);
    assert_says(Expression::parse("ln(x, 2)"), &["one argument"]);
    assert_says(Expression::parse("a:b"), &["`:`"]);
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() -> Result<()> {
    for (before, after) in [("(", ")"), ("abs(", ")"), ("-", ""), ("1^", ""), ("(0+1*", ")")] {
        let nested = |depth: usize| format!("{}1{}", before.repeat(depth), after.repeat(depth));
        assert_eq!(Expression::parse(&nested(MAX_DEPTH))?.evaluate::<f64>(&[]), 1.0);
        assert_says(Expression::parse(&nested(100_000)), &["nested deeper"]);
    }
    Ok(())
}

#[test]
fn a_long_sum_is_not_deep() -> Result<()> {
    let terms = MAX_LENGTH / 2 - 1;
    assert_eq!(Expression::parse(&("x+".repeat(terms) + "0"))?.evaluate(&[1.0]), terms as f64);
    assert_says(Expression::parse(&"x+".repeat(MAX_LENGTH)), &["longer than"]);
    Ok(())
}

const TOKENS: &[&str] = &[
    "a",
    "a",
    "b",
    "g",
    "h",
    "y",
    "+",
    "+",
    "+",
    "-",
    "*",
    ":",
    "^",
    "/",
    "(",
    ")",
    ".",
    "0",
    "1",
    "2",
    " ",
    "`",
    "~",
    "I(",
    "log(",
    "factor(",
    "offset(",
    "é",
    "1e999",
    "a+",
    "g*",
    "h:",
    "(a+g)",
    "factor(b)",
    "I(a^2)",
];

/// An expression with every bracket written, and its value.
fn bracketed() -> impl Strategy<Value = (String, f64)> {
    (1..9).prop_map(|n: i32| (n.to_string(), f64::from(n))).prop_recursive(6, 40, 2, |inner| {
        (inner.clone(), 0..4usize, inner).prop_map(|((a, x), operator, (b, y))| {
            (
                format!("({a} {} {b})", ['+', '-', '*', '/'][operator]),
                [x + y, x - y, x * y, x / y][operator],
            )
        })
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn arithmetic_agrees_with_the_compiler_s((text, wanted) in bracketed()) {
        let value: f64 = Expression::parse(&text)?.evaluate(&[]);
        prop_assert!(value == wanted || value.is_nan() && wanted.is_nan());
    }

    #[test]
    fn no_text_causes_a_panic(tokens in proptest::collection::vec(select(TOKENS), 0..30), stray in ".{0,3}", at: prop::sample::Index) {
        let (before, after) = tokens.split_at(at.index(tokens.len() + 1));
        let text = before.concat() + &stray + &after.concat();
        let rate = (mle_core::Parameter::new("a", mle_core::Domain::POSITIVE), 1.0);
        _ = mle_io::density::parse(&text, vec![rate]);
        let file = open("y,a,b,g,h\nu,2,1,u,p\nv,3,2,v,q\n")?;
        for formula in [&text, &format!("y ~ {text}"), &format!("{text} ~ .")] {
            _ = Formula::parse(formula).map(|formula| (formula.features(&file, &[]), formula.design(&file, Kind::Guess, &[])));
        }
    }

    #[test]
    fn any_formula_is_refused_or_rebuilt_by_its_recipe(tokens in proptest::collection::vec(select(TOKENS), 1..9)) {
        let text = tokens.concat();
        _ = Expression::parse(&text).map(|expression| expression.evaluate(&[1.0]));
        let file = open("y,a,b,g,h\n1,2,1,u,p\n2,3,2,v,q\n4,5,1,w,p\n3,7,2,u,q\n")?;
        let design = Formula::parse(&format!("y ~ {text}")).and_then(|formula| formula.design(&file, Kind::Guess, &[]));
        let Ok(design) = design else { return Ok(()) };
        prop_assert_eq!(&design.recipe.names()?, &design.predictors.names);
        let again = design.recipe.predictors(&file)?;
        prop_assert_eq!((crate::cells(&again), again.offset), (crate::cells(&design.predictors), design.predictors.offset));
    }
}
