//! Runs scenarios as experiments. It prints nothing: each finished scenario is a [`Report`].
//!
//! [`Report`]: crate::report::Report

mod contents;
mod environment;
mod experiment;
mod globs;
mod inputs;
mod left_files;
mod nodes;
mod outputs;
mod pool;
mod removal;
pub mod site;
mod stage;
mod workspace;

pub use environment::{Env, find_program, inherited};
pub use inputs::stays_below;
pub use pool::{Options, Runner};
pub use stage::{stands_in_managed, tidy, variables};
pub use workspace::Folders;
