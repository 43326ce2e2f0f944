//! Starting the driver, and finding its functions and error texts.

use std::ffi::{CStr, c_char, c_void};
use std::{mem, ptr};

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, In, Out, Result, Status, Text, require, signatures_of};

use crate::{driver, exports, report};

/// NVIDIA's compilers ask for export tables, and carry on without.
const COMPILERS: [&str; 4] = ["libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"];

const VENDOR_LIBRARIES: [&str; 10] = [
    "libcublas",
    "libcudnn",
    "libcudss",
    "libcufft",
    "libcurand",
    "libcusolver",
    "libcusparse",
    "libcutensor",
    "libnccl",
    "libnpp",
];

/// How the names of this driver and of the layer above it begin.
const OURS: [&str; 2] = ["libcuda.so", "libshakedown"];

pub use cuProfilerStart as cuProfilerStop;

pub fn cuInit(flags: u32) -> Result {
    require(flags == 0)?;
    driver::initialise()
}

pub fn cuDriverGetVersion(version: Out<i32>) -> Result {
    version.set(driver::VERSION)
}

pub fn cuGetErrorName(status: Status, name: Out<*const c_char>) -> Result {
    give_text(name, status.code().and_then(|code| code.driver_name))
}

pub fn cuGetErrorString(status: Status, text: Out<*const c_char>) -> Result {
    let known = status.code().filter(|code| code.driver_name.is_some());
    give_text(text, known.map(|code| code.message))
}

fn give_text(result: Out<*const c_char>, text: Option<&'static CStr>) -> Result {
    result.set(text.map_or(ptr::null(), CStr::as_ptr))?;
    require(text.is_some())
}

pub fn cuGetProcAddress(name: Text, function: Out<Address>, version: i32, flags: u64) -> Result {
    let mut outcome = 0;
    cuGetProcAddress_v2(name, function, version, flags, (&mut outcome).into())?;
    if outcome == 0 {
        Ok(())
    } else {
        Err(Status::NOT_FOUND)
    }
}

pub fn cuGetProcAddress_v2(
    name: Text,
    function: Out<Address>,
    version: i32,
    flags: u64,
    outcome: Out<u32>,
) -> Result {
    const PER_THREAD: u64 = 2;
    // A later version may have a signature that we do not know.
    require(flags <= PER_THREAD && version <= driver::VERSION)?;
    let signatures = signatures_of(name.name()?);
    let found = signatures.iter().rfind(|it| it.since <= version);
    // The values of `CUdriverProcAddressQueryResult`.
    outcome.offer(match (found, signatures) {
        (Some(_), _) => 0,
        (None, []) => 1,
        (None, _) => 2,
    });
    function.set(found.map_or(0, |it| exports::address(it.id, flags == PER_THREAD)))
}

pub fn cuGetExportTable(table: Out<Address>, _id: In<[u8; 16]>) -> Result {
    table.offer(0);
    let callers = callers();
    let among = |libraries: &[&'static str]| {
        let calls = |library: &&str| callers.iter().any(|caller| caller.contains(*library));
        libraries.iter().copied().find(calls)
    };
    Err(match (among(&VENDOR_LIBRARIES), among(&COMPILERS)) {
        (Some(library), _) => {
            report::lacks(format!("{library}: NVIDIA's libraries need a real GPU"))
        }
        (None, Some(_)) => Status::NOT_SUPPORTED,
        // All its calls will fail, which a program may never notice.
        (None, None) => {
            let is_ours = |file: &&String| OURS.iter().any(|it| file.starts_with(it));
            let file = callers.iter().find(|file| !is_ours(file));
            report::cannot_run(format!(
                "NVIDIA's own CUDA runtime in {}, which shakedown replaces only in a file that \
                 is not stripped, and for versions 12 and 13: keep the symbols, or link with \
                 -cudart shared (CMake: -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
                file.map_or("the program", String::as_str)
            ));
            Status::NOT_SUPPORTED
        }
    })
}

/// There is no profiler to start or stop.
pub fn cuProfilerStart() -> Result {
    crate::context::current().map(drop)
}

/// The driver's log stays empty, so the callback is never called.
pub fn cuLogsRegisterCallback(callback: Handle, _data: Address, handle: Out<Handle>) -> Result {
    require(callback != Handle::NULL)?;
    handle.offer(callback);
    Ok(())
}

pub fn cuLogsUnregisterCallback(handle: Handle) -> Result {
    require(handle != Handle::NULL)
}

fn object_at(address: *const c_void) -> Option<libc::Dl_info> {
    // SAFETY: the address is only compared, and the struct is plain data.
    unsafe {
        let mut info = mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then_some(info)
    }
}

/// The files of the code that is on this thread's stack.
fn callers() -> Vec<String> {
    let mut frames = [ptr::null_mut(); 32];
    // SAFETY: the length is the array's.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) };
    let objects = frames
        .iter()
        .take(depth as usize)
        .filter_map(|&frame| object_at(frame));
    // SAFETY: the loader keeps the name while the object is loaded, and its code is running.
    let paths = objects.map(|object| unsafe { CStr::from_ptr(object.dli_fname) }.to_string_lossy());
    paths
        .filter_map(|path| Some(path.rsplit('/').next()?.to_owned()))
        .collect()
}
