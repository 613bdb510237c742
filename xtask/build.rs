//! Lists the README and every page of the manual, so that no page's examples go untested.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../docs");
    let mut pages = vec![PathBuf::from("../README.md")];
    for entry in fs::read_dir("../docs")? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();

    let mut modules = String::new();
    for page in pages {
        let stem = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {page:?})");
        writeln!(modules, "#[doc = include_str!({path})] mod {name}_md {{}}")?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}
