//! CUDA's runtime API, on top of the public driver API alone, so that faults apply once.
//!
//! This crate exports what `libcudart.so.12` and `.13` have in common. The crates of those two
//! add the calls whose signatures or structs differ, and define `SHAKEDOWN_RUNTIME_VERSION`.

#[macro_use]
mod forward;

mod api;
mod bind;
mod driver;
mod export;
mod gate;
mod properties;
mod registry;
mod session;

pub use api::{advise, prefetch};
pub use driver::Libcuda;
pub use gate::{enter, missing};
pub use properties::{Layout, describe_device};
pub use session::{bind, start};

unsafe extern "Rust" {
    /// 13000 for 13.0.
    #[link_name = "SHAKEDOWN_RUNTIME_VERSION"]
    safe static RUNTIME_VERSION: i32;
}
