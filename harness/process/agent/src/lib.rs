//! Runs a job whose ranks a daemon starts, perhaps on other nodes, out of one tracer's reach.
//!
//! [`run`] has the launcher start an agent in place of each rank. The agent, [`serve`], traces
//! its rank and keeps a `journal` in the run's shared folder. That is always up to date, because
//! a launcher that ends a step kills the agents too. They leave each other messages on a `board` in
//! the same folder. `merge` then makes one run's evidence of the journals.

mod agent;
mod board;
mod journal;
mod launcher;
mod merge;
mod placement;
mod step;

pub use agent::serve;
pub use placement::{find_torchrun, leaves_the_tree};
pub use step::run;
