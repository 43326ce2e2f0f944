//! Handles are numbers that are never reused, so a stale or made-up one is an error, not a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};

/// A handle that nothing has had before. It looks like a pointer, as callers may assume.
pub fn fresh() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x7600_0000_0000);
    Handle(NEXT.fetch_add(16, Ordering::Relaxed))
}

/// The live objects of one kind.
pub struct Table<T>(Mutex<BTreeMap<Handle, Arc<T>>>);

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Adds the object that `make` builds around its handle.
    pub fn add(&self, make: impl FnOnce(Handle) -> T) -> Arc<T> {
        let handle = fresh();
        let object = Arc::new(make(handle));
        self.0.locked().insert(handle, object.clone());
        object
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<T>> {
        let object = self.0.locked().get(&handle).cloned();
        object.ok_or(Status::INVALID_HANDLE)
    }

    pub fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        self.0
            .locked()
            .remove(&handle)
            .ok_or(Status::INVALID_HANDLE)
    }

    /// Removes the objects that meet `condition`, and returns them.
    pub fn remove_all(&self, condition: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let mut table = self.0.locked();
        let removed = table.extract_if(.., |_, object| condition(object));
        removed.map(|(_, object)| object).collect()
    }
}
