//! The supervisor's event loop. It never sleeps: whatever must wait is left stopped.

mod coordination;
mod dispatch;
mod ending;
mod escapes;
mod events;
mod library_copies;
mod start;

pub use start::{Abort, watch};
