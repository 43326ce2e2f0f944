//! NVML for the virtual GPU: `libnvidia-ml.so.1`, and what `nvidia-smi` shows.
//!
//! It reads the same description of the machine as the driver, and the same plan of faults as the
//! fault layer. It does not start the driver to ask that: programs use NVML because they can still
//! fork afterwards, or choose a card by setting `CUDA_VISIBLE_DEVICES`.

mod api;
mod card;
mod error;
mod faults;
mod node;
mod own_memory;

pub use card::{Card, Memory, Process, idle};
pub use error::{Error, Result};
pub use node::Node;
