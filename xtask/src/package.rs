//! `package`: installs and uses the product as a stranger would, outside the checkout.
//!
//! It does so twice: by a git URL, which sees only what is committed, and from the `.crate` files
//! that would be published.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::layers::LAYERS;
use crate::shell::{self, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Fails unless both routes give a working command and a working downstream program.
pub fn run() -> Result {
    let example = first_example(&fs::read_to_string(root().join("README.md"))?)?;
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();

    let url = format!("file://{}", root().display());
    let by_git = Route { scratch, name: "git", configuration: String::new() };
    by_git.install(&["--git", &url, "mle-cli"])?;
    by_git.run_program(&example, &format!("{{ git = {url:?} }}"))?;

    // A new target folder, or cargo would verify against stale copies of the lower crates.
    let target = scratch.join("target");
    shell::run(shell::cargo("package --workspace --exclude xtask --target-dir").arg(&target))?;
    let unpacked = |name: &str| scratch.join(format!("{name}-{VERSION}"));
    let mut configuration = "[patch.crates-io]\n".to_owned();
    for name in LAYERS {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        shell::run(Command::new("tar").arg("-xzf").arg(archive).current_dir(scratch))?;
        if name != "mle-cli" {
            configuration += &format!("{name} = {{ path = {:?} }}\n", unpacked(name));
        }
    }
    let packaged = Route { scratch, name: "packaged", configuration };
    packaged.install(&["--path", &unpacked("mle-cli").to_string_lossy()])?;
    packaged.run_program(&example, &format!("{VERSION:?}"))
}

/// One way to get the crates.
struct Route<'a> {
    scratch: &'a Path,
    name: &'a str,
    /// What cargo must be told to find them.
    configuration: String,
}

impl Route<'_> {
    /// Runs in the route's own folder, and shares built dependencies with the other route.
    fn cargo(&self, arguments: &str) -> Result<Command> {
        let folder = self.scratch.join(self.name);
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("config.toml"), &self.configuration)?;
        let mut command = shell::cargo(arguments);
        command.arg("--config").arg(folder.join("config.toml"));
        command.env("CARGO_TARGET_DIR", self.scratch.join("target")).current_dir(folder);
        Ok(command)
    }

    /// Installs the command, and has it estimate a mean that is known.
    fn install(&self, source: &[&str]) -> Result {
        let folder = self.scratch.join(self.name);
        shell::run(self.cargo("install")?.args(source).arg("--root").arg(&folder))?;
        fs::write(folder.join("values.csv"), "x\n1\n2\n4\n8.5\n")?;
        let mut fit = Command::new(folder.join(format!("bin/mle{EXE_SUFFIX}")));
        fit.args(["fit", "values.csv", "--family", "normal", "--json"]).current_dir(folder);
        let report = shell::output(&mut fit)?;
        if report.contains("3.875") {
            Ok(())
        } else {
            Err(format!("the installed command missed the mean 3.875:\n{report}").into())
        }
    }

    /// Runs the example in a crate that depends on just the libraries that it names.
    fn run_program(&self, example: &str, source: &str) -> Result {
        let mut manifest =
            "[package]\nname = \"downstream\"\nedition = \"2024\"\n\n[dependencies]\n".to_owned();
        for name in LAYERS.iter().filter(|name| example.contains(&name.replace('-', "_"))) {
            manifest += &format!("{name} = {source}\n");
        }
        let mut command = self.cargo("run --release")?;
        let folder = self.scratch.join(self.name);
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::write(folder.join("src/main.rs"), example)?;
        shell::run(&mut command)
    }
}

/// The first Rust example of a page as a program, the way rustdoc completes it.
fn first_example(page: &str) -> Result<String> {
    let code: String = page
        .lines()
        .skip_while(|line| !line.starts_with("```rust"))
        .skip(1)
        .take_while(|line| !line.starts_with("```"))
        .flat_map(|line| [line.trim_start().strip_prefix("# ").unwrap_or(line), "\n"])
        .collect();
    if code.is_empty() {
        Err("the README has no Rust example".into())
    } else if code.contains("fn main") {
        Ok(code)
    } else if code.trim_end().ends_with("(())") {
        Ok(format!("fn main() -> Result<(), impl std::fmt::Debug> {{\n{code}}}\n"))
    } else {
        Ok(format!("fn main() {{\n{code}}}\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::first_example;

    #[test]
    fn the_first_rust_example_becomes_a_program() {
        let page = "```sh\nls\n```\n```rust\nf()?;\n# Ok::<(), E>(())\n```\n```rust\ng();\n```\n";
        let program =
            "fn main() -> Result<(), impl std::fmt::Debug> {\nf()?;\nOk::<(), E>(())\n}\n";
        assert_eq!(first_example(page).unwrap(), program);
        assert!(first_example("```sh\nls\n```\n").is_err());
    }
}
