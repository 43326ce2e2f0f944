//! CUDA's binary interface, as the libraries that stand in for NVIDIA's need it.

mod export;
pub mod fatbin;
mod lock;
mod pointers;
pub mod report;
mod status;
pub mod structs;
mod symbols;

pub use export::contain;
pub use lock::Lock;
pub use pointers::{Array, Handle, In, Out, Text};
pub use status::{Result, Status, require};
pub use symbols::{NoSymbol, driver_symbol, stream_variants};
