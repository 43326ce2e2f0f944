//! The entry points, in the order of NVIDIA's reference.

mod context;
mod copy;
mod device;
mod event;
mod fill;
mod function;
mod gate;
mod jit;
mod launch;
mod library;
mod lookup;
mod managed;
mod memory;
mod missing;
mod module;
mod pointer;
mod pool;
mod stream;

pub(crate) use gate::{enter, missing};
