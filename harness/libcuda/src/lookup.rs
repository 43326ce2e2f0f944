//! `cuGetProcAddress`, which must hand out this library's functions.
//!
//! The version and the flags choose among signatures. The driver makes that choice, and the
//! address that it returns tells which of its exports it chose.

use std::ffi::c_void;

use shakedown_cuda::Result;

use crate::abi::{Call, Entry};
use crate::fault;
use crate::layer::{self, Hook};
use crate::symbol::Symbol;

const PER_THREAD_DEFAULT_STREAM: u64 = 2;

pub fn hook(symbol: Symbol) -> Option<Hook> {
    (symbol.family == "cuGetProcAddress").then(|| Box::new(substitute) as _)
}

fn substitute(call: &mut Call) -> Result {
    call.proceed()?;
    // SAFETY: every version begins `const char *symbol, void **pfn`.
    let (name, function) = unsafe { (call.text(0), call.pointer::<*mut c_void>(1)) };
    let found = function.get()?;
    let name = name.and_then(|name| name.to_str().ok());
    let Some(name) = name.filter(|_| !found.is_null()) else {
        return Ok(());
    };
    let family = name.split('_').next().unwrap_or(name);
    let per_thread = call.word(3) & PER_THREAD_DEFAULT_STREAM != 0;

    // Variants can share one address. Then the newest that suits the flags is meant.
    let is_found = |entry: &&Entry| {
        entry.stub() == found
            || entry
                .target()
                .is_some_and(|target| target.as_ptr() == found)
    };
    let chosen = Entry::variants(family)
        .filter(is_found)
        .max_by_key(|entry| entry.symbol().per_thread == per_thread);
    match chosen {
        Some(entry) => function.set(entry.stub()),
        None => {
            if Entry::variants(family).any(|entry| layer::any_hooks(entry.symbol())) {
                let version = call.int(2);
                fault::tolerably_unsupported(format!(
                    "faults in the form that {name} has in CUDA version {version}"
                ));
            }
            Ok(())
        }
    }
}
