//! The exported functions: one for each symbol in the table.

#![expect(clippy::extra_unused_lifetimes, reason = "only some rows borrow")]

use std::mem::transmute;

use shakedown_cuda::Id;
use shakedown_cuda::types::*;

use super::{Arguments, Entry};

macro_rules! define_entries {
    ($(
        $symbol:ident $(/ $twin:ident)?: $_family:ident $_since:literal $parameters:tt $_devices:tt
            $_stream:tt => $_kind:ident $_needs:ident $_error:tt $_support:ident;
    )*) => {
        /// In the table's order, with each twin after its symbol.
        pub static ENTRIES: &[&Entry] = &[$(
            entry!($symbol, $symbol, false, $parameters),
            $(entry!($twin, $symbol, true, $parameters),)?
        )*];
    };
}

macro_rules! entry {
    ($symbol:ident, $id:ident, $per_thread:literal, ($($parameter:ident: $type:ty),*)) => {{
        static ENTRY: Entry =
            Entry::new(Id::$id, $per_thread, export as *mut _, intercept as *mut _);

        /// It compiles to one jump.
        #[unsafe(export_name = stringify!($symbol))]
        extern "C" fn export<'a>($($parameter: $type),*) -> Status {
            type Function<'a> = extern "C" fn($($type),*) -> Status;
            // SAFETY: it is `intercept`, or the driver's function of the same symbol.
            let next = unsafe { transmute::<*mut std::ffi::c_void, Function<'a>>(ENTRY.jump()) };
            next($($parameter),*)
        }

        extern "C" fn intercept<'a>($($parameter: $type),*) -> Status {
            ENTRY.dispatch(&Arguments::$id { $($parameter),* })
        }

        &ENTRY
    }};
}

shakedown_cuda::driver_calls!(define_entries);
