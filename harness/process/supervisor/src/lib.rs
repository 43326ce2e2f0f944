//! Runs one command under faults and gathers the evidence. It passes no verdict.
//!
//! [`run`] traces the command on one thread. There `watch` takes each event from the
//! tracer, keeps the `tree` of processes and the `output` up to date, and shows every trapped
//! call to the injectors in `inject`. An injector asks its `fault_handle` whether to strike, and
//! the fault's `gate` knows the schedule. Last, the `overlay` keeps the call from the user's files.

mod calls;
mod changes;
mod coordinator;
mod error;
mod fault_handle;
mod gate;
mod inject;
mod jit;
mod job;
mod kernel_names;
mod leftovers;
mod output;
mod overlay;
mod passwd;
mod relay;
mod requests;
mod room;
mod run;
mod run_state;
mod signals;
mod sites;
mod stand_in;
mod static_runtime;
mod threads;
mod tree;
mod watch;

pub use coordinator::{Coordinator, Orders};
pub use error::Error;
pub use inject::{Review, review};
pub use job::{Job, Streams};
pub use output::StreamFiles;
pub use overlay::{Overlay, Share};
pub use room::check_room;
pub use run::{probe, run, run_with};
pub use shakedown_tracer::{interrupt, is_interrupted};
pub use stand_in::StandIn;
