//! What the virtual GPU takes from the host, kept out of the program's memory account.
//!
//! A real card's memory and processors cost the host nothing, so ours must not bring a program
//! nearer to `RLIMIT_DATA` or to a limit on resident anonymous memory. Shared mappings count
//! towards neither. Private mappings that are marked as stacks escape the first.

mod heap;
mod mapping;
mod readable;
mod threads;

pub use heap::{is_forked_child, watch_forks};
pub use mapping::{Mapping, Protection, page_size};
pub use readable::copy_readable;
pub use threads::spawn;
