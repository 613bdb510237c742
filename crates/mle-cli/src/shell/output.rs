//! Where a fit's results go.

use std::fs;
use std::path::{Path, PathBuf};

use mle_core::{Error, Result};
use mle_io::model_file::SavedModel;
use mle_io::output::{check_writable, destination};

use super::exit::complain;

const HEADING: &str = "Output";

/// Write the files before the report: a closed pipe ends the run at the report.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Output {
    /// Print the report, or the error, as JSON
    #[arg(long, help_heading = HEADING)]
    pub(crate) json: bool,
    /// Save the model, for `mle predict` and `mle sample`
    #[arg(long, value_name = "MODEL", help_heading = HEADING)]
    pub(crate) save: Option<PathBuf>,
    /// Draw the fit
    #[arg(long, value_name = "FILE.svg", help_heading = HEADING)]
    pub(crate) plot: Option<PathBuf>,
}

impl Output {
    /// Saves the model, if that was asked for.
    pub(crate) fn save(&self, model: impl FnOnce() -> Result<SavedModel>) -> Result<()> {
        self.save.as_ref().map_or(Ok(()), |path| model()?.save(path))
    }

    pub(super) fn check(&self, input: &Path) -> Result<()> {
        let extension = self.plot.as_ref().and_then(|path| path.extension()).unwrap_or_default();
        let others = ["png", "pdf", "jpg", "jpeg", "eps"];
        if others.iter().any(|other| extension.eq_ignore_ascii_case(other)) {
            return Err(Error::invalid_argument("plots are drawn only as SVG")
                .with_remedy("end the name of the `--plot` file with `.svg`"));
        }
        let mut in_use = vec![("the input", input), stdout()];
        for (flag, path) in [("`--save`", &self.save), ("`--plot`", &self.plot)] {
            let Some(path) = path.as_deref() else { continue };
            in_use.iter().try_for_each(|&other| check_apart(other, (flag, path)))?;
            check_writable(path)?;
            in_use.push((flag, path));
        }
        Ok(())
    }
}

/// Ends the run if standard output is a file that is being read. Not even the error may go there.
pub(super) fn guard_from_stdout(role: &str, path: &Path) {
    if let Err(error) = check_apart((role, path), stdout()) {
        std::process::exit(complain(&error).into());
    }
}

/// Refuses an output that is a file already in use, by whatever name. Each comes with its role.
fn check_apart((used, a): (&str, &Path), (output, b): (&str, &Path)) -> Result<()> {
    if !is_same_file(a, b) {
        return Ok(());
    }
    let cause = format!("{output} would overwrite {used}: they are the same file");
    Err(Error::invalid_argument(cause).with_remedy("write to another file"))
}

fn stdout<'a>() -> (&'a str, &'a Path) {
    ("standard output", Path::new("/dev/stdout"))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    match (fs::metadata(a), fs::metadata(b)) {
        (Ok(about), _) if !about.is_file() => false,
        #[cfg(unix)]
        (Ok(a), Ok(b)) => {
            use std::os::unix::fs::MetadataExt;
            (a.dev(), a.ino()) == (b.dev(), b.ino())
        }
        #[cfg(not(unix))]
        (Ok(_), Ok(_)) => a.canonicalize().ok() == b.canonicalize().ok(),
        (Err(_), Err(_)) => destination(a).is_ok_and(|a| destination(b).is_ok_and(|b| a == b)),
        _ => false,
    }
}
