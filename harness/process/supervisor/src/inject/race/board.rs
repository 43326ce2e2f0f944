//! What the racers know of each other. It is kept in a journal, since each job and each node has a
//! supervisor of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::{Deserialize, Serialize};

/// A racer is a rank, or a whole job that has no ranks.
pub type Racer = u32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Board {
    pub racers: BTreeMap<Racer, Status>,
    /// The files that were missing when they were first named, or that were filled, by a hash of
    /// their paths.
    #[serde(skip)]
    pub files: BTreeMap<u64, Entry>,
    /// What each was before [`Self::entry`] gave it out, for the journal to find the changes.
    #[serde(skip)]
    pub touched: BTreeMap<u64, Entry>,
    /// How many writers have been stopped.
    pub turn: u32,
    /// How many waits were ended by the clock.
    pub timeouts: i32,
    /// The last writer was stopped at a file that had been looked for, which makes it an entry.
    pub is_at_an_entry: bool,
    /// The labels of the files that a racer waited for while another entry was made.
    pub outer: BTreeSet<String>,
    /// A racer has gone on from a file that was missing or unfinished.
    pub has_missed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Working,
    /// It waits for the first racer that found a file missing, and has no use for the stops up to
    /// this turn.
    Following(u32),
    /// It has been stopped since this turn.
    Writing(u32),
    /// It is blocked, or asks for the same thing between naps.
    Idle,
    /// It has kept another waiting too long without touching the cache, as in an MPI barrier.
    Away,
    Ended,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub first: Racer,
    /// The turn in which it was first named.
    pub since: u32,
    pub named_by: BTreeSet<Racer>,
    pub filled_by: Option<Racer>,
    /// A racer has found it missing, with a call that would not have made it.
    pub was_sought: bool,
    /// A racer has waited for it to appear.
    pub was_awaited: bool,
    /// It was written under this name.
    pub is_written: bool,
    /// Its writer has been stopped at it.
    pub was_stopped: bool,
    /// Its length when another racer first found it during a stop.
    pub seen: Option<u64>,
}

pub fn key(file: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(file)
}

impl Board {
    /// A file's entry, to be changed.
    pub fn entry(&mut self, file: u64) -> &mut Entry {
        let entry = self.files.entry(file).or_default();
        self.touched.entry(file).or_insert_with(|| entry.clone());
        entry
    }

    /// A racer that has not started yet counts as working.
    pub fn status(&self, racer: Racer) -> Status {
        self.racers.get(&racer).copied().unwrap_or_default()
    }

    pub fn has_a_wait(&self) -> bool {
        let waits = |it: &Status| matches!(it, Status::Following(_) | Status::Writing(_));
        self.racers.values().any(waits)
    }

    /// Stops a writer at a file, and returns its turn.
    pub fn stop(&mut self, writer: Racer, file: u64) -> u32 {
        let entry = self.entry(file);
        entry.was_stopped = true;
        self.is_at_an_entry = entry.was_sought;
        self.turn += 1;
        // What they were waiting for may have come since.
        self.replace(Status::Idle, Status::Working);
        self.racers.insert(writer, Status::Writing(self.turn));
        self.turn
    }

    /// Whether none of `count` racers could still look at the file that was stopped in `turn`.
    pub fn has_shown(&self, writer: Racer, turn: u32, count: u32) -> bool {
        self.others(writer, count).all(|status| match status {
            Status::Working => false,
            Status::Following(declined) => declined >= turn,
            Status::Writing(since) => since > turn,
            Status::Idle | Status::Away | Status::Ended => true,
        })
    }

    /// Whether the file had been named when the last writer was stopped.
    pub fn predates_the_stop(&self, file: u64) -> bool {
        self.files[&file].since < self.turn
    }

    /// Whether no other racer will make a file unless this one goes on.
    pub fn depends_on(&self, racer: Racer, count: u32) -> bool {
        let is_busy = |it| matches!(it, Status::Working | Status::Writing(_));
        !self.others(racer, count).any(is_busy)
    }

    fn others(&self, racer: Racer, count: u32) -> impl Iterator<Item = Status> {
        let all = (0..count).chain(self.racers.keys().copied());
        all.filter(move |&it| it != racer).map(|it| self.status(it))
    }

    /// Gives up on the racers that have not come.
    pub fn time_out(&mut self, count: u32) {
        self.timeouts += 1;
        (0..count).for_each(|racer| _ = self.racers.entry(racer).or_default());
        self.replace(Status::Working, Status::Away);
    }

    fn replace(&mut self, old: Status, new: Status) {
        let statuses = self.racers.values_mut();
        statuses.filter(|it| **it == old).for_each(|it| *it = new);
    }
}
