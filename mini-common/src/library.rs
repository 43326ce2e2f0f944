//! Loads a library before cudarc does, because cudarc panics if it cannot.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

/// Loads a library for good, or returns the loader's complaint.
pub(crate) fn load(name: impl AsRef<OsStr>) -> Result<(), String> {
    let name = CString::new(name.as_ref().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the name ends in NUL, NVIDIA's libraries are safe to initialise, and after a
    // failure `dlerror` gives this thread a string, which is copied at once.
    unsafe {
        if libc::dlopen(name.as_ptr(), libc::RTLD_LAZY).is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
        }
    }
    Ok(())
}
