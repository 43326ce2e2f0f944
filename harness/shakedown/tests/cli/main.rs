//! The command, as a user meets it.

mod audit;
mod audit_findings;
mod authoring;
mod clean_up;
mod commands;
mod device;
mod endurance;
mod explain_and_lint;
mod findings;
mod first_release;
mod full_disk;
mod jit;
mod keys;
mod libraries;
mod project;
mod record;
mod reports;
mod skipped_kernels;
mod slurm;
mod start_up;
mod static_runtime;
mod users_files;
