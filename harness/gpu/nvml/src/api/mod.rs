//! The library's exports, with the signatures of `nvml.h`.

#[macro_use]
mod export;

mod device;
mod missing;
mod system;
mod types;
