//! What CUDA, the C library, MPI, HDF5, Python, the kernel and the schedulers print, and what
//! it means. To add a message, add a row to a table and a line to `tests/explain/messages.tsv`.

mod gpu;
mod host;
mod job;
mod row;
pub mod tones;

pub use gpu::CUDA;
pub use row::{SIGNATURES, Signature, Weight};
pub use tones::Tone;
