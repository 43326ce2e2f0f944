//! Notices tasks that a daemon started for the run. They are outside the tree, and meet no fault.
//!
//! The `census` knows launchers, wherever their tasks run. The `tripwire` needs to know none, and
//! sees only this machine. In a job of `one_node`, no daemon is needed in the first place.

mod census;
mod one_node;
mod tripwire;

pub use census::Census;
pub use one_node::keep_local;
pub use tripwire::Tripwire;
