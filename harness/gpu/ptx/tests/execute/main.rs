//! The executor, against the host's own results.

mod arithmetic;
mod loading;
mod programs;
mod rig;
mod traps;
