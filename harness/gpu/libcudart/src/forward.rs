//! Exports a call that is one of the driver's under another name.

/// Defines `forward_one`, with an arm for each of the driver's symbols. `$d` is a dollar sign.
macro_rules! define_forward_one {
    ($d:tt $(
        $symbol:ident $(/ $_twin:ident)?: $_family:ident $_since:literal
            ($($parameter:ident: $type:ty),*) $_devices:tt $_streams:tt
            => $_kind:ident $_needs:ident $_error:tt $_support:ident;
    )*) => {
        #[macro_export]
        macro_rules! forward_one {$(
            ($symbol, $d prepare:ident, $d name:ident, $d per_thread:literal) => {
                const _: () = {
                    #[unsafe(export_name = stringify!($d name))]
                    extern "C" fn export<'a>($($parameter: $type),*) -> Status {
                        $crate::enter(stringify!($d name), $d per_thread, move || {
                            $crate::$d prepare()?;
                            shakedown_cuda::Driver::$symbol(&$crate::Libcuda, $($parameter),*)
                        })
                    }
                };
            };
        )*}
    };
}

shakedown_cuda::driver_calls!(define_forward_one $);

/// Each row is a call, its per-thread twin if it has one, and the driver call that gets the same
/// arguments once `$prepare` has succeeded. The caller imports `forward_one` and the table's types.
#[macro_export]
macro_rules! forward {
    ($prepare:ident: $($name:ident $(/ $twin:ident)? => $target:ident;)*) => {$(
        forward_one!($target, $prepare, $name, false);
        $(forward_one!($target, $prepare, $twin, true);)?
    )*};
}
