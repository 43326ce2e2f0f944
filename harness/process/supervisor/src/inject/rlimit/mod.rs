//! The `ulimit` of a batch job.
//!
//! Models a soft and a hard limit that each rank starts with, that its children inherit, and that
//! nobody can raise. The kernel enforces those on open files, the stack and a file's size, through
//! the soft limit alone, so that it can be lifted for a launcher. Root is exempt from the other two,
//! so the supervisor enforces them.
//!
//! Does not model `/proc/PID/limits`, or memory that a driver pins for root. Only the processes of
//! the job's ranks count towards `processes`, and no thread of the virtual GPU does.

mod descriptors;
mod file_size;
mod limit;
mod locked_memory;
mod stack;
mod tasks;

pub use limit::ResourceLimit;
