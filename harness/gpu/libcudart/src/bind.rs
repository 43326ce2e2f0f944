//! Serves the functions of a static runtime, which the supervisor has led here.

use std::ffi::{CStr, c_void};

use shakedown_cuda::Status;
use shakedown_wire::{Binding, Event, tell};

use crate::{enter, missing};

/// This is [`shakedown_wire::BIND_FUNCTION`].
#[unsafe(no_mangle)]
unsafe extern "C" fn shakedown_bind(library: *mut c_void, binding: *const Binding) -> u64 {
    // SAFETY: the name follows the binding, and the handle is this library's.
    let (name, found) = unsafe {
        let name = CStr::from_ptr(binding.add(1).cast());
        let found = libc::dlsym(library, name.as_ptr());
        // A miss must not show in the program's `dlerror`.
        libc::dlerror();
        (name, found)
    };
    if found.is_null() {
        missing(&name.to_string_lossy());
        return refuse as *const () as u64;
    }
    // The binding is in read-only code. If nobody sets it, the next call comes here again.
    tell(Event::Bind {
        binding: binding as u64,
        target: found as u64,
    });
    found as u64
}

/// Stands for any function of a runtime that is newer than this one.
extern "C" fn refuse() -> Status {
    enter("", false, || Err(Status::NOT_SUPPORTED))
}
