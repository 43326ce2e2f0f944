//! What the virtual GPU's cuBLAS and cuFFT share.
//!
//! Both are clients of `libcuda.so.1`, as NVIDIA's are. Each piece of their work is one [`launch`]
//! of a closure, which the virtual driver runs in its stream's order, on a checked [`Memory`].

mod element;
mod export;
mod heap;
mod launch;
mod memory;
mod session;

pub use element::{Type, Value, times};
pub use export::{count_lost_work, major_version, unsupported};
pub use launch::launch;
pub use memory::{Access, Array, Memory, Stopped};
pub use session::{Libcuda, bind};
