//! Ranks or jobs that fill one cold cache at once, and lose the race every time.
//!
//! Two rules make the worst order. A racer that asks for a file which another has just found
//! missing waits while that one works. A racer that fills the cache stops where it is most exposed,
//! until every other has ended, waits for something, or has stopped too. Both only delay a call or
//! split it in two, so the program sees nothing that it could not see on a cluster.
//!
//! A racer finds a file either missing or there, and each has its own dangers, so one run cannot
//! show them all. A run's [`Order`](shakedown_faults::Order) says where its racers stop, and its
//! [`review`] says which further runs it takes.
//!
//! A rehearsal keeps the first rule alone, so that the control does not lose the race by chance.
//!
//! Does not model a stop between two stores to a mapping.

mod board;
mod cache_race;
mod forecast;
mod idleness;
mod journal;
mod review;
mod stops;
mod waits;

pub use cache_race::RaceForCache;
pub use review::{Review, review};
