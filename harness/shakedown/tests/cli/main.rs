//! The command, as a user meets it.

mod audit;
mod authoring;
mod clean_up;
mod commands;
mod endurance;
mod explain_and_lint;
mod findings;
mod full_disk;
mod keys;
mod project;
mod reports;
mod slurm;
mod start_up;
