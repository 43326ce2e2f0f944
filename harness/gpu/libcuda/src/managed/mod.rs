//! Managed memory as a device without concurrent access has it, on any device.
//!
//! An allocation is a stand-in: shared host pages, pinned and mapped into the device. From a
//! launch until the program has established that it is over, the host's view of those pages is
//! taken away. The device holds the pages themselves, and goes on using them.

mod allocate;
mod hints;
mod layer;
mod pages;
mod regions;
mod variables;

pub use layer::{Managed, holds};
