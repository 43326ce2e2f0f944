//! The exported functions: one for each symbol in the table.
//!
//! A row that is `implemented` calls the function of its name in [`api`], so the compiler checks
//! that function's signature. A row that is `stubbed` gives an error, and is reported by name.

#![expect(clippy::extra_unused_lifetimes, reason = "only some rows borrow")]

use shakedown_cuda::Id;
use shakedown_cuda::types::*;

use crate::{api, report, stream};

macro_rules! define_exports {
    ($(
        $symbol:ident $(/ $twin:ident)?: $_family:ident $_since:literal $parameters:tt $_devices:tt
            $_streams:tt => $_kind:ident $_needs:ident $_error:tt $support:ident;
    )*) => {
        /// This library's function, and never the fault layer's of the same name.
        pub fn address(id: Id, per_thread: bool) -> Address {
            let function = match id {$(
                $(Id::$symbol if per_thread
                    => export!($support $twin, $symbol, true, $parameters),)?
                Id::$symbol => export!($support $symbol, $symbol, false, $parameters),
            )*};
            function as Address
        }
    };
}

macro_rules! export {
    (implemented $symbol:ident, $id:ident, $per_thread:literal, ($($name:ident: $type:ty),*)) => {{
        #[unsafe(export_name = stringify!($symbol))]
        extern "C" fn export<'a>($($name: $type),*) -> Status {
            stream::default_to_per_thread($per_thread);
            report::contain(move || api::$id($($name),*))
        }
        export as *const ()
    }};
    (stubbed $symbol:ident, $($_rest:tt)*) => {{
        #[unsafe(export_name = stringify!($symbol))]
        extern "C" fn export() -> Status {
            lacks(stringify!($symbol))
        }
        export as *const ()
    }};
}

shakedown_cuda::driver_calls!(define_exports);

#[inline(never)]
fn lacks(symbol: &str) -> Status {
    report::contain(|| Err(report::lacks_call("driver", symbol)))
}
