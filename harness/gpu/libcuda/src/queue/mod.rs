//! The order of a program's device work, as far as its calls establish it.

mod step;
mod stream;
mod timeline;
mod transfer;

pub use step::{Step, Target, Wait, context_of};
pub use stream::{Stream, note_capture};
pub use timeline::{Horizon, Timeline};
pub use transfer::proceed_through;
