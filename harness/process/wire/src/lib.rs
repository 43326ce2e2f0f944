//! What crosses between the libraries in a traced program and its supervisor.
//!
//! The libraries decide nothing about *whether* a fault strikes. They say that a call reached
//! one, and the supervisor, which knows the rank, the time and the counts, answers.

mod binding;
mod channel;
mod plan;
mod request;
mod tally;

pub use binding::{BIND_FUNCTION, Binding};
pub use channel::{Envelope, IOCTL_REQUEST, MAX_MESSAGE, ask, tell};
pub use plan::{Calls, FaultId, GpuEffect, Plan};
pub use request::{Event, Request};
pub use tally::{Tally, tally};
