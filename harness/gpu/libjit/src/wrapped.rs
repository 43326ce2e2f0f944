//! The library of NVIDIA's that this copy stands in front of.

use std::ffi::{CString, c_char, c_int, c_void};

/// An `nvrtcResult` or an `nvJitLinkResult`.
pub type Status = c_int;

pub const SUCCESS: Status = 0;

/// The supervisor writes the library's path here, in the file. The first byte is not zero, so
/// that the array has a place there.
#[unsafe(export_name = "shakedown_wrapped_path")]
static mut PATH: [u8; 4096] = [UNSET; 4096];

const UNSET: u8 = 0xff;

pub fn exists() -> bool {
    // SAFETY: nothing writes to it once it has been loaded.
    unsafe { (&raw const PATH).cast::<u8>().read_volatile() != UNSET }
}

pub fn find(symbol: &str) -> *mut c_void {
    let symbol = CString::new(symbol).expect("a symbol has no null byte");
    let path = (&raw const PATH).cast::<c_char>();
    // SAFETY: both are C strings, and the library stays loaded since it is a dependency of ours.
    unsafe {
        let library = libc::dlopen(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        assert!(!library.is_null(), "the wrapped library is not loaded");
        let function = libc::dlsym(library, symbol.as_ptr());
        libc::dlclose(library);
        assert!(!function.is_null(), "the wrapped library lacks {symbol:?}");
        function
    }
}

/// Calls the library's own function, which must take arguments of these types.
macro_rules! call {
    ($symbol:expr, $($argument:expr => $type:ty),*) => {{
        type Function = unsafe extern "C" fn($($type),*) -> $crate::wrapped::Status;
        let function = $crate::wrapped::find($symbol);
        std::mem::transmute::<*mut std::ffi::c_void, Function>(function)($($argument),*)
    }};
}

pub(crate) use call;

/// Fetches one of a compiler's outputs, through `getter` and its twin that ends in `Size`.
///
/// # Safety
/// `handle` is one that those two functions take.
pub unsafe fn output(handle: usize, [sizer, getter]: [&str; 2]) -> Result<Vec<u8>, Status> {
    let check = |status| (status == SUCCESS).then_some(()).ok_or(status);
    let mut size = 0;
    // SAFETY: the caller's promise, and the buffer has the size that the library asks for.
    unsafe {
        check(call!(sizer, handle => usize, &raw mut size => *mut usize))?;
        let mut bytes = vec![0; size];
        check(call!(getter, handle => usize, bytes.as_mut_ptr() => *mut u8))?;
        Ok(bytes)
    }
}

/// Adds a trailer to the size that a call has just given with `status`.
///
/// # Safety
/// `size` is writable if the call succeeded.
pub unsafe fn extend_size(status: Status, size: *mut usize, trailer: &[u8]) -> Status {
    if status == SUCCESS {
        // SAFETY: the caller's promise.
        unsafe { *size += trailer.len() };
    }
    status
}

/// Adds a trailer to the cubin that a call has just written with `status`.
///
/// # Safety
/// If the call succeeded, `cubin` has the room that [`extend_size`] told of.
pub unsafe fn extend_cubin(status: Status, cubin: *mut u8, trailer: &[u8]) -> Status {
    use shakedown_cuda::cubin::{HEADER, length};
    if status == SUCCESS && !trailer.is_empty() {
        // SAFETY: the caller's promise. Only a cubin whose header tells its length has a trailer.
        unsafe {
            let end = length(std::slice::from_raw_parts(cubin, HEADER)).expect("it is a cubin");
            cubin.add(end).copy_from(trailer.as_ptr(), trailer.len());
        }
    }
    status
}
