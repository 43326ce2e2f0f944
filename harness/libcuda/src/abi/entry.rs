//! An exported symbol, and the route that its calls take.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use shakedown_cuda::Status;

use super::call::{Arguments, Call, Registers, StackWords};
use super::exports::{ENTRIES, intercept};
use crate::driver;
use crate::layer::{self, Hook};
use crate::symbol::Symbol;

#[repr(C)]
pub struct Entry {
    /// Where the stub jumps: to `intercept`, or straight to the driver.
    jump: AtomicPtr<c_void>,
    stub: unsafe extern "C" fn(),
    name: &'static str,
    target: AtomicPtr<c_void>,
    route: OnceLock<(Symbol, Vec<Hook>)>,
}

impl Entry {
    pub(super) const fn new(name: &'static str, stub: unsafe extern "C" fn()) -> Self {
        Self {
            jump: AtomicPtr::new(intercept as *mut c_void),
            stub,
            name,
            target: AtomicPtr::new(std::ptr::null_mut()),
            route: OnceLock::new(),
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let index = ENTRIES.binary_search_by_key(&name, |entry| entry.name);
        index.ok().map(|index| &ENTRIES[index])
    }

    /// Every version and per-thread variant of a call, oldest first.
    pub fn variants(family: &str) -> impl Iterator<Item = &'static Self> {
        let first = ENTRIES.partition_point(|entry| entry.name < family);
        let entries = ENTRIES[first..].iter();
        entries
            .take_while(move |entry| entry.name.starts_with(family))
            .filter(move |entry| entry.symbol().family == family)
    }

    pub fn symbol(&self) -> Symbol {
        Symbol::parse(self.name)
    }

    /// This library's function.
    pub fn stub(&self) -> *mut c_void {
        self.stub as *mut c_void
    }

    /// The driver's function, if it has one.
    pub fn target(&self) -> Option<NonNull<c_void>> {
        // No lock is held while the loader's is taken: a constructor may be calling us under it.
        NonNull::new(self.target.load(Ordering::Acquire)).or_else(|| {
            let target = driver::find(self.name)?;
            self.target.store(target.as_ptr(), Ordering::Release);
            Some(target)
        })
    }

    fn route(&self) -> &(Symbol, Vec<Hook>) {
        let route = self.route.get_or_init(|| {
            let symbol = self.symbol();
            (symbol, layer::hooks(symbol))
        });
        if route.1.is_empty()
            && let Some(target) = self.target()
        {
            self.jump.store(target.as_ptr(), Ordering::Release);
        }
        route
    }
}

thread_local! {
    /// Set during a hooked call. A driver's calls to its own exports can land here, since this
    /// library comes first in the search order, and those are not the program's.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// # Safety
/// Only for `intercept`, which passes the arguments of a call to `entry`.
pub(super) unsafe extern "C" fn dispatch(
    entry: &'static Entry,
    registers: &Registers,
    stack: *const StackWords,
) -> u32 {
    // SAFETY: words past the real arguments are the callers' frames, so they can be read.
    let arguments = Arguments::new(registers, unsafe { stack.read_volatile() });
    let nested = INSIDE.replace(true);
    let status = panic::catch_unwind(AssertUnwindSafe(|| {
        let (symbol, hooks) = entry.route();
        let hooks = if nested { &[] } else { hooks.as_slice() };
        // SAFETY: the program passed these arguments to this entry.
        unsafe { Call::new(entry, *symbol, arguments, hooks) }.proceed()
    }));
    INSIDE.set(nested);
    Status::of(status.unwrap_or(Err(Status::UNKNOWN))).0
}
