//! Turns Rust functions into NVML's C entry points.

use shakedown_cuda::{Out, report};

use crate::{Error, Result};

/// Exports each body under every name before its parameters.
macro_rules! exports {
    ($($(#[doc = $_doc:literal])* fn $($symbol:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(exports!(@each [$($symbol)+] ($($parameters)*) $body);)*
    };
    (@each [$($symbol:ident)+] $parameters:tt $body:block) => {$(
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn export $parameters -> $crate::Error {
                $crate::api::export::contain(|| $body)
            }
        };
    )+};
}

/// Runs `call`, and reports a panic, which must not reach the program.
pub fn contain(call: impl FnOnce() -> Result) -> Error {
    let result = report::guarded(call).unwrap_or(Err(Error::UNKNOWN));
    result.err().unwrap_or(Error(0))
}

/// Unlike the driver, NVML refuses a buffer that is too short.
pub fn set_text(buffer: Out<u8>, capacity: u32, text: &str) -> Result {
    if text.len() >= capacity as usize {
        return Err(Error::INSUFFICIENT_SIZE);
    }
    // SAFETY: the caller gave the capacity of its buffer.
    unsafe { buffer.set_text(text, capacity as usize) }?;
    Ok(())
}
