//! Turns Rust functions into the runtime's C entry points.

/// Exports each function under its own name, under those in `#[also(…)]`, and under those in
/// `#[per_thread(…)]`, for which the null stream is the calling thread's own.
///
/// Every call goes through [`enter`](crate::enter).
#[macro_export]
macro_rules! entry_points {
    ($(
        $(#[doc = $doc:literal])*
        $(#[also($($alias:ident),*)])?
        $(#[per_thread($($per_thread:ident),*)])?
        $visibility:vis fn $name:ident $arguments:tt -> Result $body:block
    )*) => {$(
        $(#[doc = $doc])*
        #[allow(non_snake_case, clippy::too_many_arguments, clippy::allow_attributes)]
        $visibility fn $name $arguments -> Result $body

        $crate::entry_points!(@export $name, $name, false, $arguments);
        $($($crate::entry_points!(@export $alias, $name, false, $arguments);)*)?
        $($($crate::entry_points!(@export $per_thread, $name, true, $arguments);)*)?
    )*};
    (
        @export $symbol:ident, $name:ident, $per_thread:literal,
        ($($argument:ident: $type:ty),* $(,)?)
    ) => {
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn export($($argument: $type),*) -> shakedown_cuda::Status {
                $crate::enter(stringify!($name), $per_thread, move || $name($($argument),*))
            }
        };
    };
}

/// Exports symbols that only call [`missing`](crate::missing), so that a
/// program which links one can start.
#[macro_export]
macro_rules! missing_entry_points {
    ($($symbol:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn export() -> shakedown_cuda::Status {
                $crate::missing(stringify!($symbol))
            }
        };
    )*};
}
