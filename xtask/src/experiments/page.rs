//! `docs/experiments.md` and its figures: writing them, or checking them against a rerun.
//!
//! The tables of `NAME` stand in the page between the lines `<!-- NAME -->` and `<!-- end -->`.

use std::fs;

use mle_io::output::write_file;
use mle_io::plot::Figure;

use super::{SEED, Table};
use crate::{Result, shell};

const PAGE: &str = "experiments.md";

/// Prints and writes one experiment's results. With a seed of its own they leave the manual alone.
pub(super) fn write(name: &str, tables: &[Table], figure: Option<&Figure>, seed: u64) -> Result {
    let own = format!("target/experiments/seed-{seed}");
    let folder = shell::root().join(if seed == SEED { "docs" } else { &own });
    let (file, text) = match seed {
        SEED => (PAGE.to_owned(), page_with(name, tables)?),
        _ => (format!("experiments/{name}.md"), markdown(tables)),
    };
    fs::create_dir_all(folder.join("experiments"))?;
    write_file(folder.join(file), text.as_bytes())?;
    figure
        .iter()
        .try_for_each(|figure| figure.save(folder.join(format!("experiments/{name}.svg"))))?;
    println!("## {name}\n\n{}The results are in {}.\n", markdown(tables), folder.display());
    Ok(())
}

/// How the committed results of one experiment differ from these.
pub(super) fn check(name: &str, tables: &[Table], figure: &Figure) -> Result<Vec<String>> {
    let files = [
        (PAGE.to_owned(), page_with(name, tables)?),
        (format!("experiments/{name}.svg"), figure.to_svg()),
    ];
    let fault = |(file, rerun): (String, String)| {
        let committed =
            fs::read_to_string(shell::root().join("docs").join(&file)).unwrap_or_default();
        let found = difference(&committed, &rerun)?;
        Some(format!("`{name}`: {file} {found}; if that is right, rerun without `--check`"))
    };
    Ok(files.into_iter().filter_map(fault).collect())
}

fn markdown(tables: &[Table]) -> String {
    tables.iter().map(|table| format!("{table}\n")).collect()
}

/// The committed page, with these tables in the place of `name`'s.
fn page_with(name: &str, tables: &[Table]) -> Result<String> {
    let page = fs::read_to_string(shell::root().join("docs").join(PAGE))?;
    let (start, end) = (format!("<!-- {name} -->\n"), "<!-- end -->");
    let lacks = |marker: &str| format!("{PAGE} lacks `{}`", marker.trim());
    let (above, rest) = page.split_once(&start).ok_or_else(|| lacks(&start))?;
    let (_, below) = rest.split_once(end).ok_or_else(|| lacks(end))?;
    Ok(format!("{above}{start}\n{}{end}{below}", markdown(tables)))
}

/// The first place where two texts differ by more than one unit in a number's last decimal.
fn difference(committed: &str, rerun: &str) -> Option<String> {
    let (old, new) = (tokens(committed), tokens(rerun));
    let unit = |token: &str| {
        token.split_once('.').map(|(_, decimals)| 0.1_f64.powi(decimals.len() as i32))
    };
    let agree = |a: &str, b: &str| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) if a != b => {
            let finest = unit(a).into_iter().chain(unit(b)).reduce(f64::min);
            (x - y).abs() <= 1.001 * finest.unwrap_or(0.0)
        }
        _ => a == b,
    };
    let at = (0..old.len().max(new.len()))
        .find(|&at| !old.get(at).zip(new.get(at)).is_some_and(|(a, b)| agree(a, b)))?;
    let around = |tokens: &[&str]| tokens[at.saturating_sub(3)..tokens.len().min(at + 2)].concat();
    Some(format!("has {:?}, but a rerun gives {:?}", around(&old), around(&new)))
}

/// Numbers, and the runs of text between them.
fn tokens(text: &str) -> Vec<&str> {
    let is_numeric = |byte: u8| byte.is_ascii_digit() || matches!(byte, b'.' | b'-');
    let runs = text.as_bytes().chunk_by(|&a, &b| is_numeric(a) == is_numeric(b));
    runs.filter_map(|run| str::from_utf8(run).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn only_a_last_decimal_may_differ() {
        for rerun in ["p ± 0.450 of 20 at 3", "p ± 0.449 of 20 at 3", "p ± 0.451 of 20 at 2.9"] {
            assert_eq!(difference("p ± 0.450 of 20 at 3", rerun), None, "{rerun}");
        }
        for rerun in [
            "p 0.452 of 20",
            "p -0.450 of 20",
            "p 0.450 of 21",
            "q 0.450 of 20",
            "p 0.450",
            "p 0.450 of 20!",
            "",
        ] {
            assert!(difference("p 0.450 of 20", rerun).is_some(), "{rerun}");
        }
    }
}
