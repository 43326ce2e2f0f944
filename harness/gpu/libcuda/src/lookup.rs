//! `cuGetProcAddress`, which must hand out this library's functions.
//!
//! The version and the flags choose among signatures. The driver makes that choice, and the
//! address that it returns tells which of its exports it chose.

use shakedown_cuda::types::Address;
use shakedown_cuda::{Out, Result, Signature, Text, signatures_of};

use crate::abi::Entry;
use crate::fault;
use crate::layer::{self, Hook, hooks};

const PER_THREAD_DEFAULT_STREAM: u64 = 2;

pub fn hook(signature: &Signature) -> Option<Hook> {
    hooks!(signature, |call| {
        cuGetProcAddress | cuGetProcAddress_v2: { symbol, pfn, driver_version, flags } => {
            call.proceed()?;
            substitute(symbol, pfn, driver_version, flags)
        },
    })
}

fn substitute(name: Text, function: Out<Address>, version: i32, flags: u64) -> Result {
    let found = function.get()? as *mut std::ffi::c_void;
    let Some(name) = name.name().ok().filter(|_| !found.is_null()) else {
        return Ok(());
    };
    let signatures = signatures_of(name.split('_').next().unwrap_or(name));
    let per_thread = flags & PER_THREAD_DEFAULT_STREAM != 0;

    // Variants can share one address. Then the newest that suits the flags is meant.
    let entries = signatures.iter().flat_map(|it| Entry::of(it.id));
    let chosen = entries
        .filter(|it| it.export() == found || it.target().is_some_and(|it| it.as_ptr() == found))
        .max_by_key(|entry| entry.per_thread == per_thread);
    if let Some(entry) = chosen {
        return function.set(entry.export() as Address);
    }
    if signatures.iter().any(|it| !layer::hooks_for(it).is_empty()) {
        fault::tolerably_unsupported(format!(
            "faults in the form that {name} has in CUDA version {version}"
        ));
    }
    Ok(())
}
