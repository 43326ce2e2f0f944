//! The terms of a race for a cache.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    /// The cache's folder.
    pub path: PathBuf,
    /// The file through which the supervisors of all the racers agree on whose turn it is.
    pub board: PathBuf,
    /// How large the control left each file. One that is not here is stopped in its first write.
    pub sizes: BTreeMap<PathBuf, u64>,
    /// How many ranks or jobs take part, as far as that is known before they start.
    pub racers: u32,
    /// This is 1 for the second of two jobs, and otherwise 0.
    pub job: u32,
    /// How long a racer first waits for one that shows no sign of waiting itself.
    pub patience: Duration,
}

impl Race {
    /// Each stop takes some tens of milliseconds, and a download may unpack thousands of files.
    pub const MOST_FILES: u32 = 200;

    /// Each wait that ends by the clock shortens the next by this factor, which bounds their sum.
    const DECAY: f64 = 0.75;

    pub fn patience_after(&self, timeouts: i32) -> Duration {
        self.patience.mul_f64(Self::DECAY.powi(timeouts))
    }

    /// The most that the race adds to the time of a good program.
    pub fn longest_wait(&self) -> Duration {
        self.patience.div_f64(1.0 - Self::DECAY) + Self::MOST_FILES * Duration::from_millis(100)
    }
}
