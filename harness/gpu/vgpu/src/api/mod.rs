//! The driver's calls. Each has the name and the types of its row in the table, and the row says
//! that it is `implemented`.

#![expect(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the signatures are NVIDIA's"
)]

mod capture;
mod context;
mod copy;
mod device;
mod event;
mod fill;
mod function;
mod graph;
mod graph_launch;
mod graph_node;
mod jit;
mod launch;
mod library;
mod lookup;
mod managed;
mod memory;
mod module;
mod pointer;
mod pool;
mod staged_launch;
mod stream;
mod texture;

pub use self::{
    capture::*, context::*, copy::*, device::*, event::*, fill::*, function::*, graph::*,
    graph_launch::*, graph_node::*, jit::*, launch::*, library::*, lookup::*, managed::*,
    memory::*, module::*, pointer::*, pool::*, staged_launch::*, stream::*, texture::*,
};
