//! Removes the shared-memory files that an MPI library leaves behind when it is killed.
//!
//! A run lists them in a locked file beside them. If the harness is killed too, the lock goes, and
//! the next one on that node finds the list.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use nix::unistd::{geteuid, gettid};

use crate::calls::{Call, State};
use crate::overlay::Layer;

const FOLDER: &str = "/dev/shm";
const LIST_PREFIX: &str = "shakedown-leftovers.";
/// The `libc` crate does not define this command on every target.
const F_SETSIG: libc::c_int = 10;

/// Only files with these names are removed, since any other may be the program's result.
const PREFIXES: &[&str] = &[
    "/dev/shm/mpich_shar_tmp",
    "/dev/shm/mpich_shm",
    "/dev/shm/open_mpi.",
    "/dev/shm/osc_rdma.",
    "/dev/shm/osc_sm.",
    "/dev/shm/psm2_shm.",
    "/dev/shm/sm_segment.",
    "/dev/shm/ucx_shm_posix_",
    "/dev/shm/vader_segment.",
];

/// The shared-memory files that a run has made, which are removed when this is dropped.
pub struct Leftovers {
    files: Vec<PathBuf>,
    list: Option<(PathBuf, File)>,
}

impl Default for Leftovers {
    /// A process's first run begins by removing what killed harnesses left.
    fn default() -> Self {
        static CLEARED: Once = Once::new();
        CLEARED.call_once(|| {
            for entry in fs::read_dir(FOLDER).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(LIST_PREFIX) {
                    let _ = remove_if_abandoned(&entry.path());
                }
            }
        });
        Self {
            files: Vec::new(),
            list: None,
        }
    }
}

impl Leftovers {
    pub fn on_call(&mut self, call: &Call<'_>) {
        if call.open_flags() & libc::O_CREAT != 0
            && let Some(path) = call.written_path().and_then(|path| path.to_str())
            && is_segment(path)
            && call.target().is_some_and(|file| {
                matches!(file.state, State::Absent) && file.layer == Layer::Direct
            })
        {
            self.files.push(path.into());
            // Without the list, only the clean-up after SIGKILL is lost.
            let _ = self.note(path);
        }
    }

    fn note(&mut self, segment: &str) -> io::Result<()> {
        let (_, list) = match &mut self.list {
            Some(list) => list,
            none => {
                // Every job of Open MPI gives its first segment the same name, so the thread's id
                // is added.
                let (name, thread) = (&segment[FOLDER.len() + 1..], gettid());
                let path = PathBuf::from(format!("{FOLDER}/{LIST_PREFIX}{thread}.{name}"));
                let file = File::options()
                    .write(true)
                    .create_new(true)
                    .mode(0o600)
                    .open(&path)?;
                none.insert((path, file))
            }
        };
        list.lock()?;
        list.write_all(format!("{segment}\n").as_bytes())
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        for path in self
            .files
            .iter()
            .chain(self.list.iter().map(|(path, _)| path))
        {
            // Most are gone already, removed by their owner.
            let _ = fs::remove_file(path);
        }
    }
}

fn is_segment(path: &str) -> bool {
    PREFIXES.iter().any(|prefix| path.starts_with(prefix))
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let list = open_own(path)?;
    list.try_lock()?;
    let segments = io::read_to_string(&list)?;
    // An empty list is one that its run is about to lock.
    let mut is_done = !segments.is_empty();
    for segment in segments.lines().filter(|line| is_segment(line)) {
        match open_own(segment.as_ref()) {
            Ok(file) if is_unused(&file) => fs::remove_file(segment)?,
            Ok(_) => is_done = false,
            Err(_) => {}
        }
    }
    if is_done {
        fs::remove_file(path)
    } else {
        Ok(())
    }
}

fn open_own(path: &Path) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let found = file.metadata()?;
    if found.is_file() && found.uid() == geteuid().as_raw() {
        return Ok(file);
    }
    Err(io::ErrorKind::PermissionDenied.into())
}

/// A later job may have taken the same name. The kernel leases a file only if nobody else has it
/// open or mapped.
fn is_unused(file: &File) -> bool {
    let fd = file.as_raw_fd();
    // SAFETY: no pointer is involved. A broken lease then sends a harmless signal, not `SIGIO`.
    unsafe {
        libc::fcntl(fd, F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(fd, libc::F_SETLEASE, libc::F_WRLCK) == 0
    }
}
