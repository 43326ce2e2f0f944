//! Leads the documented functions of a statically linked CUDA runtime to the one that the job
//! serves, since NVIDIA's works only on NVIDIA's driver.
//!
//! A file's code is changed in the process's memory at the moment that it is mapped, which is
//! before any constructor can register a kernel. `symbols` finds the functions, `patches` lays
//! out what replaces them, and `stub` is the code that then runs.

mod patches;
mod redirect;
mod stub;
mod symbols;

pub use redirect::{Pending, on_exec, traps};
