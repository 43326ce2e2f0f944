//! How the supervisors of a job's ranks work together, when each rank has its own.

use std::io;

use shakedown_wire::FaultId;

use shakedown_evidence::{Evidence, Line};

/// A supervisor's connection to the others. A launcher may kill the supervisor at any moment, so it
/// reports each line and each failure before the process that caused it goes on.
pub trait Coordinator: Send {
    /// Stores the evidence, without its lines, as it would be if the launcher killed the rank now.
    fn report(&mut self, evidence: Evidence) -> io::Result<()>;

    fn report_line(&mut self, line: &Line) -> io::Result<()>;

    /// Says that a late fault has begun in this rank, and returns when it has begun in all.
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
