//! One address space for the host and all devices, and the memory in it.

mod allocation;
mod arena;
mod pool;
pub mod space;
mod transfer;

pub use allocation::{Advice, Allocation, Kind, Owner};
pub use arena::Arena;
pub use pool::{POOLS, Pool};
pub use transfer::{Extent, Fill, Pitched, Transfer};
