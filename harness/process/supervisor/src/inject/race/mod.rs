//! Ranks or jobs that fill one cold cache at once, and lose the race every time.
//!
//! Two rules make the worst order. A racer that asks for a file which another has just found
//! missing waits while that one works. A racer that fills a file stops in the write that passes its
//! middle, until every other has ended, waits for something, or is in mid-file too. Both only
//! delay a call or split it in two, so the program sees nothing that it could not see on a cluster.
//!
//! A rehearsal keeps the first rule alone, so that the control does not lose the race by chance.
//!
//! Does not model two racers that both find a folder missing and then make it.

mod board;
mod cache_race;
mod idleness;

pub use cache_race::RaceForCache;
