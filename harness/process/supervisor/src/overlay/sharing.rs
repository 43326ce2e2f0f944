//! What the agents of one job must agree on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::Overlay;
use super::store::private_folder;
use crate::calls::canonical;

/// A claim on this node's store for `/dev/shm`. Nobody else can clear up on another node, so the
/// last agent there does. The harness holds one too, which keeps the store of its own node.
pub struct Share {
    store: PathBuf,
    lock: File,
}

impl Share {
    pub fn take(overlay: &Overlay) -> io::Result<Self> {
        private_folder(&overlay.memory)?;
        let lock = File::open(&overlay.memory)?;
        lock.lock_shared()?;
        let store = overlay.memory.clone();
        Ok(Self { store, lock })
    }

    /// Gives up the claim, and removes the store if that was the last.
    pub(super) fn leave(&self) {
        if self.lock.unlock().is_ok() && self.lock.try_lock().is_ok() {
            // Nothing more can be done about a file that cannot be removed.
            let _ = fs::remove_dir_all(&self.store);
        }
    }
}

/// The folders in which an untraced PMIx server shares memory with this rank. A copy of those
/// files would cut the rank off.
pub fn launchers_folders(env: &BTreeMap<OsString, OsString>) -> impl Iterator<Item = PathBuf> {
    let named = env.iter().filter_map(|(name, value)| {
        let folder = Path::new(value);
        let is_made_for_it = folder.file_name()?.to_str()?.starts_with("pmix");
        (name.to_str()?.contains("PMIX_") && folder.is_absolute() && is_made_for_it)
            .then_some(folder)
    });
    named.map(canonical)
}
