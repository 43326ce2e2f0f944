//! The switch behind `--unguarded`. It is global because the allocator has to see it.

use std::sync::atomic::{AtomicBool, Ordering};

static GUARDED: AtomicBool = AtomicBool::new(true);

/// Whether this process checks before it acts, and explains what fails.
pub fn guarded() -> bool {
    GUARDED.load(Ordering::Relaxed)
}

pub(crate) fn set(guarded: bool) {
    GUARDED.store(guarded, Ordering::Relaxed);
}
