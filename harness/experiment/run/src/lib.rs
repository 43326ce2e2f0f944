//! Runs scenarios as experiments. It prints nothing: each finished scenario is [`Judged`].

mod ancestry;
mod claim;
mod environment;
mod error;
mod exec;
mod experiment;
mod globs;
mod gpu;
mod hints;
mod inputs;
mod listing;
mod nodes;
mod outputs;
mod paths;
mod program;
mod queue;
mod removal;
mod replace;
mod rival;
mod rounds;
mod runner;
mod stage;
pub mod temp_root;
mod trial;
mod untangle;
mod workspace;

pub use environment::{find_program, inherited};
pub use error::{Context, Error, Result};
pub use exec::exec;
pub use experiment::Judged;
pub use gpu::{Gpu, Probe, STAND_INS};
pub use paths::{is_byte_code, stays_below};
pub use runner::{IfHealthy, Runner};
pub use workspace::Folders;

pub type Env = std::collections::BTreeMap<std::ffi::OsString, std::ffi::OsString>;
