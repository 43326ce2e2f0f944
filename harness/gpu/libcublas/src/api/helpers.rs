//! Handles and their settings, and what both libraries say of themselves.

use std::ffi::c_char;

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, Out};
use shakedown_routines::major_version;

use crate::handle::{self, with};
use crate::status::{Status, require};

/// These are the releases of CUDA 12.9 and 13.0.
fn release() -> [i32; 3] {
    match major_version() {
        12 => [12, 9, 0],
        major => [major, 0, 0],
    }
}

fn version() -> i32 {
    let [major, minor, patch] = release();
    major * 10_000 + minor * 100 + patch
}

exports! {
    fn cublasCreate_v2(result: Out<usize>) {
        require(!result.is_null())?;
        Ok(result.set(handle::create()?)?)
    }

    fn cublasDestroy_v2(handle: usize) {
        handle::destroy(handle)
    }

    fn cublasGetVersion_v2(_handle: usize, result: Out<i32>) {
        Ok(result.set(version())?)
    }

    fn cublasGetProperty | cublasLtGetProperty(property: u32, result: Out<i32>) {
        Ok(result.set(*release().get(property as usize).ok_or(Status::INVALID_VALUE)?)?)
    }

    /// No work needs one.
    fn cublasSetWorkspace_v2(handle: usize, workspace: Address, _size: usize) {
        with(handle, |_| require(workspace.is_multiple_of(256)))
    }
}

/// Exports the two calls that set and get a field of a handle.
macro_rules! settings {
    ($($set:ident $get:ident $field:ident: $type:ty, $is_valid:expr;)*) => {exports! {$(
        fn $set(handle: usize, value: $type) {
            with(handle, |state| require($is_valid(value)).map(|()| state.$field = value))
        }

        fn $get(handle: usize, result: Out<$type>) {
            with(handle, |state| Ok(result.set(state.$field)?))
        }
    )*}};
}

settings! {
    cublasSetStream_v2 cublasGetStream_v2 stream: Handle, |_| true;
    cublasSetPointerMode_v2 cublasGetPointerMode_v2 pointer_mode: u32, |mode| mode <= 1;
    cublasSetMathMode cublasGetMathMode math_mode: u32, |mode| mode < 32;
    cublasSetAtomicsMode cublasGetAtomicsMode atomics_mode: u32, |mode| mode <= 1;
    cublasSetSmCountTarget cublasGetSmCountTarget sm_count: i32, |count| count >= 0;
    cublasSetEmulationStrategy cublasGetEmulationStrategy emulation_strategy: u32, |it| it <= 2;
}

/// Exports functions that return no status.
macro_rules! queries {
    ($(fn $first:ident | $second:ident $parameters:tt -> $type:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $first $parameters -> $type $body

        #[unsafe(no_mangle)]
        extern "C" fn $second $parameters -> $type $body
    )*};
}

queries! {
    fn cublasGetStatusName | cublasLtGetStatusName(status: Status) -> *const c_char {
        status.words()[0].as_ptr()
    }

    fn cublasGetStatusString | cublasLtGetStatusString(status: Status) -> *const c_char {
        status.words()[1].as_ptr()
    }

    fn cublasGetCudartVersion | cublasLtGetCudartVersion() -> usize {
        let [major, minor, _] = release();
        (major * 1000 + minor * 10) as usize
    }
}

#[unsafe(no_mangle)]
extern "C" fn cublasLtGetVersion() -> usize {
    version() as usize
}

/// It returns the old mask, and none is ever kept.
#[unsafe(no_mangle)]
extern "C" fn cublasLtDisableCpuInstructionsSetMask(_mask: u32) -> u32 {
    0
}
