//! The command, as a user meets it.

mod audit;
mod clean_up;
mod commands;
mod findings;
mod project;
mod reports;
