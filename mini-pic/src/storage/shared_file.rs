//! One file that several ranks write, and that appears whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::{env, mem};

use mini_common::{Cannot, Result, close, guarded};

use super::Disk;
use crate::world::World;

pub const BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locking {
    Off,
    /// Unless the file system says that it has no such call.
    BestEffort,
    Required,
}

impl Locking {
    /// What libhdf5 would do.
    pub fn for_hdf5() -> Self {
        match env::var("HDF5_USE_FILE_LOCKING").as_deref() {
            Ok("FALSE" | "0") => Self::Off,
            Ok("TRUE" | "1") => Self::Required,
            _ => Self::BestEffort,
        }
    }

    fn lock(self, file: &File) -> Result<(), TryLockError> {
        if self == Self::Off {
            return Ok(());
        }
        match file.try_lock() {
            Err(TryLockError::Error(error))
                if self == Self::BestEffort && error.raw_os_error() == Some(libc::ENOSYS) =>
            {
                Ok(())
            }
            locked => locked,
        }
    }
}

pub struct SharedFile<'a> {
    pub disk: &'a Disk,
    pub world: &'a World,
    /// What the file is, for messages.
    pub what: &'static str,
    pub path: PathBuf,
    pub locking: Locking,
}

impl SharedFile<'_> {
    /// Finds out now whether the file can be written later.
    pub fn probe(&self) -> Result<()> {
        if self.world.is_root() && guarded() {
            let (_lock, draft) = (self.create()?, self.draft());
            self.run(move || fs::remove_file(draft))?;
        }
        Ok(())
    }

    /// All ranks call this. Those that have a `part` write it.
    pub fn write(
        &self,
        part: Option<impl FnOnce(&mut Writer) -> io::Result<()> + Send + 'static>,
    ) -> Result<()> {
        let lock = self.world.is_root().then(|| self.create()).transpose()?;
        let written = self.fill(part);
        let Some(lock) = lock else {
            return written;
        };
        let (draft, path, folder) = (self.draft(), self.path.clone(), self.folder());
        let commit = move || {
            fs::rename(draft, path)?;
            close(lock)?;
            match File::open(folder)?.sync_all() {
                // Some network file systems cannot sync a folder.
                Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
                synced => synced,
            }
        };
        written
            .and_then(|()| self.run(commit))
            .inspect_err(|_| self.discard())
    }

    fn fill(
        &self,
        part: Option<impl FnOnce(&mut Writer) -> io::Result<()> + Send + 'static>,
    ) -> Result<()> {
        self.world.roll_call()?;
        if let Some(part) = part {
            let draft = self.draft();
            self.run(move || {
                let file = File::options().write(true).open(draft)?;
                let file = BufWriter::with_capacity(BUFFER_BYTES, file);
                let mut writer = Writer { file, position: 0 };
                part(&mut writer)?;
                let file = writer.file.into_inner()?;
                file.sync_all()?;
                close(file)
            })?;
        }
        self.world.roll_call()
    }

    /// Opens an empty draft, and holds its lock.
    fn create(&self) -> Result<File> {
        let (draft, path, folder, locking) =
            (self.draft(), self.path.clone(), self.folder(), self.locking);
        let created = self.run(move || {
            fs::create_dir_all(folder)?;
            if path.is_dir() {
                return Err(io::Error::from_raw_os_error(libc::EISDIR));
            }
            // Another job's draft must not be emptied.
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(draft)?;
            match locking.lock(&file) {
                Ok(()) => file.set_len(0).map(|()| Ok(file)),
                Err(refusal) => Ok(Err(refusal)),
            }
        })?;
        let action = format!("lock the {} {}", self.what, self.path.display());
        match created {
            Ok(file) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                let refusal = Err(io::Error::other("another process is writing it"));
                refusal
                    .cannot(action)
                    .map_err(|error| error.help("give each job its own --output"))
            }
            Err(TryLockError::Error(refusal)) => {
                self.discard();
                let help = "set HDF5_USE_FILE_LOCKING=FALSE, or write to a file system with locks";
                Err(refusal)
                    .cannot(action)
                    .map_err(|error| error.help(help))
            }
        }
    }

    /// Frees the space. This follows an error, which says more than a failure here would.
    fn discard(&self) {
        let draft = self.draft();
        let _ = self.run(move || fs::remove_file(draft));
    }

    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let action = format_args!("write the {} {}", self.what, self.path.display());
        self.disk.run(action, work)
    }

    /// Unguarded, the last good file is overwritten in place.
    fn draft(&self) -> PathBuf {
        self.path
            .with_added_extension(if guarded() { "part" } else { "" })
    }

    fn folder(&self) -> PathBuf {
        let parent = self.path.parent().filter(|parent| *parent != "");
        parent.unwrap_or(Path::new(".")).to_owned()
    }
}

/// Writes at any offset, and joins neighbouring writes into large ones.
pub struct Writer {
    file: BufWriter<File>,
    position: u64,
}

impl Writer {
    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if mem::replace(&mut self.position, offset + bytes.len() as u64) != offset {
            self.file.seek(SeekFrom::Start(offset))?;
        }
        self.file.write_all(bytes)
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_at(self.position, bytes)
    }
}
