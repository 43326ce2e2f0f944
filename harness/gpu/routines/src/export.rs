//! What the libraries' entry points have in common.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::report::cannot_run;

/// The supervisor writes the symbol version of each copy here, in the file: `libcublas.so.13`.
/// The bytes are not zero, so that the array has a place there.
#[unsafe(export_name = "shakedown_stands_for")]
static mut STANDS_FOR: [u8; 256] = [b' '; 256];

/// The number that ends the name of the library that this copy stands for.
pub fn major_version() -> i32 {
    // SAFETY: nothing writes to it once it has been loaded.
    let name = unsafe { (&raw const STANDS_FOR).read_volatile() };
    let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
    let number = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    String::from_utf8_lossy(number).parse().unwrap_or_default()
}

/// Names what a library lacks. Many programs never look at a status, so the run proves nothing.
pub fn unsupported(what: &str) {
    cannot_run(format!("{what}, which needs a real GPU"));
}

/// Counts work that a library refused, of which the driver may never have heard.
pub fn count_lost_work() {
    shakedown_wire::tally().failed.fetch_add(1, Relaxed);
}

/// Exports symbols that only report their name and return `$status`, so that a program which
/// links one can start.
#[macro_export]
macro_rules! missing {
    ($status:expr; $($symbol:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn export() -> u32 {
                $crate::unsupported(concat!("the call ", stringify!($symbol)));
                $status
            }
        };
    )*};
}
