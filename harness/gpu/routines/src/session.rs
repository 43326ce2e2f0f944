//! The way to the driver, and to a context.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;

use shakedown_cuda::{Driver, Id, Result, SIGNATURES, Status, fetch};

/// The driver. It is opened at the first call, so that a program starts without one.
pub struct Libcuda;

// SAFETY: the address is that of the signature's symbol.
unsafe impl Driver for Libcuda {
    fn address(&self, id: Id) -> Result<NonNull<c_void>> {
        static FOUND: [OnceLock<usize>; SIGNATURES.len()] = [const { OnceLock::new() }; _];
        let address = FOUND[id as usize].get_or_init(|| look_up(id.signature().symbol));
        NonNull::new(*address as *mut c_void).ok_or(Status::INSUFFICIENT_DRIVER)
    }
}

fn look_up(symbol: &str) -> usize {
    let symbol = CString::new(symbol).expect("a symbol has no null byte");
    // SAFETY: both names are terminated, and the library is never closed.
    unsafe {
        match libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW) {
            library if library.is_null() => 0,
            library => libc::dlsym(library, symbol.as_ptr()) as usize,
        }
    }
}

/// Makes sure that the thread has a context, as the runtime of that CUDA version would.
pub fn bind(cuda_major: i32) -> Result {
    static STARTED: OnceLock<Result> = OnceLock::new();
    (*STARTED.get_or_init(|| {
        if fetch(|it| Libcuda.cuDriverGetVersion(it))? / 1000 < cuda_major {
            return Err(Status::INSUFFICIENT_DRIVER);
        }
        Libcuda.cuInit(0)
    }))?;
    match fetch(|it| Libcuda.cuCtxGetDevice(it)) {
        Err(Status::INVALID_CONTEXT | Status::CONTEXT_IS_DESTROYED) => {
            let device = fetch(|it| Libcuda.cuDeviceGet(it, 0))?;
            Libcuda.cuCtxSetCurrent(fetch(|it| Libcuda.cuDevicePrimaryCtxRetain(it, device))?)
        }
        outcome => outcome.map(drop),
    }
}
