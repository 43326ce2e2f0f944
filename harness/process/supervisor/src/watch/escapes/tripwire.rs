//! Shows that an untraced program started with the run's environment, however briefly it ran.
//!
//! The run's library path ends in a folder with a `libc.so.6` of the wrong class, which a loader
//! reads and passes over in silence. Traced processes find no such file. So if it has been read, a
//! daemon has started a program with the variables that the run handed it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, FileTimes};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::calls::Call;

pub struct Tripwire {
    link: PathBuf,
    /// A file in memory has a time of access, whatever the mount of the run's folder says.
    decoy: File,
}

impl Tripwire {
    pub fn set(scratch: &Path, env: &mut BTreeMap<OsString, OsString>) -> io::Result<Self> {
        let mut header = [0; size_of::<libc::Elf64_Ehdr>()];
        header[..7].copy_from_slice(b"\x7fELF\x01\x01\x01");
        let mut decoy = File::from(memfd_create("tripwire", MFdFlags::MFD_CLOEXEC)?);
        decoy.write_all(&header)?;
        decoy.set_times(FileTimes::new().set_accessed(UNIX_EPOCH))?;

        let folder = scratch.join("untraced");
        let link = folder.join("libc.so.6");
        fs::create_dir_all(&folder)?;
        let target = format!("/proc/{}/fd/{}", std::process::id(), decoy.as_raw_fd());
        symlink(target, &link)?;
        let search = env.entry("LD_LIBRARY_PATH".into()).or_default();
        search.push(if search.is_empty() { "" } else { ":" });
        search.push(folder);
        Ok(Self { link, decoy })
    }

    /// Whether a traced call is for the decoy, and must fail.
    pub fn is_met_by(&self, call: &Call<'_>) -> bool {
        call.written_path() == Some(&self.link)
    }

    /// Says what happened, if the decoy has been read.
    pub fn alarm(&self) -> Option<String> {
        let read_at = self.decoy.metadata().and_then(|it| it.accessed()).ok()?;
        (read_at != UNIX_EPOCH).then(|| {
            "a daemon started a task for the command, outside the tracer, where it met no fault: \
             give the task itself as the command"
                .into()
        })
    }
}

impl Drop for Tripwire {
    fn drop(&mut self) {
        // The next command in the same folders sets its own.
        let _ = fs::remove_file(&self.link);
    }
}
