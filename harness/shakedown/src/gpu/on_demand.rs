//! Files in memory that get their contents when another process first opens one of them.
//!
//! The kernel holds up an `open` of a leased file, and sends the lease's holder `SIGIO`. So a
//! reader never sees a file that is not yet filled.

use std::ffi::c_int;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::{io, thread};

use nix::libc;
use nix::sys::signal::{SigSet, Signal};

type Pending = (&'static File, &'static [u8]);

/// Each file must be open for writing, and open nowhere else. The process must have no other
/// thread yet, so that all of them inherit the blocked signal.
///
/// Where there are no leases, as in some sandboxes, the files are filled at once.
pub fn fill(files: Vec<Pending>) -> io::Result<()> {
    let opened = SigSet::from(Signal::SIGIO);
    opened.thread_block()?;
    if !files.iter().all(|(file, _)| set_lease(file, libc::F_WRLCK)) {
        return fill_now(&files);
    }
    let fill_when_opened = move || {
        let _ = SigSet::all().thread_block();
        let _ = opened.wait();
        if let Err(error) = fill_now(&files) {
            eprintln!("shakedown: cannot load the GPU libraries into memory: {error}");
        }
    };
    thread::Builder::new().spawn(fill_when_opened).map(drop)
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
