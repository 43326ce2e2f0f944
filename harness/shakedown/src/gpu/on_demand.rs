//! Files in memory that get their contents when another process first opens one of them.
//!
//! The kernel holds up an `open` of a leased file, and sends the lease's holder `SIGIO`. So a
//! reader never sees a file that is not yet filled.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};

type Pending = (&'static File, &'static [u8]);

static PENDING: OnceLock<Vec<Pending>> = OnceLock::new();

/// For one call in a process. Each file must be open for writing, and open nowhere else.
///
/// Where there are no leases, as in some sandboxes, the files are filled at once.
pub fn fill(files: Vec<Pending>) -> io::Result<()> {
    let files = PENDING.get_or_init(|| files);
    // SAFETY: the handler neither allocates nor locks, and makes only async-signal-safe calls.
    let before = unsafe { signal(Signal::SIGIO, SigHandler::Handler(on_open)) }?;
    if matches!(before, SigHandler::SigIgn) {
        // SAFETY: this restores what the command must inherit.
        unsafe { signal(Signal::SIGIO, before) }?;
        return fill_now(files);
    }
    SigSet::from(Signal::SIGIO).thread_unblock()?;
    if files.iter().all(|(file, _)| set_lease(file, libc::F_WRLCK)) {
        return Ok(());
    }
    fill_now(files)
}

extern "C" fn on_open(_: c_int) {
    let errno = Errno::last_raw();
    if PENDING.get().is_some_and(|files| fill_now(files).is_err()) {
        let complaint = b"shakedown: cannot load the GPU libraries into memory\n";
        // SAFETY: the bytes are live.
        unsafe { libc::write(2, complaint.as_ptr().cast(), complaint.len()) };
    }
    Errno::set_raw(errno);
}

/// Even after an error, no reader is kept waiting.
fn fill_now(files: &[Pending]) -> io::Result<()> {
    let filled = files
        .iter()
        .try_for_each(|(file, contents)| file.write_all_at(contents, 0));
    for (file, _) in files {
        set_lease(file, libc::F_UNLCK);
    }
    filled
}

fn set_lease(file: &File, kind: c_int) -> bool {
    // SAFETY: no pointer is involved.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) == 0 }
}
