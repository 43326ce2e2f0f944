//! Output in which no failed write, flush or close goes unnoticed.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tempfile::TempPath;

use crate::{Cannot, Result};

/// `println!` that returns an error instead of panicking.
#[macro_export]
macro_rules! say {
    ($($format:tt)*) => { $crate::print(format_args!($($format)*)) };
}

/// Writes a line to standard output. [`say!`] is shorter.
pub fn print(line: fmt::Arguments<'_>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(format!("{line}\n").as_bytes());
    written
        .and_then(|()| stdout.flush())
        .cannot("write to standard output")
}

/// Prints the help, the version or a usage error, and returns the status to exit with.
pub fn print_usage(usage: &clap::Error) -> ExitCode {
    let printed = usage.print().or_else(|error| match error.kind() {
        // A reader such as `head` has seen what it wanted, and no result is lost.
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    });
    match printed.cannot("print the usage") {
        Ok(()) => ExitCode::from(usage.exit_code() as u8),
        Err(error) => error.report(),
    }
}

/// A file that appears whole or not at all: until [`commit`](Self::commit), the old one stands.
pub struct AtomicFile {
    writer: BufWriter<File>,
    /// The draft and its final name. A pipe or a device is written in place.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Call this before the work, so that an unwritable path is found while it is cheap.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if existing.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self {
                writer: BufWriter::new(File::create(path)?),
                rename: None,
            });
        }
        // Replace what a link points to, not the link.
        let (target, mode) = match existing {
            Some(old) => (fs::canonicalize(path)?, old.permissions().mode()),
            None => (std::path::absolute(path)?, 0o666),
        };
        let (file, draft) = draft_in(target.parent().unwrap_or(&target), ".part", mode)?;
        Ok(Self {
            writer: BufWriter::new(file),
            rename: Some((draft, target)),
        })
    }

    pub fn commit(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        let Some((draft, target)) = self.rename else {
            return close(file);
        };
        file.sync_all()?;
        close(file)?;
        Ok(draft.persist(target)?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// A new file with a random name, which is deleted with the path.
pub(crate) fn draft_in(dir: &Path, suffix: &str, mode: u32) -> io::Result<(File, TempPath)> {
    // `tempfile_in` would hide the errno, on which the remedy depends.
    let open = |path: &Path| {
        let mut options = File::options();
        options.write(true).create_new(true).mode(mode).open(path)
    };
    let draft = tempfile::Builder::new().suffix(suffix).make_in(dir, open)?;
    Ok(draft.into_parts())
}

/// NFS reports a full disk at `close`, and dropping a `File` discards that.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stands_until_the_commit() {
        let dir = tempfile::tempdir().unwrap();
        let (path, link) = (dir.path().join("x"), dir.path().join("link"));
        fs::write(&path, "old").unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();

        let mut abandoned = AtomicFile::create(&link).unwrap();
        abandoned.write_all(b"half").unwrap();
        drop(abandoned);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");

        let mut file = AtomicFile::create(&link).unwrap();
        file.write_all(b"new").unwrap();
        file.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_buffered_write_fails_at_the_commit() {
        let mut file = AtomicFile::create(Path::new("/dev/full")).unwrap();
        file.write_all(b"x").unwrap();
        assert_eq!(
            file.commit().unwrap_err().raw_os_error(),
            Some(libc::ENOSPC)
        );
    }
}
