//! Starting the driver, and finding its functions and error texts.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use shakedown_cuda::{
    NoSymbol, Out, Result, Status, Text, driver_symbol, entry_points, require, stream_variants,
};

use crate::{driver, report};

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

entry_points!(
    fn cuInit(flags: u32) -> Result {
        require(flags == 0)?;
        driver::initialise()
    }

    fn cuDriverGetVersion(version: Out<i32>) -> Result {
        version.set(driver::VERSION)
    }

    fn cuGetErrorName(status: Status, name: Out<Text<'static>>) -> Result {
        name.set(status.driver_name().map_or(Text::NULL, Text::from))?;
        require(status.driver_name().is_some())
    }

    fn cuGetErrorString(status: Status, text: Out<Text<'static>>) -> Result {
        let message = status.driver_name().and(status.message());
        text.set(message.map_or(Text::NULL, Text::from))?;
        require(message.is_some())
    }

    fn cuGetProcAddress(
        name: Text,
        function: Out<*mut c_void>,
        version: i32,
        flags: u64,
    ) -> Result {
        let mut outcome = 0;
        cuGetProcAddress_v2(name, function, version, flags, (&mut outcome).into())?;
        if outcome == 0 {
            Ok(())
        } else {
            Err(Status::NOT_FOUND)
        }
    }

    fn cuGetProcAddress_v2(
        name: Text,
        function: Out<*mut c_void>,
        version: i32,
        flags: u64,
        outcome: Out<u32>,
    ) -> Result {
        const PER_THREAD: u64 = 2;
        // A later version may have a signature that we do not know.
        require(flags <= PER_THREAD && version <= driver::VERSION)?;
        let found = driver_symbol(name.name()?, version).and_then(|symbol| {
            let mut names = stream_variants(&symbol, flags == PER_THREAD);
            names
                .find_map(|name| own_symbol(&name))
                .ok_or(NoSymbol::Unknown)
        });
        outcome.offer(found.err().map_or(0, |reason| reason as u32));
        function.set(found.unwrap_or(ptr::null_mut()))
    }

    fn cuGetExportTable(table: Out<usize>, _id: usize) -> Result {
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
            (None, None) => report::lacks(
                "NVIDIA's own CUDA runtime, which calls cuGetExportTable: link with \
                 -cudart shared (CMake: -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
            ),
        })
    }

    /// There is no profiler to start or stop.
    #[also(cuProfilerStop)]
    fn cuProfilerStart() -> Result {
        crate::context::current().map(drop)
    }
);

/// One of this library's exports, never the fault layer's of the same name.
fn own_symbol(name: &CStr) -> Option<*mut c_void> {
    let own = object_at(own_symbol as *const c_void)?;
    // SAFETY: both strings are terminated. The library is loaded, and is never unloaded.
    let symbol = unsafe {
        let library = libc::dlopen(own.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let symbol = (!library.is_null()).then(|| libc::dlsym(library, name.as_ptr()));
        libc::dlerror();
        symbol?
    };
    (object_at(symbol)?.dli_fbase == own.dli_fbase).then_some(symbol)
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
