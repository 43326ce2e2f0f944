//! Runs scenarios as experiments. It prints nothing: each finished scenario is [`Judged`].

mod ancestry;
mod claim;
mod environment;
mod error;
mod experiment;
mod globs;
mod gpu;
mod inputs;
mod nodes;
mod outputs;
mod pool;
mod program;
mod removal;
pub mod site;
mod stage;
mod trial;
mod wanted;
mod workspace;

pub use claim::Claim;
pub use environment::{Env, find_program, inherited};
pub use error::{Context, Error, Result};
pub use experiment::Judged;
pub use gpu::{Driver, Gpu, Gpus, Probe, Refusal};
pub use inputs::stays_below;
pub use pool::{Options, Runner};
pub use stage::{is_byte_code, stands_in_managed, tidy, variables};
pub use workspace::Folders;
