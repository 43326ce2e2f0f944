//! What the virtual GPU takes from the host, kept out of the program's memory account.
//!
//! A real card's memory and processors cost the host nothing, so ours must not bring a program
//! nearer to `RLIMIT_DATA` or to a limit on resident memory. Shared mappings escape the first, and
//! with a mark the second too. So do private mappings that are marked as stacks.

mod heap;
mod mapping;
mod readable;
mod threads;

pub use heap::{is_forked_child, watch_forks};
pub use mapping::{Mapping, Protection, page_size};
pub use readable::copy_readable;
pub use threads::spawn;
