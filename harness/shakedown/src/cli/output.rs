//! Where results go. A closed pipe is no error; a full disk is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};

pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write to standard output"),
    }
}

pub fn warn(text: &str) {
    // There is nowhere left to report this failing.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A report's file, or `-` for standard output.
pub struct Destination(PathBuf);

impl Destination {
    /// Finds out now, not after an hour of runs, whether the file can be written.
    pub fn check(path: &Path) -> Result<Self> {
        let destination = Self(path.into());
        if !destination.is_stdout() {
            let existed = path.symlink_metadata().is_ok();
            let create = || {
                fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
                // Opening a pipe would end its reader's input.
                if !existed || path.is_file() || path.is_dir() {
                    File::options().append(true).create(true).open(path)?;
                }
                if existed {
                    Ok(())
                } else {
                    fs::remove_file(path)
                }
            };
            create().cannot(format!("write {}", path.display()))?;
        }
        Ok(destination)
    }

    pub fn optional(path: Option<&Path>) -> Result<Option<Self>> {
        path.map(Self::check).transpose()
    }

    pub fn is_stdout(&self) -> bool {
        self.0 == Path::new("-")
    }

    pub fn write(&self, text: &str) -> Result<()> {
        if self.is_stdout() {
            print(text)
        } else {
            fs::write(&self.0, text).cannot(format!("write {}", self.0.display()))
        }
    }
}

/// Prints a result for people, unless its JSON takes standard output.
pub fn present(text: &str, json_to: Option<&Path>, json: impl serde::Serialize) -> Result<()> {
    let destination = Destination::optional(json_to)?;
    if !destination.as_ref().is_some_and(Destination::is_stdout) {
        print(text)?;
    }
    destination.map_or(Ok(()), |destination| {
        destination.write(&crate::report::json::document(json))
    })
}
