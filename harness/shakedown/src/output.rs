//! Where results go. A closed pipe is no error; a full disk is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakedown_report::is_replaceable;
use shakedown_report::secrets::Secrets;
use shakedown_run::{Context, Error, Result};
use shakedown_scenario::text::inert;

pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(inert(text).as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write to standard output"),
    }
}

pub fn warn(text: &str) {
    let text = Secrets::of_the_caller().text(text);
    // There is nowhere left to report this failing.
    let _ = writeln!(anstream::stderr(), "{}", inert(&text));
}

/// A report's file, or `-` for standard output.
pub struct Destination(PathBuf);

impl Destination {
    /// Finds out now, not after an hour of runs, whether the file can be written.
    pub fn check(path: &Path) -> Result<Self> {
        let destination = Self(path.into());
        if destination.is_stdout() {
            return Ok(destination);
        }
        // `--json *.log`, meant as a flag and the inputs, is an easy slip.
        if path.is_file() && !is_replaceable(path).cannot(format!("read {}", path.display()))? {
            return Err(Error::usage(
                format!(
                    "a report would be written over {}, which is no earlier report",
                    path.display()
                ),
                "give the report a file of its own, or `-` for standard output",
            ));
        }
        try_to_write(path).cannot(format!("write {}", path.display()))?;
        Ok(destination)
    }

    pub fn is_stdout(&self) -> bool {
        self.0 == Path::new("-")
    }

    /// A path that is equal for any two names of one file.
    pub fn identity(&self) -> PathBuf {
        let in_real_folder = || {
            let path = std::path::absolute(&self.0).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        let real = self.0.canonicalize().ok().or_else(in_real_folder);
        real.unwrap_or_else(|| self.0.clone())
    }

    pub fn write(&self, text: &str) -> Result<()> {
        if self.is_stdout() {
            print(text)
        } else {
            fs::write(&self.0, text).cannot(format!("write {}", self.0.display()))
        }
    }
}

/// Leaves an old file as it is, and no new one.
fn try_to_write(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
    let existed = path.exists();
    // Opening a pipe would end its reader's input.
    if !existed || path.is_file() || path.is_dir() {
        File::options().append(true).create(true).open(path)?;
    }
    if !existed {
        fs::remove_file(path.canonicalize()?)?;
    }
    Ok(())
}
