//! The command, as a user meets it.

mod audit;
mod clean_up;
mod commands;
mod explain_and_lint;
mod findings;
mod project;
mod reports;
mod slurm;
