//! What to run, and under which faults.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_faults::Injection;

use crate::Overlay;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// The first word is looked up in the `PATH` of `env`.
    pub argv: Vec<OsString>,
    /// The whole environment.
    #[serde(with = "pairs")]
    pub env: BTreeMap<OsString, OsString>,
    pub dir: PathBuf,
    pub streams: Streams,
    pub timeout: Option<Duration>,
    /// A private folder, out of the program's sight, for files that injectors make up. It need
    /// not exist yet.
    pub scratch: PathBuf,
    /// The home that the user's passwd entry is to have, if it is not the real one.
    pub home: Option<PathBuf>,
    /// Keeps the job from changing files outside its own folders.
    pub overlay: Option<Overlay>,
    /// When the loader opens a library whose name is also in this folder, it gets this one,
    /// whatever the program's RPATH or `LD_LIBRARY_PATH`, and also by absolute path.
    pub libraries: Option<PathBuf>,
    /// The faults, indexed by [`FaultId`](shakedown_wire::FaultId).
    pub faults: Vec<Injection>,
    /// A control: the faults change nothing, and the evidence counts what they would have hit.
    pub rehearsal: bool,
    /// The faults whose call sites the evidence lists.
    pub surveyed: Vec<shakedown_wire::FaultId>,
    /// This is passed on in the driver library's [`Plan`](shakedown_wire::Plan).
    pub stand_in_managed: bool,
    /// So is this.
    pub skips_kernels: bool,
    /// The program's executables, by name or path, in place of the default rule.
    pub under_test: Vec<String>,
    /// Executables that are launchers, beside the well-known ones.
    pub launchers: Vec<String>,
    /// How many ranks the command should start, where it begins with a launcher.
    pub ranks: Option<u32>,
    /// How many ranks share the node, where the command is one and no variable says so.
    pub local_ranks: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Streams {
    /// The caller's own streams, terminal and signals.
    #[default]
    Inherit,
    /// The command has no input. Its standard output goes to this file, up to
    /// [`STREAM_LIMIT`](shakedown_evidence::STREAM_LIMIT).
    Capture { stdout: PathBuf },
}

/// JSON keys are text, and a variable's name need not be.
mod pairs {
    use std::collections::BTreeMap;
    use std::ffi::OsString;

    use serde::{Deserialize, Deserializer, Serializer};

    type Env = BTreeMap<OsString, OsString>;

    pub fn serialize<S: Serializer>(env: &Env, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(env)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Env, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}
