//! What the racers know of each other. It is kept in a file, since each job and each node has a
//! supervisor of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A racer is a rank, or a whole job that has no ranks.
pub type Racer = u32;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub racers: BTreeMap<Racer, Status>,
    /// The files that were missing when they were first named, or that were filled, by a hash of
    /// their paths.
    pub files: BTreeMap<u64, Entry>,
    /// How many writers have been stopped.
    pub turn: u32,
    /// How many waits were ended by the clock.
    pub timeouts: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Working,
    /// It waits for the first racer that found a file missing.
    Following,
    /// It has been in mid-file since this turn.
    Writing(u32),
    /// It is blocked, or asks for the same thing between naps.
    Idle,
    /// It has kept another waiting too long without touching the cache, as in an MPI barrier.
    Away,
    Ended,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub first: Racer,
    pub named_by: BTreeSet<Racer>,
    pub filled_by: Option<Racer>,
}

impl Board {
    /// Changes the board in `file`, under its lock.
    pub fn update<T>(file: &Path, change: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).open(file)?;
        file.lock()?;
        let mut text = Vec::new();
        let before: Self = match file.read_to_end(&mut text)? {
            0 => Self::default(),
            _ => serde_json::from_slice(&text)?,
        };
        let mut board = before.clone();
        let result = change(&mut board);
        if board != before {
            let text = serde_json::to_vec(&board)?;
            file.write_all_at(&text, 0)?;
            file.set_len(text.len() as u64)?;
        }
        // A child that another thread is starting may hold a copy of the descriptor.
        file.unlock()?;
        Ok(result)
    }

    /// A racer that has not started yet counts as working.
    pub fn status(&self, racer: Racer) -> Status {
        self.racers.get(&racer).copied().unwrap_or_default()
    }

    pub fn has_a_wait(&self) -> bool {
        let waits = |it: &Status| matches!(it, Status::Following | Status::Writing(_));
        self.racers.values().any(waits)
    }

    /// Stops a writer, and returns its turn.
    pub fn stop(&mut self, writer: Racer) -> u32 {
        self.turn += 1;
        // What they were waiting for may have come since.
        self.replace(Status::Idle, Status::Working);
        self.racers.insert(writer, Status::Writing(self.turn));
        self.turn
    }

    /// Whether none of `count` racers could still look at the file that was stopped in `turn`.
    pub fn has_shown(&self, writer: Racer, turn: u32, count: u32) -> bool {
        let others = (0..count).chain(self.racers.keys().copied());
        others
            .filter(|&it| it != writer)
            .all(|it| match self.status(it) {
                Status::Working | Status::Following => false,
                Status::Writing(since) => since > turn,
                Status::Idle | Status::Away | Status::Ended => true,
            })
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
