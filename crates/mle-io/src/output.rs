//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use mle_core::{Error, Result};

/// Writes a file, so that a failure or a kill leaves the old one whole.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it. A device or a pipe is
/// written to directly.
///
/// # Errors
/// `InvalidData`, naming the file, if it cannot be written.
pub fn write_file(path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
    write_with(path.as_ref(), |out| out.write_all(contents))
}

/// The same for contents that are never held whole.
pub(crate) fn write_with(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let written = draft(path).and_then(|draft| match draft {
        None => fill(&File::options().write(true).open(path)?),
        Some((draft, destination)) => {
            fill(draft.as_file())?;
            draft.as_file().sync_all()?;
            draft.persist(destination).map(drop).map_err(|failure| failure.error)
        }
    });
    written.map_err(|error| cannot_write(path, &error))
}

/// Checks that [`write_file`] could write here, so that long work is not done in vain.
///
/// # Errors
/// Those of [`write_file`].
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    draft(path).map(drop).map_err(|error| cannot_write(path, &error))
}

/// The file that writing to `path` makes or replaces, with every link followed.
pub fn destination(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // A link may point at a file that does not exist yet. Linux too gives up after 40.
    for _ in 0..40 {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = folder.canonicalize()?;
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::invalid_data(format!("`{}` cannot be written: {error}", path.display()))
}

/// An empty file beside the destination, and the destination. `None` for a device or a pipe.
fn draft(path: &Path) -> io::Result<Option<(tempfile::NamedTempFile, PathBuf)>> {
    let old = fs::metadata(path).ok();
    match &old {
        Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(old) if !old.is_file() => return Ok(None),
        // A rename would replace a file that its owner has protected.
        Some(old) if old.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        _ => {}
    }
    let destination = destination(path)?;
    let folder = destination.parent().unwrap_or(&destination);
    let draft =
        tempfile::Builder::new().prefix(".mle-").make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(Some((draft, destination)))
}
