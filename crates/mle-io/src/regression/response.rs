//! A response of labels, as the numbers of its classes.

use mle_core::text::list;
use mle_core::{Error, Result};
use mle_models::regression::{Family, Regression};

use crate::formula::Response;
use crate::names::excerpt;
use crate::table::Factor;
use crate::unknown_name;

/// The regression with its classes, and the response as it takes it.
pub(super) fn code(
    response: Response,
    name: &str,
    regression: Regression<'static>,
    success: Option<&str>,
) -> Result<(Regression<'static>, Vec<f64>)> {
    let factor = match response {
        Response::Numbers(y) => return Ok((regression, y)),
        Response::Factor(factor) => factor,
    };
    if regression.family() == Family::Multinomial {
        let y = factor.codes.iter().copied().map(f64::from).collect();
        return Ok((regression.classes(factor.levels), y));
    }
    let mut classes = two_classes(&factor, name)?;
    if let Some(success) = success {
        let named = Factor { levels: vec![success.trim().to_owned()], codes: Vec::new() };
        let position = named.positions_in(&classes)[0]
            .ok_or_else(|| unknown_name("level", success, &classes))?;
        classes.swap(position as usize, 1);
    }
    let is_success: Vec<f64> =
        factor.levels.iter().map(|level| f64::from(*level == classes[1])).collect();
    Ok((
        regression.classes(classes),
        factor.codes.iter().map(|&code| is_success[code as usize]).collect(),
    ))
}

fn two_classes(factor: &Factor, name: &str) -> Result<[String; 2]> {
    match &factor.levels[..] {
        [failure, success] => Ok([failure.clone(), success.clone()]),
        // The other level is known, so that Firth's correction can still give an estimate.
        [only] if only == "0" || only == "1" => Ok(["0", "1"].map(str::to_owned)),
        [only] => Err(Error::no_maximum(format!(
            "`{name}` is always `{}`, so there is no odds to estimate",
            excerpt(only)
        ))
        .with_remedy(
            "check the response; if it is written as 0 or 1, you can use Firth's correction",
        )),
        levels => {
            let counts = factor.counts();
            let rarest = (0..levels.len()).min_by_key(|&level| counts[level]).unwrap_or(0);
            let shown = list(levels.iter().take(6).map(|level| excerpt(level)));
            let cause = format!(
                "`{name}` is `{}`, one of {} levels ({}{shown}), but a binomial response has two",
                excerpt(&levels[rarest]),
                levels.len(),
                if levels.len() > 6 { "among them " } else { "" },
            );
            let row = factor.codes.iter().position(|&code| code as usize == rarest).unwrap_or(0);
            Err(Error::invalid_data(cause)
                .at_row(row)
                .with_remedy("correct it, use the multinomial family, or for counts of successes give the number of trials"))
        }
    }
}

/// Text in a response of numbers may mean that it holds classes.
pub(super) fn with_other_families(error: Error, response: &str, family: Family) -> Error {
    let in_response = error.place().is_some_and(|place| place.ends_with(&format!("`{response}`")));
    match error.remedy().filter(|_| in_response && !family.has_classes()) {
        Some(remedy) => {
            let remedy =
                format!("{remedy}; for classes, use the binomial family or the multinomial family");
            error.with_remedy(remedy)
        }
        None => error,
    }
}
