//! Brings `libjit` to NVIDIA's compilers, wherever they lie, so that their cubins keep their PTX.
//!
//! This happens only if the job's libraries include it, as the virtual GPU's do. The real tools
//! are still found, started and loaded, so faults meet them as before.

mod hooks;
mod wrapper;

pub use hooks::CompilerHooks;
pub use wrapper::Interface;
