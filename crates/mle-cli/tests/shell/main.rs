//! What every subcommand shares: exit codes, errors, the terminal and the files written.

mod calls;
#[cfg(target_os = "linux")]
mod files;
mod model_files;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const TABLE: &str = "kind,size\na,1\na,2\nb,4\nb,6\n";
const FIT: [&str; 3] = ["classify", "data.csv", "kind ~ size"];

/// A scratch folder that holds `data.csv`.
struct Folder(TempDir);

impl Folder {
    fn with(table: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("data.csv", table);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn mle(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mle"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.mle(arguments).output().unwrap()
    }

    fn fit(&self, flags: &[&str]) -> Output {
        self.run(&[&FIT, flags].concat())
    }
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_ends(output: &Output, code: i32, words: &str) {
    let said = text(&output.stderr);
    assert!(
        output.status.code() == Some(code) && said.contains(words),
        "{}: {said}",
        output.status
    );
}
