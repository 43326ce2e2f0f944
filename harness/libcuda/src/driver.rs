//! The library's own questions to the driver. They meet no fault.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::NonNull;

use shakedown_cuda::{Result, Status};

use crate::abi::{Arguments, Entry};

/// A `CUcontext`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context(pub u64);

/// `CUmemorytype`.
pub mod memory_type {
    pub const HOST: u32 = 1;
    pub const DEVICE: u32 = 2;
    pub const UNIFIED: u32 = 4;
}

/// `CUpointer_attribute`.
pub mod pointer_attribute {
    pub const MEMORY_TYPE: u32 = 2;
    pub const IS_MANAGED: u32 = 8;
    pub const RANGE_SIZE: u32 = 12;
}

/// Whether the error lasts, so that no kernel of the context runs any longer.
pub fn is_sticky(error: Status) -> bool {
    matches!(
        error.0,
        214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911
    )
}

/// Finds one of the driver's exports.
pub fn find(symbol: &str) -> Option<NonNull<c_void>> {
    let library = CString::new(env!("DRIVER_LIBRARY")).ok()?;
    let symbol = CString::new(symbol).ok()?;
    // SAFETY: both are C strings, and the library, a dependency of ours, is never unloaded.
    unsafe {
        let driver = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let found =
            NonNull::new(driver).map(|driver| libc::dlsym(driver.as_ptr(), symbol.as_ptr()));
        // The program must not find our failure there.
        libc::dlerror();
        NonNull::new(found?)
    }
}

/// # Safety
/// The arguments are right for the call.
unsafe fn invoke(name: &str, arguments: &[u64]) -> Result {
    let target = Entry::named(name).and_then(Entry::target);
    // SAFETY: the caller's promise.
    unsafe { Arguments::of(arguments).pass_to(target.ok_or(Status::NOT_SUPPORTED)?) }
}

/// Calls `name(before…, &result, after…)`. Handles come from the program, which was about to
/// give them to the driver itself.
fn query<T: Default>(name: &str, before: &[u64], after: &[u64]) -> Result<T> {
    let mut result = T::default();
    let arguments = [before, &[&raw mut result as u64], after].concat();
    // SAFETY: each use below follows the call's prototype.
    unsafe { invoke(name, &arguments) }.map(|()| result)
}

pub fn current_context() -> Context {
    Context(query("cuCtxGetCurrent", &[], &[]).unwrap_or(0))
}

pub fn current_device() -> Result<i32> {
    query("cuCtxGetDevice", &[], &[])
}

pub fn device_count() -> Result<i32> {
    query("cuDeviceGetCount", &[], &[])
}

/// As in `sm_75`: the current device's, or with no context the first one's.
pub fn capability() -> Result<u32> {
    const MAJOR: u64 = 75;
    const MINOR: u64 = 76;
    let device = current_device().unwrap_or(0);
    let part = |attribute| query::<u32>("cuDeviceGetAttribute", &[], &[attribute, device as u64]);
    Ok(part(MAJOR)? * 10 + part(MINOR)?)
}

pub fn primary_context_is_active(device: i32) -> bool {
    let mut flags = 0_u32;
    let before = [device as u64, &raw mut flags as u64];
    query::<i32>("cuDevicePrimaryCtxGetState", &before, &[]).is_ok_and(|active| active != 0)
}

pub fn stream_context(stream: u64) -> Result<Context> {
    query("cuStreamGetCtx", &[stream], &[]).map(Context)
}

pub fn stream_is_blocking(stream: u64) -> bool {
    const NON_BLOCKING: u32 = 1;
    query::<u32>("cuStreamGetFlags", &[stream], &[]).is_ok_and(|flags| flags & NON_BLOCKING == 0)
}

pub fn stream_is_capturing(stream: u64) -> bool {
    query::<u32>("cuStreamIsCapturing", &[stream], &[]).is_ok_and(|status| status != 0)
}

/// `None` for memory that the driver does not know: the host's pageable memory.
pub fn type_of(address: u64) -> Option<u32> {
    let attribute = pointer_attribute::MEMORY_TYPE.into();
    query("cuPointerGetAttribute", &[], &[attribute, address]).ok()
}

pub fn is_managed(address: u64) -> bool {
    let attribute = pointer_attribute::IS_MANAGED.into();
    query::<u32>("cuPointerGetAttribute", &[], &[attribute, address]).is_ok_and(|is| is != 0)
}

/// The name of a `CUfunction`, or of a `CUkernel` in its place.
pub fn kernel_name(function: u64) -> Option<String> {
    let name = query::<u64>("cuFuncGetName", &[], &[function])
        .or_else(|_| query("cuKernelGetName", &[], &[function]));
    let name = NonNull::new(name.ok()? as *mut c_char)?;
    // SAFETY: the driver returned a C string that lives as long as the function.
    Some(
        unsafe { CStr::from_ptr(name.as_ptr()) }
            .to_string_lossy()
            .into_owned(),
    )
}

pub fn synchronize_context() -> Result {
    // SAFETY: it takes no arguments.
    unsafe { invoke("cuCtxSynchronize", &[]) }
}

pub fn synchronize_stream(stream: u64) -> Result {
    // SAFETY: it takes a handle, which came from the program.
    unsafe { invoke("cuStreamSynchronize", &[stream]) }
}

/// Pins host memory and maps it into every device. Returns its address there.
///
/// # Safety
/// The pages stay allocated until [`unpin`], or the end of the context.
pub unsafe fn pin(address: u64, length: u64) -> Result<u64> {
    const PORTABLE_AND_MAPPED: u64 = 3;
    // SAFETY: the caller's promise.
    unsafe {
        invoke(
            "cuMemHostRegister_v2",
            &[address, length, PORTABLE_AND_MAPPED],
        )
    }?;
    query("cuMemHostGetDevicePointer_v2", &[], &[address, 0]).inspect_err(|_| unpin(address))
}

pub fn unpin(address: u64) {
    // SAFETY: the driver only looks the address up. If that fails, there is nothing to undo.
    let _ = unsafe { invoke("cuMemHostUnregister", &[address]) };
}
