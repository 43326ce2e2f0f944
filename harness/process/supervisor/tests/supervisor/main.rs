//! The supervisor and its tracer on real programs. Started as root, most tests also run as
//! `nobody`, who can see less of a process.

mod case;
mod crashes;
mod endurance;
mod files;
mod libraries;
mod limits;
mod memory;
mod no_exec;
mod output;
mod overlay;
mod read_only;
mod requests;
mod roles;
mod schedule;
mod space;
mod terminal;
