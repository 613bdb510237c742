//! Runs other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// `cargo` with these space-separated arguments, at the top of the checkout.
pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

/// Shows a command, runs it, and fails if it does.
pub fn run(command: &mut Command) -> Result {
    eprintln!("$ {}", spelled(command));
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// What a command prints, if it succeeds. Its messages pass through.
pub fn output(command: &mut Command) -> Result<String> {
    let finished = command.stderr(Stdio::inherit()).output();
    let finished = finished.map_err(|error| format!("`{}`: {error}", spelled(command)))?;
    if !finished.status.success() {
        return Err(format!("`{}` failed ({})", spelled(command), finished.status).into());
    }
    Ok(String::from_utf8(finished.stdout)?)
}

/// Builds the `mle` command in release mode, and says where it is. `MLE_BINARY` names another to time.
pub fn mle_binary() -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("MLE_BINARY") {
        return Ok(given.into());
    }
    let messages = output(&mut cargo(
        "build --quiet --release --workspace --bin mle --message-format json-render-diagnostics",
    ))?;
    let executable = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    Ok(messages.lines().find_map(executable).ok_or("cargo built no `mle` binary")?)
}

fn spelled(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words = program.into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
