//! A limit on host memory: enforced in one of two ways, and published in three.

mod allocated;
mod cgroup;
mod published;
mod resident;
mod shared;
mod stacks;

pub use allocated::Allocated;
pub use published::Published;
pub use resident::Resident;
