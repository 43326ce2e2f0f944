//! The terms of a race for a cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    /// The cache's folder.
    pub path: PathBuf,
    /// The file through which the supervisors of all the racers agree on whose turn it is.
    pub board: PathBuf,
    /// How large the control left each file, by its path below the cache.
    pub sizes: BTreeMap<PathBuf, u64>,
    /// How many ranks or jobs take part, as far as that is known before they start.
    pub racers: u32,
    /// This is 1 for the second of two jobs, and otherwise 0.
    pub job: u32,
    /// How long a racer first waits for one that shows no sign of waiting itself.
    pub patience: Duration,
    pub plan: Plan,
}

/// How one run orders its racers, and what the runs before it have shown. The paths start below
/// the cache.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub order: Order,
    /// The folders that the racers make, of which `sizes` does not show the empty ones.
    pub folders: BTreeSet<PathBuf>,
    /// The control's files and folders that other runs call otherwise.
    pub varying: BTreeSet<PathBuf>,
    /// The entries that nobody waits for, since others are built in the meantime.
    pub outer: BTreeSet<PathBuf>,
    /// How many runs have added to `outer`.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// All find a name missing, and then all make it. A writer stops before it makes one, and in
    /// the last write of a file.
    Together,
    /// The others find a file as soon as it is there, and go on from that. A writer stops after
    /// it makes a name, and in the middle write of a file.
    #[default]
    Behind,
    /// They wait anew for each file that the writer has found missing. It stops after it makes a
    /// name, and after the last write of a file.
    FarBehind,
}

impl Race {
    /// Each wait that ends by the clock shortens the next by this factor, which bounds their sum.
    const DECAY: f64 = 0.75;

    /// Each stop takes some tens of milliseconds, and a download may unpack thousands of files.
    pub fn most_stops(&self) -> u32 {
        500 * self.racers.max(2)
    }

    pub fn patience_after(&self, timeouts: i32) -> Duration {
        self.patience.mul_f64(Self::DECAY.powi(timeouts))
    }

    /// The most that the race adds to the time of a good program.
    pub fn longest_wait(&self) -> Duration {
        self.patience.div_f64(1.0 - Self::DECAY) + self.most_stops() * Duration::from_millis(100)
    }
}
