//! The last error, and errors' names.

use shakedown_cuda::{Status, Text};

use crate::gate::LAST_ERROR;
use crate::session;

const UNKNOWN: &std::ffi::CStr = c"unrecognized error code";

/// An error at start-up is never cleared.
#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    let last = LAST_ERROR.replace(Status::SUCCESS);
    session::start().err().unwrap_or(last)
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Status {
    session::start().err().unwrap_or(LAST_ERROR.get())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> Text<'static> {
    let name = status.code().and_then(|code| code.runtime_name);
    name.unwrap_or(UNKNOWN).into()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> Text<'static> {
    let known = status.code().filter(|code| code.runtime_name.is_some());
    known.map_or(UNKNOWN, |code| code.message).into()
}
