//! Calls into `libcuda.so.1`.
//!
//! It is opened at the first call, not at start-up: without a driver a program must still start,
//! and be told so by an error code.

use std::ffi::CStr;
use std::sync::OnceLock;

use shakedown_cuda::{Result, Status, stream_variants};

use crate::gate;

/// Calls the driver's function, or its per-thread twin when the runtime's was called.
///
/// The signature is that of the arguments, so each must have exactly the type that `cuda.h`
/// gives it: no bare literals and no Rust references to slices.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static SYMBOL: $crate::driver::Symbol = $crate::driver::Symbol::new(stringify!($name));
        match SYMBOL.address() {
            Ok(address) => {
                use shakedown_cuda::Status;
                let function: extern "C" fn($($crate::driver::inferred!($argument)),*) -> Status =
                    // SAFETY: the macro's rule. Pointers are the program's own, or to our locals.
                    unsafe { std::mem::transmute(address) };
                function($($argument),*).result()
            }
            Err(status) => Err(status),
        }
    }};
}

/// Like [`call`], for a function whose first argument receives its result.
macro_rules! fetch {
    ($name:ident(_ $(, $argument:expr)*) -> $type:ty) => {{
        let mut result = <$type>::default();
        $crate::driver::call!($name(&raw mut result $(, $argument)*)).map(|()| result)
    }};
}

macro_rules! inferred {
    ($argument:expr) => {
        _
    };
}

pub(crate) use {call, fetch, inferred};

pub struct Symbol {
    name: &'static str,
    /// For the legacy stream, and for the thread's own.
    addresses: [OnceLock<Result<usize>>; 2],
}

impl Symbol {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            addresses: [const { OnceLock::new() }; 2],
        }
    }

    pub fn address(&self) -> Result<usize> {
        let per_thread = gate::per_thread();
        *self.addresses[usize::from(per_thread)].get_or_init(|| {
            let library = library()?;
            stream_variants(self.name, per_thread)
                .find_map(|name| look_up(library, &name))
                .ok_or(Status::NEEDS_NEWER_DRIVER)
        })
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

fn look_up(library: usize, name: &CStr) -> Option<usize> {
    // SAFETY: the library is never closed. A miss must not show in the program's `dlerror`.
    unsafe {
        let address = libc::dlsym(library as *mut _, name.as_ptr()) as usize;
        libc::dlerror();
        (address != 0).then_some(address)
    }
}
