//! Keeps a run from changing the files outside its own folders.
//!
//! A call that would change one is sent to a private copy, and from then on the run sees the
//! copy. All of that state is on disk, in a `store`, so that later jobs and other nodes share it.
//! The `view` says what a path holds for the run, `changes` decides where a call goes, and the
//! `guard` does that to a stopped thread. What cannot be sent elsewhere ends the run.
//!
//! Models what programs see of files: contents, listings, modes, times, permissions, the working
//! directory, and the name of a script.
//!
//! Does not model that a copy is the same file as its original. It has another inode, and other
//! hard links and descriptors that were opened before still lead to the original. A path is
//! followed before the kernel acts on it, so a link that is swapped in between is missed.

mod changes;
mod core_files;
mod disguise;
mod guard;
mod inspect;
mod listing;
mod moves;
mod permissions;
mod redirect;
mod scripts;
mod sharing;
mod store;
mod traps;
mod view;

pub use core_files::forbid_core_file;
pub use guard::Guard;
pub use listing::split as split_entries;
pub use scripts::first_line;
pub use sharing::Share;
pub use view::{Layer, Lookup, Overlay};
