//! `docs/experiments.md` and its figures: writing them, or checking them against a rerun.
//!
//! The tables of `NAME` stand in the page between the lines `<!-- NAME -->` and `<!-- end -->`.

use std::fs;
use std::path::PathBuf;

use mle_io::output::write_file;
use mle_io::plot::Figure;
use mle_sim::Seed;

use super::{SEED, Table};
use crate::{Result, shell};

const PAGE: &str = "experiments.md";

pub(super) struct Page {
    text: String,
    /// `docs/` for the committed seed. Results from any other leave the manual alone.
    folder: PathBuf,
    /// What differs from the rerun, if this is a check.
    differences: Option<Vec<String>>,
}

impl Page {
    pub(super) fn open(seed: Seed, check: bool) -> Result<Self> {
        let docs = shell::root().join("docs");
        let own = shell::root().join(format!("target/experiments/seed-{seed}"));
        let text = fs::read_to_string(docs.join(PAGE))?;
        let folder = if seed == Seed(SEED) { docs } else { own };
        fs::create_dir_all(folder.join("experiments"))?;
        let text = if seed == Seed(SEED) { text } else { String::new() };
        Ok(Self { text, folder, differences: check.then(Vec::new) })
    }

    pub(super) fn set_tables(&mut self, name: &str, tables: &[Table]) -> Result {
        let new: String = tables.iter().map(|table| format!("{table}\n")).collect();
        if self.differences.is_none() {
            print!("## {name}\n\n{new}");
        }
        if !self.folder.ends_with("docs") {
            return Ok(write_file(
                self.folder.join(format!("experiments/{name}.md")),
                new.as_bytes(),
            )?);
        }
        let marker = format!("<!-- {name} -->\n");
        let start = self.text.find(&marker).map(|at| at + marker.len());
        let span =
            start.and_then(|start| Some(start..start + self.text[start..].find("<!-- end -->")?));
        let span =
            span.ok_or_else(|| format!("{PAGE} lacks `<!-- {name} -->` or its `<!-- end -->`"))?;
        let new = format!("\n{new}");
        if let Some(differences) = &mut self.differences {
            let found = difference(&self.text[span.clone()], &new);
            differences.extend(found.map(|found| format!("the tables of `{name}` {found}")));
        }
        self.text.replace_range(span, &new);
        Ok(())
    }

    pub(super) fn set_figure(&mut self, name: &str, figure: &Figure) -> Result {
        let path = self.folder.join(format!("experiments/{name}.svg"));
        let Some(differences) = &mut self.differences else { return Ok(figure.save(path)?) };
        let found = difference(&fs::read_to_string(path).unwrap_or_default(), &figure.to_svg());
        differences.extend(found.map(|found| format!("the drawings of `{name}` {found}")));
        Ok(())
    }

    pub(super) fn finish(self) -> Result {
        match self.differences {
            None if self.text.is_empty() => {}
            None => write_file(self.folder.join(PAGE), self.text.as_bytes())?,
            Some(none) if none.is_empty() => {
                println!("The committed results match a rerun.");
                return Ok(());
            }
            Some(found) => {
                let found = found.join("\n");
                return Err(
                    format!("{found}\nIf the change is right, rerun without `--check`").into()
                );
            }
        }
        println!("The results are in {}.", self.folder.display());
        Ok(())
    }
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
    Some(format!("have {:?}, but a rerun gives {:?}", around(&old), around(&new)))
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
