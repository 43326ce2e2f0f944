//! Files in memory that get their contents when another process first opens one of them.
//!
//! The kernel holds up an `open` of a leased file, and signals the lease's holder. So a reader
//! never sees a file that is not yet filled.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::mpsc;
use std::thread;

use nix::libc;
use nix::sys::signal::{SigSet, Signal};

/// From `fcntl.h`, which the libc crate lacks for glibc.
const F_SETOWN_EX: c_int = 15;
const F_OWNER_TID: c_int = 0;

/// Each file must be open for writing, and open nowhere else. After an error the caller fills
/// them itself: some kernels and sandboxes give no leases.
pub fn fill(files: Vec<(&'static File, &'static [u8])>) -> io::Result<()> {
    let (tell, leased) = mpsc::channel();
    thread::Builder::new()
        .name("libraries".into())
        .spawn(move || {
            let taken = SigSet::all().thread_block().map_err(io::Error::from);
            let taken = taken.and_then(|()| files.iter().try_for_each(|(file, _)| lease(file)));
            if taken.is_err() {
                files.iter().for_each(|(file, _)| release(file));
                return drop(tell.send(taken));
            }
            let _ = tell.send(Ok(()));
            let _ = SigSet::from(Signal::SIGIO).wait();
            for (file, contents) in files {
                if let Err(error) = file.write_all_at(contents, 0) {
                    eprintln!("shakedown: cannot load the GPU libraries into memory: {error}");
                }
                release(file);
            }
        })?;
    leased.recv().map_err(io::Error::other)?
}

/// The signal goes to this thread alone.
fn lease(file: &File) -> io::Result<()> {
    let owner = [F_OWNER_TID, nix::unistd::gettid().as_raw()];
    let fd = file.as_raw_fd();
    // SAFETY: `owner` is live, and laid out as `struct f_owner_ex`.
    let leased = unsafe {
        libc::fcntl(fd, F_SETOWN_EX, owner.as_ptr()) == 0
            && libc::fcntl(fd, libc::F_SETLEASE, libc::F_WRLCK) == 0
    };
    leased.then_some(()).ok_or_else(io::Error::last_os_error)
}

fn release(file: &File) {
    // SAFETY: no pointer is involved.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_UNLCK) };
}
