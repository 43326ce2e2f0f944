//! Calls into `libcuda.so.1`.
//!
//! It is opened at the first call, not at start-up: without a driver a program must still start,
//! and be told so by an error code.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;

use shakedown_cuda::{Driver, Id, Result, SIGNATURES, Status};

use crate::gate;

/// The driver. A call goes to its per-thread twin when the runtime's twin was called.
pub struct Libcuda;

// SAFETY: the address is that of the signature's symbol, or of its twin.
unsafe impl Driver for Libcuda {
    fn address(&self, id: Id) -> Result<NonNull<c_void>> {
        static FOUND: [[OnceLock<usize>; 2]; SIGNATURES.len()] =
            [const { [OnceLock::new(), OnceLock::new()] }; _];
        let (library, per_thread) = (library()?, gate::per_thread());
        let find = |per_thread| look_up(library, id.signature().symbol_for(per_thread));
        let address = FOUND[id as usize][usize::from(per_thread)]
            .get_or_init(|| find(per_thread).or_else(|| find(false)).unwrap_or(0));
        NonNull::new(*address as *mut c_void).ok_or(Status::CALL_REQUIRES_NEWER_DRIVER)
    }
}

fn library() -> Result<usize> {
    static LIBRARY: OnceLock<usize> = OnceLock::new();
    // SAFETY: the name is terminated.
    let open = || unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW) } as usize;
    Some(*LIBRARY.get_or_init(open))
        .filter(|&library| library != 0)
        .ok_or(Status::INSUFFICIENT_DRIVER)
}

fn look_up(library: usize, name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the library is never closed. A miss must not show in the program's `dlerror`.
    unsafe {
        let address = libc::dlsym(library as *mut _, name.as_ptr()) as usize;
        libc::dlerror();
        (address != 0).then_some(address)
    }
}
