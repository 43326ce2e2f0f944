//! The `shakedown` command: one module for each subcommand, and what they share.

mod ad_hoc;
mod agent;
mod audit;
mod check;
mod console;
mod doctor;
mod entry;
mod exec;
mod explain;
mod faults;
mod flags;
mod github;
mod init;
mod input;
mod judge;
mod lint;
mod output;
mod publish;
mod recorder;
mod run;
mod signals;

pub use entry::{USAGE, fail, main};
pub use flags::GPU_VARIABLE;
pub use signals::stop_runs_on_signals;
