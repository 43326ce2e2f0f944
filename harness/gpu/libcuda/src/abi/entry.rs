//! An exported symbol, and the route that its calls take.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use shakedown_cuda::{Cancellation, Id, Status};

use super::exports::ENTRIES;
use super::{Arguments, Call};
use crate::driver;
use crate::layer::{self, Hook};

thread_local! {
    /// Set during a hooked call. A driver's calls to its own exports can land here, since this
    /// library comes first in the search order, and those are not the program's.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub struct Entry {
    id: Id,
    pub per_thread: bool,
    export: AtomicPtr<c_void>,
    /// Where the export jumps: to the hooks, or straight to the driver.
    jump: AtomicPtr<c_void>,
    target: AtomicPtr<c_void>,
    hooks: OnceLock<Vec<Hook>>,
}

impl Entry {
    pub(super) const fn new(
        id: Id,
        per_thread: bool,
        export: *mut c_void,
        intercept: *mut c_void,
    ) -> Self {
        Self {
            id,
            per_thread,
            export: AtomicPtr::new(export),
            jump: AtomicPtr::new(intercept),
            target: AtomicPtr::new(std::ptr::null_mut()),
            hooks: OnceLock::new(),
        }
    }

    /// The entry of a signature, and then that of its per-thread twin if it has one.
    pub fn of(id: Id) -> &'static [&'static Self] {
        let first = ENTRIES.partition_point(|entry| entry.id < id);
        &ENTRIES[first..ENTRIES.partition_point(|entry| entry.id <= id)]
    }

    /// This library's function.
    pub fn export(&self) -> *mut c_void {
        self.export.load(Ordering::Relaxed)
    }

    /// The driver's function, if it has one.
    pub fn target(&self) -> Option<NonNull<c_void>> {
        // No lock is held while the loader's is taken: a constructor may be calling us under it.
        NonNull::new(self.target.load(Ordering::Acquire)).or_else(|| {
            let target = driver::find(self.id.signature().symbol_for(self.per_thread))?;
            self.target.store(target.as_ptr(), Ordering::Release);
            Some(target)
        })
    }

    #[inline]
    pub(super) fn jump(&self) -> *mut c_void {
        self.jump.load(Ordering::Acquire)
    }

    /// Takes a call through the hooks. If there are none, later calls bypass this.
    ///
    /// A panic is reported and ends the process. To catch it would also catch the unwinding of a
    /// cancelled thread, which glibc answers with an abort.
    #[inline(never)]
    pub(super) fn dispatch(&'static self, arguments: &Arguments) -> Status {
        Cancellation::OFF.during(|cancellation| self.route(arguments, cancellation))
    }

    fn route(&'static self, arguments: &Arguments, cancellation: Cancellation) -> Status {
        let depth = Depth {
            nested: INSIDE.replace(true),
        };
        let signature = self.id.signature();
        let hooks = self.hooks.get_or_init(|| layer::hooks_for(signature));
        if hooks.is_empty()
            && let Some(target) = self.target()
        {
            self.jump.store(target.as_ptr(), Ordering::Release);
        }
        let call = Call {
            signature,
            arguments,
            cancellation,
            entry: self,
            remaining: if depth.nested { &[] } else { hooks },
        };
        Status::of(call.proceed())
    }
}

/// Restores [`INSIDE`], also for the clean-up of a cancelled thread.
struct Depth {
    nested: bool,
}

impl Drop for Depth {
    fn drop(&mut self) {
        INSIDE.set(self.nested);
    }
}
