//! For a command that is one rank among others, each under a supervisor of its own.

use std::io;

use shakedown_wire::FaultId;

use shakedown_evidence::{Evidence, Line};

/// A supervisor's line to the others. A launcher may kill the supervisor at any moment, so it
/// reports each line and each failure before the process that caused it goes on.
pub trait Liaison: Send {
    /// The evidence, without its lines, as it would be if the launcher killed the rank now.
    fn report(&mut self, evidence: Evidence) -> io::Result<()>;

    fn report_line(&mut self, line: &Line) -> io::Result<()>;

    /// A late fault has begun here. Returns when it has begun in all ranks.
    fn announce(&mut self, fault: FaultId) -> io::Result<()>;

    /// A failure is about to be seen that may make the launcher kill every supervisor. Finds out
    /// first whether they are all still there.
    fn call_the_roll(&mut self) -> io::Result<()>;

    fn orders(&mut self) -> io::Result<Orders>;

    /// This rank has timed out. Returns when its end can no longer disturb another.
    fn stop_with_the_others(&mut self) -> io::Result<()>;
}

pub struct Orders {
    /// Late faults that have begun in some rank.
    pub begun: Vec<FaultId>,
    /// The time is up.
    pub stop: bool,
}
