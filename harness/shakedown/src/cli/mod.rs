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
mod publish;
mod recorder;
mod run;

pub use entry::main;
