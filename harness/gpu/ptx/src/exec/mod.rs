//! Runs a grid.
//!
//! Workers take blocks in order. A block is a few *groups* of four warps, and a group's lanes form
//! *strands*: the lanes that are at the same place in the same call. One strand runs at a time.

mod atomic;
mod barrier;
mod block;
mod builtin;
mod call;
mod float_mode;
mod gather;
mod grid;
mod group;
mod local;
mod memory;
mod moves;
mod pool;
mod printf;
mod runner;
mod sample;
mod shuffle;
mod step;
mod warp;
mod worker;

pub use grid::run;
pub use moves::{MoveFn, loader, storer};
