//! Ranks under real launchers, a real Slurm, daemons and containers.

mod containers;
mod escapes;
mod folder;
mod matrix;
mod time_limit;
