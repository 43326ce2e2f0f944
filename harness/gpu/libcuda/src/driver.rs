//! The library's own questions to the driver. They meet no fault.

use std::ffi::{CStr, CString, c_void};
use std::ptr::NonNull;

use shakedown_cuda::{Driver, Handle, Id, Result, Status, fetch, machine};

use crate::abi::Entry;

/// A `CUcontext`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context(pub Handle);

/// A `CUdevice_attribute`.
pub const CONCURRENT_MANAGED_ACCESS: u32 = 89;

/// `CUpointer_attribute`.
pub mod pointer_attribute {
    pub const MEMORY_TYPE: u32 = 2;
    pub const IS_MANAGED: u32 = 8;
    pub const RANGE_SIZE: u32 = 12;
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

/// The driver beneath this library.
pub struct Underlying;

// SAFETY: an entry's target is the driver's export of the signature's symbol.
unsafe impl Driver for Underlying {
    fn address(&self, id: Id) -> Result<NonNull<c_void>> {
        Entry::of(id)[0].target().ok_or(Status::NOT_SUPPORTED)
    }
}

pub fn current_context() -> Context {
    Context(fetch(|context| Underlying.cuCtxGetCurrent(context)).unwrap_or_default())
}

pub fn current_device() -> Result<i32> {
    fetch(|device| Underlying.cuCtxGetDevice(device))
}

pub fn device_count() -> Result<i32> {
    fetch(|count| Underlying.cuDeviceGetCount(count))
}

/// A virtual card's number in its machine. NVIDIA's driver does not tell that, so there the
/// ordinal stands for it.
pub fn card_of(device: i32) -> u32 {
    let uuid = fetch(|uuid| Underlying.cuDeviceGetUuid(uuid, device));
    (uuid.ok().and_then(machine::card_with)).unwrap_or(device as u32)
}

pub fn has_concurrent_managed_access(device: i32) -> bool {
    fetch(|it| Underlying.cuDeviceGetAttribute(it, CONCURRENT_MANAGED_ACCESS, device)) == Ok(1)
}

/// As in `sm_75`: the current device's, or with no context the first one's.
pub fn capability() -> Result<u32> {
    const MAJOR: u32 = 75;
    const MINOR: u32 = 76;
    let device = current_device().unwrap_or(0);
    let part = |attribute| fetch(|it| Underlying.cuDeviceGetAttribute(it, attribute, device));
    Ok((part(MAJOR)? * 10 + part(MINOR)?) as u32)
}

pub fn primary_context_is_active(device: i32) -> bool {
    fetch(|active| Underlying.cuDevicePrimaryCtxGetState(device, (&mut 0).into(), active))
        .is_ok_and(|active| active != 0)
}

pub fn stream_context(stream: Handle) -> Result<Context> {
    fetch(|context| Underlying.cuStreamGetCtx(stream, context)).map(Context)
}

pub fn stream_is_blocking(stream: Handle) -> bool {
    const NON_BLOCKING: u32 = 1;
    fetch(|flags| Underlying.cuStreamGetFlags(stream, flags))
        .is_ok_and(|flags| flags & NON_BLOCKING == 0)
}

pub fn stream_is_capturing(stream: Handle) -> bool {
    fetch(|status| Underlying.cuStreamIsCapturing(stream, status)).is_ok_and(|status| status != 0)
}

/// An attribute that takes at most 32 bits.
fn attribute_of(address: u64, attribute: u32) -> Result<u32> {
    let mut value = 0_u32;
    Underlying.cuPointerGetAttribute(&raw mut value as u64, attribute, address)?;
    Ok(value)
}

/// `None` for memory that the driver does not know: the host's pageable memory.
pub fn type_of(address: u64) -> Option<u32> {
    attribute_of(address, pointer_attribute::MEMORY_TYPE).ok()
}

pub fn is_managed(address: u64) -> bool {
    attribute_of(address, pointer_attribute::IS_MANAGED).is_ok_and(|is| is != 0)
}

/// The name of a `CUfunction`, or of a `CUkernel` in its place.
pub fn kernel_name(function: Handle) -> Option<String> {
    let name = fetch(|name| Underlying.cuFuncGetName(name, function))
        .or_else(|_| fetch(|name| Underlying.cuKernelGetName(name, function)));
    let name = name.ok().filter(|name| !name.is_null())?;
    // SAFETY: the driver returned a C string that lives as long as the function.
    Some(unsafe { CStr::from_ptr(name) }.to_string_lossy().into())
}

/// Pins host memory and maps it into every device. Returns its address there.
///
/// # Safety
/// The pages stay allocated until [`unpin`], or the end of the context.
pub unsafe fn pin(address: u64, length: u64) -> Result<u64> {
    const PORTABLE_AND_MAPPED: u32 = 3;
    Underlying.cuMemHostRegister_v2(address, length as usize, PORTABLE_AND_MAPPED)?;
    fetch(|mapped| Underlying.cuMemHostGetDevicePointer_v2(mapped, address, 0))
        .inspect_err(|_| unpin(address))
}

pub fn unpin(address: u64) {
    // If this fails, there is nothing to undo.
    let _ = Underlying.cuMemHostUnregister(address);
}
