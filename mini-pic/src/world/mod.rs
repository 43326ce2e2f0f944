//! The job's ranks, and how they fail together.
//!
//! Every exchange opens with a roll call, in which each rank says whether it is well. A rank that
//! fails goes straight to [`World::conclude`] and answers the next roll call from there, whichever
//! exchange the others have reached. So nobody waits for a rank that has left, and one rank speaks
//! however many have failed. In return, nothing may fail between a roll call and its transfer.

#[cfg_attr(not(feature = "mpi"), path = "no_link.rs")]
mod link;
#[cfg(feature = "mpi")]
mod pulse;
mod ranks;

pub use ranks::World;
