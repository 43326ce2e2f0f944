//! What a `ulimit` can limit.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resource {
    LockedMemory,
    OpenFiles,
    Processes,
    Stack,
    FileSize,
}

impl Resource {
    pub const ALL: [Self; 5] = [
        Self::LockedMemory,
        Self::OpenFiles,
        Self::Processes,
        Self::Stack,
        Self::FileSize,
    ];

    /// The names in a scenario, in the same order.
    pub(crate) const NAMES: [&str; 5] = [
        "locked-memory",
        "open-files",
        "processes",
        "stack",
        "file-size",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The option has been checked, so the name is one of ours.
    pub(crate) fn named(name: &str) -> Self {
        let known = Self::ALL.into_iter().find(|it| it.name() == name);
        known.unwrap_or(Self::LockedMemory)
    }

    /// A low limit, in which a shell, a compiler and an MPI library still start.
    pub fn default_limit(self) -> u64 {
        match self {
            Self::LockedMemory => 64 << 10,
            Self::OpenFiles => 256,
            Self::Processes => 64,
            Self::Stack => 2 << 20,
            Self::FileSize => 64 << 20,
        }
    }
}
