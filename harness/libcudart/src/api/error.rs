//! The last error, and errors' names.

use shakedown_cuda::{Status, Text};

use crate::gate::LAST_ERROR;

const UNKNOWN: &std::ffi::CStr = c"unrecognized error code";

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    LAST_ERROR.replace(Status::SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> Text<'static> {
    status.runtime_name().unwrap_or(UNKNOWN).into()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> Text<'static> {
    status
        .runtime_name()
        .and(status.message())
        .unwrap_or(UNKNOWN)
        .into()
}
