//! Which crate may know about which, and what the top of the checkout may hold.

use std::process::Command;

use serde::Deserialize;

use crate::{Result, shell};

/// The published crates. Each may depend only on those before it, and none on `xtask`.
pub const LAYERS: [&str; 6] =
    ["mle-core", "mle-optim", "mle-models", "mle-sim", "mle-io", "mle-cli"];

/// Beside dot-files.
const TOP_LEVEL: [&str; 7] =
    ["Cargo.lock", "Cargo.toml", "README.md", "crates", "docs", "rust-toolchain.toml", "xtask"];

/// A crate with these features must not bring in any crate whose name starts with one of these.
const KEPT_OUT: [(&str, &[&str]); 2] = [
    ("mle-core --all-features", &["argmin", "rand", "csv"]),
    ("mle-sim --no-default-features", &["mle-optim", "mle-models", "argmin"]),
];

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

/// Fails with a list of everything that is out of place.
pub fn check() -> Result {
    let mut faults = forbidden_edges(&workspace()?);
    for (selection, banned) in KEPT_OUT {
        let found = brought_in(&mut shell::cargo(&format!("tree --package {selection}")), banned)?;
        faults.extend(found.iter().map(|name| format!("{selection} brings in {name}")));
    }
    let mut files = Command::new("git");
    files.args(["ls-files", "--cached", "--others", "--exclude-standard"]);
    faults.extend(stray_entries(&shell::output(files.current_dir(shell::root()))?));
    crate::verdict(&faults)
}

fn workspace() -> Result<Workspace> {
    let metadata = shell::output(&mut shell::cargo("metadata --no-deps --format-version 1"))?;
    Ok(serde_json::from_str(&metadata)?)
}

/// Dependencies of every kind count, those of tests too.
fn forbidden_edges(workspace: &Workspace) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().chain(&["xtask"]).position(|&known| known == name);
    let mut faults = Vec::new();
    for Package { name, dependencies } in &workspace.packages {
        let Some(own) = layer(name) else {
            faults.push(format!("{name} has no place among the layers"));
            continue;
        };
        let above = dependencies.iter().filter(|dependency| layer(&dependency.name) > Some(own));
        faults.extend(
            above.map(|dependency| format!("{name} must not depend on {}", dependency.name)),
        );
    }
    faults
}

/// The crates that a `cargo tree` command finds whose names start with one of the `prefixes`.
fn brought_in(tree: &mut Command, prefixes: &[&str]) -> Result<Vec<String>> {
    let tree = shell::output(tree.args(["--edges", "no-dev", "--prefix", "none"]))?;
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    let found = names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    Ok(found.map(str::to_owned).collect())
}

fn stray_entries(files: &str) -> Vec<String> {
    let mut entries: Vec<_> = files.lines().filter_map(|path| path.split('/').next()).collect();
    entries.retain(|entry| !entry.starts_with('.') && !TOP_LEVEL.contains(entry));
    entries.dedup();
    entries.iter().map(|entry| format!("{entry} does not belong at the top level")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_edge_is_caught() -> Result {
        let mut workspace = workspace()?;
        assert_eq!(forbidden_edges(&workspace), [""; 0]);

        let optim = workspace.packages.iter_mut().find(|package| package.name == "mle-optim");
        let added =
            ["mle-core", "mle-models", "xtask"].map(|name| Dependency { name: name.into() });
        optim.ok_or("mle-optim is missing")?.dependencies.extend(added);
        workspace.packages.push(Package { name: "mle-extra".into(), dependencies: Vec::new() });
        let expected = [
            "mle-optim must not depend on mle-models",
            "mle-optim must not depend on xtask",
            "mle-extra has no place among the layers",
        ];
        assert_eq!(forbidden_edges(&workspace), expected);
        Ok(())
    }

    #[test]
    fn an_indirect_dependency_is_seen() -> Result {
        let found = brought_in(&mut shell::cargo("tree --package mle-models"), &["argmin"])?;
        assert!(found.contains(&"argmin".to_owned()), "{found:?}");
        Ok(())
    }

    #[test]
    fn a_stray_top_level_entry_is_caught() {
        let faults = stray_entries(".ci/run\nREADME.md\ndocs/a.md\nnotes/a.md\nnotes/b.md\n");
        assert_eq!(faults, ["notes does not belong at the top level"]);
    }
}
