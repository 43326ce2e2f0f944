//! The supervisor's event loop. It never sleeps: whatever must wait is left stopped.

mod coordination;
mod dispatch;
mod ending;
mod events;
mod start;

pub use start::{Abort, watch};
