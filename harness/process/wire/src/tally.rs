//! Counts a process's GPU work. The supervisor reads the counts from its memory when it ends, so
//! counting costs no call, and a process that is killed loses none.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Event, tell};

/// The supervisor reads the fields as five words, in this order.
#[repr(C)]
pub struct Tally {
    pub launches: AtomicU64,
    /// The launches that a successful wait or blocking copy has followed.
    pub finished: AtomicU64,
    pub copies: AtomicU64,
    /// The calls that built or changed a graph.
    pub graph_steps: AtomicU64,
    /// The calls of these kinds, and the waits, that failed.
    pub failed: AtomicU64,
}

/// Each library that counts has a tally of its own.
pub fn tally() -> &'static Tally {
    static ANNOUNCED: AtomicBool = AtomicBool::new(false);
    static TALLY: Tally = Tally {
        launches: AtomicU64::new(0),
        finished: AtomicU64::new(0),
        copies: AtomicU64::new(0),
        graph_steps: AtomicU64::new(0),
        failed: AtomicU64::new(0),
    };
    if !ANNOUNCED.load(Relaxed) && !ANNOUNCED.swap(true, Relaxed) {
        let address = &raw const TALLY as u64;
        tell(Event::Tally { address });
    }
    &TALLY
}
