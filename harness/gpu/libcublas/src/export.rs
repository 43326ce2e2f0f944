//! Turns Rust functions into cuBLAS's C entry points.

use shakedown_cuda::report;

use crate::status::{Result, Status};

/// A size or an increment. Most symbols take 32 bits of it, and their `_64` twins take 64.
pub type Int = i64;

/// Runs `call`, and reports a panic, which must not reach the program.
pub fn contain(call: impl FnOnce() -> Result) -> Status {
    let mut result = Err(Status::INTERNAL_ERROR);
    report::contain(|| {
        result = call();
        Ok(())
    });
    result.err().unwrap_or(Status::SUCCESS)
}

/// Exports each body under every name before its parameters.
macro_rules! exports {
    ($($(#[doc = $_doc:literal])* fn $($symbol:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(exports!(@each [$($symbol)+] ($($parameters)*) $body);)*
    };
    (@each [$($symbol:ident)+] $parameters:tt $body:block) => {$(
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn export $parameters -> $crate::status::Status {
                $crate::export::contain(|| $body)
            }
        };
    )+};
}

/// Exports work that takes a handle first. Each symbol has a `_64` twin, and gives the body a
/// [`Call`](crate::handle::Call) and the value that follows the symbol's name.
macro_rules! routines {
    ($(
        $(#[doc = $_doc:literal])*
        [$($symbol:ident: $value:expr),+ $(,)?]
        fn($call:ident, $variant:tt: $type:ty; $($parameters:tt)*) $body:block
    )*) => {$(
        const _: () = {
            routines!(@body $call, $variant: $type, ($($parameters)*) $body);
            routines!(@each [$($symbol: $value),+] ($($parameters)*));
        };
    )*};
    (@body $call:ident, $variant:tt: $type:ty, ($($name:ident: $kind:ty),* $(,)?) $body:block) => {
        #[allow(clippy::too_many_arguments, clippy::allow_attributes)]
        fn body($call: &$crate::handle::Call, $variant: $type, $($name: $kind),*) -> $crate::status::Result $body
    };
    (@each [$($symbol:ident: $value:expr),+] $parameters:tt) => {$(
        routines!(@export stringify!($symbol), i32, I32, $value, $parameters);
        routines!(@export concat!(stringify!($symbol), "_64"), i64, I64, $value, $parameters);
    )+};
    (@export $symbol:expr, $int:ty, $index:ident, $value:expr, ($($name:ident: $kind:ty),* $(,)?)) => {
        const _: () = {
            type Int = $int;
            #[unsafe(export_name = $symbol)]
            extern "C" fn export(handle: usize, $($name: $kind),*) -> $crate::status::Status {
                let index = shakedown_routines::Type::$index;
                $crate::handle::work($symbol, handle, index, &|call| body(call, $value, $($name.into()),*))
            }
        };
    };
}
