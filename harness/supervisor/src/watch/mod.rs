//! The supervisor's event loop. It never sleeps: whatever must wait is left stopped.

mod dispatch;
mod ending;
mod events;
mod liaise;
mod start;

pub use start::{Abort, watch};
